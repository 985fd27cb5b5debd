"""From an inquiry to a set and its verdict, or to none."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from adjplug.data import Name
from adjplug.effects.controls import failed_controls
from adjplug.effects.overlap import fixes_exposure
from adjplug.methods.ldp.ancestry import non_descendants
from adjplug.methods.ldp.evidence import Evidence
from adjplug.methods.ldp.followers import followers
from adjplug.methods.ldp.inquiry import Inquiry
from adjplug.methods.ldp.members import double_selection, without_costly
from adjplug.methods.ldp.orientation import candidate_sets, identified_set
from adjplug.methods.ldp.untested import untested
from adjplug.methods.ldp.witnessed import Finding, evidence_on, find, with_undeclared


@dataclass(frozen=True)
class Decision:
    verdict: str
    best: Sequence[int]  # the set, if the verdict gives one
    before: set[int]  # shown or declared not to descend from the exposure
    evidence: Evidence[int] | None = None  # on the best set, whether it suffices or not
    followers: Sequence[int] = ()  # declared, but seen to follow the exposure
    candidates: Sequence[Sequence[int]] = ()
    no_overlap: bool = False  # the best set leaves the exposure no variation
    untested: Sequence[Name] = ()  # they may confound, and keep a set from resting on the assumption
    failed_controls: Sequence[Name] = ()
    omitted: Mapping[int, float] = field(default_factory=dict)  # by an audited set, and how far each would move it

    @property
    def chosen(self) -> Sequence[int] | None:
        return self.best if self.verdict in ("supported", "compatible", "assumed") else None


def decide(inquiry: Inquiry) -> Decision:
    known, later = inquiry.known, followers(inquiry)
    if later and not known.nothing_hidden:
        inquiry = replace(
            inquiry,
            known=known.without(set(later).difference(known.require)),
            baseline=[v for v in inquiry.baseline if v not in later],
        )
    before = non_descendants(inquiry, inquiry.known.unaffected).difference(() if known.nothing_hidden else later)
    decision = by_assumption(inquiry, before) if known.nothing_hidden else by_witness(inquiry, before)
    return against_controls(inquiry, with_followers(inquiry, decision, later))


def with_followers(inquiry: Inquiry, decision: Decision, later: Sequence[int]) -> Decision:
    """A required column that follows the exposure withholds the set, unless the user's assumption overrules that."""
    if not inquiry.known.nothing_hidden and set(later) & set(inquiry.known.require):
        decision = replace(decision, verdict="undetermined", evidence=None)
    return replace(decision, followers=later)


def by_witness(inquiry: Inquiry, before: set[int]) -> Decision:
    return judged(inquiry, find(inquiry, before), before)


def judged(inquiry: Inquiry, finding: Finding, before: set[int], otherwise: str = "undetermined") -> Decision:
    """Only a declared instrument can refute: any other column that disagrees with a set may simply be no witness."""
    evidence, verdict = finding.evidence, finding.verdict(inquiry)
    if not verdict and evidence and evidence.declared and evidence.bias.is_rejected:
        verdict = "refuted"
    elif otherwise == "assumed" and verdict != "supported":
        verdict = otherwise
    return Decision(verdict or otherwise, finding.chosen, before, evidence)


def by_assumption(inquiry: Inquiry, before: set[int]) -> Decision:
    cpdags = [] if inquiry.known.has_baseline else inquiry.around.cpdags()
    chosen = double_selection(inquiry) if inquiry.known.has_baseline else identified_set(inquiry, cpdags, before)
    if chosen is None:
        decision = by_witness(inquiry, before)
        if decision.verdict == "undetermined":
            decision = replace(decision, candidates=candidate_sets(inquiry, cpdags))
    elif inquiry.linear and fixes_exposure(inquiry.linear.covariances([inquiry.x, *chosen]), inquiry.x, chosen):
        return Decision("undetermined", chosen, before, no_overlap=True)
    else:
        chosen = without_costly(inquiry, chosen)
        finding = Finding(chosen, evidence_on(inquiry, chosen, before) if before >= set(chosen) else None)
        if inquiry.known.has_baseline and finding.verdict(inquiry) != "supported":
            finding = with_undeclared(inquiry, chosen, before) or finding
        decision = judged(inquiry, finding, before, "assumed")
    if decision.verdict in ("assumed", "undetermined") and (suspects := untested(inquiry, decision.best)):
        confirmed = decision.verdict == "assumed" and Finding(decision.best, decision.evidence).verdict(inquiry)
        evidence = decision.evidence if confirmed else None
        return replace(
            decision, verdict=confirmed or "undetermined", evidence=evidence, candidates=(), untested=suspects
        )
    return decision


def against_controls(inquiry: Inquiry, decision: Decision) -> Decision:
    if not inquiry.known.controls or (decision.chosen is None and decision.evidence is None):
        return decision
    members = [*inquiry.named(decision.best), *inquiry.vast]
    if not (failed := failed_controls(inquiry.table, inquiry.known.controls, members)):
        return decision
    evidence = decision.evidence if decision.evidence and decision.evidence.declared else None
    return replace(decision, verdict="refuted", evidence=evidence, failed_controls=failed)
