"""A trial's results in each form that papers print: counts, means, risks with intervals, or one effect."""

import re
from collections.abc import Hashable, Mapping
from math import asin, log, sqrt
from typing import Any, NamedTuple

from scipy.special import ndtri

from adjplug.data import show
from adjplug.data.labels import loosely
from adjplug.effects.measures import tails
from adjplug.errors import DataError
from adjplug.methods.fas.trials.printed import NUMBER, as_count, as_mapping, as_number, figures, last_digit, respelt

PRINTED_MEASURES = {
    "difference": ("riskdifference", "meandifference", "differenceinmeans", "absoluteriskdifference", "rd", "md"),
    "ratio": ("riskratio", "relativerisk", "ratioofmeans", "meanratio", "rr"),
    "odds_ratio": ("oddsratio", "or"),
    "hazard_ratio": ("hazardratio", "hr"),
}
PERCENT_PAIR = rf"{NUMBER} ?%? ?(?:-|to|,|;) ?{NUMBER} ?%?"
MOST_LOPSIDED = 2  # one side of an interval over the other; an exact interval on a single event comes close


class ArmMean(NamedTuple):
    """An arm's continuous outcome."""

    mean: float
    sd: float
    n: int


class ArmRisk(NamedTuple):
    """An arm's risk, and the size of a binomial sample that is as precise."""

    risk: float
    n: float


class PrintedEffect(NamedTuple):
    """`arm` against `reference`. `error` is the standard error of the difference, or of the ratio's logarithm."""

    measure: str
    estimate: float
    error: float
    arm: Hashable
    reference: Hashable
    event: Hashable | None = None


def check_counts(arm: Hashable, row: Any) -> dict[Hashable, int]:
    levels = as_mapping(row, f"The counts of arm {arm!r}", "{outcome level: participants} (or use Trial.from_means)")
    counts = {level: as_count(n, f"The trial's count for arm {arm!r} and {level!r}") for level, n in levels.items()}
    if not any(counts.values()):
        raise DataError(f"The trial's arm {arm!r} has no participants. Give its counts, or leave it out.")
    return counts


def check_mean(arm: Hashable, row: Any) -> ArmMean:
    try:
        mean, sd, n = ArmMean(**respelt(row)) if isinstance(row, Mapping) else ArmMean(*row)
    except TypeError:
        raise DataError(f"Arm {arm!r} must be given as (mean, sd, n), not as {row!r}.") from None
    checked = ArmMean(
        as_number(mean, f"The mean of arm {arm!r}", signed=True),
        as_number(sd, f"The standard deviation of arm {arm!r}"),
        as_count(n, f"The size of arm {arm!r}"),
    )
    if checked.sd == 0 or checked.n < 2:
        raise DataError(f"Arm {arm!r} needs a standard deviation above 0 and at least 2 participants.")
    return checked


def check_risk(arm: Hashable, row: Any, level: Any) -> ArmRisk:
    what = f"The risk of arm {arm!r}"
    risk, low, high = check_interval(*with_interval(row, what), what)
    if low < 0 or high > 1:
        raise DataError(f"{what} or its interval is outside 0 to 1. Give shares: 0.12 for 12%.")
    # Twice the arcsine of a share's root has variance 1 / n at any risk, so the interval's own scale hardly matters.
    return ArmRisk(risk, (normal_quantile(level) / (asin(sqrt(high)) - asin(sqrt(low)))) ** 2)


def check_measure(given: Any) -> str:
    letters = re.sub(r"[\W_]", "", str(given).casefold())
    for measure, others in PRINTED_MEASURES.items():
        if letters in (measure, *others):
            return measure
    raise DataError(f"Unknown measure {given!r}. Choose one of {show(list(PRINTED_MEASURES))}.")


