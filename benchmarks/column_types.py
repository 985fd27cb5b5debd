"""What each type of column, and each pattern of gaps, costs: python benchmarks/column_types.py [PATTERN ...].

The plain table has 30 numeric covariates, a binary exposure and a numeric outcome. Each other table changes a few of
its columns, confounders among them. Cells are CPU time, and its ratio to the plain table's in the same run.
"""

import argparse
import warnings
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import pandas as pd
from report import Row, print_tables
from scipy.special import expit
from speed import seconds, shown, times

import adjplug

Rng = np.random.Generator

COLUMNS = [f"c{number}" for number in range(30)]
CHANGED = COLUMNS[::3]
ARM_SIZE = 500


def plain_study(rng: Rng, rows: int) -> tuple[pd.DataFrame, adjplug.Trial]:
    """Neighbouring columns are correlated. Six confound, two cause only the exposure, and four only the outcome."""
    values = rng.normal(size=(len(COLUMNS), rows))
    values[1:] += 0.4 * values[:-1]
    x = rng.random(rows) < expit(rng.uniform(0.2, 0.5, 8) @ values[[0, 1, 2, 3, 4, 5, 20, 25]])
    untreated = rng.uniform(0.2, 0.6, 10) @ values[:10] + rng.normal(size=rows)
    spread = untreated.std()
    arms = {arm: (rng.normal(arm, spread / ARM_SIZE**0.5), spread, ARM_SIZE) for arm in (0, 1)}
    data = pd.DataFrame(values.T, columns=COLUMNS).assign(x=x.astype(int), y=untreated + x)
    return data, adjplug.Trial.from_means(arms)


def labels(values: pd.Series, levels: int) -> pd.Series:
    return "level " + pd.qcut(values, levels, labels=False).astype(str)


def retyped(names: list[str], convert: Callable[[pd.Series], pd.Series], data: pd.DataFrame, rng: Rng) -> pd.DataFrame:
    return data.assign(**{name: convert(data[name]) for name in names})


def scattered_gaps(names: list[str], share: float, data: pd.DataFrame, rng: Rng) -> pd.DataFrame:
    return data.assign(**{name: data[name].mask(rng.random(len(data)) < share) for name in names})


def shared_gaps(data: pd.DataFrame, rng: Rng) -> pd.DataFrame:
    skipped = rng.random(len(data)) < expit(data["c1"] - 1.7)
    return data.assign(**{name: data[name].mask(skipped) for name in CHANGED})


TABLES: dict[str, Callable[[pd.DataFrame, Rng], pd.DataFrame]] = {
    "plain": lambda data, rng: data,
    "10 yes-or-no columns": partial(retyped, CHANGED, lambda values: values > 0),
    "10 columns of whole numbers": partial(retyped, CHANGED, lambda values: (50 + 10 * values).round().astype(int)),
    "10 skewed amounts": partial(retyped, CHANGED, np.exp),
    "10 dates": partial(retyped, CHANGED, lambda values: pd.to_datetime(18_000 + 300 * values, unit="D")),
    "10 text columns of 5 levels": partial(retyped, CHANGED, partial(labels, levels=5)),
    "3 categories of 50 levels": partial(retyped, CHANGED[:3], partial(labels, levels=50)),
    "a category of 1,000 levels": partial(retyped, CHANGED[:1], partial(labels, levels=1_000)),
    "2 categories of 900 levels": partial(retyped, CHANGED[:2], partial(labels, levels=900)),
    "2% missing in 10 columns": partial(scattered_gaps, CHANGED, 0.02),
    "2% missing in every covariate": partial(scattered_gaps, COLUMNS, 0.02),
    "40% missing in 2 columns": partial(scattered_gaps, CHANGED[:2], 0.4),
    "10 columns missing together in 20%": shared_gaps,
    "10% of outcomes missing": partial(scattered_gaps, ["y"], 0.1),
}


def calls(data: pd.DataFrame, trial: adjplug.Trial) -> dict[str, Callable[[], object]]:
    options = {"pretreatment": COLUMNS, "progress": False}
    found = adjplug.ldp(data, "x", "y", assume_no_hidden_confounders=True, **options)
    return {
        "ldp": partial(adjplug.ldp, data, "x", "y", progress=False),
        "ldp, declared": partial(adjplug.ldp, data, "x", "y", assume_no_hidden_confounders=True, **options),
        "fas": partial(adjplug.fas, data, "x", "y", trial, **options),
        "effect": partial(found.effect, data, progress=False),
    }


def compare(names: list[str], rows: int, seed: int) -> Iterator[Row]:
    rng, plain = np.random.default_rng(seed), {}
    data, trial = plain_study(rng, rows)
    for name in names:
        spent = {work: seconds(call) for work, call in calls(TABLES[name](data, rng), trial).items()}
        plain = plain or spent
        yield {"table": name} | {work: f"{shown(spent[work])}, {times(spent[work] / plain[work])}" for work in spent}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("patterns", nargs="*", default=[""], help=f"parts of: {'; '.join(TABLES)}")
    parser.add_argument("--rows", type=int, default=10_000)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    chosen = [name for name in TABLES if name == "plain" or any(pattern in name for pattern in arguments.patterns)]
    print_tables(compare(chosen, arguments.rows, arguments.seed))
