"""Declared columns that the data shows to follow the exposure.

If the exposure separates a column from one of its causes, that column descends from it. A confounder can look the
same when two paths happen to cancel, so a DAG fitted without the declaration must agree.
"""

from adjplug.methods.ldp.inquiry import Inquiry
from adjplug.structure.learned import plausible_dags
from adjplug.structure.scores import linear_score

CLEAR_TIE = 6.0
SEPARATED = 2.5


def followers(inquiry: Inquiry) -> list[int]:
    if inquiry.linear is None:
        return []
    x, strength = inquiry.x, inquiry.facts.strength
    around = [v for v in inquiry.around.neighbours(x) if v in inquiry.known.unaffected]

    def is_separated(column: int, cause: int) -> bool:
        others = [v for v in around if v not in (column, cause)]
        return any(
            strength(column, cause, given) > CLEAR_TIE and strength(column, cause, [*given, x]) < SEPARATED
            for given in ([], others)
        )

    suspects = [
        v
        for v in around
        if v in inquiry.known.declared and any(is_separated(v, cause) for cause in around if cause != v)
    ]
    if not suspects:
        return []
    nodes = sorted([x, inquiry.y, *inquiry.near])
    dags = plausible_dags(linear_score(inquiry.linear.all_rows, nodes), nodes, (x, inquiry.y), {})
    return [v for v in suspects if all(v in dag.cpdag().children(x) for dag in dags)]
