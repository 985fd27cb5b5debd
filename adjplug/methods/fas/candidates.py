"""Which covariates to consider, on which rows, and with which model."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from adjplug.data import Covariances, Encoding, Name, Table, Terms, in_order
from adjplug.data.table import FEWEST_ROWS
from adjplug.data.thinning import compact
from adjplug.effects.gaps import complete_rows, may_confound_despite_gaps
from adjplug.effects.least_squares import TIE_ALPHA, LeastSquares
from adjplug.independence.linear import LinearTest
from adjplug.independence.screening import change_nothing, screen, tied_to_both
from adjplug.independence.shapes import plain_curves, refine
from adjplug.methods.fas.network import table_cells
from adjplug.methods.fas.priors import MOST_DRIFT
from adjplug.methods.fas.question import Question
from adjplug.methods.fas.regression import for_regression

MOST_ROWS = 60_000  # distinct rows in a regression; the trial's noise outweighs what more would add
MOST_EVIDENCE = 20_000  # rows; with more, linear tests would find ties in their own misfit
LARGEST_TABLE = 150_000  # cells, over all subsets, in a network: seven three-level covariates, or nine binary ones
MOST_UNSCREENED = 60
MOST_SCREENED = 120
FEWEST_KEPT = 1_000  # rows that a confounder with missing values must leave
CROWDED = f"Over {MOST_SCREENED} columns are more strongly tied to the pair. Name it in require=, or pass fewer."


@dataclass(frozen=True, eq=False)
class Candidates:
    names: tuple[Name, ...]
    rows: Table  # complete in the candidates and in the columns that the trials report
    terms: Terms  # the curves and products found so far
    tabular: bool  # few and categorical, so that a network may serve
    set_aside: dict[Name, str]
    untested: tuple[Name, ...]  # columns that may confound, and that no set can hold


def choose_candidates(question: Question, progress: bool) -> Candidates:
    table, knowledge = question.table, question.knowledge
    fixed = [name for name in (*knowledge.require, *question.reported) if name in table.columns]
    names = [name for name in table.covariates if name not in question.barred]
    set_aside: dict[Name, str] = {}
    terms, untested = Terms(), list(question.untested)

    def tabular(some: Iterable[Name]) -> bool:
        # A network's posterior takes every person as drawn alone and alike.
        return not table.sampling.has_design and table_cells(table, {*some, *fixed}) <= LARGEST_TABLE

    by_network = tabular(names) and table.complete(names) is None
    if not by_network:
        sample = compact(table, MOST_ROWS)
        kept, related, terms = shortlist(sample.as_seen(), names, question, progress)
        required = np.array([name in knowledge.require for name in kept], bool)
        needed = list(
            compress(kept, least_squares(sample, terms, kept).smallest(required | True, required, MOST_DRIFT))
        )
        # Weak confounders add up, so a declared column is a candidate even without a clear tie.
        wanted = [*needed, *(name for name in kept if name in related or name in knowledge.pretreatment)]
        needed = [name for name in needed if not only_sharpens(sample, name, needed)]
        usable, costly = affordable(sample, fixed, needed, [*wanted, *kept])
        crowded = dict.fromkeys((name for name in related if name not in kept), CROWDED)
        set_aside = {name: why for name, why in costly.items() if name in wanted} | crowded
        untested += [*crowded, *(name for name in costly if name in wanted and may_confound_despite_gaps(sample, name))]
        names = [name for name in usable if name in wanted]
        by_network = tabular(names)
        for name in usable:  # a network takes all that it has room for, since a linear screen can miss a tie
            if name not in names and tabular([*names, name]):
                names.append(name)

    used = in_order({*names, *fixed})
    rows = compact(complete_rows(table, used), np.inf if by_network else MOST_ROWS)
    chosen = tuple(name for name in used if name not in question.barred)
    return Candidates(chosen, rows, terms, by_network, set_aside, tuple(untested))


def least_squares(rows: Table, terms: Terms, names: Sequence[Name]) -> LeastSquares:
    rows = rows.only(names).as_seen()
    encoding = Encoding(rows, for_regression(rows, terms, names))
    return LeastSquares(Covariances(encoding), rows.numbers(names), MOST_EVIDENCE)


def shortlist(
    rows: Table, names: list[Name], question: Question, progress: bool
) -> tuple[list[Name], list[Name], Terms]:
    """The covariates worth weighing, the strongest first; those of them tied to both of the pair; and their terms.

    The paper keeps only the second kind, which can miss every valid set.
    """
    curves = Terms(plain_curves(rows, names, [rows.exposure, rows.outcome]))
    wide = [name for name in names if rows.columns[name].discrete]
    test = LinearTest(
        Encoding(rows, replace(curves, bases={**curves.bases, **for_regression(rows, curves, wide).bases})), progress
    )
    # Columns picked for a chance tie would pass for confounders, so among many each needs a clear one.
    alpha = min(TIE_ALPHA, 0.5 / max(len(names), 1))
    tied, others = screen(test, *rows.pair, rows.numbers(names), alpha, alpha)
    related = [rows.names[v] for v in tied_to_both(test, *rows.pair, [*tied, *others], (), TIE_ALPHA)]
    kept = [*related, *(rows.names[v] for v in tied)]
    kept += [
        rows.names[v]
        for v in others
        if len(names) <= MOST_UNSCREENED or rows.names[v] in question.knowledge.pretreatment
    ]
    required = [name for name in in_order(question.knowledge.require) if name in rows.columns]
    kept = list(dict.fromkeys([*list(dict.fromkeys(kept))[:MOST_SCREENED], *required]))
    return kept, related, refine(rows, kept, curves)


def only_sharpens(rows: Table, name: Name, needed: list[Name]) -> bool:
    """Whether a column with gaps is no confounder, alone or beside the others, and so is not worth any rows."""
    if not rows.columns[name].has_gaps or may_confound_despite_gaps(rows, name):
        return False
    others = [other for other in needed if not rows.columns[other].has_gaps]
    return change_nothing(complete_rows(rows, [*others, name]), others, [name])


def affordable(
    rows: Table, fixed: list[Name], needed: list[Name], others: list[Name]
) -> tuple[list[Name], dict[Name, str]]:
    """The columns that are worth the rows their missing values cost; and why each other one is not."""

    def people(names: list[Name]) -> float:
        return rows.sampling.within(rows.complete([*fixed, *names])).weights.sum()

    kept: list[Name] = []
    set_aside, total = {}, people([])
    for name in dict.fromkeys([*needed, *others]):
        enough = min(FEWEST_KEPT, total / 2) if name in needed else 0.95 * total
        if (left := people([*kept, name])) >= min(max(enough, FEWEST_ROWS), people(kept)):
            kept.append(name)
        else:
            set_aside[name] = f"Its gaps would leave only {left:,.0f} rows. Fill them in, or name it in require=."
    return kept, set_aside
