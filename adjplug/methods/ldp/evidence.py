"""Evidence that a set is valid, which holds even with hidden variables (after Entner, Hoyer and Spirtes 2013).

Let Z and W be non-descendants of the exposure X. Then Z is valid if

- X is independent of the outcome Y given Z; or
- a witness W depends on X given Z, and is independent of Y given Z and X. An open back-door path would
  collide with W's path at X, and join W to Y.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from adjplug.methods.ldp.inquiry import Inquiry
from adjplug.methods.ldp.members import outcome_boundary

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


def find_evidence(inquiry: Inquiry, before: Collection[int]) -> tuple[list[int], Evidence[int] | None]:
    """A set among the non-descendants `before`, and the evidence for it, which may be none or not sufficient."""
    pool = inquiry.around.likely_causes([inquiry.x, inquiry.y], before)
    chosen = outcome_boundary(inquiry, pool)
    if evidence := weigh_evidence(inquiry, chosen, before):
        return chosen, evidence
    # A member may be a collider between hidden causes, and so open a path that nothing else can block.
    for collider in chosen:
        other = outcome_boundary(inquiry, [v for v in pool if v != collider])
        if len(other) < len(chosen) - 1 and (evidence := weigh_evidence(inquiry, other, before)):
            return other, evidence
    return chosen, None


def weigh_evidence(inquiry: Inquiry, chosen: Sequence[int], before: Collection[int]) -> Evidence[int] | None:
    """The evidence for one set of non-descendants."""
    x, y = inquiry.x, inquiry.y
    if (
        not inquiry.scarce
        and inquiry.facts.independent([x], y, chosen)
        and not doubts_no_effect(inquiry, chosen, before)
    ):
        return Evidence((), *inquiry.checks.effect(chosen), inquiry.checks.caution())

    candidates = inquiry.facts.independent(
        [v for v in inquiry.near if v in before and v not in chosen], y, [x, *chosen]
    )
    witnesses = strongest_witnesses(inquiry, candidates, chosen)
    if not witnesses:
        return None
    evidence = Evidence(tuple(witnesses), *inquiry.checks.leak(witnesses, chosen), inquiry.checks.caution())
    if evidence.z > MOST_LEAK or (evidence.sufficient and inquiry.checks.doubts_witnesses(witnesses, chosen)):
        return None
    return evidence


def doubts_no_effect(inquiry: Inquiry, chosen: Sequence[int], before: Collection[int]) -> bool:
    unplaced = [v for v in inquiry.around.neighbours(inquiry.x) if v not in before and v not in (inquiry.y, *chosen)]
    return inquiry.checks.doubts_no_effect(chosen, unplaced)


def strongest_witnesses(inquiry: Inquiry, candidates: Sequence[int], chosen: Sequence[int]) -> list[int]:
    """One at a time, the candidate that tells most about the exposure beyond the set and those already taken."""
    witnesses: list[int] = []
    while candidates and len(witnesses) < MOST_WITNESSES:
        ties = inquiry.facts.test(candidates, inquiry.x, [*chosen, *witnesses]).strength.tolist()
        ranked = sorted(zip(ties, candidates, strict=True), reverse=True)
        candidates = [candidate for tie, candidate in ranked if tie > WITNESS_STRENGTH]
        witnesses, candidates = witnesses + candidates[:1], candidates[1:]
    return witnesses
