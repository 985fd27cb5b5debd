"""What is left of features once others are regressed out, worked out from their covariances."""

import numpy as np

NEGLIGIBLE = 1e-9  # a share of variance that is only rounding error
LARGE = 48  # features; from here on, triangular algebra repays its import and its overhead


def whitener(covariance: np.ndarray) -> np.ndarray:
    """W with W'CW the identity, and a zero column for each feature that those before it determine.

    The first feature stays first: each later one is what the earlier ones leave unexplained. Works on stacks.
    """
    factor, varies = cholesky(covariance)
    if factor.shape[-1] < LARGE:
        return np.linalg.inv(factor).mT * varies[..., None, :]
    from scipy.linalg.lapack import dtrtri

    inverses = [dtrtri(one.T)[0] for one in factor.reshape(-1, *factor.shape[-2:])]
    return np.reshape(inverses, factor.shape) * varies[..., None, :]


def explained_by(cross: np.ndarray, given: np.ndarray) -> np.ndarray:
    """E such that EE' is the covariance that the given features explain, from covariances with them and among them."""
    if given.ndim > 2 or len(given) < LARGE:
        return cross @ whitener(given)
    from scipy.linalg import solve_triangular

    factor, varies = cholesky(given)
    return solve_triangular(factor, cross.T, lower=True, check_finite=False).T * varies


def inverse(covariance: np.ndarray) -> np.ndarray:
    """By Cholesky's factor if that is quicker, and rounding has left one."""
    if len(covariance) >= LARGE:
        from scipy.linalg.lapack import dpotrf, dpotri

        factor, failed = dpotrf(covariance)
        if not failed:
            upper = dpotri(factor, overwrite_c=True)[0]
            return upper + np.triu(upper, 1).T
    return np.linalg.inv(covariance)


def cholesky(covariance: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The lower factor, and whether each feature varies given those before it."""
    identity = np.eye(covariance.shape[-1])
    try:
        factor = np.linalg.cholesky(covariance + NEGLIGIBLE / 100 * identity)
    except np.linalg.LinAlgError:  # rounding has left a determined feature a variance below zero
        lowest = np.linalg.eigvalsh(covariance).min(axis=-1)[..., None, None]
        factor = np.linalg.cholesky(covariance + (NEGLIGIBLE / 100 - 2 * np.minimum(lowest, 0)) * identity)
    return factor, np.diagonal(factor, axis1=-2, axis2=-1) ** 2 > 10 * NEGLIGIBLE


def whiten_levels(shares: np.ndarray, cross: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """W' times `cross`, for the `whitener` of indicators of levels with these shares; and which of them vary.

    Given those before it, a level's indicator is expected to be its share of the rows that they leave.
    """
    expected = shares / np.maximum(1 - np.cumsum(shares) + shares, 1e-300)
    variances = shares * (1 - expected)
    varies = variances > 10 * NEGLIGIBLE
    left = cross + (expected * varies)[:, None] * (np.cumsum(cross, axis=0) - cross)
    return left * (varies / np.sqrt(np.maximum(variances, NEGLIGIBLE)))[:, None], varies
