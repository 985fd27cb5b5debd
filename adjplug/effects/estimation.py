"""From a table and a set to a cross-fitted, doubly robust effect (Chernozhukov et al. 2018)."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from adjplug.data import Name, Sampling, Table, Terms, listing, show
from adjplug.data.outcome import Outcome
from adjplug.effects.arms import Arms, Dose, doses, read_arms
from adjplug.effects.effect import Effect
from adjplug.effects.folds import FOLDS, deal
from adjplug.effects.gaps import complete_rows, rows_lost_note
from adjplug.effects.influence import TARGETS, Estimates, Target, arm_means, mean_slope, weighted_slope
from adjplug.effects.instruments import Witnessed, centre_and_spread
from adjplug.effects.learners import UsersModels
from adjplug.effects.measures import Measure, read_measure, tails
from adjplug.effects.models import DefaultModels, NoCovariates
from adjplug.effects.overlap import Unmatched, beyond, describe
from adjplug.errors import DataError, NotIdentifiedError

NOTABLE_SHARE = 0.02
LEAST_SURPLUS = 1e-3  # the share of a dose's variance that the set must leave
SPREAD_RANGE = 5.0  # the factor by which a dose's modelled variance may differ from its mean
TINY_CHANCE = 1e-9


@dataclass(frozen=True, kw_only=True)
class Request:
    """The options of `result.effect`."""

    measure: str = "difference"
    target: str = "all"
    arm: Hashable = None
    reference: Hashable = None
    event: Hashable = None
    level: float = 0.95
    outcome_model: Any = None
    exposure_model: Any = None


def estimate(
    table: Table, members: Sequence[Name], terms: Terms, request: Request, witnessed: Witnessed | None = None
) -> Effect:
    exposure = table.columns[table.exposure]
    outcome = Outcome.read(table.names[table.pair[1]], table.columns[table.outcome], request.event)
    measure = read_measure(request.measure, has_risks=outcome.kind == "event")
    compared = read_arms(table.exposure, exposure, request.arm, request.reference, "arm= and reference=")
    check_request(request, compared)

    study = Study(table, [name for name in members if name in table.columns], terms, outcome, request)
    if isinstance(compared, Arms):
        found, unmatched, notes = study.compare_arms(compared)
        labels = [(exposure.levels or ())[code] for code in compared]
    else:
        found, unmatched, notes, labels = study.raise_dose(), 0.0, [], []
    linked, influence = on_scale(found, measure, compared, outcome)
    error, freedom = uncertainty(influence, study.sampling)
    if counted := table.design.counted(study.sampling):
        notes.append(counted)
    if lost := table.size - study.rows.size:
        notes.append(rows_lost_note(lost, study.rows.size, table.lost(members)))
    doubted = witnessed and witnessed.doubt(
        study.rows, outcome, compared, partial(shift_of, found, measure, compared, study.share)
    )
    return Effect(
        exposure=table.names[table.pair[0]],
        outcome=outcome,
        adjustment_set=tuple(name for name in table.names if name in members),
        measure=measure.name,
        target=request.target,
        level=request.level,
        arm=labels[1] if labels else None,
        reference=labels[0] if labels else None,
        step=compared.step if isinstance(compared, Dose) else 1.0,
        means=dict(zip(labels, found.values.tolist(), strict=False)),
        linked=linked,
        standard_error=error,
        freedom=min(freedom, study.freedom),
        influence=influence,
        weights=found.weights,
        rows_used=study.rows.size,
        extrapolated_share=unmatched,
        doubt=doubted,
        notes=tuple(notes),
    )


def check_request(request: Request, compared: Arms | Dose) -> None:
    tails(request.level)
    targets = TARGETS if isinstance(compared, Arms) else ("all", "overlap")
    if request.target not in targets:
        raise DataError(f"The target {request.target!r} does not apply to this exposure. Use one of {show(targets)}.")


class Study:
    """The complete rows, dealt into folds, and the models that predict each from the others."""

    def __init__(self, table: Table, members: Sequence[Name], terms: Terms, outcome: Outcome, request: Request) -> None:
        self.rows, folds = deal(complete_rows(table, members))
        self.members, self.outcome, self.target, self.sampling = members, outcome, request.target, self.rows.sampling
        terms = terms.over({name: self.rows.columns[name] for name in members}, self.sampling)
        learners = request.outcome_model, request.exposure_model
        by_default = all(learner is None for learner in learners)
        usual = NoCovariates if self.sampling.has_design and not members else DefaultModels
        self.models = usual(self.rows, terms, folds) if by_default else UsersModels(self.rows, terms, folds, *learners)
        self.freedom = np.inf  # the most that the rarer arm allows
        self.share = 0.5  # of the target that is treated
        y = outcome.values(self.rows.columns[outcome.name])
        self.centre, self.unit = (0.0, 1.0) if outcome.kind == "event" else centre_and_spread(y, self.sampling)
        self.y = (y - self.centre) / self.unit

    def compare_arms(self, arms: Arms) -> tuple[Estimates, float, list[str]]:
        """Both arms' means, the share of the target that had to be extrapolated to, and who those people are."""
        codes, exposure = self.rows[self.rows.exposure], self.rows.columns[self.rows.exposure]
        in_arm = (codes == np.array(arms)[:, None]).astype(float)
        for code, rows in zip(arms, in_arm, strict=True):
            if (size := self.sampling.size(rows > 0)) < FOLDS:
                raise DataError(
                    f"{size} complete rows have {self.rows.exposure!r} equal to {(exposure.levels or ())[code]!r}, and "
                    f"an effect takes {FOLDS}. Add rows, or compare other arms."
                )
            if self.sampling.units is not None:
                self.freedom = min(self.freedom, self.sampling.unit_count(rows > 0) - 1)
            if self.freedom < 1:
                raise DataError(
                    f"One cluster alone has {self.rows.exposure!r} equal to {(exposure.levels or ())[code]!r}, so the "
                    "effect cannot be told from what else sets it apart. Add clusters."
                )
        self.share = {"treated": 1.0, "untreated": 0.0}.get(
            self.target, self.sampling.mean(in_arm[1]) / self.sampling.mean(in_arm.sum(0))
        )
        treated = self.models.chance(in_arm[1])
        untreated = 1 - treated if in_arm.any(axis=0).all() else self.models.chance(in_arm[0])
        chances = np.array([untreated, treated]).clip(TINY_CHANCE, 1)
        share, notes = self.check_overlap(arms, chances, in_arm)

        numbered = (in_arm[1] + 2 * ~in_arm.any(axis=0)).astype(int)  # the other arms count as one
        predictions = self.models.outcomes(self.y, numbered, [0, 1], self.outcome.kind == "event")
        if self.outcome.kind == "amount":  # a wild value of a covariate must not carry its prediction with it
            reach = np.ptp(self.y)
            predictions = predictions.clip(self.y.min() - reach, self.y.max() + reach)
        target = Target.named(self.target, chances, in_arm)
        values, influence, weights = arm_means(self.y, in_arm, predictions, chances, target, self.sampling)
        return Estimates(self.centre + self.unit * values, self.unit * influence, weights), share, notes

    def check_overlap(self, arms: Arms, chances: np.ndarray, in_arm: np.ndarray) -> tuple[float, list[str]]:
        """Refuse a target of which too large a part resembles nobody in an arm."""

        def unmatched(name: str) -> list[Unmatched]:
            target = Target.named(name, chances, in_arm)
            weights = target.share if name == "overlap" else target.seen
            # An overlap weight is bounded, so it is the chance that shows who is beyond an arm's reach.
            scores = -chances if name == "overlap" else target.share / chances
            return [beyond(*pair, weights, self.sampling) for pair in zip(scores, in_arm, strict=True)]

        found, labels = unmatched(self.target), self.rows.columns[self.rows.exposure].levels or ()
        among = Target.named(self.target, chances, in_arm).seen
        whom = "the rows" if self.target == "all" else f"the {self.target}"
        notes = [
            f"{share:.0%} of {whom} resemble nobody with {self.rows.exposure} = {labels[code]}: "
            f"mostly those with {describe(self.rows, self.members, rows, among)}."
            for code, (rows, share, _) in zip(arms, found, strict=True)
            if share >= NOTABLE_SHARE
        ]
        if not any(one.too_many for one in found):
            return sum(one.share for one in found), [
                f"{note} For them the estimate rests on the model." for note in notes
            ]
        working = [name for name in TARGETS if not any(one.too_many for one in unmatched(name))]
        ways = " or ".join(f"target={name!r}" for name in working)
        raise NotIdentifiedError(
            f"The effect could only be extrapolated. {' '.join(notes)} "
            + (
                f"Use {ways}."
                if ways
                else "No target works: the set all but fixes the exposure. Add rows that differ in it."
            )
        )

    def raise_dose(self) -> Estimates:
        """The mean outcome, and its slope in the dose."""
        dose = doses(self.rows.columns[self.rows.exposure])
        centre, unit = centre_and_spread(dose, self.sampling)
        dose = (dose - centre) / unit
        surplus = dose - self.models.mean(dose)
        if (variance := self.sampling.mean(surplus**2)) < LEAST_SURPLUS:
            raise NotIdentifiedError(
                f"The effect could only be extrapolated: {listing(self.members)} all but fix {self.rows.exposure}. "
                "Add rows that are alike in those and differ in it."
            )
        predictions, slopes = self.models.slopes(self.y, surplus)
        if self.target == "overlap":
            found = weighted_slope(self.y, surplus, predictions - slopes * surplus, self.sampling)
        else:
            found = mean_slope(self.y, surplus, predictions, slopes, self._spread(surplus**2 / variance), self.sampling)
        units = np.array([self.unit, self.unit / unit])
        return Estimates(found.values * units + [self.centre, 0], found.influence * units[:, None], found.weights)

    def _spread(self, squares: np.ndarray) -> np.ndarray:
        """How the dose's variance goes with the set. That matters only if the slope goes with it too."""
        if len(self.models.modifiers) == 1:
            return np.ones(len(squares))
        return (1 + DefaultModels.mean(self.models, squares - 1)).clip(1 / SPREAD_RANGE, SPREAD_RANGE)


