"""A second look for categories whose effects do not add up, and which therefore mislead the linear score."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from adjplug.effects.instruments import Leak
from adjplug.graphs.roles import Role
from adjplug.independence.auto import combinations_seen
from adjplug.methods.ldp.checks import BiasChecks, MeasuredChecks
from adjplug.methods.ldp.evidence import weigh_evidence
from adjplug.methods.ldp.independences import Independences
from adjplug.methods.ldp.inquiry import Inquiry
from adjplug.methods.ldp.members import outcome_boundary
from adjplug.methods.ldp.neighbourhood import DagNeighbourhood
from adjplug.methods.ldp.preparation import ask_a_test
from adjplug.structure.learned import plausible_dags
from adjplug.structure.scores import table_score

MOST_TABLED = 18
SHARP_FREEDOM = 30
EARLY_ROLES = (Role.CONFOUNDER, Role.CAUSE_OF_OUTCOME, Role.INSTRUMENT)


class ContingencyChecks(MeasuredChecks):
    """The tests alone judge the witnesses."""

    def leak(self, witnesses: Sequence[int], chosen: Sequence[int]) -> Leak:
        z, error = BiasChecks.leak(self, witnesses, chosen)
        # A test with many degrees of freedom spreads its power thin: it needs a signal that grows as their fourth root.
        encoding = self.linear.encoding
        cells, strata = (combinations_seen(encoding, [*chosen, self.x, *more]) for more in ([self.y], []))
        freedom = encoding.widths[witnesses[0]] * (cells - strata)
        return Leak(z, error * max(1, freedom / SHARP_FREEDOM) ** 0.25)

    def doubts_witnesses(self, witnesses: Sequence[int], chosen: Sequence[int]) -> bool:
        return False


def ask_contingency_tables(inquiry: Inquiry, roles: dict[int, Role], declared: Collection[int]) -> Inquiry | None:
    """The inquiry with its DAGs fitted to tables. That is slow, so Algorithm 1's candidate must pass the plain tests."""
    x, y, test, alpha, linear = inquiry.x, inquiry.y, inquiry.facts.test, inquiry.facts.alpha, inquiry.linear
    if linear is None or not all(linear.encoding.columns[column].discrete for column in (x, y, *inquiry.near)):
        return None
    early = [column for column in inquiry.near if column in declared or roles[column] in EARLY_ROLES]
    plain = ask_a_test(test, x, y, len(inquiry.covariates) + 2, alpha)
    chosen = outcome_boundary(plain, early)
    evidence = weigh_evidence(plain, chosen, early)
    if not (evidence and evidence.witnesses and evidence.sufficient):
        return None
    ties = dict(zip(inquiry.near, test(inquiry.near, x).strength + test(inquiry.near, y).strength, strict=True))
    needed = {*chosen, *evidence.witnesses}
    near = sorted(sorted(inquiry.near, key=lambda column: (column not in needed, -ties[column]))[: MOST_TABLED - 2])
    nodes = sorted([x, y, *near])
    facts = Independences(test, alpha, plausible_dags(table_score(linear.encoding, nodes), nodes, (x, y), declared))
    around, checks = DagNeighbourhood(facts, x), ContingencyChecks(facts, linear)
    return replace(inquiry, near=near, facts=facts, around=around, checks=checks)
