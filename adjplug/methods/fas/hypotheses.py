"""The sets that are scored, with those that give the same estimate taken together."""

from dataclasses import dataclass

import numpy as np

from adjplug.methods.fas.network import Network
from adjplug.methods.fas.priors import MOST_DRIFT, SetPrior
from adjplug.structure.exact import all_subsets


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
    priors = prior(sets)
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
