"""Which covariates to consider, on which rows, and with which model."""

import warnings
from dataclasses import dataclass, replace

import numpy as np

from adjplug.data import Name, in_order
from adjplug.data.table import check_rows
from adjplug.errors import AdjplugWarning
from adjplug.methods.fas.design import Basis, Design, association, fit_basis, fit_design, residuals, standardised
from adjplug.methods.fas.labels import show
from adjplug.methods.fas.network import table_cells
from adjplug.methods.fas.question import Question
from adjplug.methods.fas.rows import Rows
from adjplug.methods.fas.selection import balance
from adjplug.methods.fas.ties import TIE_ALPHA, Ties
from adjplug.progress import track

LARGEST_TABLE = 150_000  # cells, over all subsets, in a network: seven three-level covariates, or nine binary ones
MOST_SCREENED = 120
FEWEST_KEPT = 200  # rows that a confounder with missing values must leave


@dataclass(frozen=True, eq=False)
class Candidates:
    names: tuple[Name, ...]
    rows: Rows  # complete in the candidates and in the columns that the trials report
    rows_used: int
    design: Design | None  # None where a network is the model
    set_aside: dict[Name, str]


def choose_candidates(question: Question, rows: Rows, progress: bool) -> Candidates:
    table, sample = question.table, rows.thinned()
    fixed = [*question.require, *question.reported]
    names = [name for name in table.covariates if name not in question.forbid]
    set_aside: dict[Name, str] = {}

    def cells(some: list[Name]) -> float:
        return table_cells(rows, list({*some, *fixed}))

    bases: dict[Name, Basis] | None = None
    if cells(names) > LARGEST_TABLE or table.complete(names) is not None:
        bases, needed, related = screen(sample, names, question, progress)
        names, set_aside = affordable(rows, fixed, needed, [*related, *bases])
        if cells([name for name in names if name in needed]) > LARGEST_TABLE:
            names = [name for name in names if name in needed or name in related]
        else:
            spare, names, bases = names, [name for name in names if name in needed], None
            for name in spare:
                if name not in names and cells([*names, name]) <= LARGEST_TABLE:
                    names.append(name)

    chosen = in_order(name for name in {*names, *fixed} if name not in question.forbid)
    used = in_order({*chosen, *fixed})
    rows, rows_used = complete_rows(rows, used), table.count([table.exposure, table.outcome, *used])
    if bases is None:
        return Candidates(chosen, rows, rows_used, None, set_aside)
    sample = rows.thinned()
    design = fit_design(sample, {name: fit_basis(sample, name) for name in chosen})
    return Candidates(chosen, sample, rows_used, design, set_aside)


def screen(
    rows: Rows, names: list[Name], question: Question, progress: bool
) -> tuple[dict[Name, Basis], list[Name], list[Name]]:
    """The covariates with any sign of mattering; those that matter given the others; those tied to both of the pair.

    The paper keeps only the last kind, which can miss every valid set. Each list has the strongest first.
    """
    arms = standardised(rows.in_arm, rows.counts)
    outcomes = standardised(residuals(rows.responses, rows.in_arm, rows.counts), rows.counts)
    bases, p_values = {}, {}
    for name in track(names, "Screening columns", show=progress):
        bases[name] = fit_basis(rows, name)
        columns = bases[name](rows[name])
        blocks = [columns] if rows.levels(name) else [columns, columns[:, :1]]
        p_values[name] = [min(association(block, one, rows.counts) for block in blocks) for one in (arms, outcomes)]
    ranked = sorted(names, key=lambda name: (max(p_values[name]) > TIE_ALPHA, min(p_values[name])))
    kept = [name for i, name in enumerate(ranked) if i < MOST_SCREENED or name in question.require]
    related = [name for name in kept if max(p_values[name]) < TIE_ALPHA]
    if len(related) == MOST_SCREENED < len(ranked) and max(p_values[ranked[MOST_SCREENED]]) < TIE_ALPHA:
        warnings.warn(
            f"More than {MOST_SCREENED} columns are tied to both the exposure and the outcome. "
            "Only the most strongly tied are considered; `require` adds others.",
            AdjplugWarning,
            stacklevel=2,
        )
    design = fit_design(rows, {name: bases[name] for name in kept})
    required = np.array([name in question.require for name in kept], bool)
    ties, members = Ties(rows, design), np.ones(len(kept), bool)
    needed = ties.smallest(members, required)
    return design.bases, [name for name, inside in zip(kept, needed, strict=True) if inside], related


def affordable(
    rows: Rows, fixed: list[Name], needed: list[Name], others: list[Name]
) -> tuple[list[Name], dict[Name, str]]:
    """The columns that are worth the rows their missing values cost; and why a needed one is not."""
    kept, set_aside = [], {}
    complete = np.logical_and.reduce([rows.known(name) for name in (rows.table.exposure, *fixed)])
    total = rows.counts @ complete
    for name in dict.fromkeys([*needed, *others]):
        both = complete & rows.known(name)
        left = rows.counts @ both
        enough = min(max(FEWEST_KEPT, 0.1 * total), 0.5 * total, 25 * FEWEST_KEPT) if name in needed else 0.95 * total
        if left >= min(enough, rows.counts @ complete):
            kept.append(name)
            complete = both
        elif name in needed:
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

    kept = rows.where(complete)
    total, kept = kept.counts.sum(), kept.thinned()
    _, shares = balance(features(kept) - np.average(features(sample), 0, sample.weights), kept.weights / total)
    return replace(kept, weights=shares * total)
