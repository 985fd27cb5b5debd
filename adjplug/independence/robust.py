"""Score tests that uneven spread, heavy tails and rare outcomes do not fool."""

from collections.abc import Sequence

import numpy as np
from scipy.special import chdtrc

from adjplug.data import Basis, Name, Sampling, Table, Terms
from adjplug.data.basis import product
from adjplug.data.regression import FEW_LEVELS, Design
from adjplug.data.thinning import at_most
from adjplug.data.whitening import whitener

MOST_SCORED_ROWS = 60_000
MOST_CROSSED = 100  # features of products
REACH = 4.0  # standard deviations; past it an outlier's product would outweigh all other rows
QUARTILES = np.array([0.25, 0.5, 0.75])


def squared_scores(sums: np.ndarray, seen_variance: np.ndarray, even_variance: np.ndarray) -> np.ndarray:
    """A chi-square on one degree of freedom for each sum of a feature times a residual.

    The rows' own variance allows for uneven spread. Where a feature meets no event it is too small, and the variance
    under an even spread takes over.
    """
    return sums**2 / np.maximum(np.maximum(seen_variance, even_variance), 1e-12)


def score_test(features: np.ndarray, residuals: np.ndarray, sampling: Sampling) -> float:
    """The p-value for uncorrelated features explaining none of these residuals, each of variance one."""
    weighted, squares = features * sampling.weights, features**2 * sampling.squared_weights
    seen = squares @ residuals.T**2
    if sampling.units is not None:
        for at, residual in enumerate(residuals):
            seen[:, at] = np.square(sampling.totals(weighted * residual)).sum(axis=1)
    statistics = squared_scores(weighted @ residuals.T, seen, squares.sum(axis=1)[:, None]).sum(axis=0)
    return float(min(1, len(residuals) * chdtrc(max(len(features), 1), statistics).min(initial=1)))


def standardised(features: np.ndarray, sampling: Sampling) -> np.ndarray:
    """Uncorrelated, with mean 0 and variance 1. Those that earlier ones determine are left out."""
    centred = features - sampling.mean(features)[:, None]
    rotation = whitener(centred * (sampling.weights / sampling.weights.sum()) @ centred.T)
    return rotation[:, rotation.any(axis=0)].T @ centred


def left_by(design: Design, features: np.ndarray, sampling: Sampling) -> np.ndarray:
    """What least squares on the design leaves of each feature."""
    weights, prior = sampling.weights, design.prior(1e-6, 1e-6) / 1e3
    slopes = design.solve(weights, prior, design.precision(weights, prior), design.sums(weights * features))
    return features - design.scores(slopes)


def closer_look(table: Table, terms: Terms, column: Name, given: Sequence[Name]) -> float:
    """A p-value for the outcome not depending on a column: by line, by curve, or in a product with `given[0]`."""
    table = table.only([column, *given])
    rows = at_most(table.where(table.complete([column, table.outcome, *given])), MOST_SCORED_ROWS).as_seen()
    sampling = rows.sampling

    def bent(name: Name) -> Basis:
        knots = () if rows.columns[name].discrete else sampling.quantiles(rows[name], QUARTILES)
        known = terms.bases[name].knots if name in terms.curved else ()
        return Basis.of(rows.columns[name], sampling, known if len(known) > len(knots) else knots)

    bases = {name: bent(name) for name in (*given, column)}
    own = {name: basis(rows[name]) for name, basis in bases.items() if name == column or basis.width < FEW_LEVELS}
    lines = {name: features[: bases[name].line_width].clip(-REACH, REACH) for name, features in own.items()}
    crossed = {name: product(lines[given[0]], lines[name]) for name in lines if given and given[0] in lines}
    crossed.pop(given[0] if given else None, None)
    if sum(map(len, crossed.values())) > MOST_CROSSED:
        crossed = {}
    tested = np.vstack([own[column], *([crossed.pop(column)] if crossed else [])])
    held = Terms({name: bases[name] for name in given}, terms.only(given).products)
    design = Design.of(rows, held).plus(*crossed.values())
    outcome = bent(rows.outcome)(rows[rows.outcome])[: max(rows.columns[rows.outcome].size - 1, 1)].astype(float)
    tested, outcome = (standardised(left_by(design, features, sampling), sampling) for features in (tested, outcome))
    return score_test(tested, outcome, sampling)
