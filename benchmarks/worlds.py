"""Simulated studies whose true causal graph is known, for judging the sets that LDP returns.

`study` draws a graph, a confounded pair and data from one of the `WORLDS`. `network_study` does so on a network from
the bnlearn repository (Scutari 2010), which pgmpy ships. Validity is judged by networkx, not by the code under test.
"""

import gzip
import re
import tempfile
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache
from importlib.metadata import distribution
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
from scipy.special import softmax

from adjplug import simulate

Rng = np.random.Generator

POPULATION_ROWS = 50_000
HARMFUL_BIAS = 0.05
NETWORKS = ("alarm", "child", "insurance", "hailfinder", "hepar2", "win95pts", "barley", "mildew")
MILDEW_PAIR = ("mikro_1", "meldug_2")


def is_valid(dag: nx.DiGraph, x: str, y: str, z: Iterable[str]) -> bool:
    """The adjustment criterion of Shpitser, VanderWeele and Robins (2010)."""
    on_causal_paths = nx.descendants(dag, x) & (nx.ancestors(dag, y) | {y})
    forbidden = {x, y}.union(on_causal_paths, *(nx.descendants(dag, node) for node in on_causal_paths))
    backdoor = nx.restricted_view(dag, [], [(x, node) for node in on_causal_paths])
    return forbidden.isdisjoint(z) and nx.is_d_separator(backdoor, {x}, {y}, set(z))


@dataclass
class Study:
    """Observational data on one exposure and outcome, and the truth behind them."""

    dag: nx.DiGraph
    x: str
    y: str
    data: pd.DataFrame
    population: pd.DataFrame  # a large sample that includes the hidden variables

    def pretreatment(self) -> list[str]:
        after = nx.descendants(self.dag, self.x) | {self.x, self.y}
        return [name for name in self.data if name not in after]

    def bias(self, z: Iterable[str]) -> float:
        """How far adjusting for z lands from adjusting for x's parents, in standard deviations.

        Adjustment is by regression, with indicators for categories and the curves of the "curved" world for numbers.
        An exposure or outcome with several levels counts by the worst pair of its indicators.
        """
        x, y = (_standardised(_basis(self.population[name], curves=False)) for name in (self.x, self.y))

        def slopes(covariates: Iterable[str]) -> np.ndarray:
            design = np.hstack([x, *(_standardised(_basis(self.population[name])) for name in covariates)])
            return np.linalg.lstsq(design.T @ design, design.T @ y, rcond=1e-10)[0][: x.shape[1]]

        return float(np.abs(slopes(z) - slopes(self.dag.predecessors(self.x))).max())

    def judge(self, z: Iterable[str] | None) -> str:
        """One of "undetermined", "valid", "harmless" and "harmful"."""
        if z is None:
            return "undetermined"
        if is_valid(self.dag, self.x, self.y, z := list(z)):
            return "valid"
        return "harmful" if self.bias(z) > HARMFUL_BIAS else "harmless"


def _standardised(values: np.ndarray) -> np.ndarray:
    return (values - values.mean(axis=0)) / np.maximum(values.std(axis=0), 1e-12)


def _basis(column: pd.Series, curves: bool = True) -> np.ndarray:
    if column.dtype == "category":
        return pd.get_dummies(column, drop_first=True).to_numpy(float)
    values = _standardised(column.to_numpy(float))
    return np.column_stack([curve(values) for curve in (CURVES if curves else CURVES[:1])])


CURVES: list[Callable[[np.ndarray], np.ndarray]] = [
    lambda v: v,
    lambda v: np.minimum(v**2, 9),  # capped, or squares of squares would leave nothing but outliers
    np.abs,
    lambda v: np.tanh(2 * v),
]


def _levels(dag: nx.DiGraph, share: float, rng: Rng) -> dict[str, int]:
    return {node: int(rng.integers(2, 4)) for node in dag if rng.random() < share}


