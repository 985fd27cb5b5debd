"""`ldp`, `audit` and `fas` on an array, with columns known by their numbers."""

from collections.abc import Callable, Sequence
from functools import partial
from inspect import signature
from typing import Any

import pandas as pd

from adjplug.causallearn.arrays import design_by_number, number_of, numbered, outcome_of
from adjplug.causallearn.knowledge import with_knowledge
from adjplug.causallearn.registry import PREFIX
from adjplug.causallearn.results import NumberedFASResult, NumberedLDPResult
from adjplug.data import as_names
from adjplug.data.survival import Survival, columns_of
from adjplug.effects.gaps import uncensored
from adjplug.independence import named_test
from adjplug.methods.fas import fas as fas_on_table
from adjplug.methods.fas.question import as_trials
from adjplug.methods.fas.trials.trial import Trial
from adjplug.methods.ldp import LDPResult
from adjplug.methods.ldp import audit as audit_on_table
from adjplug.methods.ldp import ldp as ldp_on_table
from adjplug.methods.ldp.api import ALPHA
from adjplug.seeding import global_seed

COLUMN_OPTIONS = ("pretreatment", "require", "forbid", "instruments", "negative_controls", "categorical", "numeric")
LDP_OPTIONS = set(signature(ldp_on_table).parameters) - {"ci_test", "progress"}
TESTS_WITHOUT_OPTIONS = {"auto", "linear", "g", "fisherz", "mv_fisherz", "chisq", "gsq"}


def ldp(
    data: Any,
    exposure: int | str,
    outcome: int | str | Survival,
    alpha: float = ALPHA,
    indep_test: Any = "auto",
    *,
    background_knowledge: Any = None,
    node_names: Sequence[str] | None = None,
    show_progress: bool = True,
    **options: Any,
) -> NumberedLDPResult:
    """`adjplug.ldp` on an array.

    Parameters
    ----------
    data : array or table
        A row per sample, with NaN for missing values.
    exposure, outcome : int or str
        Column numbers, or node names. The outcome may also be a `Survival` of two of those.
    alpha : float
        The level of the tests.
    indep_test : str, CIT or callable
        A test's name, a CIT object, or a function of column numbers ``(i, j, given) -> p-value``.
    background_knowledge : BackgroundKnowledge, optional
        Adds to `pretreatment`, `require`, `forbid`, `tiers` and `instruments`.
    node_names : list of str, optional
        By default a table's own names, or X1, X2, ...
    show_progress : bool
        Whether a long search draws a progress bar.
    **options
        Those of `adjplug.ldp`, with columns as numbers or node names. Any others go to the test, as in causal-learn.

    Returns
    -------
    LDPResult
        In column numbers, with a GeneralGraph in `G`.

    Examples
    --------
    >>> from adjplug import simulate
    >>> data = simulate.linear_gaussian(simulate.ten_node_graph(), 5_000, rng=0)
    >>> x, y, z1 = map(list(data).index, ["X", "Y", "Z1"])
    >>> z1 in ldp(data.to_numpy(), x, y).adjustment_set
    True
    """
    frame, names = numbered(data, node_names)
    pair, options = in_numbers(names, exposure, outcome, background_knowledge, options)
    return run(partial(ldp_on_table, frame, *pair, progress=show_progress), frame, alpha, indep_test, options)


def audit(
    data: Any,
    exposure: int | str,
    outcome: int | str | Survival,
    members: Any,
    alpha: float = ALPHA,
    indep_test: Any = "auto",
    *,
    background_knowledge: Any = None,
    node_names: Sequence[str] | None = None,
    show_progress: bool = True,
    **options: Any,
) -> NumberedLDPResult:
    """`adjplug.audit` on an array.

    Parameters
    ----------
    members : column numbers or node names
        The set to judge. Nothing in `background_knowledge` adds to it.
    data, exposure, outcome, alpha, indep_test, background_knowledge, node_names, show_progress, **options
        As in `ldp`.

    Returns
    -------
    LDPResult
        In column numbers, with a GeneralGraph in `G`.

    Examples
    --------
    >>> from adjplug import simulate
    >>> data = simulate.linear_gaussian(simulate.ten_node_graph(), 5_000, rng=0)
    >>> x, y, z1 = map(list(data).index, ["X", "Y", "Z1"])
    >>> audit(data.to_numpy(), x, y, [z1]).verdict
    'supported'
    """
    frame, names = numbered(data, node_names)
    members = None if members is None else numbers_of(members, names)
    require = [*(members or ()), *numbers_of(options.get("require", ()), names)]
    pair, options = in_numbers(names, exposure, outcome, background_knowledge, options | {"require": require})
    judge = partial(audit_on_table, frame, *pair, members, progress=show_progress)
    return run(judge, frame, alpha, indep_test, options | {"require": require})


