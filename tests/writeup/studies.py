"""A small study in which `age` and `site` confound an effect of 0.5, with every kind of outcome."""

import numpy as np
import pandas as pd
from scipy.special import expit

import adjplug

BASELINE = ["age", "site", "smoker", "noise", "income"]


def study(rows=2_000, seed=0):
    rng = np.random.default_rng(seed)
    age, site, smoker = (
        rng.normal(50, 10, rows),
        rng.choice(["north", "south", "west"], rows),
        rng.integers(2, size=rows),
    )
    push = (age - 50) / 15 + 0.6 * (site == "west")
    x = (rng.random(rows) < expit(push - 0.5)).astype(int)
    dose = push + rng.normal(size=rows)
    lifetime, leaving = rng.exponential(4 * np.exp(-0.4 * x - 0.5 * push)), rng.exponential(9, rows)
    return pd.DataFrame(
        {
            "x": x,
            "dose": dose,
            "y": 10 + 0.5 * x + push + 0.4 * smoker + rng.normal(size=rows),
            "response": 10 + 0.5 * dose + push + rng.normal(size=rows),
            "event": (rng.random(rows) < expit(0.7 * x + push - 1)).astype(int),
            "rare": (rng.random(rows) < expit(x + 0.5 * push - 3.4)).astype(int),
            "time": np.minimum(lifetime, leaving),
            "died": (lifetime < leaving).astype(int),
            "age": age,
            "site": site,
            "smoker": smoker,
            "noise": rng.normal(size=rows),
            "income": np.where(rng.random(rows) < 0.1 + 0.2 * x, np.nan, rng.lognormal(10, 0.3, rows)),
            "clinic": rng.integers(60, size=rows),
            "weight": rng.uniform(1, 5, rows),
        }
    )


def audited(data, x="x", y="y", members=("age", "site"), baseline=BASELINE, **options):
    """A result for a set that is given, so that the other baseline columns are dropped ones."""
    design = [name for option, name in options.items() if option in ("cluster", "survey_weights", "weights")]
    used = data[[x, *getattr(y, "columns", [y]), *dict.fromkeys([*baseline, *members, *design])]]
    options = {"cluster": False} | options
    return adjplug.audit(used, x, y, list(members), pretreatment=baseline, assume_no_hidden_confounders=True, **options)


def trial(seed=1, rows=1_500):
    """Of `x` on `event`, in the same people."""
    rng = np.random.default_rng(seed)
    push = rng.normal(0, 10, rows) / 15 + 0.6 * (rng.random(rows) < 1 / 3)
    events = [round(expit(0.7 * arm + push - 1).sum()) for arm in (0, 1)]
    return adjplug.Trial({arm: {0: rows - events[arm], 1: events[arm]} for arm in (0, 1)})
