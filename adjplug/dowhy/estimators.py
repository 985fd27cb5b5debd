"""DoWhy's seven backdoor estimators, each guarded against the ways it can go wrong in silence.

The guards live in the estimators because refuters and bootstrap intervals refit a copy of the estimator, and so get
them too.
"""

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

from adjplug.data import Terms, read_table
from adjplug.dowhy import private
from adjplug.dowhy.features import TermEncoders
from adjplug.dowhy.frame import SCRATCH_COLUMNS
from adjplug.effects.estimation import Request, estimate

TINY = 1e-12
TARGET_OF_UNITS = {"ate": "all", "att": "treated", "atc": "untreated", "overlap": "overlap"}


class Guarded(CausalEstimator):
    """Works on its own copy of each frame, so it neither writes into the caller's nor reuses an earlier score."""

    def __init__(self, identified_estimand: Any, *, terms: Terms | None = None, **options: Any) -> None:
        super().__init__(identified_estimand, **options)
        self.terms = terms or Terms()
        private.set_up(self, identified_estimand, TermEncoders(self.terms))

    def fit(self, data: pd.DataFrame, *args: Any, **kwargs: Any) -> Self:
        return super().fit(self.own_copy(data), *args, **kwargs)

    def estimate_effect(self, data: pd.DataFrame, *args: Any, **kwargs: Any) -> CausalEstimate:
        return super().estimate_effect(self.own_copy(data), *args, **kwargs)

    def own_copy(self, data: pd.DataFrame) -> pd.DataFrame:
        # Features are indexed from 0, and DoWhy's distance matching joins them to the frame by index.
        return data.drop(columns=[name for name in data if name in SCRATCH_COLUMNS]).reset_index(drop=True)

    def construct_symbolic_estimator(self, estimand: Any) -> str:
        shapes = [*(f"+curve({name})" for name in self.terms.curved), *(f"+{a}*{b}" for a, b in self.terms.products)]
        return super().construct_symbolic_estimator(estimand) + "".join(shapes)

    @property
    def pair(self) -> tuple[str, str]:
        return private.estimand_of(self).treatment_variable[0], private.estimand_of(self).outcome_variable[0]


class CrossFitted(private.OwnInference):
    """`result.effect` as a DoWhy estimator. It takes the learners `outcome_model` and `exposure_model`."""

    def __init__(self, identified_estimand: Any, *, terms: Terms | None = None, **options: Any) -> None:
        super().__init__(identified_estimand, **options)
        self.terms = terms or Terms()
        self.learners: dict[str, Any] = {name: options.get(name) for name in ("outcome_model", "exposure_model")}

    def fit(self, data: pd.DataFrame, effect_modifier_names: Any = None) -> Self:
        if effect_modifier_names:
            raise ValueError("This estimator gives one average effect. Pass effect_modifiers=[], or use a regression.")
        return private.without_modifiers(self)

    def estimate_effect(
        self, data: pd.DataFrame, treatment_value: Any = 1, control_value: Any = 0, target_units: Any = "ate", **_: Any
    ) -> CausalEstimate:
        self.update_input(treatment_value, control_value, target_units)
        estimand = private.estimand_of(self)
        (x,), (y,), members = estimand.treatment_variable, estimand.outcome_variable, estimand.get_adjustment_set()
        kinds: dict = {name: "categories" if data[name].dtype.kind == "O" else "numbers" for name in members}
        kinds |= {x: "numbers"} if data[x].dtype.kind == "f" else {}
        table = read_table(data[[x, y, *members]], x, y, declared=members, kinds=kinds, progress=False)
        target = TARGET_OF_UNITS.get(str(target_units or "ate"), str(target_units))
        request = Request(target=target, arm=treatment_value, reference=control_value, **self.learners)
        self.effect = estimate(table, members, self.terms, request)
        found = CausalEstimate(
            data, [x], [y], self.effect.estimate, estimand, self.effect, control_value, treatment_value
        )
        found.add_estimator(self)
        return found


class TieAveraging(Guarded):
    """Matches a row to all its equally near neighbours. DoWhy would match all rows of a kind to the same one."""

    def estimate_effect(self, data: pd.DataFrame, *args: Any, **kwargs: Any) -> CausalEstimate:
        treatment, outcome = self.pair
        alike = data.groupby([treatment, *private.estimand_of(self).get_adjustment_set()], observed=True)
        averaged = data.copy()
        averaged[outcome] = alike[outcome].transform("mean").to_numpy()
        found = super().estimate_effect(averaged, *args, **kwargs)
        private.rows_of(found)[outcome] = data[outcome].to_numpy()  # bootstrap intervals resample this frame
        return found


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
            share, units = data[self.pair[0]].mean(), str(kwargs.get("target_units"))
            self.min_ps_score: float = TINY if units == "att" else self.margin * min(1, 2 * share)
            self.max_ps_score = 1 - (TINY if units == "atc" else self.margin * min(1, 2 * (1 - share)))
        return super().estimate_effect(data, *args, **kwargs)


class LinearRegression(Guarded, private.EffectsByGroup, LinearRegressionEstimator):
    pass


class GeneralizedLinearModel(Guarded, private.EffectsByGroup, GeneralizedLinearModelEstimator):
    pass


class PropensityScoreWeighting(RelativeClipping, PropensityScoreWeightingEstimator):
    pass


class PropensityScoreMatching(TieAveraging, PropensityScoreMatchingEstimator):
    pass


class DistanceMatching(TieAveraging, DistanceMatchingEstimator):
    pass


class PropensityScoreStratification(Guarded, private.ExactStrata, PropensityScoreStratificationEstimator):
    pass


class DoublyRobust(RelativeClipping, DoublyRobustEstimator):
    def fit(self, data: pd.DataFrame, *args: Any, **kwargs: Any) -> Self:
        for part in (self.regression_model, self.propensity_score_model):
            # A refuter replaces the estimand of the whole, and DoWhy leaves the old one in the two parts.
            private.set_up(part, private.estimand_of(self), TermEncoders(self.terms))
        return super().fit(data, *args, **kwargs)


ESTIMATORS = {
    "adjplug": CrossFitted,
    "linear_regression": LinearRegression,
    "generalized_linear_model": GeneralizedLinearModel,
    "propensity_score_weighting": PropensityScoreWeighting,
    "propensity_score_matching": PropensityScoreMatching,
    "propensity_score_stratification": PropensityScoreStratification,
    "distance_matching": DistanceMatching,
    "doubly_robust": DoublyRobust,
}
