"""A `FASResult` in plain words."""

from collections.abc import Iterable
from typing import Any

from adjplug.data import Name, listing
from adjplug.data.labels import baseline
from adjplug.effects.measures import percent, rounded

NO_SET = "no set exists"
NOTABLE_SHIFT = 0.6
NOTABLE_GAP = 0.05  # the share of the population without an arm that is said before anything else
MOST_EXPLAINED = 5


def summary(fit: Any) -> list[str]:
    lines = [f"FAS: the effect of {fit.exposure} on {fit.outcome}, from {fit.rows_used:,} rows and {trials(fit)}."]
    lines += [*verdict_lines(fit), *untested_lines(fit), *estimate_lines(fit)]
    if fit.draws is not None and fit.shift_probability > NOTABLE_SHIFT:
        lines.append(
            f"With probability {percent(fit.shift_probability)} the participants were healthier or sicker than the "
            "rows, in ways that the trial did not report. The estimate is for the rows, and takes the relative "
            "effect to be the same."
        )
    if fit.undeclared and not fit.doubtful:
        lines.append(f"Left out, since pretreatment does not list them: {listing(fit.undeclared, 20)}.")
    if fit.extrapolated_share >= 0.001:
        lines.insert(0 if fit.extrapolated_share > NOTABLE_GAP else len(lines), overlap_note(fit))
    return lines


def overlap_note(fit: Any) -> str:
    stratum, arm, _ = fit.empty_strata.iloc[0]
    whom = " and ".join(
        f"{name} {value}" if str(value).startswith(("< ", "> ")) else f"{name} = {value}"
        for name, value in stratum.items()
    )
    return (
        f"{fit.extrapolated_share:.1%} of the rows are in groups where an arm has no one: nobody with {whom} has "
        f"{fit.exposure} = {arm}. The rows cannot show the effect there (empty_strata lists the groups)."
    )


def trials(fit: Any) -> str:
    count = len(fit.participants)
    return f"{'a trial' if count == 1 else f'{count} trials'} of {sum(fit.participants):,}"


def verdict_lines(fit: Any) -> list[str]:
    no_set = f"The probability that no set exists is {percent(fit.no_set_probability)}."
    if fit.adjustment_set is not None:
        advice = f"adjust for {listing(fit.best_set, 40)}" if fit.best_set else "no adjustment is needed"
        return [f"{fit.verdict.capitalize()}: {advice}.", *bound_lines(fit)]
    if fit.verdict == "none_exists" and fit.untested:
        return [f"No adjustment set without {listing(fit.untested)}: the other columns do not account for the trial."]
    if fit.verdict == "none_exists":
        gap = [f"The best, {braces(fit.best_set)}, is off by {rounded(fit.bias.estimate, 2)}."] if fit.bias else []
        return [
            " ".join(["No adjustment set: none reproduces the trial.", *gap, no_set]),
            "A confounder may be unmeasured, or the trial may differ from the rows in its people or in what they took. "
            "Add covariates, or give the trial's `marginals` and `adherence`.",
        ]
    if fit.failed_controls:
        return [
            f"Undetermined: given {braces(fit.best_set)}, the best set, {fit.exposure} still seems to affect "
            f"{listing(fit.failed_controls)}, which it cannot. A confounder may be unmeasured."
        ]
    if fit.doubtful:
        return [
            f"Undetermined: can {fit.exposure} affect {listing(fit.doubtful, 40)}? The answer turns on that, and "
            "neither the rows nor the trial can tell.",
            "Give the columns that the exposure cannot affect as `pretreatment=`, and those that it can as `forbid=`.",
        ]
    if fit.untested:
        return [f"Undetermined: the trial is too small to vouch for a set that lacks {listing(fit.untested)}."]
    return [
        f"Undetermined: the trial is too small to tell the sets apart. The best is {braces(fit.best_set)}. {no_set}",
        "More trials, or knowledge given as `pretreatment`, `require` or `forbid`, could settle it.",
    ]


def bound_lines(fit: Any) -> list[str]:
    if fit.bias is None:
        return []
    what = "mean" if fit.levels is None else "risk"
    bound = f"{rounded(fit.bias.bound, 2)} in the {f'difference of {what}s' if len(fit.arms) > 1 else what}"
    ratio = (
        f", or a factor of {rounded(fit.ratio_bound)} in their ratio" if fit.ratio_bound and len(fit.arms) > 1 else ""
    )
    if fit.verdict == "supported":
        return [f"The trial bounds that set's bias at {bound}{ratio}. The tolerance is {rounded(fit.tolerance, 2)}."]
    return [
        f"That set agrees with the trial, which leaves room for a bias of {bound}{ratio}. "
        f"That is more than the tolerance of {rounded(fit.tolerance, 2)}."
    ]


def untested_lines(fit: Any) -> list[str]:
    return [
        f"{name} may confound, and could not be used. {fit.set_aside[name]} If no set needs it, name it in forbid=."
        for name in fit.untested[:MOST_EXPLAINED]
    ]


def estimate_lines(fit: Any) -> list[str]:
    if fit.draws is not None:
        return contrast_lines(fit, "all", "Trial and rows combined:")
    why = "no set links the two" if fit.verdict == "none_exists" else "too many are in groups that lack an arm"
    refusal = f"There is no estimate for all the rows: the trial's people differ from them, and {why}."
    return [
        refusal,
        *(contrast_lines(fit, "trial", "For people like the participants (target='trial'):") if fit.bias else []),
    ]


def contrast_lines(fit: Any, target: str, heading: str) -> list[str]:
    lines = []
    for arm, reference, outcome, effect, lower, upper in fit.contrast(target=target).to_numpy(object):
        if fit.levels is None or len(fit.levels) > 2 or outcome != fit.levels[baseline(fit.levels) or 0]:
            what = f"the mean of {fit.outcome}" if fit.levels is None else f"P({fit.outcome} = {outcome})"
            what = f"the risk of {fit.outcome}" if fit.censoring else what
            interval = f"95% interval {rounded(lower)} to {rounded(upper)}"
            lines.append(f"{arm} against {reference} changes {what} by {rounded(effect)} ({interval}).")
    more = ["See contrast() for the other arms and levels."] if len(lines) > 6 else []
    return [heading, *lines[:6], *more] if lines else []


def carried_note(fit: Any, benchmarked: Name) -> str:
    """The assumption behind an estimate that the search did not make itself."""
    if fit.outcome == benchmarked:
        return "That bias was measured against the trial. This assumes that it is as large for these people."
    return (
        f"That bias was measured against the trial's result for {benchmarked}. This assumes that {fit.outcome} is no "
        "more confounded than that, in either direction."
    )


def braces(names: Iterable[Name]) -> str:
    return "{" + listing(names, 1_000) + "}"
