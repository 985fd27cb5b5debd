"""Values that stand far apart from all others: a code for "unknown", a slip of the keyboard, a row of totals."""

import re

import numpy as np

from adjplug.data.columns import Column
from adjplug.data.labels import are_numbers
from adjplug.data.sampling import Sampling

VOID = 3.0  # a wild value lies this many times as far from the middle as the next one does
MOST_WILD = 10  # distinct values on one side
MOST_COMMON = 3  # of those, unless they are rare and in the pair: more make a second group of honest values
RARE = 0.01
TAIL = 50  # distinct values that show how heavy the honest tail is
SURPRISE = 16.0  # minus the log of the chance that such a tail leaves such a void
HEAP = 5  # rows; an honest tail does not put so many on one value after a gap
PEEK = 512
UNKNOWN = re.compile(r"-?(9+[5-8]?|8+|7+)(\.9+)?|-[1-6]")  # as surveys and registries write it


def wild_values(column: Column, sampling: Sampling, in_pair: bool) -> list[float]:
    """Among numbers. Costs and other heavy tails have none, since their gaps widen steadily (Hill 1975)."""
    ends = np.fmin.reduce(column.values), np.fmax.reduce(column.values)
    if not any(map(means_unknown, ends)) and fills_its_range(column.values, *ends):
        return []
    values, positions = np.unique(column.values[column.known], return_inverse=True)
    sizes, middle = np.bincount(positions, sampling.counts[column.known]), len(values) // 2
    found = []
    for side in (slice(middle), slice(None, middle, -1)):  # each from its far end inwards
        tail, people = values[side][:TAIL], np.cumsum(sizes[side])[:TAIL]
        distances = np.abs(tail / column.unit - values[middle] / column.unit)
        gaps = np.log(distances[:-1] / distances[1:])
        spacings = gaps * people[:-1]  # exponential, with the tail's index as their mean
        for count in range(1, min(MOST_WILD, len(gaps) - 3) + 1):
            honest = (gaps[count:] * (people[count:-1] - people[count - 1]).clip(max=TAIL)).mean()
            far_off = gaps[count - 1] > np.log(VOID) and spacings[count - 1] > SURPRISE * honest
            if far_off and (count <= MOST_COMMON or (in_pair and people[count - 1] < RARE * sizes.sum())):
                found += [value for value in tail[:count].tolist() if value != 0 or column.dated]  # zero is an amount
            elif not column.dated and is_heap_of_codes(tail, people, count):
                found += tail[:count].tolist()
    return list(dict.fromkeys(found))


def means_unknown(value: float) -> bool:
    return bool(UNKNOWN.fullmatch(f"{value:.12g}"))


def is_heap_of_codes(tail: np.ndarray, people: np.ndarray, count: int) -> bool:
    """Whether the outermost values are written as "unknown" is, and many rows lie there past a break in the tail."""
    if people[count - 1] < HEAP or not all(map(means_unknown, tail[:count])):
        return False
    last, first, inner = tail[[count - 1, count, count + 3]].tolist()
    only_negatives = last < 0 <= first and (first - last > 2 or len(tail) == TAIL)  # not just the next count down
    return only_negatives or (abs(first - last) > abs(inner - first) and 2 * people[count - 1] > people[count + 2])


def fills_its_range(values: np.ndarray, low: float, high: float) -> bool:
    """A quick proof that nothing is far off: the first rows already reach well towards both ends."""
    first = np.unique(values[:PEEK]).astype(float)
    if len(first := first[: np.searchsorted(first, np.inf)]) <= 2 * MOST_WILD + 2:
        return False
    middle = first[len(first) // 2]
    return bool(
        high - middle < VOID * (first[-MOST_WILD - 1] - middle) and middle - low < VOID * (middle - first[MOST_WILD])
    )


def stray_codes(column: Column, sampling: Sampling, in_pair: bool) -> list[float]:
    """Among a few numbers: those off the scale that are written as "unknown" is, or in the pair are rare and far.

    In a covariate such a level leaves its own rows confounded, which matters unless they are rare.
    """
    if column.unordered or column.size < 3 or not are_numbers(column.levels or ()):
        return []
    if column.levels in (tuple(range(column.size)), tuple(range(1, column.size + 1))):
        return []
    levels = np.array(column.levels, float)
    sizes = np.bincount(column.values[column.known], sampling.counts[column.known], column.size)
    cut = np.diff(levels).argmax()
    for stray in (levels < 0, levels > levels[cut], levels <= levels[cut]):
        if not stray.any() or len(scale := levels[~stray]) < 2:
            continue
        reach, gap, people = np.ptp(scale), np.abs(levels[stray, None] - scale).min(), sizes[stray].sum()
        if (np.diff(scale) == 1).all() and scale[0] >= 0:  # answers numbered in turn
            negative = levels[stray][-1] < 0 and (gap > 1 or (reach == 1 and 3 * people < sizes[~stray].min()))
            apart = negative or gap > 2 * reach or (gap > max(reach / 2, 1) and people >= HEAP)
        else:
            apart = gap > 2 * reach
        rare, coded = people < RARE * sizes.sum(), apart and all(map(means_unknown, levels[stray]))
        if (coded or (rare and gap > 10 * reach)) if in_pair else (coded and not rare and people >= HEAP):
            return levels[stray].tolist()
    return []
