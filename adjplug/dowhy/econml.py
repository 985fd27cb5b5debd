"""EconML's estimators, on the set's terms and for the target that was asked for."""

from copy import copy
from typing import Any, Self

import numpy as np
import pandas as pd
from dowhy.causal_estimator import CausalEstimate
from dowhy.causal_estimators.econml import Econml
from scipy.special import ndtri
from sklearn.utils.validation import has_fit_parameter

from adjplug.data import listing
from adjplug.dowhy import private
from adjplug.dowhy.crossfit import NO_DOUBT
from adjplug.dowhy.estimators import Guarded
from adjplug.dowhy.frame import ROW_WEIGHT, target_weights, weights_of
from adjplug.effects.measures import tails
from adjplug.errors import DataError


class GuardedEconml(Guarded, Econml):
    def __init__(self, identified_estimand: Any, **options: Any) -> None:
        options.setdefault("init_params", {})
        super().__init__(identified_estimand, **options)
        self.encoders.raw_modifiers = True
        self.copies = int(not has_fit_parameter(self.estimator, "sample_weight"))

    def fit(self, data: pd.DataFrame, effect_modifier_names: Any = None, **options: Any) -> Self:
        modifiers = list(dict.fromkeys([*(effect_modifier_names or ()), *self.terms.modifiers]))
        weights = {"sample_weight": weights_of(data)} if ROW_WEIGHT in data and not self.copies else {}
        super().fit(data, modifiers, **options, **weights)
        private.set_fit_options(self, options)  # refuters pass them again, with other rows
        return self

    def estimate_effect(
        self, data: pd.DataFrame, treatment_value: Any = 1, control_value: Any = 0, target_units: Any = "ate", **_: Any
    ) -> CausalEstimate:
        """DoWhy's own would give the average over all rows for "att" and "atc"."""
        if isinstance(target_units, pd.DataFrame):
            self.target_rows, weights = target_units, np.ones(len(target_units))
        else:
            weights = target_weights(data, self.pair[0], target_units)
            self.target_rows, weights = data[weights > 0], weights[weights > 0]
        if absent := [name for name in private.modifier_names_of(self) if name not in self.target_rows]:
            raise DataError(f"The fitted effect changes with {listing(absent)}. Add that to the frame in target_units.")
        found = super().estimate_effect(data, treatment_value, control_value, self.target_rows)
        if private.modifier_names_of(self):
            found.value = np.average(found.cate_estimates.ravel(), weights=weights)
        else:
            self.target_rows = None
        self.update_input(np.ravel(treatment_value).tolist(), control_value, target_units)
        return found

    def apply_multitreatment(self, df: pd.DataFrame | None, *args: Any, **kwargs: Any) -> np.ndarray:
        features = None if df is None else self.encoders.encode(df, "effect_modifiers")
        return super().apply_multitreatment(features, *args, **kwargs)

    def effect_interval(self, df: pd.DataFrame | None, *args: Any, **kwargs: Any) -> np.ndarray:
        """EconML's interval for each row, widened by the doubt about the set."""
        own, ends = super().effect_interval(df, *args, **kwargs), tails(self.confidence_level)
        errors = (own[1] - own[0]) / 2 / ndtri(ends[1])
        grid = np.quantile(errors, np.linspace(0, 1, 11))
        added = [self.doubt.interval(0, error, ends) - NO_DOUBT.interval(0, error, ends) for error in grid]
        return own + [np.interp(errors, grid, end) for end in np.transpose(added)]

    def estimate_confidence_intervals(
        self, data: pd.DataFrame, estimate_value: float, confidence_level: Any = None, method: Any = None, **kwargs: Any
    ) -> Any:
        if (method or private.interval_method_of(self)) == "bootstrap":
            return super().estimate_confidence_intervals(data, estimate_value, confidence_level, "bootstrap", **kwargs)
        at_level = copy(self)
        at_level.confidence_level = confidence_level or self.confidence_level
        return at_level.effect_interval(self.target_rows)
