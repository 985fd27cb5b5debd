"""One covariance matrix for columns with missing values, by expectation-maximisation."""

from collections.abc import Sequence

import numpy as np

from adjplug.data.covariances import orthonormaliser
from adjplug.data.encoding import Encoding
from adjplug.progress import track

MOST_ROUNDS = 60
WIDEST_FILLED = 12  # a wider category's gaps count as its first level, which can only add dependences
RIDGE = 1e-7


def joint_covariance(encoding: Encoding, columns: Sequence[int], progress: bool = False) -> np.ndarray:
    """As `Covariances.among`, but every row counts with the values that it has."""
    widths = [encoding.widths[column] for column in columns]
    mean, covariance = np.zeros(sum(widths)), np.eye(sum(widths))
    size = encoding.length if encoding.weights is None else encoding.weights.sum()
    masks = [encoding.columns[c].missing if encoding.widths[c] <= WIDEST_FILLED else None for c in columns]
    for _ in track(range(MOST_ROUNDS), "Missing values", show=progress):
        scale = np.outer(*[np.sqrt(np.maximum(covariance.diagonal(), RIDGE**2))] * 2)
        precision = np.linalg.inv(covariance / scale + RIDGE * np.eye(len(mean))) / scale
        shift, products = np.zeros(len(mean)), np.zeros_like(covariance)
        for rows in encoding.chunks(8 * len(mean)):
            none = np.zeros(rows.stop - rows.start, bool)
            gaps = np.repeat([none if mask is None else mask[rows] for mask in masks], widths, axis=0).T
            weights = np.ones(len(gaps)) if encoding.weights is None else encoding.weights[rows]
            deviations = np.where(gaps, 0, encoding.encode(columns, rows).T - mean)
            products += fill_gaps(deviations, gaps, precision, weights)
            shift += weights @ deviations / size
            products += deviations.T * weights @ deviations
        mean, previous, covariance = mean + shift, covariance, products / size - np.outer(shift, shift)
        if np.abs((covariance - previous) / scale).max() < 0.1 / np.sqrt(size):
            break
    transform = np.zeros_like(covariance)
    for stop, width in zip(np.cumsum(widths), widths, strict=True):
        own = slice(stop - width, stop)
        transform[own, own] = covariance[own, own] ** -0.5 if width == 1 else orthonormaliser(covariance[own, own])
    return transform.T @ covariance @ transform


def fill_gaps(deviations: np.ndarray, gaps: np.ndarray, precision: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Put each gap's conditional mean in place, and return the sum of the gaps' conditional covariances."""
    pulls, counts, spread = deviations @ precision, gaps.sum(axis=1), np.zeros(precision.size)
    for count in np.unique(counts[counts > 0]):
        rows = np.flatnonzero(counts == count)[:, None]
        features = np.nonzero(gaps[rows[:, 0]])[1].reshape(-1, count)
        cells = features[:, :, None] * len(precision) + features[:, None, :]
        variances = np.linalg.inv(precision.take(cells))
        deviations[rows, features] = -(variances @ pulls[rows, features][..., None])[..., 0]
        spread += np.bincount(cells.ravel(), (variances * weights[rows, None]).ravel(), precision.size)
    return spread.reshape(precision.shape)