def _gaussian(dag: nx.DiGraph, x: str, y: str, rows: int, rng: Rng) -> pd.DataFrame:
    return simulate.linear_gaussian(dag, rows, unit_coefficients=False, rng=rng)


def _mixed(dag: nx.DiGraph, x: str, y: str, rows: int, rng: Rng) -> pd.DataFrame:
    return simulate.mixed(dag, rows, _levels(dag, 0.4, rng) | {x: 2}, rng=rng)


def _discrete(dag: nx.DiGraph, x: str, y: str, rows: int, rng: Rng) -> pd.DataFrame:
    return simulate.mixed(dag, rows, _levels(dag, 1, rng) | {x: 2}, rng=rng)


def _heavy_tails(dag: nx.DiGraph, x: str, y: str, rows: int, rng: Rng) -> pd.DataFrame:
    """Linear equations whose noise is Student's t with 3 degrees of freedom, or log-normal."""

    def equation(node: object, parents: list[np.ndarray]) -> np.ndarray:
        noise = rng.standard_t(3, rows) if rng.random() < 0.5 else rng.lognormal(size=rows)
        return _standardised(noise) + simulate.random_effect(parents, rng)

    return simulate.sample(dag, equation)


def _rare_exposure(dag: nx.DiGraph, x: str, y: str, rows: int, rng: Rng) -> pd.DataFrame:
    """Linear equations in which 2 to 5% of the rows are exposed. Exposure shifts a child by 0.8 to 2 noise units."""

    def equation(node: object, parents: list[np.ndarray]) -> np.ndarray:
        shift = sum(2 * rng.choice([-1, 1]) * rng.uniform(0.4, 1) * p for p in parents if p.dtype == bool)
        value = rng.standard_normal(rows) + shift + simulate.random_effect([p for p in parents if p.dtype != bool], rng)
        return value > np.quantile(value, rng.uniform(0.95, 0.98)) if node == x else value

    return simulate.sample(dag, equation).astype({x: int}).astype({x: "category"})


def _many_levels(dag: nx.DiGraph, x: str, y: str, rows: int, rng: Rng) -> pd.DataFrame:
    """A third of the covariates have 5 to 30 unordered levels, each level with an effect of its own."""
    levels = {node: int(rng.integers(5, 31)) for node in dag if node != y and rng.random() < 1 / 3} | {x: 2}

    def equation(node: object, parents: list[np.ndarray]) -> np.ndarray:
        scores = [rng.standard_normal(p.max() + 1)[p] if p.dtype.kind == "i" else p for p in parents]
        if node not in levels:
            return rng.standard_normal(rows) + simulate.random_effect(scores, rng)
        pulls = [np.zeros(rows) + simulate.random_effect(scores, rng) for _ in range(levels[node])]
        if node == x:  # two random pulls could cancel
            pulls[1] = -pulls[0]
        return _draw(softmax(np.column_stack(pulls) + rng.normal(0, 0.5, levels[node]), axis=1).cumsum(axis=1), rng)

    return simulate.sample(dag, equation).astype(dict.fromkeys(levels, "category"))


def _curved(dag: nx.DiGraph, x: str, y: str, rows: int, rng: Rng) -> pd.DataFrame:
    """Each edge acts through a line, a square, an absolute value or a plateau, so half are invisible to correlation."""

    def equation(node: object, parents: list[np.ndarray]) -> np.ndarray:
        bent = [CURVES[rng.integers(len(CURVES))](_standardised(p)) for p in parents]
        return rng.standard_normal(rows) + simulate.random_effect(bent, rng)

    return simulate.sample(dag, equation)


WORLDS = {  # name -> (graph, sampler)
    "gaussian": (simulate.random_dag, _gaussian),
    "mixed": (simulate.random_dag, _mixed),
    "discrete": (simulate.random_dag, _discrete),
    "hubs": (simulate.hub_dag, _gaussian),
    "mixed hubs": (simulate.hub_dag, _mixed),
    "heavy tails": (simulate.random_dag, _heavy_tails),
    "rare exposure": (simulate.random_dag, _rare_exposure),
    "many levels": (simulate.random_dag, _many_levels),
    "curved": (simulate.random_dag, _curved),
}


