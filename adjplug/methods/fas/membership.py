"""Which members of a regression's set might follow the exposure, for all that the rows and the trial can tell.

A set can be close to the truth because a mediator's bias cancels a collider's, or a missing confounder's.
"""

import numpy as np

from adjplug.methods.fas.scoring import Scorer
from adjplug.methods.fas.search import RegressionSearch

MATERIAL = 0.5  # the share of the tolerance by which a member must move the estimate to need evidence
TRIAL_ODDS = 10.0  # the likelihood ratio with which a trial shows that members belong


def doubtful_members(search: RegressionSearch, scorer: Scorer, members: np.ndarray, tolerance: float) -> np.ndarray:
    """The undeclared members that need the trial's backing and lack it.

    Those that seem to follow the exposure need it together. One that the rows cannot place needs it if it matters.
    """

    def judged(some: np.ndarray) -> tuple[np.ndarray, float]:
        draws = search.model.predict(some, search.noise)
        return draws[:, 0].mean(0), scorer.log_scores(*scorer.moments(draws[None]))[0, 0]

    later, unplaced = members & search.later, members & search.unplaced
    doubtful = np.zeros_like(members)
    estimate, score = judged(members)
    if later.any() and score - judged(members & ~later)[1] < np.log(TRIAL_ODDS):
        doubtful |= later
    for member in np.eye(len(members), dtype=bool)[unplaced]:
        without, score_without = judged(members & ~member)
        if np.abs(estimate - without).mean() > MATERIAL * tolerance and score - score_without < np.log(TRIAL_ODDS):
            doubtful |= member
    return doubtful
