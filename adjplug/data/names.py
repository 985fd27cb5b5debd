"""Column names: checking them, ordering them and writing them in a sentence."""

from collections import Counter
from collections.abc import Collection, Hashable, Iterable
from difflib import get_close_matches
from typing import Any, TypeAlias

from adjplug.errors import DataError

Name: TypeAlias = Hashable


def as_names(names: Any) -> tuple[Name, ...]:
    """None, one name or several, as a tuple without repeats."""
    if names is None:
        return ()
    if isinstance(names, str) or not isinstance(names, Iterable):
        return (names,)
    return tuple(dict.fromkeys(names))


def in_order(names: Iterable[Name]) -> tuple[Name, ...]:
    """Numbers, then text: an order that does not depend on the frame's."""
    return tuple(sorted(names, key=lambda name: (0, name) if isinstance(name, int | float) else (1, str(name))))


def listing(names: Iterable[Name], most: int = 12) -> str:
    """Names for a sentence, cut short when there are many."""
    words = [str(name) for name in names]
    return ", ".join(words[:most]) + (f" and {len(words) - most} more" if len(words) > most else "")


def show(labels: Iterable[Hashable]) -> str:
    """Names or levels for an error message, each as Python would write it."""
    return listing(map(repr, labels))


def check_names(columns: Collection[Name], exposure: Name, outcome: Name, declared: Collection[Name]) -> None:
    known = Counter(columns)
    if repeated := [name for name, count in known.items() if count > 1]:
        raise DataError(f"Duplicate column names: {show(repeated)}. Rename or drop the repeats.")
    for what, names in [("exposure", [exposure]), ("outcome", [outcome]), ("declared column", declared)]:
        for name in names:
            if not isinstance(name, Hashable):
                raise DataError(f"The {what} must be the name of one column, not a {type(name).__name__}.")
            if name not in known:
                raise DataError(f"The {what} {name!r} is not in the data. {suggestion(name, columns)}")
    if exposure == outcome:
        raise DataError(f"The exposure and the outcome are the same column, {exposure!r}. Name two different columns.")
    for what, name in [("exposure", exposure), ("outcome", outcome)]:
        if name in declared:
            raise DataError(f"{name!r} is the {what}, so it cannot also be declared as a covariate. Leave it out.")


def suggestion(name: Name, columns: Collection[Name]) -> str:
    spellings = {str(column).casefold(): column for column in columns}
    if nearest := get_close_matches(str(name).casefold(), spellings, n=1):
        return f"Did you mean {spellings[nearest[0]]!r}?"
    return f"Use one of: {show(columns)}."
