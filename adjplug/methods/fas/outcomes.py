"""The trials' results, lined up with the data, on a scale where their noise is close to normal.

Both kinds of outcome use coordinates in which one participant has a variance of about 1, so one scoring rule and one
set of priors serve both.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import gammaln


@dataclass(eq=False)
class Counts:
    """A categorical outcome. Each level in turn splits off from those left, by a share written as an angle."""

    counts: np.ndarray  # a row per trial arm, a column per level

    def __post_init__(self) -> None:
        counts = self.counts
        self.order = np.argsort(counts.sum(0), kind="stable")  # the commonest last, so each split has many to split
        self.events, self.sizes = splits(counts[:, self.order])
        self.observed = angle(self.events, self.sizes)
        at_edge = (self.events == 0) | (self.events == self.sizes)  # where the likelihood is half as sharp
        self.variance = (1 + at_edge) / np.maximum(self.sizes, 1e-3)

    def encode(self, shares: np.ndarray) -> np.ndarray:
        return angle(*splits(shares[..., self.order]))

    def decode(self, angles: np.ndarray) -> np.ndarray:
        shares = np.empty((*angles.shape[:-1], len(self.order)))
        left = np.ones(angles.shape[:-1])
        for split, level in enumerate(self.order[:-1]):
            shares[..., level] = left * np.sin(angles[..., split] / 2) ** 2
            left -= shares[..., level]
        shares[..., self.order[-1]] = left
        return shares

    def unmixed(self, rows: np.ndarray, taken: np.ndarray) -> np.ndarray:
        """Roughly the shares that these trial arms would have had with full adherence, none of them 0."""
        seen = (self.counts[rows] + 0.5) / (self.counts[rows] + 0.5).sum(1, keepdims=True)
        shares = np.maximum(np.linalg.pinv(taken) @ seen, seen / 4)
        return shares / shares.sum(1, keepdims=True)

    def log_likelihood(self, angles: np.ndarray) -> np.ndarray:
        """Per coordinate. The last axis runs over the trial arms' splits."""
        share = np.clip(np.sin(angles / 2) ** 2, 1e-12, 1 - 1e-12)
        return self.events.ravel() * np.log(share) + (self.sizes - self.events).ravel() * np.log1p(-share)

    def vague_log_score(self) -> float:
        """Line 9 of Algorithm 2."""
        levels = self.counts.shape[1]
        return float(np.sum(gammaln(levels) + gammaln(self.counts + 1).sum(1) - gammaln(self.counts.sum(1) + levels)))

    def alone(self, rows: np.ndarray, rng: np.random.Generator, draws: int) -> tuple[np.ndarray, np.ndarray]:
        """What these trial arms, pooled, say by themselves: an estimate and draws around it."""
        counts = self.counts[rows].sum(0)
        return counts / counts.sum(), rng.dirichlet(counts + 0.5, draws)


def splits(amounts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each level's amount, and that of it and the later levels together."""
    return amounts[..., :-1], amounts @ np.tri(amounts.shape[-1], amounts.shape[-1] - 1, dtype=amounts.dtype)


def angle(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
    return 2 * np.arcsin(np.sqrt(np.clip(part / (whole + 1e-30), 0, 1)))


@dataclass(eq=False)
class Means:
    """A continuous outcome, in standard deviations from the mean."""

    summaries: np.ndarray  # a row per trial arm: its mean, standard deviation and size
    centre: float
    sd: float

    def __post_init__(self) -> None:
        self.means, sds, self.sizes = np.hsplit(self.summaries, 3)
        self.observed = self.encode(self.means)
        # A small arm's own spread is noisy: lean on the rows' spread as on two more participants.
        self.variance = ((self.sizes - 1) * (sds / self.sd) ** 2 + 2) / (self.sizes - 1) / self.sizes

    def encode(self, means: np.ndarray) -> np.ndarray:
        return (means - self.centre) / self.sd

    def decode(self, scores: np.ndarray) -> np.ndarray:
        return self.centre + self.sd * scores

    def unmixed(self, rows: np.ndarray, taken: np.ndarray) -> np.ndarray:
        return np.linalg.pinv(taken) @ self.means[rows]

    def vague_log_score(self) -> float:
        return float(log_normal(self.observed, self.variance + max(2.0, np.abs(self.observed).max()) ** 2).sum())

    def alone(self, rows: np.ndarray, rng: np.random.Generator, draws: int) -> tuple[np.ndarray, np.ndarray]:
        precision = 1 / self.variance[rows]
        mean = np.average(self.means[rows], 0, precision)
        return mean, mean + self.sd * rng.standard_normal((draws, 1)) / np.sqrt(precision.sum())


def log_normal(gap: np.ndarray, variance: np.ndarray) -> np.ndarray:
    return -0.5 * (gap**2 / variance + np.log(2 * np.pi * variance))


@dataclass(frozen=True, eq=False)
class Results:
    """Every arm of every finding: the whole trials first, then their subgroups."""

    scale: Counts | Means
    arms: np.ndarray  # codes of the exposure levels that some trial covers
    trial: np.ndarray  # for each trial arm, its finding
    arm: np.ndarray  # for each trial arm, its place in `arms`
