"""One set, judged three times: by adjplug, by dagitty and by pcalg."""

import warnings
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import pandas as pd

from adjplug.data import listing
from adjplug.data.survival import Survival, columns_of, timed
from adjplug.errors import AdjplugWarning, DataError, NotIdentifiedError
from adjplug.graphs import Flaw, Graph, adjustment_flaw
from adjplug.graphs.criterion import CausalPaths
from adjplug.graphs.edges import Node, reach
from adjplug.graphs.graph import Nodes

Ask = Callable[[dict[str, Any]], bool | str]  # a question for a package -> its verdict, or why it has none

MOST_ASKED_NODES = 1_000  # past this the packages take minutes, so they are not asked


@dataclass(frozen=True, repr=False)
class Report:
    """`verdicts` holds True or False for each judge, or None with the reason in `not_checked`."""

    exposure: tuple[Node, ...]
    outcome: tuple[Node, ...]
    adjustment_set: tuple[Node, ...]
    flaw: Flaw | None
    verdicts: dict[str, bool | None]
    not_checked: dict[str, str]

    @property
    def valid(self) -> bool:
        return self.flaw is None

    @property
    def reason(self) -> str | None:
        """Why the set is invalid, if it is."""
        return None if self.flaw is None else self.flaw.message

    def summary(self) -> str:
        lines = [
            f"Adjusting for {listing(self.adjustment_set) or 'nothing'} is {'valid' if self.valid else 'not valid'} "
            f"for the effect of {listing(self.exposure)} on {listing(self.outcome)} in this graph."
        ]
        if self.reason:
            lines.append(self.reason)
        for judge, verdict in self.verdicts.items():
            said = (
                f"not checked ({self.not_checked[judge]})" if verdict is None else "valid" if verdict else "not valid"
            )
            lines.append(f"  {judge}: {said}")
        return "\n".join(lines)

    def to_frame(self) -> pd.DataFrame:
        frame = pd.DataFrame({"valid": pd.Series(self.verdicts, dtype="boolean")})
        return frame.assign(note=pd.Series({"adjplug": self.reason, **self.not_checked})).rename_axis("judge")

    def __bool__(self) -> bool:
        return self.valid

    def __repr__(self) -> str:
        return self.summary()


def cross_check(found: Any, graph: Any, ask: Ask, exposure: Nodes = None, outcome: Nodes = None) -> Report:
    graph = as_graph(graph)
    z = getattr(found, "adjustment_set", found)
    if z is None:
        raise NotIdentifiedError("There is no set to validate: no answer is not the same as the empty set.")
    x, y = (
        _nodes(graph, getattr(found, role, None) if named is None else named, role)
        for role, named in (("exposure", exposure), ("outcome", outcome))
    )
    z = _nodes(graph, z, "adjusted")
    flaw = adjustment_flaw(graph, x, y, z)
    answers: dict[str, bool | str] = {"adjplug": flaw is None}
    for package in ("dagitty", "pcalg"):
        answers[package] = _known_limit(package, graph, x, y, z) or ask(question(package, graph, x, y, z))
        if answers[package] is (flaw is not None):
            warnings.warn(f"{package} disagrees with adjplug about this set.", AdjplugWarning, stacklevel=3)
    verdicts = {judge: answer if isinstance(answer, bool) else None for judge, answer in answers.items()}
    not_checked = {judge: answer for judge, answer in answers.items() if isinstance(answer, str)}
    return Report(x, y, z, flaw, verdicts, not_checked)


def as_graph(graph: Any) -> Graph:
    if isinstance(graph, Graph):
        return graph
    return Graph.from_networkx(graph) if hasattr(graph, "is_directed") else Graph.from_dagitty(graph)


def question(package: str, graph: Graph, x: Iterable[Node], y: Iterable[Node], z: Iterable[Node]) -> dict[str, Any]:
    """The case with its nodes numbered from 1, since neither package can take every name."""
    number = {node: place for place, node in enumerate(graph.nodes, 1)}
    edges = [(number[a], mark, number[b]) for a, mark, b in graph.closed.edges]
    numbered = Graph(edges, nodes=number.values(), kind=graph.kind)
    asked: dict[str, Any] = {key: [number[node] for node in nodes] for key, nodes in zip("xyz", (x, y, z), strict=True)}
    if package == "dagitty":
        return asked | {"package": package, "text": numbered.to_dagitty()}
    kind = "pdag" if graph.kind == "cpdag" else graph.kind  # pcalg's "pdag" allows background knowledge
    return asked | {"package": package, "kind": kind, "cells": numbered.to_pcalg().to_numpy(float).ravel("F")}


def _nodes(graph: Graph, names: Any, role: str) -> tuple[Node, ...]:
    if names is None:
        names = [node for node, about in graph.attributes.items() if role in about]
        if not names:
            raise DataError(f"Name the {role} with {role}=, or mark it in the graph with [{role}].")
    if isinstance(names, Survival):
        names = outcome_node(graph, names)
    # A column may be called 0, where dagitty text can only say "0".
    return graph.select(
        [str(name) if name not in graph and str(name) in graph else name for name in graph.listed(names)]
    )


def outcome_node(graph: Graph, outcome: Node) -> Node:
    """A graph may call a time to an event after either of its columns."""
    return next((name for name in timed(outcome)[::-1] if name in graph), columns_of(outcome)[-1])


def _known_limit(package: str, graph: Graph, x: tuple[Node, ...], y: tuple[Node, ...], z: tuple[Node, ...]) -> str:
    """Why the package's answer to this case could not be trusted; empty if it can."""
    if len(graph.nodes) > MOST_ASKED_NODES:
        return f"the graph has more than {MOST_ASKED_NODES:,} nodes"
    if graph.latent.intersection(z):
        return "it lets a set hold latent nodes"
    if set(z).intersection(x + y):
        return "it lets a set hold the exposure or the outcome"
    if (
        graph.kind == "cpdag"
        and _seems_unamenable(graph.closed, x, y)
        and not CausalPaths(graph, x, y).unamenable_edge()
    ):
        return "it takes a path for possibly causal that the directed edges rule out"
    if package == "dagitty" and graph.kind in ("mag", "pag") and any(set(graph.children(a)) & set(x) for a in x):
        return "it misjudges visible edges when one exposure points to another"
    if package == "pcalg" and graph.kind == "admg":
        return "it has no ADMGs"
    if package == "pcalg" and (edge := CausalPaths(graph, x, y).unamenable_edge()) and edge[1] == "@->":
        return "it overlooks a possibly causal path that starts with @->"
    return ""


def _seems_unamenable(graph: Graph, x: tuple[Node, ...], y: tuple[Node, ...]) -> bool:
    """Amenability judged edge by edge, which is right for a CPDAG but not once knowledge has directed more edges."""
    forward = {node: graph.linked(node, "->", "--") for node in graph.nodes}
    firsts = {first for node in x for first in graph.linked(node, "--")}.difference(x)
    return not reach(forward, firsts, avoid=x).isdisjoint(y)
