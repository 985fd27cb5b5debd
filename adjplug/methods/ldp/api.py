"""The entry points: check the options, choose the test, and run the search."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from numbers import Integral, Real
from typing import Any

from adjplug.data import Encoding, Name, StudyDesign, Table, as_names, listing, read_names, read_table
from adjplug.data.frames import weighting
from adjplug.data.lazy.summed import Summed
from adjplug.data.lazy.tables import as_table
from adjplug.effects.gaps import uncensored
from adjplug.effects.reference import check_tolerance
from adjplug.errors import DataError
from adjplug.graphs.roles import Role
from adjplug.independence import Test, named_test
from adjplug.independence.external import OneByOneTest, by_names
from adjplug.knowledge import Knowledge
from adjplug.methods.ldp.auditing import judge_the_set
from adjplug.methods.ldp.clusters import with_fixed_effects
from adjplug.methods.ldp.decision import Decision, decide
from adjplug.methods.ldp.inquiry import Inquiry
from adjplug.methods.ldp.preparation import ask_a_test, ask_the_rows
from adjplug.methods.ldp.result import LDPResult, Partition
from adjplug.methods.ldp.roles import assign_roles, meets_z5_criterion
from adjplug.methods.ldp.search import search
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
    require: Name | Iterable[Name] = (),
    forbid: Name | Iterable[Name] = (),
    tiers: Iterable[Iterable[Name]] | None = None,
    instruments: Name | Iterable[Name] = (),
    negative_controls: Name | Iterable[Name] = (),
    tolerance: float | None = None,
    categorical: Name | Iterable[Name] = (),
    numeric: Name | Iterable[Name] = (),
    ci_test: CITest = "auto",
    alpha: float = ALPHA,
    weights: Any = None,
    cluster: Name = None,
    survey_weights: Name = None,
    strata: Name = None,
    sampling_units: Name = None,
    resamples: int = 0,
    progress: bool = True,
) -> LDPResult:
    """Find which columns to adjust for, from observational data alone.

    Parameters
    ----------
    data : table
        A pandas, Polars or Arrow table, or a lazy one: a Polars LazyFrame, a DuckDB relation or a Spark DataFrame.
    exposure, outcome : name
        Two of its columns. The outcome may also be a `Survival`.
    pretreatment : names
        The columns that the exposure cannot affect.
    assume_no_hidden_confounders : bool
        Answer without evidence. With `pretreatment`, assume that those columns suffice, which gives a set unless it
        fixes the exposure exactly. Without, assume that no two columns have a hidden common cause.
    require, forbid : names
        Columns that the set must hold, and columns that are not to be used at all.
    tiers : list of lists of names
        Columns in order of time, the exposure among them. Earlier tiers count as `pretreatment`, later as `forbid`.
    instruments : names
        Causes of the exposure that reach the outcome only through it. They can support a set or refute it.
    negative_controls : names
        Outcomes that share the confounders, and that the exposure cannot affect. They can only refute a set.
    tolerance : float, optional
        The bias, in the effect's own units, that a supported set may have. By default a tenth of the outcome's
        standard deviation, and at most a fifth of an event's risk, from arm to arm or over two standard deviations of
        a numeric exposure.
    categorical, numeric : names
        Columns to read as categories, or as amounts, whatever they look like.
    ci_test : str or callable
        "auto", "linear", "g", the name of a causal-learn test, or a function ``(a, b, given) -> p-value``. A function
        gets column names and answers every question alone, so `data` may have no rows.
    alpha : float
        The level of the tests.
    weights : name or array, optional
        Frequency counts, or the name of their column.
    cluster : name or False, optional
        The column that tells which rows belong together, such as a person's or a hospital's. Tests and intervals then
        count those. By default an identifier is used if its rows are plainly not independent; False forbids that.
    survey_weights : name or False, optional
        The column that tells for how many of the population each row stands, at any scale. False vouches that large
        `weights` are true counts.
    strata, sampling_units : name, optional
        The columns of a survey's strata, and of its primary sampling units.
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
    knowledge = Knowledge.read(
        *(exposure, outcome, tiers, assume_no_hidden_confounders),
        pretreatment=pretreatment,
        require=require,
        forbid=forbid,
        instruments=instruments,
        negative_controls=negative_controls,
        categorical=categorical,
        numeric=numeric,
        cluster=cluster,
        survey_weights=survey_weights,
        strata=strata,
        sampling_units=sampling_units,
    )
    return run(decide, data, exposure, outcome, knowledge, tolerance, ci_test, alpha, weights, resamples, progress)


