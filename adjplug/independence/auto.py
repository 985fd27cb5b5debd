"""The default test, which picks by the types of the columns in each question."""

from collections.abc import Sequence
from functools import cached_property
from math import prod

from adjplug.data.encoding import Encoding
from adjplug.independence.base import Findings, Test
from adjplug.independence.linear import LinearTest

ROWS_PER_STRATUM = 20
CELLS_PER_ROW = 4


class AutoTest(Test):
    """The G test where every column is categorical and the strata have rows enough; else partial correlation."""

    def __init__(self, encoding: Encoding, progress: bool = False) -> None:
        self.encoding = encoding
        self.linear = LinearTest(encoding, progress)
        self.levels = [len(column.levels or ()) for column in encoding.columns]  # zero for numbers
        self.size = self.linear.all_rows.size

    @cached_property
    def counting(self) -> Test:
        from adjplug.independence.discrete import GTest  # numba loads only when there are categories to count

        return GTest(self.encoding.columns, self.encoding.weights)

    def most_countable_levels(self, one: int, given: Sequence[int]) -> float:
        """How many levels a column may have for its table with these to be worth counting."""
        strata = prod(self.levels[i] for i in given)
        if not strata or not self.levels[one] or (given and strata * ROWS_PER_STRATUM > self.size):
            return 0
        return CELLS_PER_ROW * self.size / (strata * self.levels[one])

    def expect(self, columns: Sequence[int]) -> None:
        if not all(self.levels[i] for i in columns):
            self.linear.expect(columns)

    def run(self, many: Sequence[int], one: int, given: Sequence[int]) -> Findings:
        if not (most := self.most_countable_levels(one, given)):
            return self.linear.run(many, one, given)
        findings = Findings.unknown(len(many))
        for counted in (True, False):
            if batch := [at for at, i in enumerate(many) if (0 < self.levels[i] <= most) == counted]:
                test = self.counting if counted else self.linear
                findings.fill(batch, test.run([many[at] for at in batch], one, given))
        return findings

    def run_given_rest(self, many: Sequence[int], one: int, given: Sequence[int]) -> Findings:
        fewest, *rest = sorted(many, key=self.levels.__getitem__)
        if 0 < self.levels[fewest] <= self.most_countable_levels(one, [*given, *rest]):
            return self.counting.run_given_rest(many, one, given)
        return self.linear.run_given_rest(many, one, given)
