"""Cox models of one way for follow-up to end, in which hazards need not be proportional.

Each arm has its own baseline. In each arm and period the slopes may also depart from the common ones, as far as the
rows show. Slopes are fitted without the row's fold. Baselines use every row, so that without covariates the models
are Kaplan and Meier's.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from itertools import pairwise, product

import numpy as np

from adjplug.data.regression import Design, Fit, without_rows
from adjplug.data.survival import CENSORED
from adjplug.effects.survival.course import Course
from adjplug.progress import tick

COMMON_PRIOR = (4.0, 2.0)  # the precision of the prior on a standardised slope, and on a level's effect
DEPARTURE_PRIOR = (50.0, 12.0)
PERIODS = 3
MOST_FITTED_ROWS = 30_000  # of those that end this way, and of the others
MOST_SCORE = 12.0
LAST_GAIN = 0.05  # in log likelihood


class Hazard:
    def __init__(self, course: Course, ending: int, design: Design, folds: np.ndarray) -> None:
        """`folds` ascend. If all are 0, every row is in the fit."""
        self.course, self.ends, self.design, self.folds = course, course.endings == ending, design, folds
        self.parts = [slice(*ends) for ends in pairwise(np.searchsorted(folds, np.arange(folds[-1] + 2)))]
        ended = np.cumsum(np.bincount(course.last, course.weights * self.ends, len(course.edges)))
        cuts = np.searchsorted(ended, ended[-1] * np.arange(1, PERIODS) / PERIODS) + 1
        self.periods = list(pairwise(np.unique([0, *cuts, len(ended)])))
        self.slopes = np.zeros((len(self.periods), len(self.parts), course.arm_count, len(design)))
        if len(design) > 1 and ended[-1]:
            self._fit_slopes()
        self.baseline = np.zeros((len(course.edges), course.arm_count))  # over each interval
        self.last_part = np.zeros(len(folds))  # of the baseline, that a row passes in its last interval
        for period in range(len(self.periods)):
            self._fit_baselines(period)

    def by_interval(self, arms: np.ndarray | int, stopped: bool = False) -> Iterator[np.ndarray]:
        """Each row's cumulative hazard over each interval in turn; if `stopped`, only while it is followed."""
        last = self.course.last
        for period, intervals in enumerate(self.periods):
            relative = self._relative(period, arms)
            for at in range(*intervals):
                baseline = self.baseline[at][arms]
                yield relative * (np.where(last == at, self.last_part, baseline * (last > at)) if stopped else baseline)

    def passed(self) -> np.ndarray:
        """Each row's cumulative hazard while it is followed."""
        arms, last, total = self.course.arms, self.course.last, np.zeros(len(self.folds))
        before = np.vstack([np.zeros(self.course.arm_count), np.cumsum(self.baseline, axis=0)])
        for period, (first, stop) in enumerate(self.periods):
            baseline = before[last.clip(first, stop), arms] - before[first][arms]
            total += self._relative(period, arms) * (baseline + self.last_part * ((first <= last) & (last < stop)))
        return total

    def _relative(self, period: int, arms: np.ndarray | int) -> np.ndarray:
        scores, arms = np.empty(len(self.folds)), np.broadcast_to(arms, len(self.folds))
        for rows, slopes in zip(self.parts, self.slopes[period], strict=True):
            scores[rows] = np.take_along_axis(part_of(self.design, rows).scores(slopes), arms[None, rows], 0)[0]
        return np.exp(scores.clip(-MOST_SCORE, MOST_SCORE))

    def _fit_slopes(self) -> None:
        course = self.course
        everyone, start = np.ones(len(self.folds), bool), np.zeros(len(self.design))
        common, by_fold = self._cox(everyone, course.slots, self.ends, start, COMMON_PRIOR)
        self.slopes += by_fold[:, None]
        for (period, (first, stop)), arm in product(enumerate(self.periods), range(course.arm_count)):
            at_risk = (course.arms == arm) & (course.last >= first)
            if (ends := self.ends & at_risk & (course.last < stop)).any():
                slots = np.minimum(course.slots, course.bounds[stop])
                self.slopes[period, :, arm] += self._cox(at_risk, slots, ends, common, DEPARTURE_PRIOR)[1]

    def _cox(
        self, at_risk: np.ndarray, slots: np.ndarray, ends: np.ndarray, start: np.ndarray, prior: tuple
    ) -> tuple[np.ndarray, np.ndarray]:
        """What to add to the `start` slopes: by all rows, and without each fold."""
        rows, stands_for = sample(at_risk, ends)
        design, precision = part_of(self.design, rows), self.design.prior(*prior)
        weights = self.course.weights[rows] * stands_for
        fit = cox(design, slots[rows], self.course.arms[rows], ends[rows], weights, design.scores(start), precision)
        tick(0)
        if len(self.parts) == 1:
            return fit.slopes, fit.slopes[None]
        folds = pairwise(np.searchsorted(self.folds[rows], np.arange(len(self.parts) + 1)))
        return fit.slopes, np.array([without_rows(design, fit, precision, slice(*fold)) for fold in folds])

    def _fit_baselines(self, period: int) -> None:
        course, (first, stop) = self.course, self.periods[period]
        bounds, relative = course.bounds[first : stop + 1] - course.bounds[first], self._relative(period, course.arms)
        for arm in range(course.arm_count):
            rows = np.flatnonzero((course.arms == arm) & (course.last >= first))
            slots = np.minimum(course.slots[rows] - course.bounds[first], bounds[-1])
            steps = jumps(slots, self.ends[rows], course.weights[rows], relative[rows], bounds[-1] + 1)
            before = np.append(0, np.cumsum(steps))
            self.baseline[first:stop, arm] = np.diff(before[bounds])
            rows, slots = rows[slots < bounds[-1]], slots[slots < bounds[-1]]
            self.last_part[rows] = before[slots + 1] - before[bounds[course.last[rows] - first]]


