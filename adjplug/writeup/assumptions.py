"""What an effect rests on, and what should worry its reader, in plain words."""

from collections.abc import Iterator

import numpy as np

from adjplug.data import listing
from adjplug.effects.effect import Effect
from adjplug.effects.measures import percent, rounded
from adjplug.writeup.methods import is_combined

MEANINGS = {
    "supported": "{reference} bounds the set's bias below the tolerance.",
    "compatible": "{reference} agrees with the set, but leaves room for more bias than the tolerance.",
    "assumed": "The set rests on the assumption that no confounder is hidden, which the data could not confirm.",
    "refuted": "The data contradicts the set, so do not reuse it. The estimate leans on the instrument.",
    "none_exists": "No set reproduces the trial, so do not reuse this one. The estimate leans on the trial.",
    "undetermined": "{reference} could not confirm the set, so do not reuse it. The interval allows for its bias.",
}


def meaning(effect: Effect) -> str:
    grounds = effect.kept()["grounds"]
    if grounds["failed_controls"]:
        return "A negative control contradicts the set, so do not reuse it."
    reference = (
        "The trial" if grounds["method"] == "fas" else "An instrument" if grounds["instruments"] else "A witness"
    )
    return MEANINGS[grounds["verdict"]].format(reference=reference)


def assumptions(effect: Effect) -> Iterator[tuple[str, str]]:
    """Each under its usual name."""
    grounds, flow, exposure = effect.kept()["grounds"], effect.kept()["flow"], effect.exposure
    yield "Confounding", " ".join(on_trials(effect) if grounds["method"] == "fas" else on_witnesses(effect))
    if effect.adjustment_set:
        source = (
            "That was declared by the analyst" if grounds["members_declared"] else "That was inferred from the data"
        )
        yield "Order", f"{exposure} affects no member of the set. {source}."
    yield (
        "Positivity",
        (
            "People of every kind in the target could have been in either arm."
            if effect.means
            else f"People who are alike in the set differ in {exposure}. The effect is a mean slope, for small changes."
        ),
    )
    yield "Consistency", f"{exposure} means one thing, and nobody's outcome depends on another's exposure."
    if flow["read"] > effect.rows_used:
        yield "Missing values", "Whether a value is missing depends only on what was recorded."
    if effect.outcome.is_timed:
        yield "Censoring", "Being censored says nothing about the event, given the exposure and the baseline columns."
    yield "Sampling", flow["counted"] or "The rows are independent of one another."
    if effect.adjustment_set and not is_combined(effect):
        yield "Models", "The model of the exposure, or that of the outcome, is close to the truth."


def on_witnesses(effect: Effect) -> Iterator[str]:
    grounds = effect.kept()["grounds"]
    if not grounds["witnesses"]:
        yield f"No common cause of {effect.exposure} and {effect.outcome.name} is left outside the set."
        if not grounds["declared"] and grounds["chosen_by"] != "user":
            yield "To find the set, no two columns were taken to have a hidden common cause."
        return
    source = "as the analyst declared" if grounds["instruments"] else "as the data suggests"
    yield (
        f"{listing(grounds['witnesses'])} can reach {effect.outcome.name} only through {effect.exposure}, {source}. "
        f"Then the set's bias is below {rounded(grounds['bound'], 2)} with 95% confidence, as a difference."
    )
    if np.isfinite(grounds["tolerance"]):
        yield f"The tolerance is {rounded(grounds['tolerance'], 2)}."


def on_trials(effect: Effect) -> Iterator[str]:
    yield "The trial was randomised, and studied the same exposure."
    yield "The effect in its participants is that in the rows, apart from the differences that it reported."
    if not effect.kept()["grounds"]["same_outcome"]:
        yield "It measured another outcome, and this one is taken to be no more confounded."


def trial_facts(effect: Effect) -> Iterator[tuple[str, str]]:
    grounds = effect.kept()["grounds"]
    yield "Participants", " + ".join(f"{size:,}" for size in grounds["participants"])
    if np.isfinite(grounds["bias"]):
        yield "The set's difference less the trial's", rounded(grounds["bias"], 2)
        yield "95% bound on the set's bias", rounded(grounds["bound"], 2)
    if grounds["ratio_bound"]:
        yield "The same as a factor in the risk ratio", rounded(grounds["ratio_bound"])
    yield "Tolerance", rounded(grounds["tolerance"], 2)
    yield "Probability that no set is valid", percent(grounds["no_set_probability"])


def cautions(effect: Effect) -> Iterator[str]:
    grounds, exposure = effect.kept()["grounds"], effect.exposure
    if grounds["failed_controls"]:
        yield f"Given the set, {exposure} still seems to affect {listing(grounds['failed_controls'])}, which it cannot."
    if grounds.get("followers"):
        yield f"Declared to precede {exposure}, but seen to follow it: {listing(grounds['followers'])}."
    if grounds["censored_by"]:
        causes = listing(grounds["censored_by"])
        yield f"Censoring goes with {causes}, which {exposure} may affect, so the estimate does not allow for that."
    if grounds["left_out"]:
        yield f"Left out, though it would confound if it came before {exposure}: {listing(grounds['left_out'], 30)}."
