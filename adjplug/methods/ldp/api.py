"""The two entry points: check the options, choose the test, and run the search."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from numbers import Integral, Real
from typing import Any

from adjplug.data import Name, Table, read_names, read_table
from adjplug.data.table import weighting
from adjplug.errors import DataError
from adjplug.graphs.roles import Role
from adjplug.independence import Test, named_test
from adjplug.independence.external import OneByOneTest, by_names
from adjplug.knowledge import Knowledge
from adjplug.methods.ldp.preparation import ask_a_test, ask_the_rows
from adjplug.methods.ldp.result import LDPResult, Partition
from adjplug.methods.ldp.roles import assign_roles, meets_z5_criterion
from adjplug.methods.ldp.search import search, with_rows
from adjplug.methods.ldp.stability import with_stability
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

    Parameters
    ----------
    data : table
        A pandas, Polars or Arrow table.
    exposure, outcome : name
        Two of its columns.
    pretreatment : names
        The columns that the exposure cannot affect.
    assume_no_hidden_confounders : bool
        Answer without evidence. With `pretreatment`, assume that those columns suffice, which gives a set unless it
        fixes the exposure exactly. Without, assume that no two columns have a hidden common cause.
    ci_test : str or callable
        "auto", "linear", "g", the name of a causal-learn test, or a function ``(a, b, given) -> p-value``. A function
        gets column names and answers every question alone, so `data` may have no rows.
    alpha : float
        The level of the tests.
    weights : name or array, optional
        Frequency counts, or the name of their column.
    resamples : int
        How many subsamples to repeat the search on, to fill in the result's `stability`.
    progress : bool
        Whether a long search draws a progress bar.

    Returns
    -------
    LDPResult
        Its `adjustment_set` is a tuple of columns, ``()`` to adjust for nothing, or ``None`` for no answer.

    Examples
    --------
    >>> from adjplug import simulate
    >>> data = simulate.linear_gaussian(simulate.ten_node_graph(), 10_000, rng=0)
    >>> found = ldp(data, "X", "Y")
    >>> found.verdict, found.adjustment_set
    ('supported', ('Z1', 'Z4'))
    """
    check_options(ci_test, alpha, weights)
    knowledge = Knowledge.read(pretreatment=pretreatment, assume_no_hidden_confounders=assume_no_hidden_confounders)
    if not isinstance(resamples, Integral) or resamples < 0 or (resamples and callable(ci_test)):
        raise DataError(f"resamples={resamples!r} must be a whole number, and 0 when ci_test is a function.")

    with job("Tests", progress):
        if callable(ci_test):
            names = read_names(data, exposure, outcome, knowledge.declared)
            test = OneByOneTest(by_names(ci_test, names), progress)
            return search(
                ask_a_test(test, names.index(exposure), names.index(outcome), len(names), alpha), names, knowledge
            )

        def run(table: Table) -> LDPResult:
            inquiry, encoding = ask_the_rows(table, knowledge.declared, ci_test, alpha, progress)
            return with_rows(search(inquiry, encoding.table.names, knowledge), encoding)

        table = read_table(data, exposure, outcome, declared=knowledge.declared, weights=weights, progress=progress)
        found = replace(run(table), weighting=weighting(weights))
        return with_stability(found, table, run, resamples, progress) if resamples else found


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
    """Find each covariate's role by the published Algorithm 1 alone.

    Parameters
    ----------
    data, exposure, outcome, ci_test, alpha, weights, progress
        As in `ldp`.

    Returns
    -------
    Partition
        A mapping from each column to its `Role`. The confounders are a candidate set, not an answer.

    Examples
    --------
    >>> from adjplug import simulate
    >>> data = simulate.linear_gaussian(simulate.ten_node_graph(), 10_000, rng=0)
    >>> print(partition(data, "X", "Y")["Z5"])
    instrument
    """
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
