"""What the results of LDP and FAS have in common."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache, partial
from html import escape
from typing import Any

import pandas as pd

from adjplug.alternatives import Alternatives, attempt, side_by_side
from adjplug.data import Name, StudyDesign, Table, Terms, listing, read_table
from adjplug.data.door import read_again
from adjplug.data.formula import quoted, right_side
from adjplug.data.lazy.tables import as_table, header, only_columns
from adjplug.data.survival import columns_of, timed
from adjplug.data.table import Censoring
from adjplug.effects.effect import Effect
from adjplug.effects.estimation import Request, estimate, unweighted_summaries
from adjplug.effects.gaps import rows_lost_note
from adjplug.effects.instruments import Witnessed
from adjplug.effects.measures import read_measure
from adjplug.effects.survival.censoring import censored_note
from adjplug.errors import DataError, NotIdentifiedError
from adjplug.independence.shapes import refine
from adjplug.progress import job
from adjplug.writeup import baseline_of, grounds_of

MOST_NAMED = 100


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
    declared: tuple[Name, ...] = ()  # the columns that the user vouched for
    readings: Mapping[Name, str] = field(default_factory=dict)  # of the columns that could have been read otherwise
    rows_lost: int = 0  # to missing values in the pair and the set
    gaps: Mapping[Name, int] = field(default_factory=dict)  # the rows that lack each of those
    failed_controls: tuple[Name, ...] = ()  # negative controls that the exposure still seems to affect
    weighting: Name | bool = False  # the column of frequency counts; True if they came as an array
    censoring: Censoring | None = None  # for a time to an event
    design: Mapping[str, Name] = field(default_factory=dict)  # the columns for cluster=, survey_weights= and the like
    counted: str = ""  # what the tests counted under that design
    cluster_was_found: bool = False  # in the data: nobody declared it
    alike: tuple[Name, ...] = ()  # categories outside the set whose rows are alike, and are not counted as clusters
    chosen_by: str = ""  # "search", or "user" for an audit; empty if that was not recorded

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
            The table that was searched, or another with the same columns, in memory or lazy. A result holds no rows.
        measure : {"difference", "ratio", "odds_ratio", "restricted_mean", "hazard_ratio"}
            How the outcome's means or risks are compared. The last two need a `Survival` outcome.
        target : {"all", "treated", "untreated", "overlap"}
            Whom the effect is about. For `fas` it can also be "trial", the people who are like the participants.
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
            If there is neither a set nor a reference, or if the arms do not overlap in the target. The message
            names a target that works.

        Examples
        --------
        >>> import adjplug
        >>> from adjplug import simulate
        >>> data = simulate.linear_gaussian(simulate.ten_node_graph(), 10_000, rng=0)
        >>> round(adjplug.ldp(data, "X", "Y").effect(data).estimate, 1)
        2.0
        """
        data, (arm, reference) = as_table(data, progress), self._usual_arms(arm, reference)
        request = Request(
            baseline=(baseline := partial(self._read_baseline, data, weights)),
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
            effect = self._effect(data, weights, request)
            summaries = effect._summaries or unweighted_summaries(
                self.read(data, effect.adjustment_set, weights), effect, self.terms, baseline()
            )
        effect = replace(effect, notes=(*effect.notes, *self._design_notes()), _summaries=summaries)
        return replace(effect, _summaries=summaries | {"grounds": grounds_of(self, effect, self._unaffected())})

    def alternatives(self, data: Any, **options: Any) -> Alternatives:
        """Set the crude estimate, all declared columns, each candidate set and this answer side by side.

        Parameters
        ----------
        data, **options
            As in `effect`.

        Returns
        -------
        DataFrame
            A row per adjustment, with its `set`, `estimate`, `lower` and `upper`, or a `note` on why it has none. With
            several candidate sets, another row spans them all. Its `plot()` draws a forest plot.

        Examples
        --------
        >>> import adjplug
        >>> from adjplug import simulate
        >>> data = simulate.linear_gaussian(simulate.ten_node_graph(), 10_000, rng=0)
        >>> adjplug.ldp(data, "X", "Y").alternatives(data)["estimate"].round(1).to_dict()
        {'crude': 2.3, 'supported': 2.0}
        """
        sets = {"crude": ()} | ({"all declared": self.declared} if self.declared else {}) | self._rivals()
        progress, weights = options.pop("progress", True), options.pop("weights", None)
        data = as_table(data, progress)
        with job("Models", progress):
            arms = self._usual_arms(options.pop("arm", None), options.pop("reference", None))
            request = Request(arm=arms[0], reference=arms[1], **options)

            @cache
            def adjusted_for(members: tuple[Name, ...]) -> dict[str, Any]:
                table = self.read(data, (*members, *self._defining(request)), weights)
                return attempt(members, partial(self._estimate, table, members, request, None))

            rows = {label: adjusted_for(members) for label, members in sets.items()}
            with suppress(NotIdentifiedError):
                members, witnessed = self._to_estimate()
                if witnessed is None and members in sets.values():  # without a reference, it is the set's own estimate
                    rows[self.verdict] = adjusted_for(members)
                else:
                    rows[self.verdict] = attempt(members, partial(self._effect, data, weights, request))
        return side_by_side(
            rows,
            self.exposure,
            self.outcome,
            read_measure(request.measure, True, True).name,
            target=request.target,
            level=request.level,
        )

    @staticmethod
    def about(table: Table, members: Sequence[Name]) -> dict[str, Any]:
        """The fields that say how a table was read, and which rows a set can use."""
        used = table.count([table.exposure, table.outcome, *members])
        return {
            "rows_used": used,
            "rows_lost": table.size - used,
            "gaps": table.lost(members),
            "set_aside": table.set_aside,
            "columns": table.names,
            "categorical": table.categorical,
            "readings": table.readings,
            "censoring": table.censoring,
            "design": table.design.named,
            "counted": table.design.counted(table.sampling),
            "alike": tuple(name for name in table.alike if name not in members),
        }

    def _design_notes(self) -> Iterator[str]:
        if self.cluster_was_found:
            yield (
                f"Rows that share their {self.design['cluster']} are plainly not independent, so it is taken as "
                "cluster=. Overrule that with another column, or with cluster=False."
            )
        if self.alike:
            yield (
                f"Rows that share their {listing(self.alike)} are alike in {self.exposure} and {self.outcome}. If that "
                "identifies people or places, pass it as cluster=, or the interval is too narrow."
            )

    def _table_notes(self) -> Iterator[str]:
        if self.counted:
            yield self.counted
        yield from self._design_notes()
        if self.set_aside:
            yield f"Set aside: {listing(self.set_aside)} (set_aside gives the reasons)."
        if self.readings:
            ways = {
                way: [name for name in self.readings if self.readings[name] == way] for way in self.readings.values()
            }
            read = "; ".join(f"as {way}: {listing(names, MOST_NAMED)}" for way, names in ways.items())
            yield f"Read {read}. Overrule that with categorical= or numeric=."
        if self.rows_lost:
            yield rows_lost_note(self.rows_lost, self.rows_used, self.gaps)
        if self.censoring:
            yield from self._censoring_notes(self.censoring)

    def _censoring_notes(self, censoring: Censoring) -> Iterator[str]:
        if censoring.unknown:
            columns = listing([self.exposure, *timed(self.outcome)])
            yield f"{censoring.unknown:,} rows lack one of {columns}. The rest are weighted to stand for them."
        if censoring.rows:
            yield censored_note(censoring.rows, [self.exposure, *censoring.causes])
        if unused := [name for name in censoring.causes if name not in self._unaffected()]:
            yield (
                f"Censoring goes with {listing(unused)}, which {self.exposure} may affect, so effect() does not allow "
                f"for that. Declare any that came before {self.exposure}."
            )

    def _unaffected(self) -> tuple[Name, ...]:
        """The columns that may explain censoring, since the exposure is known or taken not to affect them."""
        return (*self.declared, *(self.adjustment_set or ()))

    def _effect(self, data: Any, weights: Any, request: Request) -> Effect:
        members, witnessed = self._to_estimate()
        return self._estimate(self.read(data, members, weights), members, request, witnessed)

    def _estimate(self, table: Table, members: tuple[Name, ...], request: Request, witnessed: Any) -> Effect:
        return estimate(table, members, refine(table, members, self.terms), request, witnessed)

    def _defining(self, request: Request) -> tuple[Name, ...]:
        """The columns that say who is in the target, beside the set."""
        return ()

    def _to_estimate(self) -> tuple[tuple[Name, ...], Witnessed | None]:
        """The set that `effect` adjusts for, and what a reference says of its bias."""
        return self.require_set(), None

    def _rivals(self) -> dict[str, tuple[Name, ...]]:
        return {}

    def _usual_arms(self, arm: Hashable, reference: Hashable) -> tuple[Hashable, Hashable]:
        return arm, reference

    def read(self, data: Any, members: tuple[Name, ...], weights: Any = None) -> Table:
        """The pair and these columns of a frame, each read as the search read it."""
        weights, design = self.weighting if weights is None else weights, StudyDesign(**self.design)
        return read_again(data, self.exposure, self.outcome, members, self._kinds, weights, design, self._unaffected())

    @property
    def _kinds(self) -> dict[Name, Any]:
        return dict.fromkeys(self.columns, "numbers") | dict.fromkeys(self.categorical, "categories")

    def _read_baseline(self, data: Any, weights: Any) -> Table | None:
        """The set with the baseline columns that it leaves out, as far as this table has them."""
        members, kinds = self._to_estimate()[0], self._kinds
        others = set(baseline_of(self)).intersection(header(data).columns, kinds) - {
            *members,
            self.exposure,
            self.outcome,
        }
        if not others:
            return None
        weights = self.weighting if weights is None else weights
        weights = None if weights is False else weights
        wanted = {self.exposure, *columns_of(self.outcome), *members, *others, *self.design.values()}
        times: dict[Name, Any] = dict.fromkeys(timed(self.outcome), "numbers")
        with suppress(DataError):  # a spoilt column that the estimate does not use must not stop it
            return read_table(
                *(only_columns(data, wanted, weights), self.exposure, self.outcome),
                declared=members,
                kinds=times | kinds,
                weights=weights,
                design=StudyDesign(**self.design),
                progress=False,
            ).only([*members, *others])
        return None

    def formula(self) -> str:
        """A statsmodels formula for the outcome on the exposure and the set, with its categories, bends and products.

        For a time to an event it suits `phreg`, with ``status=result.outcome.status(data)``.

        Examples
        --------
        >>> import adjplug
        >>> from adjplug import simulate
        >>> data = simulate.linear_gaussian(simulate.ten_node_graph(), 10_000, rng=0)
        >>> adjplug.ldp(data, "X", "Y").formula()
        'Y ~ X + Z1 + Z4'
        """
        terms = right_side(self.require_set(), self.terms, self.categorical, "C" in (*self.columns, *self.set_aside))
        return f"{quoted(columns_of(self.outcome)[0])} ~ {' + '.join([quoted(self.exposure), *terms])}"

    def __repr__(self) -> str:
        return self.summary()

    def _repr_html_(self) -> str:
        paragraphs = "".join(f"<p>{escape(line)}</p>" for line in self.summary().splitlines() if line)
        with pd.option_context("display.max_colwidth", None):
            table = self.to_frame().to_html(max_rows=60, escape=True)
        return f'<div class="tex2jax_ignore mathjax_ignore">{paragraphs}{table}</div>'
