"""One covariance matrix for columns with missing values, by expectation-maximisation."""

from collections.abc import Sequence

import numpy as np

from adjplug.data.covariances import Covariances, scatter_of, with_constant
from adjplug.data.whitening import whitener
from adjplug.progress import track

MOST_EM_ROUNDS = 60
WIDEST_FILLED = 12  # a wider term's gaps count as zeros, which can only add dependences
EM_RIDGE = 1e-7


def joint_covariance(covariances: Covariances, terms: Sequence[int]) -> np.ndarray:
    """As `covariances.among(terms)`, but every row counts with the values that it has."""
    encoding = covariances.encoding
    if all(encoding.gaps[term] is None for term in terms):
        return covariances.among(terms)
    filled = [term for term in terms if encoding.gaps[term] is not None and encoding.widths[term] <= WIDEST_FILLED]
    with_zeros = with_constant(covariances.moments(terms)[0])
    covariance = most_likely(covariances, terms, filled, with_zeros) if filled else scatter_of(with_zeros)
    rotation = np.zeros_like(covariance)
    for own in encoding.spans(terms):
        spread = max(covariance[own.start, own.start], 1e-300) ** 0.5 if own.stop == own.start + 1 else 1
        rotation[own, own] = whitener(covariance[own, own] / spread**2) / spread
    return rotation.T @ covariance @ rotation


def most_likely(
    covariances: Covariances, terms: Sequence[int], filled: Sequence[int], with_zeros: np.ndarray
) -> np.ndarray:
    """From the moments that count each gap as zero. A round visits only the rows, and the features, that have gaps."""
    encoding, weights = covariances.encoding, covariances.sampling.weights
    missing = np.array([encoding.gaps[term] for term in filled])
    incomplete = np.flatnonzero(missing.any(axis=0) & (weights > 0))
    incomplete = incomplete[np.lexsort(np.packbits(missing[:, incomplete], axis=0))]  # like patterns together
    gapped = np.flatnonzero(np.isin(encoding.owners[encoding.features(terms)], filled))
    owners = np.repeat(np.arange(len(filled)), [encoding.widths[term] for term in filled])
    mean, covariance = np.zeros(len(with_zeros) - 1), np.eye(len(with_zeros) - 1)
    for _ in track(range(MOST_EM_ROUNDS), "Missing values", show=covariances.progress):
        scale = np.outer(*[np.sqrt(np.maximum(covariance.diagonal(), EM_RIDGE**2))] * 2)
        precision = (np.linalg.inv(covariance / scale + EM_RIDGE * np.eye(len(mean))) / scale)[gapped]
        added = np.zeros((len(gapped), len(with_zeros)))  # half of what the gaps add, since its transpose follows
        for rows, features in encoding.gather(terms, incomplete):
            gaps = missing[:, rows][owners]
            features[gapped] += (fills := gaps * mean[gapped, None])
            pulls = precision @ (features[:-1] - mean[:, None])
            shifts, spread = conditional_moments(pulls.T, gaps.T, precision[:, gapped], weights[rows])
            features[gapped] += (shifts.T - fills) / 2
            added += (fills + shifts.T) * weights[rows] @ features.T
            added[:, gapped] += spread / 2
        means = with_zeros.copy()
        means[gapped] += added / covariances.total_weight
        means[:, gapped] += added.T / covariances.total_weight
        mean, previous, covariance = means[-1, :-1], covariance, scatter_of(means)
        if np.abs((covariance - previous) / scale).max() < 0.1 / np.sqrt(covariances.size):
            break
    return covariance


def conditional_moments(
    pulls: np.ndarray, gaps: np.ndarray, precision: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """How far each gap's conditional mean is from the overall one, and the sum of the gaps' conditional covariances.

    `pulls` is the precision times each row's deviations. Neighbouring rows with the same gaps share their inverse.
    """
    shifts, counts, spread = np.zeros(gaps.shape), gaps.sum(axis=1), np.zeros(precision.size)
    is_new = np.append(True, (gaps[1:] != gaps[:-1]).any(axis=1))
    for count in np.unique(counts):
        rows = np.flatnonzero(counts == count)
        pattern = np.cumsum(is_new[rows]) - 1
        features = np.nonzero(gaps[rows[is_new[rows]]])[1].reshape(-1, count)
        cells = features[:, :, None] * len(precision) + features[:, None, :]
        variances, places = np.linalg.inv(precision.take(cells)), (rows[:, None], features[pattern])
        shifts[places] = -np.einsum("rij,rj->ri", variances[pattern], pulls[places])
        people = np.bincount(pattern, weights[rows])[:, None, None]
        spread += np.bincount(cells.ravel(), (variances * people).ravel(), precision.size)
    return shifts, spread.reshape(precision.shape)
