"""Columns as rows of numbers ("features"): a number is itself, and a category is one indicator per level but one."""

from collections.abc import Collection, Iterable, Iterator, Sequence

import numpy as np

from adjplug.data.columns import Column
from adjplug.data.table import Table

CHUNK_ROWS = 16_384
CHUNK_CELLS = 2**22
CURVE_WIDTH = 2
CURVE_REACH = 4.0  # standard deviations; past it an outlier's square would outweigh all other rows


class Encoding:
    """The features of numbered columns. A `curved` number also gets the two features of `curves`."""

    def __init__(self, columns: Sequence[Column], weights: np.ndarray | None, curved: Collection[int] = ()) -> None:
        self.columns, self.weights, self.curved = columns, weights, frozenset(curved)
        self.widths = [len(column.levels) - 1 if column.levels else 1 for column in columns]
        for index in self.curved:
            self.widths[index] += CURVE_WIDTH
        self.starts = np.cumsum([0, *self.widths]).tolist()
        self.owners = np.repeat(np.arange(len(columns)), self.widths)
        self.length = len(columns[0].values)
        self._scales: dict[int, tuple[float, float]] = {}

    @classmethod
    def of(cls, table: Table) -> "Encoding":
        return cls(list(table.columns.values()), table.weights)

    def with_curves(self, curved: Iterable[int]) -> "Encoding":
        """The same columns, with these curved too."""
        other = Encoding(self.columns, self.weights, self.curved.union(curved))
        other._scales = self._scales
        return other

    def features(self, indices: Sequence[int]) -> np.ndarray:
        """The numbers of these columns' features."""
        if len(self.owners) == len(self.columns):
            return np.array(indices, np.intp)
        return np.array([f for i in indices for f in range(self.starts[i], self.starts[i + 1])], np.intp)

    def width(self, indices: Sequence[int]) -> int:
        return sum(map(self.widths.__getitem__, indices))

    def chunks(self, width: int) -> Iterator[slice]:
        """Runs of rows so short that `width` features of them take little memory."""
        step = min(CHUNK_ROWS, max(256, CHUNK_CELLS // width))
        return (slice(start, min(start + step, self.length)) for start in range(0, self.length, step))

    def encode(self, indices: Sequence[int], rows: slice, out: np.ndarray | None = None) -> np.ndarray:
        """A row per feature, near zero but not centred. A missing value gives zeros."""
        if out is None:
            out = np.empty((self.width(indices), rows.stop - rows.start))
        at = 0
        for index in indices:
            column, width = self.columns[index], self.widths[index]
            values, block = column.values[rows], out[at : at + width]
            if column.levels:
                block[:] = (values == np.arange(1, width + 1, dtype=values.dtype)[:, None]).view(np.int8)
            elif width == 1 and column.missing is None and column.unit == 1:
                np.subtract(values, column.values[0], out=block[0], dtype=float)
            else:
                block[0] = self.standardised(index, rows)
                if width > 1:
                    curves(block[0], out=block[1:])
            at += width
        return out

    def standardised(self, index: int, rows: slice) -> np.ndarray:
        """A numeric column in standard deviations from its mean, and zero where it is missing."""
        column = self.columns[index]
        if index not in self._scales:
            self._scales[index] = self._mean_and_spread(column)
        mean, spread = self._scales[index]
        scores = column.values[rows] - mean
        scores /= spread
        if column.missing is not None:
            scores[column.missing[rows]] = 0
        return scores

    def _mean_and_spread(self, column: Column) -> tuple[float, float]:
        origin = float(column.values[0 if column.missing is None else column.missing.argmin()])
        size = total = squares = 0.0
        for rows in self.chunks(1):
            seen = slice(None) if column.missing is None else ~column.missing[rows]
            values = (column.values[rows][seen] - origin) / column.unit
            weighted = values if self.weights is None else values * self.weights[rows][seen]
            size += len(values) if self.weights is None else self.weights[rows][seen].sum()
            total, squares = total + weighted.sum(), squares + weighted @ values
        spread = np.sqrt(max(squares / size - (total / size) ** 2, 0)) or 1.0
        return origin + total / size * column.unit, spread * column.unit


def curves(scores: np.ndarray, out: np.ndarray) -> np.ndarray:
    """A bowl and an S-curve, which with a line follow most smooth effects and most thresholds."""
    bowl, step = out
    np.minimum(np.square(scores, out=bowl), CURVE_REACH**2, out=bowl)
    np.sqrt(np.add(bowl, 0.5, out=step), out=step)
    np.divide(np.clip(scores, -CURVE_REACH, CURVE_REACH), step, out=step)
    return out
