"""Numbers and labels as a paper prints them."""

import re
from collections.abc import Mapping
from decimal import Decimal
from math import inf, isfinite
from typing import Any

import pandas as pd

from adjplug.errors import DataError

PANDAS_NAMES = {"std": "sd", "count": "n", "size": "n"}
DASHES = "\N{HYPHEN}\N{NON-BREAKING HYPHEN}\N{FIGURE DASH}\N{EN DASH}\N{EM DASH}\N{MINUS SIGN}"
TYPOGRAPHY = str.maketrans(
    dict.fromkeys(DASHES, "-")
    | {"[": "(", "]": ")", "·": ".", "≤": "<=", "≥": ">=", "⩽": "<=", "⩾": ">=", "$": "", "£": "", "€": ""}
)
NUMBER = r"([-+]?(?:[1-9]\d{0,2}(?:,\d{3})+(?:\.\d+)?|\d+(?:\.\d+)?|\.\d+))"
TO = r" ?(?:-|to) ?"
UNIT = r"(?: ?(?!or |and |to )[a-zµμ%][a-zµμ%/²³.]*(?:/m2)?)?"
RANGES = {  # a label's pattern, and which of its ends are included
    rf"(?:>= ?)?{NUMBER}{TO}(?:<= ?)?{NUMBER}{UNIT}": ("between", "both"),
    rf"(?:>= ?)?{NUMBER}{TO}< ?{NUMBER}{UNIT}": ("between", "left"),
    rf"> ?{NUMBER}{TO}(?:<= ?)?{NUMBER}{UNIT}": ("between", "right"),
    rf"> ?{NUMBER}{TO}< ?{NUMBER}{UNIT}": ("between", "neither"),
    rf"(?:>=|at least) ?{NUMBER}{UNIT}": ("above", "both"),
    rf"{NUMBER} ?\+{UNIT}": ("above", "both"),
    rf"{NUMBER}{UNIT} (?:or|and) (?:more|over|older|above|higher)": ("above", "both"),
    rf"(?:>|over|above|more than) ?{NUMBER}{UNIT}": ("above", "right"),
    rf"(?:<=|at most|up to) ?{NUMBER}{UNIT}": ("below", "both"),
    rf"{NUMBER}{UNIT} (?:or|and) (?:less|fewer|under|younger|below|lower)": ("below", "both"),
    rf"(?:<|under|below|less than) ?{NUMBER}{UNIT}": ("below", "left"),
}


def plain(text: str) -> str:
    """In lower case, with one kind each of dash, bracket and space, and no thin spaces within numbers."""
    text = re.sub(r"(?<=\d)[\u2009\u202f\u00a0](?=\d{3}\b)", "", text).translate(TYPOGRAPHY)
    return " ".join(re.sub(r"\+/?-", "±", text).casefold().split())


def figures(pattern: str, text: str) -> list[Decimal] | None:
    """The numbers in a text of this pattern, with their printed digits."""
    found = re.fullmatch(pattern, plain(text))
    return None if found is None else [Decimal(number.replace(",", "")) for number in found.groups() if number]


def is_blank(cell: Any) -> bool:
    return not cell.strip() if isinstance(cell, str) else pd.api.types.is_scalar(cell) and pd.isna(cell)


def last_digit(number: Any) -> float:
    """What the number was rounded to: 0.01 for 0.69, and 1 for 53."""
    written = figures(NUMBER, str(number)) or [Decimal(str(float(number)))]
    return 10.0 ** min(int(written[0].as_tuple().exponent), 0)


def as_range(label: str) -> pd.Interval | None:
    """The range that a label such as "1-3", "10+" or "<65 years" names."""
    for pattern, (side, closed) in RANGES.items():
        if found := figures(pattern, label):
            low = -inf if side == "below" else float(found[0])
            high = inf if side == "above" else float(found[-1])
            return pd.Interval(low, high, closed) if low <= high else None
    return None


def as_mapping(given: Any, what: str, shape: str) -> Mapping:
    if isinstance(given, pd.DataFrame | pd.Series):
        if not all(axis.is_unique for axis in given.axes):
            raise DataError(f"{what} repeat a label. Give each label once.")
        return given.to_dict("index") if isinstance(given, pd.DataFrame) else given.to_dict()
    if not isinstance(given, Mapping):
        raise DataError(f"{what} must look like {shape}, not like {given!r}.")
    return given


def as_number(given: Any, what: str, *, signed: bool = False) -> float:
    written = figures(NUMBER, given) if isinstance(given, str) else None
    try:
        number = float(written[0] if written else given)
    except (TypeError, ValueError):
        raise DataError(f"{what} is {given!r}. Give a plain number.") from None
    if not isfinite(number):
        raise DataError(f"{what} is {given!r}. Give a finite number.")
    if number < 0 and not signed:
        raise DataError(f"{what} is negative ({given!r}). Give a number that is zero or more.")
    return number


def as_count(given: Any, what: str) -> int:
    number = as_number(given, what)
    if abs(number - round(number)) > 1e-6:
        raise DataError(
            f"{what} is {given!r}, which looks like a share or a percentage. Give whole numbers of participants: "
            "multiply each share by the arm's size and round."
        )
    return round(number)


def respelt(row: Mapping) -> dict:
    return {PANDAS_NAMES.get(key, key): value for key, value in row.items()}
