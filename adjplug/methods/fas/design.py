"""Covariates as columns of numbers, for tests of association and for regressions."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations, compress
from typing import Self

import numpy as np
from scipy.special import chdtrc

from adjplug.data import Name
from adjplug.methods.fas.rows import Rows

MOST_INDICATORS = 24
KNOTS = (0.05, 0.275, 0.5, 0.725, 0.95)  # quantiles
TERM_ALPHA = 1e-3
MOST_INTERACTING = 12  # covariates whose products are tried
MOST_PRODUCTS = 40  # columns
RIDGE = 1e-7


@dataclass(frozen=True, eq=False)
class Basis:
    """One covariate as uncorrelated columns of variance 1. A missing value gets the means, which are 0."""

    lookup: np.ndarray | None  # for categories, a row per level
    knots: np.ndarray  # for numbers, those of a natural cubic spline whose first column is the straight line
    centre: np.ndarray
    rotation: np.ndarray

    def raw(self, values: np.ndarray) -> np.ndarray:
        if self.lookup is not None:
            return self.lookup[values]
        knots = (self.knots - self.knots[0]) / (self.knots[-1] - self.knots[0])
        line = (values - self.knots[0]) / (self.knots[-1] - self.knots[0])
        beyond = np.maximum(line - knots[:, None], 0)
        beyond *= beyond * beyond
        cubics = (beyond[:-1] - beyond[-1]) / (1 - knots[:-1, None])
        return np.vstack([line, cubics[:-1] - cubics[-1]]).T

    def __call__(self, values: np.ndarray) -> np.ndarray:
        columns = (self.raw(values) - self.centre) @ self.rotation
        columns[np.isnan(values) if self.lookup is None else values < 0] = 0
        return columns

    def straight(self) -> Self:
        return self if self.lookup is not None else replace(self, rotation=self.rotation[:, :1])


def fit_basis(rows: Rows, name: Name) -> Basis:
    known = rows.known(name)
    values, counts, levels = rows[name][known], rows.counts[known], rows.levels(name)
    lookup, knots = None, np.array([0.0, 1.0])
    if levels > MOST_INDICATORS:
        # A level's share of each arm is a balancing score, so it can stand in for the level's indicator.
        sizes = np.stack([np.bincount(values, counts * arm, levels) for arm in rows.in_arm[known].T], axis=1)
        lookup = sizes[:, 1:] / np.maximum(sizes.sum(1, keepdims=True), 1)
    elif levels:
        lookup = np.eye(levels)[:, 1:]
    elif len(values) and values.min() < values.max():
        knots = np.unique(np.quantile(values, KNOTS, weights=counts, method="inverted_cdf")).astype(float)
        knots = knots if len(knots) > 2 else np.array([values.min(), values.max()], float)
    basis = Basis(lookup, knots, np.empty(0), np.empty(0))
    raw, shares = basis.raw(values), counts / max(counts.sum(), 1)
    centre = shares @ raw
    raw = raw - centre
    return replace(basis, centre=centre, rotation=whitening((raw.T * counts) @ raw / rows.counts.sum()))


def whitening(covariance: np.ndarray) -> np.ndarray:
    """Gram-Schmidt in the columns' order, leaving out those that earlier ones determine."""
    rotation = np.empty((len(covariance), 0))
    for column, unit in enumerate(np.eye(len(covariance))):
        direction = unit - rotation @ (rotation.T @ covariance[column])
        variance = direction @ covariance @ direction
        if variance > max(1e-9 * covariance[column, column], 1e-20):
            rotation = np.column_stack([rotation, direction / np.sqrt(variance)])
    return rotation


def residuals(columns: np.ndarray, given: np.ndarray, counts: np.ndarray) -> np.ndarray:
    weighted = given.T * (counts / counts.sum())
    return columns - given @ np.linalg.solve(weighted @ given + RIDGE * np.eye(len(weighted)), weighted @ columns)


def standardised(columns: np.ndarray, counts: np.ndarray) -> np.ndarray:
    shares = counts / counts.sum()
    columns = columns - shares @ columns
    return columns @ whitening((columns.T * shares) @ columns)


