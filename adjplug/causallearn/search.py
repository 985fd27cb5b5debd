"""`ldp` and `fas` on an array, with columns known by their numbers."""

from collections.abc import Sequence
from numbers import Integral
from typing import Any

import pandas as pd

from adjplug.causallearn.arrays import named_number, numbered
from adjplug.causallearn.knowledge import before_and_after
from adjplug.causallearn.registry import PREFIX
from adjplug.causallearn.results import NumberedFASResult, NumberedLDPResult
from adjplug.data import as_names, suggestion
from adjplug.errors import DataError
from adjplug.methods.fas import fas as fas_on_table
from adjplug.methods.ldp import ldp as ldp_on_table
from adjplug.seeding import global_seed

LDP_OPTIONS = {"assume_no_hidden_confounders", "weights", "resamples"}
TESTS_WITHOUT_OPTIONS = {"auto", "linear", "g", "fisherz", "mv_fisherz", "chisq", "gsq"}


def ldp(
    data: Any,
    exposure: int,
    outcome: int,
    alpha: float = 0.005,
    indep_test: Any = "auto",
    *,
    background_knowledge: Any = None,
    node_names: Sequence[str] | None = None,
    show_progress: bool = True,
    pretreatment: Any = (),
    **options: Any,
) -> NumberedLDPResult:
    """`adjplug.ldp` on an array. Keywords that `adjplug.ldp` does not take go to the test, as in causal-learn.

    `indep_test` is a test's name, a CIT object, or a function of column numbers `(i, j, given) -> p-value`.
    """
    frame, names = numbered(data, node_names)
    x, y = number_of(exposure, names), number_of(outcome, names)
    test = indep_test.removeprefix(PREFIX) if isinstance(indep_test, str) else indep_test
    if test_options := {key: options.pop(key) for key in list(options) if key not in LDP_OPTIONS}:
        if not isinstance(test, str) or test in TESTS_WITHOUT_OPTIONS:
            raise TypeError(f"Neither ldp nor the test {indep_test!r} takes {', '.join(test_options)}.")
        from causallearn.utils.cit import CIT

        test = CIT(frame.to_numpy(float), test, **test_options)
    frame, declared = apply_knowledge(frame, names, x, y, pretreatment, background_knowledge)
    with global_seed(0):  # some of causal-learn's tests draw random features
        found = ldp_on_table(
            frame, x, y, pretreatment=declared, ci_test=test, alpha=alpha, progress=show_progress, **options
        )
    return NumberedLDPResult.of(found, names)


def fas(
    data: Any,
    exposure: int,
    outcome: int,
    trial: Any,
    *,
    background_knowledge: Any = None,
    node_names: Sequence[str] | None = None,
    show_progress: bool = True,
    pretreatment: Any = (),
    **options: Any,
) -> NumberedFASResult:
    """`adjplug.fas` on an array. The trial's `marginals` and the other options name columns by their numbers."""
    frame, names = numbered(data, node_names)
    x, y = number_of(exposure, names), number_of(outcome, names)
    frame, declared = apply_knowledge(frame, names, x, y, pretreatment, background_knowledge)
    found = fas_on_table(frame, x, y, trial, pretreatment=declared, progress=show_progress, **options)
    return NumberedFASResult.of(found, names)


def number_of(column: Any, names: list[str]) -> int:
    if isinstance(column, str):
        if column not in names:
            raise DataError(f"No node is called {column!r}. {suggestion(column, names)}")
        column = names.index(column)
    if not isinstance(column, Integral) or not 0 <= int(column) < len(names):
        raise DataError(f"{column!r} is not a column. Use a number from 0 to {len(names) - 1}, or a node's name.")
    return named_number(int(column), names)


def apply_knowledge(
    frame: pd.DataFrame, names: list[str], x: int, y: int, pretreatment: Any, knowledge: Any
) -> tuple[pd.DataFrame, list[int]]:
    """The frame without the exposure's required effects, which no set may hold, and the columns that precede it."""
    declared = {number_of(column, names) for column in as_names(pretreatment)}
    if knowledge is None:
        return frame, sorted(declared)
    before, after = before_and_after(knowledge, names, x, y, declared)
    return frame.drop(columns=list(after)) if after else frame, sorted(before)
