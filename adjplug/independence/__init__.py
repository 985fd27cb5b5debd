"""Tests of conditional independence, asked in batches. Columns are numbered in the table's order."""

from adjplug.data import Table
from adjplug.data.encoding import Encoding
from adjplug.independence.auto import AutoTest
from adjplug.independence.base import Findings, Test
from adjplug.independence.external import OneByOneTest, check_suits, from_causal_learn

__all__ = ["Findings", "Test", "named_test"]


def named_test(name: str, table: Table, progress: bool = False) -> Test:
    """One of ours ("auto", "linear" or "g"), or any test that causal-learn knows by this name."""
    if name not in ("auto", "linear", "g"):
        return OneByOneTest(from_causal_learn(name, table), progress)
    check_suits(name, table)
    auto = AutoTest(Encoding(list(table.columns.values()), table.weights), progress)
    return auto if name == "auto" else auto.linear if name == "linear" else auto.counting
