"""One fold's models, without the rows that they were fitted to, for rows that no fold has seen."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from adjplug.data import Name, Table, Terms
from adjplug.data.regression import FEW_LEVELS, Design, link, scaled, whitened


class Features(NamedTuple):
    design: Design
    modifiers: np.ndarray
    inputs: list[np.ndarray]  # of the trees


@dataclass(frozen=True, eq=False)
class Featuring:
    """Makes other rows' features as the models' own were made, on the same scales."""

    dense: Terms
    wide: dict[Name, int]  # categories, with their numbers of levels
    modifiers: Terms
    units: dict[Name, float]  # of the trees' inputs

    @classmethod
    def of(cls, rows: Table, terms: Terms, design: Design) -> Self:
        sizes = {name: rows.columns[name].size for name in terms.bases}
        largest = np.sort([*sizes.values()])[::-1]
        sparse = largest[np.cumsum(largest) <= len(design) - len(design.dense)]
        wide = {name: size for name, size in sizes.items() if size and size in sparse}
        narrow = sorted((name for name in sizes if name not in wide), key=lambda name: not sizes[name])
        units = {name: rows.columns[name].unit for name, size in sizes.items() if size <= FEW_LEVELS}
        return cls(scaled(rows, terms.only(narrow)), wide, whitened(rows, terms.only(terms.modifiers)), units)

    def __call__(self, values: dict[Name, np.ndarray], length: int) -> Features:
        from scipy import sparse

        blocks = [sparse.eye(size, format="csc")[:, values[name]] for name, size in self.wide.items()]
        dense = np.vstack([np.ones(length), *self.dense.features(values).values()])
        lines = [basis(values[name])[: basis.line_width] for name, basis in self.modifiers.bases.items()]
        return Features(
            Design(dense, sparse.vstack(blocks, format="csc") if blocks else None),
            np.vstack([np.ones(length), *lines]),
            [values[name] / unit for name, unit in self.units.items()],
        )


@dataclass(frozen=True, eq=False)
class Fitted:
    """A regression, the trees that take up what it leaves, and the line that tempers their sum."""

    slopes: np.ndarray
    logistic: bool
    trees: Any  # LightGBM's
    bounds: tuple[float, float]  # of the regression's scores
    line: tuple[float, float] = (0.0, 1.0)

    def __call__(self, design: Design, inputs: list[np.ndarray]) -> np.ndarray:
        scores = design.scores(self.slopes).clip(*self.bounds)
        if self.trees is not None:
            scores += self.trees.predict(np.column_stack(inputs), raw_score=True)
        return link(self.line[0] + self.line[1] * scores, self.logistic)[0]
