"""The verdict on a set that the user chose."""

from dataclasses import replace

import numpy as np

from adjplug.effects.least_squares import LeastSquares
from adjplug.methods.ldp.ancestry import non_descendants
from adjplug.methods.ldp.decision import Decision, against_controls, judged, with_followers
from adjplug.methods.ldp.evidence import compare
from adjplug.methods.ldp.followers import followers
from adjplug.methods.ldp.inquiry import Inquiry
from adjplug.methods.ldp.members import modelled
from adjplug.methods.ldp.witnessed import Finding, evidence_on, find_among

MOST_OMITTED = 30
NOTABLE_DRIFT = 1.0  # standard errors


def judge_the_set(inquiry: Inquiry) -> Decision:
    """The members are the required columns."""
    chosen, later, assumed = sorted(inquiry.known.require), followers(inquiry), inquiry.known.nothing_hidden
    before = non_descendants(inquiry, [v for v in inquiry.known.unaffected if v not in later]).difference(later)
    finding = Finding(chosen, evidence_on(inquiry, chosen, before))
    decision = judged(inquiry, finding, before, "assumed" if assumed else "undetermined")
    if decision.verdict in ("undetermined", "assumed") and (other := rejection(inquiry, before)):
        decision = replace(decision, verdict="refuted", evidence=other.evidence)
    decision = replace(with_followers(inquiry, decision, later), omitted=omitted(inquiry, chosen))
    return against_controls(inquiry, decision)


def rejection(inquiry: Inquiry, before: set[int]) -> Finding | None:
    """A witness that confirms another set, and rejects this one, is as good as a declared instrument."""
    chosen, free = sorted(inquiry.known.require), replace(inquiry, known=replace(inquiry.known, require=()))
    other = find_among(free, before, before)
    if other.evidence is None or not other.evidence.witnesses or not other.verdict(free):
        return None
    evidence = compare(inquiry, chosen, other.evidence.witnesses, other.chosen, declared=True)
    refutes = evidence and evidence.bias.is_rejected and not evidence.verdict(inquiry.tolerance)
    return Finding(chosen, evidence) if refutes else None


def omitted(inquiry: Inquiry, chosen: list[int]) -> dict[int, float]:
    """The columns whose addition moves the estimate, with how far in standard scores, the furthest first."""
    if inquiry.linear is None:
        return {}
    others = [
        v for v in inquiry.covariates if v not in (*chosen, *inquiry.known.instruments) and v not in inquiry.sparse
    ]
    columns = modelled(inquiry.linear, inquiry.tied_to_both(others, chosen, 0.05), beside=chosen)
    least_squares, members = LeastSquares(inquiry.linear.all_rows, columns), np.isin(columns, chosen)
    own, shifts = least_squares.fit(members), {}
    for column in columns[len(chosen) :]:
        if own.drift(wider := least_squares.fit(members | np.equal(columns, column))) > NOTABLE_DRIFT:
            shifts[column] = max((wider.effects - own.effects).ravel().tolist(), key=abs)
    return dict(sorted(shifts.items(), key=lambda item: -abs(item[1]))[:MOST_OMITTED])
