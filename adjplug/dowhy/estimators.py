"""DoWhy's seven backdoor estimators, each guarded against the ways it can go wrong in silence.

The guards live in the estimators because refuters and bootstrap intervals refit a copy of the estimator, and so get
them too.
"""

from typing import Any, Self

import numpy as np
import pandas as pd
import statsmodels.api as sm
from dowhy.causal_estimator import CausalEstimate
from dowhy.causal_estimators.distance_matching_estimator import DistanceMatchingEstimator
from dowhy.causal_estimators.doubly_robust_estimator import DoublyRobustEstimator
from dowhy.causal_estimators.generalized_linear_model_estimator import GeneralizedLinearModelEstimator
from dowhy.causal_estimators.linear_regression_estimator import LinearRegressionEstimator
from dowhy.causal_estimators.propensity_score_matching_estimator import PropensityScoreMatchingEstimator
from dowhy.causal_estimators.propensity_score_stratification_estimator import PropensityScoreStratificationEstimator
from dowhy.causal_estimators.propensity_score_weighting_estimator import PropensityScoreWeightingEstimator
from scipy.special import ndtri, stdtr, stdtrit
from sklearn.utils.validation import has_fit_parameter

from adjplug.data import Terms
from adjplug.data.sampling import sums_by
from adjplug.dowhy import private
from adjplug.dowhy.crossfit import NO_DOUBT, CrossFitted
from adjplug.dowhy.designs import freedom_of, resampled, sampling_of
from adjplug.dowhy.estimand import pair_in
from adjplug.dowhy.features import TermEncoders
from adjplug.dowhy.frame import (
    ROW_WEIGHT,
    SCRATCH_COLUMNS,
    STRATUM,
    UNIT,
    check_private,
    repeated,
    target_weights,
    weights_of,
)
from adjplug.effects.measures import tails
from adjplug.effects.reference import Doubt
from adjplug.errors import DataError
from adjplug.seeding import global_seed

MOST_EXACT_STRATA = 20


