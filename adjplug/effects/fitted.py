"""One fold's models, without the rows that they were fitted to, for rows that no fold has seen."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from adjplug.data import Name, Table, Terms
from adjplug.data.regression import FEW_LEVELS, Design, Layout, link, whitened


class Features(NamedTuple):
    design: Design
    modifiers: np.ndarray
    inputs: list[np.ndarray]  # of the trees


@dataclass(frozen=True, eq=False)
class Featuring:
    """Makes other rows' features as the models' own were made, on the same scales."""

    layout: Layout
    modifiers: Terms
    units: dict[Name, float]  # of the trees' inputs

    @classmethod
    def of(cls, rows: Table, terms: Terms, design: Design) -> Self:
        units = {name: rows.columns[name].unit for name in terms.bases if rows.columns[name].size <= FEW_LEVELS}
        return cls(design.layout, whitened(rows, terms.only(terms.modifiers)), units)

    def __call__(self, values: dict[Name, np.ndarray], length: int) -> Features:
        lines = [basis(values[name])[: basis.line_width] for name, basis in self.modifiers.bases.items()]
        return Features(
            self.layout(values, length),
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
