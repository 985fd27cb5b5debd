"""Which columns are shown not to descend from the exposure. Sound with hidden variables, under faithfulness.

The rules, for a set S that separates A and B (Claassen and Heskes 2011):

1. If adding C to S makes A and B dependent, C causes none of A, B and S.
2. If S is minimal, every member of it causes A or B.

And for the exposure X: a column independent of X, given only non-descendants of X, is one too.
"""

from collections import defaultdict
from collections.abc import Collection
from functools import cache

from adjplug.methods.ldp.facts import Facts

COLLISION = 3.5
STRONG_COLLISION = 6.0
SEPARATOR_STRENGTH = 5.0


def non_descendants(facts: Facts, declared: Collection[int]) -> set[int]:
    x, y = facts.x, facts.y
    not_caused: dict[int, set[int]] = defaultdict(set, {x: set(declared)})
    causes_either, faint = [], []
    # What the user left out of a declaration is likelier to come after the exposure, so it needs stronger proof.
    collision = STRONG_COLLISION if declared else COLLISION
    separator = cache(facts.separator)
    for a, middle, b in facts.triples():
        # The analyst suspects an effect, so the pair's own independence is too likely a cancellation to build on.
        if {a, b} == {x, y} or (given := separator(a, b)) is None:
            continue
        if middle not in given:
            if facts.strength(a, b, [*given, middle]) > collision:
                not_caused[middle] |= {a, b, *given}
            else:
                faint.append((a, middle, b, given))
        elif facts.strength(a, b, set(given) - {middle}) > SEPARATOR_STRENGTH:
            causes_either += [(middle, a, b), (middle, b, a)]

    # With its other causes held still, a collider joins its two ends more strongly.
    for a, middle, b, given in faint:
        wider = sorted({*given, *not_caused[middle].intersection(facts.neighbours(middle))} - {a, b})
        if {a, b} <= not_caused[middle] or len(wider) == len(given):
            continue
        if facts.independent([a], b, wider) and facts.strength(a, b, [*wider, middle]) > collision:
            not_caused[middle] |= {a, b, *wider}

    before, known = not_caused[x], -1
    while known < (known := sum(map(len, not_caused.values()))):
        for middle, a, b in causes_either:
            if a in not_caused[middle]:  # so middle causes b, which cannot cause what middle does not
                not_caused[b] |= not_caused[middle] | {middle}
            if middle != x and {a, b} <= before | {x}:
                before.add(middle)
        before -= {x, y}
        held = [v for v in facts.near if v in before]
        for given in dict.fromkeys([(), tuple(facts.likely_causes([x], held)), tuple(held)]):
            before.update(facts.independent([v for v in facts.near if v not in before], x, given))
    return before