class Retention:
    """The share of all rows that is in one arm and not yet censored at each interval's events, by Kaplan and Meier."""

    def __init__(self, course: Course, arm: int) -> None:
        self.rows, self.count = course.arms == arm, course.bounds[-1] + 1
        self.slots, self.left = course.slots[self.rows], course.endings[self.rows] == CENSORED
        self.shares = course.weights[self.rows] / course.weights.sum()
        self.steps = jumps(self.slots, self.left, self.shares, np.ones(len(self.slots)), self.count)
        self.course = course

    @cached_property
    def at(self) -> np.ndarray:
        return 2 * np.searchsorted(self.course.distinct, self.course.event_times()).clip(max=self.count // 2 - 1)

    @property
    def seen(self) -> np.ndarray:
        return np.maximum(self.shares.sum() * np.exp(-np.cumsum(self.steps)[self.at]), 1e-12)

    def influence(self, gradient: np.ndarray) -> np.ndarray:
        """On a sum of the logarithms of `seen`, with these coefficients."""
        at_risk = np.maximum(from_each(np.bincount(self.slots, self.shares, self.count)), 1e-300)
        pull = from_each(np.bincount(self.at, gradient, self.count)) / at_risk
        expected = np.cumsum(pull * -np.expm1(-self.steps))
        influence = np.full(len(self.rows), -gradient.sum())
        influence[self.rows] += gradient.sum() / self.shares.sum() + expected[self.slots] - self.left * pull[self.slots]
        return influence


def jumps(slots: np.ndarray, ends: np.ndarray, weights: np.ndarray, relative: np.ndarray, count: int) -> np.ndarray:
    """The baseline's rise at each slot. Without ties it is Kalbfleisch and Prentice's, and with them like Efron's."""
    at_risk = from_each(np.bincount(slots, weights * relative, count))
    steps, ended = (np.bincount(slots[ends], one[ends], count).astype(float) for one in (weights, weights * relative))
    at = np.flatnonzero(ended)
    steps[at] *= -np.log1p(-np.minimum(ended[at] / at_risk[at], 1 - 1e-9)) / ended[at]
    return steps


def exposures(
    slots: np.ndarray, arms: np.ndarray, ends: np.ndarray, weights: np.ndarray, relative: np.ndarray
) -> np.ndarray:
    """The baseline that each row passes through in its arm. Rows that end together pass half of that slot's."""
    shape = (arms.max() + 1, slots.max() + 1)
    cells = np.ravel_multi_index((arms, slots), shape)
    here, ended, count = (
        np.bincount(cells, one, np.prod(shape)).reshape(shape)
        for one in (weights * relative, weights * relative * ends, weights * ends)
    )
    steps = count / np.maximum(from_each(here) - ended / 2, 1e-300)
    return np.cumsum(steps, axis=1).take(cells) - ends * steps.take(cells) / 2


def cox(
    design: Design,
    slots: np.ndarray,
    arms: np.ndarray,
    ends: np.ndarray,
    weights: np.ndarray,
    offset: np.ndarray,
    prior: np.ndarray,
) -> Fit:
    """The most probable slopes. Given the baseline the model is Poisson's, so the two are fitted in turn."""
    slopes, slots = np.zeros(len(design)), np.unique(slots, return_inverse=True)[1]
    for _ in range(30):
        relative = np.exp((offset + design.scores(slopes)).clip(-MOST_SCORE, MOST_SCORE))
        information = weights * relative * exposures(slots, arms, ends, weights, relative)
        errors, precision = weights * ends - information, design.precision(information, prior)
        gradient = design.sums(errors) - prior * slopes
        step = design.solve(information, prior, precision, gradient)
        step /= max(1, np.abs(design.scores(step)).max() / 3)  # a long step overshoots an exponential
        slopes = slopes + step
        if step @ gradient < LAST_GAIN:
            break
    return Fit(slopes, precision, errors - information * design.scores(step), information)


def sample(at_risk: np.ndarray, ends: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Evenly spaced rows of those that end and of the others, and for how many each stands."""
    stands_for = np.zeros(len(ends))
    for rows in (np.flatnonzero(at_risk & ends), np.flatnonzero(at_risk & ~ends)):
        stride = len(rows) // MOST_FITTED_ROWS + 1
        stands_for[rows[::stride]] = stride
    return (rows := np.flatnonzero(stands_for)), stands_for[rows]


def from_each(values: np.ndarray) -> np.ndarray:
    """The sum from each place to the last."""
    return np.cumsum(values[..., ::-1], axis=-1)[..., ::-1]


def part_of(design: Design, rows: np.ndarray | slice) -> Design:
    return replace(
        design, dense=design.dense[:, rows], sparse=None if design.sparse is None else design.sparse[:, rows]
    )
