"""DoWhy's seven backdoor estimators, each guarded against the ways it can go wrong in silence.

The guards live in the estimators because refuters and bootstrap intervals refit a copy of the estimator, and so get
them too.
"""

from collections.abc import Collection
from typing import Any, Self

import pandas as pd
from dowhy.causal_estimator import CausalEstimate, CausalEstimator
from dowhy.causal_estimators.distance_matching_estimator import DistanceMatchingEstimator
from dowhy.causal_estimators.doubly_robust_estimator import DoublyRobustEstimator
from dowhy.causal_estimators.generalized_linear_model_estimator import GeneralizedLinearModelEstimator
from dowhy.causal_estimators.linear_regression_estimator import LinearRegressionEstimator
from dowhy.causal_estimators.propensity_score_matching_estimator import PropensityScoreMatchingEstimator
from dowhy.causal_estimators.propensity_score_stratification_estimator import PropensityScoreStratificationEstimator
from dowhy.causal_estimators.propensity_score_weighting_estimator import PropensityScoreWeightingEstimator
from dowhy.causal_estimators.regression_estimator import RegressionEstimator
from dowhy.utils.encoding import Encoders

from adjplug.dowhy.frame import SCRATCH_COLUMNS

MOST_EXACT_STRATA = 20
TINY = 1e-12


class StandardisingEncoders(Encoders):
    """Standardises numeric covariates, and adds the squares of curved ones.

    DoWhy's propensity model is penalised and its matching is by distance, so both depend on the columns' units, and
    on which level of a category has no indicator. Only a regression needs such a level.
    """

    def __init__(self, estimator: CausalEstimator, curved: Collection[str]) -> None:
        self.curved = curved
        super().__init__(drop_first=isinstance(estimator, RegressionEstimator))

    def reset(self) -> None:
        super().reset()
        self.scales: dict[str, tuple[float, float]] = {}

    def encode(self, data: pd.DataFrame, encoder_name: str) -> pd.DataFrame:
        if encoder_name == "observed_common_causes":
            columns = dict(data.items())
            for name, column in data.select_dtypes(float).items():
                mean, sd = self.scales.setdefault(str(name), (column.mean(), column.std() or 1))
                columns[name] = (column - mean) / sd
                if name in self.curved:
                    columns[f"{name}^2"] = columns[name] ** 2
            data = pd.DataFrame(columns)
        return super().encode(data, encoder_name)


class Guarded(CausalEstimator):
    """Works on its own copy of each frame, so it neither writes into the caller's nor reuses an earlier score."""

    def __init__(self, identified_estimand: Any, *, curved: Collection[str] = (), **options: Any) -> None:
        super().__init__(identified_estimand, **options)
        self._encoders = StandardisingEncoders(self, curved)

    def fit(self, data: pd.DataFrame, *args: Any, **kwargs: Any) -> Self:
        return super().fit(self.own_copy(data), *args, **kwargs)

    def estimate_effect(self, data: pd.DataFrame, *args: Any, **kwargs: Any) -> CausalEstimate:
        return super().estimate_effect(self.own_copy(data), *args, **kwargs)

    def own_copy(self, data: pd.DataFrame) -> pd.DataFrame:
        # DoWhy's indicators are indexed from 0, and its distance matching joins them to the frame by index.
        return data.drop(columns=[name for name in data if name in SCRATCH_COLUMNS]).reset_index(drop=True)

    def construct_symbolic_estimator(self, estimand: Any) -> str:
        squares = "".join(f", and {name}^2" for name in self._encoders.curved)
        return super().construct_symbolic_estimator(estimand) + squares

    @property
    def treatment(self) -> str:
        return self._target_estimand.treatment_variable[0]