def audit(
    data: Any,
    exposure: Name,
    outcome: Name,
    members: Name | Iterable[Name],
    *,
    pretreatment: Name | Iterable[Name] = (),
    assume_no_hidden_confounders: bool = False,
    require: Name | Iterable[Name] = (),
    forbid: Name | Iterable[Name] = (),
    tiers: Iterable[Iterable[Name]] | None = None,
    instruments: Name | Iterable[Name] = (),
    negative_controls: Name | Iterable[Name] = (),
    tolerance: float | None = None,
    categorical: Name | Iterable[Name] = (),
    numeric: Name | Iterable[Name] = (),
    ci_test: CITest = "auto",
    alpha: float = ALPHA,
    weights: Any = None,
    cluster: Name = None,
    survey_weights: Name = None,
    strata: Name = None,
    sampling_units: Name = None,
    resamples: int = 0,
    progress: bool = True,
) -> LDPResult:
    """Judge an adjustment set that you chose, by the rule and with the verdicts of `ldp`.

    Parameters
    ----------
    members : names
        The set. An empty list asks whether no adjustment is needed.
    assume_no_hidden_confounders : bool
        Take the set to suffice unless the data refutes it.
    data, exposure, outcome, pretreatment, require, forbid, tiers, instruments, negative_controls, tolerance
        As in `ldp`, and so are the other options.

    Returns
    -------
    LDPResult
        `followers` names the members that seem to follow the exposure, and `omitted` the columns that would move the
        estimate.

    Examples
    --------
    >>> from adjplug import simulate
    >>> data = simulate.linear_gaussian(simulate.ten_node_graph(), 10_000, rng=0)
    >>> audit(data, "X", "Y", ["Z1"]).verdict, audit(data, "X", "Y", ["Z4"]).verdict
    ('supported', 'refuted')
    """
    if members is None:
        raise DataError("There is no set to audit: None means no answer. The empty set is written [].")
    knowledge = Knowledge.read(
        *(exposure, outcome, tiers, assume_no_hidden_confounders),
        pretreatment=pretreatment,
        require=[*as_names(members), *as_names(require)],
        forbid=forbid,
        instruments=instruments,
        negative_controls=negative_controls,
        categorical=categorical,
        numeric=numeric,
        cluster=cluster,
        survey_weights=survey_weights,
        strata=strata,
        sampling_units=sampling_units,
    )
    return run(
        judge_the_set, data, exposure, outcome, knowledge, tolerance, ci_test, alpha, weights, resamples, progress
    )


def run(
    decide: Callable[[Inquiry], Decision],
    data: Any,
    exposure: Name,
    outcome: Name,
    knowledge: Knowledge,
    tolerance: float | None,
    ci_test: CITest,
    alpha: float,
    weights: Any,
    resamples: int,
    progress: bool,
) -> LDPResult:
    check_options(ci_test, alpha, weights, knowledge.design)
    check_tolerance(tolerance)
    if not isinstance(resamples, Integral) or resamples < 0 or (resamples and callable(ci_test)):
        raise DataError(f"resamples={resamples!r} must be a whole number, and 0 when ci_test is a function.")
    data = as_table(data, progress)
    with job("Tests", progress):
        if callable(ci_test):
            if knowledge.controls:
                raise DataError("A negative control is checked on the rows, so ci_test must be the name of a test.")
            names = read_names(data, exposure, outcome, [*knowledge.unaffected, *knowledge.forbid])
            names = tuple(name for name in names if name not in knowledge.forbid)
            test = OneByOneTest(by_names(ci_test, names), progress)
            return search(ask_a_test(test, names, (exposure, outcome), knowledge, alpha), decide, tolerance)

        def on_rows(known: Knowledge, table: Table) -> LDPResult:
            inquiry = ask_the_rows(table, known, ci_test, alpha, progress)
            return with_all_rows(search(inquiry, decide, tolerance), inquiry.encoding)

        def on_data(known: Knowledge) -> LDPResult:
            table = known.read_table(data, exposure, outcome, weights, progress)
            was_found = known.design.cluster is None and table.design.cluster is not None
            found = replace(on_rows(known, table), weighting=weighting(weights), cluster_was_found=was_found)
            found = replace(found, chosen_by="user" if decide is judge_the_set else "search")
            final = with_fixed_effects(found, table, known, None if decide is judge_the_set else on_data)
            if not resamples or final.stability is not None:
                return final
            return with_stability(final, replace(table, source=None), partial(on_rows, known), resamples, progress)

        return on_data(knowledge)


