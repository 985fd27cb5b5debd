"""Evidence that a set is valid, which holds even with hidden variables (after Entner, Hoyer and Spirtes 2013).

Let Z and W be non-descendants of the exposure X. Then Z is valid if a witness W depends on X given Z, and is
independent of the outcome Y given Z and X: an open back-door path would collide with W's path at X, and join W to Y.
On data, "independent" is only ever "nearly", so the witness is read as an instrument that bounds the set's bias.

Z is also valid if X is independent of Y given Z. That holds for exact answers only, since on data a small effect and
a small bias often cancel.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Generic, TypeVar

from adjplug.data.thinning import tallied
from adjplug.effects.instruments import bias_by_witnesses
from adjplug.effects.reference import Bias
from adjplug.errors import DataError
from adjplug.independence.robust import closer_look
from adjplug.methods.ldp.inquiry import Inquiry
from adjplug.methods.ldp.members import WEAK_ALPHA
from adjplug.methods.ldp.outvoting import is_outvoted

T = TypeVar("T")

WITNESS_STRENGTH = 4.0
MOST_WITNESSES = 6
CLOSER_LOOK_ALPHA = 1e-3
WIDEST_COMPATIBLE = 2.0  # tolerances


@dataclass(frozen=True)
class Evidence(Generic[T]):
    """What witnesses say about a set's bias, in standard deviations of the outcome for one of the exposure."""

    witnesses: tuple[T, ...]  # the strongest first; none if exact answers separate the exposure from the outcome
    bias: Bias
    declared: bool = False  # the user vouches for them as instruments
    signed: bool = True  # whether the bias's direction is known
    stake: float = float("inf")  # half the effect, or the confounding that the set removes if that is larger

    @property
    def witness(self) -> T | None:
        return self.witnesses[0] if self.witnesses else None

    @property
    def bias_bound(self) -> float:
        """A 95% bound on the bias that is left after adjusting."""
        return self.bias.bound

    def verdict(self, tolerance: float) -> str | None:
        """Witnesses whose bound exceeds the stake would have agreed with anything, so their agreement says nothing."""
        return self.bias.verdict(tolerance, min(WIDEST_COMPATIBLE * tolerance, self.stake))


def weigh(inquiry: Inquiry, chosen: Sequence[int], before: Collection[int]) -> Evidence[int] | None:
    """The evidence for a set of non-descendants, from the witnesses that the data suggests among the others."""
    facts, x, y = inquiry.facts, inquiry.x, inquiry.y
    if inquiry.linear is None and facts.test([x], y, list(chosen)).p.item() == 1:
        return Evidence((), Bias(0.0, 0.0))
    outside = [v for v in inquiry.near if v in before and v not in chosen]
    p_values = facts.test(outside, y, [x, *chosen]).p
    passing = [v for v, p in zip(outside, p_values, strict=True) if p >= facts.alpha]
    witnesses = strongest(inquiry, passing, chosen)
    if not witnesses:
        return None
    if inquiry.linear is None:
        return compare(inquiry, chosen, witnesses)
    # Declared columns are on the user's word, and confounders of equal strength are common among them.
    if not inquiry.known.declared and is_outvoted(
        inquiry.linear.covariances([x, y, *chosen, *witnesses]), x, y, chosen, witnesses
    ):
        return None
    return None if overlooked(inquiry, witnesses[0], [x, *chosen]) else compare(inquiry, chosen, witnesses)


def strongest(inquiry: Inquiry, candidates: Sequence[int], given: Sequence[int]) -> list[int]:
    """One at a time, the candidate that tells most about the exposure beyond those given and those already taken."""
    witnesses: list[int] = []
    while candidates and len(witnesses) < MOST_WITNESSES:
        ties = inquiry.facts.test(candidates, inquiry.x, [*given, *witnesses]).strength.tolist()
        ranked = sorted(zip(ties, candidates, strict=True), reverse=True)
        candidates = [candidate for tie, candidate in ranked if tie > WITNESS_STRENGTH]
        witnesses, candidates = witnesses + candidates[:1], candidates[1:]
    return witnesses


def compare(
    inquiry: Inquiry,
    chosen: Sequence[int],
    witnesses: Sequence[int],
    beside: Sequence[int] = (),
    declared: bool = False,
) -> Evidence[int] | None:
    """The set against these witnesses. One may be confounded, so it is read given declared columns that may matter."""
    if inquiry.linear is None:
        return Evidence(tuple(witnesses), bias_by_tests(inquiry, chosen, witnesses[0]), declared, signed=False)
    others = [v for v in inquiry.baseline if v not in (*inquiry.incomplete, *chosen, *witnesses)]
    others = list(
        compress(others, declared | ~(inquiry.facts.test(others, inquiry.y, [inquiry.x, *chosen]).p > WEAK_ALPHA))
    )
    held = [v for v in dict.fromkeys([*chosen, *beside, *others]) if v not in witnesses]
    encoding = inquiry.encoding
    members, instruments, given = ([encoding.table.names[v] for v in some] for some in (chosen, witnesses, held))
    rows = inquiry.table.only([*members, *instruments, *given, *inquiry.vast])
    rows = inquiry.table if (few := tallied(rows)) is rows else few  # the other columns only serve to explain gaps
    try:
        found = bias_by_witnesses(rows, encoding.terms, [*members, *inquiry.vast], instruments, [*given, *inquiry.vast])
    except DataError:  # their gaps leave too few rows
        return None
    return found and Evidence(tuple(witnesses), found[0], declared, stake=found[1])


def bias_by_tests(inquiry: Inquiry, chosen: Sequence[int], witness: int) -> Bias:
    """Bias moves a witness's z statistic with the outcome by about the bias times its z with the exposure."""
    test = inquiry.facts.test
    with_x, with_y = test([witness], inquiry.x, list(chosen)), test([witness], inquiry.y, [inquiry.x, *chosen])
    error = 1 / max(with_x.strength.item(), 1e-9)
    is_exact = (with_x.p.item(), with_y.p.item()) == (0, 1)
    return Bias(0.0, 0.0) if is_exact else Bias(with_y.strength.item() * error, error)


def overlooked(inquiry: Inquiry, witness: int, given: Sequence[int]) -> bool:
    """Whether the witness reaches the outcome through a curve or a product, which the tests do not see."""
    encoding = inquiry.encoding
    column, *held = (encoding.table.names[v] for v in (witness, *given))
    return closer_look(encoding.table, encoding.terms, column, held) < CLOSER_LOOK_ALPHA
