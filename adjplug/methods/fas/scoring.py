"""Equations 2 to 5: score each hypothesis by the trials' results, and average over hypotheses.

A set's prediction is a normal distribution, fitted to its posterior draws, over the outcome in the observational
population and in each trial arm together. Integrating against it, where the paper averages over the draws, stays
accurate when a large trial would leave few draws that count.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from adjplug.data import Name, Table
from adjplug.methods.fas.discrepancies import VAGUE_SHARE, VERSIONS, Unknowns
from adjplug.methods.fas.outcomes import Counts, Results, log_normal

PARTICLES = 2_000
NUMBERS_AT_ONCE = 2_000_000
HERMITE_POINTS = np.sqrt(3) * np.array([-1.0, 0.0, 1.0])[:, None, None]
HERMITE_WEIGHTS = np.array([1, 4, 1]) / 6


@dataclass(frozen=True, eq=False)
class Posterior:
    valid: np.ndarray  # the probability of each set's hypothesis; "no set exists" has the rest
    log_scores: np.ndarray  # log P(trials | rows, the set is valid)
    shifted: float  # the probability of an unreported selection
    particles: np.ndarray  # draws of the outcome in the observational population: (draw, arm, level)


class Scorer:
    """Takes normal distributions of the `Unknowns`, many at a time, to the trials' results."""

    def __init__(
        self, results: Results, populations: np.ndarray, rows: Table, names: Sequence[Name], no_set: float
    ) -> None:
        self.results, self.scale, self.state = results, results.scale, Unknowns(results, populations)
        self.spreads = self.state.spreads(rows, names, results)
        self.vague_spread = self.state.vague_spread(self.scale.vague_sd)
        self.version_priors = np.array([1 - no_set, *(no_set * version.share for version in VERSIONS[1:])])
        self.vague_prior = no_set * VAGUE_SHARE

    def moments(self, predictions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The mean and covariance of the state under each set, from draws shaped as a model's `predict` gives."""
        at = (..., self.state.population, self.state.arm, self.state.split)
        states, means = self.scale.encode(predictions)[at], self.scale.encode(predictions.mean(1))[at]
        gaps = states - states.mean(1, keepdims=True)
        return means, gaps.mT @ gaps / (gaps.shape[1] - 1)

    def log_evidence(self, means: np.ndarray, covariances: np.ndarray) -> np.ndarray:
        """The log probability of the trials' results under each normal distribution of the state."""
        observed, noise, seen = self.scale.observed.ravel(), self.scale.variance.ravel(), self.state.observed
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
        vague_mean = self.scale.vague_mean[self.state.split]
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
        noise = np.einsum("nij,nj->ni", root[pick], rng.standard_normal((pairs, centre.shape[1])))
        states = np.concatenate([centre[pick] + noise, centre[pick] - noise])
        particles = self.scale.decode(states.reshape(PARTICLES, len(self.results.arms), -1))
        by_set = weights[:-1].reshape(scores.shape)
        shifted = by_set.sum(0) @ [version.shifted for version in VERSIONS]
        return Posterior(by_set[:, 0], scores[:, 0], float(shifted), particles)

    def update(self, means: np.ndarray, covariances: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The observational population's part of the state, given the trials: its mean and its covariance's root."""
        target, seen = self.state.target, self.state.observed
        total = covariances[:, seen, seen] + np.diag(self.scale.variance.ravel())
        gain = np.linalg.solve(total, covariances[:, seen, target]).mT
        centre = means[:, target] + np.einsum("hij,hj->hi", gain, self.scale.observed.ravel() - means[:, seen])
        spread = covariances[:, target, target] - gain @ covariances[:, seen, target]
        return centre, np.linalg.cholesky(spread + 1e-12 * np.eye(centre.shape[1]))
