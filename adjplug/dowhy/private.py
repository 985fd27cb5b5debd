"""Every use of DoWhy's private members, under public names. Check this file when DoWhy changes."""

from operator import attrgetter
from typing import Any

import pandas as pd
from dowhy.causal_estimator import CausalEstimate, CausalEstimator

estimand_of = attrgetter("_target_estimand")
arms_of = attrgetter("_control_value", "_treatment_value")
rows_of = attrgetter("_data")  # of a model, or those that an estimate's bootstrap resamples
pair_of = attrgetter("_treatment", "_outcome")
estimand_type_of = attrgetter("_estimand_type")
modifiers_of = attrgetter("_effect_modifiers")


def common_causes_of(model: Any) -> list:
    return getattr(model, "_common_causes", [])


def set_data(model: Any, data: pd.DataFrame, common_causes: list) -> None:
    model._data, model._common_causes = data, common_causes


def remember(model: Any, method_name: str, estimate: CausalEstimate) -> None:
    model._estimator_cache[method_name] = estimate.estimator


def set_up(estimator: CausalEstimator, estimand: Any, encoders: Any) -> None:
    estimator._target_estimand, estimator._encoders = estimand, encoders


def without_modifiers(estimator: Any) -> Any:
    """Refuters ask a fitted estimator for its modifiers."""
    estimator._effect_modifier_names = []
    return estimator


class EffectsByGroup(CausalEstimator):
    def _estimate_conditional_effects(self, data: pd.DataFrame, _: Any, **options: Any) -> pd.Series:
        """DoWhy's own would forget which doses are compared, and fail on labels in pandas 3."""

        def effect(group: pd.DataFrame) -> float:
            control, treated = (self.do(arm, data.loc[group.index]) for arm in arms_of(self))
            return treated - control

        return super()._estimate_conditional_effects(data, effect, **options)


class ExactStrata(CausalEstimator):
    def _get_strata(self, data: pd.DataFrame, num_strata: float, clipping_threshold: int) -> pd.DataFrame:
        """With few distinct scores each is a stratum. DoWhy's search would coarsen until it merged unlike rows."""
        if self.num_strata == "auto" and data[self.propensity_score_column].nunique() <= 20:
            num_strata = len(data)
        return super()._get_strata(data, num_strata, clipping_threshold)


class OwnInference(CausalEstimator):
    """For an estimator that keeps an `Effect`, and so needs no bootstrap."""

    def _estimate_confidence_intervals(self, confidence_level: float, **_: Any) -> tuple[float, float]:
        return self.effect.interval(confidence_level)

    def _estimate_std_error(self, *_: Any, **__: Any) -> float:
        return self.effect.standard_error

    def _test_significance(self, *_: Any, **__: Any) -> dict[str, float]:
        return {"p_value": self.effect.p_value}