class Regression(Guarded):
    def _estimate_conditional_effects(self, data: pd.DataFrame, _: Any, **options: Any) -> pd.Series:
        """DoWhy's own would forget which doses are compared, and fail on labels in pandas 3."""

        def effect(group: pd.DataFrame) -> float:
            rows = data.loc[group.index]
            return self._do(self._treatment_value, rows) - self._do(self._control_value, rows)

        return super()._estimate_conditional_effects(data, effect, **options)


class TieAveraging(Guarded):
    """Matches a row to all its equally near neighbours. DoWhy would match all rows of a kind to the same one."""

    def estimate_effect(self, data: pd.DataFrame, *args: Any, **kwargs: Any) -> CausalEstimate:
        outcome = self._target_estimand.outcome_variable[0]
        alike = data.groupby([self.treatment, *self._target_estimand.get_adjustment_set()], observed=True)
        averaged = data.copy()
        averaged[outcome] = alike[outcome].transform("mean").to_numpy()
        estimate = super().estimate_effect(averaged, *args, **kwargs)
        estimate._data[outcome] = data[outcome].to_numpy()  # bootstrap intervals resample this frame
        return estimate


class RelativeClipping(Guarded):
    """Scales DoWhy's default bounds on the score to the treated share.

    The defaults suit arms of equal size. With a rare treatment they clip nearly every score, and nothing is adjusted.
    """

    def __init__(self, identified_estimand: Any, **options: Any) -> None:
        super().__init__(identified_estimand, **options)
        chosen = "min_ps_score" in options or "max_ps_score" in options
        self.margin = None if chosen else self.min_ps_score

    def estimate_effect(self, data: pd.DataFrame, *args: Any, **kwargs: Any) -> CausalEstimate:
        if self.margin is not None:
            # An effect on the treated never divides by a low score, nor one on the controls by a high one.
            share, units = data[self.treatment].mean(), str(kwargs.get("target_units"))
            self.min_ps_score: float = TINY if units == "att" else self.margin * min(1, 2 * share)
            self.max_ps_score = 1 - (TINY if units == "atc" else self.margin * min(1, 2 * (1 - share)))
        return super().estimate_effect(data, *args, **kwargs)


class LinearRegression(Regression, LinearRegressionEstimator):
    pass


class GeneralizedLinearModel(Regression, GeneralizedLinearModelEstimator):
    pass


class PropensityScoreWeighting(RelativeClipping, PropensityScoreWeightingEstimator):
    pass


class PropensityScoreMatching(TieAveraging, PropensityScoreMatchingEstimator):
    pass


class DistanceMatching(TieAveraging, DistanceMatchingEstimator):
    pass


class PropensityScoreStratification(Guarded, PropensityScoreStratificationEstimator):
    def _get_strata(self, data: pd.DataFrame, num_strata: float, clipping_threshold: int) -> pd.DataFrame:
        """With few distinct scores each is a stratum. DoWhy's search would coarsen until it merged unlike rows."""
        if self.num_strata == "auto" and data[self.propensity_score_column].nunique() <= MOST_EXACT_STRATA:
            num_strata = len(data)
        return super()._get_strata(data, num_strata, clipping_threshold)


class DoublyRobust(RelativeClipping, DoublyRobustEstimator):
    def fit(self, data: pd.DataFrame, *args: Any, **kwargs: Any) -> Self:
        for part in (self.regression_model, self.propensity_score_model):
            # A refuter replaces the estimand of the whole, and DoWhy leaves the old one in the two parts.
            part._target_estimand = self._target_estimand
            part._encoders = StandardisingEncoders(part, self._encoders.curved)
        return super().fit(data, *args, **kwargs)


ESTIMATORS = {
    "linear_regression": LinearRegression,
    "generalized_linear_model": GeneralizedLinearModel,
    "propensity_score_weighting": PropensityScoreWeighting,
    "propensity_score_matching": PropensityScoreMatching,
    "propensity_score_stratification": PropensityScoreStratification,
    "distance_matching": DistanceMatching,
    "doubly_robust": DoublyRobust,
}
