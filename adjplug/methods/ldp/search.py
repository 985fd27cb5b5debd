"""The whole search on numbered columns, and its findings by name."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from adjplug.data import in_order
from adjplug.effects.instruments import Scale
from adjplug.graphs.roles import Role
from adjplug.independence.shapes import refine
from adjplug.methods.ldp.advice import advice
from adjplug.methods.ldp.contingency import ask_contingency_tables
from adjplug.methods.ldp.decision import Decision
from adjplug.methods.ldp.explanation import explain
from adjplug.methods.ldp.inquiry import Inquiry
from adjplug.methods.ldp.result import LDPResult
from adjplug.methods.ldp.roles import assign_roles


def search(inquiry: Inquiry, decide: Callable[[Inquiry], Decision], tolerance: float | None) -> LDPResult:
    """`tolerance` is the user's, in the effect's own units."""
    unit = Scale.of(inquiry.table).unit if inquiry.linear else 1.0
    inquiry = inquiry if tolerance is None else replace(inquiry, tolerance=tolerance / unit)
    roles = assign_roles(inquiry.facts.test, inquiry.x, inquiry.y, inquiry.covariates, inquiry.facts.alpha)
    decision = decide(inquiry)
    if decision.verdict == "undetermined" and (by_tables := ask_contingency_tables(inquiry, roles)):
        second = decide(by_tables)
        decision = second if second.verdict in ("supported", "compatible") else decision
    found = by_name(inquiry, decision, roles, unit)
    return with_rows(found, inquiry) if inquiry.linear else found


def by_name(inquiry: Inquiry, decision: Decision, roles: dict[int, Role], unit: float) -> LDPResult:
    names, named, known = inquiry.names, inquiry.named, inquiry.known
    undeclared = [v for v in inquiry.covariates if v not in known.unaffected and v not in decision.best]
    suspects = inquiry.tied_to_both(undeclared, decision.best) if known.has_baseline else []
    explained = {names[v]: one for v, one in explain(inquiry, decision, roles, suspects).items()}
    best = in_order([*named(decision.best), *inquiry.vast])
    evidence: Any = decision.evidence if decision.verdict != "assumed" else None
    return LDPResult(
        exposure=names[inquiry.x],
        outcome=names[inquiry.y],
        adjustment_set=None if decision.chosen is None else best,
        verdict=decision.verdict,
        rows_used=0,
        declared=in_order([*named(known.declared), *inquiry.vast]),
        best_set=best,
        assumed=known.nothing_hidden,
        tolerance=inquiry.tolerance * unit,
        unit=unit,
        evidence=evidence and replace(evidence, witnesses=tuple(names[v] for v in evidence.witnesses)),
        partition={name: one.role for name, one in explained.items()},
        reasons={name: one.reason for name, one in explained.items()},
        guessed=tuple(name for name, one in explained.items() if one.is_guess),
        non_descendants=named(decision.before),
        candidate_sets=tuple(map(named, decision.candidates)),
        taken_as_later=named(suspects),
        followers=named(decision.followers),
        failed_controls=tuple(decision.failed_controls),
        omitted={names[v]: shift * unit for v, shift in decision.omitted.items()},
        advice=advice(inquiry, decision, unit),
        n_tests=inquiry.facts.test.count,
    )


def with_rows(found: LDPResult, inquiry: Inquiry) -> LDPResult:
    """The findings, with what only a table can tell."""
    table, known_terms = inquiry.table, inquiry.encoding.terms
    members = found.best_set if found.adjustment_set is not None or found.evidence else ()
    terms = refine(table, members, known_terms)
    others = (
        {name: (Role.SET_ASIDE, why) for name, why in table.set_aside.items()}
        | dict.fromkeys(table.vast, (Role.UNRESOLVED, "It has too many levels to test. Declare it to adjust for it."))
        | dict.fromkeys(inquiry.vast, (Role.UNRESOLVED, "Declared, and kept since it has too many levels to test."))
        | dict.fromkeys(inquiry.known.controls, (Role.SET_ASIDE, "It is a negative control."))
    )
    return replace(
        found,
        **found.about(table, members),
        curved=in_order({*known_terms.curved, *terms.curved}),
        terms=terms,
        partition=found.partition | {name: role for name, (role, _) in others.items()},
        reasons=found.reasons | {name: why for name, (_, why) in others.items()},
    )
