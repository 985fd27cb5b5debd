"""For each row, a stand-in for the event in each interval, which has the mean that it would have without censoring.

A row that stays counts by its weight. What its weight gains or loses is handed to the model of events, which follows
that part from there on. The mean is right if either model is (Rubin and van der Laan 2007).
"""

from collections.abc import Iterator
from itertools import repeat

import numpy as np

from adjplug.data.regression import Design
from adjplug.data.survival import COMPETING, EVENT
from adjplug.effects.survival.censoring import Staying
from adjplug.effects.survival.course import Course
from adjplug.effects.survival.hazards import Hazard
from adjplug.progress import tick


class Events:
    """The hazards of the event and of those that compete with it."""

    def __init__(self, course: Course, design: Design, folds: np.ndarray) -> None:
        self.named = Hazard(course, EVENT, design, folds)
        self.competing = Hazard(course, COMPETING, design, folds) if (course.endings == COMPETING).any() else None

    def hazards(self, arms: np.ndarray | int) -> Iterator[tuple[np.ndarray, np.ndarray | float]]:
        """For each interval, each row's cumulative hazard of any event, and the named one's share of it."""
        if self.competing is None:
            yield from zip(self.named.by_interval(arms), repeat(1.0))
            return
        for named, other in zip(self.named.by_interval(arms), self.competing.by_interval(arms), strict=True):
            yield named + other, named / np.maximum(named + other, 1e-300)

    def risks(self, arm: int) -> Iterator[np.ndarray]:
        """Each row's chance of the event in each interval, were it in this arm."""
        free: np.ndarray | float = 1.0
        for hazard, share in self.hazards(arm):
            ending = free * -np.expm1(-hazard)
            free = free - ending
            yield ending * share


def stand_ins(course: Course, staying: Staying, events: Events) -> np.ndarray:
    """A row per interval."""
    found = np.empty((len(course.edges), len(course.arms)), np.float32)
    before, modelled = np.ones(len(course.arms)), np.zeros(len(course.arms))
    struck = np.where(course.endings == EVENT, course.last, -1)
    steps = zip(staying.by_interval(), events.hazards(course.arms), course.after_censoring(), strict=True)
    for at, (weights, (hazard, share), rest) in enumerate(steps):
        handed = before - weights
        ending = -modelled * np.expm1(-hazard) - handed * np.expm1(-rest * hazard)
        found[at] = weights * (struck == at) + ending * share
        before, modelled = weights, modelled + handed - ending
        tick(0)
    return found
