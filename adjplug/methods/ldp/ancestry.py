"""Which columns are shown not to descend from the exposure. Sound with hidden variables, under faithfulness.

The rules, for a set S that separates A and B (Claassen and Heskes 2011):

1. If adding C to S makes A and B dependent, C causes none of A, B and S.
2. If S is minimal, every member of it causes A or B.

And for the exposure X: a column independent of X, given only non-descendants of X, is one too.
"""

from collections import defaultdict
from collections.abc import Collection
from functools import cache
from typing import NamedTuple

from adjplug.methods.ldp.inquiry import Inquiry

COLLISION = 3.5
STRONG_COLLISION = 6.0
SEPARATOR_STRENGTH = 5.0


class Triple(NamedTuple):
    """A path `a - middle - b`, and a set that separates its ends."""

    a: int
    middle: int
    b: int
    given: Collection[int]


def non_descendants(inquiry: Inquiry, declared: Collection[int]) -> set[int]:
    if set(inquiry.near) <= set(declared):
        return set(declared)
    triples = separated_triples(inquiry)
    # What the user left out of a declaration is likelier to come after the exposure, so it needs stronger proof.
    not_caused = by_collision(inquiry, triples, declared, STRONG_COLLISION if declared else COLLISION)
    in_separators = [
        (a, middle, b)
        for a, middle, b, given in triples
        if middle in given and inquiry.facts.strength(a, b, set(given) - {middle}) > SEPARATOR_STRENGTH
    ]
    before, known = not_caused[inquiry.x], -1
    while known < (known := sum(map(len, not_caused.values()))):
        for a, middle, b in [*in_separators, *(triple[::-1] for triple in in_separators)]:
            if a in not_caused[middle]:  # so middle causes b, which cannot cause what middle does not
                not_caused[b] |= not_caused[middle] | {middle}
            if {a, b} <= before | {inquiry.x}:
                before.add(middle)
        before -= {inquiry.x, inquiry.y}
        before |= independent_of_exposure(inquiry, before)
    return before


def separated_triples(inquiry: Inquiry) -> list[Triple]:
    """The analyst suspects an effect, so the pair's own independence is too likely a cancellation to build on."""
    separator = cache(inquiry.around.separator)
    paths = (path for path in inquiry.around.triples() if {*path[::2]} != {inquiry.x, inquiry.y})
    return [Triple(a, middle, b, given) for a, middle, b in paths if (given := separator(a, b)) is not None]


def by_collision(inquiry: Inquiry, triples: list[Triple], declared: Collection[int], proof: float) -> dict[int, set]:
    """Rule 1: for each column, those that it is shown not to cause."""
    facts, faint = inquiry.facts, []
    not_caused: dict[int, set[int]] = defaultdict(set, {inquiry.x: set(declared)})
    for a, middle, b, given in (triple for triple in triples if triple.middle not in triple.given):
        if facts.strength(a, b, [*given, middle]) > proof:
            not_caused[middle] |= {a, b, *given}
        else:
            faint.append((a, middle, b, given))

    # With its other causes held still, a collider joins its two ends more strongly.
    for a, middle, b, given in faint:
        wider = sorted({*given, *not_caused[middle].intersection(inquiry.around.neighbours(middle))} - {a, b})
        if {a, b} <= not_caused[middle] or len(wider) == len(given):
            continue
        if facts.independent([a], b, wider) and facts.strength(a, b, [*wider, middle]) > proof:
            not_caused[middle] |= {a, b, *wider}
    return not_caused


def independent_of_exposure(inquiry: Inquiry, before: Collection[int]) -> set[int]:
    """The other columns that some of the non-descendants separate from the exposure."""
    held, found = [v for v in inquiry.near if v in before], set[int]()
    for given in dict.fromkeys([(), tuple(inquiry.around.likely_causes([inquiry.x], held)), tuple(held)]):
        unknown = [v for v in inquiry.near if v not in before and v not in found]
        found.update(inquiry.facts.independent(unknown, inquiry.x, given))
    return found
