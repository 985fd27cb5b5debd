"""A result as a graph for dagitty."""

from typing import Any

from adjplug.graphs import Graph
from adjplug.methods.answer import Answer
from adjplug.r.validation import as_graph

_MARKS = ("exposure", "outcome", "adjusted")


def marked_graph(found: Answer, graph: Any = None) -> Graph:
    """`graph`, or else a sketch, with the result's exposure, outcome and set as its only marked nodes."""
    graph = _sketch(found) if graph is None else as_graph(graph)
    attributes = {
        node: {key: value for key, value in graph.attributes.get(node, {}).items() if key not in _MARKS}
        for node in graph.nodes
    }
    for mark, nodes in zip(_MARKS, ([found.exposure], [found.outcome], found.require_set()), strict=True):
        for node in graph.select(nodes):
            attributes[node][mark] = ""
    return Graph(graph.edges, nodes=graph.nodes, kind=graph.kind, latent=graph.latent, attributes=attributes)


def _sketch(found: Answer) -> Graph:
    """The set as common causes, and the other columns whose role is a single arrow. It is not a learned graph."""
    x, y, z = found.exposure, found.outcome, found.require_set()
    edges = [(x, y), *((name, end) for name in z for end in (x, y))]
    for name, role in getattr(found, "partition", {}).items():
        arrows = {"Z4": (name, y), "Z5": (name, x), "Z7": (x, name)}
        if name not in z and role.z in arrows:
            edges.append(arrows[role.z])
    return Graph(edges)
