"""How each column enters a model. The tests, FAS, the estimate, the formulas and DoWhy's estimators all read this.

A category is its indicators. A number is a line that may bend at knots, which follows curves, steps and cycles alike
and can be written in any formula. A date is a number of days. Two columns may also act through their product.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from adjplug.compiling import compiled
from adjplug.data.columns import Column
from adjplug.data.names import Name
from adjplug.data.sampling import Sampling
from adjplug.data.whitening import whitener


@dataclass(frozen=True, eq=False)
class Basis:
    """One column's features, as a table of their values at each level, or at points between which they are straight."""

    levels: tuple | None = None
    points: np.ndarray = field(default_factory=lambda: np.empty(0))  # a number's lowest value, knots and highest value
    table: np.ndarray | None = None  # a column per feature; None for an indicator of each level but the first
    converted: bool = False  # the frame holds the numbers as dates, text or objects

    @classmethod
    def of(cls, column: Column, sampling: Sampling, knots: Iterable[float] = ()) -> Self:
        """For a number, the first feature is its standard score, and each other rises from 0 to 1 up to a knot."""
        if column.discrete:
            return cls(column.levels)
        known = column.known
        values, sampling = column.values[known] / column.unit, sampling.take(known)
        mean = sampling.mean(values)
        spread = np.sqrt(sampling.mean((values - mean) ** 2)) or 1.0
        low, high = values.min() * column.unit, values.max() * column.unit
        points = np.array([low, *sorted(knot for knot in knots if low < knot < high), high if high > low else low + 1])
        table = np.column_stack([(points / column.unit - mean) / spread, np.tri(len(points), len(points) - 2, -1)])
        return cls(None, points, table, column.converted)

    @property
    def knots(self) -> np.ndarray:
        return self.points[1:-1]

    @property
    def width(self) -> int:
        return len(self.levels or ()) - 1 if self.table is None else self.table.shape[1]

    @property
    def line_width(self) -> int:
        """How many of the first features are left without the bends."""
        return 1 if self.levels is None else self.width

    def __call__(self, values: np.ndarray) -> np.ndarray:
        """A row per feature, from numbers or from codes. A missing value gives zeros."""
        if self.table is None:
            return (values == np.arange(1, self.width + 1, dtype=values.dtype)[:, None]).view(np.int8)
        if self.levels is not None:
            return np.vstack([self.table, np.zeros(self.width)]).T.take(values, axis=1)
        return _interpolate(np.ascontiguousarray(values, float), self.points, np.ascontiguousarray(self.table.T))

    def whitened(self, column: Column, sampling: Sampling) -> Self:
        """The same span in features that are uncorrelated, with mean 0 and variance 1 where the column has a value."""
        if self.levels is not None:  # every row of a level is alike
            weights = np.bincount(column.values[column.known], sampling.weights[column.known], column.size)
            features = self(np.arange(column.size))
            table: Any = features.T
        else:
            weights, features, table = sampling.weights[column.known], self(column.values[column.known]), self.table
        shares = weights / weights.sum()
        mean = features @ shares
        centred = features - mean[:, None]
        rotation = whitener(centred * shares @ centred.T)
        return replace(self, table=(table - mean) @ rotation[:, rotation.any(axis=0)])


@compiled
def places_among(values: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """How many edges lie below each value. Counting runs in vector registers, which a binary search cannot."""
    places = np.zeros(len(values), np.uint32)
    for edge in edges:
        for row in range(len(values)):
            places[row] += values[row] > edge
    return places


@compiled
def _interpolate(values: np.ndarray, points: np.ndarray, heights: np.ndarray) -> np.ndarray:
    """Each row of `heights` as a broken line through the points, which goes straight on past both ends."""
    features = np.empty((len(heights), len(values)))
    pieces, along = places_among(values, points[1:-1]), np.empty(len(values))
    for row in range(len(values)):
        along[row] = (values[row] - points[pieces[row]]) / (points[pieces[row] + 1] - points[pieces[row]])
    for feature in range(len(heights)):
        for row in range(len(values)):
            low, high = heights[feature, pieces[row]], heights[feature, pieces[row] + 1]
            features[feature, row] = 0 if np.isnan(values[row]) else (high - low) * along[row] + low
    return features


@dataclass(frozen=True, eq=False)
class Terms:
    """The terms of a model: each column's basis, and the products that the data shows."""

    bases: Mapping[Name, Basis] = field(default_factory=dict)
    products: tuple[tuple[Name, Name], ...] = ()
    modifiers: tuple[Name, ...] = ()  # the exposure's effect changes with these
    searched: tuple[Name, ...] = ()  # the columns among which even mild curves, and products, were sought

    @property
    def curved(self) -> tuple[Name, ...]:
        return tuple(name for name, basis in self.bases.items() if len(basis.knots))

    @property
    def factors(self) -> tuple[Name, ...]:
        return tuple(dict.fromkeys(name for pair in self.products for name in pair))

    def only(self, names: Collection[Name]) -> Self:
        """The terms that need no other columns."""
        names = dict.fromkeys(names)
        products = tuple(pair for pair in self.products if all(name in names for name in pair))
        bases = {name: self.bases[name] for name in names if name in self.bases}
        modifiers, searched = (
            tuple(name for name in some if name in names) for some in (self.modifiers, self.searched)
        )
        return type(self)(bases, products, modifiers, searched)

    def over(self, columns: Mapping[Name, Column], sampling: Sampling) -> Self:
        """A basis for each of these columns, with the same knots and products, scaled to these rows."""
        knots = {name: basis.knots for name, basis in self.bases.items()}
        bases = {name: Basis.of(column, sampling, knots.get(name, ())) for name, column in columns.items()}
        return replace(self.only(columns), bases=bases)

    def features(self, values: Mapping[Name, np.ndarray]) -> dict[tuple[Name, ...], np.ndarray]:
        """Each term's features, under the columns that it needs."""
        own = {name: basis(values[name]) for name, basis in self.bases.items()}
        lines = {name: own[name][: basis.line_width] for name, basis in self.bases.items()}
        products = [(pair, product(*(lines[name] for name in pair))) for pair in self.products]
        return dict([*(((name,), features) for name, features in own.items()), *products])


def product(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Each feature of one column times each of another."""
    return (left[:, None] * right).reshape(len(left) * len(right), left.shape[1])


def needs(terms: Sequence[Collection[object]], widths: Sequence[int], members: Sequence[object]) -> np.ndarray:
    """Which members each feature needs: a row of booleans per feature."""
    by_term = np.array([[member in term for member in members] for term in terms], bool)
    return by_term.reshape(len(terms), len(members)).repeat(widths, axis=0)


def within(needed: np.ndarray, members: np.ndarray) -> np.ndarray:
    """The features that need nothing outside a set, which is a boolean per member."""
    return np.flatnonzero(~needed[:, ~members].any(axis=1))
