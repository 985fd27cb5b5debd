"""Which members of a set change its estimate. For regressions, this plays the part of the network's separations."""

import numpy as np
from scipy.special import chdtrc

from adjplug.methods.fas.design import RIDGE, Design, standardised, terms_within
from adjplug.methods.fas.rows import Rows

TIE_ALPHA = 1e-3
MOST_DRIFT = 0.5  # standard errors by which leaving members out may move an estimate, all of them together
MOST_EVIDENCE = 20_000  # rows; with more, these linear tests would find ties in their own misfit
PLAIN_LINK = 6.0  # the chi-square past which a link starts to count
SEPARATED = 5.0  # the cost of the links that must vanish: one beyond doubt, or several plain ones
# The share of the cost that may remain given the exposure, and given both. The second is strict because the outcome
# nearly separates its own baseline value, the most important confounder of all, from the other covariates.
MOST_LEFT = np.array([[0.3], [0.1]])
POOLED_GAIN = 6.0  # the chi-square, over all of a member's links together, that conditioning must explain
POOLED_SLACK = 1.5  # standard deviations of that chi-square which may remain by chance
POOLED_LEFT = 0.02  # or the share of it, since many rows show a linear model's own misfit
CLEAR_LINKS = 3.0  # standard deviations past which those links are surely there


class Ties:
    """Linear regressions of the exposure and the outcome on any set, all from one matrix of covariances."""

    def __init__(self, rows: Rows, design: Design) -> None:
        columns, self.needs = design(rows, len(rows.index))
        arms, outcomes = standardised(rows.in_arm, rows.counts), standardised(rows.responses, rows.counts)
        self.arms, self.pair = arms.shape[1], arms.shape[1] + outcomes.shape[1]
        shares, self.size = rows.counts / rows.counts.sum(), min(rows.counts.sum(), MOST_EVIDENCE)
        columns = np.hstack([arms, outcomes, columns])
        columns -= shares @ columns
        columns *= np.sqrt(shares)[:, None]
        self.covariance = columns.T @ columns + RIDGE * np.eye(columns.shape[1])

    def fit(self, members: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The exposure's effects, their standard errors, and each member's p-value for the weaker of its two ties."""
        terms = terms_within(self.needs, members)
        x, y, z = slice(self.arms), slice(self.arms, self.pair), self.pair + terms
        precision = np.linalg.inv(self.covariance[z[:, None], z])
        slopes = precision @ self.covariance[z, : self.pair]
        left = self.covariance[: self.pair, : self.pair] - self.covariance[: self.pair, z] @ slopes
        arm_precision = np.linalg.inv(left[x, x])
        effects = arm_precision @ left[x, y]
        noise = np.maximum(np.diag(left[y, y] - left[y, x] @ effects), RIDGE)
        rows = max(self.size - len(terms) - self.pair, 1)

        to_exposure = ((slopes[:, x] @ arm_precision) * slopes[:, x]).sum(1)
        to_outcome = ((slopes[:, y] - slopes[:, x] @ effects) ** 2 / noise).sum(1)
        statistics = rows * np.array(
            [to_exposure / np.diag(precision), to_outcome / (np.diag(precision) + to_exposure)]
        )
        freedom = np.outer([self.arms, self.pair - self.arms], np.maximum(self.needs[terms].sum(0), 1))
        p_values = chdtrc(freedom, np.maximum(statistics @ self.needs[terms], 0)).max(0)
        errors = np.sqrt(np.outer(np.diag(arm_precision), noise) / rows)
        return effects, errors, p_values

    def earlier(self, members: np.ndarray, baseline: np.ndarray) -> np.ndarray:
        """The set without the members that seem to follow the exposure.

        Conditioning on the exposure or the outcome never separates two covariates that both come before them.
        """
        members = members.copy()
        while (suspects := members & ~baseline).any() and members.sum() > 1:
            links = self.links(members, 0)
            left = np.array([self.links(members, given) for given in (self.arms, self.pair)])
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
            left = np.array([self.pooled_links(members, given)[0] for given in (self.arms, self.pair)])
            vanish = left < np.maximum(POOLED_LEFT * links, POOLED_SLACK * np.sqrt(2 * freedom))
            separated = ((links - left) * vanish * suspects).max(0)
            if separated.max() < POOLED_GAIN:
                break
            members[separated.argmax()] = False
        return ~members

    def unplaced(self, members: np.ndarray) -> np.ndarray:
        """The members with no clear link to the others given the exposure, or given the outcome too."""
        pooled = (self.pooled_links(members, given) for given in (self.arms, self.pair))
        return members & np.any([links < CLEAR_LINKS * np.sqrt(2 * freedom + 1) for links, freedom in pooled], 0)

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
        terms = terms_within(self.needs, members)
        terms = terms[self.needs[terms].sum(1) == 1]  # products belong to no one member
        columns = np.append(np.arange(given), self.pair + terms)
        precision = np.linalg.inv(self.covariance[columns[:, None], columns])[given:, given:]
        return self.needs[terms].nonzero()[1], precision

    def links(self, members: np.ndarray, given: int) -> np.ndarray:
        """The cost of describing each member's partial correlations with the others, given the first few columns."""
        owner, precision = self.partial(members, given)
        squares = self.size * precision**2 / np.outer(np.diag(precision), np.diag(precision))
        costs = np.log1p((squares / PLAIN_LINK) ** 2) * (owner[:, None] != owner)
        return np.bincount(owner, costs.sum(1), len(members))

    def smallest(self, members: np.ndarray, required: np.ndarray) -> np.ndarray:
        """The set without the members that are not tied to both the exposure and the outcome, given the others.

        Many weak confounders can add up, so a member stays if the estimate would drift without it.
        """
        whole, errors, p_values = self.fit(members)
        members, settled = members.copy(), required.copy()
        while (loose := members & ~settled & (p_values > TIE_ALPHA)).any():
            weakest = np.where(loose, p_values, 0).argmax()
            members[weakest] = False
            effects, _, without = self.fit(members)
            if (np.abs(effects - whole) <= MOST_DRIFT * errors).all():
                p_values = without
            else:
                members[weakest] = settled[weakest] = True
        return members
