"""Algorithm 2's predictions for continuous or many covariates: a regression per arm, averaged over the population.

The regression is linear for a continuous outcome, and logistic for each level of a categorical one. An estimate's
posterior is normal, with the covariance of its influence function, which does not assume that the model is right.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import compress

import numpy as np

from adjplug.data import Basis, Name, Table, Terms
from adjplug.data.basis import needs, within
from adjplug.data.counts import crosstab
from adjplug.data.regression import FEW_LEVELS, Design, Fit, link, regress, whitened
from adjplug.methods.fas.outcomes import Counts, Means, Results
from adjplug.methods.fas.scoring import root
from adjplug.methods.fas.strata import empty_strata

REGRESSION_DRAWS = 256
UNSEEN_SPREAD = 0.5  # by which an arm's mean may differ from its curve where it has no rows, in standard deviations
USUAL_REACH = 4.0  # of a standardised feature
SLOPE_PRECISION = 0.5  # of the prior on a standardised slope


def for_regression(rows: Table, terms: Terms, names: Sequence[Name]) -> Terms:
    """These columns' terms, whitened. A wide category becomes its levels' shares of the arms.

    Those are a balancing score, so they can stand in for indicators, which in one arm would often have no rows.
    """
    terms = terms.over({name: rows.columns[name] for name in names}, rows.sampling)
    bases = dict(terms.bases)
    for name in (name for name in names if rows.columns[name].size > FEW_LEVELS):
        sizes = crosstab(rows[name], rows.columns[name].size, rows.columns[rows.exposure], rows.sampling)
        bases[name] = Basis(bases[name].levels, table=sizes[:, 1:] / np.maximum(sizes.sum(1, keepdims=True), 1))
    return whitened(rows, replace(terms, bases=bases))


@dataclass(eq=False)
class Part:
    """One response in one arm of one population."""

    rows: slice
    response: np.ndarray
    weights: np.ndarray  # scaled to add up to the effective number of rows
    logistic: bool
    prior: np.ndarray  # the precision of each feature's slope
    whole: Fit | None = None  # with every feature

    def fit(self, features: np.ndarray, kept: np.ndarray) -> Fit:
        """`features` are those whose numbers are `kept`."""
        design, start = Design(features[:, self.rows]), None
        if self.whole is not None:  # the best stand-in, among these features, for the fit with all of them
            precision = self.whole.precision[kept]
            start = np.linalg.solve(precision[:, kept], precision @ self.whole.slopes)
        return regress(design, self.response, self.weights, self.prior[kept], self.logistic, start)


class Regression:
    """Rows are sorted by arm. `features` has a row per feature, the intercept first."""

    def __init__(self, rows: Table, terms: Terms, shares: np.ndarray, results: Results) -> None:
        """`shares` holds each row's share of each population."""
        self.terms, self.names, self.results = terms, list(terms.bases), results
        by_arm = np.argsort(rows[rows.exposure], kind="stable")
        self.rows = rows = rows.where(by_arm)
        blocks = {(): np.ones((1, rows.length))} | terms.features(rows.values)
        self.features = np.vstack(list(blocks.values()))
        self.needs = needs(list(blocks), list(map(len, blocks.values())), self.names)
        # A feature of a few rows is huge once standardised, and its slope is the smaller for it.
        reach = np.maximum(np.abs(self.features).max(1) / USUAL_REACH, 1)
        self.prior = Design(self.features).prior(SLOPE_PRECISION) * reach**2
        self.shares = shares.take(by_arm, axis=1)
        self.parts = [[part for arm in results.arms for part in self._parts(one, arm)] for one in self.shares]
        outcome, self.lacking = rows.columns[rows.outcome], cache(self._lacking)
        responses = outcome.responses()[int(outcome.size == 2) :]
        self.variances = rows.sampling.mean(responses**2) - rows.sampling.mean(responses) ** 2

    def _parts(self, shares: np.ndarray, arm: int) -> list[Part]:
        rows, outcome = self.rows, self.rows.columns[self.rows.outcome]
        inside = slice(*np.searchsorted(rows[rows.exposure], [arm, arm + 1]))
        weights = shares[inside]
        weights = weights * weights.sum() / (weights**2 @ (1 / rows.sampling.counts[inside]) + 1e-300)
        responses = outcome.responses()[int(outcome.size == 2) :, inside]  # one of two levels tells the other
        parts = [Part(inside, response, weights, outcome.discrete, self.prior) for response in responses]
        return [replace(part, whole=part.fit(self.features, np.arange(len(self.features)))) for part in parts]

    def predict(self, members: np.ndarray, noise: np.ndarray) -> np.ndarray:
        """Draws of one set's estimates, made from standard normal `noise`: (draw, population, arm, level)."""
        kept = within(self.needs, members)
        features = self.features[kept]
        pairs = ((shares, part) for shares, parts in zip(self.shares, self.parts, strict=True) for part in parts)
        means, influences, unseen = zip(*(self._mean(features, kept, *pair) for pair in pairs), strict=True)
        covariance = self.rows.sampling.covariance(np.array(influences) / self.shares[0])
        draws = means + noise @ root(covariance + np.diag(unseen + self.extrapolation(members).ravel()))
        return as_outcome(draws.reshape(len(noise), len(self.shares), len(self.results.arms), -1), self.results.scale)

    def extrapolation(self, members: np.ndarray) -> np.ndarray:
        """The variance that people add who are unlike anyone in an arm: (population, arm, response).

        A curve carried that far is a guess, however well it fits where the arm has rows.
        """
        lacking = np.zeros((len(self.results.arms), self.rows.length), bool)
        for name in compress(self.names, members):
            lacking |= self.lacking(name)
        return (UNSEEN_SPREAD * self.shares @ lacking.T)[..., None] ** 2 * self.variances

    def _lacking(self, name: Name) -> np.ndarray:
        return np.array([empty_strata(self.rows, [name], [arm], jointly=False)[1] for arm in self.results.arms])

    @staticmethod
    def _mean(
        features: np.ndarray, kept: np.ndarray, shares: np.ndarray, part: Part
    ) -> tuple[float, np.ndarray, float]:
        """The part's mean over a population, each row's influence on it, and the variance that the prior leaves it."""
        slopes, precision, errors, _ = part.fit(features, kept)
        fitted, gain = link(slopes @ features, part.logistic)
        mean, sensitivity = shares @ fitted, np.linalg.solve(precision, features @ (shares * gain))
        influence = shares * (fitted - mean)
        influence[part.rows] += sensitivity @ features[:, part.rows] * errors
        # Where an arm has no rows, the slopes are only as sure as their prior.
        return mean, influence, part.prior[kept] @ sensitivity**2

    def noise(self, rng: np.random.Generator) -> np.ndarray:
        half = rng.standard_normal((REGRESSION_DRAWS // 2, sum(map(len, self.parts))))
        return np.vstack([half, -half]) / np.sqrt(np.mean(half**2, axis=0))

    def conditional(self, names: Sequence[Name]) -> "ConditionalCurve":
        kept = within(self.needs, np.array([name in names for name in self.names], bool))
        slopes = np.array([part.fit(self.features[kept], kept).slopes for part in self.parts[0]])
        slopes = slopes.reshape(len(self.results.arms), -1, len(kept))
        return ConditionalCurve(self.terms.only(names), slopes, self.results.scale)


def as_outcome(responses: np.ndarray, scale: Counts | Means) -> np.ndarray:
    """Fitted responses as shares of the outcome's levels, or in a continuous outcome's own units."""
    if isinstance(scale, Means):
        return scale.decode(responses)
    shares = np.clip(responses, 1e-9, 1 - 1e-9)
    return np.concatenate([1 - shares, shares], -1) if shares.shape[-1] == 1 else shares / shares.sum(-1, keepdims=True)


@dataclass(frozen=True, eq=False)
class ConditionalCurve:
    """P(outcome | exposure, set), or the outcome's mean, from the regression on the set's columns."""

    terms: Terms
    slopes: np.ndarray  # (arm, response, feature)
    scale: Counts | Means

    def __call__(self, values: Mapping[Name, np.ndarray], length: int) -> np.ndarray:
        features = np.vstack([np.ones(length), *self.terms.features(values).values()])
        scores = np.einsum("fn,arf->nar", features, self.slopes)
        return as_outcome(link(scores, isinstance(self.scale, Counts))[0], self.scale)
