"""Which covariates to consider, on which rows, and with which model."""

import warnings
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from adjplug.data import Name, in_order
from adjplug.data.table import check_rows
from adjplug.errors import AdjplugWarning
from adjplug.methods.fas.design import Basis, Design, association, fit_basis, fit_design, residuals, standardised
from adjplug.methods.fas.labels import show
from adjplug.methods.fas.network import table_cells
from adjplug.methods.fas.question import Question
from adjplug.methods.fas.rows import Rows, distinct_rows
from adjplug.methods.fas.selection import balance
from adjplug.methods.fas.ties import TIE_ALPHA, Ties
from adjplug.progress import track

LARGEST_TABLE = 150_000  # cells, over all subsets, in a network: seven three-level covariates, or nine binary ones
MOST_UNSCREENED = 60
MOST_SCREENED = 120
FEWEST_KEPT = 1_000  # rows that a confounder with missing values must leave


@dataclass(frozen=True, eq=False)
class Candidates:
    names: tuple[Name, ...]
    rows: Rows  # complete in the candidates and in the columns that the trials report
    rows_used: int
    tabular: bool  # few and categorical, so that a network may serve
    set_aside: dict[Name, str]


def choose_candidates(question: Question, progress: bool) -> Candidates:
    table, fixed = question.table, [*question.require, *question.reported]
    names = [name for name in table.covariates if name not in question.forbid]
    set_aside: dict[Name, str] = {}

    def tabular(some: Iterable[Name]) -> bool:
        return table_cells(table, {*some, *fixed}) <= LARGEST_TABLE

    by_network = tabular(names) and table.complete(names) is None
    if not by_network:
        sample = distinct_rows(table, progress).thinned()
        needed, related, others = screen(sample, names, question, progress)
        # Weak confounders add up, so a declared column is a candidate even without a clear tie.
        wanted = [*needed, *related, *(name for name in others if name in question.pretreatment)]
        usable, costly = affordable(sample, fixed, needed, [*wanted, *others])
        set_aside = {name: why for name, why in costly.items() if name in wanted}
        names = [name for name in usable if name in wanted]
        by_network = tabular(names)
        for name in usable:  # a network takes all that it has room for, since a linear screen can miss a tie
            if name not in names and tabular([*names, name]):
                names.append(name)

    used = in_order({*names, *fixed})
    columns = {name: table.columns[name] for name in (table.exposure, table.outcome, *used)}
    rows = complete_rows(distinct_rows(replace(table, columns=columns), progress), used)
    chosen = tuple(name for name in used if name not in question.forbid)
    return Candidates(chosen, rows if by_network else rows.thinned(), table.count(columns), by_network, set_aside)


def screen(
    rows: Rows, names: list[Name], question: Question, progress: bool
) -> tuple[list[Name], list[Name], list[Name]]:
    """The covariates that matter given the others; those tied to both of the pair; and all that were weighed.

    The paper keeps only the second kind, which can miss every valid set. Each list has the strongest first.
    """
    bases = {name: fit_basis(rows, name) for name in track(names, "Encoding columns", show=progress)}
    p_values = associations(rows, bases, [], progress)
    kept = sorted(names, key=lambda name: (max(p_values[name]) > TIE_ALPHA, min(p_values[name])))
    alpha = min(TIE_ALPHA, 0.5 / max(len(names), 1))
    if len(names) > MOST_UNSCREENED:
        # Columns picked for a chance tie would pass for confounders, so each needs a clear one, alone or given others.
        clear = [name for name in kept if min(p_values[name]) < alpha]
        given_clear = associations(rows, bases, clear[:MOST_SCREENED], progress)
        kept = [name for name in kept if min(*p_values[name], *given_clear[name]) < alpha]
        if any(max(p_values[name]) < alpha for name in kept[MOST_SCREENED:]):
            warnings.warn(
                f"More than {MOST_SCREENED} columns are tied to both the exposure and the outcome. "
                "Only the most strongly tied are considered; `require` adds others.",
                AdjplugWarning,
                stacklevel=2,
            )
        declared = [name for name in question.pretreatment if name in bases and name not in kept]
        kept += sorted(in_order(declared), key=lambda name: min(p_values[name]))
        kept = list(dict.fromkeys([*kept[:MOST_SCREENED], *in_order(question.require)]))
    related = [name for name in kept if max(p_values[name]) < TIE_ALPHA]
    design = fit_design(rows, {name: bases[name] for name in kept})
    required = np.array([name in question.require for name in kept], bool)
    needed = Ties(rows, design).smallest(np.ones(len(kept), bool), required)
    return list(compress(kept, needed)), related, kept


def associations(rows: Rows, bases: dict[Name, Basis], given: list[Name], progress: bool) -> dict[Name, list[float]]:
    """Each covariate's p-values against what the given ones leave unexplained of the exposure and of the outcome."""
    known = np.hstack([np.ones((len(rows.index), 1)), *(bases[name](rows[name]) for name in given)])
    arms = standardised(residuals(rows.in_arm, known, rows.counts), rows.counts)
    outcomes = standardised(residuals(rows.responses, np.hstack([rows.in_arm, known]), rows.counts), rows.counts)
    p_values = {}
    for name, basis in track(bases.items(), "Screening columns", show=progress):
        columns = basis(rows[name])
        blocks = [columns] if rows.levels(name) else [columns, columns[:, :1]]
        p_values[name] = [min(association(block, one, rows.counts) for block in blocks) for one in (arms, outcomes)]
    return p_values


def affordable(
    rows: Rows, fixed: list[Name], needed: list[Name], others: list[Name]
) -> tuple[list[Name], dict[Name, str]]:
    """The columns that are worth the rows their missing values cost; and why each other one is not."""
    kept, set_aside = [], {}
    complete = np.logical_and.reduce([rows.known(name) for name in (rows.table.exposure, *fixed)])
    total = rows.weights @ complete
    for name in dict.fromkeys([*needed, *others]):
        both = complete & rows.known(name)
        left = rows.weights @ both
        enough = min(FEWEST_KEPT, total / 2) if name in needed else 0.95 * total
        if left >= min(enough, rows.weights @ complete):
            kept.append(name)
            complete = both
        else:
            set_aside[name] = f"It may matter, but its missing values would leave only {left:,.0f} rows."
    return kept, set_aside


def complete_rows(rows: Rows, names: tuple[Name, ...]) -> Rows:
    """The rows with all these columns, weighted to look like all rows in whatever is never missing."""
    gapped = [name for name in names if rows.table.columns[name].missing is not None]
    if not gapped or (complete := np.logical_and.reduce([rows.known(name) for name in gapped])).all():
        return rows
    check_rows(rows.counts @ complete, f"Together, {show(gapped)} have values in")
    sample = rows.thinned()
    design = Design({name: fit_basis(sample, name).straight() for name in names if name not in gapped})

    def features(some: Rows) -> np.ndarray:
        by_arm = (some.in_arm[:, :, None] * some.responses[:, None]).reshape(len(some.index), -1)
        return np.hstack([some.in_arm, by_arm, design(some, len(some.index))[0]])

    total, kept = rows.counts @ complete, rows.where(complete).thinned()
    _, shares = balance(features(kept) - np.average(features(sample), 0, sample.weights), kept.weights / total)
    return replace(kept, weights=shares * total)