class Guarded(private.OwnBootstrap):
    """Works on its own copy of each frame, so it neither writes into the caller's nor reuses an earlier score.

    Its interval and its test both rest on the standard error, and allow for the `doubt` about the set.
    """

    copies = 4  # of the average row, where repeats stand in for weights; 0 if the estimator takes weights

    def __init__(
        self,
        identified_estimand: Any,
        *,
        terms: Terms | None = None,
        doubt: Doubt | None = None,
        needs: tuple[str, ...] = (),
        **options: Any,
    ) -> None:
        if "num_null_simulations" in options:
            options.setdefault("num_simulations", options["num_null_simulations"])
        super().__init__(identified_estimand, **options)
        # DoWhy's number is the set's own, so its interval must hold the set's own.
        self.terms, self.doubt = terms or Terms(), Doubt(*(doubt or NO_DOUBT)[:-1], keeps_own=True)
        self.encoders, self.needs = TermEncoders(self.terms), needs
        private.set_up(self, identified_estimand, self.encoders)

    def fit(self, data: pd.DataFrame, *args: Any, **kwargs: Any) -> Self:
        check_private(data, self.needs)
        return super().fit(self.own_copy(data), *args, **kwargs)

    def estimate_effect(self, data: pd.DataFrame, *args: Any, **kwargs: Any) -> CausalEstimate:
        found = super().estimate_effect(rows := self.own_copy(data), *args, **kwargs)
        # A bootstrap must resample the real rows and outcomes.
        outcome = self.pair[1]
        private.set_rows(found, data if ROW_WEIGHT in data else rows.assign(**{outcome: data[outcome].to_numpy()}))
        return found

    def own_copy(self, data: pd.DataFrame) -> pd.DataFrame:
        rows = repeated(data, self.pair, self.copies) if self.copies else data
        # Features are indexed from 0, and DoWhy's distance matching joins them to the frame by index.
        return rows.drop(columns=[name for name in data if name in SCRATCH_COLUMNS]).reset_index(drop=True)

    def own_bootstrap(self, data: pd.DataFrame, count: int) -> np.ndarray | None:
        """DoWhy's own draws rows, as if a cluster's were independent."""
        if UNIT not in data:
            return None
        rng, estimand = np.random.default_rng(0), private.estimand_of(self)
        return np.array([private.refit(self, estimand, resampled(data, self.pair[0], rng)) for _ in range(count)])

    def estimate_std_error(self, data: pd.DataFrame, method: Any = None, **options: Any) -> Any:
        with global_seed(0):
            return super().estimate_std_error(data, method, **options)

    def estimate_confidence_intervals(
        self, data: pd.DataFrame, estimate_value: float, confidence_level: Any = None, method: Any = None, **kwargs: Any
    ) -> Any:
        error, ends = self.estimate_std_error(data, method, **kwargs), tails(confidence_level or self.confidence_level)
        for_few_rows = stdtrit(freedom_of(data, self.pair[0]), ends[1]) / ndtri(ends[1])
        interval = self.doubt.interval(estimate_value, np.asarray(error).item() * for_few_rows, ends)
        return interval[None] if np.ndim(error) else tuple(interval.tolist())  # in DoWhy's shapes

    def test_significance(self, data: pd.DataFrame, estimate_value: float, method: Any = None, **options: Any) -> dict:
        """DoWhy's own would test one coefficient, or shuffle the outcome and forget which doses are compared."""
        options.setdefault("num_simulations", options.pop("num_null_simulations", None))
        error = self.estimate_std_error(data, method or private.test_method_of(self) or None, **options)
        spread = np.asarray(error).item()
        if UNIT in data and spread and estimate_value:  # the normal error that gives Student's p-value
            tail = stdtr(freedom_of(data, self.pair[0]), -abs(estimate_value) / spread)
            spread = abs(estimate_value) / -ndtri(max(tail, 1e-300))
        p_value = self.doubt.p_value(estimate_value, spread)
        return {"p_value": np.array([p_value]) if np.ndim(error) else p_value}

    def construct_symbolic_estimator(self, estimand: Any) -> str:
        shapes = [*(f"+curve({name})" for name in self.terms.curved), *(f"+{a}*{b}" for a, b in self.terms.products)]
        return super().construct_symbolic_estimator(estimand) + "".join(shapes)

    @property
    def pair(self) -> tuple[str, str]:
        return pair_in(private.estimand_of(self))


class Averaging(Guarded, private.RegressionSteps):
    """A regression whose effect may change with the modifiers, and is averaged over the rows of the target, `units`."""

    copies = 0

    def __init__(self, identified_estimand: Any, *, units: Any = "ate", **options: Any) -> None:
        super().__init__(identified_estimand, **options)
        self.units = units

    def fit(self, data: pd.DataFrame, effect_modifier_names: Any = None) -> Self:
        self.centres: np.ndarray | None = None
        self.modifiers = {*self.terms.modifiers, *(effect_modifier_names or ())}
        return super().fit(data, effect_modifier_names)

    def estimate_effect(
        self, data: pd.DataFrame, treatment_value: Any = 1, control_value: Any = 0, target_units: Any = None, **kw: Any
    ) -> CausalEstimate:
        if target_units not in (None, self.units):
            self.units = target_units
            self.fit(data, private.modifier_names_of(self))
        return super().estimate_effect(data, treatment_value, control_value, self.units, **kw)

    def target(self, data: pd.DataFrame) -> np.ndarray:
        return target_weights(data, self.pair[0], self.units)

    def lines(self, data: pd.DataFrame) -> np.ndarray:
        """The modifiers' features, centred on the target so that the treatment's own coefficient is its effect."""
        names = [name for name in private.estimand_of(self).get_adjustment_set() if name in self.modifiers]
        blocks = self.encoders.blocks(data[names], raw=True)
        own = (blocks[name,][: 1 if name in self.terms.curved else None] for name in names)
        lines = np.vstack([np.empty((0, len(data))), *own]).T
        if self.centres is None:
            self.centres = np.average(lines, axis=0, weights=self.target(data)) if names else np.empty(0)
        return lines - self.centres

    def exposure_products(self, data: pd.DataFrame) -> np.ndarray:
        return data[[self.pair[0]]].to_numpy(float) * self.lines(data)

    def construct_symbolic_estimator(self, estimand: Any) -> str:
        shown = (name for name in self.terms.modifiers if name not in private.modifier_names_of(self))
        return super().construct_symbolic_estimator(estimand) + "".join(f"+{self.pair[0]}*{name}" for name in shown)


