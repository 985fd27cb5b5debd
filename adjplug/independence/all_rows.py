"""The default test on all the rows of a lazy table."""

from collections.abc import Sequence
from typing import Self

from adjplug.data import Table
from adjplug.data.lazy.summed import Summed, summed
from adjplug.independence.auto import AutoTest
from adjplug.independence.discrete import GTest


class AllRowsTest(AutoTest):
    """A category that the table of counts had no room for is tested through its indicators."""

    def __init__(self, sampled: AutoTest, features: Summed, cells: Table) -> None:
        super().__init__(features, sampled.progress)
        self.encoding, columns = sampled.encoding, sampled.encoding.table.columns
        self.counting = GTest([cells.columns.get(name, column) for name, column in columns.items()], cells.sampling)
        self.levels = [column.size * (name in cells.columns) for name, column in columns.items()]

    @classmethod
    def of(cls, sampled: AutoTest, near: Sequence[int]) -> Self | None:
        """None for a table in memory, and where the sample must serve."""
        found = (
            summed(sampled.encoding, [*sampled.encoding.table.pair, *near]) if sampled.encoding.table.source else None
        )
        return found and cls(sampled, *found)
