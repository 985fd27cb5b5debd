"""Graphs to and from networkx, causal-learn and pcalg. Each reader gives the arguments of `Graph`."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from adjplug.errors import DataError
from adjplug.graphs.edges import MIRROR, Edge, Node

# The cells (m[a, b], m[b, a]) that stand for the edge or edges from a to b.
Coding = dict[tuple[int, int], tuple[str, ...]]
_AMAT_CPDAG: Coding = {(0, 1): ("->",), (1, 1): ("--",)}
_AMAT_PAG: Coding = {
    (2, 3): ("->",),
    (2, 2): ("<->",),
    (2, 1): ("@->",),
    (1, 1): ("@-@",),
    (3, 3): ("--",),
    (1, 3): ("--@",),
}
_PCALG = {"dag": _AMAT_CPDAG, "cpdag": _AMAT_CPDAG, "mag": _AMAT_PAG, "pag": _AMAT_PAG}
_CAUSALLEARN: Coding = {
    (-1, 1): ("->",),
    (-1, -1): ("--",),
    (1, 1): ("<->",),
    (2, 1): ("@->",),
    (2, 2): ("@-@",),
    (-1, 2): ("--@",),
    (4, 5): ("->", "<->"),
}


def says_no(value: object) -> bool:
    """Of an attribute. pydot leaves the quotes on."""
    return str(value).strip('"').lower() in ("no", "false", "0")


def read_networkx(graph: Any, kind: str | None) -> dict[str, Any]:
    if not graph.is_directed():
        raise DataError("The networkx graph is undirected. Pass a DiGraph or a MultiDiGraph.")
    kind = kind or graph.graph.get("kind")
    edges = [
        (a, mark or ("--" if kind == "cpdag" and graph.has_edge(b, a) else "->"), b)
        for a, b, mark in graph.edges(data="mark")
    ]
    latent = [
        node
        for node, about in graph.nodes(data=True)
        if not says_no(about.get("latent") or False) or says_no(about.get("observed"))
    ]
    latent += getattr(graph, "latents", ())  # where pgmpy's subclasses keep them
    return {"edges": edges, "nodes": list(graph), "kind": kind, "latent": latent}


def write_networkx(graph: Any) -> Any:
    import networkx as nx

    written = nx.DiGraph(kind="dag") if graph.kind == "dag" else nx.MultiDiGraph(kind=graph.kind)
    written.add_nodes_from((node, {"observed": "no" if node in graph.latent else "yes"}) for node in graph.nodes)
    for a, mark, b in graph.edges:
        if mark == "->":
            written.add_edge(a, b, mark=mark)
        else:  # both ways, so that networkx's DAG algorithms refuse the graph rather than misread it
            written.add_edges_from([(a, b, {"mark": mark}), (b, a, {"mark": MIRROR[mark]})])
    return written


def read_causallearn(found: Any, names: Iterable[Node] | None, kind: str | None) -> dict[str, Any]:
    graph = (
        found[0] if isinstance(found, tuple) else found["G"] if isinstance(found, dict) else getattr(found, "G", found)
    )
    if not hasattr(graph, "get_node_names"):
        raise TypeError(f"Expected the result of pc, fci or ges, or a GeneralGraph, not {type(found).__name__}.")
    nodes = graph.get_node_names() if names is None else list(names)
    edges = _decode(graph.graph, nodes, _CAUSALLEARN)
    kind = kind or ("pag" if graph.is_pag() else None if graph is found else "cpdag")
    if kind is None and {mark for _, mark, _ in edges} - {"->"} == {"<->"}:
        raise DataError("causal-learn does not record what this graph's <-> means. Pass kind='admg', 'mag' or 'pag'.")
    latent = [name for name, node in zip(nodes, graph.nodes, strict=True) if node.get_node_type().name == "LATENT"]
    return {"edges": edges, "nodes": nodes, "kind": kind, "latent": latent}


def write_causallearn(graph: Any) -> Any:
    from causallearn.graph.GeneralGraph import GeneralGraph
    from causallearn.graph.GraphNode import GraphNode
    from causallearn.graph.NodeType import NodeType

    nodes = {name: GraphNode(text) for name, text in names_as_text(graph).items()}
    for name in graph.latent:
        nodes[name].set_node_type(NodeType.LATENT)
    written = GeneralGraph(list(nodes.values()))
    written.graph = _encode(graph, _CAUSALLEARN)
    for row, name in enumerate(graph.nodes):  # its ancestor queries read this table
        written.dpath[:, row] = pd.Series(graph.nodes, dtype=object).isin(graph.descendants(name))
    written.set_pag(graph.kind == "pag")
    return written


def read_pcalg(matrix: Any, names: Iterable[Node] | None, kind: str) -> dict[str, Any]:
    kind = "cpdag" if kind == "pdag" else kind
    if kind not in _PCALG:
        raise DataError(f"pcalg has no matrix coding for the kind {kind!r}. It has {', '.join(_PCALG)} and pdag.")
    frame = _from_rpy2(matrix) if hasattr(matrix, "do_slot") else pd.DataFrame(matrix)
    if set(frame.index) == set(frame.columns) and frame.columns.is_unique:
        frame = frame.loc[frame.columns]
    nodes = list(frame.columns if names is None else names)
    return {"edges": _decode(frame.to_numpy(), nodes, _PCALG[kind]), "nodes": nodes, "kind": kind}


def write_pcalg(graph: Any) -> pd.DataFrame:
    if graph.kind not in _PCALG:
        raise DataError("pcalg has no matrix coding for an admg. Draw each <-> as a latent common cause.")
    names = pd.Index(graph.nodes, tupleize_cols=False)
    return pd.DataFrame(_encode(graph, _PCALG[graph.kind]), index=names, columns=names)


def names_as_text(graph: Any) -> dict[Node, str]:
    """Each node's name for a format whose names are text."""
    owners: dict[str, Node] = {}
    for node in graph.nodes:
        if (other := owners.setdefault(str(node), node)) != node:
            raise DataError(f"The nodes {other!r} and {node!r} have the same name as text. Rename one.")
    return {node: text for text, node in owners.items()}


