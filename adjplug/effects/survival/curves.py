"""Adjusted curves of risk, and how a bias in the risk at the horizon bends them."""

from collections.abc import Hashable, Sequence

import numpy as np
import pandas as pd
from scipy.special import expit, logit, ndtri

from adjplug.effects.measures import tails
from adjplug.effects.reference import Doubt

TINY_RISK = 1e-9


def bent_to(curves: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """The arms' curves with their hazards scaled so that they end at these risks. A stack of ends gives a stack."""
    hazards = -np.log1p(-curves.clip(TINY_RISK, 1 - TINY_RISK))
    return -np.expm1(hazards / hazards[:, -1:] * np.log1p(-ends.clip(TINY_RISK, 1 - TINY_RISK))[..., None])


def as_frame(
    times: np.ndarray,
    labels: Sequence[Hashable],
    risks: np.ndarray,
    errors: np.ndarray,
    level: float,
    doubts: Sequence[Sequence[Doubt]] | None,
) -> pd.DataFrame:
    """A row per arm and time. The intervals are pointwise, and normal in the log odds."""
    risks = np.array([rising(curve) for curve in risks])
    inner = risks.clip(TINY_RISK, 1 - TINY_RISK)
    reach = ndtri(tails(level))[:, None, None] * errors
    extreme = errors >= np.minimum(inner, 1 - inner) * 2  # the log odds say nothing so near 0 or 1
    ends = np.where(extreme, risks + reach, expit(logit(inner) + reach / (inner * (1 - inner))))
    for arm, at in np.ndindex(risks.shape) if doubts else ():
        doubt = (doubts or ())[arm][at]
        ends[:, arm, at] += doubt.interval(0, errors[arm][at], tails(level)) - reach[:, arm, at]
        risks[arm, at] += doubt.best
    columns = {"risk": risks.clip(0, 1), "lower": ends[0].clip(0, 1), "upper": ends[1].clip(0, 1)}
    columns["standard_error"] = errors
    if times[0] > 0:
        times, columns = np.append(0, times), {name: np.pad(one, [(0, 0), (1, 0)]) for name, one in columns.items()}
    where = {"arm": [label for label in labels for _ in times], "time": np.tile(times, len(labels))}
    return pd.DataFrame(where | {name: one.ravel() for name, one in columns.items()})


def rising(curve: np.ndarray) -> np.ndarray:
    """A doubly robust curve can dip. This one cannot, and ends where that does."""
    from scipy.optimize import isotonic_regression

    return np.append(np.minimum(isotonic_regression(curve[:-1]).x, curve[-1]), curve[-1]).clip(0, 1)
