"""Estimating with one of our estimands. DoWhy does the work, on a frame that it can read."""

from copy import deepcopy
from dataclasses import replace
from difflib import get_close_matches
from functools import partial
from typing import Any

import dowhy
import pandas as pd
from dowhy.causal_estimator import CausalEstimate
from dowhy.causal_estimator import estimate_effect as dowhy_estimate_effect
from dowhy.causal_identifier import IdentifiedEstimand

from adjplug.data import as_names, listing
from adjplug.data.survival import Survival
from adjplug.dowhy import private
from adjplug.dowhy.crossfit import EFFECT_OPTIONS, Answering, CrossFitted, cross_fitted, effect_options, for_units
from adjplug.dowhy.econml import GuardedEconml
from adjplug.dowhy.estimand import PREFIXES, Estimand, adjustment_fields
from adjplug.dowhy.estimators import ESTIMATORS, Averaging, LinearRegression, TieAveraging
from adjplug.dowhy.features import relabelled
from adjplug.dowhy.frame import OWN_COLUMNS, in_target, named_arms, prepare, read_contrast, repeated
from adjplug.dowhy.identifiers import FASIdentifier, in_words
from adjplug.effects.arms import Arms, Dose
from adjplug.effects.effect import Effect
from adjplug.effects.estimation import Request
from adjplug.effects.measures import rounded
from adjplug.effects.reference import usual_tolerance
from adjplug.errors import DataError, NotIdentifiedError
from adjplug.independence.shapes import refine
from adjplug.seeding import global_seed

BY_ARMS = [kind for kind in ESTIMATORS.values() if not issubclass(kind, Averaging | CrossFitted)]
CHECKED_ROWS = 10_000
MOST_INDICATOR_CELLS = 200_000_000  # 1.6 GB, of which DoWhy makes several copies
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
        "ate", "att", "atc" or, for "backdoor.adjplug", "overlap" and FAS's "trial". That estimator, the regressions and
        EconML also take a function that picks rows by the set and the modifiers, and EconML a frame of modifiers.
    effect_modifiers : names, optional
        Columns by which to give the effect. They must be safe to adjust for.
    method_params, **options
        As in DoWhy. For "backdoor.adjplug", the `measure`, `outcome_model` and `exposure_model` of `result.effect`.

    Returns
    -------
    CausalEstimate
        Its `prepared_data` is the frame that DoWhy's estimators and refuters see. For "backdoor.adjplug", its
        `effect` is the whole `Effect`.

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
    control_value, treatment_value = estimand.identifier.values(estimand, control_value, treatment_value)
    asked = {"control_value": control_value, "treatment_value": treatment_value, "target_units": target_units}
    parameters, modifiers = dict(method_params or {}), as_names(effect_modifiers)
    check_parameters(parameters)
    check_method(estimand, method, parameters | parameters.get("init_params", {}), target_units)
    covariates = with_modifiers(estimand, modifiers)
    route = answered if estimator_for(method) is CrossFitted and isinstance(target_units, str) else on_frame
    estimate = route(data, deepcopy(estimand), method, asked, covariates, modifiers, parameters, options)
    estimate.source = data, estimand
    again = partial(estimate_effect, data, estimand, method_name, **asked)
    estimate.estimate_conditional_effects = partial(conditional_effects, again, method_params or {}, modifiers)
    return estimate


def estimator_for(method: str) -> type | None:
    return ESTIMATORS.get(method.removeprefix("dowhy."))


def answered(
    data: Any,
    estimand: Estimand,
    method: str,
    asked: dict,
    covariates: tuple,
    modifiers: tuple,
    parameters: dict,
    options: dict,
) -> CausalEstimate:
    """`result.effect` on the caller's own table, in DoWhy's wrapping."""
    (control, treated, units), identifier = asked.values(), estimand.identifier
    parameters = parameters | parameters.get("init_params", {})
    pair = identifier.read(estimand, data, ())[0]
    check_question(method, CrossFitted, read_contrast(pair, control, treated), "ate" if units == "trial" else units)
    arm, reference = named_arms(pair.columns[pair.exposure], control, treated)
    request = {"arm": arm, "reference": reference} | effect_options(parameters)
    effect = for_units(lambda target: identifier.effect(estimand, data, target=target, **request), units)
    plain = IdentifiedEstimand.__deepcopy__(estimand, {})  # DoWhy's own class, which it does not stop
    later = partial(on_frame, data, estimand, method, asked, covariates, modifiers, parameters, {})
    estimator = Answering(plain, effect, later, **options, **parameters)
    pair_names = plain.treatment_variable, plain.outcome_variable
    return dowhy_estimate_effect(
        data,
        *pair_names,
        plain.identifier_method,
        estimator,
        control,
        treated,
        units,
        list(modifiers),
        method_params={},
    )


