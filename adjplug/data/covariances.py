"""Covariances of features, computed only when asked for and a few rows at a time."""

from collections.abc import Sequence

import numpy as np

from adjplug.data.encoding import Encoding
from adjplug.progress import track

NEGLIGIBLE = 1e-9  # a share of variance that is only rounding error
FEW_FEATURES = 128
GROUP_FEATURES = 16


class Covariances:
    """Covariances over the given rows, after each column's own features are made uncorrelated with variance one.

    For two numeric columns that is their correlation. A feature that is constant in these rows has all zeros.
    """

    def __init__(self, encoding: Encoding, rows: np.ndarray | None = None, progress: bool = False) -> None:
        self.encoding, self.progress = encoding, progress
        weights = encoding.weights
        self.weights = weights if rows is None else rows if weights is None else rows * weights
        self.size = float(encoding.length if self.weights is None else self.weights.sum())
        count = len(encoding.owners)
        self.varies = np.zeros(count)  # each feature's variance: one or zero
        self._slots = np.full(count, -1)
        self._known = np.empty((count, 0))

    def between(self, some: Sequence[int], others: Sequence[int]) -> np.ndarray:
        """A row per feature of `some` and a column per feature of `others`, which should be the shorter list."""
        rows, anchors = self.encoding.features(some), self.encoding.features(others)
        slots = self._slots[anchors]
        if len(slots) and slots.min() < 0:
            new = np.unique(anchors[slots < 0])
            self._slots[new] = self._known.shape[1] + np.arange(len(new))
            self._known = np.hstack([self._known, np.full((len(self._slots), len(new)), np.nan)])
            slots = self._slots[anchors]
        block = self._known[rows[:, None], slots]
        if (unknown := np.isnan(block)).any():
            owners = self.encoding.owners
            wanted = set(owners[anchors[unknown.any(axis=0)]].tolist())
            self._compute(sorted(wanted), sorted(set(owners[rows[unknown.any(axis=1)]].tolist()) - wanted))
            block = self._known[rows[:, None], slots]
        return block

    def among(self, columns: Sequence[int]) -> np.ndarray:
        return self.between(columns, columns)

    def prepare(self, columns: Sequence[int], against: Sequence[int]) -> None:
        """Compute in one pass what later questions would each take a pass for. With few columns, that is everything."""
        self.between(columns, columns if self.encoding.width(columns) <= FEW_FEATURES else against)

    def _compute(self, anchors: list[int], rest: list[int]) -> None:
        encoding, everything = self.encoding, anchors + rest
        width, size = encoding.width(anchors), max(self.size, 1)
        products, squares = self._sums(anchors, rest)
        means = products[:, -1] / size
        covariance = products[:, :-1] / size - np.outer(means, means[:width])

        features, scales, wide, at = encoding.features(everything), np.ones(len(means)), [], 0
        for column in everything:
            if (span := slice(at, at + encoding.widths[column])).stop > at + 1:
                wide.append((span, orthonormaliser(squares[column] / size - np.outer(means[span], means[span]))))
            else:
                mean, square = means.item(at), squares[column] / size
                scales[at] = (square - mean**2) ** -0.5 if square - mean**2 > 1e-13 * square else 0
            at = span.stop
        covariance *= np.outer(scales, scales[:width])
        varies = scales > 0
        for span, matrix in wide:
            covariance[span] = matrix.T @ covariance[span]
            varies[span] = matrix.any(axis=0)
            if span.stop <= width:
                covariance[:, span] = covariance[:, span] @ matrix
        self.varies[features] = varies
        self._known[features[:, None], self._slots[features[:width]]] = covariance

    def _sums(self, anchors: list[int], rest: list[int]) -> tuple[np.ndarray, dict]:
        """Sums over rows: of each feature times each anchor feature and one, and of each column times itself."""
        encoding = self.encoding
        width, groups = encoding.width(anchors), self._groups(rest)
        widest = max(map(encoding.width, groups), default=0)
        products = np.zeros((width + encoding.width(rest), width + 1))
        squares: dict = dict.fromkeys(rest, np.float64(0))
        # Sums of indicators over a chunk are exact in single precision, which is twice as fast.
        counting = self.weights is None and all(encoding.columns[column].discrete for column in anchors + rest)
        for rows in track(list(encoding.chunks(width + widest)), "Covariances", show=self.progress):
            buffer = np.empty((width + 1 + widest, rows.stop - rows.start), np.float32 if counting else float)
            base = buffer[: width + 1]
            encoding.encode(anchors, rows, base)
            base[width] = 1
            if self.weights is not None:
                base *= np.sqrt(self.weights[rows], dtype=float)
            products[:width] += (base @ base.T)[:width]
            at = width
            for group in groups:
                block = encoding.encode(group, rows, buffer[width + 1 : width + 1 + encoding.width(group)])
                if self.weights is not None:
                    block *= base[width]
                products[at : at + len(block)] += block @ base.T
                at += len(block)
                start = 0
                for column in group:
                    own = block[start] if encoding.widths[column] == 1 else block[start:][: encoding.widths[column]]
                    squares[column] = squares[column] + own @ own.T
                    start += encoding.widths[column]
        at = 0
        for column in anchors:
            span = slice(at, at + encoding.widths[column])
            squares[column] = products.item(at, at) if encoding.widths[column] == 1 else products[span, span]
            at = span.stop
        return products, squares

    def _groups(self, columns: list[int]) -> list[list[int]]:
        """Runs of columns whose features stay in the processor's cache together."""
        groups: list[list[int]] = []
        room = 0
        for column in columns:
            if room <= 0:
                groups.append([])
                room = GROUP_FEATURES
            groups[-1].append(column)
            room -= self.encoding.widths[column]
        return groups


def whitener(covariance: np.ndarray) -> np.ndarray:
    """W with W'CW the identity, except for zero columns where C has no variance. Works on stacks of matrices."""
    variances, directions = np.linalg.eigh(covariance)
    return directions * ((variances > NEGLIGIBLE) / np.sqrt(np.maximum(variances, NEGLIGIBLE)))[..., None, :]


def orthonormaliser(covariance: np.ndarray) -> np.ndarray:
    """A whitener that keeps the first feature first: each later one is what the earlier ones leave unexplained."""
    factor = np.linalg.cholesky(covariance + NEGLIGIBLE / 100 * np.eye(len(covariance)))
    return np.linalg.inv(factor).T * (factor.diagonal() ** 2 > 10 * NEGLIGIBLE)
