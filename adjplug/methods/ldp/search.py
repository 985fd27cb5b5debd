"""The whole search on numbered columns, and its findings by name."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from adjplug.data import Name, in_order
from adjplug.methods.ldp.decision import decide
from adjplug.methods.ldp.explanation import advice, reason, reconcile
from adjplug.methods.ldp.facts import Facts
from adjplug.methods.ldp.fitted import FittedFacts
from adjplug.methods.ldp.result import LDPResult
from adjplug.methods.ldp.roles import Role, assign_roles
from adjplug.methods.ldp.tabled import tabled_facts


def search(facts: Facts, names: Sequence[Name], pretreatment: Sequence[Name], nothing_hidden: bool) -> LDPResult:
    def named(columns: Iterable[int]) -> tuple[Name, ...]:
        return tuple(names[column] for column in sorted(columns))

    wanted = set(pretreatment)
    declared = {column for column, name in enumerate(names) if name in wanted}
    knowledge = declared if pretreatment else None, nothing_hidden
    roles = assign_roles(facts.test, facts.x, facts.y, facts.covariates, facts.alpha)
    decision = decide(facts, *knowledge)
    if decision.chosen is None and (tabled := tabled_facts(facts, roles, declared)):
        second = decide(tabled, *knowledge)
        decision = second if second.verdict == "supported" else decision
    roles = reconcile(roles, facts, decision, declared)
    evidence: Any = decision.evidence if decision.verdict == "supported" else None
    return LDPResult(
        exposure=names[facts.x],
        outcome=names[facts.y],
        adjustment_set=None if decision.chosen is None else named(decision.chosen),
        verdict=decision.verdict,
        rows_used=0,
        partition={names[column]: roles[column] for column in facts.covariates},
        reasons={names[v]: reason(v, roles[v], decision, declared, v in facts.sparse) for v in facts.covariates},
        evidence=evidence and replace(evidence, witnesses=tuple(names[v] for v in evidence.witnesses)),
        non_descendants=named(decision.before),
        candidate_sets=tuple(map(named, decision.candidates)),
        taken_as_later=named(decision.taken_as_later),
        advice=advice(facts, decision, names, nothing_hidden),
        n_tests=facts.test.count,
    )


def search_table(facts: FittedFacts, pretreatment: Sequence[Name], nothing_hidden: bool) -> LDPResult:
    """`search`, with what only a table can tell."""
    table, names = facts.table, tuple(facts.table.columns)
    found = search(facts, names, pretreatment, nothing_hidden)
    return replace(
        found,
        rows_used=table.count([table.exposure, table.outcome, *(found.adjustment_set or ())]),
        set_aside=table.set_aside,
        columns=names,
        categorical=table.categorical,
        curved=in_order(names[column] for column in facts.auto.encoding.curved),
        partition=found.partition | dict.fromkeys(table.set_aside, Role.SET_ASIDE),
        reasons=found.reasons | table.set_aside,
    )