class LinearRegression(Averaging, LinearRegressionEstimator):
    """The column of clusters, if it is `absorbed`, gets no indicators. Taking out each one's means does the same."""

    def __init__(self, identified_estimand: Any, *, absorbed: str | None = None, **options: Any) -> None:
        super().__init__(identified_estimand, **options)
        self.encoders.absorbed = absorbed

    def unfitted(self, data: pd.DataFrame, features: np.ndarray) -> Any:
        outcomes, weights = data[self.pair[1]], weights_of(data)
        if self.encoders.absorbed is None:
            return sm.WLS(outcomes, features, weights)
        codes, labels = pd.factorize(data[self.encoders.absorbed])
        both = np.vstack([outcomes, features.T])
        means = sums_by(codes, both * weights, len(labels)) / np.bincount(codes, weights)
        means -= np.average(both, axis=1, weights=weights)[:, None]
        self.cluster_means, within = pd.DataFrame(means.T, labels), both - means[:, codes]
        return sm.WLS(pd.Series(within[0], name=outcomes.name), within[1:].T, weights)

    def interventional_outcomes(self, data: pd.DataFrame, treatment_value: Any) -> Any:
        outcomes = super().interventional_outcomes(data, treatment_value)
        if self.encoders.absorbed is None:
            return outcomes
        levels = self.cluster_means @ np.append(1, -self.model.params)
        return outcomes + levels.reindex(data[self.encoders.absorbed], fill_value=0.0).to_numpy()

    def estimate_std_error(self, data: pd.DataFrame, method: Any = None, **options: Any) -> Any:
        """A robust one, with the noise of averaging over a sample of the target."""
        if (method or private.interval_method_of(self)) == "bootstrap":
            return super().estimate_std_error(data, "bootstrap", **options)
        lines, target, slopes = self.lines(data), self.target(data), self.model.params.to_numpy()
        spread = target / target.sum() * (lines @ slopes[len(slopes) - lines.shape[1] :])
        if STRATUM in data:
            pull = self.model.model.exog @ np.asarray(self.model.normalized_cov_params)[1]
            influence = len(data) * (pull * np.asarray(self.model.resid) + spread / weights_of(data))
            variance = sampling_of(data).covariance(influence[None]).item()
        else:
            variance = self.model.cov_HC1[1, 1] + spread @ spread
        return np.abs(np.diff(private.arms_of(self))) * np.sqrt(variance)


class GeneralizedLinearModel(Averaging, GeneralizedLinearModelEstimator):
    def unfitted(self, data: pd.DataFrame, features: np.ndarray) -> Any:
        return sm.GLM(data[self.pair[1]], features, self.family, var_weights=weights_of(data))


class TieAveraging(Guarded):
    """Matches a row to all its equally near neighbours. DoWhy would match all rows of a kind to the same one."""

    def own_copy(self, data: pd.DataFrame) -> pd.DataFrame:
        rows, (treatment, outcome) = super().own_copy(data), self.pair
        alike = rows.groupby([treatment, *private.estimand_of(self).get_adjustment_set()], observed=True)
        return rows.assign(**{outcome: alike[outcome].transform("mean")})


class FadingClipping(Guarded):
    """Bounds the score ever less as the rows grow, and less for a rare arm. DoWhy's fixed bounds leave a bias."""

    def __init__(self, identified_estimand: Any, **options: Any) -> None:
        super().__init__(identified_estimand, **options)
        self.bounds_chosen = "min_ps_score" in options or "max_ps_score" in options

    def estimate_effect(self, data: pd.DataFrame, *args: Any, **kwargs: Any) -> CausalEstimate:
        if not self.bounds_chosen:
            share, units = data[self.pair[0]].mean(), kwargs.get("target_units")
            bound = 5 * min(share, 1 - share) / (np.sqrt(len(data)) * np.log(len(data)))
            # An effect on the treated never divides by a low score, nor one on the controls by a high one.
            self.min_ps_score = 1e-12 if units == "att" else bound
            self.max_ps_score = 1 - (1e-12 if units == "atc" else bound)
        return super().estimate_effect(data, *args, **kwargs)


