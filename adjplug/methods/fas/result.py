"""What `fas` returns. It holds no observational rows, and it can be pickled."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, replace
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from adjplug.data import Name, Table, Terms, as_pandas, show
from adjplug.data.labels import baseline
from adjplug.effects.arms import place_of
from adjplug.effects.effect import Effect
from adjplug.effects.measures import Measure, read_measure, tails
from adjplug.effects.overlap import EmptyStratum
from adjplug.effects.reference import Bias
from adjplug.effects.study import Request
from adjplug.errors import DataError, NotIdentifiedError
from adjplug.methods.fas.benchmark import Carried
from adjplug.methods.fas.estimates import SEARCHED_TARGETS, Combined, combined_effect, with_diagnostics
from adjplug.methods.fas.outcomes import Results
from adjplug.methods.fas.personal import Personal
from adjplug.methods.fas.words import NO_SET, braces, carried_note, summary
from adjplug.result import Answer

GIVES_SET = ("supported", "compatible")
APART_IN_TRIAL = (
    "The effect could only be extrapolated: too many of the rows that are like the trial's participants resemble "
    "nobody in the other arm. Use target='overlap' or target='treated'."
)
UNSCORED = "sets not scored"
MOST_RIVALS, RIVAL_PROBABILITY = 5, 0.05
COMPARISON_DRAWS = 4_000
EFFECT_COLUMNS = ["arm", "reference", "outcome", "estimate", "lower", "upper"]


@dataclass(frozen=True, eq=False)
class Scored:
    """The sets, the most probable first."""

    sets: np.ndarray  # booleans: (set, candidate)
    probabilities: np.ndarray
    log_scores: np.ndarray
    estimates: np.ndarray  # each set's own: (set, arm, level)
    draws: np.ndarray  # of the first few sets' own estimates: (set, draw, arm, level)
    inclusion: np.ndarray  # per candidate
    precedence: np.ndarray | float = np.nan  # per candidate


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class FASResult(Answer):
    """The verdict is "supported" or "compatible", which come with a set, or "none_exists" or "undetermined"."""

    participants: tuple[int, ...]  # per trial
    arms: tuple[Hashable, ...]  # in the data's labels and the trial's order
    levels: tuple[Hashable, ...] | None  # of the outcome; None if it is continuous
    candidates: tuple[Name, ...]  # the covariates from which sets were made
    best_set: tuple[Name, ...]  # for inspection only: unless it is the `adjustment_set`, do not adjust for it
    doubtful: tuple[Name, ...]  # columns that may precede or follow the exposure, if the answer turns on that
    no_set_probability: float
    shift_probability: float  # that the participants differ from the rows in ways that the trial did not report
    closeness: float  # the probability that the best set's contrasts are within `tolerance` of the valid set's
    tolerance: float
    selected: bool  # every trial's reported population differs from the data's
    extrapolated_share: float  # of the population, in strata of the best set that lack an arm
    draws: np.ndarray | None  # from the posterior of the estimate: (draw, arm, level)
    untested: tuple[Name, ...] = ()  # columns that could not be used, and may confound
    undeclared: tuple[Name, ...] = ()  # columns that were no candidates, since `pretreatment` left them out
    _combined: Combined | None = None  # None in a result that was stored without it
    _scored: Scored
    _results: Results
    _unadjusted: tuple[np.ndarray, np.ndarray]
    _strata: list[EmptyStratum]
    _personal: Personal | None

    @property
    def estimate(self) -> pd.DataFrame | None:
        """P(outcome | do(arm)), or the outcome's mean, in the observational population, averaged over hypotheses."""
        return None if self.draws is None else self._by_arm(self._posterior()[0])

    def interval(self, level: float = 0.95) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The lower and upper ends of the estimate's interval."""
        lower, upper = np.quantile(self._posterior()[1], tails(level), axis=0)
        return self._by_arm(lower), self._by_arm(upper)

    def contrast(
        self, measure: str = "difference", *, reference: Hashable = None, level: float = 0.95, target: str = "all"
    ) -> pd.DataFrame:
        """Each arm against the reference: "difference" (of risks or means), "ratio", "odds_ratio" or "hazard_ratio".

        The `target` is "all" the rows, or "trial" for people like the participants. `effect` has the others.
        """
        return pd.DataFrame(self._effects(*self._posterior(target), measure, reference, level), columns=EFFECT_COLUMNS)

    @property
    def bias(self) -> Bias | None:
        """The best set's difference less the trial's, with its `error` and its 95% `bound`; the worst, of several."""
        return self._combined.benchmark.worst if self._combined else None

    @property
    def ratio_bound(self) -> float | None:
        """For an event: the factor by which the best set's risk ratio may be off, at 95%."""
        if self._combined is None or self._combined.benchmark.risk is None:
            return None
        return float(np.exp(max(one.bound for one in self._combined.benchmark.biases(np.log))))

    def carry_over(self, data: Any, outcome: Name, **options: Any) -> Effect:
        """The effect on an outcome that the trial did not measure, with the bias that it did measure in the interval.

        This assumes that the other outcome is no more confounded than the trial's. The estimate adjusts for the set
        and for every declared column, since one that the trial's outcome did not need may confound this one.

        Parameters
        ----------
        data : table
            The table that was searched, or a wider one with the same columns.
        outcome : column name
        **options
            As in `effect`.

        Raises
        ------
        NotIdentifiedError
            If no set reproduced the trial.
        """
        if outcome == self.outcome:
            return self.effect(data, **options)
        if outcome in self.require_set():
            raise DataError(f"{outcome!r} is in the adjustment set, so it cannot be an outcome. Choose another.")
        members = tuple(name for name in dict.fromkeys([*self.require_set(), *self.declared]) if name != outcome)
        read: dict[str, Any] = {
            option: tuple(name for name in getattr(self, option) if name != outcome)
            for option in ("columns", "categorical")
        }
        other = replace(self, outcome=outcome, best_set=members, terms=Terms(), censoring=None, **read)
        return other.effect(data, **options)

    def comparison(
        self, measure: str = "difference", *, reference: Hashable = None, level: float = 0.95, sets: int = 5
    ) -> pd.DataFrame:
        """The contrast by the trial alone, unadjusted, by the most probable sets, and combined, for a forest plot."""
        rng = np.random.default_rng(0)
        means, errors = self._unadjusted
        noisy = means + errors * rng.standard_normal((COMPARISON_DRAWS, *means.shape))
        sources = [
            ("trial", "trial alone", *self._trial_alone(rng)),
            ("unadjusted", "unadjusted", means, noisy if self.levels is None else noisy.clip(1e-9, 1 - 1e-9)),
        ]
        for members, draws in zip(self._sets()[:sets], self._scored.draws, strict=False):
            sources.append(("set", braces(members), draws.mean(0), draws))
        if self.draws is not None:
            sources.append(("combined", "combined", *self._posterior()))
        rows = [
            (*about, *row)
            for *about, mean, draws in sources
            for row in self._effects(mean, draws, measure, reference, level)
        ]
        return pd.DataFrame(rows, columns=["kind", "source", *EFFECT_COLUMNS])

    @property
    def ranking(self) -> pd.DataFrame:
        """Every hypothesis: its probability, the paper's log score, and its own estimate for each arm and level."""
        scored, sets = self._scored, self._sets()
        alone = self._trial_alone(np.random.default_rng(0))[0] * (np.nan if self.selected else 1)
        rows: list[tuple] = [
            (braces(members), members, probability, score, *estimate.ravel())
            for members, probability, score, estimate in zip(
                sets, scored.probabilities, scored.log_scores, scored.estimates, strict=True
            )
        ]
        rows.append((NO_SET, None, self.no_set_probability, self._results.scale.vague_log_score(), *alone.ravel()))
        rows.sort(key=lambda row: -row[2])
        if (rest := 1 - self.no_set_probability - scored.probabilities.sum()) > 1e-9:
            rows.append((UNSCORED, None, rest, np.nan, *np.full(alone.size, np.nan)))
        cells = [f"{level} | {arm}" for arm in self.arms for level in self._columns]
        return pd.DataFrame(rows, columns=["hypothesis", "set", "probability", "log_score", *cells])

    @property
    def inclusion(self) -> pd.Series:
        """For each candidate, the probability that the set needs it, given that some set is valid."""
        return self._by_candidate(self._scored.inclusion, "inclusion")

    @property
    def precedence(self) -> pd.Series:
        """For each candidate, the probability that it precedes the exposure, by the rows. 0.5 if they cannot tell."""
        return self._by_candidate(self._scored.precedence, "precedence")

    @property
    def empty_strata(self) -> pd.DataFrame:
        """The strata of the best set in which an arm has no rows, with their shares of the population."""
        return pd.DataFrame(self._strata, columns=list(EmptyStratum._fields))

    def predict(self, people: Any) -> pd.DataFrame:
        """P(outcome | do(arm), set), or the mean: a row per person, a column per arm and level.

        `people` is a table with the set's columns, or one person as a dict.
        """
        if self._personal is None:
            raise NotIdentifiedError(f"Personal predictions need a set. {self.summary()}")
        if isinstance(people, Mapping):
            people = pd.DataFrame(people if any(map(np.ndim, people.values())) else [people])
        frame = as_pandas(people)
        found = self._personal(frame)
        columns = pd.MultiIndex.from_product([self.arms, self._columns], names=[self.exposure, self.outcome])
        return pd.DataFrame(found.reshape(len(frame), len(columns)), frame.index, columns)

    def to_frame(self) -> pd.DataFrame:
        return self.ranking

    def summary(self) -> str:
        return "\n".join([*summary(self), *self._table_notes()])

    def _rivals(self) -> dict[str, tuple[Name, ...]]:
        likely = self._sets()[: min(MOST_RIVALS, int(np.sum(self._scored.probabilities >= RIVAL_PROBABILITY)))]
        return {f"candidate {number}": members for number, members in enumerate(likely, 1)}

    def plot(self, **options: Any) -> Any:
        from adjplug.plots import plot_hypotheses  # matplotlib loads only when asked for

        return plot_hypotheses(self, **options)

    def _reference(self, label: Hashable) -> int:
        return baseline(self.arms) or 0 if label is None else place_of(label, self.arms, self.exposure)

    def _usual_arms(self, arm: Hashable, reference: Hashable) -> tuple[Hashable, Hashable]:
        """Those of `contrast`, where the trial has two."""
        if len(self.arms) != 2 or arm is not None:
            return arm, reference
        return self.arms[1 - self._reference(reference)], self.arms[self._reference(reference)]

    @property
    def _columns(self) -> tuple[Hashable, ...]:
        return self.levels or ("mean",)

    def _by_arm(self, values: np.ndarray) -> pd.DataFrame:
        return pd.DataFrame(values, pd.Index(self.arms, name=self.exposure), pd.Index(self._columns, name=self.outcome))

    def _by_candidate(self, values: np.ndarray | float, name: str) -> pd.Series:
        index = pd.Index(self.candidates, dtype=object, name="covariate", tupleize_cols=False)
        return pd.Series(values, index, name=name).sort_values(ascending=False, kind="stable")

    def _sets(self) -> list[tuple[Name, ...]]:
        return [tuple(compress(self.candidates, members)) for members in self._scored.sets]

    def _posterior(self, target: str = "all") -> tuple[np.ndarray, np.ndarray]:
        """The estimate for each arm and level, and draws around it."""
        if target not in SEARCHED_TARGETS:
            raise DataError(
                f"The target {target!r} is not one of {show(SEARCHED_TARGETS)}. For others, use effect(data)."
            )
        draws = self.draws if target == "all" else self._combined.trial_draws if self._combined else None
        if draws is None:
            raise NotIdentifiedError(self.summary())
        if self._combined:
            return self._combined.centres[SEARCHED_TARGETS.index(target)], draws
        medians = np.median(draws, axis=0)
        return medians if self.levels is None else medians / medians.sum(1, keepdims=True), draws

    @property
    def witnessed(self) -> Carried | None:
        """What the trial says of the best set's bias, for any estimate that is made with it."""
        return Carried(self._combined.benchmark, self.outcome == self._combined.outcome) if self._combined else None

    def _to_estimate(self) -> tuple[tuple[Name, ...], Any]:
        return (self.best_set if self._combined else self.require_set()), self.witnessed

    def _effect(self, data: Any, weights: Any, request: Request) -> Effect:
        if (known := self._combined) is None:
            return super()._effect(data, weights, request)
        if self.selected and self.verdict == "none_exists" and request.target != "trial":
            raise NotIdentifiedError(self.summary())
        members, witnessed = self._to_estimate()
        table = self.read(data, (*members, *self._defining(request)), weights)
        searched = request.target in SEARCHED_TARGETS and request.outcome_model is request.exposure_model is None
        combined = combined_effect(table, members, request, known, self._posterior) if searched else None
        if combined is None:
            own = self._estimate(table, members, request, witnessed)
            return replace(own, notes=(carried_note(self, known.outcome), *own.notes))
        try:  # the set's own estimate only lends its weights, for which a lazy table's sample serves
            return with_diagnostics(combined, self._estimate(replace(table, source=None), members, request, witnessed))
        except NotIdentifiedError:
            if self.selected and request.target == "all":
                raise
            return combined  # where the rows do not overlap, a trial of the same people still answers

    def _estimate(self, table: Table, members: tuple[Name, ...], request: Request, witnessed: Any) -> Effect:
        if request.target != "trial" or self._combined is None:
            return super()._estimate(table, members, request, witnessed)
        rows = self._combined.like_participants(table)
        try:
            return replace(super()._estimate(rows, members, replace(request, target="all"), witnessed), target="trial")
        except NotIdentifiedError as refusal:
            raise NotIdentifiedError(APART_IN_TRIAL) from refusal

    def _defining(self, request: Request) -> tuple[Name, ...]:
        return self._combined.reported if self._combined and request.target == "trial" else ()

    def _trial_alone(self, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        results, whole = self._results, self._results.trial < len(self.participants)
        arms = [
            results.scale.alone(whole & (results.arm == arm), rng, COMPARISON_DRAWS) for arm in range(len(self.arms))
        ]
        return np.stack([mean for mean, _ in arms]), np.stack([draws for _, draws in arms], axis=1)

    def _measure(self, name: str) -> Measure:
        measure = read_measure(name, self.levels is not None, has_times=bool(self.censoring))
        if measure.name == "restricted_mean":
            raise DataError("A restricted mean needs the times. Use effect(data, measure='restricted_mean').")
        return measure

    def _unaffected(self) -> tuple[Name, ...]:
        return (*super()._unaffected(), *(self._combined.reported if self._combined else ()))

    def _effects(self, mean: np.ndarray, draws: np.ndarray, measure: str, reference: Hashable, level: float) -> list:
        base, compare = self._reference(reference), self._measure(measure).compare
        with np.errstate(divide="ignore", invalid="ignore"):
            point, spread = (compare(outcomes, outcomes[..., [base], :]) for outcomes in (mean, draws))
        lower, upper = np.quantile(spread, tails(level), axis=0)
        return [
            (arm, self.arms[base], outcome, point[i, j], lower[i, j], upper[i, j])
            for i, arm in enumerate(self.arms)
            for j, outcome in enumerate(self._columns)
            if i != base
        ]
