"""How strong a hidden confounder must be to explain an effect away. Each function is one published equation.

References
----------
Cinelli and Hazlett (2020), Making sense of sensitivity: extending omitted variable bias. JRSS B 82, 39-67.
Ding and VanderWeele (2016), Sensitivity analysis without assumptions. Epidemiology 27, 368-377.
VanderWeele and Ding (2017), Sensitivity analysis in observational research: introducing the E-value. Annals of
Internal Medicine 167, 268-274.
"""

from typing import Any

import numpy as np

RARE_RISK = 0.15  # below which odds and hazard ratios pass for risk ratios


def e_value(risk_ratio: float) -> float:
    """RR + sqrt(RR (RR - 1)), with a ratio below 1 inverted first (VanderWeele and Ding, table 1).

    >>> round(e_value(3.9), 2), e_value(1.0)
    (7.26, 1.0)
    """
    with np.errstate(divide="ignore", over="ignore"):
        ratio = max(np.float64(risk_ratio), 1 / np.float64(risk_ratio))
        return float(ratio + np.sqrt(ratio * (ratio - 1)))


def risk_ratio_of_odds(odds_ratio: float, risk: float) -> float:
    """The odds ratio itself if the event is rare, and otherwise its square root (VanderWeele and Ding, table 2)."""
    return odds_ratio if risk < RARE_RISK else odds_ratio**0.5


def risk_ratio_of_hazards(hazard_ratio: float, risk: float) -> float:
    """The same if the event is rare, and otherwise (1 - 0.5^sqrt(HR)) / (1 - 0.5^sqrt(1/HR)) (the same table)."""
    return hazard_ratio if risk < RARE_RISK else (1 - 0.5**hazard_ratio**0.5) / (1 - 0.5**hazard_ratio**-0.5)


def risk_ratio_of_means(standardised_difference: float) -> float:
    """exp(0.91 d) (the same table)."""
    with np.errstate(over="ignore"):
        return float(np.exp(0.91 * standardised_difference))


def risk_ratio_at_limit(high: float, low: float, margins: np.ndarray) -> float:
    """The least B for which the interval of high - B low holds zero, given the two risks' margins of error.

    That is the bias factor that brings a risk difference's interval to no effect (Ding and VanderWeele 2016).
    """
    a, b, c = low**2 - margins[1] ** 2, high * low, high**2 - margins[0] ** 2
    return float(c / (b + np.sqrt(b * b - a * c)))


def robustness_value(partial_f: float) -> float:
    """(sqrt(f^4 + 4 f^2) - f^2) / 2 (Cinelli and Hazlett, section 4.3), written so that a large f loses no digits.

    For least squares, f is the t statistic over the root of its degrees of freedom.

    >>> round(robustness_value(4.18445 / 783**0.5), 3)
    0.139
    """
    f = abs(partial_f)
    return 2 * f / (f + (f * f + 4) ** 0.5)


def omitted_bias(r2_exposure: Any, r2_outcome: Any, reach: float) -> Any:
    """sqrt(R2y R2x / (1 - R2x)) sd(y | x, set) / sd(x | set), whose last factor is `reach` (the same, section 4.2)."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return reach * np.sqrt(r2_outcome * r2_exposure / (1 - r2_exposure))


def as_strong_as(r2_exposure: np.ndarray, r2_outcome: np.ndarray, times: float = 1.0) -> tuple[np.ndarray, np.ndarray]:
    """The partial R2 of a hidden confounder that is so many times as strong as a column (the same, section 4.4).

    Both are NaN where no confounder could be that strong, since it would explain more than all of the exposure.
    """
    with np.errstate(divide="ignore", invalid="ignore"):
        of_exposure = times * r2_exposure / (1 - r2_exposure)
        tie = of_exposure * r2_exposure / (1 - times * r2_exposure)  # to the column, once the exposure is given
        of_outcome = (np.sqrt(times) + np.sqrt(tie)) ** 2 / (1 - tie) * r2_outcome / (1 - r2_outcome)
    possible = of_exposure < 1
    return np.where(possible, of_exposure, np.nan), np.where(possible, np.minimum(of_outcome, 1), np.nan)
