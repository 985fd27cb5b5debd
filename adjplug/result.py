"""What the results of LDP and FAS have in common."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from html import escape
from typing import Any

import pandas as pd

from adjplug.data import Name
from adjplug.data.basis import Terms
from adjplug.data.formula import quoted, right_side
from adjplug.data.table import Table, read_again
from adjplug.effects.effect import Effect
from adjplug.effects.estimation import Request, estimate
from adjplug.errors import NotIdentifiedError
from adjplug.independence.shapes import refine
from adjplug.progress import job


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Answer(ABC):
    """Which columns to adjust for: a tuple of them, () for "adjust for nothing", or None for "no answer"."""

    exposure: Name
    outcome: Name
    adjustment_set: tuple[Name, ...] | None
    verdict: str
    rows_used: int  # rows with a value for the exposure, the outcome and every member of the set
    set_aside: Mapping[Name, str] = field(default_factory=dict)  # column -> why it could not be used
    columns: tuple[Name, ...] = ()  # all the usable ones
    categorical: tuple[Name, ...] = ()  # columns read as categories, as an estimator must read them too
    curved: tuple[Name, ...] = ()  # numeric columns whose effect a straight line would miss
    terms: Terms = field(default_factory=Terms)  # how the set's members enter a model
    weighting: Name | bool = False  # the column of frequency counts; True if they came as an array

    @abstractmethod
    def summary(self) -> str:
        """The answer in a few plain sentences."""

    @abstractmethod
    def to_frame(self) -> pd.DataFrame:
        """The details behind the answer, as a table."""

    @abstractmethod
    def plot(self, **options: Any) -> Any:
        """Draw the result as a matplotlib figure; `adjplug.plots` has the options."""

    def require_set(self) -> tuple[Name, ...]:
        """The adjustment set, or a NotIdentifiedError that names the ways forward."""
        if self.adjustment_set is None:
            raise NotIdentifiedError(self.summary())
        return self.adjustment_set

    def effect(
        self,
        data: Any,
        *,
        measure: str = "difference",
        target: str = "all",
        arm: Hashable = None,
        reference: Hashable = None,
        event: Hashable = None,
        level: float = 0.95,
        outcome_model: Any = None,
        exposure_model: Any = None,
        weights: Any = None,
        progress: bool = True,
    ) -> Effect:
        """Estimate the effect, adjusted for the set. The estimate is cross-fitted and doubly robust.

        Parameters
        ----------
        data : table
            The table that was searched, or another with the same columns. A result holds no rows.
        measure : {"difference", "ratio", "odds_ratio"}
            How the outcome's means or risks are compared.
        target : {"all", "treated", "untreated", "overlap"}
            Whom the effect is about.
        arm, reference : label, optional
            The two values of the exposure to compare. By default, the treated with the control, or for a numeric
            exposure one unit more with what each row had.
        event : label, optional
            The level of a categorical outcome that counts, where its labels do not say.
        level : float
            The interval's coverage.
        outcome_model, exposure_model : scikit-learn estimator, optional
            Learners in place of the default models. They are cloned, never changed.
        weights : name or array, optional
            Frequency counts. By default, the column that the search was given.
        progress : bool
            Whether a long fit draws a progress bar.

        Returns
        -------
        Effect

        Raises
        ------
        NotIdentifiedError
            If there is no set, or if the arms do not overlap in the target. The message names a target that works.

        Examples
        --------
        >>> import adjplug
        >>> from adjplug import simulate
        >>> data = simulate.linear_gaussian(simulate.ten_node_graph(), 10_000, rng=0)
        >>> round(adjplug.ldp(data, "X", "Y").effect(data).estimate, 1)
        2.0
        """
        members, (arm, reference) = self.require_set(), self._usual_arms(arm, reference)
        request = Request(
            measure=measure,
            target=target,
            arm=arm,
            reference=reference,
            event=event,
            level=level,
            outcome_model=outcome_model,
            exposure_model=exposure_model,
        )
        with job("Models", progress):
            table = self.read(data, members, weights)
            return estimate(table, members, refine(table, members, self.terms), request)

    def _usual_arms(self, arm: Hashable, reference: Hashable) -> tuple[Hashable, Hashable]:
        return arm, reference

    def read(self, data: Any, members: tuple[Name, ...], weights: Any = None) -> Table:
        """The pair and these columns of a frame, each read as the search read it."""
        kinds: dict[Name, Any] = dict.fromkeys(self.columns, "numbers") | dict.fromkeys(self.categorical, "categories")
        return read_again(
            data, self.exposure, self.outcome, members, kinds, self.weighting if weights is None else weights
        )

    def formula(self) -> str:
        """A statsmodels formula for the outcome on the exposure and the set, with its categories, bends and products.

        Examples
        --------
        >>> import adjplug
        >>> from adjplug import simulate
        >>> data = simulate.linear_gaussian(simulate.ten_node_graph(), 10_000, rng=0)
        >>> adjplug.ldp(data, "X", "Y").formula()
        'Y ~ X + Z1 + Z4'
        """
        terms = right_side(self.require_set(), self.terms, self.categorical, "C" in (*self.columns, *self.set_aside))
        return f"{quoted(self.outcome)} ~ {' + '.join([quoted(self.exposure), *terms])}"

    def __repr__(self) -> str:
        return self.summary()

    def _repr_html_(self) -> str:
        paragraphs = "".join(f"<p>{escape(line)}</p>" for line in self.summary().splitlines() if line)
        with pd.option_context("display.max_colwidth", None):
            table = self.to_frame().to_html(max_rows=60, escape=True)
        return f'<div class="tex2jax_ignore mathjax_ignore">{paragraphs}{table}</div>'
