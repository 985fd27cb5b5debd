"""Dependence that a straight line cannot see."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.special import chdtrc

from adjplug.data.covariances import Covariances, whitener
from adjplug.data.encoding import CURVE_WIDTH, Encoding

CURVE_ALPHA = 1e-6
CURVE_SHARE = 0.25  # of what the line explains; a milder bend hides no dependence
MOST_PRODUCTS = 100


class CurveFinder:
    def __init__(self, encoding: Encoding, progress: bool = False) -> None:
        self.numeric = {i for i, column in enumerate(encoding.columns) if not column.discrete}
        self.covariances = Covariances(Encoding(encoding.columns, encoding.weights, self.numeric), progress=progress)

    def curved(self, suspects: Sequence[int], responses: Sequence[int]) -> set[int]:
        """The numeric suspects whose curves explain a response far better than their line does."""
        suspects = [column for column in suspects if column in self.numeric]
        if not suspects:
            return set()
        encoding = self.covariances.encoding
        explained = np.square(self.covariances.between(suspects, responses)).reshape(len(suspects), 1 + CURVE_WIDTH, -1)
        found: set[int] = set()
        start = 0
        for response in responses:
            width = 1 if response in self.numeric else encoding.widths[response]
            shares = explained[:, :, start : start + width].sum(axis=2)
            line, bend = shares[:, 0], shares[:, 1:].sum(axis=1)
            p = chdtrc(CURVE_WIDTH * width, self.covariances.size * bend)
            found.update(suspects[i] for i in np.flatnonzero((p < CURVE_ALPHA) & (bend > CURVE_SHARE * line)))
            start += encoding.widths[response]
        return found

    def overlooked(self, a: int, response: int, given: Sequence[int], rows: np.ndarray | None) -> float:
        """A p-value for the response's mean not depending on `a`, by line, by curve or in a product with `given`.

        A score test with a sandwich variance, so that uneven spread and heavy tails raise no false alarm.
        """
        encoding = self.covariances.encoding
        weights = Covariances(encoding, rows).weights

        def lines(columns: Sequence[int], features: np.ndarray) -> np.ndarray:
            owners = encoding.owners[encoding.features(columns)].tolist()
            return features[[i for i, c in enumerate(owners) if c not in self.numeric or i == owners.index(c)]]

        def products(left: np.ndarray, right: np.ndarray) -> np.ndarray:
            left, right = np.clip(left, -4, 4), np.clip(right, -4, 4)
            return (left[:, None] * right).reshape(-1, left.shape[1])

        def designs() -> Iterator[tuple[np.ndarray, np.ndarray, int, int]]:
            for chunk in encoding.chunks(encoding.width([a, response, *given]) + 2 * MOST_PRODUCTS):
                base, tested, target = (encoding.encode(columns, chunk) for columns in (given, [a], [response]))
                first = lines(given[:1], base[: encoding.width(given[:1])])
                others, own = lines(given, base), lines([a], tested)
                base, tested = [np.ones((1, target.shape[1])), base], [tested]
                if 0 < max(len(first), len(own)) * len(others) <= MOST_PRODUCTS:
                    base.append(products(first, others))
                    tested.append(products(own, first))
                design = np.vstack([*base, *tested, lines([response], target)])
                root = np.ones(1) if weights is None else np.sqrt(weights[chunk], dtype=float)
                yield design, root, sum(map(len, base)), sum(map(len, tested))

        gram = 0
        for design, root, held, width in designs():
            design *= root
            gram = gram + design @ design.T
        scale = whitener(gram[:held, :held] / gram[0, 0])
        slopes = gram[held:, :held] @ scale @ scale.T / gram[0, 0]
        scores = (gram[held:, held:] - slopes @ gram[:held, held:])[:width, width:]
        spread = 0
        for design, root, _, _ in designs():
            residuals = design[held:] - slopes @ design[:held]
            tested = residuals[:width] * root
            spread = spread + np.array([(terms := tested * error) @ terms.T for error in residuals[width:]])
        scale = whitener(spread / gram[0, 0])
        statistics = np.square(scores.T[:, None, :] @ scale).sum(axis=(1, 2)) / gram[0, 0]
        p = chdtrc(np.maximum(scale.any(axis=1).sum(axis=1), 1), statistics)
        return float(min(1, len(p) * p.min()))
