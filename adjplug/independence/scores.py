"""What a node costs with given parents: about minus twice its log likelihood, plus penalties. Lower is better.

Nodes are numbered within the columns being fitted, and sets of them are bit masks. Equivalent DAGs cost the same.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numba import njit
from numba.cpython.unsafe import numbers as bits

from adjplug.data.counts import strata
from adjplug.data.covariances import NEGLIGIBLE, Covariances
from adjplug.data.encoding import Encoding
from adjplug.data.incomplete import joint_covariance

EDGE_PENALTY = 1.5  # times log(rows)
COEFFICIENT_PENALTY = 3.0  # for each further coefficient of an edge
MOST_DIRECTIONS = 8
PRIOR_ROWS = 1.0
MEMO_BITS = 16
MOST_CELLS = 2**22

# Counting references to a score's arrays at every call would triple the search's time.
kernel = njit(cache=True, error_model="numpy", _nrt=False)  # type: ignore[call-overload]
trailing_zeros: Any = bits.trailing_zeros


class Score(NamedTuple):
    """A linear score, or a score of contingency tables when `covariance` is empty."""

    allowed: np.ndarray  # the parents that each node may have
    keys: np.ndarray  # a memo of costs
    costs: np.ndarray
    sizes: np.ndarray  # where each node's features begin; or each node's number of levels
    covariance: np.ndarray  # of all the nodes' features
    numbers: np.ndarray  # room for a Cholesky factor; or each distinct row's count, and room for a table
    indices: np.ndarray  # room for a family's features; or each node's codes, and room for the rows' cells
    rows: float


def linear_score(covariances: Covariances, columns: Sequence[int]) -> Score:
    """Each column's features regressed on its parents', whatever their types (Andrews, Ramsey and Cooper 2019)."""
    encoding, rows = covariances.encoding, covariances.size
    complete = all(encoding.columns[column].missing is None for column in columns)
    covariance = covariances.among(columns) if complete else joint_covariance(encoding, columns, covariances.progress)
    covariance, widths = compress(covariance, [encoding.widths[column] for column in columns], rows)
    room = np.empty(covariance.shape), np.empty((1, len(covariance)), np.int32)
    return Score(*blank(len(columns)), np.cumsum([0, *widths]), np.ascontiguousarray(covariance), *room, rows)


def table_score(encoding: Encoding, columns: Sequence[int]) -> Score:
    """BDeu for categories, on their complete rows. It needs more rows than the linear score, and sees interactions."""
    members = [encoding.columns[column] for column in columns]
    patterns, _ = strata(members, encoding.length)
    seen, first, inverse = np.unique(patterns, return_index=True, return_inverse=True)
    counts, first = np.bincount(inverse, encoding.weights)[seen >= 0], first[seen >= 0]
    numbers = np.zeros((1, len(first) + MOST_CELLS))
    numbers[0, : len(first)] = counts
    codes = np.array([*(member.values[first] for member in members), first], np.int32)
    levels = np.array([member.size for member in members])
    return Score(*blank(len(columns)), levels, np.empty((0, 0)), numbers, codes, float(counts.sum()))


def blank(count: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    return np.full(count, -1), np.full(2**MEMO_BITS, -1), np.empty(2**MEMO_BITS)


def compress(covariance: np.ndarray, widths: list[int], rows: float) -> tuple[np.ndarray, list[int]]:
    """Keep of each column of many levels only the few scorings of them that the other columns predict."""
    if max(widths) <= 3:
        return covariance, widths
    precision = np.linalg.inv(covariance + np.diag(1 + NEGLIGIBLE - covariance.diagonal()))
    bases = []
    for stop, width in zip(np.cumsum(widths), widths, strict=True):
        own = slice(stop - width, stop)
        inflation, directions = np.linalg.eigh(precision[own, own])
        by_chance = (np.sqrt(len(covariance) - width) + np.sqrt(width) + 1) ** 2 / rows
        count = np.clip(np.count_nonzero(1 - 1 / inflation > by_chance), 1, MOST_DIRECTIONS) if width > 3 else width
        bases.append(np.zeros((len(covariance), count)))
        bases[-1][own] = directions[:, -count:]
    basis = np.hstack(bases)
    return basis.T @ covariance @ basis, [part.shape[1] for part in bases]


@kernel
def family_cost(score: Score, node: int, parents: int) -> float:
    key = parents << 6 | node
    slot = (key * 0x1E3779B97F4A7C15 >> 64 - MEMO_BITS) & 2**MEMO_BITS - 1
    if score.keys[slot] != key:
        score.keys[slot] = key
        if len(score.covariance) > 0:
            score.costs[slot] = regression_cost(score, node, parents)
        else:
            score.costs[slot] = conditional_table_cost(score, node, parents)
    return score.costs[slot]


@kernel
def regression_cost(score: Score, node: int, parents: int) -> float:
    covariance, starts, factor, members = score.covariance, score.sizes, score.numbers, score.indices[0]
    size = edges = 0
    while parents != 0:
        parent = trailing_zeros(parents)
        parents &= parents - 1
        edges += 1
        for feature in range(starts[parent], starts[parent + 1]):
            members[size] = feature
            size += 1
    inputs, unexplained = size, 1.0
    for feature in range(starts[node], starts[node + 1]):
        members[size] = feature
        size += 1
    for i in range(size):  # Cholesky's factor, with reciprocals on the diagonal
        left = covariance[members[i], members[i]]
        for j in range(i):
            total = covariance[members[i], members[j]]
            for k in range(j):
                total -= factor[i, k] * factor[j, k]
            factor[i, j] = total * factor[j, j]
            left -= factor[i, j] * factor[i, j]
        factor[i, i] = 1 / math.sqrt(left) if left > NEGLIGIBLE else 0.0
        if i >= inputs:
            unexplained *= left if left > NEGLIGIBLE else NEGLIGIBLE
    penalty = EDGE_PENALTY * math.log(score.rows) * edges + COEFFICIENT_PENALTY * (inputs * (size - inputs) - edges)
    return score.rows * math.log(unexplained) + penalty


@kernel
def conditional_table_cost(score: Score, node: int, parents: int) -> float:
    cost = table_cost(score, parents | 1 << node)
    if cost < np.inf:
        cost -= table_cost(score, parents)
    while parents != 0:  # BDeu itself charges a small table about half of what an edge must earn
        parents &= parents - 1
        cost += EDGE_PENALTY / 2 * math.log(score.rows)
    return cost


@kernel
def table_cost(score: Score, nodes: int) -> float:
    """Minus twice the log marginal likelihood of these nodes' joint table, up to a constant."""
    codes, cells, numbers = score.indices, score.indices[-1], score.numbers[0]
    rows, size = len(cells), 1
    for row in range(rows):
        cells[row] = 0
    while nodes != 0:
        node = trailing_zeros(nodes)
        nodes &= nodes - 1
        for row in range(rows):
            cells[row] += size * codes[node, row]
        size *= score.sizes[node]
        if size > MOST_CELLS:
            return np.inf
    for row in range(rows):
        numbers[rows + cells[row]] += numbers[row]
    prior, total = PRIOR_ROWS / size, 0.0
    empty = math.lgamma(prior)
    for row in range(rows):
        if numbers[rows + cells[row]] > 0:
            total += math.lgamma(prior + numbers[rows + cells[row]]) - empty
            numbers[rows + cells[row]] = 0
    return -2 * total
