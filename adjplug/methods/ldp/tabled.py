"""A second look for categories whose effects do not add up, and which therefore mislead the linear score."""

from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING

from adjplug.independence.instruments import Leak
from adjplug.methods.ldp.evidence import weigh_evidence
from adjplug.methods.ldp.facts import Facts
from adjplug.methods.ldp.fitted import FittedFacts
from adjplug.methods.ldp.roles import Role
from adjplug.methods.ldp.selection import outcome_boundary
from adjplug.methods.ldp.tested import TestedFacts

if TYPE_CHECKING:
    from adjplug.independence.scores import Score

MOST_TABLED = 18
SHARP_FREEDOM = 30
EARLY_ROLES = (Role.CONFOUNDER, Role.CAUSE_OF_OUTCOME, Role.INSTRUMENT)


class TabledFacts(FittedFacts):
    """The DAGs are fitted to contingency tables, and the tests alone judge the witnesses."""

    def score(self, columns: Sequence[int]) -> "Score":
        from adjplug.independence.scores import table_score

        return table_score(self.auto.encoding, columns)

    def leak(self, witnesses: Sequence[int], chosen: Sequence[int]) -> Leak:
        z, error = Facts.leak(self, witnesses, chosen)
        # A test with many degrees of freedom spreads its power thin: it needs a signal that grows as their fourth root.
        cells, strata = (self.auto.combinations([*chosen, self.x, *more]) for more in ([self.y], []))
        freedom = (self.auto.levels[witnesses[0]] - 1) * (cells - strata)
        return Leak(z, error * max(1, freedom / SHARP_FREEDOM) ** 0.25)

    def doubts_witnesses(self, witnesses: Sequence[int], chosen: Sequence[int]) -> bool:
        return False


def tabled_facts(facts: Facts, roles: dict[int, Role], declared: Collection[int]) -> TabledFacts | None:
    """Tables are slow to fit, so this is None unless Algorithm 1's own candidate passes the plain tests."""
    if not isinstance(facts, FittedFacts) or not all(facts.auto.levels[column] for column in facts.best.nodes):
        return None
    x, y, test, categories = facts.x, facts.y, facts.test, facts.near
    early = [column for column in categories if column in declared or roles[column] in EARLY_ROLES]
    plain = TestedFacts(test, x, y, len(facts.table.columns), facts.alpha)
    chosen = outcome_boundary(plain, early)
    evidence = weigh_evidence(plain, chosen, early)
    if not (evidence and evidence.witnesses and evidence.sufficient):
        return None
    ties = dict(zip(categories, test(categories, x).strength + test(categories, y).strength, strict=True))
    needed = {*chosen, *evidence.witnesses}
    near = sorted(categories, key=lambda column: (column not in needed, -ties[column]))[: MOST_TABLED - 2]
    return TabledFacts(facts.table, test, facts.auto, sorted([x, y, *near]), declared, facts.alpha)
