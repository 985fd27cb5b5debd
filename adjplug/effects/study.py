"""The rows of one question, their models, and the estimates of each arm or slope that an effect compares."""

from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from adjplug.data import Name, Table, Terms, listing
from adjplug.data.outcome import Outcome
from adjplug.effects.arms import Arms, Dose, doses
from adjplug.effects.folds import FOLDS, deal
from adjplug.effects.gaps import complete_rows
from adjplug.effects.influence import TARGETS, Estimates, Target, arm_means, mean_slope, weighted_slope
from adjplug.effects.instruments import Witnessed, centre_and_spread
from adjplug.effects.learners import UsersModels
from adjplug.effects.measures import Measure
from adjplug.effects.models import DefaultModels, NoCovariates
from adjplug.effects.overlap import Unmatched, beyond, describe
from adjplug.effects.summaries.gathering import Regressed
from adjplug.effects.summaries.weighing import Dosed, TwoArms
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
    # Asks for the write-up's summaries. It gives the same people with the other baseline columns, if there are any.
    baseline: Callable[[], Table | None] | None = None


class Study:
    """The complete rows, dealt into folds, and the models that predict each from the others."""

    def __init__(
        self,
        table: Table,
        members: Sequence[Name],
        terms: Terms,
        outcome: Outcome,
        measure: Measure,
        request: Request,
        also: Sequence[Name] = (),
    ) -> None:
        """The rows `also` have these columns, which are not adjusted for."""
        self.rows, folds = deal(complete_rows(table, [*members, *also]))
        self.folds, self.measure, self.gaps = folds, measure, table.lost([*members, *also])
        self.members, self.outcome, self.target, self.sampling = members, outcome, request.target, self.rows.sampling
        self.terms = terms = terms.over({name: self.rows.columns[name] for name in members}, self.sampling)
        learners = request.outcome_model, request.exposure_model
        by_default = all(learner is None for learner in learners)
        is_designed = bool(table.design.named) if self.sampling.drawn_from else self.sampling.has_design
        usual = NoCovariates if is_designed and not members else DefaultModels
        self.models = usual(self.rows, terms, folds) if by_default else UsersModels(self.rows, terms, folds, *learners)
        self.freedom = np.inf  # the most that the rarer arm allows
        self.share = 0.5  # of the target that is treated
        self.bounds, self.dose_scale = (-np.inf, np.inf), (0.0, 1.0)  # of a predicted outcome; a dose's centre and unit
        if not outcome.is_timed:
            self.use(outcome.values(self.rows.columns[outcome.name]), outcome.kind == "event")

    def use(self, y: np.ndarray, is_event: bool = False) -> None:
        """Take these as the rows' outcomes."""
        self.centre, self.unit = (0.0, 1.0) if is_event else centre_and_spread(y, self.sampling)
        self.y = (y - self.centre) / self.unit

    def compare_arms(self, arms: Arms) -> tuple[Estimates, float, list[str]]:
        """Both arms' means, the share of the target that had to be extrapolated to, and who those people are."""
        in_arm, chances, share, notes = self.chances_of(arms)
        predictions = self.models.outcomes(self.y, self.numbered(in_arm), [0, 1], self.outcome.kind == "event")
        if self.outcome.kind == "amount":  # a wild value of a covariate must not carry its prediction with it
            reach = np.ptp(self.y)
            self.bounds = self.y.min() - reach, self.y.max() + reach
            predictions = predictions.clip(*self.bounds)
        target = Target.named(self.target, chances, in_arm)
        found = arm_means(self.y, in_arm, predictions, chances, target, self.sampling)
        return self._in_units(found), share, notes

    def units(self, compared: Arms | Dose) -> np.ndarray:
        """Of the two estimates, whose models work on standard scores."""
        return np.array([self.unit, self.unit / self.dose_scale[1] if isinstance(compared, Dose) else self.unit])

    def _in_units(self, means: Estimates) -> Estimates:
        return means._replace(values=self.centre + self.unit * means.values, influence=self.unit * means.influence)

    def chances_of(self, arms: Arms) -> tuple[np.ndarray, np.ndarray, float, list[str]]:
        """Who is in the reference and in the arm, each row's chances of that, and what `check_overlap` says."""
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
        chances = bounded_chances(treated, None if in_arm.any(axis=0).all() else self.models.chance(in_arm[0]))
        self.weighing: TwoArms | Dosed = TwoArms(in_arm, chances, self.target)
        return in_arm, chances, *self.check_overlap(arms, chances, in_arm)

    @staticmethod
    def numbered(in_arm: np.ndarray) -> np.ndarray:
        """0 for the reference and 1 for the arm. The other arms count as one."""
        return (in_arm[1] + 2 * ~in_arm.any(axis=0)).astype(int)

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

    def raise_dose(self) -> tuple[Estimates, float, list[str]]:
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
        self.weighing, self.dose_scale = Dosed(dose, surplus), (centre, unit)
        predictions, slopes = self.models.slopes(self.y, surplus)
        if self.target == "overlap":
            found = weighted_slope(self.y, surplus, predictions - slopes * surplus, self.sampling)
        else:
            found = mean_slope(self.y, surplus, predictions, slopes, self._spread(surplus**2 / variance), self.sampling)
        return self._slope_in_units(found), 0.0, []

    def _slope_in_units(self, found: Estimates) -> Estimates:
        units = self.units(Dose())
        return found._replace(
            values=found.values * units + [self.centre, 0], influence=found.influence * units[:, None]
        )

    def simpler(self, compared: Arms | Dose) -> dict[str, tuple[float, np.ndarray]]:
        """As `on_scale`, with no adjustment and with the weights alone. Neither fits a model."""
        weighing, found = self.weighing, {}
        if isinstance(weighing, Dosed):
            mean = np.full(len(self.y), self.sampling.mean(self.y))
            crude = self._slope_in_units(weighted_slope(self.y, weighing.exposure, mean, self.sampling))
            with suppress(DataError):
                return {"unadjusted": self.on_scale(crude, compared)}
            return {}
        even = np.ones_like(weighing.in_arm)
        for label, chances, target in [("unadjusted", even, "all"), ("weighting alone", weighing.chances, self.target)]:
            with suppress(DataError):  # a mean of zero has no ratio
                found[label] = self.by_weights(compared, weighing.in_arm, chances, target)
        return found

    def by_weights(self, arms: Arms | Dose, in_arm: np.ndarray, chances: Any, target: str) -> tuple[float, np.ndarray]:
        aim = Target.named(target, chances, in_arm)
        means = arm_means(self.y, in_arm, np.zeros_like(in_arm), chances, aim, self.sampling)
        return self.on_scale(self._in_units(means), arms)

    def regressed(self, compared: Arms | Dose) -> Regressed:
        rows = self.rows_with_outcome()
        return Regressed.of(rows, compared, self.outcome.values(rows.columns[self.outcome.name]))

    def _spread(self, squares: np.ndarray) -> np.ndarray:
        """How the dose's variance goes with the set. That matters only if the slope goes with it too."""
        if len(self.models.modifiers) == 1:
            return np.ones(len(squares))
        return bounded_spread(DefaultModels.mean(self.models, squares - 1))

    def on_scale(self, found: Estimates, compared: Arms | Dose) -> tuple[float, np.ndarray]:
        """The effect on the scale where the measure is a difference, and its influence values by the chain rule."""
        measure = self.measure
        means = found.values if isinstance(compared, Arms) else found.values[:1]
        noise = 1e-4 * np.abs(found.values).max()
        if measure.link is not np.positive and not (
            means.min() > noise and (measure.name == "ratio" or means.max() < 1 - noise)
        ):
            raise DataError(
                f"There is no {measure.name.replace('_', ' ')}: the estimates of {self.outcome} are "
                f"{listing(f'{mean:.2g}' for mean in means)}. Use measure='difference'."
            )
        if isinstance(compared, Arms):
            gradient = measure.slope(means) * [-1, 1]
            return float(np.diff(measure.link(means))[0]), gradient @ found.influence
        (mean, slope), nudge = found.values, 1e-6 * np.abs(means[0]) + 1e-300
        below, at, above = measure.slope(mean + np.array([-nudge, 0, nudge]))
        gradient = np.array([slope * (above - below) / (2 * nudge), at])
        return float(compared.step * slope * at), compared.step * gradient @ found.influence

    def shift_of(self, found: Estimates, compared: Arms | Dose, biases: np.ndarray) -> np.ndarray:
        """What removing each bias of the difference does to the effect on its own scale."""
        measure = self.measure
        if isinstance(compared, Dose) or measure.name == "difference":
            return -biases * measure.slope(found.values[:1])
        least = 1e-3 * found.values.min()
        means = self.unbiased(found.values, biases).clip(least, 1 - least if measure.name == "odds_ratio" else np.inf)
        return np.diff(measure.link(means) - measure.link(found.values)[:, None], axis=0)[0]

    def unbiased(self, means: np.ndarray, biases: np.ndarray) -> np.ndarray:
        """Only the people outside an arm can bias its mean, so a bias falls on each arm by their share."""
        return means[:, None] + np.array([[self.share], [self.share - 1]]) * biases

    def rows_with_outcome(self) -> Table:
        """As a search sees them."""
        return self.rows

    def curves(
        self, labels: Sequence[Hashable], level: float, compared: Arms | Dose, witnessed: Witnessed | None
    ) -> pd.DataFrame | None:
        """Only a time to an event has any."""
        return None


def bounded_chances(treated: np.ndarray, untreated: np.ndarray | None = None) -> np.ndarray:
    """Of the reference and of the arm. Without a third arm, one gives the other."""
    return np.array([1 - treated if untreated is None else untreated, treated]).clip(TINY_CHANCE, 1)


def bounded_spread(excess: np.ndarray) -> np.ndarray:
    return (1 + excess).clip(1 / SPREAD_RANGE, SPREAD_RANGE)
