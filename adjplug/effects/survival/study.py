"""An effect on a time to an event, in two layers that are each doubly robust.

The first completes the censored rows, given the exposure, the set and any other causes of censoring. The second adjusts
the completed rows for the set alone, so that a cause of censoring need not be fit for adjustment.
"""

from collections.abc import Hashable, Iterator, Sequence
from copy import copy
from typing import Any

import numpy as np
import pandas as pd

from adjplug.data import Name, Table, Terms, listing
from adjplug.data.outcome import Outcome
from adjplug.data.survival import CENSORED, EVENT, TimeOf, arms_of, check_horizon, folded, unfolded
from adjplug.effects.arms import Arms, Dose
from adjplug.effects.influence import Estimates, Target, arm_means
from adjplug.effects.instruments import Witnessed
from adjplug.effects.measures import Measure
from adjplug.effects.study import NOTABLE_SHARE, Request, Study
from adjplug.effects.summaries.gathering import Regressed
from adjplug.effects.survival import censoring, curves
from adjplug.effects.survival.course import Course
from adjplug.effects.survival.hazard_ratio import CoxScore
from adjplug.effects.survival.hazards import Retention
from adjplug.effects.survival.risks import Events, stand_ins
from adjplug.errors import DataError
from adjplug.progress import tick


