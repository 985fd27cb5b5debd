"""An effect with its interval, as users get it."""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import ndtri, stdtr, stdtrit

from adjplug.data import Name, listing
from adjplug.data.outcome import Outcome
from adjplug.effects.measures import Measure, read_measure, rounded, tails
from adjplug.effects.reference import Doubt

WHOM = {
    "all": "everyone",
    "treated": "the treated",
    "untreated": "the untreated",
    "overlap": "the overlap, the people whose exposure could have gone either way",
    "trial": "people like the trial's participants",
}


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Effect:
    """The effect of an exposure on an outcome, as `result.effect(data)` returns it.

    Attributes
    ----------
    estimate, lower, upper : float
        The effect and the ends of its interval.
    standard_error : float
        Of the estimate, or of its logarithm if it is a ratio. It takes the set as given.
    p_value : float
        Two-sided, against no effect.
    means : dict
        The target's mean outcome or risk under the reference and under the arm. Empty for a numeric exposure.
    influence, weights : numpy.ndarray
        For each distinct row in each fold: its influence value, and its weight in its arm.
    extrapolated_share : float
        The part of the target that resembles nobody in one of the arms.
    curves : DataFrame or None
        For a time to an event and two arms: by `arm` and `time`, the adjusted `risk`, with `lower` and `upper`.

    Examples
    --------
    >>> import adjplug
    >>> from adjplug import simulate
    >>> data = simulate.linear_gaussian(simulate.ten_node_graph(), 5_000, rng=0)
    >>> effect = adjplug.ldp(data, "X", "Y").effect(data)
    >>> effect.lower < 2 < effect.upper
    True
    """

    exposure: Name
    outcome: Outcome
    adjustment_set: tuple[Name, ...]
    measure: str
    target: str
    level: float
    arm: Hashable  # None for a numeric exposure
    reference: Hashable
    step: float  # by which a numeric exposure rises
    means: dict[Hashable, float]
    linked: float  # the estimate on the scale of its standard error
    standard_error: float
    freedom: float  # of Student's t; few when a few rows carry the estimate
    influence: np.ndarray
    weights: np.ndarray
    rows_used: int
    extrapolated_share: float = 0.0
    doubt: Doubt | None = None  # about the set
    notes: tuple[str, ...] = ()
    curves: pd.DataFrame | None = None

    @property
    def estimate(self) -> float:
        return float(self._measure.unlink(np.array(self.linked + (self.doubt.best if self.doubt else 0))))

    @property
    def lower(self) -> float:
        return self.interval(self.level)[0]

    @property
    def upper(self) -> float:
        return self.interval(self.level)[1]

    @property
    def p_value(self) -> float:
        if self.doubt:
            return self.doubt.p_value(self.linked, self.standard_error)
        return float(2 * stdtr(self.freedom, -abs(self.linked) / max(self.standard_error, 1e-300)))

    def interval(self, level: float = 0.95) -> tuple[float, float]:
        """The ends of the interval at another level, such as 0.9."""
        reach = stdtrit(self.freedom, ends := tails(level)) * self.standard_error
        linked = (
            self.doubt.interval(self.linked, reach[1] / ndtri(ends[1]), ends) if self.doubt else self.linked + reach
        )
        lower, upper = self._measure.unlink(linked)
        return float(lower), float(upper)

    def to_frame(self) -> pd.DataFrame:
        """The question and its answer, in one row."""
        question = ("exposure", "arm", "reference", "measure", "target")
        answer = ("estimate", "lower", "upper", "standard_error", "p_value", "rows_used")
        return pd.DataFrame([{name: getattr(self, name) for name in (*question, *answer)}])

    def summary(self) -> str:
        """The effect in a few plain sentences."""
        change = f"{self.exposure} = {self.arm}, against {self.reference},"
        if not self.means:
            change = f"Raising {self.exposure} by {rounded(self.step)}"
        what = self.outcome.words(self.measure)
        does = "changes" if self._measure.unlink is np.positive else "multiplies"
        lines = [
            f"{change} {does} {what} by {rounded(self.estimate)} "
            f"({100 * self.level:g}% interval {rounded(self.lower)} to {rounded(self.upper)}).",
            f"That is for {WHOM[self.target]}, adjusted for {listing(self.adjustment_set, 30) or 'nothing'}, "
            f"from {self.rows_used:,} rows.",
        ]
        if self.doubt:
            lines.append("The interval allows for the bias that the set may have left.")
        if self.means and not (self.doubt and self.doubt.best):
            under = " and ".join(f"{rounded(mean)} under {arm}" for arm, mean in reversed(self.means.items()))
            lines.append(f"Among them {what if self.measure == 'restricted_mean' else self.outcome} would be {under}.")
        return "\n".join([*lines, *self.notes])

    @property
    def _measure(self) -> Measure:
        return read_measure(self.measure, has_risks=True, has_times=True)

    def __repr__(self) -> str:
        return self.summary()
