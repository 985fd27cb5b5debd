"""Which columns are shown not to descend from the exposure. Sound with hidden variables, under faithfulness.

The rules, for a minimal separator S of A and B (Claassen and Heskes 2011):

1. If adding C to S makes A and B dependent, C causes none of A, B and S.
2. Every member of S causes A or B.

And for the exposure X: a column independent of X, given only non-descendants of X, is one too.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator
from itertools import combinations

from adjplug.methods.ldp.facts import Facts

COLLIDER_STRENGTH = 3.5
SEPARATOR_STRENGTH = 2.5


def non_descendants(facts: Facts, declared: Collection[int]) -> set[int]:
    x, y = facts.x, facts.y
    not_caused: dict[int, set[int]] = defaultdict(set, {x: set(declared)})
    causes_either = []
    for a, middle, b, given in separated_neighbours(facts):
        if middle not in given:
            if facts.strength(a, b, [*given, middle]) > COLLIDER_STRENGTH:
                not_caused[middle] |= {a, b, *given}
        elif facts.strength(a, b, set(given) - {middle}) > SEPARATOR_STRENGTH:
            causes_either += [(middle, a, b), (middle, b, a)]

    before, known = not_caused[x], -1
    while known < (known := sum(map(len, not_caused.values()))):
        for middle, a, b in causes_either:
            if a in not_caused[middle]:  # so middle causes b, which cannot cause what middle does not
                not_caused[b] |= not_caused[middle] | {middle}
            if middle != x and {a, b} <= before | {x}:
                before.add(middle)
        before -= {x, y}
        held = before.intersection(facts.covariates)
        for given in dict.fromkeys([frozenset(), frozenset(held & set(facts.upstream([x]))), frozenset(held)]):
            before.update(facts.independent([v for v in facts.covariates if v not in before], x, sorted(given)))
    return before


def separated_neighbours(facts: Facts) -> Iterator[tuple[int, int, int, Collection[int]]]:
    """Each `a - middle - b` upstream of the exposure whose ends have a minimal separator, with that separator."""
    upstream = facts.upstream([facts.x])
    separators: dict[tuple[int, int], Collection[int] | None] = {}
    for middle in sorted(upstream):
        for a, b in combinations(sorted(node for node in facts.neighbours(middle) if node in upstream), 2):
            # The analyst suspects an effect, so the pair's own independence is too likely a cancellation to build on.
            if b not in facts.neighbours(a) and {a, b} != {facts.x, facts.y}:
                if (a, b) not in separators:
                    separators[a, b] = facts.separator(a, b)
                if (given := separators[a, b]) is not None:
                    yield a, middle, b, given
