"""Matching the user's labels to a column's: 1, 1.0, "1" and True are one label, as are "Yes" and " yes"."""

from collections.abc import Collection, Hashable, Sequence
from numbers import Real

import numpy as np

from adjplug.data.columns import MOST_LEVELS, Column, as_categories
from adjplug.data.names import Name, show
from adjplug.errors import DataError

TRUTH_VALUES = {"true": 1.0, "false": 0.0}
BASELINE_WORDS = ("placebo", "control", "usual care", "untreated", "unexposed", "none", "no")


def loosely(label: Hashable) -> Hashable:
    text = str(label).strip().casefold()
    try:
        return TRUTH_VALUES[text] if text in TRUTH_VALUES else float(text)
    except ValueError:
        return text


def match(labels: Collection[Hashable], levels: Sequence[Hashable], column: Name) -> list[int | None]:
    """The place of each label among the levels, or None where the column lacks it."""
    exact = {level: code for code, level in enumerate(levels)}
    codes: list[int | None] = []
    for label in labels:
        alike = [exact[label]] if label in exact else [exact[one] for one in levels if loosely(one) == loosely(label)]
        if len(alike) > 1:
            raise DataError(
                f"The label {label!r} is ambiguous: column {column!r} has {show([levels[code] for code in alike])}. "
                "Spell it exactly as one of them, or merge them in the data."
            )
        if alike and alike[0] in codes:
            raise DataError(
                f"Two of the labels {show(labels)} mean {levels[alike[0]]!r} in column {column!r}. Give each once."
            )
        codes.append(alike[0] if alike else None)
    return codes


def match_all(labels: Collection[Hashable], levels: Sequence[Hashable], column: Name, what: str) -> list[int]:
    codes = match(labels, levels, column)
    if lacking := [label for label, code in zip(labels, codes, strict=True) if code is None]:
        raise DataError(
            f"Column {column!r} has no rows with {show(lacking)}. {what} are {show(labels)}; "
            f"the column's values are {show(levels)}. Relabel one side so that they agree."
        )
    return [code for code in codes if code is not None]


def categories(column: Column, name: Name, remedy: str, most: int = MOST_LEVELS) -> Column:
    """The column as categories, where it has few enough values."""
    found = column if column.discrete else as_categories(column.values, column.whole)
    if found.size > most:
        raise DataError(f"Column {name!r} has more than {most} different values. {remedy}")
    return found


def level_numbers(levels: Sequence[Hashable], name: Name, remedy: str) -> np.ndarray:
    numbers = [loosely(level) for level in levels]
    if not are_numbers(numbers):
        raise DataError(f"Column {name!r} holds categories ({show(levels)}), not numbers. {remedy}")
    return np.array(numbers, float)


def are_numbers(labels: Sequence[Hashable]) -> bool:
    return all(isinstance(label, Real) for label in labels)


def baseline(labels: Sequence[Hashable]) -> int | None:
    """The place of the label that others are compared with: the lowest number, or a placebo or the like."""
    loose: list = [loosely(label) for label in labels]
    if are_numbers(loose):
        return loose.index(min(loose))
    return next((loose.index(word) for word in BASELINE_WORDS if word in loose), None)


def baseline_first(levels: Sequence[Hashable]) -> tuple[int, int] | None:
    """The places of two levels as (untreated, treated) or (no event, event), if their labels say which is which."""
    if len(levels) != 2 or (first := baseline(levels)) is None or all(loosely(one) in BASELINE_WORDS for one in levels):
        return None
    return first, 1 - first
