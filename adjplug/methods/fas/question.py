"""The door: the caller's arguments, checked against each other and put in the data's own terms."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from adjplug.data import Name, Table, as_names
from adjplug.data.columns import MOST_LEVELS
from adjplug.data.lazy.tables import LazyTable, as_table
from adjplug.data.relations import without_relations
from adjplug.errors import DataError
from adjplug.independence.screening import may_confound, unread_suspects
from adjplug.knowledge import Knowledge
from adjplug.methods.fas.lineup import Printout, line_up
from adjplug.methods.fas.outcomes import Results
from adjplug.methods.fas.trials.marginals import Marginal, check_constant, read_marginal, read_subgroups
from adjplug.methods.fas.trials.trial import Trial

TOO_MANY_LEVELS = f"It has too many levels for FAS. Merge them into at most {MOST_LEVELS} groups."


@dataclass(frozen=True, eq=False)
class Question:
    table: Table  # the exposure is categorical; a continuous outcome is standardised
    results: Results
    findings: list[Printout]
    marginals: list[dict[Name, Marginal]]  # per trial
    subgroups: list[tuple[Name, Marginal]]  # per finding after the whole trials
    participants: list[int]  # per trial; where it does not say, as many as would be as precise
    knowledge: Knowledge
    whole: Table  # as it was read, with the negative controls
    untested: tuple[Name, ...]  # columns that may confound, and that no set can hold
    typed: Table  # `table` before any columns are left out of a search

    @property
    def barred(self) -> tuple[Name, ...]:
        return barred(self.knowledge)

    @property
    def reported(self) -> tuple[Name, ...]:
        return as_names([*(name for one in self.marginals for name in one), *(name for name, _ in self.subgroups)])

    @property
    def baseline(self) -> tuple[Name, ...]:
        """The columns that are known to precede the exposure."""
        return as_names([*self.knowledge.declared, *self.reported])

    @property
    def undeclared(self) -> tuple[Name, ...]:
        return tuple(name for name in self.table.covariates if name not in (*self.baseline, *self.barred))

    def at_baseline(self) -> "Question":
        untested = tuple(name for name in self.untested if name in (*self.baseline, self.whole.design.cluster))
        return replace(self, table=self.table.without(self.undeclared), untested=untested)


def read_question(
    data: Any, exposure: Name, outcome: Name, trial: Any, knowledge: Knowledge, weights: Any, progress: bool
) -> Question:
    trials, data = as_trials(trial), as_table(data, progress)
    reported = [name for one in trials for name in (*one.marginals, *one.subgroups)]
    whole = knowledge.read_table(data, exposure, outcome, weights, progress, *reported)
    vast = [name for name in whole.vast if name not in barred(knowledge)]
    if needed := [name for name in vast if name in (*knowledge.require, *reported)]:
        raise DataError(f"{needed[0]!r} has too many levels for FAS. Merge them into at most {MOST_LEVELS} groups.")
    untested = [*unread_suspects(whole), *(name for name in vast if may_confound(whole, whole.columns[name]))]
    table = replace(whole.without(vast), set_aside=whole.set_aside | dict.fromkeys(vast, TOO_MANY_LEVELS))
    table = usable_part(table, knowledge, [*knowledge.require, *reported])

    printed, subgroups = list(enumerate(trials)), []
    for number, one in enumerate(trials):
        for name, parts in one.subgroups.items():
            if name not in table.columns:
                raise DataError(f"Column {name!r} does not vary, so the rows have no subgroups by it. Leave those out.")
            printed += [(number, part) for part in parts.values()]
            subgroups += [(name, members) for members in read_subgroups(name, parts, table.columns[name])]
    results, findings, lined_up = line_up(printed, table)
    implied = np.bincount(results.trial, results.scale.sizes[:, 0])
    participants = [one.participants or round(size) for one, size in zip(trials, implied, strict=False)]
    frame = data.draw(exposure, outcome, weights, whole.design).frame if isinstance(data, LazyTable) else data
    marginals = [read_baseline(one, table, frame) for one in trials]
    return Question(
        lined_up, results, findings, marginals, subgroups, participants, knowledge, whole, tuple(untested), lined_up
    )


def barred(knowledge: Knowledge) -> tuple[Name, ...]:
    return (*knowledge.forbid, *knowledge.instruments, *knowledge.controls)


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
    return trials


def read_baseline(trial: Trial, table: Table, frame: pd.DataFrame) -> dict[Name, Marginal]:
    for name in trial.marginals.keys() - table.columns.keys():
        check_constant(name, trial.marginals[name], frame[name].dropna(), trial.participants)
    return {
        name: read_marginal(name, trial.marginals[name], column, trial.participants)
        for name, column in table.columns.items()
        if name in trial.marginals
    }
