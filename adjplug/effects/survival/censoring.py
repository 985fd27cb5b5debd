"""What censoring depends on, and the weights by which those who stay stand for those who leave.

That is unbiased when, given the exposure and those columns, leaving says nothing about the time of the event.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from adjplug.data import Basis, Column, Encoding, Name, Table, Terms, listing
from adjplug.data.regression import FEW_LEVELS, Design
from adjplug.data.survival import (
    CENSORED,
    COMPETING,
    ENDINGS,
    EVENT,
    EVENT_FREE,
    FEWEST_FOLLOWED,
    Followed,
    TimeOf,
    rounded_down,
    unfolded,
    with_suspects,
)
from adjplug.data.thinning import compact
from adjplug.effects.overlap import MOST_UNMATCHED
from adjplug.effects.survival.course import Course
from adjplug.effects.survival.hazards import Hazard, Retention, exposures
from adjplug.errors import DataError
from adjplug.independence.boundary import boundary
from adjplug.independence.linear import LinearTest
from adjplug.independence.shapes import plain_curves, refine

CAUSE_ALPHA = 0.005
RISK_ALPHA = 0.1  # lenient, since a needless column costs only precision
CAUSE_KNOTS = np.array([0.1, 0.5, 0.9])
MOST_SEARCHED_ROWS = 60_000
FEWEST_EXPECTED = 20  # events or censorings in a level; chance never leaves none of so many
RESTATES = 0.7  # the rank correlation with the time of censoring past which a column is a record of it


class Staying:
    """Each row's inverse chance of not being censored while it is followed (Robins and Rotnitzky 1992)."""

    def __init__(self, course: Course, design: Design, folds: np.ndarray) -> None:
        self.course, self.hazard = course, Hazard(course, CENSORED, design, folds)
        # A lone survivor must not carry an estimate. The cap loosens as rows are added, so that its bias fades with the
        # noise, and it leaves room for the weights that a whole arm needs.
        usual = np.array([Retention(course, arm).steps.sum() for arm in range(course.arm_count)])
        self.most = np.maximum(np.log(course.sampling.size()) / 2, usual + np.log(2))[course.arms]

    def by_interval(self) -> Iterator[np.ndarray]:
        """The weights at the end of each interval in turn. A row's is 0 once it is censored."""
        course, passed = self.course, np.zeros(len(self.course.arms))
        leaves = np.where(course.endings == CENSORED, course.last, len(course.edges)).astype(np.int8)
        for at, hazard in enumerate(self.hazard.by_interval(course.arms, stopped=True)):
            passed += hazard
            yield np.exp(np.minimum(passed, self.most)) * (leaves > at)

    def at_horizon(self) -> np.ndarray:
        return np.exp(np.minimum(self.hazard.passed(), self.most)) * (self.course.endings != CENSORED)

    def stranded(self, weights: np.ndarray) -> float:
        """The share of people for whom nobody stands. Without any, the weights' mean is 1 but for chance."""
        sampling = self.course.sampling
        share = float(1 - sampling.mean(weights))
        return share if share > 2 * np.sqrt(sampling.covariance((weights - 1 + share)[None]).item()) else 0.0

    def check(self, weights: np.ndarray, outcome: Any, causes: Sequence[Name]) -> float:
        """Refuse a horizon at which too many are stranded."""
        if (share := self.stranded(weights)) <= MOST_UNMATCHED:
            return share
        steps = zip(self.course.edges, self.by_interval(), strict=True)
        safe = [edge for edge, earlier in steps if 1 - self.course.sampling.mean(earlier) <= MOST_UNMATCHED / 2]
        raise DataError(
            f"The horizon {outcome.horizon:g} is past the follow-up of {share:.0%} of the rows: nobody like them in "
            f"{listing(causes) or 'the exposure'} is followed that long. "
            + (f"Use a horizon of about {rounded_down(safe[-1], 2):g}." if any(safe) else "Leave those people out.")
        )


def censored_note(censored: int, causes: Sequence[Name]) -> str:
    return (
        f"{censored:,} rows were censored before the horizon. That is taken to say nothing about the event, given "
        f"{listing(causes)}."
    )


def weights_for_censoring(
    rows: Table, suspects: Sequence[Name], members: Sequence[Name]
) -> tuple[np.ndarray, list[Name]]:
    """For unfolded rows that have the pair: each one's weight at the horizon, and the columns that it depends on."""
    course, folds = Course(rows, strata(rows)), np.zeros(rows.length, np.int8)
    causes, terms = causes_of_censoring(rows, suspects, members)
    staying = Staying(course, design_of(rows, course, terms, causes), folds)
    if staying.stranded(weights := staying.at_horizon()) > MOST_UNMATCHED:
        causes = tied_to_events(rows, causes)  # late entrants cannot be followed for long, which need not matter
        staying = Staying(course, design_of(rows, course, terms.only(causes), causes), folds)
        staying.check(weights := staying.at_horizon(), rows.outcome, causes)
    return weights, causes


def strata(rows: Table) -> np.ndarray:
    """The exposure's levels if they are few and all are followed to the horizon, and otherwise one for all rows."""
    exposure = rows.columns[rows.exposure]
    if 0 < exposure.size <= FEW_LEVELS:
        followed = np.bincount(
            exposure.values, rows.sampling.counts * (rows[rows.outcome] == EVENT_FREE), exposure.size
        )
        if exposure.size == 2 or followed.min() >= FEWEST_FOLLOWED:
            return exposure.values.astype(np.intp)
    return np.zeros(rows.length, np.intp)


