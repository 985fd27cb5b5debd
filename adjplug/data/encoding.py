"""A table's terms as numbered blocks of features, made a few rows at a time. The columns come first, then products."""

from collections.abc import Collection, Iterator, Sequence
from functools import cache, cached_property
from typing import Any

import numpy as np

from adjplug.data.basis import Basis, Terms, product
from adjplug.data.table import Table
from adjplug.progress import tick

CHUNK_ROWS = 16_384
CHUNK_CELLS = 2**22
MOST_KEPT_CELLS = 2**20
WIDE = 64  # indicators; more are summed by level, without being made


class Encoding:
    def __init__(self, table: Table, terms: Terms | None = None) -> None:
        self.table, self.terms = table, (terms or Terms()).only(table.columns)
        self.columns, self.sampling, self.length = list(table.columns.values()), table.sampling, table.length
        self._given = given = dict(zip(table.numbers(self.terms.bases), self.terms.bases.values(), strict=True))
        self.basis = cache(lambda column: given.get(column) or Basis.of(self.columns[column], self.sampling))
        self.widths = [given[i].width if i in given else max(one.size - 1, 1) for i, one in enumerate(self.columns)]
        self.gaps = [column.missing for column in self.columns]
        self.factors = dict(enumerate(map(table.numbers, self.terms.products), len(self.columns)))
        for pair, (a, b) in zip(self.terms.products, self.factors.values(), strict=True):
            self.widths.append(self.basis(a).line_width * self.basis(b).line_width)
            self.gaps.append(None if (complete := table.complete(pair)) is None else ~complete)
        self.rows_without = cache(lambda term: np.flatnonzero(self.gaps[term]))  # type: ignore[arg-type]
        self.starts = np.cumsum([0, *self.widths]).tolist()
        self.owners = np.repeat(np.arange(len(self.widths)), self.widths)

    def products_within(self, columns: Collection[int]) -> list[int]:
        return [term for term, (a, b) in self.factors.items() if a in columns and b in columns]

    def with_products(self, columns: Sequence[int]) -> list[int]:
        """All the terms that adjusting for these columns takes."""
        return [*columns, *self.products_within(columns)]

    def is_indicators(self, term: int) -> bool:
        return term not in self.factors and self.columns[term].discrete and self.basis(term).table is None

    def is_wide(self, term: int) -> bool:
        return self.widths[term] > WIDE and self.is_indicators(term)

    def dominant(self, terms: Sequence[int]) -> int | None:
        """The wide term, if there is one, that has more features than the others together."""
        widest = max(terms, key=self.widths.__getitem__)
        return (
            widest if self.is_wide(widest) and self.width(terms) / 2 < self.widths[widest] < self.width(terms) else None
        )

    def features(self, terms: Sequence[int]) -> np.ndarray:
        """The numbers of these terms' features."""
        if len(self.owners) == len(self.widths):
            return np.array(terms, np.intp)
        return np.array([f for term in terms for f in range(self.starts[term], self.starts[term + 1])], np.intp)

    def width(self, terms: Sequence[int]) -> int:
        return sum(map(self.widths.__getitem__, terms))

    def spans(self, terms: Sequence[int]) -> list[slice]:
        """Where each term's features lie when those of `terms` are stacked."""
        stop = 0
        return [slice(stop, stop := stop + self.widths[term]) for term in terms]

    def chunks(self, width: int) -> Iterator[slice]:
        """Runs of rows so short that `width` features of them take little memory."""
        step = min(CHUNK_ROWS, max(256, CHUNK_CELLS // width))
        return (slice(start, min(start + step, self.length)) for start in range(0, self.length, step))

    def encode(self, terms: Sequence[int], rows: Any, out: np.ndarray | None = None) -> np.ndarray:
        """A row per feature, near zero but not centred. A missing value gives zeros. An index of rows needs `out`."""
        if out is None:
            out = np.empty((self.width(terms), rows.stop - rows.start))
        for term, span in zip(terms, self.spans(terms), strict=True):
            if term in self.factors:
                out[span] = product(*(self._line(column, rows) for column in self.factors[term]))
            elif (column := self.columns[term]).discrete or term in self._given or column.has_gaps or column.unit != 1:
                out[span] = self.basis(term)(column.values[rows])
            else:  # a plain line needs no pass to find its scale
                np.subtract(column.values[rows], column.values[0], out=out[span.start], dtype=float)
        return out

    def gather(self, terms: Sequence[int], rows: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """A few of the indexed rows at a time, each time with their features and a last one that is constant."""
        if self.length * len(self.owners) <= MOST_KEPT_CELLS:
            yield rows, self._kept.take(rows, axis=0).T[np.append(self.features(terms), -1)]
            return
        step = max(256, CHUNK_CELLS // 8 // (self.width(terms) + 1))
        for start in range(0, len(rows), step):
            yield (some := rows[start : start + step]), self._with_constant(terms, some)
            tick(0)

    def sums(self, terms: Sequence[int], rows: np.ndarray) -> np.ndarray:
        """The weighted sums of the products of what `gather` gives."""
        sums = np.zeros((self.width(terms) + 1,) * 2)
        for some, features in self.gather(terms, rows):
            if not self.sampling.is_plain:
                features *= np.sqrt(self.sampling.weights[some])
            sums += features @ features.T
        return sums

    @cached_property
    def _kept(self) -> np.ndarray:
        """All of a small table's features, a row of data to a row."""
        return np.ascontiguousarray(self._with_constant(range(len(self.widths)), np.arange(self.length)).T)

    def _with_constant(self, terms: Sequence[int], rows: np.ndarray) -> np.ndarray:
        return self.encode(terms, rows, np.ones((self.width(terms) + 1, len(rows))))

    def _line(self, column: int, rows: Any) -> np.ndarray:
        return self.basis(column)(self.columns[column].values[rows])[: self.basis(column).line_width]
