"""A costly second look at an independence that an answer rests on."""

from collections.abc import Sequence

import numpy as np
from scipy.special import chdtrc

from adjplug.data.covariances import whitener
from adjplug.data.encoding import CURVE_REACH, Encoding

MOST_PRODUCTS = 100


def robust_p_value(
    encoding: Encoding, a: int, response: int, given: Sequence[int], weights: np.ndarray | None
) -> float:
    """A p-value for the response's mean not depending on `a`: by line, by curve, or in a product with `given[0]`.

    It is a score test with a sandwich variance, so uneven spread and heavy tails raise no false alarm.
    """
    columns = [*given, a, response]
    encoding = encoding.with_curves(column for column in columns if not encoding.columns[column].discrete)
    lines, at = [], 0  # for each column, its features without the curves
    for column in columns:
        lines.append(range(at, at + (1 if column in encoding.curved else encoding.widths[column])))
        at += encoding.widths[column]
    held_pairs = [(i, j) for i in lines[0] for other in lines[1 : len(given)] for j in other]
    tested_pairs = [(i, j) for i in lines[0] for j in lines[-2]] if given else []
    if len(held_pairs) + len(tested_pairs) > MOST_PRODUCTS:
        held_pairs = tested_pairs = []
    left, right = np.array(held_pairs + tested_pairs, np.intp).reshape(-1, 2).T
    products = range(at, at + len(left))
    held = [-1, *range(lines[-2].start), *products[: len(held_pairs)]]
    tested = [*range(lines[-2].start, lines[-1].start), *products[len(held_pairs) :]]

    def design(rows: slice) -> tuple[np.ndarray, np.ndarray]:
        features = np.empty((products.stop + 1, rows.stop - rows.start))
        encoding.encode(columns, rows, features)
        for product, i, j in zip(products, left, right, strict=True):
            np.multiply(features[i], features[j], out=features[product])
        np.clip(features[at:-1], -(CURVE_REACH**2), CURVE_REACH**2, out=features[at:-1])
        features[-1] = 1
        return features, np.ones(1) if weights is None else np.sqrt(weights[rows], dtype=float)

    chunks = list(encoding.chunks(products.stop))
    gram = np.zeros((products.stop + 1,) * 2)
    for rows in chunks:
        features, root = design(rows)
        weighted = features if weights is None else features * root
        gram += weighted @ weighted.T
    size = gram[-1, -1]
    scale = whitener(gram[np.ix_(held, held)] / size)
    residual = np.eye(len(gram))[[*tested, *lines[-1]]]
    residual[:, held] -= residual @ gram[:, held] @ scale @ scale.T / size
    scores = residual[len(tested) :] @ gram @ residual[: len(tested)].T

    spread = np.zeros((len(scores), len(tested), len(tested)))
    for rows in reversed(chunks):
        features, root = (features, root) if rows is chunks[-1] else design(rows)
        residuals = residual @ features
        for level, errors in enumerate(residuals[len(tested) :]):
            terms = residuals[: len(tested)] * (errors * root)
            spread[level] += terms @ terms.T
    scale = whitener(spread / size)
    statistics = np.square(scores[:, None, :] @ scale).sum(axis=(1, 2)) / size
    p = chdtrc(np.maximum(scale.any(axis=1).sum(axis=1), 1), statistics)
    return float(min(1, len(p) * p.min()))
