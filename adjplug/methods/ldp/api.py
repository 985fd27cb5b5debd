"""The two entry points: check the options, run the search, and name its findings."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from numbers import Integral, Real
from typing import Any

import numpy as np

from adjplug.data import Name, Table, as_names, in_order, read_names, read_table
from adjplug.errors import DataError
from adjplug.independence import Test, named_test
from adjplug.independence.external import OneByOneTest, by_names
from adjplug.methods.ldp.decision import decide
from adjplug.methods.ldp.explanation import advice, reason, reconcile
from adjplug.methods.ldp.facts import Facts
from adjplug.methods.ldp.preparation import fit_facts
from adjplug.methods.ldp.result import LDPResult, Partition
from adjplug.methods.ldp.roles import Role, assign_roles, meets_z5_criterion
from adjplug.methods.ldp.stability import with_stability
from adjplug.methods.ldp.tabled import tabled_facts
from adjplug.methods.ldp.tested import TestedFacts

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
            suffice, which always gives a set. Without, assume that no two columns have a hidden common cause.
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

    if callable(ci_test):
        names = read_names(data, exposure, outcome, declared)
        test = OneByOneTest(by_names(ci_test, names), progress)
        facts = TestedFacts(test, names.index(exposure), names.index(outcome), len(names), alpha)
        return search(facts, names, declared, assumed)

    def search_table(table: Table) -> LDPResult:
        facts = fit_facts(table, declared, ci_test, alpha, progress)
        table, names = facts.table, list(facts.table.columns)
        found = search(facts, names, declared, assumed)
        return replace(
            found,
            rows_used=table.count([exposure, outcome, *(found.adjustment_set or ())]),
            set_aside=table.set_aside,
            columns=tuple(names),
            categorical=table.categorical,
            curved=in_order(names[column] for column in facts.auto.encoding.curved),
            partition=found.partition | dict.fromkeys(table.set_aside, Role.SET_ASIDE),
            reasons=found.reasons | table.set_aside,
        )

    table = read_table(data, exposure, outcome, declared=declared, weights=weights, progress=progress)
    found = search_table(table)
    return with_stability(found, table, search_table, resamples, progress) if resamples else found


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


def search(facts: Facts, names: Sequence[Name], pretreatment: Sequence[Name], nothing_hidden: bool) -> LDPResult:
    def named(columns: Iterable[int]) -> tuple[Name, ...]:
        return tuple(names[column] for column in sorted(columns))

    wanted = set(pretreatment)
    declared = {column for column, name in enumerate(names) if name in wanted}
    knowledge = declared if pretreatment else None, nothing_hidden
    roles = assign_roles(facts.test, facts.x, facts.y, facts.covariates, facts.alpha)
    decision = decide(facts, *knowledge)
    if decision.chosen is None and (tabled := tabled_facts(facts, roles, declared)):
        second = decide(tabled, *knowledge)
        decision = second if second.verdict == "supported" else decision
    roles = reconcile(roles, facts, decision, declared)
    evidence: Any = decision.evidence if decision.verdict == "supported" else None
    return LDPResult(
        exposure=names[facts.x],
        outcome=names[facts.y],
        adjustment_set=None if decision.chosen is None else named(decision.chosen),
        verdict=decision.verdict,
        rows_used=0,
        partition={names[column]: roles[column] for column in facts.covariates},
        reasons={names[v]: reason(v, roles[v], decision, declared, v in facts.sparse) for v in facts.covariates},
        evidence=evidence and replace(evidence, witnesses=tuple(names[v] for v in evidence.witnesses)),
        non_descendants=named(decision.before),
        candidate_sets=tuple(map(named, decision.candidates)),
        taken_as_later=named(decision.taken_as_later),
        advice=advice(facts, decision, names, nothing_hidden),
        n_tests=facts.test.count,
    )
