"""The methods paragraph of a paper, which says only what was done for this effect."""

from collections.abc import Iterator, Sequence
from importlib.metadata import PackageNotFoundError, version

from adjplug.data import Name, listing
from adjplug.effects.effect import Effect
from adjplug.effects.folds import FOLDS
from adjplug.effects.measures import rounded
from adjplug.effects.reference import Drawn

MOST_IN_PROSE = 15
POPULATIONS = {
    "all": "in the whole study population",
    "treated": "among the treated",
    "untreated": "among the untreated",
    "overlap": "in the overlap population (Li et al. 2018)",
    "trial": "in a population like the trial's participants",
}


def methods(effect: Effect) -> str:
    return " ".join([question(effect), *the_set(effect), *estimation(effect), *sampling(effect), *checks(effect)])


def software() -> str:
    try:
        return f"adjplug {version('adjplug')}"
    except PackageNotFoundError:  # run from a checkout
        return "adjplug"


def counted(count: int, noun: str) -> str:
    return f"one {noun}" if count == 1 else f"{count:,} {noun}s"


def in_prose(names: Sequence[Name]) -> str:
    return " and ".join(filter(None, [listing(names[:-1], len(names)), listing(names[-1:])]))


def measure_words(effect: Effect) -> str:
    event = effect.outcome.kind == "event"
    return {
        "difference": "risk difference" if event else "mean difference",
        "ratio": "risk ratio" if event else "ratio of means",
        "odds_ratio": "marginal odds ratio",
        "hazard_ratio": f"marginal {'subdistribution ' * effect.outcome.competing}hazard ratio",
        "restricted_mean": "difference in restricted mean time without the event",
    }[effect.measure]


def outcome_words(effect: Effect) -> str:
    outcome = effect.outcome
    return (
        f"{outcome.name} = {outcome.event}" if outcome.kind == "event" and not outcome.is_timed else str(outcome.name)
    )


def is_combined(effect: Effect) -> bool:
    """Whether the estimate is that of the trial and the rows together."""
    return isinstance(effect.doubt, Drawn)


def question(effect: Effect) -> str:
    change = f"{effect.exposure} ({effect.arm} versus {effect.reference})"
    whom = POPULATIONS[effect.target]
    if not effect.means:
        change = f"an increase of {rounded(effect.step)} in {effect.exposure}"
        if effect.target == "overlap":
            whom = "weighting observations by how far the covariates left the exposure free to vary"
    return (
        f"We estimated the effect of {change} on {outcome_words(effect)} as a {measure_words(effect)}, {whom}, "
        f"from {effect.rows_used:,} observations, using {software()}."
    )


def the_set(effect: Effect) -> Iterator[str]:
    grounds, members = effect.kept()["grounds"], effect.adjustment_set
    if grounds["declared"]:
        yield f"We specified {counted(grounds['declared'], 'covariate')} as preceding the exposure."
    named = in_prose(members) if len(members) <= MOST_IN_PROSE else counted(len(members), "covariate")
    yield f"We adjusted for {named}." if members else "We adjusted for no covariates."
    yield from by_trials(effect) if grounds["method"] == "fas" else by_witnesses(effect)
    if grounds["failed_controls"]:
        yield f"The exposure remained associated with a negative control ({listing(grounds['failed_controls'])})."


def by_witnesses(effect: Effect) -> Iterator[str]:
    grounds = effect.kept()["grounds"]
    how = {"search": "was selected from the data by", "user": "was specified by us, and assessed by"}
    yield (
        f"This adjustment set {how.get(grounds['chosen_by'], 'was assessed by')} a procedure based on local discovery "
        "by partitioning (Maasch et al. 2024)."
    )
    if not grounds["witnesses"]:
        yield "Its validity rests on the assumption of no unmeasured confounding, which the data could not confirm."
        return
    kind, witnesses = "prespecified" if grounds["instruments"] else "data-selected", grounds["witnesses"]
    role = f"a {kind} instrument" if len(witnesses) == 1 else f"{kind} instruments"
    result = f"bounded its bias at {rounded(grounds['bound'], 2)} (as a difference, with 95% confidence)"
    yield (
        f"It was compared with an estimate that used {in_prose(witnesses)} as {role} (after Entner et al. 2013), which "
        f"{'contradicted it' if grounds['verdict'] == 'refuted' and not grounds['failed_controls'] else result}."
    )


def by_trials(effect: Effect) -> Iterator[str]:
    grounds = effect.kept()["grounds"]
    sizes, other = grounds["participants"], "" if grounds["same_outcome"] else " on another outcome"
    yield (
        f"Candidate adjustment sets were scored by how well they predicted the results of "
        f"{counted(len(sizes), 'randomised trial')}{other} ({sum(sizes):,} participants), by Bayesian model "
        "comparison (after Triantafillou and Cooper 2021)."
    )
    if not grounds["has_set"]:
        yield "No set could be confirmed, and the one above is the most probable."


def estimation(effect: Effect) -> Iterator[str]:
    flow, level = effect.kept()["flow"], f"{100 * effect.level:g}%"
    if is_combined(effect):
        yield (
            "The estimate combines the trial with the observational data, averaging over the candidate sets and the "
            f"hypothesis that none is valid, and is given with a {level} credible interval."
        )
        if effect.outcome.is_timed:
            yield "Censoring, assumed independent given the covariates, was handled by inverse probability weighting."
        return
    if effect.adjustment_set:
        works = "Robinson 1988" if not effect.means and effect.target == "overlap" else "Robins et al. 1994"
        yield f"We used a doubly robust estimator with {FOLDS}-fold cross-fitting ({works}; Chernozhukov et al. 2018)."
        usual = "regression followed by gradient-boosted trees"
        of_exposure, of_outcome = (learner or usual for learner in effect.kept()["learners"])
        if of_exposure == of_outcome:
            yield f"The exposure and the outcome were each modelled by {of_outcome}."
        else:
            yield f"The exposure was modelled by {of_exposure}, and the outcome by {of_outcome}."
    if any(flow["endings"].get("censored", ())):
        yield (
            "Censoring was assumed independent given the exposure and covariates, and was handled by a doubly robust "
            "transformation (Rubin and van der Laan 2007)."
        )
    if effect.outcome.competing:
        yield "Other events were treated as competing risks."
    widened = ", and allow for the bias that this comparison left possible" if effect.doubt else ""
    yield f"The {level} confidence limits come from the influence function{widened}."


def sampling(effect: Effect) -> Iterator[str]:
    flow, design = effect.kept()["flow"], effect.kept()["grounds"]["design"]
    if lost := flow["read"] - effect.rows_used:
        yield (
            f"We excluded {counted(lost, 'observation')} with missing values and weighted the rest by their inverse "
            "probability of being complete, assuming that values were missing at random."
        )
    if "survey_weights" in design:
        yield f"Observations were weighted by the survey weights ({design['survey_weights']})."
    words = {"cluster": "clustering by", "sampling_units": "sampling by", "strata": "stratification by"}
    if parts := [f"{words[option]} {name}" for option, name in design.items() if option in words]:
        yield f"The interval accounts for {' and '.join(parts)}."


def checks(effect: Effect) -> Iterator[str]:
    if effect.kept()["balance"]["names"]:
        yield (
            "Balance was assessed by standardised mean differences (Austin and Stuart 2015)."
            if effect.means
            else "Balance was assessed by each covariate's correlation with the exposure and with its residual."
        )
    yield (
        "Sensitivity to unmeasured confounding was summarised by the E-value (VanderWeele and Ding 2017) and the "
        "robustness value (Cinelli and Hazlett 2020)."
    )
