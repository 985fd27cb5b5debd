"""Estimating and refuting with one of our estimands. DoWhy does the work, on a frame that it can read."""

import warnings
from typing import Any

import dowhy
import numpy as np
import pandas as pd
from dowhy.causal_estimator import CausalEstimate
from dowhy.causal_estimators.propensity_score_estimator import PropensityScoreEstimator
from dowhy.causal_identifier import IdentifiedEstimand
from dowhy.causal_refuters import get_class_object as refuter_class

from adjplug.data import Sampling, as_names, listing
from adjplug.dowhy import private
from adjplug.dowhy.estimand import PREFIXES, Estimand, adjustment_fields
from adjplug.dowhy.estimators import ESTIMATORS, DoublyRobust
from adjplug.dowhy.features import relabelled
from adjplug.dowhy.frame import prepare
from adjplug.effects.overlap import MOST_UNMATCHED, beyond
from adjplug.errors import AdjplugWarning, NotIdentifiedError
from adjplug.independence.shapes import refine


def estimate_effect(
    data: Any,
    estimand: Estimand,
    method_name: str,
    *,
    control_value: Any = 0,
    treatment_value: Any = 1,
    effect_modifiers: Any = None,
    method_params: dict[str, Any] | None = None,
    **options: Any,
) -> CausalEstimate:
    """Estimate as `dowhy.CausalModel.estimate_effect` does, with the same options. `data` is never changed."""
    prefix, _, method = str(method_name).partition(".")
    if prefix not in PREFIXES:
        raise ValueError(
            f"This estimand is an adjustment set, which method_name={method_name!r} does not use. "
            f"Choose one of: {listing(f'backdoor.{name}' for name in ESTIMATORS)}."
        )
    estimand.identifier_method = prefix
    parameters = dict(method_params or {})
    check_parameters(parameters)
    modifiers = as_names(effect_modifiers)
    covariates = with_modifiers(estimand, modifiers)
    arms = (control_value, treatment_value)
    guarded = ESTIMATORS.get(method.removeprefix("dowhy."))
    groups = modifiers if guarded else ()  # DoWhy groups rows by a modifier's labels, and EconML needs numbers
    table, terms = estimand.identifier.read(estimand, data, covariates)
    prepared = prepare(table, covariates, groups, arms)
    labels = prepared.labels
    treatment, outcome, *adjusted = labels.values()

    if guarded:
        parameters |= parameters.pop("init_params", {})
        if not adjusted and not issubclass(guarded, private.EffectsByGroup | private.OwnInference):
            # The other five refuse an empty set, for which each of them is the difference of the arms' means.
            guarded = ESTIMATORS["linear_regression"]
        parameters["terms"] = relabelled(refine(table, covariates, terms), labels)
        method_name = f"{prefix}.{guarded.__module__}.{guarded.__name__}"
    basis = f"{estimand.basis}; estimated from {len(prepared.frame):,} complete rows"
    estimate = dowhy.CausalModel(prepared.frame, treatment, outcome, common_causes=adjusted).estimate_effect(
        IdentifiedEstimand(None, **adjustment_fields(treatment, outcome, adjusted, basis)),
        method_name,
        *prepared.arms,
        effect_modifiers=[labels[name] for name in modifiers if name in labels],
        method_params=parameters,
        **options,
    )
    estimate.prepared_data = prepared.frame
    check_overlap(estimate.estimator, prepared.frame, str(options.get("target_units", "ate")))
    return estimate


def check_parameters(parameters: dict[str, Any]) -> None:
    if "propensity_score_column" in parameters | parameters.get("init_params", {}):
        raise ValueError("Scores from propensity_score_column would bypass the adjustment set. Leave it out.")
    if parameters.get("fit_params", {}).get("exact_match_cols"):
        raise ValueError("DoWhy drops exact_match_cols from the set when it matches the controls. Leave it out.")


def check_overlap(estimator: Any, frame: pd.DataFrame, units: str) -> None:
    """Warn when many of the target's rows have a propensity score beyond all those of the other arm."""
    scorer = estimator.propensity_score_model if isinstance(estimator, DoublyRobust) else estimator
    if not isinstance(scorer, PropensityScoreEstimator):
        return
    scores, treated = scorer.predict_proba(frame)[:, 1], frame[estimator.pair[0]].to_numpy(bool)
    target, sampling = {"att": treated, "atc": ~treated}.get(units, treated | True), Sampling.plain(len(frame))
    share = max(beyond(scores, ~treated, target, sampling)[1], beyond(-scores, treated, target, sampling)[1])
    if share > MOST_UNMATCHED:
        warnings.warn(
            f"{share:.0%} of the target's rows resemble no row of the other arm, so this estimate is unreliable. "
            "Restrict the data to comparable rows, or estimate for the smaller arm with target_units='att' or 'atc'.",
            AdjplugWarning,
            stacklevel=4,
        )


def with_modifiers(estimand: Estimand, modifiers: tuple) -> tuple:
    """The set and the effect modifiers. An estimator conditions on both, so together they must be a valid set."""
    added = tuple(name for name in modifiers if name not in estimand.adjustment_set)
    if added and not estimand.identifier.stays_valid(estimand, added):
        raise NotIdentifiedError(
            f"Adjusting for the effect modifiers {listing(added)} as well is not known to be safe. Choose modifiers "
            f"from the adjustment set ({listing(estimand.adjustment_set) or 'empty'}), pass effect_modifiers=[], or "
            "identify again with them in it: by require= in FAS, or in LDP by pretreatment= with "
            "assume_no_hidden_confounders=True."
        )
    return estimand.adjustment_set + added


def refute_estimate(estimate: CausalEstimate, method_name: str, show_progress_bar: bool = False, **options: Any) -> Any:
    """Refute as `dowhy.CausalModel.refute_estimate` does, on the rows and columns that gave the estimate."""
    data, estimand = estimate.prepared_data.copy(), estimate.target_estimand
    (treatment,) = estimand.treatment_variable
    if data[treatment].dtype.kind == "f":
        options.setdefault("placebo_type", "permute")  # DoWhy's default placebo for a dose is all zeros
    elif method_name == "dummy_outcome_refuter":
        data = data.astype({treatment: bool})  # the only type that it can split into arms
    if isinstance(options.get("random_state"), int):  # DoWhy would draw the same subset in every simulation
        options["random_state"] = np.random.RandomState(options["random_state"])
    refuter = refuter_class(method_name)(data, identified_estimand=estimand, estimate=estimate, **options)
    return refuter.refute_estimate(show_progress_bar)
