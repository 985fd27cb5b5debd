"""Which of a column's values each printed label covers: a level, or a range of numbers."""

from collections.abc import Hashable, Sequence
from contextlib import suppress
from itertools import permutations

import numpy as np
import pandas as pd

from adjplug.data import Column, Name, show
from adjplug.data.labels import are_numbers, categories, level_numbers, loosely, match
from adjplug.errors import DataError
from adjplug.methods.fas.trials.printed import as_range, last_digit, plain

PER_LEVEL = "Give its marginals as a count or a share per level."
PER_RANGE = 'Give its marginals as (mean, sd), or per range as {(low, high): count} or {"20-39": count}.'


def cover(name: Name, labels: Sequence[Hashable], column: Column) -> tuple[np.ndarray, np.ndarray | None]:
    """Whether each label covers each level, or each stretch between edges; and those edges."""
    if column.levels is not None:
        return cover_levels(name, labels, column.levels), None
    if not any(map(is_range, labels)):
        levels = categories(column, name, PER_RANGE).levels or ()
        return cover_levels(name, labels, levels), np.array(levels[1:], float)
    low, high = spans(name, labels, column.whole).T
    if np.isnan(low).any():
        strange = [label for label, end in zip(labels, low, strict=True) if np.isnan(end)]
        raise DataError(f'{name!r} holds numbers, and {show(strange)} is no range. Write "1-3", "10+" or "<65".')
    edges = np.unique([low, np.nextafter(high, np.inf)])
    starts = np.append(-np.inf, edges)
    return (low[:, None] <= starts) & (starts <= high[:, None]), edges


def cover_levels(name: Name, labels: Sequence[Hashable], levels: Sequence[Hashable]) -> np.ndarray:
    """A label that is a level means that level. Any other covers the levels that lie within its range."""
    inside = np.zeros((len(labels), len(levels)), bool)
    retyped = [plain(str(level)).replace(" ", "") for level in levels]
    for place, (label, code) in enumerate(zip(labels, match(labels, levels, name), strict=True)):
        if code is not None:
            inside[place, code] = True
        elif is_range(label):
            inside[place] = [text == plain(str(label)).replace(" ", "") for text in retyped]
    ranges = np.array([is_range(label) for label in labels], bool) & ~inside.any(1)
    if not ranges.any():
        return inside
    first, last = spans(name, levels, whole=False).T
    if np.isnan(first).all() and not all(isinstance(label, str) for label in labels):
        level_numbers(levels, name, PER_LEVEL)
    ends = np.concatenate([first, last])
    whole = bool(np.allclose(ends, ends.round(), rtol=1e-12, atol=1e-12, equal_nan=True))
    if whole:  # so that a level ">20 to 50" is the printed "21-50"
        first, last = np.ceil(first), np.floor(last)
    low, high = spans(name, labels, whole).T[:, ranges, None]
    inside[ranges] = (low <= first) & (last <= high)
    if (cut := (low <= last) & (first <= high) & ~inside[ranges]).any():
        place, code = np.argwhere(cut)[0]
        raise DataError(
            f"The range {labels[np.flatnonzero(ranges)[place]]!r} cuts through the level {levels[code]!r} of {name!r}. "
            "Merge the printed ranges until they fit the column's levels, or give the column as numbers."
        )
    return inside


def is_range(label: Hashable) -> bool:
    return isinstance(label, tuple | pd.Interval) or (isinstance(label, str) and as_range(label) is not None)


def as_interval(name: Name, label: Hashable) -> pd.Interval | None:
    if isinstance(label, pd.Interval) and are_numbers([label.left]):
        return label
    if isinstance(label, tuple | pd.Interval):
        with suppress(TypeError, ValueError):
            low, high = map(float, label)  # type: ignore[arg-type]
            if low < high:
                return pd.Interval(low, high, "left")
            raise DataError(f"The ranges of {name!r} overlap or are empty. Write each as (low, high).")
        raise DataError(f"The ranges of {name!r} must be pairs of numbers, the low one first, as in (20, 40).")
    if are_numbers([number := loosely(label)]) and np.isfinite(number):  # type: ignore[call-overload]
        return pd.Interval(number, number, "both")
    return as_range(str(label))


def spans(name: Name, labels: Sequence[Hashable], whole: bool) -> np.ndarray:
    """The least and the greatest value of each label's range, or NaN. Ranges in text are read beside each other."""
    ranges = {place: found for place, label in enumerate(labels) if (found := as_interval(name, label)) is not None}
    ends = np.full((len(labels), 2), np.nan)
    for place, one in ranges.items():
        low, high = float(one.left), float(one.right)
        ends[place, 0] = np.nextafter(low, np.inf) if one.open_left and low > -np.inf else low
        ends[place, 1] = np.nextafter(high, -np.inf) if one.open_right and high < np.inf else high
    typed = [place for place in ranges if isinstance(labels[place], str) and is_range(labels[place])]
    dashed = {place for place in typed if ranges[place].closed == "both" and np.isfinite(ranges[place].length)}
    for before, after in permutations(typed, 2):
        lower, upper = ranges[before], ranges[after]
        if not (lower.closed_right and upper.closed_left and lower.left < upper.left and lower.right <= upper.left):
            continue
        gap = upper.left - lower.right
        step = min(last_digit(f"{end:g}") for end in (lower.right, upper.left))
        is_next = 0 < gap < 1.5 * step and not whole  # "18-39" and "40-59" leave nobody out
        if gap == 0 and before not in dashed and after in dashed:  # "≤20" keeps 20 from "20-50"
            ends[after, 0] = np.nextafter(upper.left, np.inf)
        elif is_next or (gap == 0 and before in dashed and not (whole and after in dashed)):
            ends[before, 1] = np.nextafter(upper.left, -np.inf)
    return ends