def _hide_and_pick(dag: nx.DiGraph, hidden: int, effect: bool, rng: Rng) -> tuple[list[str], str, str] | None:
    """The observed nodes, after hiding some common causes, and a pair whose unadjusted estimate is biased."""
    forks = [node for node in dag if dag.out_degree(node) >= 2]
    if len(forks) < hidden:
        return None
    latent = set(rng.permutation(forks)[:hidden].tolist())
    seen = [node for node in nx.topological_sort(dag) if node not in latent]
    earlier, later = np.triu_indices(len(seen), 1)
    for i in rng.permutation(len(earlier)):
        x, y = seen[earlier[i]], seen[later[i]]
        if nx.has_path(dag, x, y) == effect and not is_valid(dag, x, y, []):
            return sorted(seen), x, y
    return None


def study(
    rng: Rng, world: str = "gaussian", observed: int = 20, hidden: int = 4, rows: int = 5_000, effect: bool = True
) -> Study:
    """A confounded study in one of the `WORLDS`. A valid observed set may or may not exist."""
    make_dag, sampler = WORLDS[world]
    picked = None
    while picked is None:
        dag = make_dag(observed + hidden, rng=rng)
        picked = _hide_and_pick(dag, hidden, effect, rng)
    seen, x, y = picked
    population = sampler(dag, x, y, max(rows, POPULATION_ROWS), rng)
    return Study(dag, x, y, population.head(rows)[seen], population)


@cache
def network(name: str) -> nx.DiGraph:
    """A discrete bnlearn network. Each node's "table" has an axis per parent, then one for the node."""
    import pyagrum  # pgmpy's own reader takes minutes on the larger networks

    packed = Path(str(distribution("pgmpy").locate_file(f"pgmpy/utils/example_models/{name}.bif.gz")))
    with tempfile.TemporaryDirectory() as folder:
        bif = Path(folder, "network.bif")
        bif.write_bytes(re.sub(rb"[/<>=+]|(?<!e)-", b"_", gzip.decompress(packed.read_bytes())))  # in level names
        model = pyagrum.loadBN(str(bif))
    dag = nx.DiGraph()
    for node in sorted(model.names()):
        dag.add_node(node, table=model.cpt(node).toarray().copy())
        dag.add_edges_from((parent, node) for parent in model.cpt(node).names[:0:-1])
    return dag


def _draw(cumulative: np.ndarray, rng: Rng) -> np.ndarray:
    """One level for each row of cumulative probabilities."""
    return (rng.random((len(cumulative), 1)) * cumulative[:, -1:] > cumulative).sum(axis=1)


def sample_network(dag: nx.DiGraph, rows: int, rng: Rng) -> pd.DataFrame:
    """Categorical columns drawn from a `network`."""

    def equation(node: object, parents: list[np.ndarray]) -> np.ndarray:
        cumulative = dag.nodes[node]["table"].cumsum(axis=-1)[tuple(parents)]
        return _draw(np.broadcast_to(cumulative, (rows, cumulative.shape[-1])), rng)

    return simulate.sample(dag, equation).astype("category")


def network_study(
    rng: Rng, name: str, hidden: int = 0, rows: int = 5_000, effect: bool = True, pair: tuple[str, str] | None = None
) -> Study:
    """A study on a bnlearn network, of the given `pair` with nothing hidden, or else of a random confounded one."""
    dag = network(name)
    picked = (sorted(dag), *pair) if pair else None
    while picked is None:
        picked = _hide_and_pick(dag, hidden, effect, rng)
    seen, x, y = picked
    population = sample_network(dag, max(rows, POPULATION_ROWS), rng)
    return Study(dag, x, y, population.head(rows)[seen], population)
