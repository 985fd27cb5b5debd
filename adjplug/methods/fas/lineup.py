"""Whatever the trials print, as results by arm in the table's own codes.

An effect becomes two arms that differ by it and are as precise as it is. Their common level then tells nothing.
"""

import warnings
from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from adjplug.data import Column, Name, Table, show
from adjplug.data.labels import are_numbers, baseline, baseline_first, categories, level_numbers, match, match_all
from adjplug.data.outcome import Outcome
from adjplug.effects.instruments import centre_and_spread
from adjplug.errors import AdjplugWarning, DataError
from adjplug.methods.fas.links import Link
from adjplug.methods.fas.outcomes import Counts, Means, Results
from adjplug.methods.fas.trials.findings import PrintedEffect
from adjplug.methods.fas.trials.trial import Trial

MOST_EXPOSURE_LEVELS = 50
MOST_OUTCOME_LEVELS = 20
MOST_RESULTS = 400  # arms times outcome levels, over all trials and subgroups
COMMON_SHARE = 0.05
FEWEST_IN_ARM = 3.0  # for a variance


class Printout(NamedTuple):
    """The results of one trial, or of one of its subgroups."""

    trial: int
    taken: np.ndarray  # for each of its arms, the share who took each of `Results.arms`
    measure: str | None = None  # the one contrast that it prints; None if it prints its arms
    event: int | None = None  # the outcome level which that is about


def line_up(printed: Sequence[tuple[int, Trial]], table: Table) -> tuple[Results, list[Printout], Table]:
    """From each trial's number and results, the whole trials first. The table's pair comes back on their scale."""
    exposure, outcome, parts = table.exposure, table.outcome, [part for _, part in printed]
    remedy = "FAS needs an exposure whose values are the trial's arms: cut it into those groups."
    arms = categories(table.columns[exposure], exposure, remedy, MOST_EXPOSURE_LEVELS)
    codes = [match_all(part.arms, arms.levels or (), exposure, "The trial's arms") for part in parts]
    covered = list(dict.fromkeys(code for one in codes for code in one))
    places = [[covered.index(code) for code in one] for one in codes]
    scale, response = (line_up_counts if is_counted(parts, table) else line_up_means)(parts, table)
    if scale.observed.size > MOST_RESULTS:
        raise DataError(f"The trials have over {MOST_RESULTS} results. Pool the trials of one population.")

    findings = []
    for number, part in printed:
        taken = np.zeros((len(part.arms), len(covered)))
        taken[:, places[number]] = adherence(parts[number], part)
        event = event_of(part, response, outcome) if part.effect and response.discrete else None
        findings.append(Printout(number, taken, part.effect.measure if part.effect else None, event))
    owners = np.repeat(np.arange(len(parts)), list(map(len, places)))
    results = Results(scale, np.array(covered), owners, np.concatenate(places))
    return results, findings, replace(table, columns={**table.columns, exposure: arms, outcome: response})


def is_counted(parts: Sequence[Trial], table: Table) -> bool:
    column = table.columns[table.outcome]
    if any(part.means for part in parts):
        return False
    if any(part.counts or part.risks for part in parts):
        return True
    return column.discrete and not (
        are_numbers(column.levels or ()) and Outcome.read(table.outcome, column, parts[0].event).kind == "amount"
    )


def adherence(trial: Trial, part: Trial) -> np.ndarray:
    """For each of a part's arms, the share who took each of the trial's.

    Who leaves a treatment is taken to get the control, and who leaves the control any treatment alike.
    """
    count, control = len(trial.arms), baseline(trial.arms) or 0
    stayed = np.array([(trial.adherence | part.adherence).get(arm, 1.0) for arm in trial.arms])
    left_for = np.tile(np.eye(count)[control], (count, 1))
    left_for[control] = (1 - left_for[control]) / max(count - 1, 1)
    return (np.diag(stayed) + (1 - stayed)[:, None] * left_for)[list(map(trial.arms.index, part.arms))]


