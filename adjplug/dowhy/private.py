"""Every use of DoWhy's private members, under public names. Check this file when DoWhy changes."""

from operator import attrgetter, methodcaller
from typing import Any

import numpy as np
import pandas as pd
from dowhy.causal_estimator import CausalEstimate, CausalEstimator

estimand_of = attrgetter("_target_estimand")
arms_of = attrgetter("_control_value", "_treatment_value")
rows_of = attrgetter("_data")  # of a model, or those that an estimate's bootstrap resamples
pair_of = attrgetter("_treatment", "_outcome")
estimand_type_of = attrgetter("_estimand_type")
unread_options_of = attrgetter("_other_variables")  # of a model
modifiers_of = attrgetter("_effect_modifiers")  # of a model
modifier_names_of = attrgetter("_effect_modifier_names")  # of a fitted estimator
features_of = attrgetter("_observed_common_causes")
units_of = attrgetter("_target_units")
interval_method_of = attrgetter("_confidence_intervals")
test_method_of = attrgetter("_significance_test")
# Two of a FASResult, which are no part of its interface either.
usual_arms_of = methodcaller("_usual_arms", None, None)
combined_of = attrgetter("_combined")


def common_causes_of(model: Any) -> list:
    return getattr(model, "_common_causes", [])


def instruments_of(model: Any) -> list:
    return getattr(model, "_instruments", [])


def declare(model: Any, common_causes: list, instruments: list) -> None:
    """DoWhy ignores both when it is given a graph."""
    model._common_causes = common_causes or common_causes_of(model)
    model._instruments = instruments or instruments_of(model)


def set_rows(model_or_estimate: Any, data: pd.DataFrame) -> None:
    model_or_estimate._data = data


def set_fit_options(estimator: Any, options: dict) -> None:
    estimator._fit_params = options


def remember(model: Any, method_name: str, estimate: CausalEstimate) -> None:
    model._estimator_cache[method_name] = estimate.estimator


def set_up(estimator: CausalEstimator, estimand: Any, encoders: Any) -> None:
    estimator._target_estimand, estimator._encoders = estimand, encoders


def without_modifiers(estimator: Any) -> Any:
    """Refuters ask a fitted estimator for its modifiers."""
    estimator._effect_modifier_names = []
    return estimator


def refit(estimator: CausalEstimator, estimand: Any, data: pd.DataFrame) -> float:
    """What a copy of a fitted estimator gives on other rows."""
    twin = estimator.get_new_estimator_object(estimand, confidence_intervals=False)
    twin.fit(data, effect_modifier_names=modifier_names_of(estimator))
    control, treated = arms_of(estimator)
    return twin.estimate_effect(
        data, treatment_value=treated, control_value=control, target_units=units_of(estimator)
    ).value


class OwnBootstrap(CausalEstimator):
    """Takes the estimates of the subclass's `own_bootstrap`, unless that gives None."""

    def _generate_bootstrap_estimates(self, data: pd.DataFrame, count: int, share: float) -> Any:
        if (estimates := self.own_bootstrap(data, count)) is None:
            return super()._generate_bootstrap_estimates(data, count, share)
        return self.BootstrapEstimates(estimates, {"num_simulations": count, "sample_size_fraction": share})


class RegressionSteps(CausalEstimator):
    """Hands the steps of a regression to the subclass's `exposure_products`, `unfitted` and `target`."""

    def _build_features(self, data_df: pd.DataFrame) -> np.ndarray:
        return np.hstack([super()._build_features(data_df), self.exposure_products(data_df)])

    def _build_model(self, data: pd.DataFrame) -> tuple[np.ndarray, Any]:
        features = self._build_features(data)
        return features, self.unfitted(data, features).fit()

    def _do(self, treatment_val: Any, data_df: pd.DataFrame) -> float:
        outcomes, weights = self.interventional_outcomes(data_df, treatment_val), self.target(data_df)
        return np.average(outcomes, weights=weights) if weights.any() else np.nan

    def _estimate_conditional_effects(self, data: pd.DataFrame, _: Any, **options: Any) -> pd.Series:
        """DoWhy's own would forget which doses are compared, and fail on labels in pandas 3."""

        def effect(group: pd.DataFrame) -> float:
            control, treated = (self.do(arm, data.loc[group.index]) for arm in arms_of(self))
            return treated - control

        return super()._estimate_conditional_effects(data, effect, **options)


class OwnStrata(CausalEstimator):
    def _get_strata(self, data: pd.DataFrame, *_: Any) -> pd.DataFrame:
        return self.with_strata(data)