def fas(
    data: Any,
    exposure: int | str,
    outcome: int | str | Survival,
    trial: Any,
    *,
    background_knowledge: Any = None,
    node_names: Sequence[str] | None = None,
    show_progress: bool = True,
    **options: Any,
) -> NumberedFASResult:
    """`adjplug.fas` on an array.

    Parameters
    ----------
    trial : Trial or list of Trial
        Its `marginals` and `subgroups` name columns by their numbers, or by node names.
    data, exposure, outcome, background_knowledge, node_names, show_progress
        As in `ldp`.
    **options
        Those of `adjplug.fas`, with columns as numbers or node names.

    Returns
    -------
    FASResult
        In column numbers, with a GeneralGraph in `G`.

    Examples
    --------
    >>> import numpy as np
    >>> from adjplug import Trial
    >>> cells = np.array(list(np.ndindex(2, 2, 2)))  # old, drug, pain
    >>> records = cells.repeat([3600, 400, 700, 300, 500, 500, 1200, 2800], axis=0)
    >>> fas(records, 1, 2, Trial({0: {0: 700, 1: 300}, 1: {0: 500, 1: 500}})).adjustment_set
    (0,)
    """
    frame, names = numbered(data, node_names)
    (x, y), options = in_numbers(names, exposure, outcome, background_knowledge, options)
    trials = [trial_by_number(one, names) for one in as_trials(trial)]
    return NumberedFASResult.of(fas_on_table(frame, x, y, trials, progress=show_progress, **options), frame)


def trial_by_number(trial: Trial, names: list[str]) -> Trial:
    fields = dict(vars(trial))
    for field in ("marginals", "subgroups"):
        fields[field] = {number_of(column, names): printed for column, printed in fields[field].items()}
    return Trial.restore(**fields)


def numbers_of(columns: Any, names: list[str]) -> list[int]:
    return [number_of(column, names) for column in as_names(columns)]


def in_numbers(
    names: list[str], exposure: Any, outcome: Any, knowledge: Any, options: dict[str, Any]
) -> tuple[tuple[int, Any], dict[str, Any]]:
    """The pair and the options, with what the background knowledge adds."""

    def converted(options: dict[str, Any]) -> dict[str, Any]:
        lists: dict[str, Any] = {key: numbers_of(options[key], names) for key in COLUMN_OPTIONS if key in options}
        if options.get("tiers") is not None:
            lists["tiers"] = [numbers_of(tier, names) for tier in options["tiers"]]
        return design_by_number(options, names) | lists

    x, y, options = number_of(exposure, names), outcome_of(outcome, names), converted(options)
    ys: Any = columns_of(y)
    return (x, y), options if knowledge is None else converted(with_knowledge(options, knowledge, names, x, ys))


def run(
    method: Callable[..., LDPResult], frame: pd.DataFrame, alpha: float, indep_test: Any, options: dict[str, Any]
) -> NumberedLDPResult:
    test = indep_test.removeprefix(PREFIX) if isinstance(indep_test, str) else indep_test
    if test_options := {key: options.pop(key) for key in list(options) if key not in LDP_OPTIONS}:
        if not isinstance(test, str) or test in TESTS_WITHOUT_OPTIONS:
            raise TypeError(f"Neither ldp nor the test {indep_test!r} takes {', '.join(test_options)}.")
        from causallearn.utils.cit import CIT

        test = CIT(frame.to_numpy(float), test, **test_options)
    with global_seed(0):  # some of causal-learn's tests draw random features
        found = method(ci_test=test, alpha=alpha, **options)
        has_effect = found.verdict == "supported" and p_of_effect(found, frame, test, options.get("weights")) < alpha
    return NumberedLDPResult.of(found, frame, _has_effect=has_effect)


def p_of_effect(found: LDPResult, frame: pd.DataFrame, test: Any, weights: Any) -> float:
    """A witness shows that the set is valid, which it may be with no effect at all."""
    members = found.require_set()
    if callable(test):
        return 1.0 if (p := test(found.exposure, found.outcome, members)) is None else p
    table = uncensored(found.read(frame, members, weights), members)
    x, y, *given = map(table.names.index, (found.exposure, found.outcome, *members))
    return 1.0 if table.vast else named_test(test, table)([x], y, given).p.item()
