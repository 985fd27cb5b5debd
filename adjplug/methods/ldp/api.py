"""The two entry points: check the options, choose the test, and run the search."""

from collections.abc import Callable, Iterable
from numbers import Integral, Real
from typing import Any

import numpy as np

from adjplug.data import Name, Table, as_names, read_names, read_table
from adjplug.errors import DataError
from adjplug.independence import Test, named_test
from adjplug.independence.external import OneByOneTest, by_names
from adjplug.methods.ldp.preparation import fit_facts
from adjplug.methods.ldp.result import LDPResult, Partition
from adjplug.methods.ldp.roles import Role, assign_roles, meets_z5_criterion
from adjplug.methods.ldp.search import search, search_table
from adjplug.methods.ldp.stability import with_stability
from adjplug.methods.ldp.tested import TestedFacts
from adjplug.progress import job

CITest = str | Callable[[Any, Any, tuple], float | None]

ALPHA = 0.005


def ldp(
    data: Any,
    exposure: Name,
    outcome: Name,
    *,
    pretreatment: Name | Iterable[Name] = (),
    assume_no_hidden_confounders: bool = False,
    ci_test: CITest = "auto",
    alpha: float = ALPHA,
    weights: Any = None,
    resamples: int = 0,
    progress: bool = True,
) -> LDPResult:
    """Find which columns to adjust for, from observational data alone.

    Args:
        data: A pandas, Polars or Arrow table.
        exposure, outcome: Column names.
        pretreatment: The columns that the exposure cannot affect.
        assume_no_hidden_confounders: Answer without evidence. With `pretreatment`, assume that those columns
            suffice, which gives a set unless it fixes the exposure exactly. Without, assume that no two columns have
            a hidden common cause.
        ci_test: "auto", "linear", "g", the name of a causal-learn test, or a function `(a, b, given) -> p-value`.
            A function gets column names and answers every question alone, so `data` may have no rows.
        alpha: The level of the tests.
        weights: Frequency counts, or the name of their column.
        resamples: How many subsamples to repeat the search on, to fill in the result's `stability`.
        progress: Whether a long search draws a progress bar.
    """
    check_options(ci_test, alpha, weights)
    if not isinstance(assume_no_hidden_confounders, bool | np.bool_):
        raise DataError(f"assume_no_hidden_confounders must be True or False, not {assume_no_hidden_confounders!r}.")
    if not isinstance(resamples, Integral) or resamples < 0 or (resamples and callable(ci_test)):
        raise DataError(f"resamples={resamples!r} must be a whole number, and 0 when ci_test is a function.")
    declared, assumed = as_names(pretreatment), bool(assume_no_hidden_confounders)

    with job("Tests", progress):
        if callable(ci_test):
            names = read_names(data, exposure, outcome, declared)
            test = OneByOneTest(by_names(ci_test, names), progress)
            facts = TestedFacts(test, names.index(exposure), names.index(outcome), len(names), alpha)
            return search(facts, names, declared, assumed)

        def run(table: Table) -> LDPResult:
            return search_table(fit_facts(table, declared, ci_test, alpha, progress), declared, assumed)

        table = read_table(data, exposure, outcome, declared=declared, weights=weights, progress=progress)
        return with_stability(run(table), table, run, resamples, progress) if resamples else run(table)


def partition(
    data: Any,
    exposure: Name,
    outcome: Name,
    *,
    ci_test: CITest = "auto",
    alpha: float = ALPHA,
    weights: Any = None,
    progress: bool = True,
) -> Partition:
    """Each covariate's role by the published Algorithm 1 alone. The arguments are those of `ldp`."""
    check_options(ci_test, alpha, weights)
    test: Test
    with job("Tests", progress):
        if callable(ci_test):
            names, set_aside = read_names(data, exposure, outcome), {}
            test = OneByOneTest(by_names(ci_test, names), progress)
        else:
            table = read_table(data, exposure, outcome, weights=weights, progress=progress)
            names, set_aside = tuple(table.columns), table.set_aside
            test = named_test(ci_test, table, progress)
        x, y = names.index(exposure), names.index(outcome)
        roles = assign_roles(test, x, y, [column for column in range(len(names)) if column not in (x, y)], alpha)
        named = {names[column]: roles[column] for column in sorted(roles)} | dict.fromkeys(set_aside, Role.SET_ASIDE)
        return Partition(named, meets_z5_criterion(test, x, roles, alpha), test.count)


def check_options(ci_test: CITest, alpha: float, weights: Any) -> None:
    if not isinstance(ci_test, str) and not callable(ci_test):
        raise DataError(f"ci_test must be a test's name or a function (a, b, given) -> p-value, not {ci_test!r}.")
    if not isinstance(alpha, Real) or not 0 < float(alpha) < 1:
        raise DataError(f"alpha must be a number between 0 and 1, not {alpha!r}.")
    if callable(ci_test) and weights is not None:
        raise DataError("A ci_test function answers without the data, so it must apply the weights itself.")
