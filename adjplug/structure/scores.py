"""What a node costs with given parents: about minus twice its log likelihood, plus penalties. Lower is better.

Nodes are numbered within the columns being fitted, and sets of them are bit masks. Equivalent DAGs cost the same.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from adjplug.compiling import compiled
from adjplug.data import Covariances, Encoding
from adjplug.data.counts import strata
from adjplug.data.incomplete import joint_covariance
from adjplug.data.whitening import NEGLIGIBLE, explained_by
from adjplug.structure.dirichlet import cell_evidence

EDGE_PENALTY = 1.5  # times log(rows)
COEFFICIENT_PENALTY = 3.0  # for each further coefficient of an edge
MOST_FITTED = 30  # nodes
MOST_DIRECTIONS = 8  # features of a node
BDEU_ROWS = 1.0
MEMO_BITS = 16
MOST_JOINT_CELLS = 2**22

# One record of fixed size: numba counts references to every array that it passes, which triples the search's time.
_FEATURES = MOST_FITTED * MOST_DIRECTIONS
SCORE = np.dtype(
    [
        ("rows", float),
        ("allowed", np.int64, MOST_FITTED),  # the parents that each node may have
        ("inflation", float, (MOST_FITTED, MOST_FITTED)),  # of each edge's penalty, where it rests on fewer rows
        ("memo_keys", np.int64, 2**MEMO_BITS),
        ("memo_costs", float, 2**MEMO_BITS),
        ("starts", np.int64, MOST_FITTED + 1),  # where each node's features begin
        ("covariance", float, (_FEATURES, _FEATURES)),
        ("family", np.int64, _FEATURES),  # room for the features of a node and its parents
        ("factor", float, (_FEATURES, _FEATURES)),  # and for their Cholesky factor
        ("owners", np.int64, _FEATURES),  # each of those features' node, as a bit
        ("size", np.int64),  # how many of them the last family had
    ]
)


class Patterns(NamedTuple):
    """The distinct rows of some categorical columns."""

    levels: np.ndarray  # of each node
    codes: np.ndarray  # a row per node
    counts: np.ndarray
    cells: np.ndarray  # room for each pattern's cell in a table
    table: np.ndarray  # and for that table


def linear_score(covariances: Covariances, columns: Sequence[int]) -> tuple[Any, None]:
    """Each column's features regressed on its parents', whatever their types (Andrews, Ramsey and Cooper 2019)."""
    share, inflation = edge_shares(covariances, columns)
    full_widths = [covariances.encoding.widths[column] for column in columns]
    covariance, widths = compress(*without_products(covariances, columns), full_widths, covariances.size * share)
    score = new_score(covariances.size * share)
    score["inflation"][: len(columns), : len(columns)] = inflation
    score["starts"][1 : len(widths) + 1] = np.cumsum(widths)
    score["covariance"][: len(covariance), : len(covariance)] = covariance
    return score, None


def table_score(encoding: Encoding, columns: Sequence[int]) -> tuple[Any, Patterns]:
    """BDeu for categories, on their complete rows. It needs more rows than the linear score, and sees interactions."""
    members = [encoding.columns[column] for column in columns]
    seen, first, inverse = np.unique(strata(members, encoding.length)[0], return_index=True, return_inverse=True)
    people = encoding.table.as_seen().sampling.weights * edge_shares(Covariances(encoding), columns)[0]
    counts, first = np.bincount(inverse, people)[seen >= 0], first[seen >= 0]
    levels = np.array([member.size for member in members])
    codes = np.array([member.values[first] for member in members], np.uint32)
    patterns = Patterns(levels, codes, counts, np.empty(len(first), np.uint32), np.zeros(MOST_JOINT_CELLS))
    return new_score(counts.sum()), patterns


def edge_shares(covariances: Covariances, columns: Sequence[int]) -> tuple[float, Any]:
    """The share of the rows that a typical edge is worth, and how many times less each edge is.

    That is the same in both directions, so equivalent DAGs still cost the same.
    """
    if (design := covariances.design_effects) is None:
        return 1.0, 1.0
    shares = np.array([design.shares(columns, column) for column in columns])
    typical = float(np.median(shares[np.triu_indices(len(columns), 1)]))
    return typical, typical / shares


def without_products(covariances: Covariances, columns: Sequence[int]) -> tuple[np.ndarray, list[int]]:
    """The columns' covariance, less what products add to their factors, and their widths in it.

    A product would pass for a hidden cause.
    """
    encoding = covariances.encoding
    products = encoding.products_within(columns)
    terms = [*columns, *products]
    if all(encoding.gaps[term] is None for term in terms):
        block, widths, _ = covariances.condensed(terms)
    else:
        block, widths = joint_covariance(covariances, terms), [encoding.widths[term] for term in terms]
    width = sum(widths[: len(columns)])
    factors = {column for term in products for column in encoding.factors[term]}
    held = np.flatnonzero(np.isin(np.repeat(terms, widths), [*factors, *products]))
    by_products = explained_by(block[:width, held], block[np.ix_(held, held)])[:, held >= width]
    return block[:width, :width] - by_products @ by_products.T, widths[: len(columns)]


def new_score(rows: float) -> Any:
    score = np.empty(1, SCORE)[0]
    score["rows"], score["allowed"], score["memo_keys"], score["starts"] = rows, -1, -1, 0
    score["inflation"], score["size"] = 1, 0
    return score


def compress(
    covariance: np.ndarray, widths: list[int], full_widths: list[int], rows: float
) -> tuple[np.ndarray, list[int]]:
    """Keep of each column of many features only the few mixes of them that the other columns predict.

    Chance has had all of the `full_widths` to choose from.
    """
    if max(full_widths) <= 3:
        return covariance, widths
    precision = np.linalg.inv(covariance + np.diag(NEGLIGIBLE + (covariance.diagonal() < NEGLIGIBLE)))
    mixes = []
    for stop, width, full in zip(np.cumsum(widths), widths, full_widths, strict=True):
        own = slice(stop - width, stop)
        inflation, directions = np.linalg.eigh(precision[own, own])
        by_chance = (np.sqrt(sum(full_widths) - full) + np.sqrt(full) + 1) ** 2 / rows
        count = np.clip(np.count_nonzero(1 - 1 / inflation > by_chance), 1, MOST_DIRECTIONS) if full > 3 else width
        mixes.append(np.zeros((len(covariance), count)))
        mixes[-1][own] = directions[:, -count:]
    mixing = np.hstack(mixes)
    return mixing.T @ covariance @ mixing, [mix.shape[1] for mix in mixes]


@compiled
def family_cost(score: Any, patterns: Patterns | None, node: int, parents: int) -> float:
    if patterns is None:
        return remembered_cost(score, patterns, node, parents)
    return conditional_table_cost(score, patterns, node, parents)


@compiled
def remembered_cost(score: Any, patterns: Patterns | None, node: int, nodes: int) -> float:
    """Of a node's regression on the nodes; or of the nodes' joint table, which many families share."""
    key = nodes << 6 | node
    slot = (key * 0x1E3779B97F4A7C15 >> 64 - MEMO_BITS) & 2**MEMO_BITS - 1
    if score.memo_keys[slot] != key:
        score.memo_keys[slot] = key
        if patterns is None:
            score.memo_costs[slot] = regression_cost(score, node, nodes)
        else:
            score.memo_costs[slot] = table_cost(patterns, nodes)
    return score.memo_costs[slot]


@compiled
def lowest_member(nodes: int) -> int:
    """A lone bit's place is its exponent as a float."""
    return int(np.float64(nodes & -nodes).view(np.int64) >> 52) - 1023


