"""Observational rows with a trial beside them, where the true effect is known. Columns x and y hold the pair."""

from collections.abc import Iterable
from dataclasses import dataclass

import networkx as nx
import numpy as np
import pandas as pd
from scipy.special import expit

import adjplug

Rng = np.random.Generator


@dataclass
class TrialStudy:
    """Observational rows and what a trial's paper would print."""

    data: pd.DataFrame
    counts: dict[int, dict[int, int]]  # arm -> outcome -> participants
    marginals: dict[str, dict[int, int]]  # covariate -> level -> participants
    truth: np.ndarray  # P(y | do(x)) in the observational population, a row per arm
    population: np.ndarray  # the exact joint distribution, an axis per column
    dag: nx.DiGraph  # hidden variables included

    @property
    def trial(self) -> adjplug.Trial:
        return adjplug.Trial(self.counts, marginals=self.marginals)

    @property
    def alone(self) -> np.ndarray:
        """The trial's own estimate."""
        counts = np.array([list(row.values()) for row in self.counts.values()])
        return counts / counts.sum(1, keepdims=True)

    def bias(self, z: Iterable[str]) -> float:
        """The mean error in P(y | do(x)) from adjusting for z with unlimited rows."""
        axes = [0, 1, *map(self.data.columns.get_loc, z)]
        table = np.einsum(self.population, range(self.population.ndim), axes).reshape(*self.truth.shape, -1)
        adjusted = (table / table.sum(1, keepdims=True) * table.sum((0, 1))).sum(-1)
        return float(np.abs(adjusted - self.truth).mean())


def trial_study(
    rng: Rng, pretreatment: bool, selection: str, per_arm: int, covariates: int = 6, hidden: int = 4, rows: int = 10_000
) -> TrialStudy:
    """The FAS paper's design: mean in-degree about 2, and two or three levels.

    `selection` is "none", "reported" or "unreported". With `pretreatment`, no covariate follows the exposure.
    """
    size = covariates + hidden + 2
    x, y = (size - 2, size - 1) if pretreatment else sorted(rng.choice(size, 2, False).tolist())
    parents = [rng.permutation(v)[: rng.integers(0, 5)].tolist() for v in range(size)]
    parents[y] = sorted({*parents[y], x})
    levels = rng.integers(2, 4, size)
    tables = [rng.dirichlet(np.full(levels[v], 0.5), tuple(levels[parents[v]])) for v in range(size)]
    seen = rng.permutation([v for v in range(size) if v not in (x, y)])[:covariates].tolist()
    dag = nx.DiGraph((p, v) for v in range(size) for p in parents[v])
    dag.add_nodes_from(range(size))
    before = [v for v in seen if v not in nx.descendants(dag, x)]
    inclusion = {v: rng.uniform(0.05, 1, levels[v]) for v in before[:3] if selection != "none"}

    def joint(out: list[int], intervene: bool, select: bool) -> np.ndarray:
        factors: list = []
        for v in range(size):
            cut = intervene and v == x
            factors += [np.ones(levels[v]), [v]] if cut else [tables[v], [*parents[v], v]]
        for v, weight in inclusion.items() if select else ():
            factors += [weight, [v]]
        return np.einsum(*factors, out, optimize="greedy")

    def draw(n: int, p: np.ndarray) -> np.ndarray:
        return rng.multinomial(n, p.ravel() / p.sum()).reshape(p.shape)

    population = joint([x, y, *seen], False, False)
    cells = draw(rows, population)
    values = np.unravel_index(rng.permutation(np.repeat(np.arange(cells.size), cells.ravel())), cells.shape)
    names = {v: f"v{v}" for v in range(size)} | {x: "x", y: "y"}
    data = pd.DataFrame({names[v]: column for v, column in zip([x, y, *seen], values, strict=True)})
    if data["x"].nunique() < levels[x] or data["y"].nunique() < levels[y]:
        return trial_study(rng, pretreatment, selection, per_arm, covariates, hidden, rows)

    reported = list(inclusion) if selection == "reported" else []
    arms = np.array([draw(per_arm, arm) for arm in joint([x, y, *reported], True, True)])

    def margin(*axes: int) -> list:
        return np.einsum(arms, range(arms.ndim), axes).tolist()

    counts = {arm: dict(enumerate(row)) for arm, row in enumerate(margin(0, 1))}
    marginals = {names[v]: dict(enumerate(margin(i))) for i, v in enumerate(reported, 2)}
    return TrialStudy(data, counts, marginals, joint([x, y], True, False), population, nx.relabel_nodes(dag, names))


@dataclass
class RegressionStudy:
    data: pd.DataFrame
    trial: adjplug.Trial
    truth: np.ndarray  # shaped like the estimate
    alone: np.ndarray  # the trial's own estimate


