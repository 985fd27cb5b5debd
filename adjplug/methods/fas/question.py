"""The door: the caller's arguments, checked against each other and put in the data's own terms."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from adjplug.data import Name, Table, as_names, read_table
from adjplug.data.names import check_names
from adjplug.data.relations import without_relations
from adjplug.data.table import as_pandas
from adjplug.errors import DataError
from adjplug.methods.fas.labels import categories, match_all, show
from adjplug.methods.fas.marginals import Marginal, check_constant, read_marginal
from adjplug.methods.fas.outcomes import Counts, Means, Results, read_counts, read_means
from adjplug.methods.fas.trial import Trial

MOST_EXPOSURE_LEVELS = 50
MOST_RESULTS = 400  # arms times outcome levels, over all trials


@dataclass(frozen=True, eq=False)
class Question:
    table: Table  # the exposure is categorical; a continuous outcome is standardised
    results: Results
    marginals: list[dict[Name, Marginal]]  # per trial
    participants: list[int]  # per trial
    pretreatment: tuple[Name, ...]
    require: tuple[Name, ...]
    forbid: tuple[Name, ...]

    @property
    def reported(self) -> tuple[Name, ...]:
        return as_names(name for marginals in self.marginals for name in marginals)


def read_question(
    data: Any,
    exposure: Name,
    outcome: Name,
    trial: Any,
    *,
    pretreatment: Any,
    require: Any,
    forbid: Any,
    weights: Any,
    progress: bool,
) -> Question:
    trials = as_trials(trial)
    pretreatment, require, forbid = as_names(pretreatment), as_names(require), as_names(forbid)
    if both := [name for name in require if name in forbid]:
        raise DataError(f"{show(both)} is both required and forbidden. Keep it in one of the two.")
    frame = as_pandas(data)
    reported = [name for one in trials for name in one.marginals]
    declared = as_names([*pretreatment, *require, *reported])
    table = read_table(frame, exposure, outcome, declared=declared, weights=weights, progress=progress)
    check_names(frame.columns.tolist(), exposure, outcome, forbid)
    table = usable_part(table, [*pretreatment, *require], [*require, *reported], forbid)

    remedy = "FAS needs an exposure whose values are the trial's arms: cut it into those groups."
    arms = categories(table.columns[exposure], exposure, remedy, MOST_EXPOSURE_LEVELS)
    codes = [match_all(one.sizes, arms.levels or (), exposure, "The trial's arms") for one in trials]
    listed = [code for one in codes for code in one]
    covered = list(dict.fromkeys(listed))
    scale: Counts | Means
    if trials[0].counts:
        scale, response = read_counts(trials, table.columns[outcome], outcome)
    else:
        scale, response = read_means(trials, table.columns[outcome], outcome, table.weights)
    if scale.observed.size > MOST_RESULTS:
        raise DataError(f"The trials have over {MOST_RESULTS} results. Pool the trials of one population.")
    owners = np.repeat(np.arange(len(trials)), [len(one) for one in codes])
    results = Results(scale, np.array(covered), owners, np.array([covered.index(code) for code in listed]))

    participants = [sum(one.sizes.values()) for one in trials]
    marginals = [read_baseline(one, size, table, frame) for one, size in zip(trials, participants, strict=True)]
    table = replace(table, columns={**table.columns, exposure: arms, outcome: response})
    pretreatment, require = (tuple(n for n in names if n in table.columns) for names in (pretreatment, require))
    return Question(table, results, marginals, participants, pretreatment, require, forbid)


def usable_part(table: Table, declared: Sequence[Name], needed: Sequence[Name], forbid: Sequence[Name]) -> Table:
    """The table without the forbidden columns and those that others determine, unless they are needed."""
    allowed = {name: column for name, column in table.columns.items() if name not in forbid}
    free = replace(table, columns=allowed)
    try:
        free = without_relations(free, declared)
    except DataError:
        # With nothing declared, the fault is that the arm fixes the outcome in these rows. A trial can judge that.
        if declared or not table.columns[table.outcome].discrete:
            raise
    columns = {name: column for name, column in table.columns.items() if name in free.columns or name in needed}
    return replace(table, columns=columns, set_aside={n: why for n, why in free.set_aside.items() if n not in columns})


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
