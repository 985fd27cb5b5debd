"""The one graph type: a DAG, an ADMG, a CPDAG, a MAG or a PAG."""

from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from itertools import combinations, islice, pairwise
from typing import Any, cast

import pandas as pd

from adjplug.data import suggestion
from adjplug.errors import DataError
from adjplug.graphs import formats
from adjplug.graphs.edges import (
    MARKS_OF_KIND,
    MAX_EDGES,
    MAX_NODES,
    MIRROR,
    Edge,
    Node,
    index_edges,
    reach,
    read_edge,
    selection_error,
    spell,
)
from adjplug.graphs.orientation import Pattern

Nodes = Node | Iterable[Node]


class Graph:
    """An immutable causal graph over hashable names.

    Parameters
    ----------
    edges : iterable
        Pairs ``(cause, effect)`` or triples ``(a, mark, b)``, with the marks ``->``, ``<-``, ``<->``, ``--``, ``@->``,
        ``<-@`` and ``@-@`` (``@`` is a circle).
    nodes : names
        Adds isolated nodes, and sets the order of results.
    kind : {"dag", "admg", "cpdag", "mag", "pag"}, optional
        By default, the first of these that allows the marks. Background knowledge may direct more of a "cpdag".
    latent : name or names
        Nodes that cannot be adjusted for.
    attributes : mapping, optional
        Node -> name -> text. They ride along to and from dagitty, and change no answer.

    Examples
    --------
    >>> Graph([("age", "drug"), ("drug", "<->", "stroke")])
    <Graph: admg, 3 nodes (0 latent), 2 edges>
    """

    def __init__(
        self,
        edges: Iterable[Sequence[Any]] = (),
        *,
        nodes: Iterable[Node] = (),
        kind: str | None = None,
        latent: Nodes = (),
        attributes: Mapping[Node, Mapping[str, str]] | None = None,
    ) -> None:
        given = [read_edge(edge) for edge in islice(edges, MAX_EDGES + 1)]
        self.nodes = tuple(dict.fromkeys([*nodes, *(end for a, _, b in given for end in (a, b))]))
        if len(given) > MAX_EDGES or len(self.nodes) > MAX_NODES:
            raise DataError(f"A graph may have up to {MAX_NODES:,} nodes and {MAX_EDGES:,} edges.")
        self._rank = rank = {node: place for place, node in enumerate(self.nodes)}
        self.edges: tuple[Edge, ...] = tuple(
            dict.fromkeys(
                (b, mark, a) if MIRROR[mark] == mark and rank[b] < rank[a] else (a, mark, b) for a, mark, b in given
            )
        )
        self.links = index_edges(self.edges)
        self.kind = kind or self._plainest_kind()
        self.latent = frozenset(self.select(latent))
        self.attributes = {node: dict(values) for node, values in (attributes or {}).items() if values}
        self._check_marks()
        self._check_cycles()

    # Formats

    @classmethod
    def from_dagitty(cls, text: Any) -> "Graph":
        """Read dagitty's syntax, as dagitty.net, dagitty and ggdag write it.

        Parameters
        ----------
        text : str or rpy2 dagitty object
            A plain DOT ``digraph`` is read too, with ``observed=no`` for a latent node.

        Returns
        -------
        Graph
        """
        from adjplug.graphs.dagitty import read

        return cls(**read(text))

    def to_dagitty(self) -> str:
        """The graph in dagitty's syntax."""
        from adjplug.graphs.dagitty import write

        return write(self)

    @classmethod
    def from_networkx(cls, graph: Any, *, kind: str | None = None) -> "Graph":
        """Read a networkx graph.

        Parameters
        ----------
        graph : DiGraph or MultiDiGraph
            An edge's `mark` defaults to ``->``. A latent node has ``observed="no"`` or ``latent=True``.
        kind : str, optional
            As in `Graph`. In a "cpdag", two opposite arrows are ``--``.

        Returns
        -------
        Graph
        """
        return cls(**formats.read_networkx(graph, kind))

    def to_networkx(self) -> Any:
        """A DiGraph for a DAG, as DoWhy reads it. Otherwise a MultiDiGraph with each edge's `mark`."""
        return formats.write_networkx(self)

    @classmethod
    def from_causallearn(cls, found: Any, *, names: Iterable[Node] | None = None, kind: str | None = None) -> "Graph":
        """Read a graph of causal-learn's.

        Parameters
        ----------
        found : object
            What `pc`, `fci` or `ges` returns, or a GeneralGraph.
        names : names, optional
            They replace X1, X2, ... in column order.
        kind : str, optional
            As in `Graph`. With "pag", you vouch for every tail.

        Returns
        -------
        Graph

        Raises
        ------
        DataError
            If a PAG has a tail that FCI's rules cannot give, as when `fci` had background knowledge.
        """
        graph = cls(**formats.read_causallearn(found, names, kind))
        if kind is None and graph.kind == "pag" and (edge := next(graph._unearned_tails(), None)):
            raise DataError(
                f"Nothing in this PAG shows {spell(edge)} to be causal, so its tails cannot be trusted. Given tiers or "
                "forbidden edges, fci takes what comes first for a cause, though a hidden one may explain the tie. "
                "Run fci without background_knowledge, or give the tiers to adjplug's ldp."
            )
        return graph

    def to_causallearn(self) -> Any:
        """The graph as a GeneralGraph."""
        return formats.write_causallearn(self)

    @classmethod
    def from_pcalg(cls, matrix: Any, *, kind: str, names: Iterable[Node] | None = None) -> "Graph":
        """Read an adjacency matrix in pcalg's coding.

        Parameters
        ----------
        matrix : array, DataFrame or rpy2 matrix
            An `amat.cpdag` or an `amat.pag`.
        kind : {"dag", "cpdag", "pdag", "mag", "pag"}
            The first three are coded as `amat.cpdag`.
        names : names, optional
            By default, the matrix's own.

        Returns
        -------
        Graph
        """
        return cls(**formats.read_pcalg(matrix, names, kind))

    def to_pcalg(self) -> pd.DataFrame:
        """The matrix in pcalg's coding for this kind. It has no place for `latent`."""
        return formats.write_pcalg(self)

    # Relatives

    def select(self, nodes: Nodes) -> tuple[Node, ...]:
        """One name or several as a tuple in the graph's order. An unknown name is an error."""
        try:
            places = sorted(set(map(self._rank.__getitem__, self.listed(nodes))))
        except KeyError as error:
            raise DataError(
                f"The graph has no node {error.args[0]!r}. {suggestion(error.args[0], self.nodes)}"
            ) from None
        return tuple(map(self.nodes.__getitem__, places))

    def listed(self, nodes: Nodes) -> Iterable[Node]:
        """One name or several as several. A tuple that is a node's name counts as one."""
        if isinstance(nodes, Iterable) and not isinstance(nodes, str) and nodes not in self:
            return nodes
        return [cast(Node, nodes)]

    def linked(self, node: Node, *marks: str) -> list[Node]:
        """Every `other` with an edge `(node, mark, other)`, for the given marks or for all."""
        return [other for mark in marks or MIRROR for other in self.links[mark].get(node, ())]

    def parents(self, node: Node) -> tuple[Node, ...]:
        """The nodes with a `->` into `node`."""
        return self.select(self.linked(node, "<-"))

    def children(self, node: Node) -> tuple[Node, ...]:
        """The nodes with a `->` from `node`."""
        return self.select(self.linked(node, "->"))

    def undirected_neighbours(self, node: Node) -> tuple[Node, ...]:
        """The nodes joined to `node` by `--` or `@-@`."""
        return self.select(self.linked(node, "--", "@-@"))

    def ancestors(self, nodes: Nodes) -> set[Node]:
        """`nodes` and all with a directed path to them."""
        return reach(self.links["<-"], self.select(nodes))

    def descendants(self, nodes: Nodes) -> set[Node]:
        """`nodes` and all with a directed path from them."""
        return reach(self.links["->"], self.select(nodes))

    def possible_descendants(self, nodes: Nodes) -> set[Node]:
        """`nodes` and all that descend from them in some member of the class."""
        return set(self.closed.walk_forward(self.select(nodes)))

    def walk_forward(self, starts: Iterable[Node], avoid: Collection[Node] = ()) -> Iterator[Node]:
        """The ends of the possibly directed paths from `starts` that miss `avoid`, some more than once.

        With background knowledge, `a -- b -- c` cannot be directed forwards if `c -> a`. Following only
        unshielded paths allows for that, and loses no node (Perkovic, Kalisch and Maathuis 2017).
        """
        steps = [(node, node) for node in starts]
        seen = set(steps)
        for previous, node in steps:
            yield node
            shielded = () if self.kind != "cpdag" or previous == node else self._adjacent[previous]
            for other in self.linked(node, "->", "--", "@->", "@-@"):
                if other not in avoid and other != previous and other not in shielded and (node, other) not in seen:
                    seen.add((node, other))
                    steps.append((node, other))

    def is_visible(self, a: Node, b: Node) -> bool:
        """Whether the edge `a -> b` of a CPDAG, a MAG or a PAG is free of hidden confounding (Zhang 2008).

        In a MAG or a PAG, that takes a node not adjacent to `b` with a path into `a` whose other nodes are all
        colliders and parents of `b`.
        """
        if self.kind == "cpdag":
            return True
        colliders = reach(self.links["<->"], [a], avoid=set(self.nodes).difference(self.linked(b, "<-")))
        near = {b, *self.linked(b)}
        return any(other not in near for node in colliders for other in self.linked(node, "<-", "<->", "<-@"))

    # Equivalence classes

    def cpdag(self, keep: Iterable[tuple[Node, Node]] = ()) -> "Graph":
        """A DAG's equivalence class, narrowed to the DAGs that share those of its edges that are in `keep`."""
        if self.kind != "dag":
            raise DataError(f"Only a dag has a CPDAG, and this graph is a {self.kind}.")
        known = set(keep)
        parents = {node: set(others) for node, others in self.links["<-"].items()}
        pattern = [
            (a, "->" if (a, b) in known or len(parents[b] - self._adjacent[a]) > 1 else "--", b)
            for a, _, b in self.edges
        ]
        return self.with_edges(Pattern(pattern).apply_meek_rules().edges(), "cpdag")

    @cached_property
    def closed(self) -> "Graph":
        """This graph with every edge directed that Meek's rules compel."""
        if not self.links["--"]:
            return self
        edges = Pattern(self.edges).apply_meek_rules().edges()
        return self if tuple(edges) == self.edges else self.with_edges(edges, "cpdag")

    @cached_property
    def member(self) -> "Graph":
        """One graph of this class, with only `->` and `<->`. All members have the same separations.

        For a PAG, `@->` becomes `->` and the `@-@` edges are directed with no new collider (Zhang 2008, Theorem 2).
        """
        if self.kind == "cpdag":
            return self.with_edges(Pattern(self.closed.edges).direct_all().edges(), "dag")
        if self.kind == "pag":
            circles = Pattern(edge for edge in self.edges if edge[1] == "@-@").direct_all().edges()
            others = [(a, mark.lstrip("@"), b) for a, mark, b in self.edges if mark != "@-@"]
            return self.with_edges(others + circles, "admg")
        return self

    def with_edges(self, edges: Iterable[Edge], kind: str) -> "Graph":
        return Graph(edges, nodes=self.nodes, kind=kind, latent=self.latent, attributes=self.attributes)

    def __contains__(self, node: object) -> bool:
        return isinstance(node, Hashable) and node in self._rank

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Graph) and self._identity == other._identity

    def __hash__(self) -> int:
        return hash(self._identity)

    def __repr__(self) -> str:
        return f"<Graph: {self.kind}, {len(self.nodes)} nodes ({len(self.latent)} latent), {len(self.edges)} edges>"

    @cached_property
    def _identity(self) -> Hashable:
        both_ways = frozenset(self.edges).union((b, MIRROR[mark], a) for a, mark, b in self.edges)
        return self.kind, frozenset(self.nodes), self.latent, both_ways

    @cached_property
    def _adjacent(self) -> dict[Node, set[Node]]:
        adjacent: dict[Node, set[Node]] = {node: set() for node in self.nodes}
        for a, _, b in self.edges:
            adjacent[a].add(b)
            adjacent[b].add(a)
        return adjacent

    # Checks

    def _plainest_kind(self) -> str:
        marks = {mark for _, mark, _ in self.edges}
        return next((kind for kind, allowed in MARKS_OF_KIND.items() if marks <= set(allowed)), "pag")

    def _unearned_tails(self) -> Iterator[Edge]:
        """The edges `a -> b` of a PAG that none of the rules for tails could have given (Zhang 2008).

        Rule 1 leaves the edge visible. Rules 4 and 8 need `a *-> c -> b`. Rules 9 and 10 need possibly directed paths
        to `b` that leave `a` by two nodes that are not adjacent.
        """
        for a, mark, b in self.edges:
            if mark != "->" or self.is_visible(a, b) or set(self.linked(a, "->", "@->", "<->")) & set(self.parents(b)):
                continue
            firsts = [c for c in self.linked(a, "->", "@->", "@-@") if b in self.walk_forward([c], [a])]
            if all(d in self._adjacent[c] for c, d in combinations(firsts, 2)):
                yield a, mark, b

    def _check_marks(self) -> None:
        if self.kind not in MARKS_OF_KIND:
            raise DataError(f"Unknown kind {self.kind!r}. Use one of {', '.join(MARKS_OF_KIND)}.")
        allowed = MARKS_OF_KIND[self.kind]
        for edge in self.edges:
            if edge[1] == "--" and self.kind in ("mag", "pag"):
                raise selection_error(edge)
            if edge[1] not in allowed:
                raise DataError(
                    f"A {self.kind} cannot hold the edge {spell(edge)}. Its marks are {', '.join(allowed)}."
                )
        if self.kind not in ("dag", "admg"):
            first: dict[frozenset[Node], Edge] = {}
            for edge in self.edges:
                if (other := first.setdefault(frozenset(edge[::2]), edge)) != edge:
                    raise DataError(f"A {self.kind} cannot hold both {spell(other)} and {spell(edge)}. Remove one.")

    def _check_cycles(self) -> None:
        try:
            TopologicalSorter(self.links["<-"]).prepare()
        except CycleError as error:
            cycle = spell(*((a, "->", b) for a, b in pairwise(error.args[1])))
            raise DataError(f"The graph has a cycle: {cycle}. Remove or reverse one of these edges.") from None
        if self.kind == "mag":
            for a, spouses in self.links["<->"].items():
                if below := self.descendants(a).intersection(spouses):
                    b = self.select(below)[0]
                    raise DataError(
                        f"A mag cannot hold {spell((a, '<->', b))}, because {a!r} is an ancestor of {b!r}. "
                        "For a DAG with hidden common causes, use the kind 'admg' (in dagitty text, 'dag')."
                    )