def _from_rpy2(matrix: Any) -> pd.DataFrame:
    if "dim" not in matrix.list_attrs():
        raise DataError("This R object is not a matrix. Convert what pcalg returned with as(fit, 'amat').")
    names = matrix.do_slot("dimnames") if "dimnames" in matrix.list_attrs() else (None, None)
    rows, columns = (list(side) if side else None for side in names)
    return pd.DataFrame(np.reshape(list(matrix), tuple(matrix.do_slot("dim")), order="F"), rows, columns or rows)


def _decode(matrix: np.ndarray, nodes: Sequence[Node], coding: Coding) -> list[Edge]:
    if matrix.shape != (len(nodes), len(nodes)) or len(set(nodes)) < len(nodes):
        raise DataError(
            f"The matrix must be square with one distinct name a row, but its shape is {matrix.shape} "
            f"and there are {len(set(nodes))} distinct names."
        )
    edges: list[Edge] = []
    for i, j in np.argwhere(np.triu((matrix != 0) | (matrix.T != 0))):
        if (matrix[i, j], matrix[j, i]) not in coding:
            i, j = j, i
        if (cells := (matrix[i, j], matrix[j, i])) not in coding:
            raise DataError(
                f"The cells for {nodes[i]!r} and {nodes[j]!r} hold {cells[0]} and {cells[1]}, "
                "which is no edge in this coding. Check the kind."
            )
        edges += [(nodes[i], mark, nodes[j]) for mark in coding[cells]]
    return edges


def _encode(graph: Any, coding: Coding) -> np.ndarray:
    cells = {marks: pair for pair, marks in coding.items()}
    place = {node: i for i, node in enumerate(graph.nodes)}
    matrix = np.zeros((len(place), len(place)), dtype=int)
    for a, mark, b in sorted(graph.edges, key=lambda edge: edge[1] == "->"):  # a -> b last: it may join a <-> b
        i, j = place[a], place[b]
        matrix[i, j], matrix[j, i] = cells[(mark, "<->") if matrix[i, j] else (mark,)]
    return matrix
