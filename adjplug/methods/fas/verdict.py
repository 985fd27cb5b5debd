"""Whether one set can be handed on, and how far the trials bound its bias."""

from typing import NamedTuple

import numpy as np

from adjplug.methods.fas.benchmark import Benchmark

CONFIDENCE = 0.85
PLACING_ODDS = 10.0  # with which the rows and the trials together must put a member before the exposure
REFUTED = 0.8  # the probability that no set exists, past which the trials contradict every set
RIVAL_ODDS = 0.02  # a set less probable than this times the best is not considered
MOST_CONSIDERED = 20
NOTABLE_DOUBT = 0.25  # the share of the rival sets' probability that must turn on a column for us to ask about it


class Choice(NamedTuple):
    chosen: int
    closeness: float  # the probability that the valid set gives the same contrasts, within the tolerance
    disputed: np.ndarray  # per candidate: whether the sets that give other contrasts differ from it there

    @property
    def settled(self) -> bool:
        return self.closeness >= CONFIDENCE


def choose(
    sets: np.ndarray, chances: np.ndarray, probabilities: np.ndarray, contrasts: np.ndarray, tolerance: float
) -> Choice:
    """The most probable set that the others mostly agree with, or else the most probable one.

    `chances` are those of the hypotheses, given that one is valid, and `probabilities` those of the sets themselves.
    """

    def choice(chosen: int) -> Choice:
        far = chances * (np.abs(contrasts - contrasts[chosen]).max(1) > tolerance)
        return Choice(chosen, float(1 - far.sum()), far @ (sets != sets[chosen]) > NOTABLE_DOUBT * far.sum())

    order = np.argsort(-probabilities, kind="stable")[:MOST_CONSIDERED].tolist()
    rivals = (choice(one) for one in order if probabilities[one] >= RIVAL_ODDS * probabilities.max())
    return next((one for one in rivals if one.settled), None) or choice(order[0])


def judge(benchmark: Benchmark, tolerance: float, no_set: float, settled: bool, in_doubt: bool) -> str:
    biases = benchmark.biases()
    if all(one.verdict(tolerance) == "supported" for one in biases) and not in_doubt:
        return "supported"
    if no_set > REFUTED or any(one.stands_out(len(biases)) for one in biases):
        return "none_exists"
    return "compatible" if settled and not in_doubt else "undetermined"
