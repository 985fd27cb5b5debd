"""A second look for categories whose effects do not add up, and which therefore mislead the linear score."""

from dataclasses import replace

from adjplug.graphs.roles import Role
from adjplug.methods.ldp.evidence import weigh
from adjplug.methods.ldp.independences import Independences
from adjplug.methods.ldp.inquiry import Inquiry
from adjplug.methods.ldp.members import outcome_boundary
from adjplug.methods.ldp.neighbourhood import DagNeighbourhood
from adjplug.structure.learned import plausible_dags
from adjplug.structure.scores import table_score

MOST_TABLED = 18
EARLY_ROLES = (Role.CONFOUNDER, Role.CAUSE_OF_OUTCOME, Role.INSTRUMENT)


def ask_contingency_tables(inquiry: Inquiry, roles: dict[int, Role]) -> Inquiry | None:
    """The inquiry with its DAGs fitted to tables. That is slow, so Algorithm 1's candidate must have a witness."""
    x, y, test, alpha, linear = inquiry.x, inquiry.y, inquiry.facts.test, inquiry.facts.alpha, inquiry.linear
    if linear is None or not all(linear.encoding.columns[column].discrete for column in (x, y, *inquiry.near)):
        return None
    early = [column for column in inquiry.near if column in inquiry.known.unaffected or roles[column] in EARLY_ROLES]
    plain = replace(inquiry, facts=Independences(test, alpha))
    chosen = outcome_boundary(plain, early)
    evidence = weigh(plain, chosen, early)
    if evidence is None or not evidence.verdict(inquiry.tolerance):
        return None
    ties = dict(zip(inquiry.near, test(inquiry.near, x).strength + test(inquiry.near, y).strength, strict=True))
    near = sorted(
        sorted(inquiry.near, key=lambda v: (v not in (*chosen, *evidence.witnesses), -ties[v]))[: MOST_TABLED - 2]
    )
    nodes = sorted([x, y, *near])
    dags = plausible_dags(table_score(linear.encoding, nodes), nodes, (x, y), inquiry.known.cannot_cause(x))
    facts = Independences(test, alpha, dags)
    return replace(inquiry, near=near, facts=facts, around=DagNeighbourhood(facts, x))