def line_up_counts(parts: Sequence[Trial], table: Table) -> tuple[Counts, Column]:
    name, remedy = table.outcome, "For a continuous outcome use Trial.from_means, or cut the column as the trial did."
    column = categories(table.columns[name], name, remedy, MOST_OUTCOME_LEVELS)
    levels = column.levels or ()
    counts: list[np.ndarray] = []
    listed = np.zeros(len(levels), bool)
    for part in parts:
        for row in part.counts.values():
            found = dict(zip(row, match(row, levels, name), strict=True))
            kept = {label: n for label, n in row.items() if n or found[label] is not None}
            codes = match_all(kept, levels, name, "The trial's outcome levels")
            counts.append(np.bincount(codes, list(kept.values()), len(levels)))
            listed[codes] = True
        if not part.counts:
            event, listed = event_of(part, column, name), np.ones_like(listed)
            level = table.sampling.take(column.known).mean(column.values[column.known] == event)
            risks = as_arms(part.effect, level, None, name) if part.effect else part.risks.values()
            counts += [size * np.where(np.arange(2) == event, risk, 1 - risk) for risk, size in risks]
    if not listed.all():
        check_unlisted([level for level, seen in zip(levels, listed, strict=True) if not seen], listed, column, name)
    return Counts(np.array(counts)), column


def event_of(part: Trial, column: Column, name: Name) -> int:
    levels = column.levels or ()
    if len(levels) != 2 or (part.event is None and not baseline_first(levels)):
        raise DataError(
            f"The trial gives a risk or an effect on one, and the outcome {name!r} has the levels {show(levels)}. "
            "Recode it to two levels, and name the one that counts with event= in the trial."
        )
    return (
        match_all([part.event], levels, name, "The trial's events")[0]
        if part.event is not None
        else 1 - (baseline(levels) or 0)
    )


def check_unlisted(unlisted: list[Hashable], listed: np.ndarray, column: Column, name: Name) -> None:
    message = f"The trial gives no count for {show(unlisted)}, which column {name!r} has."
    if listed.sum() == 1:
        raise DataError(f"{message} Give each arm's participants at every outcome level, 0 included.")
    if np.mean(~listed[column.values[column.values >= 0]]) > COMMON_SHARE:
        warnings.warn(f"{message} It is taken to be 0.", AdjplugWarning, stacklevel=2)


def line_up_means(parts: Sequence[Trial], table: Table) -> tuple[Means, Column]:
    name, column = table.outcome, table.columns[table.outcome]
    values = Outcome(name).values(column)
    centre, sd = centre_and_spread(values[column.known], table.sampling.take(column.known))
    summaries: list[tuple] = []
    for part in parts:
        if part.risks:
            raise DataError("One trial gives risks and another means. Give both in one of those forms.")
        for mean, size in as_arms(part.effect, centre, sd, name) if part.effect else ():
            summaries.append((mean, sd * np.sqrt(max(FEWEST_IN_ARM / size, 1)), max(size, FEWEST_IN_ARM)))
        summaries += [*part.means.values(), *(as_mean(row, name) for row in part.counts.values())]
    scale = Means(np.array(summaries, float), centre, sd)
    return scale, Column(scale.encode(values), None, column.missing)


def as_mean(counts: dict[Hashable, int], name: Name) -> tuple[float, float, int]:
    numbers = level_numbers(list(counts), name, "Give all the trials as counts.")
    mean = np.average(numbers, weights=list(counts.values()))
    return mean, np.sqrt(np.average((numbers - mean) ** 2, weights=list(counts.values()))), sum(counts.values())


def as_arms(effect: PrintedEffect, level: float, sd: float | None, name: Name) -> list[tuple[float, float]]:
    """The mean and the size of the reference and of the arm, about the rows' level. An event has no `sd`."""
    link, is_difference = Link(effect.measure, of_risks=sd is None), effect.measure == "difference"
    if sd is None and is_difference and abs(effect.estimate) + effect.error >= 1:
        raise DataError(
            f"The trial's difference is {effect.estimate:g}, and {name!r} is an event. Give a difference of risks and "
            "its interval as shares: -0.05 for five points fewer."
        )
    if sd is not None and not is_difference and not (effect.measure == "ratio" and level > 0):
        raise DataError(
            f"The trial's {effect.measure.replace('_', ' ')} does not apply to {name!r}, an amount whose mean is "
            f"{level:.3g}. Give a difference, or an outcome of two levels."
        )
    links = np.array([0, effect.estimate if is_difference else np.log(effect.estimate)])
    means = link.invert(links - link.lift(links, np.full(2, 0.5), np.array(level)))
    size = link.slope(means) ** 2 @ (means * (1 - means) if sd is None else np.full(2, sd**2)) / effect.error**2
    return [(mean, size) for mean in means]
