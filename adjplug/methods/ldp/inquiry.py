"""One search's question and its sources of answers. Columns are numbered."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Any

from adjplug.data import Encoding, Name
from adjplug.graphs import Graph
from adjplug.independence.linear import LinearTest
from adjplug.independence.screening import tied_to_both
from adjplug.knowledge import Knowledge
from adjplug.methods.ldp.independences import Independences
from adjplug.methods.ldp.neighbourhood import Neighbourhood


@dataclass(frozen=True)
class Inquiry:
    names: Sequence[Name]
    x: int
    y: int
    known: Knowledge[int]
    tolerance: float  # in standard deviations of the outcome for one of the exposure
    near: Sequence[int]  # the covariates that the search for evidence looks at
    baseline: Sequence[int]  # the declared ones, as many as one regression can hold
    facts: Independences
    around: Neighbourhood
    # The rest is absent when a function answers every question.
    table: Any = None  # with the columns that no test reads: negative controls, and vast categories
    linear: LinearTest | None = None
    vast: Sequence[Name] = ()  # declared, and so in every set
    scarce: bool = False  # too few rows, or too few exposed ones, for an answer to rest on missing edges alone
    incomplete: Collection[int] = ()  # columns with missing values
    sparse: Collection[int] = ()  # columns that are missing in most rows
    undeclared_dags: Callable[[], Sequence[Graph]] = tuple  # fitted as if nothing were declared, when first asked for

    @property
    def covariates(self) -> list[int]:
        return [column for column in range(len(self.names)) if column not in (self.x, self.y)]

    @property
    def encoding(self) -> Encoding:
        assert self.linear
        return self.linear.encoding

    def named(self, columns: Collection[int]) -> tuple[Name, ...]:
        return tuple(self.names[column] for column in sorted(columns))

    def tied_to_both(self, many: Sequence[int], given: Sequence[int], alpha: float = 0) -> list[int]:
        return tied_to_both(self.facts.test, self.x, self.y, many, given, alpha or self.facts.alpha)
