"""Where to look for independences. That affects only how much is learned, never whether it is sound."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import combinations, islice
from typing import Protocol

from adjplug.graphs import Graph
from adjplug.graphs.separation import Paths
from adjplug.methods.ldp.independences import Independences


class Neighbourhood(Protocol):
    def neighbours(self, node: int) -> Collection[int]:
        """The columns that seem adjacent to `node`."""

    def separator(self, a: int, b: int) -> Collection[int] | None:
        """A minimal set given which the two are independent, if one is found."""

    def triples(self) -> Iterable[tuple[int, int, int]]:
        """The paths `a - middle - b` that may show what causes the exposure."""

    def likely_causes(self, nodes: Sequence[int], among: Collection[int]) -> list[int]:
        """Those of `among` that may be ancestors of `nodes`."""

    def cpdags(self) -> list[Graph]:
        """If nothing is hidden: the likeliest equivalence class, then its rivals. Empty when none can be found."""


class DagNeighbourhood:
    """Read off the DAG that fits the rows best. It cannot see the factors of products, so they may cause anything."""

    def __init__(self, facts: Independences, x: int) -> None:
        self.facts, self.best, self.x = facts, facts.dags[0], x

    def neighbours(self, node: int) -> Collection[int]:
        return self.best.linked(node)

    def separator(self, a: int, b: int) -> Collection[int] | None:
        if b not in self.facts.connected(a, ()):
            return () if self.facts.independent([b], a) else None
        candidates = islice(Paths(self.best, [a], [b]).minimal_separators(set(self.best.nodes) - {a, b}), 2)
        return next((given for given in candidates if self.facts.independent([b], a, given)), None)

    def triples(self) -> Iterator[tuple[int, int, int]]:
        upstream = self.best.ancestors(self.x)
        for middle in sorted(upstream):
            for a, b in combinations(sorted(upstream.intersection(self.neighbours(middle))), 2):
                if b not in self.neighbours(a):
                    yield a, middle, b

    def likely_causes(self, nodes: Sequence[int], among: Collection[int]) -> list[int]:
        return sorted(self.best.ancestors(nodes).union(self.facts.test.factors).intersection(among))

    def cpdags(self) -> list[Graph]:
        return [dag.cpdag() for dag in self.facts.dags]
