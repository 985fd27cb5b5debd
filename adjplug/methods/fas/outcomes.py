"""The trials' results, lined up with the data, on a scale where their noise is close to normal.

Both kinds of outcome use coordinates in which one participant has a variance of about 1, so one scoring rule and one
set of priors serve both.
"""

import warnings
from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import gammaln

from adjplug.data import Column, Name, Sampling, show
from adjplug.data.labels import categories, match, match_all
from adjplug.data.outcome import Outcome
from adjplug.errors import AdjplugWarning, DataError
from adjplug.methods.fas.trial import Trial

MOST_OUTCOME_LEVELS = 20
COMMON_SHARE = 0.05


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
        self.vague_mean = self.encode(np.ones(counts.shape[1]))
        self.vague_sd = 0.68  # of an angle whose share is uniform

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
        self.vague_mean = np.zeros(1)
        self.vague_sd = max(2.0, float(np.abs(self.observed).max()))

    def encode(self, means: np.ndarray) -> np.ndarray:
        return (means - self.centre) / self.sd

    def decode(self, scores: np.ndarray) -> np.ndarray:
        return self.centre + self.sd * scores

    def log_likelihood(self, scores: np.ndarray) -> np.ndarray:
        return log_normal(scores - self.observed.ravel(), self.variance.ravel())

    def vague_log_score(self) -> float:
        return float(log_normal(self.observed, self.variance + self.vague_sd**2).sum())

    def alone(self, rows: np.ndarray, rng: np.random.Generator, draws: int) -> tuple[np.ndarray, np.ndarray]:
        precision = 1 / self.variance[rows]
        mean = np.average(self.means[rows], 0, precision)
        return mean, mean + self.sd * rng.standard_normal((draws, 1)) / np.sqrt(precision.sum())


def log_normal(gap: np.ndarray, variance: np.ndarray) -> np.ndarray:
    return -0.5 * (gap**2 / variance + np.log(2 * np.pi * variance))


@dataclass(frozen=True, eq=False)
class Results:
    """Every arm of every trial."""

    scale: Counts | Means
    arms: np.ndarray  # codes of the exposure levels that some trial covers
    trial: np.ndarray  # for each trial arm, its trial
    arm: np.ndarray  # for each trial arm, its place in `arms`


def line_up_counts(trials: Sequence[Trial], column: Column, name: Name) -> tuple[Counts, Column]:
    remedy = "For a continuous outcome use Trial.from_means, or cut the column as the trial did."
    column = categories(column, name, remedy, MOST_OUTCOME_LEVELS)
    levels = column.levels or ()
    rows = [row for trial in trials for row in trial.counts.values()]
    counts, listed = np.zeros((len(rows), len(levels))), np.zeros(len(levels), bool)
    for i, row in enumerate(rows):
        found = dict(zip(row, match(row, levels, name), strict=True))
        kept = {label: n for label, n in row.items() if n or found[label] is not None}
        codes = match_all(kept, levels, name, "The trial's outcome levels")
        counts[i, codes], listed[codes] = list(kept.values()), True
    if not listed.all():
        check_unlisted([level for level, seen in zip(levels, listed, strict=True) if not seen], listed, column, name)
    return Counts(counts), column


def check_unlisted(unlisted: list[Hashable], listed: np.ndarray, column: Column, name: Name) -> None:
    message = f"The trial gives no count for {show(unlisted)}, which column {name!r} has."
    if listed.sum() == 1:
        raise DataError(f"{message} Give each arm's participants at every outcome level, 0 included.")
    if np.mean(~listed[column.values[column.values >= 0]]) > COMMON_SHARE:
        warnings.warn(f"{message} It is taken to be 0.", AdjplugWarning, stacklevel=2)


def line_up_means(trials: Sequence[Trial], column: Column, name: Name, sampling: Sampling) -> tuple[Means, Column]:
    values = Outcome(name).values(column)
    seen, sampling = values[column.known] / column.unit, sampling.take(column.known)
    centre = sampling.mean(seen)
    sd = np.sqrt(sampling.mean((seen - centre) ** 2))
    summaries = np.array([row for trial in trials for row in trial.means.values()], float)
    scale = Means(summaries, centre * column.unit, sd * column.unit)
    return scale, Column(scale.encode(values), None, column.missing)
