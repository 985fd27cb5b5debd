"""A result as a graph for dagitty."""

from typing import Any

from adjplug.data.survival import columns_of
from adjplug.graphs import Graph
from adjplug.methods.ldp import LDPResult, Role
from adjplug.r.validation import as_graph, outcome_node
from adjplug.result import Answer

_MARKS = ("exposure", "outcome", "adjusted")


def marked_graph(found: Answer, graph: Any = None) -> Graph:
    """`graph`, or else a sketch, with the result's exposure, outcome and set as its only marked nodes."""
    graph = _sketch(found) if graph is None else as_graph(graph)
    attributes = {
        node: {key: value for key, value in graph.attributes.get(node, {}).items() if key not in _MARKS}
        for node in graph.nodes
    }
    outcome = outcome_node(graph, found.outcome)
    for mark, nodes in zip(_MARKS, ([found.exposure], [outcome], found.require_set()), strict=True):
        for node in graph.select(nodes):
            attributes[node][mark] = ""
    return Graph(graph.edges, nodes=graph.nodes, kind=graph.kind, latent=graph.latent, attributes=attributes)


def _sketch(found: Answer) -> Graph:
    """The set as common causes, with the instruments and causes of the outcome that precede the exposure."""
    x, y, z = found.exposure, columns_of(found.outcome)[-1], found.require_set()
    edges = [(x, y), *((name, end) for name in z for end in (x, y))]
    if isinstance(found, LDPResult):
        effect_of = {Role.INSTRUMENT: x, Role.CAUSE_OF_OUTCOME: y}
        roles = {name: found.partition.get(name) for name in found.non_descendants if name not in z}
        edges += [(name, effect_of[role]) for name, role in roles.items() if role in effect_of]
    return Graph(edges)
