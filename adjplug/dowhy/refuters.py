"""DoWhy's refuters on our estimates, and `adjplug.audit` as a refuter of any adjustment set."""

from copy import copy, deepcopy
from functools import partial
from inspect import signature
from typing import Any

import numpy as np
import pandas as pd
from dowhy.causal_estimator import CausalEstimate
from dowhy.causal_identifier import IdentifiedEstimand
from dowhy.causal_refuter import CausalRefutation, test_significance
from dowhy.causal_refuters import get_class_object as refuter_class
from dowhy.causal_refuters.linear_sensitivity_analyzer import LinearSensitivityAnalyzer
from scipy.special import ndtr
from tqdm.auto import trange

from adjplug.data import as_names, as_pandas, listing
from adjplug.dowhy import designs, private
from adjplug.dowhy.crossfit import Answered, no_effect
from adjplug.dowhy.estimand import PREFIXES, Estimand
from adjplug.dowhy.frame import ENDING, STRATUM, UNIT
from adjplug.dowhy.identifiers import one_pair, without_scratch
from adjplug.errors import DataError
from adjplug.methods.ldp import LDPResult, audit
from adjplug.seeding import global_seed

PLACEBO, SUBSET, BOOTSTRAP = "placebo_treatment_refuter", "data_subset_refuter", "bootstrap_refuter"
REDRAWING = {PLACEBO: "Use a Placebo Treatment", SUBSET: "Use a subset of data", BOOTSTRAP: "Bootstrap Sample Dataset"}


def refute_estimate(estimate: CausalEstimate, method_name: str, show_progress_bar: bool = False, **options: Any) -> Any:
    """Refute as `dowhy.CausalModel.refute_estimate` does, on the rows and columns that gave the estimate.

    Parameters
    ----------
    estimate : CausalEstimate
        From `adjplug.dowhy.estimate_effect`.
    method_name : str
        One of DoWhy's refuters, or "audit".
    show_progress_bar : bool
        Whether DoWhy's refuter draws one.
    **options
        The refuter's own.

    Returns
    -------
    object
        What the refuter returns, usually a `CausalRefutation`.

    Examples
    --------
    >>> from adjplug import simulate
    >>> data = simulate.linear_gaussian(simulate.ten_node_graph(), 5_000, rng=0)
    >>> from adjplug.dowhy import CausalModel
    >>> model = CausalModel(data, "X", "Y")
    >>> estimate = model.estimate_effect(model.identify_effect(method_name="ldp"), "backdoor.linear_regression")
    >>> bool(abs(refute_estimate(estimate, "placebo_treatment_refuter", num_simulations=3).new_effect) < 0.1)
    True
    """
    if method_name == "audit":
        table, ours = estimate.source
        return refute_audit(table, ours, estimate, **options)
    estimate = estimate.estimator.refittable if isinstance(estimate, Answered) else estimate
    data, estimand = estimate.prepared_data.copy(), estimate.target_estimand
    check_refuter(method_name, estimate, options.get("simulation_method", "direct-simulation"))
    if (method_name in REDRAWING and UNIT in data) or (method_name == PLACEBO and no_effect(estimate)):
        return redrawn(estimate, method_name, show_progress_bar, **options)
    (treatment,) = estimand.treatment_variable
    if data[treatment].dtype.kind == "f":
        options.setdefault("placebo_type", "permute")  # DoWhy's default placebo for a dose is all zeros
    elif method_name == "dummy_outcome_refuter":
        data = data.astype({treatment: bool})  # the only type that it can split into arms
    state, seed = options.get("random_state"), options.pop("random_seed", None)
    if state is not None or seed is not None:  # each job would get a copy of the state, and no job the seed
        options["n_jobs"] = 1
    if isinstance(state, int | np.integer):  # DoWhy would draw the same subset in every simulation
        options["random_state"] = np.random.RandomState(state)
    by_groups, plot = options.get("simulation_method") == "linear-partial-R2", options.get("plot_estimate", True)
    if by_groups:
        options["plot_estimate"] = False
    with global_seed(seed or 0):
        refuter = refuter_class(method_name)(data, identified_estimand=estimand, estimate=estimate, **options)
        found = refuter.refute_estimate(show_progress_bar)
    if by_groups:
        found.partial_r2_func = partial(whole_partial_r2, found)
        found.check_sensitivity(plot=plot)
    return found


def check_refuter(method: str, estimate: CausalEstimate, analysis: str) -> None:
    data, working = estimate.prepared_data, [*REDRAWING, "random_common_cause"]
    if ENDING in data or no_effect(estimate):
        reason = "takes the difference of an outcome that is not censored"
    elif STRATUM in data:
        working += ["dummy_outcome_refuter", *["add_unobserved_common_cause"] * (analysis == "direct-simulation")]
        reason = "would here ignore the study's clusters or weights"
    else:
        return
    if method not in working:
        raise DataError(f"{method} {reason}. Use one of: {listing([*working, 'audit'])}.")


