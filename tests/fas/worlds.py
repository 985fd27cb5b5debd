"""Small worlds with known effects, shared by the FAS tests."""

import numpy as np
import pandas as pd
from scipy.special import expit

from adjplug import Trial

P_C = np.array([0.5, 0.5])
P_X = np.array([0.2, 0.8])  # P(x = 1 | c)
P_Y = np.array([[0.1, 0.5], [0.3, 0.7]])  # P(y = 1 | x, c)
ADJUSTED = P_Y @ P_C
UNADJUSTED = np.array([P_Y[0] @ [0.8, 0.2], P_Y[1] @ [0.2, 0.8]])


def confounded(rows=10_000, seed=1):
    """Columns x, y and c. The same rows fit c as a confounder, as a mediator, or beside a hidden confounder."""
    rng = np.random.default_rng(seed)
    c = (rng.random(rows) < P_C[1]).astype(int)
    x = (rng.random(rows) < P_X[c]).astype(int)
    return pd.DataFrame({"x": x, "y": (rng.random(rows) < P_Y[x, c]).astype(int), "c": c})


def counts_of(risks, per_arm=1_000):
    return {arm: {0: per_arm - round(risk * per_arm), 1: round(risk * per_arm)} for arm, risk in enumerate(risks)}


def trial_of(risks, per_arm=1_000, **options):
    return Trial(counts_of(risks, per_arm), **options)


def linear(rows=4_000, seed=1):
    """Age confounds an effect of 2 on a continuous outcome. The means under x = 0 and 1 are 10 and 12."""
    rng = np.random.default_rng(seed)
    age = rng.normal(50, 10, rows)
    x = (rng.random(rows) < expit((age - 50) / 10)).astype(int)
    y = 10 + 2 * x + 0.2 * (age - 50) + rng.normal(0, 2, rows)
    return pd.DataFrame({"x": x, "y": y, "age": age, "noise": rng.normal(size=rows)})


LINEAR_TRIAL = Trial.from_means({0: (10, 2.8, 300), 1: (12, 2.8, 300)})
