"""One covariance matrix for columns with missing values, by expectation-maximisation."""

from collections.abc import Sequence

import numpy as np

from adjplug.data.covariances import Covariances
from adjplug.data.whitening import whitener
from adjplug.progress import track

MOST_EM_ROUNDS = 60
WIDEST_FILLED = 12  # a wider term's gaps count as zeros, which can only add dependences
EM_RIDGE = 1e-7


def joint_covariance(covariances: Covariances, terms: Sequence[int]) -> np.ndarray:
    """As `covariances.among(terms)`, but every row counts with the values that it has."""
    encoding, sampling = covariances.encoding, covariances.sampling
    if all(encoding.gaps[term] is None for term in terms):
        return covariances.among(terms)
    widths, total = [encoding.widths[term] for term in terms], sampling.weights.sum()
    masks = [encoding.gaps[term] if encoding.widths[term] <= WIDEST_FILLED else None for term in terms]
    mean, covariance = np.zeros(sum(widths)), np.eye(sum(widths))
    for _ in track(range(MOST_EM_ROUNDS), "Missing values", show=covariances.progress):
        scale = np.outer(*[np.sqrt(np.maximum(covariance.diagonal(), EM_RIDGE**2))] * 2)
        precision = np.linalg.inv(covariance / scale + EM_RIDGE * np.eye(len(mean))) / scale
        shift, products = np.zeros(len(mean)), np.zeros_like(covariance)
        for rows in encoding.chunks(8 * len(mean)):
            none, weights = np.zeros(rows.stop - rows.start, bool), sampling.weights[rows]
            gaps = np.repeat([none if mask is None else mask[rows] for mask in masks], widths, axis=0).T
            deviations = np.where(gaps, 0, encoding.encode(terms, rows).T - mean)
            products += fill_gaps(deviations, gaps, precision, weights)
            shift += weights @ deviations / total
            products += deviations.T * weights @ deviations
        mean, previous, covariance = mean + shift, covariance, products / total - np.outer(shift, shift)
        if np.abs((covariance - previous) / scale).max() < 0.1 / np.sqrt(covariances.size):
            break
    rotation = np.zeros_like(covariance)
    for own in encoding.spans(terms):
        spread = max(covariance[own.start, own.start], 1e-300) ** 0.5 if own.stop == own.start + 1 else 1
        rotation[own, own] = whitener(covariance[own, own] / spread**2) / spread
    return rotation.T @ covariance @ rotation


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