def association(columns: np.ndarray, targets: np.ndarray, counts: np.ndarray) -> float:
    """The p-value of a score test. Its variance is the rows' own, so rare outcomes and outliers do not fool it."""
    sums = (columns.T * counts) @ targets
    variances = np.maximum((columns.T**2 * counts) @ targets**2, 1e-12)
    return float(chdtrc(sums.size, np.sum(sums**2 / variances))) if sums.size else 1.0


@dataclass(frozen=True, eq=False)
class Design:
    """The terms that a regression may use: each covariate's basis, and products of pairs."""

    bases: dict[Name, Basis]
    products: tuple[tuple[Name, Name], ...] = ()

    def __call__(self, values: Mapping[Name, np.ndarray] | Rows, length: int) -> tuple[np.ndarray, np.ndarray]:
        """The columns, and for each of them which covariates it needs."""
        terms = {(name,): basis(values[name]) for name, basis in self.bases.items()}
        products = {pair: self.product(*pair, terms) for pair in self.products}
        blocks = [*terms.items(), *products.items()]
        needs = [[name in term for name in self.bases] for term, block in blocks for _ in block.T]
        columns = np.vstack([np.empty((0, length)), *(block.T for _, block in blocks)]).T
        return columns, np.array(needs, bool).reshape(len(needs), len(self.bases))

    def product(self, a: Name, b: Name, terms: Mapping[tuple[Name], np.ndarray]) -> np.ndarray:
        left, right = (terms[name,][:, : self.bases[name].straight().rotation.shape[1]] for name in (a, b))
        return (left[:, :, None] * right[:, None]).reshape(len(left), -1)

    @property
    def curved(self) -> tuple[Name, ...]:
        return tuple(name for name, basis in self.bases.items() if basis.lookup is None and basis.rotation.shape[1] > 1)

    def only(self, names: Sequence[Name]) -> Self:
        products = tuple(pair for pair in self.products if set(pair) <= set(names))
        return type(self)({name: self.bases[name] for name in names}, products)


def terms_within(needs: np.ndarray, members: np.ndarray) -> np.ndarray:
    """The columns of a design that need no covariate outside the set."""
    return np.flatnonzero(~needs[:, ~members].any(1))


def fit_design(rows: Rows, bases: Mapping[Name, Basis]) -> Design:
    """Straight lines and indicators, with the curves and products that the outcome shows."""
    straight = Design({name: basis.straight() for name, basis in bases.items()})
    columns, needs = straight(rows, len(rows.index))
    given = np.hstack([rows.in_arm, columns])
    unexplained = standardised(residuals(rows.responses, given, rows.counts), rows.counts)
    terms = {(name,): columns[:, needs[:, j]] for j, name in enumerate(bases)}
    # A curve can be in one arm alone, as when the exposure's effect varies.
    by_arm = (rows.in_arm[:, :, None] * unexplained[:, None]).reshape(len(given), -1)

    def p_value(block: np.ndarray) -> float:
        return min(association(block, unexplained, rows.counts), association(block, by_arm, rows.counts))

    chosen = dict(straight.bases)
    for name, basis in bases.items():
        if basis.lookup is None and p_value(basis(rows[name])[:, 1:]) < TERM_ALPHA:
            chosen[name] = basis

    targets = standardised(np.hstack([rows.in_arm, rows.responses]), rows.counts)
    strength = {name: np.sum(((terms[name,].T * rows.counts) @ targets) ** 2) for name in bases}
    strongest = sorted(bases, key=strength.__getitem__, reverse=True)[:MOST_INTERACTING]
    widths = {(a, b): terms[a,].shape[1] * terms[b,].shape[1] for a, b in combinations(strongest, 2)}
    p_values = {}
    for pair in (pair for pair, width in widths.items() if width <= MOST_PRODUCTS):
        block = straight.product(*pair, terms)
        p_values[pair] = p_value(block - np.average(block, 0, rows.counts)) * len(strongest)
    shown = sorted((pair for pair, p in p_values.items() if p < TERM_ALPHA), key=p_values.__getitem__)
    fitting = np.cumsum([widths[pair] for pair in shown]) <= MOST_PRODUCTS
    return Design(chosen, tuple(compress(shown, fitting)))
