"""Small studies in which the effect of x on y is 0.5, and `push` confounds it."""

import numpy as np
import pandas as pd
from scipy.special import expit

import adjplug


def coin(rng, chance):
    return (rng.random(len(chance)) < chance).astype(int)


def study(rng, push, **columns):
    """`habit` causes only x, and `fitness` only y."""
    habit, fitness, noise = rng.normal(size=(3, len(push)))
    x = coin(rng, expit(push + habit))
    return pd.DataFrame(dict(x=x, y=0.5 * x + push + 0.5 * fitness + noise, habit=habit, fitness=fitness, **columns))


def plain(seed=0, rows=5_000):
    rng = np.random.default_rng(seed)
    severity = rng.normal(size=rows)
    return study(rng, severity, severity=severity)


SHAPES = {
    "step": lambda a, b: (np.sign(a), {"a": a}),
    "skew": lambda a, b: (a, {"a": np.exp(10 + a)}),
    "cycles": lambda a, b: (np.sin(6 * a), {"a": a}),
    "product": lambda a, b: (a * np.sign(b), {"a": a, "b": np.where(b > 0, "f", "m")}),
    "curved date": lambda a, b: (np.abs(a), {"a": pd.Timestamp("2020") + pd.to_timedelta(100 * a, "D")}),
    "curved text": lambda a, b: (np.abs(a), {"a": a.round(3).astype(str)}),
}


def shaped(shape, seed=0, rows=20_000):
    rng = np.random.default_rng(seed)
    push, columns = SHAPES[shape](*rng.normal(size=(2, rows)))
    return study(rng, push, **columns)


def uneven(seed=0, rows=10_000):
    """The effect is 2 for the severe half, who are treated more often, and 0 for the others."""
    rng = np.random.default_rng(seed)
    severe = rng.integers(2, size=rows)
    data = study(rng, 2.5 * severe - 2.5, severe=severe)
    return data.assign(y=data.y + data.x * (2 * severe - 0.5))


def assuming(data, *undeclared, **options):
    declared = [name for name in data.columns if name not in ("x", "y", *undeclared)]
    return adjplug.ldp(data, "x", "y", pretreatment=declared, assume_no_hidden_confounders=True, **options)


def covers(effect, truth):
    """At 99.9%, so that one seed can tell."""
    lower, upper = effect.interval(0.999)
    return lower < truth < upper
