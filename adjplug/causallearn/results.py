"""Results in column numbers, with causal-learn's graph."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any, Self

from adjplug.causallearn.arrays import NamedNumber, numbered
from adjplug.data import Name, Table
from adjplug.methods.fas import FASResult
from adjplug.methods.ldp import Evidence, LDPResult, Role
from adjplug.result import Answer

Tie = tuple[Name, str, Name]
ENDPOINTS = {"o": "CIRCLE", "-": "TAIL", ">": "ARROW"}


def plain(value: Any) -> Any:
    """The value with an int for each NamedNumber."""
    if isinstance(value, NamedNumber):
        return int(value)
    if isinstance(value, Evidence):
        return replace(value, witnesses=plain(value.witnesses))
    if isinstance(value, dict):
        return {plain(key): item for key, item in value.items()}
    return tuple(map(plain, value)) if type(value) is tuple else value


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Numbered(Answer):
    node_names: dict[Any, str]  # column number -> name
    _in_words: str

    @classmethod
    def of(cls, answer: Answer, node_names: Sequence[str]) -> Self:
        values = {field.name: plain(getattr(answer, field.name)) for field in fields(answer)}
        return cls(**values, node_names=dict(enumerate(node_names)), _in_words=answer.summary())

    @abstractmethod
    def ties(self) -> Iterator[Tie]: ...

    @cached_property
    def G(self) -> Any:
        """A GeneralGraph of what was learned around the pair, with the marks of a PAG.

        An edge stands for a tie, direct or not. An arrowhead says that its node is no cause of the other, a tail that
        it is one, and a circle nothing. Nor does a missing edge claim anything.
        """
        from causallearn.graph.Edge import Edge
        from causallearn.graph.Endpoint import Endpoint
        from causallearn.graph.GeneralGraph import GeneralGraph
        from causallearn.graph.GraphNode import GraphNode

        nodes = {number: GraphNode(name) for number, name in self.node_names.items()}
        graph = GeneralGraph(list(nodes.values()))
        for a, marks, b in self.ties():
            graph.add_edge(Edge(nodes[a], nodes[b], Endpoint[ENDPOINTS[marks[0]]], Endpoint[ENDPOINTS[marks[-1]]]))
        return graph

    def summary(self) -> str:
        return self._in_words

    def read(self, data: Any, members: tuple[Name, ...], weights: Any = None) -> Table:
        return super().read(numbered(data, list(self.node_names.values()))[0], members, weights)

    def plot(self, **options: Any) -> Any:
        return super().plot(**{"labels": self.node_names} | options)  # type: ignore[safe-super]


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class NumberedLDPResult(Numbered, LDPResult):
    def ties(self) -> Iterator[Tie]:
        x, y = self.exposure, self.outcome
        has_effect = bool(self.evidence and self.evidence.witnesses)
        if has_effect or not self.evidence:
            yield x, "-->" if has_effect else "o-o", y
        for column in self.non_descendants:
            if self.partition[column] in (Role.CONFOUNDER, Role.INSTRUMENT):
                yield column, "o->", x
            if self.partition[column] in (Role.CONFOUNDER, Role.CAUSE_OF_OUTCOME):
                yield column, "o->" if has_effect else "o-o", y


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class NumberedFASResult(Numbered, FASResult):
    def ties(self) -> Iterator[Tie]:
        """FAS learns which set to adjust for, and nothing about directions."""
        yield self.exposure, "o-o", self.outcome
        for column in self.adjustment_set or ():
            yield column, "o-o", self.exposure
            yield column, "o-o", self.outcome
