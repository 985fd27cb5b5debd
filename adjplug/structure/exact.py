"""The best-scoring Bayesian network over a small table, found exactly (Silander and Myllymaki 2006).

Axis 0 of the table is the exposure and axis 1 the outcome. A set of axes is a bit mask, with axis 0 as the top bit,
so that an array with an axis of length 2 per variable flattens into one indexed by mask.
"""

from dataclasses import dataclass
from functools import cache, reduce

import numpy as np

from adjplug.structure.dirichlet import to_evidence

STRUCTURE_PRIOR_ROWS = 100.0  # the prior's weight. A heavy one expects weak dependences, and so keeps weak confounders


@dataclass(frozen=True, eq=False)
class Structure:
    parents: dict[int, list[int]]  # in topological order
    order_scores: np.ndarray  # per subset of the covariates: the best score with just those before the exposure


def with_totals(table: np.ndarray, axes: range) -> np.ndarray:
    """Each axis gains a first entry that sums the others, so the result holds the table of every subset of them."""
    out = np.empty([size + (axis in axes) for axis, size in enumerate(table.shape)], table.dtype)
    filled = [slice(1, None) if axis in axes else slice(None) for axis in range(table.ndim)]
    out[tuple(filled)] = table
    for axis in reversed(axes):
        before, after = tuple(filled[:axis]), (slice(None),) * (table.ndim - axis - 1)
        out[(*before, filled[axis], *after)].sum(axis, out=out[(*before, 0, *after, ...)])
    return out


def sum_by_subset(cells: np.ndarray, axes: range) -> np.ndarray:
    """Add up each subset's table in an array laid out by `with_totals`. Those axes become one, indexed by mask."""
    head, tail = cells.shape[: axes.start], cells.shape[axes.stop :]
    done = int(np.prod(head))
    for size in cells.shape[axes.start : axes.stop]:
        cells = absent_or_present(size, cells.dtype) @ cells.reshape(done, size, -1)
        done *= 2
    return cells.reshape(*head, -1, *tail)


@cache
def absent_or_present(size: int, dtype: np.dtype) -> np.ndarray:
    return np.array([np.arange(size) == 0, np.arange(size) > 0], dtype)


def subset_scores(counts: np.ndarray) -> np.ndarray:
    """The log marginal likelihood of each subset's table, under a Dirichlet prior.

    The prior is centred on independence. A uniform one would see edges between any two rare conditions.
    """
    axes = range(counts.ndim)
    cells = with_totals(counts, axes)
    margins = [cells[(0,) * axis + (slice(None),) + (0,) * (counts.ndim - axis - 1)] for axis in axes]
    shares = [margin / margin[0] for margin in margins]
    independent = reduce(lambda later, share: np.outer(share, later).ravel(), reversed(shares))
    to_evidence(cells.reshape(-1), STRUCTURE_PRIOR_ROWS * independent)
    return sum_by_subset(cells, axes)


@cache
def layers(size: int) -> list[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """For each number of members: the masks, each one's members, and the mask without each member."""
    masks, bits = np.arange(1 << size), 1 << np.arange(size)[::-1]
    inside = masks[:, None] & bits > 0
    found = []
    for count in range(1, size + 1):
        layer = masks[inside.sum(1) == count]
        members = np.nonzero(inside[layer])[1].reshape(-1, count)
        found.append((layer, members, layer[:, None] ^ bits[members]))
    return found


def all_subsets(size: int) -> np.ndarray:
    """As booleans, in the order of their masks."""
    return np.arange(1 << size)[:, None] >> np.arange(size)[::-1] & 1 > 0


def as_masks(subsets: np.ndarray) -> np.ndarray:
    return subsets @ (1 << np.arange(subsets.shape[1])[::-1])


def learn_structure(scores: np.ndarray) -> Structure:
    """From each subset's score. The exposure is always a parent of the outcome, so that a weak effect is estimated."""
    size = len(scores).bit_length() - 1
    masks, bits = np.arange(1 << size), 1 << np.arange(size)[::-1]
    everything, exposure, outcome = masks[-1], bits[0], bits[1]
    scores = np.round(scores * 2**16) / 2**16  # sums are then exact, and equivalent networks tie
    family = np.where(masks & bits[:, None], -np.inf, scores[masks | bits[:, None]] - scores)  # (variable, parents)
    family[1, :exposure] = -np.inf
    best = best_within(family, bits)

    first, last = np.zeros(len(masks)), np.zeros(len(masks))  # a mask's best score when it comes first, or last
    for layer, members, rest in layers(size):
        first[layer] = (first[rest] + best[members, rest]).max(1)
        last[layer] = (last[rest] + best[members, everything ^ layer[:, None]]).max(1)

    parents, placed = {}, 0
    while left := everything ^ placed:
        node = int(np.where(bits & left, best[:, placed] + last[left ^ bits], -np.inf).argmax())
        chosen = np.where(masks & left, -np.inf, family[node]).argmax()
        parents[node] = np.flatnonzero(bits & chosen).tolist()
        placed |= int(bits[node])
    before = masks[:outcome]  # the subsets of the covariates
    return Structure(parents, first[before] + best[0, before] + last[everything ^ before ^ exposure])


def best_within(family: np.ndarray, bits: np.ndarray) -> np.ndarray:
    """Each variable's score with its best parents from within each mask."""
    best = family.copy()
    for bit in bits:
        without, with_bit = np.moveaxis(best.reshape(-1, 2, bit), 1, 0)
        np.maximum(without, with_bit, out=with_bit)
    return best
