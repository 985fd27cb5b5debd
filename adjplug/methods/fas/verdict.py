"""Whether one set can be handed on as if it were certain."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from adjplug.data import Name
from adjplug.effects.reference import TOLERANCE
from adjplug.methods.fas.outcomes import Counts, Means

CONFIDENCE = 0.85
RIVAL_ODDS = 0.02  # a set less probable than this times the best is not considered


class Verdict(NamedTuple):
    name: str
    chosen: int  # the supported set, or else the most probable one
    closeness: float  # the probability that its own estimate is within the tolerance of the truth
    tolerance: float  # in the outcome's units
    doubtful: tuple[Name, ...]  # the members that keep a close set from being supported


def decide(
    probabilities: np.ndarray,
    no_set: float,
    estimates: np.ndarray,
    particles: np.ndarray,
    scale: Counts | Means,
    doubtful: Callable[[int, float], tuple[Name, ...]],
    tolerance: float | None,
    refuted: bool,
) -> Verdict:
    """Support the most probable set whose own estimate is probably close to the truth, with no member in doubt."""
    if isinstance(scale, Counts):
        shares = particles.mean(0).mean(0)
        spread = np.sqrt(np.max(shares * (1 - shares)))
    else:
        spread = scale.sd
    tolerance = tolerance or TOLERANCE * spread
    order = np.argsort(-probabilities, kind="stable")[:20]
    truths = particles.reshape(len(particles), -1)

    def verdict(name: str, chosen: int) -> Verdict:
        errors = np.abs(truths - estimates[chosen].ravel()) @ np.full(truths.shape[1], 1 / truths.shape[1])
        return Verdict(name, int(chosen), float(np.mean(errors < tolerance)), float(tolerance), ())

    if no_set > 0.5:
        return verdict("none_exists" if refuted else "undetermined", order[0])
    rivals = (verdict("supported", i) for i in order if probabilities[i] >= RIVAL_ODDS * probabilities.max())
    close = next((one for one in rivals if one.closeness >= CONFIDENCE), None)
    if close is None:
        return verdict("undetermined", order[0])
    # A doubtful member may well be a confounder, so a rival without it is no safer.
    members = doubtful(close.chosen, close.tolerance)
    return close._replace(name="undetermined", doubtful=members) if members else close
