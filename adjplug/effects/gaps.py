"""Rows with gaps are left out, and the others are weighted to stand for them.

That is unbiased when a value's absence depends only on what was recorded: the exposure, the outcome, other columns.
An outcome that is censored is such a gap, whose weights come from a model of the time to censoring.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from scipy.special import expit

from adjplug.data import Basis, Column, Encoding, Name, Table, Terms, listing, show
from adjplug.data.basis import product
from adjplug.data.regression import Design, regress
from adjplug.data.survival import CENSORED, Followed, folded, unfolded
from adjplug.data.table import Censoring, check_rows
from adjplug.data.thinning import at_most, compact
from adjplug.effects.overlap import beyond, describe
from adjplug.effects.survival.censoring import suspects_in, weights_for_censoring
from adjplug.errors import DataError
from adjplug.independence.boundary import boundary
from adjplug.independence.linear import LinearTest
from adjplug.independence.screening import may_confound

GAP_ALPHA = 1e-3
GAP_KNOTS = np.array([0.1, 0.3, 0.5, 0.7, 0.9])
GAP_PRIOR = (1.0, 2.0)
MOST_SCREENED_ROWS = 40_000
MOST_ARMS = 5  # that each get their own model
LEAST_CHANCE = 0.02
FEWEST_SCREENED_GAPS = 100


class GapModel(NamedTuple):
    name: Name
    chance: np.ndarray  # each row's probability of having a value in that column
    needs: dict[Name, bool]  # whether each possible cause was needed, which is all else that the chance depends on

    def serves(self, name: Name, needed: Sequence[Name]) -> bool:
        return name == self.name and all((cause in needed) == was for cause, was in self.needs.items())


_SCREENED: WeakKeyDictionary[Table, dict[Name, list[Name]]] = WeakKeyDictionary()
_LAST_MODELS: WeakKeyDictionary[Table, list[GapModel]] = WeakKeyDictionary()


def complete_rows(table: Table, names: Sequence[Name], most: float = np.inf) -> Table:
    """The pair and these columns, in the rows that have them all. The table's other columns help to explain gaps.

    Columns are taken from the most complete to the least, so that each one's gaps may depend on the earlier ones.
    Past `most` rows, the table is thinned first.
    """
    table, needed = uncensored(table, names), [table.exposure, table.outcome, *names]
    if not (gapped := with_gaps(table, needed)):
        return table.only(names) if table.length <= most else compact(table.only(names), most)
    if table.length > MOST_SCREENED_ROWS:
        table = table.only([*names, *(cause for name in gapped for cause in screened_causes(table, name))])
    if table.length > most and (thinned := most * table.size / table.count(needed)) < table.length:
        table = compact(table, thinned, unpaired=True)
    return without_gaps(table, gapped, needed).only(names)


def uncensored(table: Table, names: Sequence[Name] = ()) -> Table:
    """For a time to an event, the rows that show whether it came by the horizon. They also have these columns."""
    if not isinstance(table.columns[table.outcome], Followed):
        return table
    rows, needed = unfolded(table), [table.exposure, table.outcome, *names]
    rows = without_gaps(rows, with_gaps(rows, needed), needed)
    censored = rows.sampling.size(rows[rows.outcome] == CENSORED)
    weights, causes = weights_for_censoring(rows, suspects_in(table), names) if censored else (np.ones(rows.length), [])
    return replace(folded(rows, weights), censoring=Censoring(censored, tuple(causes), table.size - rows.size))


def with_gaps(table: Table, needed: Sequence[Name]) -> list[Name]:
    gapped = sorted((name for name in needed if table.columns[name].has_gaps), key=lambda name: -table.count([name]))
    check_rows(table.count(needed), f"Together, {show(gapped)} have values in")
    return gapped


def without_gaps(table: Table, gapped: Sequence[Name], needed: Sequence[Name]) -> Table:
    """A search asks about one set after another, so the last one's models serve until the two sets part ways."""
    earlier, models = list(_LAST_MODELS.get(table, ())), list[GapModel]()
    if is_short := table.length <= MOST_SCREENED_ROWS:
        _LAST_MODELS[table] = models
    for name in gapped:
        if table.columns[name].has_gaps:
            if not (earlier and earlier[0].serves(name, needed)):
                earlier = [gap_model(table, name, needed)]
            known, model = table.columns[name].known, earlier.pop(0)
            if is_short:
                models.append(model)
            weights = table.sampling.weights / np.maximum(model.chance, LEAST_CHANCE)
            seen, weights = table.sampling.take(known), weights[known]
            table = table.take(
                np.asarray(known), seen.recounted(seen.counts, weights * seen.counts.sum() / weights.sum())
            )
    return table


