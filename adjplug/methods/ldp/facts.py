"""What counts as a known independence or dependence, and where to look for them.

Every rule of the search is checked against these facts, so how they are found affects only how much is learned.
"""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Sequence
from itertools import compress

from adjplug.graphs import Graph
from adjplug.independence import Test


class Facts(ABC):
    """Facts about numbered columns around the exposure `x` and the outcome `y`."""

    rows = float("inf")  # that hold both x and y
    incomplete: Collection[int] = ()  # columns with missing values
    sparse: Collection[int] = ()  # columns that are missing in most rows

    def __init__(self, test: Test, x: int, y: int, columns: Sequence[int], alpha: float) -> None:
        self.test, self.x, self.y, self.columns, self.alpha = test, x, y, columns, alpha
        self.covariates = [column for column in columns if column not in (x, y)]  # those that the search looks at
        self.everything = self.covariates

    def independent(self, many: Iterable[int], one: int, given: Collection[int] = (), alpha: float = 0) -> list[int]:
        """Those of `many` that are independent of `one`. A test without power shows no independence."""
        many = [column for column in many if self.may_separate(column, one, given)]
        return list(compress(many, self.test(many, one, list(given)).p >= max(alpha, self.alpha)))

    def strength(self, a: int, b: int, given: Collection[int] = ()) -> float:
        """About the z statistic of the dependence; zero without power."""
        return self.test([a], b, list(given)).strength.item()

    def may_separate(self, a: int, b: int, given: Collection[int]) -> bool:
        """False when there is reason beyond the test itself to think the two dependent."""
        return True

    def doubts(self, a: int, given: Sequence[int], before: Collection[int]) -> bool:
        """Whether a closer look undermines the independence of `a` and the outcome, on which an answer would rest."""
        return False

    @abstractmethod
    def neighbours(self, node: int) -> Collection[int]:
        """The columns that seem adjacent to `node`."""

    @abstractmethod
    def separator(self, a: int, b: int) -> Collection[int] | None:
        """A minimal set given which the two are independent, if one is found."""

    @abstractmethod
    def upstream(self, nodes: Sequence[int]) -> Collection[int]:
        """`nodes`, and the columns worth examining as their causes."""

    @abstractmethod
    def cpdags(self) -> list[Graph]:
        """If nothing is hidden: the likeliest equivalence class, then its rivals. Empty when none can be found."""