def design_of(rows: Table, course: Course, terms: Terms, causes: Sequence[Name]) -> Design:
    """The terms, with a curve in each cause of censoring, and the exposure unless the course's arms stand for it."""
    bent = [*causes, *([rows.exposure] if course.arm_count == 1 else [])]
    terms = terms.over({name: rows.columns[name] for name in (*terms.bases, *bent)}, rows.sampling)
    bases = {
        name: Basis.of(rows.columns[name], rows.sampling, rows.sampling.quantiles(rows[name], CAUSE_KNOTS))
        for name in bent
        if not rows.columns[name].discrete and name not in terms.curved
    }
    design = Design.of(rows, replace(terms, bases={**terms.bases, **bases}))
    gaps = [mask for name in terms.bases if (mask := rows.columns[name].missing) is not None]
    return design.plus(*gaps) if gaps else design


def suspects_in(table: Table) -> list[Name]:
    """The columns on which censoring may depend."""
    suspects = getattr(table.columns[table.outcome], "suspects", None)
    named = set(without_records(table, table.covariates) if suspects is None else suspects)
    return [name for name in table.covariates if name in named and not table.is_sparse(name)]


def with_baseline(table: Table, declared: Sequence[Name]) -> Table:
    """Censoring may depend on the declared columns, and on any other that is not tied to the exposure given those."""
    others = [name for name in table.covariates if name not in declared and name not in table.vast]
    if others and isinstance(table.columns[table.outcome], Followed):
        rows = compact(table.without(table.vast), MOST_SEARCHED_ROWS, unpaired=True)
        test, x = LinearTest(Encoding(rows)), rows.pair[0]
        p_values = test(rows.numbers(others), x, boundary(test, x, rows.numbers(declared), (), RISK_ALPHA)).p
        declared = [*declared, *without_records(table, list(compress(others, p_values > CAUSE_ALPHA)))]
    return with_suspects(table, declared)


def causes_of_censoring(rows: Table, suspects: Sequence[Name], members: Sequence[Name]) -> tuple[list[Name], Terms]:
    """The suspects and members of a set that predict censoring, and their terms."""
    sample = screened(rows, [*suspects, *members])
    pool = [name for name in sample.covariates if name != TimeOf(rows.outcome)]
    surprises = with_surprises(sample, CENSORED)
    causes = predictors(surprises, pool, (), CAUSE_ALPHA)
    return causes, refine(surprises, causes) if causes else Terms()


def tied_to_events(rows: Table, names: Sequence[Name], given: Sequence[Name] = ()) -> list[Name]:
    """Those that predict the event or a competing one. Censoring by the others biases nothing."""
    if not names:
        return []
    sample = screened(rows, [*names, *given])
    given = [name for name in given if name in sample.columns]
    tied = [predictors(with_surprises(sample, one), names, given, RISK_ALPHA) for one in (EVENT, COMPETING)]
    return [name for name in names if any(name in some for some in tied)]


def screened(rows: Table, names: Sequence[Name]) -> Table:
    rows = rows.only([*names, TimeOf(rows.outcome)]).without(rows.vast)
    return compact(rows, MOST_SEARCHED_ROWS)


def with_surprises(rows: Table, ending: int) -> Table:
    """The outcome is now a martingale residual: whether the row ended so, less what its arm and time would expect."""
    course = Course(rows, strata(rows))
    ends = course.endings == ending
    surprises = ends - exposures(course.slots, course.arms, ends, course.weights, np.ones(rows.length))
    return replace(rows, columns=rows.columns | {rows.outcome: Column(surprises)}).without([TimeOf(rows.outcome)])


def predictors(rows: Table, pool: Sequence[Name], given: Sequence[Name], alpha: float) -> list[Name]:
    if not pool or not rows[rows.outcome].any():
        return []
    test = LinearTest(Encoding(rows, Terms(plain_curves(rows, pool, [rows.outcome]))))
    found = boundary(test, rows.pair[1], rows.numbers(pool), rows.numbers([rows.exposure, *given]), alpha)
    return [rows.names[at] for at in found]


def without_records(table: Table, names: Sequence[Name]) -> list[Name]:
    sample = screened(unfolded(table), names)
    return [name for name in names if name in sample.columns and not restates(sample, name)]


def restates(rows: Table, name: Name) -> bool:
    """Whether a column records the follow-up: its length, as a count of visits does, or its end, as a flag may."""
    column, censored = rows.columns[name], rows[rows.outcome] == CENSORED
    if column.discrete:
        seen = np.array(
            [
                np.bincount(column.values + 1, rows.sampling.counts * (rows[rows.outcome] == one), column.size + 1)
                for one in range(len(ENDINGS))
            ]
        )
        expected = np.outer(seen.sum(axis=1), seen.sum(axis=0)) / seen.sum()
        return bool(((seen == 0) & (expected > FEWEST_EXPECTED))[[EVENT, CENSORED]].any())
    if censored.sum() < 2 * FEWEST_FOLLOWED:
        return False
    pair = pd.DataFrame({"time": rows[TimeOf(rows.outcome)], "column": column.values})[censored].head(1_000)
    return bool(pair.corr("spearman").to_numpy()[0, 1] > RESTATES)
