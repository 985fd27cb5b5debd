"""The marginal likelihood of a table of counts under a Dirichlet prior."""

from math import lgamma

import numpy as np

from adjplug.compiling import compiled


@compiled
def cell_evidence(count: float, prior: float) -> float:
    """One cell's term of the log marginal likelihood. The terms add up to it, but for a constant."""
    return lgamma(prior + count) - lgamma(prior)


@compiled
def to_evidence(counts: np.ndarray, priors: np.ndarray) -> None:
    """Replace each count with its term."""
    for cell in range(len(counts)):
        if counts[cell] > 0:
            counts[cell] = cell_evidence(counts[cell], priors[cell])
