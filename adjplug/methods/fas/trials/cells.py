"""One covariate's entry in a baseline table, for one arm or for all, from numbers or from text."""

from collections.abc import Hashable, Mapping
from decimal import Decimal
from typing import Any, NamedTuple

import pandas as pd

from adjplug.data import Name
from adjplug.errors import DataError
from adjplug.methods.fas.trials.printed import (
    NUMBER,
    as_mapping,
    as_number,
    figures,
    is_blank,
    last_digit,
    plain,
    respelt,
)

ROUNDING = 0.03  # by which printed shares may fail to add up
PAIR = rf"{NUMBER} ?(?:-|to|,|;) ?{NUMBER}"
FORMS = (
    'Write a mean as "44.1 (16.1)" or "44.1 ± 16.1"; a median as "53 (46-61)", "53 [46, 61]", "53 (range 21-80)" or '
    '{"median": 53}; a count or share as "123 (45%)", "123/274" or "45%". Write decimals with a point.'
)
STATISTICS = {  # the labels that a summary goes by, and the statistics that each holds
    **{name: (name,) for name in ("mean", "sd", "median", "q1", "q3", "min", "max", "n")},
    **{"25%": ("q1",), "50%": ("median",), "75%": ("q3",), "iqr": ("q1", "q3"), "range": ("min", "max")},
    **dict.fromkeys(["mean(sd)", "mean±sd"], ("mean", "sd")),
    **dict.fromkeys(["median(iqr)", "median(q1,q3)", "median(q1-q3)"], ("median", "q1", "q3")),
    **dict.fromkeys(["median(range)", "median(min,max)", "median(min-max)"], ("median", "min", "max")),
}
IN_ORDER = ("min", "q1", "median", "q3", "max")


class MeanAndSD(NamedTuple):
    """A covariate's row of a baseline table."""

    mean: float
    sd: float | None = None


class Quantiles(NamedTuple):
    """Those that are printed, and the step that they were rounded to."""

    min: float | None
    q1: float | None
    median: float | None
    q3: float | None
    max: float | None
    step: float


class Portion(NamedTuple):
    """The share of the participants who have something."""

    share: float


class CountOrMean(NamedTuple):
    """Text such as "123 (45)" whose numbers fit a count and its percentage. The column decides which it is."""

    portion: Portion
    moments: MeanAndSD


Reported = dict[Hashable, float] | MeanAndSD | Quantiles | Portion | CountOrMean


def check_entry(column: Name, entry: Any, size: int | None) -> Reported:
    """`size` is that of the group that the entry describes."""
    what = f"The marginals of {column!r}"
    if isinstance(entry, Quantiles | Portion | CountOrMean):
        return entry
    if isinstance(entry, str):
        return read_text(column, entry, size)
    if isinstance(entry, tuple | list) and len(entry) == 2:
        is_median = isinstance(entry[1], tuple | list)
        entry = dict(zip(("median", "iqr") if is_median else ("mean", "sd"), entry, strict=True))
    entry = as_mapping(entry, what, '{level: count or share}, (mean, sd), {"median": 53, "iqr": (46, 61)} or "45%"')
    if not entry:
        raise DataError(f"{what} are empty. Give a count or a share per level.")
    labels = {label: plain(str(label)).replace(" ", "") for label in respelt(entry)}
    named = {name for label in labels.values() for name in STATISTICS.get(label, ("level",))}
    if "level" not in named and (named & {"mean", "median"} or named >= {"min", "max"} or named >= {"q1", "q3"}):
        statistics: dict[str, Any] = {}
        for label, cell in respelt(entry).items():
            statistics |= {} if is_blank(cell) else split(column, STATISTICS[labels[label]], cell)
        return summarise(column, statistics)
    return read_levels(column, entry, size)


def unreadable(column: Name, given: Any) -> DataError:
    return DataError(f"The marginals of {column!r} hold {given!r}, which has no one clear meaning. {FORMS}")


def read_text(column: Name, text: str, size: int | None) -> Reported:
    if (share := read_portion(column, text, size)) is not None:
        return Portion(share)
    patterns = {
        ("mean", "sd"): rf"(?:mean )?{NUMBER} ?(?:\((?:sd[ :=,]*|± ?)?|± ?){NUMBER}\)?",
        ("median", "q1", "q3"): rf"(?:median )?{NUMBER} ?\((?:iqr[ :=,]*)?{PAIR}\)",
        ("median", "min", "max"): rf"(?:median )?{NUMBER} ?\(range[ :=,]*{PAIR}\)",
        ("median",): rf"median {NUMBER}",
        ("mean",): rf"mean {NUMBER}",
    }
    readings = [dict(zip(names, found, strict=True)) for names, p in patterns.items() if (found := figures(p, text))]
    if len(readings) == 2:  # the comma in "150 (100,200)" may part two numbers or group one number's digits
        readings = [one for one in readings if "sd" in one or one["q1"] <= one["median"] <= one["q3"]]
    if len(readings) != 1:
        raise unreadable(column, text)
    summary, counted = summarise(column, readings[0]), figures(rf"{NUMBER} ?\({NUMBER}\)", text)
    if isinstance(summary, MeanAndSD) and counted and size and is_share_of(counted[0], counted[1], size):
        return CountOrMean(Portion(float(counted[0]) / size), summary)
    return summary