class SurvivalStudy(Study):
    predicts = True  # whether the model of events takes part in adjusting

    def __init__(
        self, table: Table, members: Sequence[Name], terms: Terms, outcome: Outcome, measure: Measure, request: Request
    ) -> None:
        suspects, table = censoring.suspects_in(table), unfolded(table)
        causes, shapes = censoring.causes_of_censoring(table, suspects, members)
        self.outside = censoring.tied_to_events(table, [name for name in causes if name not in members], members)
        self.causes = [name for name in causes if name in (*members, *self.outside)]
        super().__init__(table, members, terms, outcome, measure, request, also=[*self.outside, TimeOf(table.outcome)])
        shapes = shapes.only(self.causes)
        products = [pair for pair in shapes.products if pair not in self.terms.products]
        bases = {**shapes.bases, **self.terms.bases} | {name: shapes.bases[name] for name in shapes.curved}
        self.wider = Terms(bases, (*self.terms.products, *products))

    def compare_arms(self, arms: Arms) -> tuple[Estimates, float, list[str]]:
        exposure, outcome = self.rows.exposure, self.outcome.name
        compared = arms_of(exposure, self.rows.columns[exposure], arms)
        check_horizon(outcome, self.rows[TimeOf(outcome)], compared, self.sampling)  # type: ignore[arg-type]
        self.in_arm, self.chances, unmatched, notes = self.chances_of(arms)
        for words, rows in compared.items():
            if "ratio" in self.measure.name and not (self.rows[outcome][rows] == EVENT).any():
                raise DataError(
                    f"There is no {self.measure.name.replace('_', ' ')}: no {words} have {outcome}. "
                    "Use measure='difference'."
                )
        self.aim = Target.named(self.target, self.chances, self.in_arm)
        numbered = self.numbered(self.in_arm)
        self.events = self._complete(numbered)
        if self.outside:
            self.events = Events(self.course, censoring.design_of(self.rows, self.course, self.terms, ()), self.folds)

        # The usual model of the outcome takes up what the hazards leave. That is spread over time like the events.
        predicted = np.array([sum(self.events.risks(arm)) for arm in range(self.course.arm_count)])
        left = self.stand_ins.sum(axis=0, dtype=float) - predicted[numbered, np.arange(len(numbered))]
        self.left = self.models.outcomes(left, numbered, [0, 1], is_event=False)
        self.risks, self.errors, at_horizon = self._curves()
        found = self._restricted_means() if self.measure.name == "restricted_mean" else at_horizon
        return found, unmatched, [*notes, *self.notes]

    def raise_dose(self) -> tuple[Estimates, float, list[str]]:
        if self.measure.name == "hazard_ratio":
            raise DataError(
                f"A marginal hazard ratio compares two arms, and {self.rows.exposure!r} is a number. Use "
                "measure='ratio' or 'restricted_mean', or cut the exposure into groups."
            )
        self._complete(censoring.strata(self.rows))
        self.risks = np.cumsum([self.sampling.mean(one.astype(float)) for one in self.stand_ins])[None]
        if self.measure.name == "restricted_mean":
            self.use(self.course.horizon - self.spans.astype(np.float32) @ self.stand_ins - self._early())
        else:
            self.use(self.stand_ins.sum(axis=0, dtype=float))
        return super().raise_dose()[0], 0.0, self.notes

    def on_scale(self, found: Estimates, compared: Arms | Dose) -> tuple[float, np.ndarray]:
        linked, influence = super().on_scale(found, compared)
        if self.measure.name != "hazard_ratio":
            return linked, influence
        arms = [Retention(self.course, arm) for arm in (0, 1)]
        self.seen = np.array([arm.seen for arm in arms])
        score = CoxScore(np.diff(self.risks, prepend=0), self.seen)
        by_risks, by_seen = score.gradients()
        influence = self._sums(by_risks).influence.sum(axis=0)
        return float(score.log_ratio), influence + sum(arm.influence(by) for arm, by in zip(arms, by_seen, strict=True))

    def by_weights(self, arms: Arms | Dose, in_arm: np.ndarray, chances: Any, target: str) -> tuple[float, np.ndarray]:
        """Censoring is still allowed for."""
        plain = copy(self)
        plain.predicts, plain.chances, plain.aim = False, chances, Target.named(target, chances, in_arm)
        if self.measure.name == "restricted_mean":
            return plain.on_scale(plain._restricted_means(), arms)
        found = plain._sums(np.ones((2, len(self.spans))))
        weights = in_arm * found.weights * self.sampling.weights / self.sampling.weights.sum()
        plain.risks = np.cumsum(weights.astype(np.float32) @ self.stand_ins.T, axis=1, dtype=float)
        return plain.on_scale(found, arms)

    def regressed(self, compared: Arms | Dose) -> Regressed:
        found = super().regressed(compared)
        if self.measure.name != "restricted_mean":
            return found
        times = self.rows[TimeOf(self.rows.outcome)][self.rows[self.rows.outcome] != CENSORED]
        return found._replace(outcome=np.where(found.outcome, times, self.course.horizon))

    def shift_of(self, found: Estimates, compared: Arms | Dose, biases: np.ndarray) -> np.ndarray:
        """A witness speaks of the risk at the horizon. Earlier risks are taken to share its bias in the hazard."""
        if self.measure.name not in ("restricted_mean", "hazard_ratio"):
            return super().shift_of(found, compared, biases)
        if isinstance(compared, Dose):
            nudged = self.risks[:, -1] * np.array([[1], [0.999]])
            lost = np.diff(curves.bent_to(self.risks, nudged), prepend=0) @ self.spans
            return biases * (np.diff(lost[:, 0]) / np.diff(nudged[:, 0]))
        risks = np.diff(self._unbiased_curves(np.append(0, biases)), prepend=0)
        if self.measure.name == "hazard_ratio":
            effects = CoxScore(risks, self.seen).log_ratio
        else:
            effects = (risks[:, 0] - risks[:, 1]) @ self.spans
        return effects[1:] - effects[0]

    def rows_with_outcome(self) -> Table:
        return folded(self.rows, self.staying)

    def curves(
        self, labels: Sequence[Hashable], level: float, compared: Arms | Dose, witnessed: Witnessed | None
    ) -> pd.DataFrame | None:
        if isinstance(compared, Dose):
            return None
        doubts = None
        if witnessed:
            bias = witnessed.doubt(self.rows_with_outcome(), self.outcome, compared, np.positive)
            bent = self._unbiased_curves(np.array([0, bias.best, *bias.shifts]))
            shifts = np.moveaxis(bent[1:] - bent[0], 0, -1)
            doubts = [[bias._replace(shifts=one[1:], best=one[0]) for one in arm] for arm in shifts]
        return curves.as_frame(self.course.edges, labels, self.risks, self.errors, level, doubts)

    def _unbiased_curves(self, biases: np.ndarray) -> np.ndarray:
        return curves.bent_to(self.risks, self.unbiased(self.risks[:, -1], biases).T)

    def _complete(self, arms: np.ndarray) -> Events:
        """Find the stand-ins, with the model of events that is returned."""
        course = self.course = Course(self.rows, arms)
        design = censoring.design_of(self.rows, course, self.wider, self.causes)
        staying = censoring.Staying(course, design, self.folds)
        self.staying = staying.at_horizon()
        stranded = staying.check(self.staying, self.outcome.name, self.causes)
        events = Events(course, design, self.folds)
        self.stand_ins = stand_ins(course, staying, events)
        self.spans = course.horizon - course.event_times()  # the time that an event in each interval takes away
        self.notes = list(self._notes(stranded))
        return events

    def _notes(self, stranded: float) -> Iterator[str]:
        if censored := self.sampling.size(self.course.endings == CENSORED):
            yield censoring.censored_note(censored, [self.rows.exposure, *self.members, *self.outside])
        if stranded > NOTABLE_SHARE:
            yield (
                f"{stranded:.0%} of the rows resemble nobody in {listing(self.causes) or self.rows.exposure} who is "
                "followed to the horizon. For them the estimate rests on the model."
            )

    def _predictions(self) -> Iterator[np.ndarray]:
        """For each interval, each row's risk in it under the reference and under the arm, given the set."""
        events = np.bincount(self.course.last, self.course.weights * self.staying * (self.course.endings == EVENT))
        shares = np.pad(events, (0, len(self.spans) - len(events))) / max(events.sum(), 1e-300)
        for share, *risks in zip(shares, self.events.risks(0), self.events.risks(1), strict=True):
            yield np.array(risks) + share * self.left

    def _adjusted(self, y: np.ndarray, predictions: np.ndarray) -> Estimates:
        return arm_means(y, self.in_arm, predictions, self.chances, self.aim, self.sampling)

    def _curves(self) -> tuple[np.ndarray, np.ndarray, Estimates]:
        """Both arms' risks by the end of each interval, their standard errors, and the last in full."""
        y, predictions, risks, errors = np.zeros(self.rows.length), np.zeros(self.in_arm.shape), [], []
        for stand_in, predicted in zip(self.stand_ins, self._predictions(), strict=True):
            y += stand_in
            predictions += predicted
            found = self._adjusted(y, predictions)
            risks.append(found.values)
            errors.append(np.sqrt(self.sampling.covariance(found.influence).diagonal()))
            tick(0)
        return np.transpose(risks), np.transpose(errors), found

    def _sums(self, coefficients: np.ndarray, added: Any = 0.0) -> Estimates:
        """Of each arm's risks in the intervals, times that arm's coefficients."""
        y = (coefficients.astype(np.float32) @ self.stand_ins * self.in_arm).sum(axis=0) + added
        if not self.predicts:
            return self._adjusted(y, np.zeros_like(self.in_arm))
        steps = zip(coefficients.T, self._predictions(), strict=True)
        return self._adjusted(y, np.asarray(sum(by_arm[:, None] * predicted for by_arm, predicted in steps)))

    def _early(self) -> np.ndarray:
        """How much longer each row's own event takes away than its interval's mean one, times its weight."""
        course = self.course
        return self.staying * (course.endings == EVENT) * (course.horizon - course.times - self.spans[course.last])

    def _restricted_means(self) -> Estimates:
        lost = self._sums(np.array([self.spans, self.spans]), self._early())
        return Estimates(self.course.horizon - lost.values, -lost.influence, lost.weights)
