"""The covariances and counts of all the rows of a lazy table, from one pass, in forms that the usual tests can read.

For each pattern of gaps, a few made-up rows have exactly the means and products of the real ones. Whatever needs only
those, from a partial correlation to the filling of gaps, then runs on them unchanged.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import prod
from typing import Any

import numpy as np

from adjplug.data.basis import Terms
from adjplug.data.columns import Column, mask_or_none
from adjplug.data.encoding import Encoding
from adjplug.data.lazy.source import Batch
from adjplug.data.names import Name
from adjplug.data.sampling import Sampling
from adjplug.data.table import Table

MOST_PRODUCTS = 1 << 21  # sums, over all patterns of gaps
WIDEST_SUMMED = 400  # features
MOST_COUNTED_CELLS = 1 << 17
LEAST_COVERED = 0.97  # the share of the rows whose patterns must be among those summed


class Summed(Encoding):
    """The features are those of the made-up rows. `table` is still the sample."""

    def __init__(self, sampled: Encoding, features: np.ndarray, gaps: np.ndarray, people: np.ndarray) -> None:
        super().__init__(sampled.table, sampled.terms)
        self._features, self.sampling, self.length = features, Sampling.counted(people), len(people)
        self.gaps = [*map(mask_or_none, gaps), *(mask_or_none(gaps[a] | gaps[b]) for a, b in self.factors.values())]
        self.columns = [Column(features[self.starts[at]], None, self.gaps[at]) for at in range(len(gaps))]

    def encode(self, terms: Sequence[int], rows: Any, out: np.ndarray | None = None) -> np.ndarray:
        features = self._features[:, rows][self.features(terms)]
        if out is None:
            return features
        out[: len(features)] = features
        return out

    def count(self, names: Sequence[Name]) -> int:
        """The people who have a value in each of these columns."""
        gaps = [mask for column in self.table.numbers(names) if (mask := self.gaps[column]) is not None]
        return self.sampling.size(~np.logical_or.reduce(gaps) if gaps else None)


@dataclass(frozen=True, eq=False)
class Summing:
    """What is added up in each batch."""

    terms: Terms
    gapped: Sequence[Name]
    patterns: np.ndarray  # their keys, in order
    counted: dict[Name, int]  # categories, with their numbers of levels and one more for a gap

    def __call__(self, batch: Batch) -> np.ndarray:
        values = {name: one if one.dtype.kind == "f" else np.maximum(one, -1) for name, one in batch.values.items()}
        cells = np.zeros(len(batch.counts), np.intp)
        for name, size in self.counted.items():
            cells = cells * size + (values[name] + 1)
        counts = np.bincount(cells, batch.counts, prod(self.counted.values()))

        features = self._features(values, len(cells))
        if (batch.counts != 1).any():
            features *= np.sqrt(batch.counts)
        keys = pattern_keys([batch.lacks(name) for name in self.gapped], len(cells))
        gapped = np.flatnonzero(keys)
        gapped = gapped[np.argsort(keys[gapped])]
        keys, rows = keys[gapped], features.T[gapped]
        features[:, gapped] = 0
        sums = np.zeros((len(self.patterns), len(features), len(features)))
        sums[self.patterns == 0] = features @ features.T
        starts, stops = np.searchsorted(keys, self.patterns), np.searchsorted(keys, self.patterns, "right")
        for at in np.flatnonzero(stops > starts):
            sums[at] = (part := rows[starts[at] : stops[at]]).T @ part
        return np.append(sums, counts)

    def _features(self, values: dict[Name, np.ndarray], length: int) -> np.ndarray:
        """Those of `terms`, and a constant. A plain line is written in place, which takes a third of the time."""
        products = [*self.terms.only(self.terms.factors).features(values).values()][len(self.terms.factors) :]
        last = np.vstack([*products, np.ones(length)])
        features, start = np.empty((sum(one.width for one in self.terms.bases.values()) + len(last), length)), 0
        for name, basis in self.terms.bases.items():
            own = features[start : (start := start + basis.width)]
            if basis.levels or len(basis.knots):
                own[:] = basis(values[name])
            else:
                (low, high), (at_low, at_high) = basis.points, np.ravel(basis.table)  # type: ignore[arg-type]
                slope = (at_high - at_low) / (high - low)
                np.subtract(values[name], low - at_low / slope, out=own[0])
                own *= slope
                np.copyto(own, 0, where=np.isnan(own))
        features[start:] = last
        return features


def summed(encoding: Encoding, first: Sequence[int]) -> tuple[Summed, Table] | None:
    """With the features comes a table of counts, of as many categories as fit, those of `first` before the others.

    None if the sample must serve: under a design, or with too many features or patterns of gaps.
    """
    table, width = encoding.table, len(encoding.owners) + 1
    if (source := table.rest) is None or table.censoring:
        return None
    gapped = [name for name, column in table.columns.items() if column.has_gaps]
    keys = pattern_keys([table.columns[name].missing for name in gapped], table.length)
    patterns, examples, places = np.unique(keys, return_index=True, return_inverse=True)
    shares = np.bincount(places, table.sampling.weights) / table.sampling.weights.sum()
    kept = np.sort(np.argsort(-shares, kind="stable")[: MOST_PRODUCTS // width**2])
    if width > WIDEST_SUMMED or shares[kept].sum() < LEAST_COVERED:
        return None

    terms = Terms({name: encoding.basis(at) for at, name in enumerate(table.names)}, encoding.terms.products)
    counted = that_can_be_counted(table, [table.names[at] for at in first])
    totals = source.total(table.names, Summing(terms, gapped, patterns[kept], counted))
    sums, counts = np.split(totals, [len(kept) * width**2])
    features, people = zip(*map(rows_like, sums.reshape(-1, width, width)), strict=True)
    gaps = np.array([kept < 0 if one.missing is None else one.missing[examples[kept]] for one in encoding.columns])
    made_up = Summed(encoding, np.hstack(features), gaps.repeat(2 * (width - 1), axis=1), np.hstack(people))
    return made_up, as_cells(table, counted, counts)


def pattern_keys(gaps: Sequence[Any], length: int) -> np.ndarray:
    keys = np.zeros(length, np.uint64)
    for mask, factor in zip(
        gaps, np.random.default_rng(0).integers(2**63, size=len(gaps), dtype=np.uint64), strict=True
    ):
        keys += mask * factor
    return keys


def that_can_be_counted(table: Table, first: Sequence[Name]) -> dict[Name, int]:
    counted: dict[Name, int] = {}
    for name in dict.fromkeys([*first, *table.names]):
        if (size := table.columns[name].size) and prod(counted.values()) * (size + 1) <= MOST_COUNTED_CELLS:
            counted[name] = size + 1
    return counted


def rows_like(sums: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Two rows for each axis of the covariance, on either side of the mean; and the people for whom each stands."""
    people, width = sums[-1, -1], len(sums) - 1
    squares, mean = sums[:-1, :-1] / max(people, 1), sums[-1, :-1] / max(people, 1)
    covariance = squares - np.outer(mean, mean)
    varies = covariance.diagonal() > 1e-12 * squares.diagonal()
    spreads = np.sqrt(np.where(varies, covariance.diagonal(), 1))
    lengths, axes = np.linalg.eigh(covariance / np.outer(spreads, spreads) * np.outer(varies, varies))
    steps = (spreads * varies)[:, None] * axes * np.sqrt(lengths.clip(0) * width)
    return mean[:, None] + np.hstack([steps, -steps]), np.full(2 * width, people / (2 * width))


def as_cells(table: Table, counted: dict[Name, int], counts: np.ndarray) -> Table:
    cells, columns = np.flatnonzero(counts), {}
    for name, codes in zip(counted, np.unravel_index(cells, [*counted.values(), 1]), strict=False):
        column = table.columns[name]
        columns[name] = replace(
            column, values=(codes - 1).astype(column.values.dtype), missing=mask_or_none(codes == 0)
        )
    return Table(columns, table.exposure, table.outcome, Sampling.counted(counts[cells]))
