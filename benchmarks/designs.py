"""Clusters, surveys and times to an event: python benchmarks/designs.py [cost] [verdicts] [coverage].

"cost" times `ldp` and `effect` under each design beside the plain call on the same rows. "verdicts" holds 1,000 people
with ten rows each against those people alone. "coverage" counts the 95% intervals that hold the true effect.
"""

import argparse
import time
from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
import worlds
from report import Row, print_tables
from scipy.special import expit
from speed import peak_megabytes, shown, times

import adjplug

ASSUMED = {"pretreatment": ["severity", "habit"], "assume_no_hidden_confounders": True, "progress": False}


def cohort(rng: np.random.Generator, rows: int, push: np.ndarray | float = 0.0) -> pd.DataFrame:
    severity, habit, noise = rng.normal(size=(3, rows))
    x = (rng.random(rows) < expit(0.7 * (severity + habit + push))).astype(int)
    return pd.DataFrame({"x": x, "y": 0.5 * x + severity + push + noise, "severity": severity, "habit": habit})


def cost(rows: int, rng: np.random.Generator) -> Iterator[Row]:
    data, at = cohort(rng, rows).assign(**{f"noise{i}": rng.normal(size=rows) for i in range(16)}), np.arange(rows)
    weights = rng.lognormal(size=rows)
    designs = {
        "plain": {},
        "clusters of 10 rows": {"cluster": at // 10},
        "50 clusters": {"cluster": at % 50},
        "survey weights": {"survey_weights": weights},
        "weights, strata and units": {"survey_weights": weights, "strata": at % 100, "sampling_units": at // 100 % 4},
    }
    studies = {design: (columns, "y", {option: option for option in columns}) for design, columns in designs.items()}
    dies, leaves = 8 * np.exp(-0.7 * data.y), rng.exponential(12 * np.exp(-0.5 * (data.severity + data.x)))
    follow_up = {"y": dies < leaves, "years": np.minimum(dies, leaves)}
    studies["time to an event"] = (follow_up, adjplug.Survival("years", "y", horizon=5), {})
    plain: dict[str, tuple[float, float]] = {}
    for design, (columns, outcome, options) in studies.items():
        table = data.assign(**columns)
        adjplug.ldp(table.head(5_000), "x", outcome, **ASSUMED, **options).effect(table.head(5_000))
        search = partial(adjplug.ldp, table, "x", outcome, **ASSUMED, **options)
        effect = partial(search().effect, table, measure="difference" if outcome == "y" else "hazard_ratio")
        for work, call in {"ldp": search, "effect": partial(effect, progress=False)}.items():
            started = time.process_time()
            call()
            spent, peak = time.process_time() - started, peak_megabytes(call)
            slower, larger = np.divide((spent, peak), plain.setdefault(work, (spent, peak)))
            yield {
                "design": design,
                "work": work,
                "time": f"{shown(spent)}, {times(slower)}",
                "peak": f"{peak:,.0f} MB, {times(larger)}",
                "target": f"3x, {'met' if max(slower, larger) <= 3 else 'MISSED'}",
            }


def verdicts(runs: int, rng: np.random.Generator) -> Iterator[Row]:
    for world in ("gaussian", "mixed", "discrete"):
        pairs = []
        for _ in range(runs):
            study = worlds.study(rng, world, 10, 0, 1_000)
            long = study.data.loc[study.data.index.repeat(10)].rename_axis("person").reset_index()
            search = partial(adjplug.ldp, exposure=study.x, outcome=study.y, progress=False)
            pairs.append((search(study.data), search(long, cluster="person")))
        yield {
            "world": world,
            "sets, people alone": str(sum(one.adjustment_set is not None for one, _ in pairs)),
            "sets, ten rows each": str(sum(other.adjustment_set is not None for _, other in pairs)),
            "same verdict": f"{sum(one.verdict == other.verdict for one, other in pairs)} of {runs}",
        }


def by_school(count: int, rng: np.random.Generator) -> tuple[pd.DataFrame, dict]:
    school = np.repeat(np.arange(count), rng.integers(10, 90, count))
    data = cohort(rng, len(school))
    x = (school % 3 == 0).astype(int)
    y = data.y + 0.5 * (x - data.x) + 0.5 * rng.normal(size=count)[school]
    return data.assign(x=x, y=y, school=school), {"cluster": "school"}


def confounding(count: int, each: int, rng: np.random.Generator) -> tuple[pd.DataFrame, dict]:
    site = np.arange(count).repeat(each)
    return cohort(rng, len(site), rng.normal(size=count)[site]).assign(site=site), {"cluster": "site"}


def informative(rng: np.random.Generator) -> tuple[pd.DataFrame, dict]:
    data = cohort(rng, 6_000)
    chance = np.where(data.x == (data.y > 0), 0.8, 0.2)
    return data.assign(weight=1 / chance)[rng.random(len(data)) < chance], {"survey_weights": "weight"}


def coverage(runs: int, rng: np.random.Generator) -> Iterator[Row]:
    studies = {
        "assigned by 12 schools": partial(by_school, 12),
        "assigned by 60 schools": partial(by_school, 60),
        "30 hospitals that confound": partial(confounding, 30, 80),
        "500 people who confound, 5 rows each": partial(confounding, 500, 5),
        "sampled by exposure and outcome": informative,
    }
    for name, make in studies.items():
        ends = []
        for data, options in (make(rng) for _ in range(runs)):
            try:
                ends.append(adjplug.ldp(data, "x", "y", **ASSUMED, **options).effect(data, progress=False).interval())
            except adjplug.NotIdentifiedError:
                continue
        lower, upper = np.reshape(ends, (-1, 2)).T
        yield {
            "study": name,
            "covering": f"{np.sum((lower < 0.5) & (upper > 0.5))} of {len(ends)}",
            "refused": str(runs - len(ends)),
            "median width": f"{np.median(upper - lower):.2f}",
        }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parts", nargs="*", default=["cost", "verdicts", "coverage"])
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--runs", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()
    parts = {"cost": (cost, given.rows), "verdicts": (verdicts, given.runs), "coverage": (coverage, given.runs)}
    for part, size in (parts[name] for name in given.parts):
        print_tables(part(size, np.random.default_rng(given.seed)))


if __name__ == "__main__":
    main()
