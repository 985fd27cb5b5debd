"""Which covariates seem to follow the exposure or to cause it, judged by what becomes of their links to each other.

Conditioning on the exposure or the outcome never separates two covariates that both come before them.
"""

import numpy as np

from adjplug.data.basis import within

PLAIN_LINK = 6.0  # the chi-square past which a link starts to count
SEPARATED = 5.0  # the cost of the links that must vanish: one beyond doubt, or several plain ones
# The share of the cost that may remain given the exposure, and given both. The second is strict because the outcome
# nearly separates its own baseline value, the most important confounder of all, from the other covariates.
MOST_LEFT = np.array([[0.3], [0.1]])
POOLED_GAIN = 6.0  # the chi-square, over all of a member's links together, that conditioning must explain
POOLED_SLACK = 1.5  # standard deviations of that chi-square which may remain by chance
POOLED_LEFT = 0.02  # or the share of it, since many rows show a linear model's own misfit
CLEAR_LINKS = 3.0  # standard deviations past which those links are surely there


class CovariateLinks:
    """A set is a boolean per covariate.

    `covariance` is of the exposure's features, the outcome's and the covariates', and `ends` gives where the first two
    stop. `needs` says which covariates each of the rest needs.
    """

    def __init__(self, covariance: np.ndarray, ends: tuple[int, int], needs: np.ndarray, size: float) -> None:
        self.covariance, self.ends, self.needs, self.size = covariance, ends, needs, size

    def earlier(self, members: np.ndarray, baseline: np.ndarray) -> np.ndarray:
        """The set without the members that seem to follow the exposure."""
        members = members.copy()
        while (suspects := members & ~baseline).any() and members.sum() > 1:
            links = self.links(members, 0)
            left = np.array([self.links(members, given) for given in self.ends])
            separated = ((links - left) * (left < MOST_LEFT * links) * suspects).max(0)
            if separated.max() < SEPARATED:
                break
            members[separated.argmax()] = False
        return members

    def later(self, baseline: np.ndarray) -> np.ndarray:
        """The candidates whose links to the others, taken together, run through the exposure or the outcome.

        With few rows or many covariates, no single link is clear enough for `earlier`.
        """
        members = np.ones_like(baseline)
        while (suspects := members & ~baseline).any() and members.sum() > 1:
            links, freedom = self.pooled_links(members, 0)
            left = np.array([self.pooled_links(members, given)[0] for given in self.ends])
            vanish = left < np.maximum(POOLED_LEFT * links, POOLED_SLACK * np.sqrt(2 * freedom))
            separated = ((links - left) * vanish * suspects).max(0)
            if separated.max() < POOLED_GAIN:
                break
            members[separated.argmax()] = False
        return ~members

    def unplaced(self, members: np.ndarray) -> np.ndarray:
        """The members with no clear link to the others given the exposure, or given the outcome too."""
        pooled = (self.pooled_links(members, given) for given in self.ends)
        return members & np.any([links < CLEAR_LINKS * np.sqrt(2 * freedom + 1) for links, freedom in pooled], 0)

    def colliding(self, members: np.ndarray) -> np.ndarray:
        """The members that are linked to the others only given the exposure, as independent causes of it are."""
        (plain, freedom), given = self.pooled_links(members, 0), self.pooled_links(members, self.ends[0])[0]
        chance = np.sqrt(2 * freedom + 1)
        return members & (plain < POOLED_SLACK * chance) & (given - plain > POOLED_GAIN + CLEAR_LINKS * chance)

    def pooled_links(self, members: np.ndarray, given: int) -> tuple[np.ndarray, np.ndarray]:
        """Each member's chi-square against all the others, less its degrees of freedom; and those degrees."""
        owner, precision = self.partial(members, given)
        covariance = np.linalg.inv(precision)
        blocks = (np.ix_(owner == member, owner == member) for member in range(len(members)))
        logs = np.array([np.linalg.slogdet(covariance[block] @ precision[block])[1] for block in blocks])
        terms = np.bincount(owner, minlength=len(members))
        freedom = terms * (len(owner) - terms)
        return (self.size - len(owner)) * logs - freedom, freedom

    def partial(self, members: np.ndarray, given: int) -> tuple[np.ndarray, np.ndarray]:
        """Whose each of the members' terms is, and their precision matrix given the first few columns."""
        terms = within(self.needs, members)
        terms = terms[self.needs[terms].sum(1) == 1]  # products belong to no one member
        columns = np.append(np.arange(given), self.ends[1] + terms)
        precision = np.linalg.inv(self.covariance[columns[:, None], columns])[given:, given:]
        return self.needs[terms].nonzero()[1], precision

    def links(self, members: np.ndarray, given: int) -> np.ndarray:
        """The cost of describing each member's partial correlations with the others, given the first few columns."""
        owner, precision = self.partial(members, given)
        squares = self.size * precision**2 / np.outer(np.diag(precision), np.diag(precision))
        costs = np.log1p((squares / PLAIN_LINK) ** 2) * (owner[:, None] != owner)
        return np.bincount(owner, costs.sum(1), len(members))
