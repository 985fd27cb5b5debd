"""Equations 2 to 5: score each hypothesis by the trials' results, and average over hypotheses.

A set's prediction is a normal distribution, fitted to its posterior draws, over the outcome in the observational
population and in each trial arm together. Integrating against it, where the paper averages over the draws, stays
accurate when a large trial would leave few draws that count.

Each set comes in several versions. In the first it is valid. The others belong to "no set exists": the set is off by
a little or by a lot, or the trial's population differs in a way that it did not report.
"""

from dataclasses import dataclass

import numpy as np

from adjplug.methods.fas.outcomes import Counts, Results, log_normal
from adjplug.methods.fas.rows import Rows

# Per version: its share of "no set exists"; its bias, in standard deviations of the outcome among those outside an arm;
# and the size of an unreported selection.
VERSIONS = np.array(
    [
        (0.00, 0.0, 0.0),
        (0.23, 0.15, 0.0),
        (0.30, 0.4, 0.0),
        (0.20, 1.0, 0.0),
        (0.17, 0.0, 1.0),
        (0.07, 0.4, 1.0),
    ]
)
VAGUE_SHARE = 0.03  # for the paper's form of "no set exists", in which the rows say nothing
MISFIT_ROWS = 1.0  # the variance that a fitted model's own error adds, times the number of rows
SHARED_BIAS = 0.95  # the correlation of a set's bias between two populations
SHIFT = 0.1
SHIFT_CORRELATION = 0.5
PARTICLES = 2_000
NUMBERS_AT_ONCE = 2_000_000
HERMITE_POINTS = np.sqrt(3) * np.array([-1.0, 0.0, 1.0])[:, None, None]
HERMITE_WEIGHTS = np.array([1, 4, 1]) / 6


@dataclass(frozen=True, eq=False)
class Posterior:
    valid: np.ndarray  # the probability of each set's hypothesis; "no set exists" has the rest
    log_scores: np.ndarray  # log P(trials | rows, the set is valid)
    particles: np.ndarray  # draws of the outcome in the observational population: (draw, arm, level)


