"""The sets to score: all of them while that is cheap, otherwise a sample that homes in on the probable ones."""

from dataclasses import dataclass

import numpy as np

from adjplug.methods.fas.network import Network
from adjplug.methods.fas.priors import ORDER_DOUBT, SetPrior, all_subsets, chances
from adjplug.methods.fas.regression import Regression
from adjplug.methods.fas.scoring import Scorer
from adjplug.methods.fas.ties import MOST_DRIFT, Ties
from adjplug.progress import track

MOST_EXHAUSTIVE = 8  # free candidates in a regression
FIRST_ROUND = 192
LATER_ROUNDS = (64, 64, 64)
READINGS = np.array([ORDER_DOUBT, 1 - ORDER_DOUBT])


@dataclass(frozen=True, eq=False)
class Hypotheses:
    """Sets that give the same estimate are one hypothesis, named by the smallest of them."""

    sets: np.ndarray  # booleans: (set, candidate)
    priors: np.ndarray  # adding up to 1. In a sample, a set also stands for the unscored ones like it
    own_share: np.ndarray  # the part of that prior which is the set's own
    predictions: np.ndarray  # (set, draw, population, arm, level)


def every_network_set(network: Network, prior: SetPrior, rng: np.random.Generator, progress: bool) -> Hypotheses:
    """The network's last columns may be no candidates: those that a trial reports and the caller forbids."""
    sets = all_subsets(len(prior.required))
    masks = np.arange(len(sets)) << (len(network.names) - len(prior.required))
    priors = prior.given_orders(sets, network.structure.order_scores[masks])
    order = np.lexsort([-priors, sets.sum(1)])
    order = order[sets[order][:, prior.required].all(1)]
    _, smallest, member_of = np.unique(network.classes()[masks[order]], return_index=True, return_inverse=True)
    chosen, priors = order[smallest], np.bincount(member_of, priors[order])
    predictions = network.predict(all_subsets(len(network.names))[masks[chosen]], rng, progress)
    kept, member_of = np.unique(without_idle(sets[chosen], predictions), return_inverse=True)
    priors = np.bincount(member_of, priors)
    return Hypotheses(sets[chosen[kept]], priors / priors.sum(), np.ones(len(kept)), predictions[kept])


def without_idle(sets: np.ndarray, predictions: np.ndarray) -> np.ndarray:
    """For each set, the one left after dropping members that move its predictions by much less than their noise.

    Members go one at a time, so that two confounders which happen to cancel both stay.
    """
    means, sds = predictions.mean(1).reshape(len(sets), -1), predictions.std(1).reshape(len(sets), -1)
    sizes, now = sets.sum(1), np.arange(len(sets))
    one_fewer = ~(~sets @ sets.T) & (sizes[:, None] - 1 == sizes)
    while True:
        whole, smaller = np.nonzero(one_fewer[now])
        alike = (np.abs(means[smaller] - means[whole]) <= MOST_DRIFT * np.minimum(sds[smaller], sds[whole])).all(1)
        if not alike.any():
            return now
        moved, first = np.unique(whole[alike], return_index=True)
        now[moved] = smaller[alike][first]


class RegressionSearch:
    """Adaptive importance sampling. Weighting each set by one over its chance of being met keeps the sums fair."""

    def __init__(self, model: Regression, ties: Ties, prior: SetPrior, rng: np.random.Generator, progress: bool):
        self.model, self.ties, self.prior, self.rng, self.progress = model, ties, prior, rng, progress
        self.noise = model.noise(rng)
        self.readings: dict[tuple[bool, ...], tuple[int, int]] = {}  # set -> its hypothesis, and its earlier part's
        self.numbers: dict[tuple[bool, ...], int] = {}  # smallest set -> hypothesis
        self.predictions: list[np.ndarray] = []

    def meet(self, sets: np.ndarray) -> None:
        new = [key for key in dict.fromkeys(map(tuple, sets.tolist())) if key not in self.readings]
        for key in track(new, "Scoring sets", show=self.progress):
            members = np.array(key, bool)
            earlier = self.ties.earlier(members, self.prior.required | self.prior.baseline)
            number = self.hypothesis(members)
            self.readings[key] = number, number if (earlier == members).all() else self.hypothesis(earlier)

    def hypothesis(self, members: np.ndarray) -> int:
        members = self.ties.smallest(members, self.prior.required)
        number = self.numbers.setdefault(tuple(members.tolist()), len(self.numbers))
        if number == len(self.predictions):
            self.predictions.append(self.model.predict(members, self.noise))
        return number

    def met(self) -> tuple[np.ndarray, np.ndarray]:
        return np.array(list(self.readings), bool), np.array(list(self.readings.values()))

    def hypotheses(self, chance_of_meeting: np.ndarray | float) -> Hypotheses:
        """A set with members that seem to follow the exposure hands most of its prior to the set without them."""
        sets, numbers = self.met()
        prior = self.prior(sets) + 1e-300
        own, whole = (
            np.bincount(numbers.ravel(), np.outer(weights, READINGS).ravel())
            for weights in (prior, prior / chance_of_meeting)
        )
        return Hypotheses(
            np.array(list(self.numbers), bool), whole / whole.sum(), own / whole, np.array(self.predictions)
        )

    def exhaustive(self) -> Hypotheses:
        free = ~self.prior.required
        sets = np.ones((1 << free.sum(), len(free)), bool)
        sets[:, free] = all_subsets(free.sum())
        self.meet(sets)
        return self.hypotheses(1.0)

    def sampled(self, scorer: Scorer) -> Hypotheses:
        required, baseline = self.prior.required, self.prior.baseline
        certain = [required, required | baseline, np.ones_like(required)]
        self.meet(np.vstack([*certain, self.prior.draw(FIRST_ROUND, self.rng)]))
        proposals: list[np.ndarray] = []

        def chance_of_meeting(sets: np.ndarray) -> np.ndarray:
            each = np.column_stack([self.prior(sets), *(chances(sets, rates[None]) for rates in proposals)])
            missed = np.log1p(-np.minimum(each, 1 - 1e-12)) @ [FIRST_ROUND, *LATER_ROUNDS[: len(proposals)]]
            return np.where((sets[:, None] == np.array(certain)).all(-1).any(1), 1, 1e-300 - np.expm1(missed))

        for count in LATER_ROUNDS:
            sets, numbers = self.met()
            scores = scorer.log_scores(*scorer.moments(np.array(self.predictions)))
            posterior = self.prior(sets) * ((np.exp(scores - scores.max()) @ scorer.version_priors)[numbers] @ READINGS)
            rates = np.average(sets, 0, posterior / chance_of_meeting(sets) + 1e-300)
            proposals.append(np.where(required, 1, np.clip(rates, 0.03, 0.97)))
            neighbours = (sets[posterior.argmax()] ^ np.eye(len(required), dtype=bool))[~required]
            certain += list(neighbours)
            self.meet(np.vstack([neighbours, self.rng.random((count, len(required))) < proposals[-1]]))
        return self.hypotheses(chance_of_meeting(self.met()[0]))