def regression_study(
    rng: Rng,
    per_arm: int,
    *,
    confounders: int = 4,
    later: int = 2,
    noise: int = 2,
    hidden: bool = False,
    discrete: float = 0.5,
    continuous_outcome: bool = False,
    curved: bool = False,
    selected: bool = False,
    rows: int = 10_000,
) -> RegressionStudy:
    """Logistic and linear equations. The `later` covariates are mediators and colliders by turns.

    `discrete` is the share of binary covariates. A `selected` trial reports the first two confounders.
    """
    size = confounders + hidden
    binary = rng.random(size + later + noise) < discrete
    to_x = rng.choice([-1, 1], size) * rng.uniform(0.5, 1.5, size) / np.sqrt(size)
    to_y = np.sign(to_x) * rng.choice([-1, 1], size, p=[0.2, 0.8]) * rng.uniform(0.5, 1.5, size) / np.sqrt(size)
    through, effect, base = (
        rng.choice([-1, 1], later) * rng.uniform(0.4, 0.8, later),
        rng.normal(),
        rng.normal(-0.5, 0.7),
    )

    def measured(score: np.ndarray, column: int) -> np.ndarray:
        return np.sign(score) if binary[column] else score

    def people(count: int, arm: int | None = None, shift: float = 0.0) -> pd.DataFrame:
        shared = 0.4 * rng.standard_normal(count)
        before = [measured(shared + rng.normal(shift * (j < 2), 1, count), j) for j in range(size)]
        acting = np.column_stack(before)
        if curved:
            acting[:, 0] = 0.7 * (acting[:, 0] if binary[0] else acting[:, 0] ** 2 - 1)
            acting[:, 1] *= 1 + 0.7 * np.sign(acting[:, 2])
        x = (rng.random(count) < expit(acting @ to_x)).astype(int) if arm is None else np.full(count, arm)
        after = {j: measured(x - 0.5 + rng.standard_normal(count), size + j) for j in range(0, later, 2)}
        score = base + effect * x + acting @ to_y + sum(through[j] * mediator for j, mediator in after.items())
        y = score + rng.standard_normal(count) if continuous_outcome else (rng.random(count) < expit(score)).astype(int)
        after |= {
            j: measured(x + through[j] * y - 0.5 + rng.standard_normal(count), size + j) for j in range(1, later, 2)
        }
        columns = {"x": x, "y": y, **{f"c{j}": before[j] for j in range(confounders)}}
        columns |= {f"a{j}": column for j, column in after.items()}
        columns |= {
            f"n{j}": measured(rng.standard_normal(count), size + later + j) for j in range(noise * (arm is None))
        }
        return pd.DataFrame(columns, copy=False)

    data, arms = people(rows), [people(per_arm, arm, 0.6 * selected) for arm in (0, 1)]
    baseline = pd.concat(arms)[["c0", "c1"] if selected else []]
    marginals = {
        name: v.value_counts() if binary[j] else (v.mean(), v.std()) for j, (name, v) in enumerate(baseline.items())
    }
    means = np.array([[people(200_000, arm).y.mean() for arm in (0, 1)], [arm.y.mean() for arm in arms]])[..., None]
    if continuous_outcome:
        summaries = {arm: (one.y.mean(), one.y.std(), per_arm) for arm, one in enumerate(arms)}
        return RegressionStudy(data, adjplug.Trial.from_means(summaries, marginals=marginals), *means)
    counts = {arm: {0: per_arm - one.y.sum(), 1: one.y.sum()} for arm, one in enumerate(arms)}
    return RegressionStudy(data, adjplug.Trial(counts, marginals=marginals), *np.concatenate([1 - means, means], -1))


def statin_records(rng: Rng, rows: int = 100_000) -> pd.DataFrame:
    """Simulated health records in which age alone confounds statins and muscle pain."""
    age = rng.uniform(20, 85, rows).round()
    decades = (age - 44) / 10

    def event(log_odds: np.ndarray | float) -> np.ndarray:
        return rng.random(rows) < expit(log_odds)

    hyperlipidemia = event(-1.2 + 0.3 * decades)
    statin = event(-2.2 + 1.0 * decades + 1.2 * hyperlipidemia)
    return pd.DataFrame(
        {
            "drug": np.where(statin, "atorvastatin", "placebo"),
            "myalgia": np.where(event(-3.7 + 0.7 * decades + 0.8 * statin), "yes", "no"),
            "age": age,
            "female": event(0.0),
            "diabetes": event(-2.8 + 0.1 * decades),
            "thyroid": event(-2.9),
            "hyperlipidemia": hyperlipidemia,
        }
    )
