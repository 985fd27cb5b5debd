"""Tests of conditional independence, asked in batches. Columns are numbered in the table's order."""

from adjplug.data import Encoding, Table
from adjplug.independence.auto import AutoTest
from adjplug.independence.base import Findings, Test
from adjplug.independence.external import MeteredTest, check_suits, from_causal_learn

__all__ = ["AutoTest", "Findings", "Test", "named_test"]


def named_test(name: str, table: Table, progress: bool = False, auto: AutoTest | None = None) -> Test:
    """One of ours ("auto", "linear" or "g"), or any test that causal-learn knows by this name."""
    auto = auto or AutoTest(Encoding(table), progress)
    if name == "auto":
        return auto
    check_suits(name, table)
    if name in ("linear", "g"):
        return auto.linear if name == "linear" else auto.counting
    return MeteredTest(from_causal_learn(name, table), auto, progress)
