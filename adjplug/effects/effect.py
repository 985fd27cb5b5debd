"""An effect with its interval, as users get it."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from scipy.special import ndtri, stdtr, stdtrit

from adjplug.data import Name, listing
from adjplug.data.outcome import Outcome
from adjplug.effects.measures import Measure, read_measure, rounded, tails
from adjplug.effects.reference import Doubt
from adjplug.effects.summaries.gathering import Summaries
from adjplug.errors import DataError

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
    _summaries: Summaries | None = None  # of the rows, for the write-up

    _write_up: ClassVar[Any]  # tables, figures and the report lie above this layer, so `adjplug.writeup` fills this in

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
        return "\n".join(self.sentences())

    def sentences(self, most: int = 30) -> list[str]:
        """The lines of the summary, naming at `most` so many members of the set."""
        change = f"{self.exposure} = {self.arm}, against {self.reference},"
        if not self.means:
            change = f"Raising {self.exposure} by {rounded(self.step)}"
        what = self.outcome.words(self.measure)
        does = "changes" if self._measure.unlink is np.positive else "multiplies"
        lines = [
            f"{change} {does} {what} by {rounded(self.estimate)} "
            f"({100 * self.level:g}% interval {rounded(self.lower)} to {rounded(self.upper)}).",
            f"That is for {WHOM[self.target]}, adjusted for {listing(self.adjustment_set, most) or 'nothing'}, "
            f"from {self.rows_used:,} rows.",
        ]
        if self.doubt:
            lines.append("The interval allows for the bias that the set may have left.")
        if self.means and not (self.doubt and self.doubt.best):
            under = " and ".join(f"{rounded(mean)} under {arm}" for arm, mean in reversed(self.means.items()))
            lines.append(f"Among them {what if self.measure == 'restricted_mean' else self.outcome} would be {under}.")
        return [*lines, *self.notes]

    def balance(self, *, levels: bool = False) -> pd.DataFrame:
        """How far each baseline column differs between the arms, before and after weighting.

        Parameters
        ----------
        levels : bool
            Give a row for each level of a category, and for each column's gaps, with the arms' means.

        Returns
        -------
        DataFrame
            A row per column, with its standardised difference `before` and `after`, and whether it is `adjusted` for.
            A category shows its worst level. For a dose the numbers are correlations. `plot()` draws a Love plot.

        Examples
        --------
        >>> import adjplug
        >>> from adjplug import simulate
        >>> data = simulate.linear_gaussian(simulate.ten_node_graph(), 5_000, rng=0)
        >>> balance = adjplug.ldp(data, "X", "Y").effect(data).balance()
        >>> bool(balance.loc["Z1", "before"] > 0.5 > 0.01 > abs(balance.loc["Z1", "after"]))
        True
        """
        return self._write_up.balance(self, levels)

    def sample_sizes(self) -> pd.DataFrame:
        """For each arm, its `rows`, and the `effective` number that the weights leave."""
        return self._write_up.sample_sizes(self)

    def sensitivity(self, *, times: float = 1.0) -> Any:
        """How strong a hidden confounder would have to be to explain the effect away.

        Parameters
        ----------
        times : float
            The benchmarks are for a confounder so many times as strong as each member of the set.

        Returns
        -------
        Sensitivity
            With `e_value`, `robustness_value`, the same for the interval, `benchmarks` and `plot()`.

        Examples
        --------
        >>> import adjplug
        >>> from adjplug import simulate
        >>> data = simulate.linear_gaussian(simulate.ten_node_graph(), 5_000, rng=0)
        >>> round(adjplug.ldp(data, "X", "Y").effect(data).sensitivity().robustness_value, 1)
        0.8
        """
        return self._write_up.sensitivity(self, times)

    def report(self, path: Any = None, *, title: str | None = None, alternatives: Any = None) -> str:
        """The whole analysis as one HTML page, which loads nothing and holds no individual rows.

        Parameters
        ----------
        path : str or path, optional
            A file to write the page to, in UTF-8.
        title : str, optional
        alternatives : DataFrame, optional
            From the result's `alternatives`, to compare other sets too.

        Returns
        -------
        str
            The page.
        """
        return self._write_up.report(self, path, title, alternatives)

    def plot(self, kind: str | None = None, **options: Any) -> Any:
        """Draw "estimates", "curves", "balance", "overlap" or "sensitivity" as a matplotlib figure.

        By default the curves if there are any, and otherwise the estimates. `adjplug.plots` has the options.
        """
        return self._write_up.plot(self, kind, **options)

    def kept(self) -> Summaries:
        """The summaries of the rows that the write-up is made from."""
        if self._summaries is None:
            raise DataError(
                "This effect holds no summaries of its rows: it was saved by an earlier release, or made by DoWhy. "
                "Estimate it again with result.effect(data)."
            )
        return self._summaries

    @property
    def _measure(self) -> Measure:
        return read_measure(self.measure, has_risks=True, has_times=True)

    def __repr__(self) -> str:
        return self.summary()
