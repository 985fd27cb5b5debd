"""A decision in words: each column's role and reason, and what would settle an open question."""

from collections.abc import Collection, Sequence

from adjplug.data import Name, listing
from adjplug.graphs.roles import Role
from adjplug.methods.ldp.decision import Decision
from adjplug.methods.ldp.inquiry import Inquiry
from adjplug.methods.ldp.preparation import ENOUGH_FOR_EDGES

LEFT_OUT = {
    Role.CONFOUNDER: "It looks like a confounder, but the data does not show that it precedes the exposure.",
    Role.CAUSE_OF_OUTCOME: "It looks like a cause of the outcome alone, which no set needs.",
    Role.INSTRUMENT: "It looks like an instrument, which would only add noise.",
    Role.CHILD_OF_EXPOSURE: "It looks like an effect of the exposure alone, which would only add noise.",
    Role.INSTRUMENT_OR_CHILD: "It is tied to the outcome only through the exposure, so it would only add noise.",
    Role.POST: "It may be affected by the exposure or the outcome, so adjusting for it could add bias.",
    Role.ISOLATED: "It shows no tie to the exposure or the outcome.",
    Role.UNRESOLVED: "The data does not show that it precedes the exposure, so adjusting for it could add bias.",
}


def reconcile(
    roles: dict[int, Role], inquiry: Inquiry, decision: Decision, declared: Collection[int]
) -> dict[int, Role]:
    """Algorithm 1's roles, corrected where they contradict what is proven or declared."""
    roles = dict(roles)
    doubtful = [v for v in decision.chosen or () if roles[v] not in (Role.CONFOUNDER, Role.CAUSE_OF_OUTCOME)]
    for column, p in zip(doubtful, inquiry.facts.test(doubtful, inquiry.x).p, strict=True):
        roles[column] = Role.CONFOUNDER if p < inquiry.facts.alpha else Role.CAUSE_OF_OUTCOME
    for column in decision.before:
        if roles[column] in (Role.CHILD_OF_EXPOSURE, Role.INSTRUMENT_OR_CHILD):
            roles[column] = Role.INSTRUMENT
        elif roles[column] is Role.POST and column in declared:
            roles[column] = Role.UNRESOLVED
    return roles


def reason(column: int, role: Role, decision: Decision, declared: Collection[int], sparse: bool) -> str:
    known = "Declared to precede the exposure" if column in declared else "Shown not to be affected by the exposure"
    if decision.chosen is not None and column in decision.chosen:
        known = known if column in decision.before else "Not affected by the exposure if nothing is hidden"
        gain = "it helps block confounding" if role is Role.CONFOUNDER else "it predicts the outcome"
        return f"{known}, and {gain}."
    if decision.verdict == "supported" and decision.evidence and column in decision.evidence.witnesses:
        return f"{known}, and a witness for the set: it reaches the outcome only through the exposure."
    if column in decision.taken_as_later:
        return "Tied to both the exposure and the outcome, and not declared, so taken to come after the exposure."
    if sparse:
        return "It is missing in most rows, and was not shown to be needed."
    if column not in decision.before or role is Role.ISOLATED:
        return LEFT_OUT[role]
    if decision.chosen is None:
        return f"{known}, but no set with it or without it is supported."
    if role is Role.INSTRUMENT:
        return f"{known}, but an instrument, which would only add noise."
    return f"{known}, but not needed beside the set."


def advice(inquiry: Inquiry, decision: Decision, names: Sequence[Name], nothing_hidden: bool) -> str:
    """What knowledge would settle an undetermined result."""
    if decision.chosen is not None:
        return ""
    x, y = names[inquiry.x], names[inquiry.y]
    if decision.no_overlap:
        return (
            f"{x} is an exact function of {listing(names[v] for v in decision.no_overlap)}, so no rows are alike in "
            f"those and differ in {x}. Add rows that do, or leave out a column that only restates {x}."
        )
    unknown = [column for column in inquiry.near if column not in decision.before]
    suspects = [*(v for v in inquiry.around.neighbours(inquiry.x) if v in unknown), *inquiry.tied_to_both(unknown, ())]
    unplaced = [names[column] for column in dict.fromkeys(suspects)]
    ways = []
    if evidence := decision.evidence:
        ways.append(f"Add rows: a set fits, but its bias could still be as large as {evidence.bias_bound:.2f} SD.")
    if unplaced:
        ways.append(f"Declare in pretreatment= those that {x} cannot affect among {listing(unplaced)}.")
    if nothing_hidden:
        ways.append(f"Declare in pretreatment= every column that {x} cannot affect, which always gives a set.")
        if inquiry.scarce:
            ways.append(
                f"Add rows: finding the direction of edges takes {ENOUGH_FOR_EDGES:,}, and more if exposure is rare."
            )
        if decision.candidates:
            sets = listing("{" + listing(names[v] for v in chosen) + "}" for chosen in decision.candidates)
            ways.append(f"Compare the estimates of candidate_sets, of which the data confirms none: {sets}.")
    else:
        ways.append(f"Add and declare a strong cause of {x} that reaches {y} only through it, to act as a witness.")
        ways.append(
            "If the baseline columns hold every confounder, list them in pretreatment= "
            "and pass assume_no_hidden_confounders=True."
        )
    ways.append("If a trial has published its counts, use FAS.")
    return "\n".join(["Ways forward:", *(f"- {way}" for way in ways)])
