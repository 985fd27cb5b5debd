"""The scale on which an effect stays the same when the people are healthier or sicker."""

from typing import NamedTuple

import numpy as np
from scipy.special import boxcox, inv_boxcox

# One family joins the three relative scales of a risk (Aranda-Ordaz 1981).
BENDS = {"ratio": -1.0, "hazard_ratio": 0.0, "odds_ratio": 1.0}
EDGE = 1e-9
ROOM = 20  # a placed arm is at most this many times nearer to an edge than its population is


class Link(NamedTuple):
    measure: str
    of_risks: bool  # otherwise of means

    def __call__(self, values: np.ndarray, bend: np.ndarray | float = 0.0) -> np.ndarray:
        if self.measure == "difference":
            return values
        return np.log(boxcox(1 / (1 - values), BENDS[self.measure] + bend) if self.of_risks else values)

    def invert(self, links: np.ndarray, bend: np.ndarray | float = 0.0) -> np.ndarray:
        if self.measure == "difference":
            return links
        return 1 - 1 / inv_boxcox(np.exp(links), BENDS[self.measure] + bend) if self.of_risks else np.exp(links)

    def slope(self, values: np.ndarray) -> np.ndarray:
        if self.measure == "difference":
            return np.ones_like(values)
        return (1 - values) ** (-1 - BENDS[self.measure]) / np.exp(self(values)) if self.of_risks else 1 / values

    def lift(self, links: np.ndarray, shares: np.ndarray, level: np.ndarray) -> np.ndarray:
        """How far these arms lie above a population whose outcome is `level`. `shares` are the arms' there.

        Taking that away leaves every risk between 0 and 1.
        """
        if not self.of_risks:
            return shares @ links - self(level)
        level = np.clip(level, EDGE, 1 - EDGE)
        least, most = links.max(0) - self(1 - (1 - level) / ROOM), links.min(0) - self(level / ROOM)
        lift = shares @ links - self(level)
        return np.maximum(np.minimum(lift, most) if self.measure == "difference" else lift, least)