def with_all_rows(found: LDPResult, encoding: Encoding) -> LDPResult:
    """If the tests read all the rows of a lazy table, the result counts those and not the sample."""
    if not isinstance(encoding, Summed):
        return found
    names, size = [found.exposure, found.outcome, *(found.adjustment_set or ())], encoding.count([])
    gaps = {name: size - encoding.count([name]) for name in names}
    return replace(
        found,
        rows_used=encoding.count(names),
        rows_lost=size - encoding.count(names),
        gaps={name: gaps[name] for name in sorted(gaps, key=lambda name: -gaps[name]) if gaps[name]},
        counted=f"The tests read {size:,} rows. Curves and the bound on the bias come from a weighted sample of "
        f"{encoding.table.size:,}, which keeps the rare arms and events.",
    )


def partition(
    data: Any,
    exposure: Name,
    outcome: Name,
    *,
    ci_test: CITest = "auto",
    alpha: float = ALPHA,
    weights: Any = None,
    cluster: Name = None,
    survey_weights: Name = None,
    strata: Name = None,
    sampling_units: Name = None,
    progress: bool = True,
) -> Partition:
    """Find each covariate's role by the published Algorithm 1 alone.

    Parameters
    ----------
    data, exposure, outcome, ci_test, alpha, weights, cluster, survey_weights, strata, sampling_units, progress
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
    design = StudyDesign(cluster, survey_weights, strata, sampling_units)
    check_options(ci_test, alpha, weights, design)
    test: Test
    with job("Tests", progress):
        if callable(ci_test):
            names, set_aside = read_names(data, exposure, outcome), {}
            test = OneByOneTest(by_names(ci_test, names), progress)
        else:
            table = uncensored(read_table(data, exposure, outcome, weights=weights, design=design, progress=progress))
            outcome = table.outcome
            table, set_aside = table.without(table.vast), table.set_aside | dict.fromkeys(table.vast, "")
            names = table.names
            test = named_test(ci_test, table, progress)
        x, y = names.index(exposure), names.index(outcome)
        roles = assign_roles(test, x, y, [column for column in range(len(names)) if column not in (x, y)], alpha)
        named = {names[column]: roles[column] for column in sorted(roles)} | dict.fromkeys(set_aside, Role.SET_ASIDE)
        return Partition(named, meets_z5_criterion(test, x, roles, alpha), test.count)


def check_options(ci_test: CITest, alpha: float, weights: Any, design: StudyDesign) -> None:
    if not isinstance(ci_test, str) and not callable(ci_test):
        raise DataError(f"ci_test must be a test's name or a function (a, b, given) -> p-value, not {ci_test!r}.")
    if not isinstance(alpha, Real) or not 0 < float(alpha) < 1:
        raise DataError(f"alpha must be a number between 0 and 1, not {alpha!r}.")
    if callable(ci_test) and weights is not None:
        raise DataError("A ci_test function answers without the data, so it must apply the weights itself.")
    if callable(ci_test) and design.named:
        raise DataError(
            f"A ci_test function answers without the data, so it must allow for {listing(design.named)} itself."
        )
