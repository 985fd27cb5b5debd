"""How probably each covariate precedes the exposure.

Conditioning on the exposure or the outcome never separates two covariates that both come before them. So a network
that puts a later one first needs more edges, and where that costs nothing the rows cannot place it.
"""

from typing import NamedTuple

import numpy as np

from adjplug.structure.exact import all_subsets, as_masks
from adjplug.structure.vanishing import CovariateLinks

ORDER_SCALE, ORDER_POWER = 2.0, 3  # an order's weight falls as a power of its shortfall, since hidden variables mislead
# Log odds for a covariate whose links to the others appear, survive or vanish once the exposure is given.
COLLIDING, LINKED, SEPARATED = 4.0, 1.0, -12.0


class Precedence(NamedTuple):
    log_odds: np.ndarray  # per covariate; infinite for one that is known to come first
    order_weights: np.ndarray | None = None  # of each subset being just those that come first, by mask

    @classmethod
    def in_network(cls, order_scores: np.ndarray, baseline: np.ndarray) -> "Precedence":
        """From `Structure.order_scores`, where one network describes all the columns."""
        before, masks = all_subsets(len(baseline)), np.arange(len(order_scores))
        scores = order_scores[masks | as_masks(baseline[None])]
        logs = -ORDER_POWER * np.log1p((scores.max() - scores) / ORDER_SCALE)
        first, last = (np.where(side, logs[:, None], -np.inf).max(0) for side in (before, ~before))
        return cls(np.where(baseline, np.inf, first - last), np.exp(logs))

    @classmethod
    def by_links(
        cls, covariance: np.ndarray, ends: tuple[int, int], needs: np.ndarray, size: float, baseline: np.ndarray
    ) -> "Precedence":
        """From a linear model's covariances, which `CovariateLinks` describes."""
        links = CovariateLinks(covariance, ends, needs, size)
        earlier = links.earlier(~links.later(baseline), baseline)
        odds = np.where(earlier, LINKED * ~links.unplaced(earlier), SEPARATED)
        return cls(np.select([baseline, links.colliding(earlier)], [np.inf, COLLIDING], odds))
