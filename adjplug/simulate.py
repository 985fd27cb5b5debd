"""Causal graphs with known answers, and data drawn from them.

>>> dag = ten_node_graph(butterfly=True)
>>> data = linear_gaussian(dag, 5_000, rng=0)
>>> true_roles(dag, "X", "Y")["B3"]
'Z1'

Graphs are networkx DiGraphs. Each sampler returns a column per node: drop a column to hide it.
"""

from collections.abc import Callable, Hashable, Iterable

import networkx as nx
import numpy as np
import pandas as pd

Seed = int | np.random.Generator | None

_TEN_NODES = "Z1>X Z1>Y Z5>X X>Y X>Z3 Z3>Y Z4>Y X>Z2 Y>Z2 Y>Z6 X>Z7"
_M_STRUCTURE = "M1>X M1>M3 M2>M3 M2>Y"
_BUTTERFLY = "B1>X B1>B3 B2>B3 B2>Y B3>X B3>Y"

_ROLES = {  # relation to the outcome -> relation to the exposure -> role
    "none": {"none": "Z8", "cause": "Z5", "effect": "Z7", "shared cause": "Z5"},
    "cause": {"none": "Z4", "cause": "Z1", "effect": "Z3", "shared cause": "Z1"},
    "effect": {"none": "Z6", "effect": "Z2", "shared cause": "Z2"},
    "shared cause": {"none": "Z4", "cause": "Z1", "effect": "Z2", "shared cause": "Z2"},
}


def ten_node_graph(*, m_structure: bool = False, butterfly: bool = False) -> nx.DiGraph:
    """The example of Maasch et al. (2024): exposure X, outcome Y, and one covariate for each role, named after it.

    Examples
    --------
    >>> sorted(ten_node_graph().predecessors("X"))
    ['Z1', 'Z5']
    """
    edges = [_TEN_NODES, _M_STRUCTURE * m_structure, _BUTTERFLY * butterfly]
    dag = nx.DiGraph(tuple(edge.split(">")) for edge in " ".join(edges).split())
    dag.add_node("Z8")
    return dag


def random_dag(size: int, *, degree: float = 3.0, rng: Seed = None) -> nx.DiGraph:
    """Every pair is equally likely to be joined. Nodes come in a causal order, which their names do not reveal.

    Examples
    --------
    >>> nx.is_directed_acyclic_graph(random_dag(20, degree=2, rng=0))
    True
    """
    joined = (rng := np.random.default_rng(rng)).random((size, size)) < degree / (size - 1)
    return _named(nx.DiGraph(np.triu(joined, 1)), rng)


def hub_dag(size: int, *, edges_per_node: int = 2, rng: Seed = None) -> nx.DiGraph:
    """A scale-free graph in a random causal order, so that its hubs have both causes and effects.

    Examples
    --------
    >>> hub_dag(20, edges_per_node=1, rng=0).number_of_edges()
    19
    """
    rng = np.random.default_rng(rng)
    joined = nx.to_numpy_array(nx.barabasi_albert_graph(size, edges_per_node, rng), rng.permutation(size).tolist())
    return _named(nx.DiGraph(np.triu(joined, 1)), rng)


def _named(dag: nx.DiGraph, rng: np.random.Generator) -> nx.DiGraph:
    return nx.relabel_nodes(dag, {node: f"v{i}" for node, i in enumerate(rng.permutation(len(dag)))})


def true_roles(dag: nx.DiGraph, exposure: Hashable, outcome: Hashable, *, merge_post: bool = False) -> dict:
    """Each covariate's Z-number. `merge_post` reports Z2, Z3 and Z6 as "POST", as `adjplug.partition` does.

    Examples
    --------
    >>> true_roles(ten_node_graph(), "X", "Y", merge_post=True)["Z3"]
    'POST'
    """

    def relations(to: Hashable, without: Hashable) -> dict:
        rest = nx.restricted_view(dag, [without], [])
        causes = nx.ancestors(rest, to)
        return (
            dict.fromkeys(rest, "none")
            | {node: "shared cause" for cause in causes for node in nx.descendants(rest, cause)}
            | dict.fromkeys(causes, "cause")
            | dict.fromkeys(nx.descendants(rest, to), "effect")
        )

    to_exposure, to_outcome = relations(exposure, outcome), relations(outcome, exposure)
    roles = {node: _ROLES[to_outcome[node]][to_exposure[node]] for node in dag if node not in (exposure, outcome)}
    return {node: "POST" if merge_post and role in ("Z2", "Z3", "Z6") else role for node, role in roles.items()}


