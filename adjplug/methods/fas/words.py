"""A `FASResult` in plain words."""

from collections.abc import Iterable
from typing import Any

from adjplug.data import Name, listing
from adjplug.data.labels import baseline
from adjplug.effects.measures import percent, rounded

NO_SET = "no set exists"
NOTABLE_SHIFT = 0.25
MOST_EXPLAINED = 5


def summary(fit: Any) -> list[str]:
    lines = [f"FAS: the effect of {fit.exposure} on {fit.outcome}, from {fit.rows_used:,} rows and {trials(fit)}."]
    lines += [*verdict_lines(fit), *untested_lines(fit), *estimate_lines(fit)]
    if fit.draws is not None and fit.shift_probability > NOTABLE_SHIFT:
        lines.append(
            f"With probability {percent(fit.shift_probability)} the trial drew on another population than the "
            "rows. The estimate is for the rows' population, and allows for that."
        )
    if fit.verdict != "none_exists" and fit.extrapolated_share >= 0.001:
        lines.append(overlap_note(fit))
    return lines


def overlap_note(fit: Any) -> str:
    return (
        f"{fit.extrapolated_share:.1%} of the population is in strata of {braces(fit.best_set)} where an arm has "
        "no rows, so the estimate there rests on the model (see empty_strata)."
    )


def trials(fit: Any) -> str:
    count = len(fit.participants)
    return f"{'a trial' if count == 1 else f'{count} trials'} of {sum(fit.participants):,}"


def verdict_lines(fit: Any) -> list[str]:
    close = f"is within {rounded(fit.tolerance, 2)} of the truth with probability {percent(fit.closeness)}"
    no_set = f"The probability that no set exists is {percent(fit.no_set_probability)}."
    if fit.verdict == "supported":
        advice = f"adjust for {listing(fit.best_set, 40)}" if fit.best_set else "no adjustment is needed"
        return [f"Supported: {advice}.", f"That set's own estimate {close}. {no_set}"]
    if fit.verdict == "none_exists" and fit.untested:
        return [f"No adjustment set without {listing(fit.untested)}: the other columns do not account for the trial."]
    if fit.verdict == "none_exists":
        return [
            f"No adjustment set: none reproduces the trial. {no_set}",
            "A confounder may be unmeasured, or the trial's population may differ in ways that it did not report. "
            "Add covariates, or give the trial's baseline table as `marginals`.",
        ]
    if fit.failed_controls:
        return [
            f"Undetermined: given {braces(fit.best_set)}, the best set, {fit.exposure} still seems to affect "
            f"{listing(fit.failed_controls)}, which it cannot. A confounder may be unmeasured."
        ]
    if fit.untested and not fit.doubtful:
        return [f"Undetermined: the trial is too small to vouch for a set that lacks {listing(fit.untested)}."]
    if fit.doubtful:
        return [
            f"Undetermined: neither the rows nor the trial rule out that {fit.exposure} affects "
            f"{listing(fit.doubtful, 40)}.",
            f"The best is {braces(fit.best_set)}, whose own estimate {close}, perhaps as errors cancel. {no_set}",
            "Give the columns that the exposure cannot affect as `pretreatment=`, and those that it can as `forbid=`.",
        ]
    return [
        "Undetermined: the trial is too small to tell the sets apart, or the rows too few to trust any of them.",
        f"The best is {braces(fit.best_set)}, whose own estimate {close}. {no_set}",
        "More trials or rows, or knowledge given as `pretreatment`, `require` or `forbid`, could settle it.",
    ]


def untested_lines(fit: Any) -> list[str]:
    return [
        f"{name} may confound, and could not be used. {fit.set_aside[name]} If no set needs it, name it in forbid=."
        for name in fit.untested[:MOST_EXPLAINED]
    ]


def estimate_lines(fit: Any) -> list[str]:
    if fit.draws is None:
        return ["There is no estimate: the trial's population differs from the data's, and no set links the two."]
    lines = []
    for arm, reference, outcome, effect, lower, upper in fit.contrast().to_numpy(object):
        if fit.levels is None or len(fit.levels) > 2 or outcome != fit.levels[baseline(fit.levels) or 0]:
            what = f"the mean of {fit.outcome}" if fit.levels is None else f"P({fit.outcome} = {outcome})"
            interval = f"95% interval {rounded(lower)} to {rounded(upper)}"
            lines.append(f"{arm} against {reference} changes {what} by {rounded(effect)} ({interval}).")
    more = ["See contrast() for the other arms and levels."] if len(lines) > 6 else []
    return ["Trial and rows combined, over all hypotheses:", *lines[:6], *more] if lines else []


def braces(names: Iterable[Name]) -> str:
    return "{" + listing(names, 1_000) + "}"
