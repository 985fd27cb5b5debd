"""Evidence that a set is valid, which holds even with hidden variables (after Entner, Hoyer and Spirtes 2013).

Let Z and W be non-descendants of the exposure X. Then Z is valid if

- X is independent of the outcome Y given Z; or
- a witness W depends on X given Z, and is independent of Y given Z and X. An open back-door path would
  collide with W's path at X, and join W to Y.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np
from scipy.special import ndtri

from adjplug.methods.ldp.facts import Facts
from adjplug.methods.ldp.selection import outcome_boundary

T = TypeVar("T")

WIDEST_BOUND = 0.15
WIDEST_NULL_BOUND = 0.1
WITNESS_STRENGTH = 4.0
CONFIDENCE_Z = 1.96


@dataclass(frozen=True)
class Evidence(Generic[T]):
    """Why a set is supported.

    `bias_bound` is a 95% bound on how far unblocked confounding can have moved the exposure's partial correlation
    with the outcome. Smaller is stronger. `witnesses` is empty when the set separates the exposure from the outcome.
    """

    witnesses: tuple[T, ...]  # the strongest first
    bias_bound: float
    p_value: float  # of the independence that the answer rests on

    @property
    def witness(self) -> T | None:
        return self.witnesses[0] if self.witnesses else None

    @property
    def sufficient(self) -> bool:
        return self.bias_bound <= (WIDEST_BOUND if self.witnesses else WIDEST_NULL_BOUND)


def find_evidence(facts: Facts, before: Collection[int]) -> tuple[list[int], Evidence[int] | None]:
    """A set among the non-descendants `before`, and the best evidence for it, which may not be sufficient."""
    pool = sorted(set(before).intersection(facts.covariates))
    chosen = outcome_boundary(facts, [v for v in pool if v in facts.upstream([facts.x, facts.y])])
    if evidence := weigh_evidence(facts, chosen, before):
        return chosen, evidence
    for smaller in [pool, *([v for v in pool if v != collider] for collider in chosen)][:RETRIES]:
        other = outcome_boundary(facts, smaller)
        if other != chosen and (evidence := weigh_evidence(facts, other, before)):
            return other, evidence
    return chosen, None


RETRIES = 99


def weigh_evidence(facts: Facts, chosen: Sequence[int], before: Collection[int]) -> Evidence[int] | None:
    """The evidence for one set of non-descendants."""
    x, y = facts.x, facts.y
    if facts.independent([x], y, chosen) and not facts.doubts(x, chosen, before):
        p = facts.test([x], y, chosen).p.item()
        return Evidence((), (z_score(p) + CONFIDENCE_Z) / np.sqrt(facts.rows), p)

    outside = [v for v in facts.covariates if v in before and v not in chosen]
    candidates = facts.independent(outside, y, [x, *chosen])
    ties = facts.test(candidates, x, chosen).strength
    witnesses = [candidates[i] for i in np.argsort(-ties, kind="stable") if ties[i] > WITNESS_STRENGTH]
    if not witnesses or facts.doubts(witnesses[0], [x, *chosen], before):
        return None
    # Each further witness counts for what it adds to the stronger ones.
    held, pulls, leaks = [], [], []
    for witness in witnesses[:4]:
        pull, p = facts.strength(witness, x, [*chosen, *held]), facts.test([witness], y, [x, *chosen, *held]).p.item()
        if not held or (pull > WITNESS_STRENGTH and p >= 0):
            held, pulls, leaks = [*held, witness], [*pulls, pull], [*leaks, p]
    # Bias moves a witness's z statistic with the outcome by the bias times its z statistic with the exposure.
    strength = np.linalg.norm(pulls)
    bound = (np.dot(pulls, z_score(np.array(leaks))) / strength + CONFIDENCE_Z) / strength
    return Evidence(tuple(held), float(bound), leaks[0])


def z_score(p: T) -> T:
    return -ndtri(np.divide(p, 2))
