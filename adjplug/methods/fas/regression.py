"""Algorithm 2's predictions for continuous or many covariates: a regression per arm, averaged over the population.

The regression is linear for a continuous outcome, and logistic for each level of a categorical one. An estimate's
posterior is normal, with the covariance of its influence function, which does not assume that the model is right.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from adjplug.data import Name
from adjplug.methods.fas.design import Design, terms_within
from adjplug.methods.fas.outcomes import Counts, Means, Results
from adjplug.methods.fas.rows import Rows
from adjplug.methods.fas.selection import Selection

DRAWS = 256
SLOPE_PRECISION = 0.5  # of the prior on a standardised slope
INTERCEPT_PRECISION = 0.01
CONVERGED = 0.5  # the gain in log likelihood below which one more Newton step is the last


@dataclass(eq=False)
class Part:
    """One response in one arm of one population."""

    rows: slice
    response: np.ndarray
    weights: np.ndarray  # scaled to add up to the effective number of rows
    logistic: bool
    start: tuple[np.ndarray, np.ndarray] | None = None  # the coefficients and precision with every term

    def fit(self, columns: np.ndarray, terms: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The coefficients of these terms, whose columns are rows here; their precision; and the weighted residuals."""
        columns = columns[:, self.rows]
        penalty = prior_precision(terms)
        slopes = np.zeros(len(terms))
        if self.start is not None:  # the best stand-in, among these terms, for the fit with all of them
            whole, precision = self.start
            slopes = np.linalg.solve(precision[terms[:, None], terms], precision[terms] @ whole)
        for _ in range(40):
            fitted, slope = link(slopes @ columns, self.logistic)
            scaled = columns * np.sqrt(self.weights * slope)
            precision = scaled @ scaled.T + np.diag(penalty)
            errors = self.weights * (self.response - fitted)
            gradient = columns @ errors - penalty * slopes
            step = np.linalg.solve(precision, gradient)
            change = step @ columns
            if self.logistic:  # a long step can overshoot where the curve is flat
                shrink = 1 / max(1, np.sqrt(self.weights @ change**2 / max(self.weights.sum(), 1)) / 2)
                step, change = step * shrink, change * shrink
            slopes = slopes + step
            if not self.logistic or step @ gradient < CONVERGED:
                break
        return slopes, precision, errors - self.weights * slope * change


def prior_precision(terms: np.ndarray) -> np.ndarray:
    return np.where(terms == 0, INTERCEPT_PRECISION, SLOPE_PRECISION)


def link(scores: np.ndarray, logistic: bool) -> tuple[np.ndarray, np.ndarray | float]:
    """The mean at these scores, and its slope."""
    if not logistic:
        return scores, 1.0
    mean = expit(scores)
    return mean, mean * (1 - mean)


class Regression:
    """Rows are sorted by arm. `columns` has a row per term, the intercept first."""

    def __init__(self, rows: Rows, design: Design, selections: Sequence[Selection], results: Results) -> None:
        self.design, self.names, self.results = design, list(design.bases), results
        exposure = rows.table.exposure
        self.rows = rows = rows.where(np.argsort(rows[exposure], kind="stable"))
        columns, needs = design(rows, len(rows.index))
        self.columns = np.vstack([np.ones(len(columns)), columns.T])
        self.needs = np.vstack([np.zeros(len(self.names), bool), needs])
        levels = rows.levels(rows.table.outcome)
        responses = rows.responses[:, 1:] if levels == 2 else rows.responses
        populations = [rows.weights, *(selection.weights(rows) for selection in selections)]
        self.shares = [weights / weights.sum() for weights in populations]
        self.parts = []
        for shares in self.shares:
            parts = []
            for arm in results.arms:
                inside = slice(*np.searchsorted(rows[exposure], [arm, arm + 1]))
                weights = shares[inside]
                weights = weights * weights.sum() / (weights**2 @ (1 / rows.counts[inside]) + 1e-300)
                parts += [Part(inside, response[inside], weights, levels > 0) for response in responses.T]
            for part in parts:
                part.start = part.fit(self.columns, np.arange(len(self.columns)))[:2]
            self.parts.append(parts)

    def predict(self, members: np.ndarray, noise: np.ndarray) -> np.ndarray:
        """Draws of one set's estimates, made from standard normal `noise`: (draw, population, arm, level)."""
        terms = terms_within(self.needs, members)
        columns = self.columns[terms]
        means, influences, unseen = [], [], []
        for shares, parts in zip(self.shares, self.parts, strict=True):
            for part in parts:
                slopes, precision, errors = part.fit(columns, terms)
                fitted, slope = link(slopes @ columns, part.logistic)
                means.append(shares @ fitted)
                sensitivity = np.linalg.solve(precision, columns @ (shares * slope))
                influence = shares * (fitted - means[-1])
                influence[part.rows] += sensitivity @ columns[:, part.rows] * errors
                influences.append(influence)
                # Where an arm has no rows, the slopes are only as sure as their prior.
                unseen.append(prior_precision(terms) @ sensitivity**2)
        scaled = np.array(influences) / np.sqrt(self.rows.counts)
        variances, directions = np.linalg.eigh(scaled @ scaled.T + np.diag(unseen))
        draws = means + noise @ (directions * np.sqrt(np.maximum(variances, 0))) @ directions.T
        return as_outcome(draws.reshape(len(noise), len(self.shares), len(self.results.arms), -1), self.results.scale)

    def noise(self, rng: np.random.Generator) -> np.ndarray:
        half = rng.standard_normal((DRAWS // 2, sum(map(len, self.parts))))
        return np.vstack([half, -half]) / np.sqrt(np.mean(half**2, axis=0))

    def conditional(self, names: Sequence[Name]) -> "ConditionalCurve":
        terms = terms_within(self.needs, np.array([name in names for name in self.names], bool))
        slopes = np.array([part.fit(self.columns[terms], terms)[0] for part in self.parts[0]])
        return ConditionalCurve(
            self.design.only(names), slopes.reshape(len(self.results.arms), -1, len(terms)), self.results.scale
        )


def as_outcome(responses: np.ndarray, scale: Counts | Means) -> np.ndarray:
    """Fitted responses as shares of the outcome's levels, or in a continuous outcome's own units."""
    if isinstance(scale, Means):
        return scale.decode(responses)
    shares = np.clip(responses, 1e-9, 1 - 1e-9)
    return np.concatenate([1 - shares, shares], -1) if shares.shape[-1] == 1 else shares / shares.sum(-1, keepdims=True)


@dataclass(frozen=True, eq=False)
class ConditionalCurve:
    """P(outcome | exposure, set), or the outcome's mean, from the regression on the set's columns."""

    design: Design
    slopes: np.ndarray  # (arm, response, term)
    scale: Counts | Means

    def __call__(self, values: Mapping[Name, np.ndarray], length: int) -> np.ndarray:
        scores = self.slopes[..., 0] + np.einsum("nt,art->nar", self.design(values, length)[0], self.slopes[..., 1:])
        return as_outcome(link(scores, isinstance(self.scale, Counts))[0], self.scale)
