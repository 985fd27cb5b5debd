"""Estimating with one of our estimands. DoWhy does the work, on a frame that it can read."""

from dataclasses import replace
from functools import partial
from typing import Any

import dowhy
import pandas as pd
from dowhy.causal_estimator import CausalEstimate
from dowhy.causal_identifier import IdentifiedEstimand

from adjplug.data import as_names, listing
from adjplug.dowhy import private
from adjplug.dowhy.econml import GuardedEconml
from adjplug.dowhy.estimand import PREFIXES, Estimand, adjustment_fields
from adjplug.dowhy.estimators import ESTIMATORS, Averaging, CrossFitted, cross_fitted
from adjplug.dowhy.features import relabelled
from adjplug.dowhy.frame import Prepared, in_target, prepare, repeated
from adjplug.effects.arms import Dose
from adjplug.effects.effect import Effect
from adjplug.effects.measures import rounded
from adjplug.effects.reference import usual_tolerance
from adjplug.errors import DataError, NotIdentifiedError
from adjplug.independence.shapes import refine
from adjplug.seeding import global_seed

BY_ARMS = [kind for kind in ESTIMATORS.values() if not issubclass(kind, Averaging | CrossFitted)]
CHECKED_ROWS = 10_000
MOST_STRAY = 4.0  # standard errors of the doubly robust estimate


def estimate_effect(
    data: Any,
    estimand: Estimand,
    method_name: str,
    *,
    control_value: Any = 0,
    treatment_value: Any = 1,
    target_units: Any = "ate",
    effect_modifiers: Any = None,
    method_params: dict[str, Any] | None = None,
    **options: Any,
) -> CausalEstimate:
    """Estimate as `dowhy.CausalModel.estimate_effect` does, with the same options.

    Parameters
    ----------
    data : table
        It is never changed.
    estimand : Estimand
        From one of our identifiers.
    method_name : str
        Such as "backdoor.adjplug", "backdoor.linear_regression" or "backdoor.econml.dml.LinearDML".
    control_value, treatment_value : label or number
        The two arms or doses to compare.
    target_units : str, callable or DataFrame
        "ate", "att", "atc" or, for "backdoor.adjplug", "overlap". That estimator, the regressions and EconML also take
        a function that picks rows by the set and the modifiers. EconML also takes a frame of modifiers.
    effect_modifiers : names, optional
        Columns by which to give the effect. They must be safe to adjust for.
    method_params, **options
        As in DoWhy.

    Returns
    -------
    CausalEstimate
        Its `prepared_data` is the frame that the estimator saw.

    Raises
    ------
    NotIdentifiedError
        If the arms do not overlap in the target, the estimator does not balance them, or a modifier is not safe.

    Examples
    --------
    >>> from adjplug import simulate
    >>> from adjplug.dowhy import LDPIdentifier
    >>> data = simulate.linear_gaussian(simulate.ten_node_graph(), 10_000, rng=0)
    >>> estimand = LDPIdentifier(data).identify_effect(None, "X", "Y")
    >>> round(estimate_effect(data, estimand, "backdoor.adjplug").value, 1)
    2.0
    """
    prefix, _, method = str(method_name).partition(".")
    if prefix not in PREFIXES:
        raise ValueError(
            f"This estimand is an adjustment set, which method_name={method_name!r} does not use. "
            f"Choose one of: {listing(f'backdoor.{name}' for name in ESTIMATORS)}."
        )
    estimand.identifier_method = prefix
    asked = {"control_value": control_value, "treatment_value": treatment_value, "target_units": target_units}
    parameters, modifiers = dict(method_params or {}), as_names(effect_modifiers)
    check_parameters(parameters)
    covariates = with_modifiers(estimand, modifiers)
    guarded = ESTIMATORS.get(method.removeprefix("dowhy."))
    table, terms = estimand.identifier.read(estimand, data, covariates)
    prepared = prepare(table, covariates, modifiers if guarded else covariates, *asked.values())
    frame, labels, terms = prepared.frame, prepared.labels, refine(table, covariates, terms)
    treatment, outcome, *adjusted = labels.values()
    basis = f"{estimand.basis}; estimated from {len(frame):,} complete rows"
    plain = IdentifiedEstimand(None, **adjustment_fields(treatment, outcome, adjusted, basis))
    terms, units = relabelled(terms, labels), in_target if callable(target_units) else target_units

    if guarded:
        parameters |= parameters.pop("init_params", {})
        if not adjusted and guarded in BY_ARMS:
            # The other five refuse an empty set, for which each of them is the difference of the arms' means.
            guarded = ESTIMATORS["linear_regression"]
        parameters |= {"units": units} if issubclass(guarded, Averaging) else {}
    elif method.startswith("econml."):
        guarded, parameters["econml_estimator"] = GuardedEconml, method
    else:
        frame = repeated(frame, (treatment, outcome), 1)
    check_question(method, guarded, prepared, units)
    ours = None
    if isinstance(units, pd.DataFrame):
        units = units.rename(columns=labels)
        terms = replace(terms, modifiers=tuple(name for name in terms.modifiers if name in units))
    elif adjusted and guarded is not CrossFitted:
        ours = cross_fitted(frame, plain, terms, units, CHECKED_ROWS)  # it refuses a target without overlap
    if guarded:
        witnessed = estimand.witnessed
        parameters |= {"terms": terms, "doubt": witnessed and witnessed.doubt(*prepared.contrast)}
        method_path = f"{guarded.__module__}.{guarded.__name__}"

    model = dowhy.CausalModel(frame[list(labels.values())], treatment, outcome, common_causes=adjusted)
    private.set_rows(model, frame)  # DoWhy would log that our own columns are not in its graph
    with global_seed(0):
        estimate = model.estimate_effect(
            plain,
            f"{prefix}.{method_path if guarded else method}",
            *prepared.arms,
            target_units=units,
            effect_modifiers=[labels[name] for name in modifiers if name in labels],
            method_params=parameters,
            **options,
        )
    if ours and guarded in BY_ARMS:
        check_balance(method, estimate.value, ours, frame[outcome].std())
    estimate.prepared_data, estimate.source = frame, (data, estimand)
    again = partial(estimate_effect, data, estimand, method_name, **asked)
    estimate.estimate_conditional_effects = partial(conditional_effects, again, method_params or {}, modifiers)
    return estimate