def oracle(dag: nx.DiGraph) -> Callable[[Hashable, Hashable, Iterable[Hashable]], float]:
    """An exact `ci_test`: p is 1 where `given` d-separates a from b, and 0 elsewhere.

    Examples
    --------
    >>> oracle(ten_node_graph())("Z5", "Y", ["X", "Z1"])
    1.0
    """
    return lambda a, b, given: float(nx.is_d_separator(dag, {a}, {b}, set(given)))


def sample(dag: nx.DiGraph, equation: Callable[[Hashable, list[np.ndarray]], np.ndarray]) -> pd.DataFrame:
    """Fill in each node, causes first, with `equation(node, its parents' columns)`.

    Examples
    --------
    >>> sample(nx.DiGraph(["AB"]), lambda node, parents: sum(parents) + np.ones(1)).to_dict("list")
    {'A': [1.0], 'B': [2.0]}
    """
    columns: dict[Hashable, np.ndarray] = {}
    for node in nx.topological_sort(dag):
        columns[node] = equation(node, [columns[parent] for parent in dag.predecessors(node)])
    return pd.DataFrame({node: columns[node] for node in dag})


def random_effect(parents: list[np.ndarray], rng: np.random.Generator) -> np.ndarray | float:
    """The sum of the standardised parents, each with a random sign and a weight from 0.4 to 1."""
    return sum(rng.choice([-1, 1]) * rng.uniform(0.4, 1) * (p - p.mean()) / (p.std() or 1) for p in parents)


def linear_gaussian(dag: nx.DiGraph, rows: int, *, unit_coefficients: bool = True, rng: Seed = None) -> pd.DataFrame:
    """Each node is the sum of its parents, or their `random_effect`, plus standard normal noise.

    Examples
    --------
    >>> linear_gaussian(ten_node_graph(), 100, rng=0).shape
    (100, 10)
    """
    noise = np.random.default_rng(rng)

    def equation(_: Hashable, parents: list[np.ndarray]) -> np.ndarray:
        return noise.standard_normal(rows) + (sum(parents) if unit_coefficients else random_effect(parents, noise))

    return sample(dag, equation)


def linear_bernoulli(dag: nx.DiGraph, rows: int, *, coefficient: float = 1.0, rng: Seed = None) -> pd.DataFrame:
    """Each node is `coefficient` times its parents' sum, rounded, plus 1 with probability 0.6, as a category.

    Examples
    --------
    >>> linear_bernoulli(ten_node_graph(), 100, rng=0)["X"].nunique()
    4
    """
    noise = np.random.default_rng(rng)
    return _rounded(dag, lambda total: coefficient * total, lambda: noise.binomial(1, 0.6, rows))


def quadratic_hypergeometric(dag: nx.DiGraph, rows: int, *, rng: Seed = None) -> pd.DataFrame:
    """Each node is 0.4 times its parents' squared sum, rounded, plus one draw from an urn that holds a 0 and a 1.

    Columns are categories. Their number of levels explodes along a path, so this suits only shallow graphs.

    Examples
    --------
    >>> quadratic_hypergeometric(ten_node_graph(), 100, rng=0)["Z1"].nunique()
    2
    """
    noise = np.random.default_rng(rng)
    return _rounded(dag, lambda total: 0.4 * total**2, lambda: noise.hypergeometric(1, 1, 1, rows))


def _rounded(
    dag: nx.DiGraph, curve: Callable[[np.ndarray], np.ndarray], noise: Callable[[], np.ndarray]
) -> pd.DataFrame:
    values = sample(dag, lambda _, parents: np.rint(curve(np.sum(parents, axis=0))).astype(int) + noise())
    return values.astype("category")


def mixed(dag: nx.DiGraph, rows: int, levels: dict, *, rng: Seed = None) -> pd.DataFrame:
    """Linear equations with random weights. A node in `levels` is cut into that many categories of uneven size.

    Examples
    --------
    >>> mixed(ten_node_graph(), 100, {"X": 3}, rng=0)["X"].nunique()
    3
    """
    noise = np.random.default_rng(rng)

    def equation(node: Hashable, parents: list[np.ndarray]) -> np.ndarray:
        value = noise.standard_normal(rows) + random_effect(parents, noise)
        if node not in levels:
            return value
        shares = (np.arange(1, levels[node]) + noise.uniform(-0.3, 0.3)) / levels[node]
        return np.digitize(value, np.quantile(value, shares))

    return sample(dag, equation).astype(dict.fromkeys(levels, "category"))