def is_share_of(count: Decimal, percent: Decimal, size: int) -> bool:
    is_count = count == int(count) and 0 <= count <= size
    return is_count and abs(100 * float(count) / size - float(percent)) <= last_digit(percent) / 2 + 1e-9


def read_portion(column: Name, text: str, size: int | None, *, of_level: bool = False) -> float | None:
    """The share in "123 (45%)", "123/274" or "45%". Beside a level's label, "123 (45)" can mean nothing else."""
    sign = " ?%?" if of_level else " ?%"
    if found := figures(rf"{NUMBER} ?/ ?{NUMBER}(?: ?\(<?[\d.]+ ?%?\))?", text):
        is_count = all(number == int(number) for number in found)
        share = float(found[0] / found[1]) if is_count and found[1] > 0 else -1
    elif found := figures(rf"(?:{NUMBER} ?\(< ?{NUMBER}{sign}\)|< ?{NUMBER} ?%)", text):
        share = float(found[0]) / size if size and len(found) == 2 else float(found[-1]) / 200
    elif found := figures(rf"{NUMBER} ?\({NUMBER}{sign}\)", text) or reverse(
        figures(rf"{NUMBER} ?% ?\((?:n ?= ?)?{NUMBER}\)", text)
    ):
        count, percent = found
        if count < 0 or count != int(count) or (count == 0 and percent > 0):
            raise unreadable(column, text)
        # A percentage that does not fit the size is of those with a known value. One rounded to 0 excludes nobody.
        rounded = float(percent) or (count > 0) * last_digit(percent) / 4
        share = float(count) / size if size and is_share_of(count, percent, size) else rounded / 100
    elif found := figures(rf"{NUMBER} ?%", text):
        share = float(found[0]) / 100
    else:
        return None
    if not 0 <= share <= 1:
        raise DataError(f"The marginals of {column!r} hold {text!r}, which is no share from 0 to 100%. {FORMS}")
    return share


def reverse(numbers: list[Decimal] | None) -> list[Decimal] | None:
    return numbers and numbers[::-1]


def read_levels(column: Name, cells: Mapping, size: int | None) -> dict[Hashable, float]:
    """Plain numbers stay as they are, and text with percentages becomes shares."""
    shares, numbers = {}, {}
    for level, cell in cells.items():
        if not isinstance(cell, str) or figures(NUMBER, cell) or is_plain_number(cell):
            numbers[level] = as_number(cell, f"The marginal of {column!r} at {level!r}")
        elif (share := read_portion(column, cell, size, of_level=True)) is not None:
            shares[level] = share
        else:
            raise DataError(
                f"The marginal of {column!r} at {level!r} is {cell!r}. Give a level its count or share, as in 123, "
                '"123 (45%)", "123/274" or "45%". For a column per arm, name every arm as the results do.'
            )
    if not shares:
        return numbers
    if any(numbers.values()):
        raise DataError(f"The marginals of {column!r} mix percentages with plain numbers. Give all levels in one form.")
    if (total := sum(shares.values())) > 1 + ROUNDING:
        raise DataError(
            f"The shares of {column!r} add up to {total:.0%}. Give levels that do not overlap. For a column per arm, "
            "name every arm as the results do."
        )
    return {level: shares.get(level, 0.0) for level in cells}


def is_plain_number(text: str) -> bool:
    return bool(pd.notna(pd.to_numeric(text, errors="coerce")))


def split(column: Name, names: tuple[str, ...], cell: Any) -> dict[str, Any]:
    """The statistics in one cell, whose label names them."""
    if len(names) == 1:
        return {names[0]: cell}
    if isinstance(cell, str):
        patterns = {"mean": rf"{NUMBER} ?[(±] ?{NUMBER}\)?", "median": rf"{NUMBER} ?\({PAIR}\)"}
        parts = figures(patterns.get(names[0], rf"\(?{PAIR}\)?"), cell) or []
    else:
        parts = list(cell) if pd.api.types.is_list_like(cell) and not isinstance(cell, Mapping | set) else []
    if len(parts) != len(names):
        raise DataError(f"The marginals of {column!r} need {' and '.join(names)} where they hold {cell!r}. {FORMS}")
    return dict(zip(names, parts, strict=True))


def summarise(column: Name, statistics: Mapping[str, Any]) -> MeanAndSD | Quantiles:
    """Of a mean and a median, the one with more said about its spread."""
    ranked = {name: statistics[name] for name in IN_ORDER if name in statistics}
    has_quartiles = ranked.keys() >= {"q1", "q3"}
    if "mean" in statistics and not has_quartiles and ("sd" in statistics or "median" not in ranked):
        sd = as_number(statistics["sd"], f"The standard deviation of {column!r}") if "sd" in statistics else None
        return MeanAndSD(as_number(statistics["mean"], f"The mean of {column!r}", signed=True), sd)
    numbers = {name: as_number(cell, f"The {name} of {column!r}", signed=True) for name, cell in ranked.items()}
    if not numbers:
        raise DataError(f"The marginals of {column!r} have neither a mean nor a median. {FORMS}")
    if list(numbers.values()) != sorted(numbers.values()):
        listed = ", ".join(f"{name} {number:g}" for name, number in numbers.items())
        raise DataError(f"The marginals of {column!r} are out of order ({listed}). {FORMS}")
    low, q1, median, q3, high = map(numbers.get, IN_ORDER)
    return Quantiles(low, q1, median, q3, high, min(map(last_digit, ranked.values())))
