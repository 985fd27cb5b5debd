"""The whole search on numbered columns, and its findings by name."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from adjplug.data import Name, in_order
from adjplug.data.encoding import Encoding
from adjplug.graphs.roles import Role
from adjplug.independence.shapes import refine
from adjplug.knowledge import Knowledge
from adjplug.methods.ldp.contingency import ask_contingency_tables
from adjplug.methods.ldp.decision import decide
from adjplug.methods.ldp.explanation import advice, reason, reconcile
from adjplug.methods.ldp.inquiry import Inquiry
from adjplug.methods.ldp.result import LDPResult
from adjplug.methods.ldp.roles import assign_roles


def search(inquiry: Inquiry, names: Sequence[Name], knowledge: Knowledge) -> LDPResult:
    def named(columns: Iterable[int]) -> tuple[Name, ...]:
        return tuple(names[column] for column in sorted(columns))

    wanted = set(knowledge.pretreatment)
    declared = {column for column, name in enumerate(names) if name in wanted}
    known = declared if knowledge.pretreatment else None, knowledge.nothing_hidden
    roles = assign_roles(inquiry.facts.test, inquiry.x, inquiry.y, inquiry.covariates, inquiry.facts.alpha)
    decision = decide(inquiry, *known)
    if decision.chosen is None and (by_tables := ask_contingency_tables(inquiry, roles, declared)):
        second = decide(by_tables, *known)
        decision = second if second.verdict == "supported" else decision
    roles = reconcile(roles, inquiry, decision, declared)
    evidence: Any = decision.evidence if decision.verdict == "supported" else None
    return LDPResult(
        exposure=names[inquiry.x],
        outcome=names[inquiry.y],
        adjustment_set=None if decision.chosen is None else named(decision.chosen),
        verdict=decision.verdict,
        rows_used=0,
        partition={names[column]: roles[column] for column in inquiry.covariates},
        reasons={names[v]: reason(v, roles[v], decision, declared, v in inquiry.sparse) for v in inquiry.covariates},
        evidence=evidence and replace(evidence, witnesses=tuple(names[v] for v in evidence.witnesses)),
        non_descendants=named(decision.before),
        candidate_sets=tuple(map(named, decision.candidates)),
        taken_as_later=named(decision.taken_as_later),
        advice=advice(inquiry, decision, names, knowledge.nothing_hidden),
        n_tests=inquiry.facts.test.count,
    )


def with_rows(found: LDPResult, encoding: Encoding) -> LDPResult:
    """The findings, with what only a table can tell."""
    table, members = encoding.table, found.adjustment_set or ()
    terms = refine(table, members, encoding.terms)
    return replace(
        found,
        rows_used=table.count([table.exposure, table.outcome, *members]),
        set_aside=table.set_aside,
        columns=table.names,
        categorical=table.categorical,
        curved=in_order({*encoding.terms.curved, *terms.curved}),
        terms=terms,
        partition=found.partition | dict.fromkeys(table.set_aside, Role.SET_ASIDE),
        reasons=found.reasons | table.set_aside,
    )
