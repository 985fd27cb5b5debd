"""`ldp` and `effect` beside DoubleML, on the same studies: python benchmarks/effects.py [--million] [--seed N].

Each study declares all its columns, of which eight confound through curves, steps and products. The target is the
treated. Errors are in standard deviations of the outcome, and times are CPU time.
"""

import argparse
import time
import warnings
from collections.abc import Iterator

import doubleml
import lightgbm
import numpy as np
import pandas as pd
from report import Row, print_tables
from scipy.special import expit

import adjplug

SHAPES = (np.positive, np.sign, np.tanh, lambda v: np.sin(2 * v), lambda v: np.abs(v) - 0.8)
TREES = {"n_estimators": 200, "learning_rate": 0.05, "num_leaves": 15, "verbose": -1, "n_jobs": 1}


def study(rng: np.random.Generator, rows: int, columns: int) -> tuple[pd.DataFrame, float]:
    """The table, and the true effect on the treated."""
    values = rng.normal(size=(columns, rows))
    parts = np.array([*(SHAPES[rng.integers(len(SHAPES))](one) for one in values[:6]), values[6] * values[7]])
    x = rng.random(rows) < expit(rng.uniform(0.2, 0.6, len(parts)) @ parts - 0.7)
    gain = 1 + 0.5 * np.tanh(values[0])
    y = gain * x + rng.uniform(0.3, 1, len(parts)) @ parts + rng.normal(size=rows)
    return pd.DataFrame(values.T).add_prefix("c").assign(x=x.astype(int), y=y), gain[x].mean()


def ours(data: pd.DataFrame) -> tuple[float, float, float]:
    declared = data.columns.drop(["x", "y"])
    found = adjplug.ldp(data, "x", "y", pretreatment=declared, assume_no_hidden_confounders=True, progress=False)
    effect = found.effect(data, target="treated", progress=False)
    return effect.estimate, effect.lower, effect.upper


def theirs(data: pd.DataFrame) -> tuple[float, float, float]:
    learners = lightgbm.LGBMRegressor(**TREES), lightgbm.LGBMClassifier(**TREES)
    fit = doubleml.DoubleMLIRM(doubleml.DoubleMLData(data, "y", "x"), *learners, score="ATTE").fit()
    return fit.coef[0], *fit.confint().to_numpy()[0]


def compare(rng: np.random.Generator, rows: int, columns: int, count: int) -> Iterator[Row]:
    studies = [study(rng, rows, columns) for _ in range(count)]
    for name, method in {"adjplug": ours, "DoubleML": theirs}.items():
        method(studies[0][0].head(500))  # imports and compiles
        start = time.process_time()
        estimates, lowers, uppers = np.array([method(data) for data, _ in studies]).T
        seconds = (time.process_time() - start) / count
        truths, spreads = np.array([(truth, data["y"].std()) for data, truth in studies]).T
        yield {
            "table": f"{rows:,} x {columns}",
            "method": name,
            "root mean square error": f"{np.sqrt(np.mean(((estimates - truths) / spreads) ** 2)):.4f}",
            "covering": f"{np.sum((lowers <= truths) & (truths <= uppers))} of {count}",
            "seconds": f"{seconds:.2f}",
        }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--million", action="store_true", help="one study of 1,000,000 rows by 50 columns")
    arguments = parser.parse_args()
    generator = np.random.default_rng(arguments.seed)
    sizes = [(1_000_000, 50, 1)] if arguments.million else [(2_000, 40, 20), (20_000, 40, 6)]
    warnings.filterwarnings("ignore", module="sklearn|doubleml")
    print_tables(row for size in sizes for row in compare(generator, *size))
