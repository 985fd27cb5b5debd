"""What counts as a known independence or dependence, and where to look for them.

Every rule of the search is checked against these facts, so how they are found affects only how much is learned.
"""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Sequence
from itertools import compress

from scipy.special import ndtri

from adjplug.graphs import Graph
from adjplug.independence import Test
from adjplug.independence.instruments import Leak


class Facts(ABC):
    """Facts about numbered columns around the exposure `x` and the outcome `y`."""

    rows = float("inf")  # that hold both x and y
    scarce = False  # too few rows, or too few exposed ones
    incomplete: Collection[int] = ()  # columns with missing values
    sparse: Collection[int] = ()  # columns that are missing in most rows

    def __init__(self, test: Test, x: int, y: int, count: int, alpha: float) -> None:
        self.test, self.x, self.y, self.alpha = test, x, y, alpha
        self.covariates = [column for column in range(count) if column not in (x, y)]
        self.near = self.covariates  # those that the search looks at

    def independent(self, many: Iterable[int], one: int, given: Collection[int] = (), alpha: float = 0) -> list[int]:
        """Those of `many` that are independent of `one`. A test without power shows no independence."""
        connected = self.connected(one, given)
        many = [column for column in many if column not in connected]
        return list(compress(many, self.test(many, one, list(given)).p >= max(alpha, self.alpha)))

    def strength(self, a: int, b: int, given: Collection[int] = ()) -> float:
        """About the z statistic of the dependence; zero without power."""
        return self.test([a], b, list(given)).strength.item()

    def z_score(self, a: int, given: Sequence[int]) -> float:
        """The z statistic of a test between `a` and the outcome that found no dependence."""
        return float(abs(ndtri(self.test([a], self.y, given).p.item() / 2)))

    def leak(self, witnesses: Sequence[int], chosen: Sequence[int]) -> Leak:
        """Bias moves a witness's z statistic with the outcome by about the bias times its z with the exposure."""
        return Leak(self.z_score(witnesses[0], [self.x, *chosen]), 1 / self.strength(witnesses[0], self.x, chosen))

    def effect(self, chosen: Sequence[int]) -> Leak:
        """The size of the adjusted effect, when the test found none."""
        return Leak(self.z_score(self.x, chosen), 0.0)

    def connected(self, node: int, given: Collection[int]) -> Collection[int]:
        """Columns that there is reason beyond a test to think dependent on `node`, given the others of `given`."""
        return ()

    def caution(self) -> float:
        """How many times sharper than usual the test of a witness must be."""
        return 1.0

    def amplification(self, chosen: Sequence[int], extra: Sequence[int]) -> float:
        """By what factor adjusting for `extra` too would multiply the bias of `chosen`; infinite if unknown."""
        return float("inf")

    def leaves_overlap(self, chosen: Sequence[int]) -> bool:
        """Whether the exposure still varies among rows that are alike in `chosen`."""
        return True

    def doubts_witnesses(self, witnesses: Sequence[int], chosen: Sequence[int]) -> bool:
        """Whether a closer look undermines their independence of the outcome."""
        return False

    def doubts_no_effect(self, chosen: Sequence[int], before: Collection[int]) -> bool:
        """Whether a closer look undermines the exposure's independence of the outcome."""
        return False

    @abstractmethod
    def neighbours(self, node: int) -> Collection[int]:
        """The columns that seem adjacent to `node`."""

    @abstractmethod
    def separator(self, a: int, b: int) -> Collection[int] | None:
        """A minimal set given which the two are independent, if one is found."""

    @abstractmethod
    def triples(self) -> Iterable[tuple[int, int, int]]:
        """The paths `a - middle - b` that may show what causes the exposure."""

    @abstractmethod
    def likely_causes(self, nodes: Sequence[int], among: Collection[int]) -> list[int]:
        """Those of `among` that may be ancestors of `nodes`."""

    @abstractmethod
    def cpdags(self) -> list[Graph]:
        """If nothing is hidden: the likeliest equivalence class, then its rivals. Empty when none can be found."""
