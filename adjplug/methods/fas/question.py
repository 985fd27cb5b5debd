"""The door: the caller's arguments, checked against each other and put in the data's own terms."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from adjplug.data import Name, Table, as_names, as_pandas
from adjplug.data.columns import MOST_LEVELS
from adjplug.data.labels import categories, match_all
from adjplug.data.relations import without_relations
from adjplug.errors import DataError
from adjplug.independence.screening import may_confound, unread_suspects
from adjplug.knowledge import Knowledge
from adjplug.methods.fas.marginals import Marginal, check_constant, read_marginal
from adjplug.methods.fas.outcomes import Counts, Means, Results, line_up_counts, line_up_means
from adjplug.methods.fas.trial import Trial

TOO_MANY_LEVELS = f"It has too many levels for FAS. Merge them into at most {MOST_LEVELS} groups."
MOST_EXPOSURE_LEVELS = 50
MOST_RESULTS = 400  # arms times outcome levels, over all trials


@dataclass(frozen=True, eq=False)
class Question:
    table: Table  # the exposure is categorical; a continuous outcome is standardised
    results: Results
    marginals: list[dict[Name, Marginal]]  # per trial
    participants: list[int]  # per trial
    knowledge: Knowledge
    whole: Table  # as it was read, with the negative controls
    untested: tuple[Name, ...]  # columns that may confound, and that no set can hold

    @property
    def barred(self) -> tuple[Name, ...]:
        return barred(self.knowledge)

    @property
    def reported(self) -> tuple[Name, ...]:
        return as_names(name for marginals in self.marginals for name in marginals)


def read_question(
    data: Any, exposure: Name, outcome: Name, trial: Any, knowledge: Knowledge, weights: Any, progress: bool
) -> Question:
    trials, frame = as_trials(trial), as_pandas(data)
    reported = [name for one in trials for name in one.marginals]
    whole = knowledge.read_table(frame, exposure, outcome, weights, progress, *reported)
    vast = [name for name in whole.vast if name not in barred(knowledge)]
    if needed := [name for name in vast if name in (*knowledge.require, *reported)]:
        raise DataError(f"{needed[0]!r} has too many levels for FAS. Merge them into at most {MOST_LEVELS} groups.")
    untested = [*unread_suspects(whole), *(name for name in vast if may_confound(whole, whole.columns[name]))]
    table = replace(whole.without(vast), set_aside=whole.set_aside | dict.fromkeys(vast, TOO_MANY_LEVELS))
    table = usable_part(table, knowledge, [*knowledge.require, *reported])
    participants = [sum(one.sizes.values()) for one in trials]
    results, lined_up = line_up(trials, table)
    marginals = [read_baseline(one, size, table, frame) for one, size in zip(trials, participants, strict=True)]
    return Question(lined_up, results, marginals, participants, knowledge, whole, tuple(untested))


def barred(knowledge: Knowledge) -> tuple[Name, ...]:
    return (*knowledge.forbid, *knowledge.instruments, *knowledge.controls)


def line_up(trials: Sequence[Trial], table: Table) -> tuple[Results, Table]:
    """The trials' results in the table's codes, and the table with its pair on the trials' scale."""
    exposure, outcome = table.exposure, table.outcome
    remedy = "FAS needs an exposure whose values are the trial's arms: cut it into those groups."
    arms = categories(table.columns[exposure], exposure, remedy, MOST_EXPOSURE_LEVELS)
    codes = [match_all(one.sizes, arms.levels or (), exposure, "The trial's arms") for one in trials]
    listed = [code for one in codes for code in one]
    covered = list(dict.fromkeys(listed))
    scale: Counts | Means
    if trials[0].counts:
        scale, response = line_up_counts(trials, table.columns[outcome], outcome)
    else:
        scale, response = line_up_means(trials, table.columns[outcome], outcome, table.sampling)
    if scale.observed.size > MOST_RESULTS:
        raise DataError(f"The trials have over {MOST_RESULTS} results. Pool the trials of one population.")
    owners = np.repeat(np.arange(len(trials)), [len(one) for one in codes])
    results = Results(scale, np.array(covered), owners, np.array([covered.index(code) for code in listed]))
    return results, replace(table, columns={**table.columns, exposure: arms, outcome: response})


def usable_part(table: Table, knowledge: Knowledge, needed: Sequence[Name]) -> Table:
    """The table without the forbidden columns and those that others determine, unless they are needed."""
    free = table.only(name for name in table.covariates if name not in barred(knowledge))
    # In rows where the arm fixes the outcome, a trial can still judge whether it does so in truth.
    free = without_relations(free, knowledge.declared, pair_may_match=table.columns[table.outcome].discrete)
    kept = table.only([*free.names, *needed])
    return replace(kept, set_aside={name: why for name, why in free.set_aside.items() if name not in kept.columns})


def as_trials(trial: Any) -> Sequence[Trial]:
    trials = trial if isinstance(trial, list | tuple) else [trial]
    if not trials or not all(isinstance(one, Trial) for one in trials):
        raise DataError(
            "The trial must be an adjplug.Trial or a list of them, as in "
            'Trial({"drug": {"yes": 19, "no": 184}, "placebo": {"yes": 10, "no": 207}}).'
        )
    if len({bool(one.counts) for one in trials}) > 1:
        raise DataError("Some trials give counts and others means. Give them all in one form.")
    return trials


def read_baseline(trial: Trial, size: int, table: Table, frame: pd.DataFrame) -> dict[Name, Marginal]:
    for name in trial.marginals.keys() - table.columns.keys():
        check_constant(name, trial.marginals[name], frame[name].dropna(), size)
    return {
        name: read_marginal(name, trial.marginals[name], column, size)
        for name, column in table.columns.items()
        if name in trial.marginals
    }