@compiled
def add_features(score: Any, node: int, size: int) -> int:
    for feature in range(score.starts[node], score.starts[node + 1]):
        score.family[size], score.owners[size] = feature, 1 << node
        size += 1
    return size


@compiled
def regression_cost(score: Any, node: int, parents: int) -> float:
    kept = factored = (
        0  # families in a row share most parents, so the last one's factor serves as far as it holds those
    )
    while kept < score.size and score.owners[kept] & parents:
        factored |= score.owners[kept]
        kept += 1
    inputs, edges, coefficients = kept, 0.0, 0.0
    while parents != 0:
        parent = lowest_member(parents)
        edges += score.inflation[node, parent]
        coefficients += score.inflation[node, parent] * (score.starts[parent + 1] - score.starts[parent])
        if not factored >> parent & 1:
            inputs = add_features(score, parent, inputs)
        parents &= parents - 1
    size, unexplained = add_features(score, node, inputs), 1.0
    score.size, covariance, family, factor = size, score.covariance, score.family, score.factor
    for i in range(kept, size):  # Cholesky's factor, with reciprocals on the diagonal
        left = covariance[family[i], family[i]]
        for j in range(i):
            total = covariance[family[i], family[j]]
            for k in range(j):
                total -= factor[i, k] * factor[j, k]
            factor[i, j] = total * factor[j, j]
            left -= factor[i, j] * factor[i, j]
        factor[i, i] = 1 / math.sqrt(left) if left > NEGLIGIBLE else 0.0
        if i >= inputs:
            unexplained *= left if left > NEGLIGIBLE else NEGLIGIBLE
    further = coefficients * (size - inputs) - edges
    penalty = EDGE_PENALTY * math.log(score.rows) * edges + COEFFICIENT_PENALTY * further
    return score.rows * math.log(unexplained) + penalty


@compiled
def conditional_table_cost(score: Any, patterns: Patterns, node: int, parents: int) -> float:
    cost = remembered_cost(score, patterns, np.int64(0), parents | 1 << node)
    if cost < np.inf:
        cost -= remembered_cost(score, patterns, np.int64(0), parents)
    while parents != 0:  # BDeu itself charges a small table about half of what an edge must earn
        parents &= parents - 1
        cost += EDGE_PENALTY / 2 * math.log(score.rows)
    return cost


@compiled
def table_cost(patterns: Patterns, nodes: int) -> float:
    """Minus twice the log marginal likelihood of these nodes' joint table, up to a constant."""
    levels, codes, counts, cells, table = patterns
    cells[:], size = 0, 1
    while nodes != 0:
        node = lowest_member(nodes)
        nodes &= nodes - 1
        own, stride = codes[node], np.uint32(size)
        for row in range(len(cells)):
            cells[row] += stride * own[row]
        size *= levels[node]
        if size > MOST_JOINT_CELLS:
            return np.inf
    for row in range(len(cells)):
        table[cells[row]] += counts[row]
    total = 0.0
    for at in range(min(size, len(cells))):  # whichever is the shorter way to every filled cell
        cell = at if size <= len(cells) else np.int64(cells[at])
        if table[cell] > 0:
            total += cell_evidence(table[cell], BDEU_ROWS / size)
            table[cell] = 0
    return -2 * total
