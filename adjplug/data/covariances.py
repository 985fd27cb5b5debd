"""Covariances of features, computed only when asked for and a few rows at a time."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from adjplug.data.design_effects import DesignEffects
from adjplug.data.encoding import Encoding
from adjplug.data.sampling import Sampling
from adjplug.data.whitening import whitener
from adjplug.progress import tick, track

FEW_FEATURES = 128
GROUP_FEATURES = 16
LONG_TABLE = 100_000
MOST_SUMMED_FEATURES = 400


class Covariances:
    """Covariances over the given rows, after each term's own features are made uncorrelated with variance one.

    For two numeric columns that is their correlation. A feature that is constant in these rows has all zeros.
    """

    def __init__(self, encoding: Encoding, rows: np.ndarray | None = None, progress: bool = False) -> None:
        self.encoding, self.progress = encoding, progress
        self._rows, self.size = rows, float(encoding.sampling.size(rows))
        self._whole: Covariances | None = None  # of all rows, if these are worked out from those
        count = len(encoding.owners)
        self.varies = np.zeros(count)  # each feature's variance: one or zero
        self._slots = np.full(count, -1)  # each feature's column in `_known`, once it has been asked about
        self._known = np.empty((count, 0))

    @cached_property
    def sampling(self) -> Sampling:
        return self.encoding.sampling.within(self._rows)

    def within(self, rows: np.ndarray) -> "Covariances":
        """Over the rows of a mask. In a long table it is quicker to take the few others out of the sums of all."""
        part, encoding = Covariances(self.encoding, rows), self.encoding
        is_long = encoding.length > LONG_TABLE and len(encoding.owners) <= MOST_SUMMED_FEATURES
        if is_long and self._rows is None and encoding.sampling.is_plain and part.size > self.size / 2:
            part._whole = self
        return part

    @cached_property
    def _sums(self) -> np.ndarray:
        terms = range(len(self.encoding.widths))
        return self._sums_over(terms, self.encoding.chunks(4 * len(self.encoding.owners)))

    def _sums_over(self, terms: Sequence[int], chunks: Iterable[Any]) -> np.ndarray:
        """Of the products of these terms' features and a last one that is constant."""
        sums = np.zeros((self.encoding.width(terms) + 1,) * 2)
        for rows in chunks:
            features = np.ones((len(sums), rows.stop - rows.start if isinstance(rows, slice) else len(rows)))
            self.encoding.encode(terms, rows, features[:-1])
            sums += features @ features.T
            tick(0)
        return sums

    def _moments_by_subtraction(
        self, whole: "Covariances", rows: np.ndarray, anchors: list[int], rest: list[int]
    ) -> tuple[np.ndarray, list[np.ndarray]]:
        terms, dropped = anchors + rest, np.flatnonzero(~rows)
        features = np.append(self.encoding.features(terms), -1)
        of_all = whole._sums[np.ix_(features, features)]
        sums = of_all - self._sums_over(terms, np.array_split(dropped, 1 + len(dropped) * len(features) // 2**19))
        sums[np.abs(sums) < 1e-10 * np.abs(of_all)] = 0  # only rounding is left
        means = sums / self.size
        of_anchors = [*range(self.encoding.width(anchors)), -1]
        return means[:-1, of_anchors], [means[span, span] for span in self.encoding.spans(terms)]

    @cached_property
    def design_effects(self) -> DesignEffects | None:
        """Over all the table's rows. None where every row is worth one."""
        sampling = self.encoding.sampling
        return None if sampling.units is None and sampling.expansion is None else DesignEffects(self.encoding)

    @cached_property
    def effective_size(self) -> float:
        """The independent rows that would tell as much about the tie between the exposure and the outcome."""
        if self.design_effects is None:
            return self.size
        x, y = self.encoding.table.pair
        return self.size * self.design_effects.shares([x], y).item()

    def between(self, some: Sequence[int], others: Sequence[int]) -> np.ndarray:
        """A row per feature of `some` and a column per feature of `others`, which should be the shorter list."""
        rows, anchors = self.encoding.features(some), self.encoding.features(others)
        slots = self._slots_for(anchors)
        block = self._known[rows[:, None], slots]
        if (unknown := np.isnan(block)).any():
            owners = self.encoding.owners
            wanted = set(owners[anchors[unknown.any(axis=0)]].tolist())
            self._compute(sorted(wanted), sorted(set(owners[rows[unknown.any(axis=1)]].tolist()) - wanted))
            block = self._known[rows[:, None], slots]
        return block

    def among(self, terms: Sequence[int]) -> np.ndarray:
        return self.between(terms, terms)

    def prepare(self, terms: Sequence[int], against: Sequence[int]) -> None:
        """Compute in one pass what later questions would each take a pass for. With few terms, that is everything."""
        self.between(terms, terms if self.encoding.width(terms) <= FEW_FEATURES else against)

    def _slots_for(self, features: np.ndarray) -> np.ndarray:
        if len(features) and self._slots[features].min() < 0:
            new = np.unique(features[self._slots[features] < 0])
            self._slots[new] = self._known.shape[1] + np.arange(len(new))
            self._known = np.hstack([self._known, np.full((len(self._slots), len(new)), np.nan)])
        return self._slots[features]

    def _compute(self, anchors: list[int], rest: list[int]) -> None:
        """Fill in the covariances of the anchors with each other and with the rest."""
        terms, width = anchors + rest, self.encoding.width(anchors)
        products, squares = self._moments(anchors, rest)
        means = products[:, -1]
        covariance = products[:, :-1] - np.outer(means, means[:width])

        scales, rotations = np.ones(len(means)), []  # one number whitens a single feature
        for span, square in zip(self.encoding.spans(terms), squares, strict=True):
            if square.size > 1:
                rotations.append((span, whitener(square - np.outer(means[span], means[span]))))
            else:
                variance = square.item() - means.item(span.start) ** 2
                scales[span] = variance**-0.5 if variance > 1e-13 * square.item() else 0
        covariance *= np.outer(scales, scales[:width])
        varies = scales > 0
        for span, rotation in rotations:
            covariance[span] = rotation.T @ covariance[span]
            varies[span] = rotation.any(axis=0)
            if span.stop <= width:
                covariance[:, span] = covariance[:, span] @ rotation

        features = self.encoding.features(terms)
        self.varies[features] = varies
        self._known[features[:, None], self._slots[features[:width]]] = covariance

    def _moments(self, anchors: list[int], rest: list[int]) -> tuple[np.ndarray, list[np.ndarray]]:
        """Means over the rows: of each feature times each anchor feature and one, and of each term times itself."""
        if self._whole is not None and self._rows is not None:
            return self._moments_by_subtraction(self._whole, self._rows, anchors, rest)
        encoding, sampling = self.encoding, self.sampling
        width, groups = encoding.width(anchors), self._groups(rest)
        widest = max(map(encoding.width, groups), default=0)
        products = np.zeros((width + encoding.width(rest), width + 1))
        squares = {term: np.zeros((encoding.widths[term],) * 2) for term in rest}
        # Sums of indicators over a chunk are exact in single precision, which is twice as fast.
        counting = sampling.is_plain and all(map(encoding.is_indicators, anchors + rest))
        for rows in track(list(encoding.chunks(width + widest)), "Covariances", show=self.progress):
            buffer = np.empty((width + 1 + widest, rows.stop - rows.start), np.float32 if counting else float)
            base, room = buffer[: width + 1], buffer[width + 1 :]
            encoding.encode(anchors, rows, base)
            base[width] = 1
            if not sampling.is_plain:
                base *= np.sqrt(sampling.weights[rows])
            products[:width] += (base @ base.T)[:width]
            at = width
            for group in groups:
                block = encoding.encode(group, rows, room[: encoding.width(group)])
                if not sampling.is_plain:
                    block *= base[width]
                products[at : at + len(block)] += block @ base.T
                at += len(block)
                for term, span in zip(group, encoding.spans(group), strict=True):
                    squares[term] += block[span] @ block[span].T
        total = max(self.size if sampling.is_plain else sampling.weights.sum(), 1e-300)
        own = [products[span, span] for span in encoding.spans(anchors)]
        return products / total, [square / total for square in (*own, *squares.values())]

    def _groups(self, terms: list[int]) -> list[list[int]]:
        """Runs of terms whose features stay in the processor's cache together."""
        groups: list[list[int]] = []
        room = 0
        for term in terms:
            if room <= 0:
                groups.append([])
                room = GROUP_FEATURES
            groups[-1].append(term)
            room -= self.encoding.widths[term]
        return groups
