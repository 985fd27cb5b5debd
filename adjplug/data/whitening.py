"""What is left of features once others are regressed out, worked out from their covariances."""

import numpy as np

NEGLIGIBLE = 1e-9  # a share of variance that is only rounding error


def whitener(covariance: np.ndarray) -> np.ndarray:
    """W with W'CW the identity, and a zero column for each feature that those before it determine.

    The first feature stays first: each later one is what the earlier ones leave unexplained. Works on stacks.
    """
    identity = np.eye(covariance.shape[-1])
    try:
        factor = np.linalg.cholesky(covariance + NEGLIGIBLE / 100 * identity)
    except np.linalg.LinAlgError:  # rounding has left a determined feature a variance below zero
        lowest = np.linalg.eigvalsh(covariance).min(axis=-1)[..., None, None]
        factor = np.linalg.cholesky(covariance + (NEGLIGIBLE / 100 - 2 * np.minimum(lowest, 0)) * identity)
    varies = np.diagonal(factor, axis1=-2, axis2=-1) ** 2 > 10 * NEGLIGIBLE
    return np.linalg.inv(factor).mT * varies[..., None, :]


def explained_by(cross: np.ndarray, given: np.ndarray) -> np.ndarray:
    """E such that EE' is the covariance that the given features explain, from covariances with them and among them."""
    return cross @ whitener(given)
