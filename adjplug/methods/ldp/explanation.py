"""Each column's role and the reason for its place in or out of the set. Both come from one table, so they agree."""

from collections.abc import Collection
from typing import NamedTuple

from adjplug.graphs.roles import Role
from adjplug.methods.ldp.decision import Decision
from adjplug.methods.ldp.inquiry import Inquiry

NOT_PLACED = {
    Role.CONFOUNDER: "It looks like a confounder, but the data does not show that it precedes the exposure.",
    Role.CAUSE_OF_OUTCOME: "It looks like a cause of the outcome alone, which no set needs.",
    Role.INSTRUMENT: "It looks like an instrument, which would only add noise.",
    Role.CHILD_OF_EXPOSURE: "It looks like an effect of the exposure alone, which would only add noise.",
    Role.INSTRUMENT_OR_CHILD: "It looks tied to the outcome only through the exposure, so it would only add noise.",
    Role.POST: "It looks affected by the exposure or the outcome, so adjusting for it could add bias.",
    Role.ISOLATED: "It shows no tie to the exposure or the outcome.",
    Role.UNRESOLVED: "The data does not show that it precedes the exposure, so adjusting for it could add bias.",
}
LEFT_OUT = {
    Role.CONFOUNDER: "it looks like a confounder, but the set does its work",
    Role.CAUSE_OF_OUTCOME: "it looks like a cause of the outcome alone, which no set needs",
    Role.INSTRUMENT: "it looks like an instrument, which would only add noise",
    Role.POST: "it looks like a collider, so adjusting for it could add bias",
    Role.ISOLATED: "it shows no tie to the exposure or the outcome",
    Role.UNRESOLVED: "it is not needed beside the set",
}
GUARDS = {
    Role.INSTRUMENT: "though it looks like an instrument, it blocks any path too weak to see",
    Role.POST: "though it looks like a collider, the rest of the set blocks its path",
}
GUESS = " That role is a guess."


class Explained(NamedTuple):
    role: Role
    reason: str
    is_guess: bool = False


def explain(
    inquiry: Inquiry, decision: Decision, roles: dict[int, Role], suspects: Collection[int]
) -> dict[int, Explained]:
    """Algorithm 1's roles stand, as guesses, wherever nothing was declared or shown."""
    explained = {
        column: guess(inquiry, decision, column, roles[column], column in suspects) for column in inquiry.covariates
    }
    if decision.verdict in ("supported", "compatible") and decision.evidence:
        why = "and a witness for the set: it reaches the outcome only through the exposure"
        for column in decision.evidence.witnesses:
            explained[column] = Explained(Role.INSTRUMENT, f"{standing(inquiry, decision, column)}, {why}.")
    for column in inquiry.known.instruments:
        explained[column] = Explained(Role.INSTRUMENT, "Declared an instrument, which would only add noise.")
    for column in decision.followers:
        explained[column] = Explained(Role.POST, "Declared, but the data shows it to follow the exposure.")
    return explained | members(inquiry, decision, roles)


def members(inquiry: Inquiry, decision: Decision, roles: dict[int, Role]) -> dict[int, Explained]:
    chosen, explained = list(decision.chosen or ()), {}
    alone, in_set = inquiry.facts.test(chosen, inquiry.x).p, inquiry.facts.test.each_given_rest(chosen, inquiry.x).p
    of_outcome = inquiry.facts.test.each_given_rest(chosen, inquiry.y, [inquiry.x]).p
    for column, with_x, given_rest, with_y in zip(chosen, alone, in_set, of_outcome, strict=True):
        start, alpha = standing(inquiry, decision, column), inquiry.facts.alpha
        if column in decision.followers:
            explained[column] = Explained(
                Role.POST, "Declared, and so kept, but the data shows it to follow the exposure."
            )
        elif not with_y < alpha and is_guard(inquiry, column, roles[column]):
            explained[column] = Explained(roles[column], f"{start}, and {GUARDS[roles[column]]}.{GUESS}", True)
        elif with_x < alpha or (given_rest < alpha and roles[column] is not Role.CAUSE_OF_OUTCOME):
            explained[column] = Explained(Role.CONFOUNDER, f"{start}, and it helps block confounding.")
        elif with_y < alpha:
            explained[column] = Explained(Role.CAUSE_OF_OUTCOME, f"{start}, and it predicts the outcome.")
        else:
            why = "you require it" if column in inquiry.known.require else "kept since faint ties can add up"
            explained[column] = Explained(Role.UNRESOLVED, f"{start}, and {why}.")
    return explained


def is_guard(inquiry: Inquiry, column: int, role: Role) -> bool:
    """Whether Algorithm 1's guess can stand for a member. A direct cause of the exposure is more than a collider."""
    is_cause = role is Role.POST and column in inquiry.around.neighbours(inquiry.x)
    return role in GUARDS and not is_cause and column not in inquiry.known.declared


def guess(inquiry: Inquiry, decision: Decision, column: int, role: Role, is_suspect: bool) -> Explained:
    if column in inquiry.sparse:
        return Explained(Role.UNRESOLVED, "It is missing in most rows, and was not shown to be needed.")
    if is_suspect:
        role = role if role in (Role.CONFOUNDER, Role.POST) else Role.UNRESOLVED
        reason = "Tied to both the exposure and the outcome, but not declared, so left out."
    elif column not in decision.before:
        reason = NOT_PLACED[role]
    else:
        role = Role.INSTRUMENT if role in (Role.CHILD_OF_EXPOSURE, Role.INSTRUMENT_OR_CHILD) else role
        role = Role.UNRESOLVED if role is Role.POST and column in inquiry.known.declared else role
        why = "no set with it or without it is confirmed" if decision.chosen is None else LEFT_OUT[role]
        reason = f"{standing(inquiry, decision, column)}, but {why}."
    is_guess = role is not Role.UNRESOLVED
    return Explained(role, reason + GUESS * is_guess, is_guess)


def standing(inquiry: Inquiry, decision: Decision, column: int) -> str:
    if column in inquiry.known.unaffected:
        return "Declared to precede the exposure"
    return (
        "Shown not to be affected by the exposure"
        if column in decision.before
        else "Not affected by the exposure if nothing is hidden"
    )
