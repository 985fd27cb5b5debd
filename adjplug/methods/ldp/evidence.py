"""Evidence that a set is valid, which holds even with hidden variables (after Entner, Hoyer and Spirtes 2013).

Let Z and W be non-descendants of the exposure X. Then Z is valid if

- X is independent of the outcome Y given Z; or
- a witness W depends on X given Z, and is independent of Y given Z and X. An open back-door path would
  collide with W's path at X, and join W to Y.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from adjplug.methods.ldp.facts import Facts
from adjplug.methods.ldp.selection import outcome_boundary

T = TypeVar("T")

WITNESS_STRENGTH = 4.0
MOST_WITNESSES = 6
MOST_LEAK = 3.3
MOST_DOUBT = 0.14


@dataclass(frozen=True)
class Evidence(Generic[T]):
    """Why a set is supported. `witnesses` is empty when the set separates the exposure from the outcome.

    Biases are in standard deviations of the outcome for one standard deviation of the exposure.
    """

    witnesses: tuple[T, ...]  # the strongest first
    z: float  # the size of the bias that they point to, in standard errors
    standard_error: float
    caution: float  # how many times sharper than usual the test had to be

    @property
    def witness(self) -> T | None:
        return self.witnesses[0] if self.witnesses else None

    @property
    def bias_bound(self) -> float:
        """A 95% bound on the bias that is left after adjusting. Smaller is stronger."""
        return (self.z + 1.96) * self.standard_error

    @property
    def sufficient(self) -> bool:
        """A test that finds nothing is evidence only if it was sharp. A hint of bias demands a far sharper one."""
        return (self.z**2 + 3) * self.standard_error * self.caution <= MOST_DOUBT


def find_evidence(facts: Facts, before: Collection[int]) -> tuple[list[int], Evidence[int] | None]:
    """A set among the non-descendants `before`, and the evidence for it, which may be none or not sufficient."""
    pool = facts.likely_causes([facts.x, facts.y], before)
    chosen = outcome_boundary(facts, pool)
    if evidence := weigh_evidence(facts, chosen, before):
        return chosen, evidence
    # A member may be a collider between hidden causes, and so open a path that nothing else can block.
    for collider in chosen:
        other = outcome_boundary(facts, [v for v in pool if v != collider])
        if len(other) < len(chosen) - 1 and (evidence := weigh_evidence(facts, other, before)):
            return other, evidence
    return chosen, None


def weigh_evidence(facts: Facts, chosen: Sequence[int], before: Collection[int]) -> Evidence[int] | None:
    """The evidence for one set of non-descendants."""
    x, y = facts.x, facts.y
    if not facts.scarce and facts.independent([x], y, chosen) and not facts.doubts_no_effect(chosen, before):
        return Evidence((), *facts.effect(chosen), facts.caution())

    candidates = facts.independent([v for v in facts.near if v in before and v not in chosen], y, [x, *chosen])
    witnesses = strongest_witnesses(facts, candidates, chosen)
    if not witnesses:
        return None
    evidence = Evidence(tuple(witnesses), *facts.leak(witnesses, chosen), facts.caution())
    if evidence.z > MOST_LEAK or (evidence.sufficient and facts.doubts_witnesses(witnesses, chosen)):
        return None
    return evidence


def strongest_witnesses(facts: Facts, candidates: Sequence[int], chosen: Sequence[int]) -> list[int]:
    """One at a time, the candidate that tells most about the exposure beyond the set and those already taken."""
    witnesses: list[int] = []
    while candidates and len(witnesses) < MOST_WITNESSES:
        ties = facts.test(candidates, facts.x, [*chosen, *witnesses]).strength.tolist()
        ranked = sorted(zip(ties, candidates, strict=True), reverse=True)
        candidates = [candidate for tie, candidate in ranked if tie > WITNESS_STRENGTH]
        witnesses, candidates = witnesses + candidates[:1], candidates[1:]
    return witnesses
