"""What share of the rows a tie between two columns is worth, under clusters and survey weights.

If residuals a and b are independent, the weighted sum of their products has the variance (after Moulton 1986)

    sum over people of w^2 * E[a^2] E[b^2]  +  sum over pairs in one unit of w w' * E[a a'] E[b b'].

So two traits of people count the people, and a tie to something drawn afresh at each visit counts the visits. Each
expectation is a quadratic form in the features' moments, so a test needs no pass over the rows.
"""

from collections.abc import Sequence

import numpy as np

from adjplug.data.encoding import Encoding

MOST_UNITS = 4_000  # that the moments come from, which leaves a share an error of about 2%
MOST_LONE_ROWS = 20_000
AT_ONCE = 512  # features; with more, moments are worked out as they are asked for
MOMENT_RIDGE = 1e-8


class DesignEffects:
    """Moments come in threes: over the population, by squared weights, and over pairs of people in one unit."""

    def __init__(self, encoding: Encoding) -> None:
        from scipy import sparse

        self.encoding, sampling = encoding, encoding.sampling
        units = np.arange(encoding.length) if sampling.units is None else sampling.units
        sizes, squares = np.bincount(units, sampling.weights), sampling.squared_weights
        self.size, self.unit_count = sampling.size(), np.count_nonzero(sizes)
        self.lone = squares.sum() / sizes.sum() ** 2
        self.paired = 0.0 if sampling.units is None else max(sizes @ sizes / sizes.sum() ** 2 - self.lone, 0)

        most = MOST_LONE_ROWS if sampling.units is None else MOST_UNITS
        chance = np.minimum(sizes * (most / sizes.sum() if self.unit_count > most else 1e300 / sizes.sum()), 1)
        picked = np.diff(np.floor(np.cumsum(chance) + 0.5), prepend=0) > 0
        self._rows = np.flatnonzero(picked[units])
        units = units[self._rows]
        weights = sampling.weights[self._rows]
        self._weights = np.array([weights, squares[self._rows]]) / chance[units]
        self._totalling = sparse.csc_array(
            (weights / np.sqrt(chance[units]), (np.cumsum(picked) - 1)[units], np.arange(len(units) + 1))
        )
        self._pairs = np.sum(sizes[picked] ** 2 / chance[picked]) - self._weights[1].sum()
        self._known: dict[int, np.ndarray] = {}
        self._first_pass()
        # Whether the clusters differ is a question about the rows within them.
        self._is_cluster = np.isin(encoding.owners, encoding.table.numbers(encoding.table.design.identifiers))

    def shares(self, many: Sequence[int], one: int, given: Sequence[int] = ()) -> np.ndarray:
        """For the tie of each of `many` to `one`, given some other terms."""
        tested, held = self.encoding.features([*many, one]), self.encoding.features(given)
        among, across = self._moments(held, held), self._moments(held, tested)
        precision = np.linalg.inv(among[0] + MOMENT_RIDGE * np.eye(len(held)))
        slopes = precision @ across[0]
        left = self._diagonals[:, tested] + (slopes * (among @ slopes - 2 * across)).sum(axis=1)
        return self._shares(left, many, one, np.sum(precision * among[2]))

    def shares_given_rest(self, many: Sequence[int], one: int, given: Sequence[int] = ()) -> np.ndarray:
        """The same, given the others of `many` too."""
        held, own = self.encoding.features([*many, *given]), self.encoding.features([one])
        among, across = self._moments(held, held), self._moments(held, own)
        precision = np.linalg.inv(among[0] + MOMENT_RIDGE * np.eye(len(held)))
        slopes, apart = precision @ across[0], (precision / precision.diagonal())[:, : self.encoding.width(many)]
        of_one = self._diagonals[:, own] + (slopes * (among @ slopes - 2 * across)).sum(axis=1)
        left = np.hstack([(apart * (among @ apart)).sum(axis=1), of_one])
        return self._shares(left, many, one, max(np.sum(precision * among[2]) - 1, 0))

    def _shares(self, left: np.ndarray, many: Sequence[int], one: int, spent_units: float) -> np.ndarray:
        """From each feature's residual moments. What is given uses up some of the units."""
        left[2, self._is_cluster[self.encoding.features([*many, one])]] = 0
        left = np.add.reduceat(left, [span.start for span in self.encoding.spans([*many, one])], axis=1)
        spread, alike = np.maximum(left[1:], 0) / np.maximum(left[0], MOMENT_RIDGE)
        variance = self.lone * spread[:-1] * spread[-1] + self.paired * alike[:-1] * alike[-1]
        spent = np.maximum(alike[:-1], alike[-1]).clip(max=1) * max(spent_units, 0) / self.unit_count
        return np.maximum(1 - spent, 1 / self.unit_count) / np.maximum(variance * self.size, 1)

    def _chunks(self) -> list[slice]:
        step = max(256, 2**17 // len(self.encoding.owners))
        return [slice(start, start + step) for start in range(0, len(self._rows), step)]

    def _encoded(self, chunk: slice) -> np.ndarray:
        rows = self._rows[chunk]
        room = np.empty((len(self.encoding.owners), len(rows)))
        return self.encoding.encode(range(len(self.encoding.widths)), rows, room)

    def _first_pass(self) -> None:
        """Each feature's mean and scale, its total in each unit, and its moments with itself."""
        count, masses = len(self.encoding.owners), self._weights.sum(axis=1)[:, None]
        sums, squares = np.zeros((2, 2, count))
        totals = np.zeros((self._totalling.shape[0] if self.paired else 0, count))
        for chunk in self._chunks():
            features = self._encoded(chunk)
            sums += self._weights[:, chunk] @ features.T
            squares += self._weights[:, chunk] @ features.T**2
            if self.paired:
                totals += self._totalling[:, chunk] @ features.T
        self._mean = sums[0] / masses[0]
        squares += self._mean * (self._mean * masses - 2 * sums)
        self._scale = np.sqrt(np.maximum(squares[0] / masses[0], 0))
        self._scale[self._scale <= 1e-7 * np.abs(self._mean)] = np.inf
        if self.paired:
            totals -= np.outer(self._totalling.sum(axis=1), self._mean)
        self._totals = totals / self._scale
        self._diagonals = self._averaged(squares / self._scale**2, np.square(self._totals).sum(axis=0))

    def _averaged(self, by_row: np.ndarray, by_unit: np.ndarray) -> np.ndarray:
        of_pairs = (by_unit - by_row[1]) / max(self._pairs, 1e-9) if self.paired > 1e-9 * self.lone else 0 * by_unit
        return np.array([by_row[0] / self._weights[0].sum(), by_row[1] / self._weights[1].sum(), of_pairs])

    def _moments(self, anchors: np.ndarray, others: np.ndarray) -> np.ndarray:
        count = len(self.encoding.owners)
        if new := [feature for feature in anchors.tolist() if feature not in self._known]:
            new = list(range(count)) if count <= AT_ONCE else new
            # Without weights the two sums are the same.
            weightings = self._weights[: 1 if np.array_equal(*self._weights) else 2]
            products = np.zeros((len(weightings), len(new), count))
            for chunk in self._chunks():
                features = self._encoded(chunk)
                features -= self._mean[:, None]
                for total, weights in zip(products, weightings, strict=True):
                    scaled = features * np.sqrt(weights[chunk])
                    total += (scaled if count <= AT_ONCE else scaled[new]) @ scaled.T
            products = products[[0, -1]] / np.outer(self._scale[new], self._scale)
            moments = self._averaged(products, self._totals[:, new].T @ self._totals)
            self._known.update(zip(new, moments.swapaxes(0, 1), strict=True))
        rows = [self._known[feature][:, others] for feature in anchors.tolist()]
        return np.stack(rows, axis=1) if rows else np.empty((3, 0, len(others)))
