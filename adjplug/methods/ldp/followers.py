"""Declared columns that the data shows to follow the exposure.

If the exposure separates a column from one of its causes, that column descends from it. A confounder can look the
same when two paths happen to cancel, so a DAG fitted without the declaration must agree.
"""

from itertools import compress, permutations

from adjplug.methods.ldp.inquiry import Inquiry

CLEAR_TIE = 6.0
NO_TIE = 2.5


def followers(inquiry: Inquiry) -> list[int]:
    if inquiry.linear is None:
        return []
    x, test = inquiry.x, inquiry.facts.test
    declared = [v for v in inquiry.near if v in inquiry.known.unaffected]
    ties = dict(zip(declared, test(declared, x).strength, strict=True))
    tied = [v for v in declared if ties[v] > CLEAR_TIE]

    def separated_from(cause: int, many: list[int], given: list[int]) -> set[int]:
        many = [v for v in many if v != cause and v in inquiry.known.declared]
        apart = (test(many, cause, given).strength > CLEAR_TIE) & (test(many, cause, [*given, x]).strength < NO_TIE)
        return set(compress(many, apart))

    suspects = set().union(*(separated_from(cause, tied, []) for cause in tied))
    around = [v for v in inquiry.around.neighbours(x) if v in tied]
    for column, cause in permutations(around, 2):
        suspects |= separated_from(cause, [column], [v for v in around if v not in (column, cause)])
    if not suspects:
        return []
    best, *rivals = (dag.cpdag() for dag in inquiry.undeclared_dags())
    return sorted(suspects.intersection(best.children(x)).difference(*(rival.parents(x) for rival in rivals)))
