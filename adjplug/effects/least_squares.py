"""The least-squares effect for any subset of some covariates, all from one matrix of covariances.

It is far quicker than the estimate that users get, and tells whether a member changes the answer.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc

from adjplug.data import Covariances
from adjplug.data.basis import needs, within
from adjplug.data.incomplete import joint_covariance

RIDGE = 1e-7
TIE_ALPHA = 1e-3


class Slopes(NamedTuple):
    """The exposure's slopes, in standard deviations: a row per feature of it, a column per feature of the outcome."""

    effects: np.ndarray
    errors: np.ndarray
    p_values: np.ndarray  # for each member, of the weaker of its ties to the exposure and to the outcome

    def drift(self, other: "Slopes") -> float:
        """How far the other estimate is from this one, in this one's standard errors."""
        return float(np.max(np.abs(other.effects - self.effects) / self.errors))


def condensed_covariance(covariances: Covariances, terms: Sequence[int]) -> tuple[np.ndarray, list[int], list[int]]:
    """As `Covariances.condensed`, for the pair and then other terms. Gaps, or a wide pair, keep every feature."""
    encoding = covariances.encoding
    if all(encoding.gaps[term] is None for term in terms) and encoding.dominant(terms) in terms[2:]:
        return covariances.condensed(terms)
    return joint_covariance(covariances, terms), [encoding.widths[term] for term in terms], [0] * len(terms)


class LeastSquares:
    """A set is a boolean per covariate. In `covariance`, the exposure's features come first, then the outcome's."""

    def __init__(self, covariances: Covariances, covariates: Sequence[int], most_rows: float = np.inf) -> None:
        encoding, (x, y) = covariances.encoding, covariances.encoding.table.pair
        terms = encoding.with_products(covariates)
        factors = [encoding.factors.get(term, [term]) for term in terms]
        covariance, widths, idle = condensed_covariance(covariances, [x, y, *terms])
        varies = covariance.diagonal() > 0.5  # a level can lack rows, and a bend can repeat a line
        self.exposure_end, self.pair_end = (int(varies[: sum(widths[:ends])].sum()) for ends in (1, 2))
        self.needs = needs(factors, widths[2:], covariates)[varies[sum(widths[:2]) :]]
        self.idle = np.array(idle[2:]) @ needs(factors, [1] * len(terms), covariates)  # each member's lost features
        self.covariance = covariance[np.ix_(varies, varies)] + RIDGE * np.eye(varies.sum())
        self.size = min(covariances.size, most_rows)
        self.share = covariances.effective_size / covariances.size

    def fit(self, members: np.ndarray) -> Slopes:
        features = within(self.needs, members)
        x, y, z = slice(self.exposure_end), slice(self.exposure_end, self.pair_end), self.pair_end + features
        spent = self.pair_end + len(features) + self.idle @ members
        pair, rows = slice(self.pair_end), max(self.size - spent, 1) * self.share
        precision = np.linalg.inv(self.covariance[z[:, None], z])
        slopes = precision @ self.covariance[z, pair]  # of the pair on the set
        left = self.covariance[pair, pair] - self.covariance[pair, z] @ slopes
        exposure_precision = np.linalg.inv(left[x, x])
        effects = exposure_precision @ left[x, y]
        noise = np.maximum(np.diag(left[y, y] - left[y, x] @ effects), RIDGE)
        errors = np.sqrt(np.outer(np.diag(exposure_precision), noise) / rows)

        # Wald's statistics for each feature, added up over each member's.
        to_exposure = ((slopes[:, x] @ exposure_precision) * slopes[:, x]).sum(1)
        to_outcome = ((slopes[:, y] - slopes[:, x] @ effects) ** 2 / noise).sum(1)
        shares = np.array([to_exposure / np.diag(precision), to_outcome / (np.diag(precision) + to_exposure)])
        freedom = np.outer(effects.shape, np.maximum(self.needs[features].sum(0) + self.idle * members, 1))
        return Slopes(effects, errors, chdtrc(freedom, np.maximum(rows * shares @ self.needs[features], 0)).max(0))

    def smallest(self, members: np.ndarray, required: np.ndarray, most_drift: float) -> np.ndarray:
        """The set without the members that are not tied to both the exposure and the outcome, given the others.

        Many weak confounders can add up, so a member stays if the estimate would drift without it.
        """
        whole = self.fit(members)
        members, settled, p_values = members.copy(), required.copy(), whole.p_values
        while (loose := members & ~settled & (p_values > TIE_ALPHA)).any():
            weakest = np.where(loose, p_values, 0).argmax()
            members[weakest] = False
            if whole.drift(without := self.fit(members)) <= most_drift:
                p_values = without.p_values
            else:
                members[weakest] = settled[weakest] = True
        return members