def on_scale(found: Estimates, measure: Measure, compared: Arms | Dose, outcome: Outcome) -> tuple[float, np.ndarray]:
    """The effect on the scale where the measure is a difference, and its influence values by the chain rule."""
    means = found.values if isinstance(compared, Arms) else found.values[:1]
    noise = 1e-4 * np.abs(found.values).max()
    if measure.name != "difference" and not (
        means.min() > noise and (measure.name == "ratio" or means.max() < 1 - noise)
    ):
        raise DataError(
            f"There is no {measure.name.replace('_', ' ')}: the estimates of {outcome} are "
            f"{listing(f'{mean:.2g}' for mean in means)}. Use measure='difference'."
        )
    if isinstance(compared, Arms):
        gradient = measure.slope(means) * [-1, 1]
        return float(np.diff(measure.link(means))[0]), gradient @ found.influence
    (mean, slope), nudge = found.values, 1e-6 * np.abs(means[0]) + 1e-300
    below, at, above = measure.slope(mean + np.array([-nudge, 0, nudge]))
    gradient = np.array([slope * (above - below) / (2 * nudge), at])
    return float(compared.step * slope * at), compared.step * gradient @ found.influence


def shift_of(
    found: Estimates, measure: Measure, compared: Arms | Dose, treated: float, biases: np.ndarray
) -> np.ndarray:
    """What removing each bias of the difference does to the effect on its own scale.

    Only the people outside an arm can bias its mean, so the bias falls on each arm by their share.
    """
    if isinstance(compared, Dose) or measure.name == "difference":
        return -biases * measure.slope(found.values[:1])
    means = found.values[:, None] + np.array([[treated], [treated - 1]]) * biases
    least = 1e-3 * found.values.min()
    means = means.clip(least, 1 - least if measure.name == "odds_ratio" else np.inf)
    return np.diff(measure.link(means) - measure.link(found.values)[:, None], axis=0)[0]


def uncertainty(influence: np.ndarray, sampling: Sampling) -> tuple[float, float]:
    """The standard error, and Satterthwaite's degrees of freedom for it."""
    size = np.abs(influence).max() or 1.0
    parts = sampling.contributions(influence[None] / size)[0]
    variance = parts @ parts
    each = (influence / size * sampling.weights / sampling.counts / sampling.weights.sum()) ** 2
    fourths = sampling.counts @ each**2 if sampling.units is None else np.sum(parts**4)
    freedom = max(2 * variance**2 / max(fourths, 1e-300), 2)
    return float(size * np.sqrt(variance)), float(min(freedom, sampling.freedom) if sampling.has_design else freedom)