def conditional_effects(
    again: partial, parameters: dict, fitted: tuple, effect_modifiers: Any = None, num_quantiles: int = 5
) -> pd.Series:
    """Fits again, since a model without a modifier would give all its groups much the same effect."""
    parameters = parameters | {"num_quantiles_to_discretize_cont_cols": num_quantiles}
    found = again(effect_modifiers=as_names(effect_modifiers) or fitted, method_params=parameters).conditional_estimates
    if found is None:
        raise ValueError("Effects by group take effect_modifiers and a regression. EconML's are in cate_estimates.")
    return found


def check_parameters(parameters: dict[str, Any]) -> None:
    if "propensity_score_column" in parameters | parameters.get("init_params", {}):
        raise ValueError("Scores from propensity_score_column would bypass the adjustment set. Leave it out.")
    if parameters.get("fit_params", {}).get("exact_match_cols"):
        raise ValueError("DoWhy drops exact_match_cols from the set when it matches the controls. Leave it out.")


def check_question(method: str, guarded: type | None, prepared: Prepared, units: Any) -> None:
    """DoWhy's estimators answer another question, in silence, when they cannot answer the one asked."""
    is_dose, is_ours = isinstance(prepared.contrast[2], Dose), guarded in ESTIMATORS.values()
    by_arms = guarded in BY_ARMS
    if by_arms and is_dose:
        raise DataError(f"{method} compares two arms, and these are doses. Use backdoor.adjplug or a regression.")
    words = ["ate", *([] if is_dose else ["att", "atc"]), *(["overlap"] if guarded is CrossFitted else [])]
    if not (units in words if isinstance(units, str) else not by_arms if callable(units) else not is_ours):
        ways = listing(map(repr, words)) + ("" if by_arms else ", or a function that picks rows")
        raise DataError(f"With this treatment, {method} takes as target_units only {ways}.")


def check_balance(method: str, value: float, ours: Effect, spread: float) -> None:
    """Scores and matches can leave much of the confounding, as they do with hundreds of small clinics."""
    if abs(value - ours.estimate) > max(MOST_STRAY * ours.standard_error, usual_tolerance(spread, None)):
        raise NotIdentifiedError(
            f"{method} does not balance the set on these rows: it gives {rounded(value)}, far from the cross-fitted "
            f"{rounded(ours.estimate)}. Use backdoor.adjplug."
        )


def with_modifiers(estimand: Estimand, modifiers: tuple) -> tuple:
    """The set and the effect modifiers. An estimator conditions on both, so together they must be a valid set."""
    added = tuple(name for name in modifiers if name not in estimand.adjustment_set)
    if added and not estimand.identifier.stays_valid(estimand, added):
        raise NotIdentifiedError(
            f"Adjusting for the effect modifiers {listing(added)} as well is not known to be safe. Choose modifiers "
            f"from the adjustment set ({listing(estimand.adjustment_set) or 'empty'}), pass effect_modifiers=[], or "
            "identify again with them in require=."
        )
    return estimand.adjustment_set + added
