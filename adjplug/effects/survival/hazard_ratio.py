"""The marginal hazard ratio: Cox's estimate in a trial that had the adjusted curves, and the study's arms and drop-out.

That is the marginal structural Cox model with stabilised weights (Hernán, Brumback and Robins 2000), solved here from
the curves. With competing events it is Fine and Gray's.
"""

import numpy as np
from scipy.special import expit

from adjplug.effects.survival.hazards import from_each

LEAST_AT_RISK = 1e-4


class CoxScore:
    """Cox's equation. By arm and interval: the `risks`, and the shares of the rows that are `seen`."""

    def __init__(self, risks: np.ndarray, seen: np.ndarray) -> None:
        self.seen, self.events = seen, seen * risks
        self.at_risk = np.maximum(1 - np.cumsum(risks, axis=-1) + risks / 2, LEAST_AT_RISK)  # midway, as Efron's ties
        odds = np.diff(np.log(seen * self.at_risk), axis=-2)[..., 0, :]
        low, high = np.full(odds.shape[:-1], -20.0), np.full(odds.shape[:-1], 20.0)
        for _ in range(50):  # bisection, for a stack of curves at once
            self.log_ratio = (low + high) / 2
            self.expected = expit(odds + self.log_ratio[..., None])  # the arm's share of an interval's events
            past = (self.events.sum(axis=-2) * self.expected - self.events[..., 1, :]).sum(axis=-1) > 0
            low, high = np.where(past, low, self.log_ratio), np.where(past, self.log_ratio, high)

    def gradients(self) -> tuple[np.ndarray, np.ndarray]:
        """Of the log ratio, in the risks and in the logarithms of the shares followed."""
        information = self.events.sum(axis=0) * self.expected * (1 - self.expected)
        by_events, by_risk_set = [[0], [1]] - self.expected, np.array([information, -information])
        thinning = by_risk_set / self.at_risk
        by_risks = self.seen * by_events - from_each(thinning) + thinning / 2
        return by_risks / information.sum(), (self.events * by_events + by_risk_set) / information.sum()