def on_frame(
    data: Any,
    estimand: Estimand,
    method: str,
    asked: dict,
    covariates: tuple,
    modifiers: tuple,
    parameters: dict,
    options: dict,
) -> CausalEstimate:
    """DoWhy's estimate on the private frame."""
    guarded, parameters, prefix = estimator_for(method), dict(parameters), estimand.identifier_method
    control, treated, target_units = asked.values()
    table, terms = estimand.identifier.read(estimand, data, covariates)
    if isinstance(target_units, str) and target_units == "trial":
        table, target_units = estimand.identifier.like_participants(estimand, data), "ate"
    prepared = prepare(table, covariates, modifiers if guarded else covariates, control, treated, target_units)
    frame, labels, terms = prepared.frame, prepared.labels, refine(table, covariates, terms)
    treatment, outcome, *adjusted = labels.values()
    basis = f"{estimand.basis}; estimated from {len(frame):,} complete rows"
    plain = IdentifiedEstimand(None, **adjustment_fields(treatment, outcome, adjusted, basis))
    terms, units = relabelled(terms, labels), in_target if callable(target_units) else target_units

    if guarded:
        parameters |= parameters.pop("init_params", {})
        if not adjusted and guarded in BY_ARMS:
            # The other five refuse an empty set, for which each of them is the difference of the arms' means.
            guarded = LinearRegression
        parameters |= {"units": units} if issubclass(guarded, Averaging) else {}
    elif method.startswith("econml."):
        guarded, parameters["econml_estimator"] = GuardedEconml, method
    else:
        frame = repeated(frame, (treatment, outcome), 1)
    check_question(method, guarded, prepared.contrast[2], units)
    cluster = labels.get(estimand.design.get("cluster"))  # if it is in the set
    in_products = (*terms.factors, *terms.modifiers, *map(labels.get, modifiers))
    if cluster and guarded is LinearRegression and cluster not in in_products:
        parameters["absorbed"] = cluster
    elif cluster and guarded is not CrossFitted:
        check_indicators(method, frame[cluster])
    ours = None
    if isinstance(units, pd.DataFrame):
        units = units.rename(columns=labels)
        terms = replace(terms, modifiers=tuple(name for name in terms.modifiers if name in units))
    elif adjusted and guarded is not CrossFitted:
        ours = cross_fitted(frame, plain, terms, units, CHECKED_ROWS)  # it refuses a target without overlap
    if guarded:
        witnessed = None if prepared.follow_up else estimand.witnessed
        parameters |= {"terms": terms, "doubt": witnessed and witnessed.doubt(*prepared.contrast)}
        parameters |= {"needs": tuple(name for name in OWN_COLUMNS if name in frame)}
        parameters |= {"follow_up": prepared.follow_up} if prepared.follow_up else {}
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
    estimate.prepared_data = frame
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


def check_method(estimand: Estimand, method: str, parameters: dict[str, Any], units: Any) -> None:
    """What only our estimator can do."""
    guarded, is_timed = estimator_for(method), isinstance(estimand.outcome, Survival)
    has_measure = parameters.get("measure", "difference") != "difference"
    for_trial = isinstance(units, str) and units == "trial"
    if for_trial and (estimand.is_edited or not isinstance(estimand.identifier, FASIdentifier)):
        raise DataError("target_units='trial' takes the set that FAS chose. Identify with method_name='fas'.")
    if guarded is CrossFitted:
        if unread := [
            key
            for key in parameters
            if key not in EFFECT_OPTIONS and get_close_matches(key, vars(Request()), cutoff=0.85)
        ]:
            raise DataError(
                f"{method} does not take {listing(unread)} in method_params, only {listing(EFFECT_OPTIONS)}."
            )
        if callable(units) and (is_timed or has_measure):
            raise DataError(
                "A function in target_units takes the difference of an outcome that is not censored. "
                "Pick the rows first, and pass them to adjplug.dowhy.estimate_effect."
            )
    elif is_timed:
        raise DataError(f"{method} cannot allow for censoring. For a time to an event, use backdoor.adjplug.")
    elif has_measure or for_trial:
        raise DataError(f"{method} takes neither a measure nor target_units='trial'. Use backdoor.adjplug.")
    elif guarded and issubclass(guarded, TieAveraging) and "survey_weights" in estimand.design:
        raise DataError(f"{method} picks neighbours whatever their survey weights. Use backdoor.adjplug or weighting.")
    elif guarded is None and estimand.design:
        raise DataError(
            f"{method} would not allow for {in_words(estimand.design)}. Use backdoor.adjplug or one of DoWhy's own "
            "estimators, or hand it estimand.adjustment_set and the design yourself."
        )


def check_question(method: str, guarded: type | None, compared: Arms | Dose, units: Any) -> None:
    """DoWhy's estimators answer another question, in silence, when they cannot answer the one asked."""
    is_dose, is_ours = isinstance(compared, Dose), guarded in ESTIMATORS.values()
    by_arms = guarded in BY_ARMS
    if by_arms and is_dose:
        raise DataError(f"{method} compares two arms, and these are doses. Use backdoor.adjplug or a regression.")
    words = ["ate", *([] if is_dose else ["att", "atc"]), *(["overlap"] if guarded is CrossFitted else [])]
    if not (units in words if isinstance(units, str) else not by_arms if callable(units) else not is_ours):
        ways = listing(map(repr, words)) + ("" if by_arms else ", or a function that picks rows")
        raise DataError(f"With this treatment, {method} takes as target_units only {ways}.")


def check_indicators(method: str, clusters: pd.Series) -> None:
    if (count := clusters.nunique()) * len(clusters) > MOST_INDICATOR_CELLS:
        raise DataError(
            f"The set holds {clusters.name!r}, and {method} would need a column for each of its {count:,} clusters. "
            "Use backdoor.adjplug, or backdoor.linear_regression without it as a modifier."
        )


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
