"""Linear and logistic regression on rows, with a normal prior on each slope."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

import numpy as np
from scipy.special import expit

from adjplug.data.basis import Basis, Terms
from adjplug.data.names import Name
from adjplug.data.table import Table

FEW_LEVELS = 24  # a category with more is wide: it has no products, and may be held as sparse indicators
MOST_DENSE_CELLS = 1_000_000  # of a wide category
MANY_FEATURES = 64
INTERCEPT_PRECISION = 0.01
CONVERGED = 0.5  # the gain in log likelihood below which one more Newton step is the last


@dataclass(frozen=True, eq=False)
class Layout:
    """Which features a design has, in what order and on what scales. It holds no rows, so it serves any."""

    dense: Terms = field(default_factory=Terms)
    wide: dict[Name, int] = field(default_factory=dict)  # categories, with their numbers of levels

    @classmethod
    def of(cls, table: Table, terms: Terms) -> Self:
        """The features of `terms`, scaled so that one prior suits all numbers, and another all levels."""
        most_levels = max(FEW_LEVELS, min(4 * FEW_LEVELS, MOST_DENSE_CELLS / table.length))
        sizes = {name: table.columns[name].size for name in terms.bases}
        wide = {name: size for name, size in sizes.items() if size > most_levels}
        narrow = sorted((name for name in sizes if name not in wide), key=lambda name: not sizes[name])
        return cls(scaled(table, terms.only(narrow)), wide)

    @property
    def of_levels(self) -> slice:
        """The dense features that tell levels apart."""
        return slice(1, 1 + sum(basis.width for basis in self.dense.bases.values() if basis.levels))

    def __call__(self, values: Mapping[Name, np.ndarray], length: int) -> "Design":
        from scipy import sparse

        dense = np.vstack([np.ones(length), *self.dense.features(values).values()])
        # A missing value's code, -1, picks the last column, which is empty.
        blocks = [sparse.eye(size, size + 1, format="csc")[:, values[name]] for name, size in self.wide.items()]
        return Design(dense, sparse.vstack(blocks, format="csc") if blocks else None, self)


@dataclass(frozen=True, eq=False)
class Design:
    """A row per feature and a column per row of data. The intercept comes first, and sparse indicators last."""

    dense: np.ndarray
    sparse: Any = None
    layout: Layout = field(default_factory=Layout)  # of the features that came from terms

    @staticmethod
    def of(table: Table, terms: Terms) -> "Design":
        return Layout.of(table, terms)(table.values, table.length)

    def __len__(self) -> int:
        return len(self.dense) + (0 if self.sparse is None else self.sparse.shape[0])

    def plus(self, *features: np.ndarray) -> Self:
        return replace(self, dense=np.vstack([self.dense, *features]))

    def prior(self, numbers: float, levels: float = 0) -> np.ndarray:
        """The prior's precision for each slope: of a standardised number, or of a level's own effect."""
        prior = np.full(len(self), numbers, float)
        prior[0], prior[self.layout.of_levels], prior[len(self.dense) :] = INTERCEPT_PRECISION, levels, levels
        return prior

    def scores(self, slopes: np.ndarray) -> np.ndarray:
        """Here and below, a stack of vectors gives a stack of answers."""
        scores = slopes[..., : len(self.dense)] @ self.dense
        return scores if self.sparse is None else scores + slopes[..., len(self.dense) :] @ self.sparse

    def sums(self, values: np.ndarray) -> np.ndarray:
        """Of each feature times a value per row."""
        sums = values @ self.dense.T
        return sums if self.sparse is None else np.concatenate([sums, values @ self.sparse.T], axis=-1)

    def precision(self, weights: np.ndarray, prior: np.ndarray, rough: bool = False) -> np.ndarray:
        """Of the dense features' slopes. A rough one takes half the time, and serves where Newton's steps repeat."""
        scaled = np.multiply(
            self.dense, np.sqrt(weights), dtype=np.float32 if rough and len(self) > MANY_FEATURES else float
        )
        return scaled @ scaled.T + np.diag(prior[: len(scaled)])

    def solve(self, weights: np.ndarray, prior: np.ndarray, precision: np.ndarray, sums: np.ndarray) -> np.ndarray:
        """The normal equations. With sparse indicators, conjugate gradients spare us the inverse of their square."""
        if self.sparse is None:
            return np.linalg.solve(precision, sums.T).T
        from scipy.sparse.linalg import LinearOperator, cg

        count, shape, weighted = len(self.dense), (len(self), len(self)), self.sparse.multiply(weights).tocsr()
        across, among = np.array([weighted @ feature for feature in self.dense]), weighted @ self.sparse.T
        inverse, diagonal = np.linalg.inv(precision), among.diagonal() + prior[count:]

        def times(slopes: np.ndarray) -> np.ndarray:
            dense, levels = slopes[:count], slopes[count:]
            return np.append(
                precision @ dense + across @ levels, dense @ across + among @ levels + prior[count:] * levels
            )

        system = LinearOperator(shape, times, dtype=float)
        guess = LinearOperator(shape, lambda left: np.append(inverse @ left[:count], left[count:] / diagonal))
        return np.apply_along_axis(lambda one: cg(system, one, M=guess, rtol=1e-7, maxiter=500)[0], -1, sums)


class Fit(NamedTuple):
    slopes: np.ndarray
    precision: np.ndarray  # of the dense slopes
    errors: np.ndarray  # each row's residual times its weight
    information: np.ndarray  # each row's weight in the precision


def regress(
    design: Design,
    response: np.ndarray,
    weights: np.ndarray,
    prior: np.ndarray,
    logistic: bool,
    start: np.ndarray | None = None,
) -> Fit:
    """The most probable slopes, by Newton's method."""
    slopes = np.zeros(len(design)) if start is None else start
    for _ in range(40):
        fitted, gain = link(design.scores(slopes), logistic)
        information, errors = weights * gain, weights * (response - fitted)
        precision, gradient = design.precision(information, prior, logistic), design.sums(errors) - prior * slopes
        step = design.solve(information, prior, precision, gradient)
        change = design.scores(step)
        if logistic:  # a long step can overshoot where the curve is flat
            shrink = 1 / max(1, np.sqrt(weights @ change**2 / max(weights.sum(), 1)) / 2)
            step, change = step * shrink, change * shrink
        slopes = slopes + step
        if not logistic or step @ gradient < CONVERGED:
            break
    return Fit(slopes, precision, errors - information * change, information)


