"""What `fas` returns. It holds no observational rows, and it can be pickled."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from adjplug.data import Name, as_pandas
from adjplug.data.labels import baseline
from adjplug.effects.arms import place_of
from adjplug.effects.measures import read_measure, tails
from adjplug.effects.overlap import EmptyStratum
from adjplug.errors import NotIdentifiedError
from adjplug.methods.fas.outcomes import Results
from adjplug.methods.fas.personal import Personal
from adjplug.methods.fas.words import NO_SET, braces, summary
from adjplug.result import Answer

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


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class FASResult(Answer):
    """The verdict is "supported", "none_exists" or "undetermined". Only the first comes with a set."""

    participants: tuple[int, ...]  # per trial
    arms: tuple[Hashable, ...]  # in the data's labels and the trial's order
    levels: tuple[Hashable, ...] | None  # of the outcome; None if it is continuous
    candidates: tuple[Name, ...]  # the covariates from which sets were made
    best_set: tuple[Name, ...]  # for inspection only: unless the verdict is "supported", do not adjust for it
    doubtful: tuple[Name, ...]  # members that may follow the exposure, if they are why that set is not supported
    no_set_probability: float
    shift_probability: float  # the part of that in which the trial's population differs in ways it did not report
    closeness: float  # the probability that the best set's own estimate is within `tolerance` of the truth
    tolerance: float
    selected: bool  # every trial's reported population differs from the data's
    extrapolated_share: float  # of the population, in strata of the best set that lack an arm
    draws: np.ndarray | None  # from the posterior of the estimate: (draw, arm, level)
    untested: tuple[Name, ...] = ()  # columns that could not be used, and may confound
    _scored: Scored
    _results: Results
    _unadjusted: tuple[np.ndarray, np.ndarray]
    _strata: list[EmptyStratum]
    _personal: Personal | None

    @property
    def estimate(self) -> pd.DataFrame | None:
        """P(outcome | do(arm)), or the outcome's mean, in the observational population, averaged over hypotheses."""
        return None if self.draws is None else self._by_arm(self._centre())

    def interval(self, level: float = 0.95) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The lower and upper ends of the estimate's credible interval."""
        lower, upper = np.quantile(self._require_draws(), tails(level), axis=0)
        return self._by_arm(lower), self._by_arm(upper)

    def contrast(self, measure: str = "difference", *, reference: Hashable = None, level: float = 0.95) -> pd.DataFrame:
        """Each arm against the reference: "difference" (of risks or means), "ratio" or "odds_ratio"."""
        return pd.DataFrame(
            self._effects(self._centre(), self._require_draws(), measure, reference, level), columns=EFFECT_COLUMNS
        )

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
            sources.append(("combined", "combined", self._centre(), self.draws))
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
        index = pd.Index(self.candidates, dtype=object, name="covariate", tupleize_cols=False)
        return pd.Series(self._scored.inclusion, index, name="inclusion").sort_values(ascending=False, kind="stable")

    @property
    def empty_strata(self) -> pd.DataFrame:
        """The strata of the best set in which an arm has no rows, with their shares of the population."""
        return pd.DataFrame(self._strata, columns=list(EmptyStratum._fields))

    def predict(self, people: Any) -> pd.DataFrame:
        """P(outcome | do(arm), set), or the mean: a row per person, a column per arm and level.

        `people` is a table with the set's columns, or one person as a dict.
        """
        if self._personal is None:
            raise NotIdentifiedError(f"Personal predictions need a supported set. {self.summary()}")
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

    def _sets(self) -> list[tuple[Name, ...]]:
        return [tuple(compress(self.candidates, members)) for members in self._scored.sets]

    def _require_draws(self) -> np.ndarray:
        if self.draws is None:
            raise NotIdentifiedError(self.summary())
        return self.draws

    def _centre(self) -> np.ndarray:
        """The posterior's median, which has the least expected absolute error."""
        medians = np.median(self._require_draws(), axis=0)
        return medians if self.levels is None else medians / medians.sum(1, keepdims=True)

    def _trial_alone(self, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        arms = [
            self._results.scale.alone(self._results.arm == arm, rng, COMPARISON_DRAWS) for arm in range(len(self.arms))
        ]
        return np.stack([mean for mean, _ in arms]), np.stack([draws for _, draws in arms], axis=1)

    def _effects(self, mean: np.ndarray, draws: np.ndarray, measure: str, reference: Hashable, level: float) -> list:
        base, compare = self._reference(reference), read_measure(measure, self.levels is not None).compare
        with np.errstate(divide="ignore", invalid="ignore"):
            point, spread = (compare(outcomes, outcomes[..., [base], :]) for outcomes in (mean, draws))
        lower, upper = np.quantile(spread, tails(level), axis=0)
        return [
            (arm, self.arms[base], outcome, point[i, j], lower[i, j], upper[i, j])
            for i, arm in enumerate(self.arms)
            for j, outcome in enumerate(self._columns)
            if i != base
        ]
