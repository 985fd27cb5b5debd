"""From an inquiry and the user's knowledge to a set, or to none."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from adjplug.effects.overlap import fixes_exposure
from adjplug.methods.ldp.ancestry import non_descendants
from adjplug.methods.ldp.evidence import Evidence, find_evidence, weigh_evidence
from adjplug.methods.ldp.inquiry import Inquiry
from adjplug.methods.ldp.members import double_selection, guards_for, without_costly
from adjplug.methods.ldp.orientation import candidate_sets, identified_set


@dataclass(frozen=True)
class Decision:
    chosen: Sequence[int] | None
    before: set[int]  # shown or declared not to descend from the exposure
    evidence: Evidence[int] | None = None  # the best there is, sufficient or not
    candidates: Sequence[Sequence[int]] = ()
    taken_as_later: Sequence[int] = ()
    no_overlap: Sequence[int] = ()  # confounders that leave the exposure no variation

    @property
    def verdict(self) -> str:
        if self.chosen is None:
            return "undetermined"
        return "supported" if self.evidence and self.evidence.sufficient else "assumed"


def decide(inquiry: Inquiry, declared: Collection[int] | None, nothing_hidden: bool) -> Decision:
    """`declared` is None when the user declared nothing, and empty when all that they declared was constant."""
    before = non_descendants(inquiry, declared or ())
    if nothing_hidden and declared is not None:
        chosen = double_selection(inquiry, declared, before)
        if not leaves_overlap(inquiry, chosen):
            return Decision(None, before, no_overlap=chosen)
        later = inquiry.tied_to_both([v for v in inquiry.covariates if v not in before], chosen)
        return Decision(chosen, before, weigh_evidence(inquiry, chosen, before), taken_as_later=later)

    cpdags = inquiry.around.cpdags() if nothing_hidden else []
    if (optimal := identified_set(inquiry, cpdags, before)) is not None and leaves_overlap(inquiry, optimal):
        optimal = without_costly(inquiry, optimal)
        return Decision(optimal, before, weigh_evidence(inquiry, optimal, before) if before >= set(optimal) else None)

    found, evidence = find_evidence(inquiry, before)
    if declared and evidence and not evidence.witnesses and set(found).difference(declared):
        # A mediator taken for a confounder explains an effect away, and the user did not vouch for this one.
        before = set(declared)
        found, evidence = find_evidence(inquiry, before)
    if not (evidence and evidence.sufficient):
        return Decision(None, before, evidence, candidate_sets(inquiry, cpdags))
    if guards := guards_for(inquiry, found, before):
        weaker = replace(evidence, standard_error=evidence.standard_error * inquiry.checks.amplification(found, guards))
        if weaker.sufficient:
            found, evidence = sorted([*found, *guards]), weaker
    return Decision(without_costly(inquiry, found), before, evidence)


def leaves_overlap(inquiry: Inquiry, chosen: Sequence[int]) -> bool:
    x, linear = inquiry.x, inquiry.linear
    return linear is None or not fixes_exposure(linear.covariances([x, *chosen]), x, chosen)