def check_effect(
    measure: str, estimate: Any, interval: Any, error: Any, level: Any, what: str = "The effect"
) -> tuple[float, float]:
    """The estimate and its standard error."""
    if (interval is None) == (error is None):
        raise DataError(f"{what} needs either its interval, as (low, high), or its `standard_error`, and not both.")
    value = as_number(estimate, what, signed=True)
    numbers = (value,) if interval is None else check_interval(estimate, interval, what)
    if measure != "difference" and min(numbers) <= 0:
        raise DataError(f"{what} is a ratio, so it and its interval must be above 0. Give the ratio, not its log.")
    if interval is None:
        if (error := as_number(error, "The standard error")) == 0:
            raise DataError("The standard error is 0. Give it with more digits, or give the interval.")
        return value, error
    scale = float if measure == "difference" else log
    centre, low, high = map(scale, numbers)
    play = [
        last_digit(printed) / 2 / (1 if measure == "difference" else number)
        for printed, number in zip((estimate, *interval), numbers, strict=True)
    ]
    sides = [(centre - low, play[0] + play[1]), (high - centre, play[0] + play[2])]
    if max(side - slack for side, slack in sides) > MOST_LOPSIDED * min(side + slack for side, slack in sides):
        raise DataError(
            f"{what} is {value:g}, far from the middle of its interval ({' to '.join(map(str, interval))}) for the "
            f"measure {measure!r}. Check the three numbers and the measure, or give `standard_error`."
        )
    return value, (high - low) / 2 / normal_quantile(level)


def with_interval(row: Any, what: str) -> tuple[Any, Any]:
    """An estimate and its interval, from (estimate, (low, high)), (estimate, low, high) or "0.69 (0.54-0.89)"."""
    if isinstance(row, str) and (found := figures(rf"{NUMBER} ?%? ?\((?:\d+% ci[ :,]*)?{PERCENT_PAIR}\)", row)):
        row = [number.scaleb(-2) for number in found] if re.match(r"[^(\[]*%", row) else found
    elif isinstance(row, Mapping) and len(row) == 3:  # a frame's row, whose columns are in that order
        row = list(row.values())
    if not isinstance(row, tuple | list) or len(row) not in (2, 3):
        raise DataError(f"{what} must look like (estimate, (low, high)), not like {row!r}.")
    return row[0], row[1] if len(row) == 2 else row[1:]


def check_interval(estimate: Any, interval: Any, what: str) -> tuple[float, float, float]:
    if isinstance(interval, str | Mapping) or not hasattr(interval, "__len__") or len(interval) != 2:
        raise DataError(f"{what} needs its interval as (low, high), not as {interval!r}.")
    value = as_number(estimate, what, signed=True)
    low, high = (as_number(end, f"{what} has an interval, one end of which", signed=True) for end in interval)
    if low >= high:
        raise DataError(f"{what} has the interval {low:g} to {high:g}. Give its low end first, and a higher end next.")
    if not low <= value <= high:
        raise DataError(f"{what} is {value:g}, outside its interval ({low:g} to {high:g}). Check the three numbers.")
    return value, low, high


def normal_quantile(level: Any) -> float:
    return float(ndtri(tails(level)[1]))


def by_arm(given: Mapping, arms: tuple[Hashable, ...], what: str) -> dict[Hashable, Any]:
    """The same entries under the trial's own labels for its arms."""
    own = {loosely(arm): arm for arm in arms}
    if strange := [label for label in given if loosely(label) not in own]:
        raise DataError(f"{what} names {show(strange)}, but the trial's arms are {show(arms)}. Use those labels.")
    entries = {label if label in arms else own[loosely(label)]: entry for label, entry in given.items()}
    if len(entries) < len(given):
        raise DataError(f"{what} names an arm twice ({show(list(given))}). Give each once.")
    return entries


def check_adherence(given: Any, arms: tuple[Hashable, ...]) -> dict[Hashable, float]:
    named = {} if given is None else as_mapping(given, "`adherence`", "{arm: share who took it}")
    if not named:
        return {}
    if len(arms) < 2:
        raise DataError("`adherence` needs a trial with two arms or more, to say what the others took.")
    named = by_arm(named, arms, "`adherence`")
    shares = {arm: as_number(named.get(arm, 1), f"The adherence of arm {arm!r}") for arm in arms}
    if max(shares.values()) > 1:
        raise DataError(f"`adherence` holds {max(shares.values()):g}. Give shares between 0 and 1: 0.75 for 75%.")
    # Each treatment must be commoner in its own arm than in another, whose other members spread over the rest.
    lowest, next_lowest = sorted(shares.values())[:2]
    if lowest * (len(arms) - 1) + next_lowest <= 1 + 1e-9:
        raise DataError(
            f"With the adherence {shares}, being assigned a treatment makes it no more likely to be taken. Give the "
            "share of each arm who took what they were assigned; for two arms these add up to more than 1."
        )
    return shares
