"""From the estimate in a sample of a lazy table to that in all its rows, in one pass.

The models come from the sample. Each other row's influence value is worked out with them, and the mean of all those
values corrects the sample's estimate. Weights for gaps are known in the sample alone, so the part of the estimate that
they make keeps the sample's precision (Robins, Rotnitzky and Zhao 1994, on samples in two phases).
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from adjplug.data import Column, Name, Table
from adjplug.data.basis import product
from adjplug.data.lazy.source import UNSEEN, Batch
from adjplug.effects.arms import Arms, Dose, doses
from adjplug.effects.fitted import Features, Featuring, Fitted
from adjplug.effects.folds import FOLDS
from adjplug.effects.influence import Estimates, Score, Target
from adjplug.effects.learners import UsersModels
from adjplug.effects.models import indicators
from adjplug.effects.study import Study, bounded_chances, bounded_spread

MOST_UNSEEN = 0.25  # standard errors; rows of levels that no model knows may move an estimate by about their share


class Whole(NamedTuple):
    values: np.ndarray
    root: np.ndarray  # of their covariance
    people: int
    used: int
    gaps: dict[Name, int]
    note: str


@dataclass(frozen=True, eq=False)
class Scoring:
    """Gives rows their influence values. It is sent to the engine, so it holds none of the sample."""

    pair: tuple[Name, Name]
    exposure: Callable[[np.ndarray], np.ndarray]  # to standard scores, for a dose
    outcome: Callable[[np.ndarray], np.ndarray]
    featuring: Featuring
    models: list[Fitted]
    score: Score
    compared: Arms | Dose
    target: str
    bounds: tuple[float, float]  # of a predicted outcome

    def __call__(self, batch: Batch) -> np.ndarray:
        """The people who lack the pair, each column and a known level; then the sums of products of the values."""
        gaps = [batch.lacks(name) for name in batch.values]
        unseen = np.logical_or.reduce([one == UNSEEN for one in batch.values.values() if one.dtype.kind != "f"])
        lost = [batch.counts[mask].sum() for mask in (gaps[0] & gaps[1], unseen, *gaps)]
        rows = batch.having(batch.values)
        values = np.vstack([self.influence(rows), np.ones(len(rows.counts))]) if len(rows.counts) else np.ones((3, 0))
        return np.append(values * rows.counts @ values.T, lost)

    def influence(self, rows: Batch) -> np.ndarray:
        features, y = self.featuring(rows.values, len(rows.counts)), self.outcome(rows.values[self.pair[1]])
        by_kind = self._of_arms if isinstance(self.compared, Arms) else self._of_dose
        return by_kind(features, rows.values[self.pair[0]], y)

    def _of_arms(self, features: Features, codes: np.ndarray, y: np.ndarray) -> np.ndarray:
        (design, modifiers, inputs), (*of_arms, of_outcome) = features, self.models
        in_arm = (codes == np.array(self.compared)[:, None]).astype(float)
        chances = bounded_chances(*(model(design, inputs) for model in of_arms))
        predictions = [
            of_outcome(design.plus(product(indicators(arms, len(of_arms)), modifiers)), [*inputs, arms])
            for arms in np.repeat([[0], [1]], len(y), axis=1)
        ]
        target = Target.named(self.target, chances, in_arm)
        return self.score(y, np.clip(predictions, *self.bounds), in_arm * target.share / chances, target.seen)

    def _of_dose(self, features: Features, values: np.ndarray, y: np.ndarray) -> np.ndarray:
        (design, modifiers, inputs), (of_dose, of_outcome, *of_spread) = features, self.models
        surplus = self.exposure(values) - of_dose(design, inputs)
        predictions = of_outcome(design.plus(surplus * modifiers), inputs)
        slopes = of_outcome.slopes[len(design.dense) :][: len(modifiers)] @ modifiers
        if self.target == "overlap":
            return self.score(y, surplus, predictions - slopes * surplus)
        spread = bounded_spread(of_spread[0](design, inputs)) if of_spread else np.ones(len(y))
        return self.score(y, surplus, predictions, slopes, spread)


def in_all_rows(table: Table, study: Study, found: Estimates, compared: Arms | Dose) -> Whole | None:
    """None for a table in memory, and where the sample must serve alone."""
    source, rows, sampling = table.rest, study.rows, study.sampling
    if source is None or study.outcome.is_timed or not found.score:
        return None
    if isinstance(study.models, UsersModels):  # a learner may take any time to predict
        return None
    scoring, names = (
        scoring_of(study, found.score, compared),
        list(dict.fromkeys([rows.exposure, rows.outcome, *study.members])),
    )
    sums, (neither, unseen, *gaps) = np.split(source.total(names, scoring), [9])
    sums = sums.reshape(3, 3)
    if unseen > MOST_UNSEEN * np.sqrt(used := sums[-1, -1]):
        return None

    # The pass gave the sample's own rows values from a model that had seen most of them. Their cross-fitted ones count.
    own, units = found.influence, study.units(compared)
    seen = units[:, None] * scoring.influence(Batch(rows.values, sampling.counts))
    total = units * sums[:2, 2] + (own - seen) @ sampling.counts
    products = np.outer(units, units) * sums[:2, :2] + own * sampling.counts @ own.T - seen * sampling.counts @ seen.T

    with_gaps, as_drawn = (one / one.sum() for one in (sampling.weights, sampling.recounted(sampling.counts).weights))
    chance = np.minimum(sampling.counts / (as_drawn * used), 1)
    of_table = (with_gaps**2 - as_drawn**2) * chance
    # The model of the gaps adds its own noise, which is at most that of the rows that it stands in for.
    lost = (1 - as_drawn / with_gaps * used / (source.people - neither)).clip(0)
    of_sample = ((with_gaps - as_drawn) ** 2 * FOLDS / (FOLDS - 1) + lost * with_gaps**2) * (1 - chance)
    # The product of the two models' errors is left, and its variance is that of the sample's estimate times this.
    of_models = with_gaps**2 * (1 - chance) * len(study.models.design) / sampling.effective_size()
    covariance = products / used**2 + own * ((of_table + of_sample + of_models) / sampling.counts) @ own.T
    covariance += 2 * np.diag((units * bias_of_trees(scoring, study, seen / units[:, None])) ** 2)  # the two may add up
    lengths, axes = np.linalg.eigh(covariance / np.outer(units, units))
    lacking = {name: round(count - neither) for name, count in zip(names, gaps, strict=True) if count > neither}
    return Whole(
        values=found.values + total / used - own @ as_drawn,
        root=units[:, None] * axes * np.sqrt(lengths.clip(0)),
        people=round(source.people - neither),
        used=round(used),
        gaps=dict(sorted(lacking.items(), key=lambda gap: -gap[1])),
        note=f"The models, the balance and the sensitivity come from a weighted sample of {rows.size:,} rows, which "
        "keeps the rare arms and events.",
    )


def bias_of_trees(scoring: Scoring, study: Study, influence: np.ndarray) -> np.ndarray:
    """How much the product of the two models' errors may add to each estimate. More rows do not average that away.

    Trees stop growing where their bias is about as large as their noise, and their noise shows between two folds.
    """
    (ours, theirs), rows = study.models.fitted, Batch(study.rows.values, study.sampling.counts)
    if all(model.trees is None for model in ours):
        return np.zeros(2)
    at = len(ours) - 1 if isinstance(scoring.compared, Arms) else 1  # the outcome's model

    def swapped(of_exposure: list[Fitted], of_outcome: list[Fitted]) -> np.ndarray:
        return replace(scoring, models=[*of_exposure[:at], of_outcome[at], *of_exposure[at + 1 :]]).influence(rows)

    products = influence - swapped(ours, theirs) - swapped(theirs, ours) + swapped(theirs, theirs)
    # Without trees a model's error is noise in as many directions as it has slopes, and the other's follows only one.
    both = ours[at].trees is not None and any(model.trees is not None for model in ours[:at])
    # Two folds share most of their rows, so their difference has only this share of one model's variance.
    return (
        study.sampling.mean(np.abs(products)) / (2 / (FOLDS - 1)) / (1 if both else np.sqrt(len(study.models.design)))
    )


def scoring_of(study: Study, score: Score, compared: Arms | Dose) -> Scoring:
    rows = study.rows
    exposure, outcome = (without_rows(rows.columns[name]) for name in (rows.exposure, rows.outcome))
    return Scoring(
        (rows.exposure, rows.outcome),
        partial(standard_scores, doses, exposure, *study.dose_scale),
        partial(standard_scores, study.outcome.values, outcome, study.centre, study.unit),
        Featuring.of(rows, study.terms, study.models.design),
        study.models.fitted[0],
        score,
        compared,
        study.target,
        study.bounds,
    )


def without_rows(column: Column) -> Column:
    return Column(np.empty(0), column.levels)


def standard_scores(read: Callable, column: Column, centre: float, unit: float, values: np.ndarray) -> np.ndarray:
    return (read(replace(column, values=values)) - centre) / unit
