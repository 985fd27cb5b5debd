"""Choosing a precise and safe set among columns that the exposure cannot affect."""

from collections.abc import Collection, Sequence

import numpy as np
from scipy.special import chdtrc

from adjplug.independence.boundary import boundary
from adjplug.methods.ldp.facts import Facts

WEAK_ALPHA = 0.1
CLEAR_INSTRUMENT = 5.0
ROWS_PER_MEMBER = 10


def outcome_boundary(facts: Facts, pool: Sequence[int]) -> list[int]:
    """The columns of `pool` that predict the outcome given the exposure and each other."""
    x, y = facts.x, facts.y
    connected = facts.connected(y, [x, *pool])
    return boundary(facts.test, y, pool, [x], facts.alpha, start=[v for v in pool if v in connected])


def guards_for(facts: Facts, chosen: Sequence[int], before: Collection[int]) -> list[int]:
    """The exposure's other neighbours, but no instrument. They block paths too weak for a test to see.

    With them a valid set stays valid: each is a non-descendant, and given the set and x independent of y.
    """
    x = facts.x
    outside = [v for v in facts.neighbours(x) if v in before and v not in chosen]
    return [v for v in facts.independent(outside, facts.y, [x, *chosen]) if not is_unrelated(facts, v, chosen)]


def is_unrelated(facts: Facts, column: int, others: Sequence[int]) -> bool:
    return len(facts.independent(others, column)) == len(others)


def double_selection(facts: Facts, declared: Collection[int], before: Collection[int]) -> list[int]:
    """Given that the columns `before` the exposure suffice: those that predict either side, but no clear instrument."""
    test, x, y = facts.test, facts.x, facts.y
    pool = sorted({*declared, *(v for v in facts.neighbours(x) if v in before)}.difference(facts.sparse))
    of_outcome = outcome_boundary(facts, pool)
    of_exposure = boundary(test, x, pool, (), facts.alpha, start=[v for v in pool if v in facts.neighbours(x)])

    def is_clear_instrument(v: int) -> bool:
        return (
            facts.strength(v, x, of_outcome) > CLEAR_INSTRUMENT
            and is_unrelated(facts, v, of_outcome)
            and bool(facts.independent([v], y, [x, *of_outcome]))
        )

    both = sorted({*of_outcome, *of_exposure})
    chosen = [v for v in both if v in of_outcome or not is_clear_instrument(v)]
    chosen += weak_confounders(facts, [v for v in pool if v not in both], both)
    chosen += tied_to_both(facts, [v for v in sorted(declared) if v in facts.sparse], chosen, facts.alpha)
    return without_costly(facts, sorted(chosen))


def weak_confounders(facts: Facts, dropped: Sequence[int], given: Sequence[int]) -> list[int]:
    """Those faintly tied to both sides. Many faint ties add up, so all stay if the rest are tied to both as a group."""
    faint = tied_to_both(facts, dropped, given, WEAK_ALPHA)
    rest = [v for v in dropped if v not in faint and v not in facts.incomplete]
    if 1 < len(rest) < facts.rows / ROWS_PER_MEMBER:
        sides = facts.test(rest, facts.x, given).p, facts.test(rest, facts.y, [facts.x, *given]).p
        fishers = [chdtrc(2 * len(p), -2 * np.log(np.fmin(p, 1).clip(1e-300)).sum()) for p in sides]
        if max(fishers) < WEAK_ALPHA / 2:
            return faint + rest
    return faint


def without_costly(facts: Facts, chosen: Sequence[int]) -> list[int]:
    """A valid set, less the members that cost rows and only add precision: those independent of the exposure."""
    kept = list(chosen)
    for column in chosen:
        rest = [v for v in kept if v != column]
        if column in facts.incomplete and facts.independent([column], facts.x, rest, WEAK_ALPHA):
            kept = rest
    return kept


def tied_to_both(facts: Facts, many: Sequence[int], given: Sequence[int], alpha: float) -> list[int]:
    """The columns that depend on the exposure, and on the outcome other than through it."""
    tied = [v for v, p in zip(many, facts.test(many, facts.x, given).p, strict=True) if p < alpha]
    return [v for v, p in zip(tied, facts.test(tied, facts.y, [facts.x, *given]).p, strict=True) if p < alpha]
