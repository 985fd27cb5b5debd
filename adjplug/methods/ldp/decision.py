"""From the facts and the user's knowledge to a set, or to none."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from adjplug.methods.ldp.ancestry import non_descendants
from adjplug.methods.ldp.evidence import Evidence, find_evidence, weigh_evidence
from adjplug.methods.ldp.facts import Facts
from adjplug.methods.ldp.orientation import candidate_sets, identified_set
from adjplug.methods.ldp.selection import double_selection, guards_for, tied_to_both, without_costly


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


def decide(facts: Facts, declared: Collection[int] | None, nothing_hidden: bool) -> Decision:
    """`declared` is None when the user declared nothing, and empty when all that they declared was constant."""
    before = non_descendants(facts, declared or ())
    if nothing_hidden and declared is not None:
        chosen = double_selection(facts, declared, before)
        if not facts.leaves_overlap(chosen):
            return Decision(None, before, no_overlap=chosen)
        later = tied_to_both(facts, [v for v in facts.covariates if v not in before], chosen, facts.alpha)
        return Decision(chosen, before, weigh_evidence(facts, chosen, before), taken_as_later=later)

    cpdags = facts.cpdags() if nothing_hidden else []
    if (optimal := identified_set(facts, cpdags, before)) is not None and facts.leaves_overlap(optimal):
        optimal = without_costly(facts, optimal)
        return Decision(optimal, before, weigh_evidence(facts, optimal, before) if before >= set(optimal) else None)

    found, evidence = find_evidence(facts, before)
    if declared and evidence and not evidence.witnesses and set(found).difference(declared):
        # A mediator taken for a confounder explains an effect away, and the user did not vouch for this one.
        before = set(declared)
        found, evidence = find_evidence(facts, before)
    if not (evidence and evidence.sufficient):
        return Decision(None, before, evidence, candidate_sets(facts, cpdags))
    if guards := guards_for(facts, found, before):
        weaker = replace(evidence, standard_error=evidence.standard_error * facts.amplification(found, guards))
        if weaker.sufficient:
            found, evidence = sorted([*found, *guards]), weaker
    return Decision(without_costly(facts, found), before, evidence)
