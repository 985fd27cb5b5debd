"""The scales on which one arm is compared with another."""

from collections.abc import Callable
from numbers import Real
from typing import NamedTuple

import numpy as np
from scipy.special import logit

from adjplug.data import show
from adjplug.errors import DataError


class Measure(NamedTuple):
    name: str
    compare: Callable[[np.ndarray, np.ndarray], np.ndarray]  # an arm's mean outcome with the reference's
    link: Callable[[np.ndarray], np.ndarray]  # the scale on which that comparison is a difference
    slope: Callable[[np.ndarray], np.ndarray]  # of the link
    unlink: Callable[[np.ndarray], np.ndarray]  # from a difference on that scale to the measure


MEASURES = (
    Measure("difference", np.subtract, np.positive, np.ones_like, np.positive),
    Measure("ratio", np.divide, np.log, np.reciprocal, np.exp),
    Measure("odds_ratio", lambda a, b: a * (1 - b) / (b * (1 - a)), logit, lambda p: 1 / (p * (1 - p)), np.exp),
)
# From two risks alone, a hazard ratio is that of proportional hazards. A restricted mean compares times, not risks.
TIMED_MEASURES = (
    Measure("restricted_mean", np.subtract, np.positive, np.ones_like, np.positive),
    Measure(
        "hazard_ratio",
        lambda a, b: np.log1p(-a) / np.log1p(-b),
        lambda p: np.log(-np.log1p(-p)),
        lambda p: -1 / ((1 - p) * np.log1p(-p)),
        np.exp,
    ),
)
SPELLINGS = {
    "risk_difference": "difference",
    "mean_difference": "difference",
    "risk_ratio": "ratio",
    "rmst": "restricted_mean",
}


def read_measure(measure: str, has_risks: bool, has_times: bool = False) -> Measure:
    """Odds need an outcome that has risks, and hazards one that has times."""
    known = {one.name: one for one in MEASURES if has_risks or one.name != "odds_ratio"}
    known |= {one.name: one for one in TIMED_MEASURES if has_times}
    spelt = str(measure).replace(" ", "_")
    if (name := SPELLINGS.get(spelt, spelt)) not in known:
        timed = any(name == one.name for one in TIMED_MEASURES)
        raise DataError(
            f"The measure {measure!r} does not apply to this outcome. Use one of {show(known)}"
            + (", or give the outcome as adjplug.Survival(time, event)." if timed else ".")
        )
    return known[name]


def tails(level: float) -> np.ndarray:
    """The probabilities below the two ends of an interval."""
    if not isinstance(level, Real) or not 0 < level < 1:
        raise DataError(f"The level is {level!r}. Give a probability between 0 and 1, such as 0.95.")
    return np.array([(1 - level) / 2, (1 + level) / 2])


def rounded(number: float, digits: int = 3) -> str:
    return f"{float(f'{number:.{digits}g}'):,g}"


def in_figures(value: float) -> str:
    """A column's value, rounded. A year keeps its four digits."""
    return f"{value:.0f}" if 100 <= abs(value) < 1e4 else rounded(value)


def percent(probability: float) -> str:
    return "over 99%" if probability > 0.99 else "under 1%" if probability < 0.01 else f"{probability:.0%}"