class Scorer:
    """The state is a vector: the observational population's arms, then every trial arm, split by split."""

    def __init__(self, results: Results, populations: np.ndarray, rows: Rows, no_set: float) -> None:
        """`populations` gives each trial's: 0 is the observational one."""
        self.results, self.scale = results, results.scale
        self.version_priors = np.append(1 - no_set, no_set * VERSIONS[1:, 0])
        self.vague_prior = no_set * VAGUE_SHARE
        splits = self.scale.observed.shape[1]
        self.known = len(results.arms) * splits  # the state's observed part starts here
        trial = np.append(np.full(len(results.arms), -1), results.trial).repeat(splits)
        self.arm = np.append(np.arange(len(results.arms)), results.arm).repeat(splits)
        self.population = np.append(populations, 0).astype(int)[trial]
        self.split = np.arange(len(trial)) % splits

        def same(labels: np.ndarray) -> np.ndarray:
            return labels[:, None] == labels

        shared = same(self.arm) * same(self.split) * np.where(same(self.population), 1, SHARED_BIAS)
        # Only the people outside an arm can bias its estimate: the others' outcomes under it are seen.
        outside = 1 - rows.arm_sizes[results.arms[self.arm]] / rows.arm_sizes.sum()
        shift = (
            SHIFT**2 * same(self.split) * np.where(same(self.arm), 1, SHIFT_CORRELATION) * same(trial) * (trial >= 0)
        )
        _, bias, selection = VERSIONS.T[:, :, None, None]
        self.spreads = (bias**2 * np.outer(outside, outside) + MISFIT_ROWS / rows.counts.sum()) * shared
        self.spreads += selection**2 * shift
        self.vague_spread = self.scale.vague_sd**2 * shared

    def moments(self, predictions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The mean and covariance of the state under each set, from draws shaped as a model's `predict` gives."""
        states = self.scale.encode(predictions)[:, :, self.population, self.arm, self.split]
        means = self.scale.encode(predictions.mean(1))[:, self.population, self.arm, self.split]
        gaps = states - states.mean(1, keepdims=True)
        return means, gaps.mT @ gaps / (gaps.shape[1] - 1)

    def log_evidence(self, means: np.ndarray, covariances: np.ndarray) -> np.ndarray:
        """The log probability of the trials' results under each normal distribution of the state."""
        observed, noise, seen = self.scale.observed.ravel(), self.scale.variance.ravel(), slice(self.known, None)
        total = covariances[:, seen, seen] + np.diag(noise)
        precision, gap = np.linalg.inv(total), observed - means[:, seen]
        pull = np.einsum("hij,hj->hi", precision, gap)
        normal = -0.5 * (np.einsum("hi,hi->h", gap, pull) + np.linalg.slogdet(2 * np.pi * total)[1])
        if not isinstance(self.scale, Counts):
            return normal
        # Swap the normal likelihood for the binomial one, by quadrature over each coordinate's posterior.
        sd = np.sqrt(np.maximum(noise - noise**2 * np.einsum("hii->hi", precision), 0))
        points = observed - noise * pull + HERMITE_POINTS * sd
        ratios = self.scale.log_likelihood(points) - log_normal(points - observed, noise)
        top = ratios.max(0)
        return normal + (top + np.log(np.einsum("p,phi->hi", HERMITE_WEIGHTS, np.exp(ratios - top)))).sum(1)

    def log_scores(self, means: np.ndarray, covariances: np.ndarray) -> np.ndarray:
        """A row per set and a column per version."""
        step = max(1, NUMBERS_AT_ONCE // self.spreads.size)
        batches = [
            self.log_evidence(
                means[start : start + step].repeat(len(VERSIONS), axis=0),
                (covariances[start : start + step, None] + self.spreads).reshape(-1, *self.vague_spread.shape),
            )
            for start in range(0, len(means), step)
        ]
        return np.concatenate(batches).reshape(len(means), -1)

    def posterior(self, predictions: np.ndarray, priors: np.ndarray, rng: np.random.Generator) -> Posterior:
        means, covariances = self.moments(predictions)
        scores = self.log_scores(means, covariances)
        vague_mean = self.scale.vague_mean[self.split]
        logs = np.append(scores, self.log_evidence(vague_mean[None], self.vague_spread[None]))
        logs += np.log(np.append(np.outer(priors, self.version_priors), self.vague_prior) + 1e-300)
        weights = np.exp(logs - logs.max())
        weights /= weights.sum()

        # Evenly spaced picks, each drawn twice with opposite noise, keep the average nearly free of sampling error.
        pairs = PARTICLES // 2
        picked, pick = np.unique(
            np.searchsorted(np.cumsum(weights), (np.arange(pairs) + 0.5) / pairs), return_inverse=True
        )
        which, version = np.divmod(picked, len(VERSIONS))
        vague = which == len(means)
        which[vague] = 0
        mean, covariance = means[which], covariances[which] + self.spreads[version]
        mean[vague], covariance[vague] = vague_mean, self.vague_spread
        centre, root = self.update(mean, covariance)
        noise = np.einsum("nij,nj->ni", root[pick], rng.standard_normal((pairs, self.known)))
        states = np.concatenate([centre[pick] + noise, centre[pick] - noise])
        particles = self.scale.decode(states.reshape(PARTICLES, len(self.results.arms), -1))
        return Posterior(weights[: -1 : len(VERSIONS)], scores[:, 0], particles)

    def update(self, means: np.ndarray, covariances: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The observational population's part of the state, given the trials: its mean and its covariance's root."""
        target, seen = slice(self.known), slice(self.known, None)
        total = covariances[:, seen, seen] + np.diag(self.scale.variance.ravel())
        gain = np.linalg.solve(total, covariances[:, seen, target]).mT
        centre = means[:, target] + np.einsum("hij,hj->hi", gain, self.scale.observed.ravel() - means[:, seen])
        spread = covariances[:, target, target] - gain @ covariances[:, seen, target]
        return centre, np.linalg.cholesky(spread + 1e-12 * np.eye(self.known))