def redrawn(
    estimate: CausalEstimate,
    method: str,
    show_progress_bar: bool,
    num_simulations: int = 100,
    subset_fraction: float = 0.8,
    random_state: Any = None,
    random_seed: int | None = None,
    **options: Any,
) -> CausalRefutation:
    """Three of DoWhy's refuters, whose own draw rows rather than clusters, and hold a placebo's ratio against 0."""
    if unread := set(options) - {"placebo_type", "n_jobs", "verbose"}:
        raise DataError(f"{method} here redraws whole clusters as they are. Leave out {listing(sorted(unread))}.")
    if isinstance(random_state, np.random.RandomState):
        random_state = random_state.randint(2**31)
    rng = np.random.default_rng((random_seed or 0) if random_state is None else random_state)
    data, estimand, expected = estimate.prepared_data, deepcopy(estimate.target_estimand), copy(estimate)
    (treatment,) = estimand.treatment_variable
    if method == PLACEBO:
        estimand.treatment_variable, expected.value = ["placebo"], no_effect(estimate)

    def draw() -> pd.DataFrame:
        if method == PLACEBO:
            return data.assign(placebo=designs.shuffled(data, treatment, rng))
        return (
            designs.subset(data, subset_fraction, rng) if method == SUBSET else designs.resampled(data, treatment, rng)
        )

    rounds = trange(num_simulations, disable=not show_progress_bar, desc="Refuting Estimates")
    values = np.array([private.refit(estimate.estimator, estimand, draw()) for _ in rounds])
    found = CausalRefutation(estimate.value, values.mean(), f"Refute: {REDRAWING[method]}")
    found.add_significance_test_results(test_significance(expected, values))
    return found


def whole_partial_r2(analyzer: LinearSensitivityAnalyzer, model: Any, feature: Any) -> float:
    """A benchmark with several levels or bends counts with all its features, where DoWhy would take the first."""
    if isinstance(feature, str):
        places = analyzer.common_causes_map
        name = next(name for name in places if places[name] == feature)
        feature = [places[other] for other in places if other == name or other.startswith(f"{name}[")]
    return LinearSensitivityAnalyzer.partial_r2_func(analyzer, model, feature)


class AuditRefutation(CausalRefutation):
    """`result` is what `adjplug.audit` returned. The audit judges the set, so `new_effect` is NaN."""

    def __init__(self, estimated_effect: float, result: LDPResult) -> None:
        super().__init__(estimated_effect, np.nan, "Refute: Audit the adjustment set")
        self.result, bias = result, result.evidence and result.evidence.bias
        p_value = float(2 * ndtr(-abs(bias.estimate) / bias.error)) if bias and bias.error else np.nan
        self.refutation_result = {"p_value": p_value, "is_statistically_significant": result.verdict == "refuted"}

    def __str__(self) -> str:
        return f"{self.refutation_type}\nEstimated effect:{self.estimated_effect}\n{self.result}\n"


def refute_audit(
    data: Any, target_estimand: IdentifiedEstimand, estimate: CausalEstimate | None = None, **options: Any
) -> AuditRefutation:
    """Judge the adjustment set of any backdoor estimand, ours or DoWhy's own, by `adjplug.audit`.

    Parameters
    ----------
    data : table
        With the columns outside the set too, since a witness is among those.
    target_estimand : IdentifiedEstimand
        Its instruments count as declared. So does what an identifier of ours was told, except for the assumption.
    estimate : CausalEstimate, optional
        Only to be printed beside the verdict.
    **options
        Those of `adjplug.audit`.

    Returns
    -------
    CausalRefutation
        Its `result` is the audit's. `refutation_result["is_statistically_significant"]` says whether the set is
        refuted, and `refutation_result["p_value"]` tests it against the witnesses, if there are any.

    Examples
    --------
    >>> import dowhy
    >>> from adjplug import simulate
    >>> data = simulate.linear_gaussian(simulate.ten_node_graph(), 10_000, rng=0)
    >>> estimand = dowhy.CausalModel(data, "X", "Y", common_causes=["Z4"]).identify_effect()
    >>> refute_audit(data, estimand).result.verdict
    'refuted'
    """
    estimand, method = target_estimand, target_estimand.identifier_method or "backdoor"
    if method not in PREFIXES or not (estimand.estimands or {}).get(method):
        raise ValueError(f"The audit judges an adjustment set, and this estimand has none for {method!r}.")
    if isinstance(estimand, Estimand):
        pair, members = (estimand.exposure, estimand.outcome), estimand.adjustment_set
    else:
        pair = one_pair(estimand.treatment_variable, estimand.outcome_variable)
        members = estimand.get_backdoor_variables() if method == "backdoor" else estimand.get_adjustment_set()
    told = {"instruments": estimand.instrumental_variables} | getattr(estimand.identifier, "options", {})
    told["instruments"] = [name for name in as_names(told["instruments"]) if name not in members]
    usable = set(signature(audit).parameters) - {"assume_no_hidden_confounders", "require", "resamples"}
    for name in ("treatment_name", "outcome_name", "show_progress_bar"):  # DoWhy passes these to every refuter
        options.pop(name, None)
    options = {name: told[name] for name in told if name in usable} | options
    result = audit(without_scratch(as_pandas(data), (*pair, *members), options), *pair, members, **options)
    return AuditRefutation(getattr(estimate, "value", np.nan), result)
