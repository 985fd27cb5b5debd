"""How probable each set is before the trial is seen."""

from dataclasses import dataclass, field

import numpy as np

NO_SET_PRIOR = 0.3  # however many candidates there are
# Tables differ: in one nearly every covariate predates the exposure, in another many follow it. So the rate at which
# covariates belong in the set is itself uncertain, and "all of them" keeps its share however many there are.
RATES = np.array([0.2, 0.5, 0.85, 0.995])
RATE_PRIOR = np.array([0.1, 0.3, 0.3, 0.3])
BASELINE_RATE = 0.9  # at least, for a covariate known to predate the exposure
ORDER_DOUBT = 0.1  # the prior that ignores what the rows suggest about which covariates follow the exposure
MOST_DRIFT = 0.5  # standard errors by which leaving members out may move a set's estimate, all of them together
ORDER_SCALE = 2.0  # the shortfall in log score that costs a set three quarters of its prior


@dataclass(frozen=True, eq=False)
class SetPrior:
    """Sets are rows of booleans, a column per candidate."""

    required: np.ndarray
    baseline: np.ndarray
    no_set: float = field(default=NO_SET_PRIOR, kw_only=True)

    @property
    def rates(self) -> np.ndarray:
        rates = np.where(self.baseline, np.maximum(RATES, BASELINE_RATE)[:, None], RATES[:, None])
        return np.where(self.required, 1.0, rates)

    def __call__(self, sets: np.ndarray) -> np.ndarray:
        return chances(sets, self.rates) @ RATE_PRIOR

    def draw(self, count: int, rng: np.random.Generator) -> np.ndarray:
        return rng.random((count, len(self.required))) < rng.choice(self.rates, count, p=RATE_PRIOR)

    def given_orders(self, sets: np.ndarray, order_scores: np.ndarray) -> np.ndarray:
        """Favour a set if some good network has just those covariates before the exposure.

        This is a cheap stand-in for Equation 6. Hidden variables can mislead it, so it never rules a set out.
        """
        plain = self(sets)
        ordered = plain / (1 + (order_scores.max() - order_scores) / ORDER_SCALE) ** 2
        return ORDER_DOUBT * plain + (1 - ORDER_DOUBT) * ordered / ordered.sum()


def chances(sets: np.ndarray, rates: np.ndarray) -> np.ndarray:
    """The chance of each set under each row of independent inclusion rates."""
    return np.where(sets[:, None], rates, 1 - rates).prod(-1)


def all_subsets(size: int) -> np.ndarray:
    """In the order of their masks, with the first candidate as the top bit."""
    return np.arange(1 << size)[:, None] >> np.arange(size)[::-1] & 1 > 0
