"""Results in column numbers, with causal-learn's graph."""

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any, Self

import pandas as pd

from adjplug.alternatives import Alternatives
from adjplug.causallearn.arrays import NamedNumber, design_by_number, numbered, outcome_of
from adjplug.data import Name
from adjplug.data.survival import Survival, columns_of
from adjplug.data.table import Censoring
from adjplug.effects.effect import Effect
from adjplug.errors import DataError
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
    if isinstance(value, Survival):
        return replace(value, time=plain(value.time), event=plain(value.event))
    if isinstance(value, Censoring):
        return value._replace(causes=plain(value.causes))
    if isinstance(value, dict):
        return {plain(key): plain(item) for key, item in value.items()}
    return tuple(map(plain, value)) if type(value) is tuple else value


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Numbered(Answer):
    node_names: dict[Any, str]  # column number -> name
    _named: Answer  # the same answer, whose sentences use the nodes' names

    @classmethod
    def of(cls, answer: Answer, frame: pd.DataFrame, **more: Any) -> Self:
        values = {field.name: plain(getattr(answer, field.name)) for field in fields(answer)}
        return cls(**values, **more, node_names=dict(enumerate(map(str, frame.columns))), _named=answer)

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
        nodes[self.outcome] = nodes[columns_of(self.outcome)[-1]]  # the event's node stands for a time to an event
        for a, marks, b in self.ties():
            graph.add_edge(Edge(nodes[a], nodes[b], Endpoint[ENDPOINTS[marks[0]]], Endpoint[ENDPOINTS[marks[-1]]]))
        return graph

    def summary(self) -> str:
        return self._named.summary()

    def effect(self, data: Any, **options: Any) -> Effect:
        """As `LDPResult.effect`, on an array or a table with the columns that were searched."""
        return self._named.effect(**self._on(data, options))

    def alternatives(self, data: Any, **options: Any) -> Alternatives:
        """As `LDPResult.alternatives`, on an array or a table with the columns that were searched."""
        return self._named.alternatives(**self._on(data, options))

    def _on(self, data: Any, options: dict[str, Any]) -> dict[str, Any]:
        names = list(self.node_names.values())
        own = numbered(data, None)[1] if hasattr(data, "columns") else names
        if own != names and set(own) == set(names):
            raise DataError(
                "Columns are known by their numbers here. Put them in the order in which they were searched."
            )
        return design_by_number(options, names) | {"data": numbered(data, names)[0]}

    def plot(self, **options: Any) -> Any:
        labels = self.node_names | {self.outcome: str(self._named.outcome)}
        return super().plot(**{"labels": labels} | options)  # type: ignore[safe-super]


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class NumberedLDPResult(Numbered, LDPResult):
    _has_effect: bool

    def ties(self) -> Iterator[Tie]:
        x, y, has_effect = self.exposure, self.outcome, self._has_effect
        if self.evidence is None or self.evidence.witnesses:
            yield x, "-->" if has_effect else "o-o", y
        for column in self.non_descendants:
            if self.partition[column] in (Role.CONFOUNDER, Role.INSTRUMENT):
                yield column, "o->", x
            if self.partition[column] in (Role.CONFOUNDER, Role.CAUSE_OF_OUTCOME):
                yield column, "o->" if has_effect else "o-o", y


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class NumberedFASResult(Numbered, FASResult):
    _named: FASResult

    def carry_over(self, data: Any, outcome: Any, **options: Any) -> Effect:
        """As `FASResult.carry_over`, on an array or a table with the columns that were searched."""
        outcome = outcome_of(outcome, list(self.node_names.values()))
        return self._named.carry_over(outcome=outcome, **self._on(data, options))

    def ties(self) -> Iterator[Tie]:
        """FAS learns which set to adjust for, and nothing about directions."""
        yield self.exposure, "o-o", self.outcome
        for column in self.adjustment_set or ():
            yield column, "o-o", self.exposure
            yield column, "o-o", self.outcome
