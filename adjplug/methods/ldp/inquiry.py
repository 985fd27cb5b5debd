"""One search's question and its sources of answers. Columns are numbered."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from adjplug.independence.linear import LinearTest
from adjplug.independence.screening import tied_to_both
from adjplug.methods.ldp.checks import BiasChecks
from adjplug.methods.ldp.independences import Independences
from adjplug.methods.ldp.neighbourhood import Neighbourhood


@dataclass(frozen=True)
class Inquiry:
    x: int
    y: int
    covariates: Sequence[int]
    near: Sequence[int]  # the covariates that the search for evidence looks at
    facts: Independences
    around: Neighbourhood
    checks: BiasChecks
    linear: LinearTest | None = None  # the rows and their covariances; None when a function answers every question
    scarce: bool = False  # too few rows, or too few exposed ones, for an answer to rest on missing edges alone
    incomplete: Collection[int] = ()  # columns with missing values
    sparse: Collection[int] = ()  # columns that are missing in most rows

    def tied_to_both(self, many: Sequence[int], given: Sequence[int], alpha: float = 0) -> list[int]:
        return tied_to_both(self.facts.test, self.x, self.y, many, given, alpha or self.facts.alpha)