class PropensityScoreWeighting(FadingClipping, PropensityScoreWeightingEstimator):
    """Takes the rows' weights exactly, unless the user's model of the score cannot."""

    def fit(self, data: pd.DataFrame, *args: Any, **kwargs: Any) -> Self:
        model = self.propensity_score_model
        self.copies = 0 if model is None or has_fit_parameter(model, "sample_weight") else Guarded.copies
        super().fit(data, *args, **kwargs)
        if ROW_WEIGHT in data and not self.copies:
            self.propensity_score_model.fit(
                private.features_of(self), data[self.pair[0]], sample_weight=weights_of(data)
            )
        return self

    def estimate_effect(self, data: pd.DataFrame, *args: Any, **kwargs: Any) -> CausalEstimate:
        found = super().estimate_effect(data, *args, **kwargs)
        if ROW_WEIGHT in data and not self.copies:
            scores, (x, y) = found.propensity_scores.to_numpy(), (data[name].to_numpy() for name in self.pair)
            weights = weights_of(data) * {"att": scores, "atc": 1 - scores}.get(private.units_of(self), 1)
            found.value = np.average(y, weights=weights * x / scores) - np.average(
                y, weights=weights * (1 - x) / (1 - scores)
            )
        return found


class PropensityScoreMatching(TieAveraging, PropensityScoreMatchingEstimator):
    pass


class DistanceMatching(TieAveraging, DistanceMatchingEstimator):
    pass


class PropensityScoreStratification(Guarded, private.OwnStrata, PropensityScoreStratificationEstimator):
    """A stratum with too few rows of an arm joins the next. DoWhy would drop it, and so change the target."""

    def __init__(
        self, identified_estimand: Any, *, num_strata: Any = "auto", clipping_threshold: int = 4, **options: Any
    ) -> None:
        self.finest = num_strata == "auto"
        options |= {"num_strata": None if self.finest else num_strata, "clipping_threshold": clipping_threshold}
        super().__init__(identified_estimand, **options)

    def with_strata(self, data: pd.DataFrame) -> pd.DataFrame:
        scores, (treated, outcome) = data[self.propensity_score_column], (data[name] for name in self.pair)
        cells = pd.factorize(scores if self.finest else (scores.rank(pct=True) * self.num_strata).round(), True)[0]
        too_few = 0 if self.finest and cells.max() < MOST_EXACT_STRATA else self.clipping_threshold
        strata, closed, ones, zeros = [], 0, 0, 0
        for more_ones, more_zeros in zip(np.bincount(cells, treated), np.bincount(cells, 1 - treated), strict=True):
            strata.append(closed)
            ones, zeros = ones + more_ones, zeros + more_zeros
            if min(ones, zeros) > too_few:
                closed, ones, zeros = closed + 1, 0, 0
        if closed < min(2, len(strata)):
            raise DataError("The arms share too few rows for two strata. Lower clipping_threshold, or use weighting.")
        data["strata"], data["dbar"] = np.minimum(strata, closed - 1)[cells], 1 - treated
        data["d_y"], data["dbar_y"] = treated * outcome, (1 - treated) * outcome
        return data


class DoublyRobust(FadingClipping, DoublyRobustEstimator):
    def fit(self, data: pd.DataFrame, *args: Any, **kwargs: Any) -> Self:
        for part in (self.regression_model, self.propensity_score_model):
            # A refuter replaces the estimand of the whole, and DoWhy leaves the old one in the two parts.
            private.set_up(part, private.estimand_of(self), TermEncoders(self.terms))
        return super().fit(data, *args, **kwargs)


ESTIMATORS: dict[str, type] = {
    "adjplug": CrossFitted,
    "linear_regression": LinearRegression,
    "generalized_linear_model": GeneralizedLinearModel,
    "propensity_score_weighting": PropensityScoreWeighting,
    "propensity_score_matching": PropensityScoreMatching,
    "propensity_score_stratification": PropensityScoreStratification,
    "distance_matching": DistanceMatching,
    "doubly_robust": DoublyRobust,
}
