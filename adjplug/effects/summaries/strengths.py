"""What a hidden confounder would have left to explain, and how much of the same each member of the set explains.

All come from least squares on the set's terms, as in Cinelli and Hazlett (2020).
"""

from collections.abc import Iterator
from typing import TypedDict

import numpy as np

from adjplug.data import Name, Table, Terms
from adjplug.data.regression import FEW_LEVELS

FEATURE_CELLS = 1 << 20
FEWEST_CHUNK_ROWS = 2_000
CORRELATION_RIDGE = 1e-9  # on correlations, so that a column which repeats others explains nothing
SWEEPS = 8  # over several wide categories


class Strengths(TypedDict):
    mean: float  # of the outcome
    deviation: float  # the outcome's standard deviation
    never_negative: bool
    reach: float  # sd(outcome | exposure, set) / sd(exposure | set), for the effect's own contrast
    names: tuple[Name, ...]
    partial_r2: np.ndarray  # (member, with the exposure or the outcome)


def strengths_of(rows: Table, terms: Terms, exposure: np.ndarray, outcome: np.ndarray) -> Strengths:
    """A category with many levels is allowed for, and is no benchmark."""
    names = tuple(name for name in terms.bases if rows.columns[name].size <= FEW_LEVELS)
    wide = [rows[name] for name in terms.bases if name not in names]
    terms, sampling, size = terms.only(names), rows.sampling, np.abs(outcome).max() or 1.0
    mean = sampling.mean(outcome / size)
    deviation = np.sqrt(sampling.mean((outcome / size - mean) ** 2)) or 1.0
    pair = np.array([exposure - sampling.mean(exposure), (outcome / size - mean) / deviation])
    covariance = covariance_of(rows, terms, pair, wide)
    scale = np.sqrt(covariance.diagonal().clip(1e-12 * covariance.diagonal().max()))
    precision = np.linalg.inv(covariance / np.outer(scale, scale) + CORRELATION_RIDGE * np.eye(len(scale)))
    left, explained = unexplained(precision[:2, :2]), []
    for own in places(rows, terms):
        cross = precision[own, :2]
        without = precision[:2, :2] - cross.T @ np.linalg.solve(precision[np.ix_(own, own)], cross)
        explained.append(1 - left / unexplained(without))
    return Strengths(
        mean=float(mean * size),
        deviation=float(deviation * size),
        never_negative=bool(outcome.min() >= 0),
        reach=float(np.sqrt(left[1] / left[0]) * scale[1] / scale[0] * deviation * size),
        names=names,
        partial_r2=np.array(explained).reshape(-1, 2).clip(0, 1),
    )


def unexplained(precision: np.ndarray) -> np.ndarray:
    """From the pair's precision given some columns: the exposure's variance, and the outcome's given the exposure."""
    (xx, xy), (_, yy) = precision
    return np.array([1 / (xx - xy**2 / yy), 1 / yy])


def places(rows: Table, terms: Terms) -> Iterator[list[int]]:
    """For each column, where the features that need it stand, after the pair."""
    found: dict[Name, list[int]] = {name: [] for name in terms.bases}
    start = 2
    for term, features in terms.features({name: rows[name][:1] for name in terms.bases}).items():
        for name in term:
            found[name] += range(start, start + len(features))
        start += len(features)
    yield from found.values()


def covariance_of(rows: Table, terms: Terms, pair: np.ndarray, wide: list[np.ndarray]) -> np.ndarray:
    """Of the pair and the features, within the levels of the wide categories."""
    shares = rows.sampling.weights / rows.sampling.weights.sum()
    width = 2 + sum(basis.width for basis in terms.bases.values())
    step = rows.length if wide else max(FEATURE_CELLS // width, FEWEST_CHUNK_ROWS)
    products, means = np.zeros(1), np.zeros(1)
    for start in range(0, rows.length, step):
        span = slice(start, start + step)
        values = np.vstack([pair[:, span], *terms.features({name: rows[name][span] for name in terms.bases}).values()])
        for codes in wide * (SWEEPS if len(wide) > 1 else 1):
            totals = np.maximum(np.bincount(codes, shares), 1e-300)
            for feature in values:
                feature -= (np.bincount(codes, shares * feature) / totals)[codes]
        means = means + values @ shares[span]
        values *= np.sqrt(shares[span])
        products = products + values @ values.T
    return products - np.outer(means, means)