def screened_causes(table: Table, name: Name) -> list[Name]:
    """What may explain a column's gaps in a long table. A search asks this again and again, so answers are kept."""
    if name not in (known := _SCREENED.setdefault(table, {})):
        sample = compact(table, MOST_SCREENED_ROWS, unpaired=True)
        for other in (other for other in table.names if table.columns[other].has_gaps):
            # A sample may miss rare gaps, and then all the rows must be asked.
            source = sample if sample.size - sample.count([other]) >= FEWEST_SCREENED_GAPS else None
            if source is not None or other == name:
                known[other] = causes_of_gaps(*as_recorded(source or table, other))
    return known[name]


def as_recorded(table: Table, name: Name) -> tuple[Table, list[Name]]:
    """The complete columns, with whether the named one has a value as the outcome; and those of the pair among them."""
    known = Column(np.asarray(table.columns[name].known).view(np.int8), (False, True))
    complete = {other: column for other, column in table.without(table.vast).columns.items() if not column.has_gaps}
    pair = [other for other in (table.exposure, table.outcome) if other in complete]
    return Table(complete | {name: known}, name, name, table.sampling, design=table.design), pair


def may_confound_despite_gaps(table: Table, name: Name) -> bool:
    """Gaps that follow the pair tie a column to both in the rows that are left, so the tie must survive weighting."""
    if not may_confound(table, table.columns[name]):
        return False
    try:
        rows = complete_rows(table, [name])
    except DataError:
        return True
    return may_confound(rows, rows.columns[name])


def gap_model(table: Table, name: Name, needed: Sequence[Name]) -> GapModel:
    known = np.asarray(table.columns[name].known)
    recorded, pair = as_recorded(table, name)
    causes = causes_of_gaps(recorded, pair)
    needs = {cause: cause in needed for cause in causes}
    while True:
        chance = fit_chance(recorded, [*pair, *causes], table.exposure)
        unseen, share, too_many = beyond(-chance, known, np.ones(table.length), table.sampling)
        outside = [other for other in causes if other not in needed]
        if not outside or share <= table.sampling.mean(~known) / 2:
            break
        causes.remove(outside[0])  # it restates the gaps, as a flag for "not measured" does
    if too_many:
        raise DataError(
            f"{name!r} is missing for everyone in {share:.0%} of the rows, mostly those with "
            f"{describe(recorded, [*pair, *causes], unseen, np.ones(table.length))}, so no rows can stand for them. "
            "Fill in its values, or leave those people out of the data."
        )
    return GapModel(name, chance, needs)


def causes_of_gaps(recorded: Table, pair: Sequence[Name]) -> list[Name]:
    """The columns that predict the gaps beyond what the pair does, the strongest first."""
    sample = at_most(recorded, MOST_SCREENED_ROWS).as_seen()
    test, gap, given = LinearTest(Encoding(sample)), sample.pair[0], sample.numbers(pair)
    causes = boundary(test, gap, range(len(sample.names)), given, GAP_ALPHA)
    return [sample.names[causes[at]] for at in np.argsort(-test(causes, gap, given).strength, kind="stable")]


def fit_chance(recorded: Table, causes: Sequence[Name], exposure: Name) -> np.ndarray:
    """A logistic curve in each cause, and another for each arm, since gaps often have other reasons in each."""
    sampling, bases = recorded.sampling, {}
    for name in causes:
        knots = () if recorded.columns[name].discrete else sampling.quantiles(recorded[name], GAP_KNOTS)
        bases[name] = Basis.of(recorded.columns[name], sampling, knots)
    design = Design.of(recorded, Terms(bases))
    if exposure in bases and 0 < recorded.columns[exposure].size <= MOST_ARMS:
        design = design.plus(product(bases[exposure](recorded[exposure]), design.dense[1:]))
    people = recorded.as_seen().sampling.weights
    fit = regress(design, recorded[recorded.outcome], people, design.prior(*GAP_PRIOR), logistic=True)
    return expit(design.scores(fit.slopes))


def rows_lost_note(lost: int, used: int, gaps: Mapping[Name, int]) -> str:
    causes = listing(f"{name} ({count:,})" for name, count in gaps.items())
    return (
        f"{lost:,} of {lost + used:,} rows were lost to missing values in {causes}. "
        "The rest are weighted to stand for them."
    )
