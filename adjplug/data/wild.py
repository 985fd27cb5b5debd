"""Values that stand far apart from all others: a code for "unknown", a slip of the keyboard, a row of totals."""

import re

import numpy as np

from adjplug.data.columns import Column
from adjplug.data.labels import are_numbers
from adjplug.data.sampling import Sampling

VOID = 3.0  # a wild value lies this many times as far from the middle as the next one does
MOST_WILD = 3  # distinct values on one side
TAIL = 50  # distinct values that show how heavy the honest tail is
SURPRISE = 16.0  # minus the log of the chance that such a tail leaves such a void
PEEK = 512
NINES = re.compile(r"-?9+(\.9*)?|-1")


def wild_values(column: Column, sampling: Sampling) -> list[float]:
    """Among numbers. Costs and other heavy tails have none, since their gaps widen steadily (Hill 1975)."""
    if fills_its_range(column.values):
        return []
    values, positions = np.unique(column.values[column.known] / column.unit, return_inverse=True)
    sizes, middle = np.bincount(positions, sampling.counts[column.known]), len(values) // 2
    found = []
    for side in (slice(middle), slice(None, middle, -1)):  # each from its far end inwards
        distances, people = np.abs(values[side] - values[middle])[:TAIL], np.cumsum(sizes[side])[:TAIL]
        gaps = np.log(distances[:-1] / distances[1:])
        spacings = gaps * people[:-1]  # exponential, with the tail's index as their mean
        for count in range(1, min(MOST_WILD, len(gaps) - 3) + 1):
            honest = (gaps[count:] * (people[count:-1] - people[count - 1]).clip(max=TAIL)).mean()
            if gaps[count - 1] > np.log(VOID) and spacings[count - 1] > SURPRISE * honest:
                found += [value for value in (values[side][:count] * column.unit).tolist() if value != 0]
    return list(dict.fromkeys(found))


def fills_its_range(values: np.ndarray) -> bool:
    """A quick proof that nothing is wild: the first rows already reach well towards both ends."""
    low, high, first = np.fmin.reduce(values), np.fmax.reduce(values), np.unique(values[:PEEK]).astype(float)
    if len(first := first[: np.searchsorted(first, np.inf)]) <= 2 * MOST_WILD + 2:
        return False
    middle = first[len(first) // 2]
    return bool(
        high - middle < VOID * (first[-MOST_WILD - 1] - middle) and middle - low < VOID * (middle - first[MOST_WILD])
    )


def stray_codes(column: Column, sampling: Sampling) -> list[float]:
    """Among a few numbers: those past a wide gap, if they are written in nines, or are very far off and rare."""
    if column.unordered or column.size < 3 or not are_numbers(column.levels or ()):
        return []
    levels = np.array(column.levels, float)
    sizes = np.bincount(column.values[column.known], sampling.counts[column.known], column.size)
    for stray in (levels > levels[cut := np.diff(levels).argmax()], levels <= levels[cut]):
        reach, gap = np.ptp(levels[~stray]), np.diff(levels)[cut]
        nines = gap > max(reach / 2, 1) and any(NINES.fullmatch(f"{level:g}") for level in levels[stray])
        far_off = gap > 10 * reach and sizes[stray].sum() < 0.01 * sizes.sum()
        if reach > 0 and stray.sum() <= MOST_WILD and (nines or far_off):
            return levels[stray].tolist()
    return []
