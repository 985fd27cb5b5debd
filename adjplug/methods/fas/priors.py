"""How probable each set is before the trial is seen."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from scipy.special import expit, logit

from adjplug.effects.reference import UNBIASED_FOR_ESTIMATE
from adjplug.structure.exact import all_subsets, as_masks
from adjplug.structure.precedence import Precedence

# Tables differ: in one nearly every covariate predates the exposure, in another many follow it. So the rate at which
# covariates belong in the set is itself uncertain, and "all of them" keeps its share however many there are.
RATES = np.array([0.2, 0.5, 0.85, 0.995])
RATE_PRIOR = np.array([0.1, 0.3, 0.3, 0.3])
BASELINE_RATE = 0.99  # at least, for a covariate known to predate the exposure
ORDER_DOUBT = 0.1  # the prior that ignores what the rows suggest about which covariates follow the exposure
SHARES = np.outer([ORDER_DOUBT, 1 - ORDER_DOUBT], RATE_PRIOR).ravel()
MOST_DRIFT = 0.5  # standard errors by which leaving members out may move a set's estimate, all of them together


@dataclass(frozen=True, eq=False)
class SetPrior:
    """Sets are rows of booleans, a column per candidate.

    Each candidate belongs at some rate, which rises and falls with its odds of preceding the exposure. That is a cheap
    stand-in for Equation 6.
    """

    required: np.ndarray
    precedence: Precedence
    some_set: float = field(default=UNBIASED_FOR_ESTIMATE, kw_only=True)  # however many candidates there are

    @property
    def baseline(self) -> np.ndarray:
        return np.isposinf(self.precedence.log_odds)

    @cached_property
    def rates(self) -> np.ndarray:
        """A row per rate without the odds, then with them."""
        rates = expit(logit(RATES)[:, None] + [[np.zeros(len(self.required))], [self.precedence.log_odds]])
        rates = np.where(self.baseline, np.maximum(RATES, BASELINE_RATE)[:, None], rates)
        return np.where(self.required, 1.0, np.vstack(rates))

    def __call__(self, sets: np.ndarray) -> np.ndarray:
        if (weights := self.precedence.order_weights) is None:
            return chances(sets, self.rates) @ SHARES
        plain = chances(all_subsets(sets.shape[1]), self.rates[: len(RATES)]) @ RATE_PRIOR
        return (plain * (ORDER_DOUBT + (1 - ORDER_DOUBT) * weights / (plain @ weights)))[as_masks(sets)]

    def draw(self, count: int, rng: np.random.Generator) -> np.ndarray:
        return rng.random((count, len(self.required))) < rng.choice(self.rates, count, p=SHARES)


def chances(sets: np.ndarray, rates: np.ndarray) -> np.ndarray:
    """The chance of each set under each row of independent inclusion rates."""
    return np.where(sets[:, None], rates, 1 - rates).prod(-1)
