"""The generalized adjustment criterion (Perkovic, Textor, Kalisch and Maathuis, JMLR 2018).

Adjusting for Z gives the total effect of X on Y, in every model that the graph stands for, exactly when

1. the graph is *amenable*: every proper possibly causal path from X to Y starts with a visible `->`;
2. Z holds no *forbidden* node: none on such a path, and no descendant of one; and
3. Z blocks every proper non-causal path from X to Y.

A path is proper if only its first node is in X. Once the first condition holds, the members of a class agree on
the other two, so those are checked in one member. Every step is a reachability search.

>>> graph = Graph([("age", "drug"), ("age", "stroke"), ("drug", "stroke")])
>>> is_adjustment_set(graph, "drug", "stroke", ["age"])
True
>>> print(adjustment_flaw(graph, "drug", "stroke", []))
The non-causal path 'drug' <- 'age' -> 'stroke' is open.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from adjplug.errors import DataError, NotIdentifiedError
from adjplug.graphs.edges import MIRROR, Edge, Node, spell
from adjplug.graphs.graph import Graph, Nodes
from adjplug.graphs.separation import Paths


@dataclass(frozen=True)
class Flaw:
    """Why a set is not valid. `nodes` holds the node, the two ends of the edge, or the path."""

    kind: Literal["not_amenable", "latent", "forbidden", "open_path"]
    nodes: tuple[Node, ...]
    message: str

    def __str__(self) -> str:
        return self.message


def is_adjustment_set(graph: Graph, x: Nodes, y: Nodes, z: Nodes) -> bool:
    """Whether adjusting for `z` gives the total effect of `x` on `y`.

    Parameters
    ----------
    graph : Graph
        The causal graph.
    x, y : name or names
        The exposures and the outcomes.
    z : name or names
        The set. None is an error: no answer is not the empty set.

    Returns
    -------
    bool

    Examples
    --------
    >>> from adjplug import Graph
    >>> graph = Graph.from_dagitty("dag { age -> {drug stroke}  {drug diet} -> stroke }")
    >>> is_adjustment_set(graph, "drug", "stroke", ["age"])
    True
    """
    return adjustment_flaw(graph, x, y, z) is None


def adjustment_flaw(graph: Graph, x: Nodes, y: Nodes, z: Nodes) -> Flaw | None:
    """Say why a set is not a valid adjustment set.

    Parameters
    ----------
    graph, x, y, z
        As in `is_adjustment_set`.

    Returns
    -------
    Flaw or None
        The first condition that `z` breaks, or None if it is valid.

    Examples
    --------
    >>> from adjplug import Graph
    >>> graph = Graph.from_dagitty("dag { age -> {drug stroke}  {drug diet} -> stroke }")
    >>> print(adjustment_flaw(graph, "drug", "stroke", []))
    The non-causal path 'drug' <- 'age' -> 'stroke' is open.
    """
    if z is None:
        raise NotIdentifiedError("There is no set to check: None means no answer. The empty set is written ().")
    causal = CausalPaths(graph, x, y)
    return causal.flaw(graph.select(z))


def adjustment_sets(graph: Graph, x: Nodes, y: Nodes) -> Iterator[tuple[Node, ...]]:
    """List the minimal valid adjustment sets, lazily.

    Parameters
    ----------
    graph : Graph
        The causal graph.
    x, y : name or names
        The exposures and the outcomes.

    Returns
    -------
    iterator of tuples
        Empty if no set is valid. It yields ``()`` if the empty set is.

    Examples
    --------
    >>> from adjplug import Graph
    >>> graph = Graph.from_dagitty("dag { age -> {drug stroke}  {drug diet} -> stroke }")
    >>> list(adjustment_sets(graph, "drug", "stroke"))
    [('age',)]
    """
    causal = CausalPaths(graph, x, y)
    if causal.unamenable_edge():
        return iter(())
    return causal.back_doors.minimal_separators(causal.allowed())


class CausalPaths:
    """The total effect of `x` on `y` in a graph, with the sets that the criterion speaks of."""

    def __init__(self, graph: Graph, x: Nodes, y: Nodes) -> None:
        if not isinstance(graph, Graph):
            raise TypeError(
                f"Expected a Graph, not {type(graph).__name__}. "
                "Convert it with Graph.from_dagitty, from_networkx, from_causallearn or from_pcalg."
            )
        self.graph, self.x, self.y = graph, graph.select(x), graph.select(y)
        if not self.x or not self.y:
            raise DataError("Name at least one exposure and one outcome.")
        if both := [node for node in self.x if node in self.y]:
            raise DataError(f"{both[0]!r} cannot be both an exposure and an outcome.")
        self.back_doors = Paths(graph, self.x, self.y, back_door=True)

    def causal(self) -> set[Node]:
        """The nodes on proper causal paths, less `x`."""
        return self.graph.member.descendants(self.back_doors.cut) & self.back_doors.toward_y

    def allowed(self) -> set[Node]:
        forbidden = self.graph.member.descendants(self.back_doors.cut).union(self.x, self.y)
        return set(self.graph.nodes) - forbidden - self.graph.latent

    def flaw(self, z: tuple[Node, ...]) -> Flaw | None:
        if edge := self.unamenable_edge():
            doubt = "may hide a common cause" if edge[1] == "->" else "is not known to be causal"
            message = f"No set is valid: a possibly causal path starts with {spell(edge)}, which {doubt}."
            return Flaw("not_amenable", edge[::2], message)
        if latent := self.graph.select(self.graph.latent.intersection(z)):
            return Flaw("latent", latent[:1], f"{latent[0]!r} is latent, so it cannot be adjusted for.")
        given, ancestors = set(z), self.back_doors.ancestors(z)
        if not (ancestors.isdisjoint(self.back_doors.cut) and given.isdisjoint(self.x + self.y)):
            node = self.graph.select(given - self.allowed())[0]
            return Flaw("forbidden", (node,), f"{node!r} is forbidden: it {self._why_forbidden(node)}.")
        if path := self.back_doors.shortest_open(given, ancestors):
            nodes = (path[0][0], *(edge[2] for edge in path))
            return Flaw("open_path", nodes, f"The non-causal path {spell(*map(self._as_drawn, path))} is open.")
        return None

    def unamenable_edge(self) -> Edge | None:
        """An edge that starts a proper possibly causal path, and is not a visible `->`."""
        if self.graph.kind in ("dag", "admg"):
            return None
        graph = self.graph.closed
        for x in self.x:
            avoid = {*self.x, *graph.linked(x, "<-")}
            for mark in ("--", "@-@", "@->", "->"):
                for first in graph.linked(x, mark):
                    if first in avoid or (mark == "->" and graph.is_visible(x, first)):
                        continue
                    if any(node in self.y for node in graph.walk_forward([first], avoid)):
                        return x, mark, first
        return None

    def _why_forbidden(self, node: Node) -> str:
        if node in self.x or node in self.y:
            return "is an exposure" if node in self.x else "is an outcome"
        if node in (causal := self.causal()):
            return "lies on a causal path from the exposure to the outcome"
        source = self.graph.select(self.back_doors.ancestors([node]) & causal)[0]
        return f"descends from {source!r}, which lies on a causal path from the exposure"

    def _as_drawn(self, edge: Edge) -> Edge:
        """A member's edge with the mark that the user's graph gives it."""
        a, mark, b = edge
        return a, next((drawn for drawn in (mark, *MIRROR) if b in self.graph.linked(a, drawn)), mark), b
