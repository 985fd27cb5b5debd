"""One rule for both methods: a precise estimate that may be biased, held against a noisy one that is not.

The reference is a trial, or a witness read as an instrument. The difference between the two estimates the set's bias.
"""

from collections.abc import Callable
from dataclasses import dataclass
from numbers import Real
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri

from adjplug.errors import DataError

BOUND_ERRORS = 1.96
AGREEMENT = 2.6  # standard errors within which a reference agrees with a set
TOLERANCE = 0.1  # standard deviations of the outcome, for one contrast
RISK_TOLERANCE = 0.2  # of an event's risk, or a rare outcome would pass with any bias
# The prior of no bias at all. The interval needs a wary one; the estimate gains from a bolder one.
UNBIASED_FOR_INTERVAL, UNBIASED_FOR_ESTIMATE = 0.25, 0.6
BIAS_SCALE = 2.0  # of Student's t with two degrees of freedom, in the reference's standard errors


@dataclass(frozen=True)
class Bias:
    """A set's estimate less a reference's, and the standard error of that difference."""

    estimate: float
    error: float

    @property
    def bound(self) -> float:
        """At 95%."""
        return abs(self.estimate) + BOUND_ERRORS * self.error

    @property
    def is_rejected(self) -> bool:
        return self.stands_out(among=1)

    def stands_out(self, among: int) -> bool:
        """Whether it is rejected even as the worst of so many."""
        return abs(self.estimate) > -ndtri(ndtr(-AGREEMENT) / among) * self.error

    def verdict(self, tolerance: float, widest: float = np.inf) -> str | None:
        """A set that the reference agrees with is compatible if its bound is within `widest`."""
        if self.bound <= tolerance:
            return "supported"
        return "compatible" if not self.is_rejected and self.bound <= widest else None

    def times(self, factor: float) -> "Bias":
        return Bias(self.estimate * factor, self.error * abs(factor))

    def unsigned(self) -> "Bias":
        """The same bound, where the bias's direction is not known."""
        return Bias(0.0, self.bound / BOUND_ERRORS)

    def posterior(self, unbiased: float) -> tuple[np.ndarray, np.ndarray]:
        """Values of the true bias, and their probabilities."""
        z = self.estimate / self.error if self.error else 0.0
        steps = np.linspace(-6, 6, 241)
        prior = (2 + ((z + steps) / BIAS_SCALE) ** 2) ** -1.5 / BIAS_SCALE * (steps[1] - steps[0])
        shares = np.append(unbiased * np.exp(-(z**2) / 2), (1 - unbiased) * prior * np.exp(-(steps**2) / 2))
        return np.append(0, z + steps) * self.error, shares / shares.sum()


class Doubt(NamedTuple):
    """What a set's bias may add to its estimate, on the scale of that estimate's standard error."""

    shifts: np.ndarray
    shares: np.ndarray
    best: float  # the shift that the estimate takes
    keeps_own: bool  # the reference may itself be wrong, so the set's own interval stays inside

    def below(self, value: float, centre: float, error: float) -> float:
        """The probability that the truth lies below a value."""
        return float(self.shares @ ndtr((value - centre - self.shifts) / max(error, 1e-300)))

    def interval(self, centre: float, error: float, tails: np.ndarray) -> np.ndarray:
        own = centre + error * ndtri(tails)
        low, high = own + self.shifts.min(), own + self.shifts.max()
        for _ in range(50):  # bisection, for both ends at once
            middle = (low + high) / 2
            past = np.array([self.below(end, centre, error) for end in middle]) > tails
            low, high = np.where(past, low, middle), np.where(past, middle, high)
        return np.array([min(low[0], own[0]), max(high[1], own[1])]) if self.keeps_own else low

    def p_value(self, centre: float, error: float) -> float:
        share = min(self.below(0, centre, error), self._replace(shifts=-self.shifts).below(0, -centre, error))
        return 2 * max(share, float(ndtr(-abs(centre) / max(error, 1e-300))) * self.keeps_own)


class Drawn(Doubt):
    """Draws of the whole error, the estimate's own noise included."""

    def interval(self, centre: float, error: float, tails: np.ndarray) -> np.ndarray:
        return centre + np.quantile(self.shifts, tails)

    def p_value(self, centre: float, error: float) -> float:
        below = float(np.mean(centre + self.shifts < 0))
        return min(2 * (min(below, 1 - below) + 1 / len(self.shifts)), 1.0)


def doubt(bias: Bias, trusted: bool, shift_of: Callable[[np.ndarray], np.ndarray] = np.negative) -> Doubt:
    """`shift_of` says what removing each bias does to the estimate. Only a trusted reference moves the estimate."""
    biases, shares = bias.posterior(UNBIASED_FOR_INTERVAL)
    likeliest = np.dot(*bias.posterior(UNBIASED_FOR_ESTIMATE)) if trusted else 0.0
    return Doubt(shift_of(biases), shares, float(shift_of(np.array([likeliest]))[0]), not trusted)


def usual_tolerance(spread: float, risk: float | None) -> float:
    """For one contrast, from the outcome's standard deviation and, if it is an event, its risk."""
    return min(TOLERANCE * spread, np.inf if risk is None else RISK_TOLERANCE * min(risk, 1 - risk))


def check_tolerance(tolerance: object) -> None:
    if tolerance is not None and not (isinstance(tolerance, Real) and 0 < float(tolerance) < np.inf):
        raise DataError(f"tolerance must be a number above 0, in the effect's own units, not {tolerance!r}.")
