"""What a hidden confounder would have to be like to explain an effect away."""

from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from adjplug.data import Name
from adjplug.effects.effect import Effect
from adjplug.effects.measures import read_measure, rounded
from adjplug.effects.summaries.strengths import Strengths
from adjplug.errors import DataError
from adjplug.writeup import thresholds

LEAST_RISK = 1e-9  # a doubly robust risk can fall just below zero
NO_EVENTS = 0.1  # a risk that expects fewer events in all the rows is what the models make of none


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Sensitivity:
    """What `effect.sensitivity()` returns.

    Attributes
    ----------
    e_value, e_value_interval : float
        The risk ratio that a hidden confounder would need with both the exposure and the outcome, beyond the set, to
        explain away the estimate, or to bring the interval to no effect. 1 if it is there already.
    robustness_value, robustness_value_interval : float
        The share of the remaining variance of both that it would have to explain, for the same two ends.
    benchmarks : DataFrame
        For a hidden confounder that is `times` as strong as each member of the set, the strongest first: the shares
        that it would explain, its `bias`, and the `difference` that would be left.
    risk_ratio, conversion : float, str
        The estimate as a risk ratio, and how it was turned into one.
    difference : float
        The estimate as a difference of risks or means, which is the scale of the robustness value.
    """

    e_value: float
    e_value_interval: float
    robustness_value: float
    robustness_value_interval: float
    benchmarks: pd.DataFrame
    times: float
    risk_ratio: float
    conversion: str
    difference: float
    nearest_end: float  # of the difference's interval, to zero; zero if the interval holds that
    reach: float  # the bias is at most this times sqrt(R2y R2x / (1 - R2x))
    exposure: Name
    outcome: str

    def to_frame(self) -> pd.DataFrame:
        """Both values, for the estimate and for the interval."""
        values = {
            "e_value": [self.e_value, self.e_value_interval],
            "robustness_value": [self.robustness_value, self.robustness_value_interval],
        }
        return pd.DataFrame(values, pd.Index(["estimate", "interval"], name="to explain away"))

    def summary(self) -> str:
        """The same in a few plain sentences."""
        lines = [
            f"E-value {self.e_value:,.2f}: to explain the estimate away, a hidden confounder would need that risk "
            f"ratio with both {self.exposure} and {self.outcome}, beyond the set. {self.conversion}".strip(),
            f"Robustness value {share(self.robustness_value)}: or it would have to explain that much of the variance "
            "that the set leaves in both.",
            f"For the interval to reach no effect, {self.e_value_interval:,.2f} or "
            f"{share(self.robustness_value_interval)} would do."
            if self.nearest_end
            else "The interval includes no effect already.",
        ]
        possible = self.benchmarks.dropna()
        if len(possible):
            name, left = possible.index[0], possible["difference"].iloc[0]
            lines.append(
                f"One {self.as_strong} {name}, the strongest benchmark, could take the difference from "
                f"{rounded(self.difference)} to {rounded(left)}."
            )
        return "\n".join(lines)

    @property
    def as_strong(self) -> str:
        return "as strong as" if self.times == 1 else f"{self.times:g} times as strong as"

    def plot(self, **options: Any) -> Any:
        """Draw the contour plot; `adjplug.plots.plot_sensitivity` has the options."""
        from adjplug.plots import plot_sensitivity  # matplotlib loads only when asked for

        return plot_sensitivity(self, **options)

    def left(self, r2_exposure: Any, r2_outcome: Any) -> Any:
        """The difference that a confounder with these partial R2 would leave, at worst."""
        bias = thresholds.omitted_bias(r2_exposure, r2_outcome, self.reach)
        return self.difference - np.copysign(bias, self.difference)

    def __repr__(self) -> str:
        return self.summary()