def without_rows(design: Design, fit: Fit, prior: np.ndarray, rows: slice) -> np.ndarray:
    """The slopes had these rows been left out: exactly for least squares, and otherwise by one Newton step."""
    information, errors = fit.information.copy(), np.zeros_like(fit.errors)
    information[rows], errors[rows] = 0, fit.errors[rows]
    precision = fit.precision - Design(design.dense[:, rows]).precision(fit.information[rows], 0 * prior)
    return fit.slopes - design.solve(information, prior, precision, design.sums(errors))


def link(scores: np.ndarray, logistic: bool) -> tuple[np.ndarray, np.ndarray | float]:
    """The mean at these scores, and how fast it rises with them."""
    if not logistic:
        return scores, 1.0
    mean = expit(scores)
    return mean, mean * (1 - mean)


def whitened(table: Table, terms: Terms) -> Terms:
    bases = {name: basis.whitened(table.columns[name], table.sampling) for name, basis in terms.bases.items()}
    return replace(terms, bases=bases)


def scaled(table: Table, terms: Terms) -> Terms:
    """The same terms, in features that depend on neither a number's units nor the order of a category's levels."""
    numbers = whitened(table, terms.only([name for name, basis in terms.bases.items() if basis.levels is None])).bases
    return replace(terms, bases={name: numbers.get(name) or evenly(basis) for name, basis in terms.bases.items()})


def evenly(basis: Basis) -> Basis:
    """Helmert's contrasts, under which a prior treats every level alike."""
    steps = np.arange(1, basis.width + 1)
    contrasts = np.tri(basis.width, basis.width + 1).T - np.eye(basis.width + 1, basis.width, -1) * steps
    return replace(basis, table=contrasts / np.sqrt(steps * (steps + 1)))
