"""Effects on a time to an event, in worlds of known truth: python benchmarks/survival.py [PATTERN] [--runs N].

Each cell is the share of 95% intervals that hold the truth. Bias and width are those of the difference in risk.
"""

import argparse
import re
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from report import Row, print_tables
from scipy.optimize import brentq
from scipy.special import expit

import adjplug

HORIZON = 5.0
MEASURES = ("difference", "ratio", "restricted_mean", "hazard_ratio")
COVARIATES = ["severity", "age", "habit", "frailty"]


def usual_event(rng, d, x):
    return rng.exponential(8 * np.exp(0.5 * x - 0.7 * d.severity - 0.3 * d.age - 0.6 * d.frailty - d.shared * (1 + x)))


def usual_leaving(rng, d, x):
    return rng.exponential(12 * np.exp(-0.5 * d.severity - 0.6 * x - 0.6 * d.frailty))


@dataclass
class World:
    """`severity` and `age` confound, `habit` causes only x, and `frailty` causes the event and censoring."""

    event: Callable = usual_event
    leaving: Callable = usual_leaving
    rival: Callable = lambda rng, d, x: np.inf
    rows: int = 3_000
    cluster_size: int = 1
    yearly: bool = False
    hidden: float = 0.0  # the pull of a hidden confounder
    members: list | None = None  # a set to audit, in place of a search
    options: dict = field(default_factory=lambda: {"assume_no_hidden_confounders": True})

    def people(self, rng, rows):
        d = pd.DataFrame(rng.normal(size=(rows, 4)), columns=COVARIATES)
        site, unseen = np.arange(rows) // self.cluster_size, self.hidden * rng.normal(size=rows)
        shared, taste = rng.normal(size=(2, site[-1] + 1))[:, site] * (self.cluster_size > 1)
        x = rng.random(rows) < expit(0.7 * d.severity + 0.3 * d.age + 0.9 * d.habit + taste + unseen)
        return d.assign(x=x.astype(int), site=site, shared=0.4 * shared + unseen)

    def fates(self, rng, d, x):
        times = np.broadcast_arrays(self.event(rng, d, x), self.rival(rng, d, x), self.leaving(rng, d, x))
        return np.ceil(times) if self.yearly else np.array(times)

    def data(self, rng, rows=None):
        d = self.people(rng, rows or self.rows)
        fates = self.fates(rng, d, d.x)
        kept = ["x", *COVARIATES, *["site"] * (self.cluster_size > 1)]
        return d[kept].assign(time=fates.min(axis=0), status=np.array([1, 2, 0])[fates.argmin(axis=0)])

    def truth(self, rows=1_000_000):
        rng = np.random.default_rng(0)
        d, seen = self.people(rng, rows), self.data(rng, rows)
        times = [np.where(event <= rival, event, np.inf) for event, rival, _ in (self.fates(rng, d, x) for x in (0, 1))]
        risks = [np.mean(one <= HORIZON) for one in times]
        means = [np.minimum(one, HORIZON).mean() for one in times]
        grid = np.arange(HORIZON + 1) if self.yearly else np.linspace(0, HORIZON, 501)
        free = 1 - np.array([np.searchsorted(np.sort(one), grid, "right") for one in times]) / rows
        followed = np.array([(seen.x == x).mean() * retention(seen[seen.x == x], grid) for x in (0, 1)])
        events, at_risk = -np.diff(free) * followed, (free[:, 1:] + free[:, :-1]) / 2 * followed
        ratio = brentq(lambda r: events[1].sum() - events.sum(0) @ (1 / (1 + at_risk[0] / at_risk[1] / r)), 0.01, 100)
        return dict(zip(MEASURES, [risks[1] - risks[0], risks[1] / risks[0], means[1] - means[0], ratio], strict=True))


def retention(arm, grid):
    """Kaplan and Meier's chance of not being censored before each step of the grid."""
    steps = np.searchsorted(grid, arm.time).clip(1, len(grid)) - 1
    ended, left = (np.bincount(steps, weights, len(grid)) for weights in (None, arm.status == 0))
    later = len(arm) - np.cumsum(ended)
    return np.append(1, np.cumprod(later / np.maximum(later + left, 1)))[: len(grid) - 1]


def crossing(rng, d, x):
    """The treated die sooner at first and later less, and severity matters mostly early."""
    shape = np.exp(0.4 - 0.8 * x - 0.2 * d.severity)
    return 7 * np.exp(0.3 * x - 0.6 * d.severity - 0.3 * d.age - 0.5 * d.frailty) * rng.weibull(shape)


WORLDS = {
    "usual": World(),
    "small": World(rows=400),
    "crossing hazards": World(crossing),
    "competing risks": World(
        rival=lambda rng, d, x: rng.exponential(9 * np.exp(-0.4 * x - 0.7 * d.frailty - d.age / 2))
    ),
    "heavy censoring": World(leaving=lambda rng, d, x: usual_leaving(rng, d, x) / 3),
    "censoring no Cox model fits": World(
        crossing,
        lambda rng, d, x: np.minimum(
            np.exp(2.2 - x * d.frailty - 0.4 * d.severity**2 + rng.normal(size=len(d))), rng.uniform(3, 10, len(d))
        ),
    ),
    "cause outside the set": World(members=["severity", "age"]),
    "yearly visits": World(yearly=True),
    "rare event": World(lambda rng, d, x: 25 * usual_event(rng, d, x), rows=6_000),
    "clusters": World(cluster_size=30, options={"assume_no_hidden_confounders": True, "cluster": "site"}),
    "no assumption": World(rows=10_000, options={}),
    "hidden confounder": World(rows=10_000, hidden=0.6, options={"instruments": ["habit"]}),
}


def score(name: str, runs: int, seed: int) -> Row:
    world, found = WORLDS[name], []
    truth = world.truth()
    outcome = adjplug.Survival("time", "status", horizon=HORIZON, cause=1)
    options = {"pretreatment": COVARIATES, "progress": False, **world.options}
    for run in range(runs):
        data = world.data(np.random.default_rng([seed, run]))
        try:
            if world.members is None:
                answer = adjplug.ldp(data, "x", outcome, **options)
            else:
                answer = adjplug.audit(data, "x", outcome, world.members, **options)
            found.append({measure: answer.effect(data, measure=measure, progress=False) for measure in MEASURES})
        except (adjplug.NotIdentifiedError, adjplug.DataError):
            continue
    covering = {
        measure: f"{np.mean([one[measure].lower <= true <= one[measure].upper for one in found]):.0%}"
        for measure, true in truth.items()
    }
    differences = [one["difference"] for one in found]
    return {
        "world": name,
        "rows": f"{world.rows:,}",
        "answered": str(len(found)),
        **covering,
        "bias": f"{np.mean([one.estimate for one in differences]) - truth['difference']:.3f}",
        "width": f"{np.median([one.upper - one.lower for one in differences]):.3f}",
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pattern", nargs="?", default="")
    parser.add_argument("--runs", type=int, default=100)
    parser.add_argument("--seed", type=int, default=1)
    given = parser.parse_args()
    print_tables(score(name, given.runs, given.seed) for name in WORLDS if re.search(given.pattern, name))
