"""The default test, which picks by the types of the columns in each question."""

from collections.abc import Sequence
from math import prod

import numpy as np

from adjplug.data import Encoding
from adjplug.data.counts import strata
from adjplug.independence.base import Findings, Test
from adjplug.independence.discrete import GTest
from adjplug.independence.linear import LinearTest

ROWS_PER_STRATUM = 10
ROWS_PER_COEFFICIENT = 50
MANY_LEVELS = 4


class AutoTest(Test):
    """The G test where every column is categorical and the strata have rows enough; else partial correlation."""

    def __init__(self, encoding: Encoding, progress: bool = False) -> None:
        self.encoding, self.progress = encoding, progress
        self.linear = LinearTest(encoding, progress)
        self.counting = GTest(encoding.columns, encoding.sampling, self.linear.all_rows.design_effects)
        self.levels = [column.size for column in encoding.columns]  # zero for numbers
        self.size, self.factors = self.linear.all_rows.effective_size, self.linear.factors

    def can_count(self, one: int, given: Sequence[int]) -> bool:
        if not self.levels[one] or not (possible := prod(self.levels[i] for i in given)):
            return False
        most = self.size / ROWS_PER_STRATUM
        return possible <= most or combinations_seen(self.encoding, given) <= most

    def expect(self, columns: Sequence[int], against: Sequence[int]) -> None:
        if not all(self.levels[i] for i in columns):
            self.linear.expect(columns, against)

    def run(self, many: Sequence[int], one: int, given: Sequence[int]) -> Findings:
        counted = [at for at, i in enumerate(many) if self.levels[i]] if self.levels[one] else []
        if not counted or not self.can_count(one, given):
            return self.linear.run(many, one, given)
        if len(counted) == len(many):
            return self.counting.run(many, one, given)
        findings, others = Findings.unknown(len(many)), [at for at, i in enumerate(many) if not self.levels[i]]
        for test, batch in [(self.counting, counted), (self.linear, others)]:
            findings.fill(batch, test.run([many[at] for at in batch], one, given))
        return findings

    def run_given_rest(self, many: Sequence[int], one: int, given: Sequence[int]) -> Findings:
        columns = [*given, *many]
        if self.can_count(one, columns):
            return self.counting.run_given_rest(many, one, given)
        if self.too_fine_to_regress(one, columns):
            return Findings.unknown(len(many))
        return self.linear.run_given_rest(many, one, given)

    def too_fine_to_regress(self, one: int, columns: Sequence[int]) -> bool:
        """Among categories of many levels, a regression on few rows is slow and no better than no answer."""
        width = self.encoding.width(columns)
        fine = all(self.levels[i] for i in (one, *columns)) and width > MANY_LEVELS * len(columns)
        return fine and width * self.encoding.widths[one] * ROWS_PER_COEFFICIENT > self.size


def combinations_seen(encoding: Encoding, columns: Sequence[int]) -> int:
    """How many combinations of these categories' levels occur."""
    codes, _ = strata([encoding.columns[i] for i in columns], encoding.length)
    return int(np.count_nonzero(np.bincount(codes + 1)[1:]))
