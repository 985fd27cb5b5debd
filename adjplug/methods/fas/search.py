"""The sets for a regression: all of them while that is cheap, otherwise a sample that homes in on the probable ones."""

import numpy as np

from adjplug.effects.least_squares import LeastSquares
from adjplug.methods.fas.discrepancies import bold
from adjplug.methods.fas.hypotheses import Hypotheses
from adjplug.methods.fas.priors import MOST_DRIFT, SetPrior, chances
from adjplug.methods.fas.regression import Regression
from adjplug.methods.fas.scoring import Scorer
from adjplug.progress import track
from adjplug.structure.exact import all_subsets

MOST_EXHAUSTIVE = 8  # free candidates in a regression
FIRST_ROUND = 192
LATER_ROUNDS = (64, 64, 64)


class RegressionSearch:
    """Adaptive importance sampling. Weighting each set by one over its chance of being met keeps the sums fair."""

    def __init__(
        self, model: Regression, quick: LeastSquares, prior: SetPrior, rng: np.random.Generator, progress: bool
    ):
        self.model, self.quick, self.prior, self.rng, self.progress = model, quick, prior, rng, progress
        self.noise = model.noise(rng)
        self.readings: dict[tuple[bool, ...], int] = {}  # set -> its hypothesis
        self.numbers: dict[tuple[bool, ...], int] = {}  # smallest set -> hypothesis
        self.predictions: list[np.ndarray] = []

    def meet(self, sets: np.ndarray) -> None:
        new = [key for key in dict.fromkeys(map(tuple, sets.tolist())) if key not in self.readings]
        for key in track(new, "Scoring sets", show=self.progress):
            members = self.quick.smallest(np.array(key, bool), self.prior.required, MOST_DRIFT)
            self.readings[key] = number = self.numbers.setdefault(tuple(members.tolist()), len(self.numbers))
            if number == len(self.predictions):
                self.predictions.append(self.model.predict(members, self.noise))

    def met(self) -> tuple[np.ndarray, np.ndarray]:
        return np.array(list(self.readings), bool), np.array(list(self.readings.values()))

    def hypotheses(self, chance_of_meeting: np.ndarray | float) -> Hypotheses:
        sets, numbers = self.met()
        prior = self.prior(sets) + 1e-300
        own, whole = np.bincount(numbers, prior), np.bincount(numbers, prior / chance_of_meeting)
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
        required, odds, versions = (
            self.prior.required,
            self.prior.precedence.log_odds,
            bold(self.prior.some_set, scorer.discrepancies.crossing),
        )
        certain = [required, self.prior.baseline, required | (odds > -1), np.ones_like(required)]
        self.meet(np.vstack([*certain, self.prior.draw(FIRST_ROUND, self.rng)]))
        proposals: list[np.ndarray] = []

        def chance_of_meeting(sets: np.ndarray) -> np.ndarray:
            each = np.column_stack([self.prior(sets), *(chances(sets, rates[None]) for rates in proposals)])
            missed = np.log1p(-np.minimum(each, 1 - 1e-12)) @ [FIRST_ROUND, *LATER_ROUNDS[: len(proposals)]]
            return np.where((sets[:, None] == np.array(certain)).all(-1).any(1), 1, 1e-300 - np.expm1(missed))

        for count in LATER_ROUNDS:
            sets, numbers = self.met()
            scores = scorer.log_scores(scorer.moments(np.array(self.predictions)), versions)
            posterior = self.prior(sets) * (np.exp(scores - scores.max()) @ [one.prior for one in versions])[numbers]
            rates = np.average(sets, 0, posterior / chance_of_meeting(sets) + 1e-300)
            proposals.append(np.where(required, 1, np.clip(rates, 0.03, 0.97)))
            neighbours = (sets[posterior.argmax()] ^ np.eye(len(required), dtype=bool))[~required]
            certain += list(neighbours)
            self.meet(np.vstack([neighbours, self.rng.random((count, len(required))) < proposals[-1]]))
        return self.hypotheses(chance_of_meeting(self.met()[0]))
