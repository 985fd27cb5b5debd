"""Equations 2 to 5: score each hypothesis by the trials' results, and average over hypotheses.

A set's prediction is a normal distribution, fitted to its posterior draws. Integrating against it, where the paper
averages over the draws, stays accurate when a large trial would leave few draws that count.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from adjplug.data import Name, Table
from adjplug.methods.fas.cohorts import Cohorts
from adjplug.methods.fas.discrepancies import Discrepancies, Version
from adjplug.methods.fas.outcomes import Counts, log_normal
from adjplug.methods.fas.question import Question
from adjplug.methods.fas.sight import sight

PARTICLES = 2_000
NUMBERS_AT_ONCE = 2_000_000
HERMITE_POINTS = np.sqrt(3) * np.array([-1.0, 0.0, 1.0])[:, None, None]
HERMITE_WEIGHTS = np.array([1, 4, 1]) / 6
OWN_NOISE = 0.1  # of a subgroup's result. Its overlap with the others is known only from the rows, and it is rounded
ANY_BIAS, ANY_LIFT = 10.0, 2.0


class Normals(NamedTuple):
    means: np.ndarray
    covariances: np.ndarray

    def take(self, rows: np.ndarray | slice) -> "Normals":
        return Normals(self.means[rows], self.covariances[rows])


def root(covariances: np.ndarray) -> np.ndarray:
    variances, directions = np.linalg.eigh(covariances)
    return directions * np.sqrt(np.maximum(variances, 0))[..., None, :] @ directions.mT


class Scorer:
    """Takes normal distributions of the truth, many at a time, to the trials' results."""

    def __init__(self, question: Question, cohorts: Cohorts, rows: Table, names: Sequence[Name]) -> None:
        self.results, self.scale = results, scale = question.results, question.results.scale
        self.discrepancies = Discrepancies(results, cohorts, rows, names)
        self.sights = [sight(results, question.findings, cohorts, rows, lifted) for lifted in (False, True)]
        self.offsets, self.slopes = (np.array([one[part] for one in self.sights]) for part in (0, 1))
        self.spreads = np.array([self.discrepancies.seen(one) for one in self.sights])
        self.targets, self.seen = slice(-scale.observed.size), slice(-scale.observed.size, None)

        overlaps = cohorts.overlaps / np.sqrt(np.outer(*[cohorts.overlaps.diagonal()] * 2))
        shared = overlaps[np.ix_(results.trial, results.trial)] * (results.arm[:, None] == results.arm)
        correlation = np.kron(
            (1 - OWN_NOISE) * shared + OWN_NOISE * np.eye(len(shared)), np.eye(scale.observed.shape[1])
        )
        self.noise = correlation * np.sqrt(np.outer(scale.variance, scale.variance))
        self.whole = np.repeat(results.trial < len(cohorts.sizes), scale.observed.shape[1])

    def moments(self, predictions: np.ndarray) -> Normals:
        """The truth under each set, from draws shaped as a model's `predict` gives."""
        states = self.scale.encode(predictions).reshape(*predictions.shape[:2], -1)
        gaps = states - states.mean(1, keepdims=True)
        means = self.scale.encode(predictions.mean(1)).reshape(len(states), -1)
        return Normals(means, gaps.mT @ gaps / (gaps.shape[1] - 1))

    def outputs(self, truths: Normals, versions: Sequence[Version], part: slice = slice(None)) -> Normals:
        """Under each set and version."""
        sizes = np.array([(1, one.bias**2, one.level**2, one.lift**2, one.selected) for one in versions])
        lifted, slopes = (sizes[:, 3] > 0).astype(int), self.slopes[:, part]
        means = self.offsets[:, part] + np.einsum("lot,ht->hlo", slopes, truths.means)
        covariances = slopes @ truths.covariances[:, None] @ slopes.mT
        spreads = np.einsum("vk,vkij->vij", sizes, self.spreads[lifted][..., part, part])
        return Normals(means[:, lifted], covariances[:, lifted] + spreads)

    def log_scores(self, truths: Normals, versions: Sequence[Version]) -> np.ndarray:
        """The log probability of the trials' results: a row per set and a column per version."""
        step, batches = max(1, NUMBERS_AT_ONCE // (self.noise.size * len(versions))), []
        for start in range(0, len(truths.means), step):
            means, covariances = self.outputs(truths.take(slice(start, start + step)), versions, self.seen)
            batches.append(
                self.log_evidence(means.reshape(-1, len(self.noise)), covariances.reshape(-1, *self.noise.shape))
            )
        return np.concatenate(batches).reshape(-1, len(versions))

    def log_evidence(self, means: np.ndarray, covariances: np.ndarray) -> np.ndarray:
        observed, total = self.scale.observed.ravel(), covariances + self.noise
        precision, gap = np.linalg.inv(total), observed - means
        pull = np.einsum("hij,hj->hi", precision, gap)
        normal = -0.5 * (np.einsum("hi,hi->h", gap, pull) + np.linalg.slogdet(2 * np.pi * total)[1])
        if not isinstance(self.scale, Counts):
            return normal
        # Swap the normal likelihood for the binomial one, by quadrature over each coordinate's posterior.
        noise = self.noise.diagonal()
        sd = np.sqrt(np.maximum(noise - ((precision @ self.noise) * self.noise).sum(1), 0))
        points = observed - pull @ self.noise + HERMITE_POINTS * sd
        ratios = self.scale.log_likelihood(points) - log_normal(points - observed, noise)
        top = ratios.max(0)
        return normal + (top + np.log(np.einsum("p,phi->hi", HERMITE_WEIGHTS, np.exp(ratios - top)))) @ self.whole

    def draws(
        self, truths: Normals, versions: Sequence[Version], logs: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        """Of the outcome, given the trials: (the rows' population or the participants', draw, arm, level)."""
        # Evenly spaced picks, each drawn twice with opposite noise, keep the average nearly free of sampling error.
        steps = (np.arange(PARTICLES // 2) + 0.5) / (PARTICLES // 2)
        picked, pick = np.unique(np.searchsorted(np.cumsum(softmax(logs)), steps), return_inverse=True)
        sets, version = np.divmod(picked, len(versions))
        sets, which = np.unique(sets, return_inverse=True)
        means, covariances = self.outputs(truths.take(sets), versions)
        states = self.updated(Normals(means[which, version], covariances[which, version]), pick, rng)
        return self.scale.decode(states.reshape(PARTICLES, 2, len(self.results.arms), -1)).swapaxes(0, 1)

    def updated(self, prior: Normals, pick: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Two draws of the unseen outputs, given the seen ones, for each of the picked distributions."""
        (means, covariances), target, seen = prior, self.targets, self.seen
        gain = np.linalg.solve(covariances[:, seen, seen] + self.noise, covariances[:, seen, target]).mT
        centre = means[:, target] + np.einsum("hij,hj->hi", gain, self.scale.observed.ravel() - means[:, seen])
        spread = covariances[:, target, target] - gain @ covariances[:, seen, target]
        noise = np.einsum("nij,nj->ni", root(spread)[pick], rng.standard_normal((len(pick), centre.shape[1])))
        return np.concatenate([centre[pick] + noise, centre[pick] - noise])

    def shortfall(self, truth: Normals) -> Normals:
        """What one set's prediction lacks, by arm and split, if its contrasts may be off by any amount."""
        means, covariances = self.outputs(truth, [Version(lift=ANY_LIFT)], self.seen)
        prior, slopes = ANY_BIAS**2 * self.discrepancies.contrasts, self.sights[1].by_trial.sum(0)[self.seen]
        gain = np.linalg.solve(covariances[0, 0] + self.noise + slopes @ prior @ slopes.T, slopes @ prior).T
        return Normals(gain @ (self.scale.observed.ravel() - means[0, 0]), prior - gain @ slopes @ prior)

    def standard_error(self, truth: Normals) -> float:
        """Of a contrast by the trials, in standard deviations of the outcome. At most 1, for arms that none links."""
        return min(np.sqrt(self.shortfall(truth).covariances.trace() / self.discrepancies.contrasts.trace()), 1.0)