def sensitivity(effect: Effect, times: float = 1.0) -> Sensitivity:
    if isinstance(times, bool) or not isinstance(times, Real) or not 0 < float(times) < np.inf:
        raise DataError(f"times must be a number above 0, such as 2 for twice as strong, not {times!r}.")
    strengths = effect.kept()["strengths"]
    null = float("ratio" in effect.measure)
    nearest = float(np.clip(null, effect.lower, effect.upper))
    difference, end = (as_difference(effect, strengths, one) for one in (effect.estimate, nearest))
    ratio, conversion = as_risk_ratio(effect, strengths, effect.estimate)
    if nearest == null:
        end, ratio_at_end = 0.0, 1.0
    elif effect.measure == "difference" and effect.means and counts_events(effect):
        ratio_at_end = at_limit(effect, reference_mean(effect, strengths), difference, end)
    else:
        ratio_at_end = as_risk_ratio(effect, strengths, nearest)[0]

    reach = strengths["reach"]
    r2_exposure, r2_outcome = thresholds.as_strong_as(*strengths["partial_r2"].T, times)
    bias = thresholds.omitted_bias(r2_exposure, r2_outcome, reach)
    benchmarks = pd.DataFrame(
        {
            "r2_exposure": r2_exposure,
            "r2_outcome": r2_outcome,
            "bias": bias,
            "difference": difference - np.copysign(bias, difference),
        },
        pd.Index(strengths["names"], dtype=object, name="column", tupleize_cols=False),
    )
    return Sensitivity(
        e_value=thresholds.e_value(ratio),
        e_value_interval=thresholds.e_value(ratio_at_end),
        robustness_value=thresholds.robustness_value(difference / reach),
        robustness_value_interval=thresholds.robustness_value(end / reach),
        benchmarks=benchmarks.sort_values("bias", ascending=False, kind="stable"),
        times=float(times),
        risk_ratio=ratio,
        conversion=conversion,
        difference=difference,
        nearest_end=end,
        reach=reach,
        exposure=effect.exposure,
        outcome=str(effect.outcome.name),
    )


def at_limit(effect: Effect, risk: float, difference: float, end: float) -> float:
    """The margin of a risk difference falls on the arms as their binomial variances do, with half an event added."""
    spread, risks = effect.kept()["spread"], np.array([risk, risk + difference]).clip(0, 1)
    sizes = np.fmin(spread["effective"], spread["people"])
    variances = (risks * (1 - risks) + 0.5 / sizes) / sizes
    margins, order = abs(difference - end) * np.sqrt(variances / variances.sum()), np.argsort(-risks)
    return max(thresholds.risk_ratio_at_limit(risks.max(), risks.min(), margins[order]), 1.0)


def reference_mean(effect: Effect, strengths: Strengths) -> float:
    mean = effect.means[effect.reference] if effect.means else strengths["mean"]
    return float(np.clip(mean, LEAST_RISK, 1 - LEAST_RISK)) if counts_events(effect) else mean


def counts_events(effect: Effect) -> bool:
    return effect.outcome.kind == "event" and effect.measure != "restricted_mean"


def as_difference(effect: Effect, strengths: Strengths, value: float) -> float:
    """What a value of the effect's measure adds to the reference's mean. Hazards are taken to be proportional."""
    if "ratio" not in effect.measure:
        return value
    mean, linked = np.array(reference_mean(effect, strengths)), np.log(value)
    measure = read_measure(effect.measure, has_risks=True, has_times=True)
    if not effect.means:
        return float(linked / measure.slope(mean))
    inverse: Any = {"ratio": np.exp, "odds_ratio": expit, "hazard_ratio": lambda z: -np.expm1(-np.exp(z))}
    return float(inverse[measure.name](measure.link(mean) + linked) - mean)


def as_risk_ratio(effect: Effect, strengths: Strengths, value: float) -> tuple[float, str]:
    """A value of the effect's measure as a risk ratio, and a sentence on how."""
    risk, mean = strengths["mean"], reference_mean(effect, strengths)
    if effect.measure == "ratio" and strengths["never_negative"]:
        return value, ""
    if effect.measure in ("odds_ratio", "hazard_ratio"):
        convert = thresholds.risk_ratio_of_odds if effect.measure == "odds_ratio" else thresholds.risk_ratio_of_hazards
        ratio, measure = convert(value, risk), effect.measure.replace("_", " ")
        if risk < thresholds.RARE_RISK:
            return ratio, f"The event is rare, so the {measure} is read as a risk ratio."
        return ratio, f"The event is common, so the {measure} is read as a risk ratio of about {ratio:.2f}."
    if counts_events(effect):
        if effect.means and min(mean, mean + value) * effect.rows_used < NO_EVENTS:
            return np.inf if value > 0 else 0.0, "One arm has no risk at all, so no finite value will do."
        ratio = (mean + value) / mean if effect.means else float(np.exp(np.clip(value / mean, -99, 99)))
        return ratio, f"The difference is a risk ratio of {ratio:,.2f}."
    deviations = as_difference(effect, strengths, value) / strengths["deviation"]
    ratio = thresholds.risk_ratio_of_means(deviations)
    return ratio, f"The effect, {rounded(deviations, 2)} standard deviations, is read as a risk ratio of {ratio:,.2f}."


def share(value: float) -> str:
    return f"{value:.1%}" if value >= 0.001 or not value else "under 0.1%"
