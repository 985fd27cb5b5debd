"""The search for a set that witnesses confirm."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from adjplug.methods.ldp.evidence import Evidence, compare, weigh
from adjplug.methods.ldp.inquiry import Inquiry
from adjplug.methods.ldp.members import guards_for, outcome_boundary, without_costly


class Finding(NamedTuple):
    """A set, and the best evidence on it, which may be none or too little."""

    chosen: Sequence[int]
    evidence: Evidence[int] | None

    def verdict(self, inquiry: Inquiry) -> str | None:
        return self.evidence.verdict(inquiry.tolerance) if self.evidence else None


def find(inquiry: Inquiry, before: Collection[int]) -> Finding:
    """Among the non-descendants. Once the user has declared some, another needs a witness's word for it."""
    if not inquiry.known.has_baseline:
        return find_among(inquiry, before, before)
    finding = find_among(inquiry, [v for v in inquiry.known.declared if v in before], before)
    return finding if finding.verdict(inquiry) else with_undeclared(inquiry, finding.chosen, before) or finding


def find_among(inquiry: Inquiry, eligible: Collection[int], before: Collection[int]) -> Finding:
    """The columns that predict the outcome, which make the most precise set, if any set of them is valid."""
    pool = [v for v in eligible if v not in inquiry.known.instruments and v not in inquiry.sparse]
    pool = pool if inquiry.known.has_baseline else inquiry.around.likely_causes([inquiry.x, inquiry.y], pool)
    first = confirm(inquiry, outcome_boundary(inquiry, sorted(pool)), pool, before)
    # A member may be a collider between hidden causes, and so open a path that nothing else can block.
    for collider in () if first.evidence else set(first.chosen).difference(inquiry.known.require):
        rest = [v for v in pool if v != collider]
        if len(other := outcome_boundary(inquiry, rest)) < len(first.chosen) - 1:
            finding = confirm(inquiry, other, rest, before)
            if finding.verdict(inquiry):
                return finding
    return first


def confirm(inquiry: Inquiry, chosen: Sequence[int], pool: Collection[int], before: Collection[int]) -> Finding:
    """The set, in the form that it would be given, and its evidence."""
    evidence = evidence_on(inquiry, chosen, before)
    if evidence is None or not evidence.witnesses:
        return Finding(chosen, evidence)
    guards = guards_for(inquiry, chosen, pool) if inquiry.linear else []
    for tried in [sorted([*chosen, *guards]), chosen] if guards else [chosen]:
        members = without_costly(inquiry, tried)
        revised = (
            evidence if members == chosen else compare(inquiry, members, evidence.witnesses, chosen, evidence.declared)
        )
        if (finding := Finding(members, revised)).verdict(inquiry):
            break
    return finding


def evidence_on(inquiry: Inquiry, chosen: Sequence[int], before: Collection[int]) -> Evidence[int] | None:
    """Declared instruments speak first. Other witnesses may sharpen what they leave open."""
    instruments = inquiry.known.instruments
    declared = compare(inquiry, chosen, instruments, declared=True) if instruments else None
    if declared and (declared.bias.is_rejected or declared.verdict(inquiry.tolerance) == "supported"):
        return declared
    found = weigh(inquiry, chosen, before)
    return found if not declared or (found and found.verdict(inquiry.tolerance) == "supported") else declared


def with_undeclared(inquiry: Inquiry, chosen: Sequence[int], before: Collection[int]) -> Finding | None:
    """The set with undeclared columns, if a witness confirms it with them and rejects it without each one."""
    if set(before) <= set(inquiry.known.declared):
        return None
    wider, evidence = find_among(inquiry, before, before)
    if evidence is None or not evidence.witnesses or not evidence.verdict(inquiry.tolerance):
        return None
    members = sorted(
        {*wider, *(v for v in chosen if v not in evidence.witnesses or v in inquiry.known.require)}
        if inquiry.known.nothing_hidden
        else wider
    )
    for column in (v for v in wider if v not in inquiry.known.declared):
        rest = [v for v in members if v != column]
        if (without := compare(inquiry, rest, evidence.witnesses, wider)) is None or not without.bias.is_rejected:
            members = rest
    if inquiry.linear and inquiry.facts.independent([inquiry.x], inquiry.y, members):
        return None  # a mediator would explain the effect away just so
    finding = Finding(members, compare(inquiry, members, evidence.witnesses, wider, evidence.declared))
    return finding if finding.verdict(inquiry) and not set(members) <= set(inquiry.known.declared) else None
