"""Tests that answer one question at a time: the user's own function, and causal-learn's."""

from collections.abc import Callable, Sequence
from functools import cache
from numbers import Real

import numpy as np
from scipy.special import ndtri

from adjplug.data import Name, Table, show
from adjplug.data.labels import are_numbers
from adjplug.errors import DataError
from adjplug.independence.base import Findings, Test
from adjplug.progress import track
from adjplug.seeding import global_seed

PValue = Callable[[int, int, tuple[int, ...]], float]


class OneByOneTest(Test):
    """Asks each distinct question once, and counts only those."""

    def __init__(self, answer: PValue, progress: bool = False) -> None:
        self._answer, self.progress = cache(answer), progress

    @property
    def count(self) -> int:
        return self._answer.cache_info().misses

    def run(self, many: Sequence[int], one: int, given: Sequence[int]) -> Findings:
        given = tuple(sorted(given))
        columns = track(many, "Testing", show=self.progress)
        p = np.array([self._answer(min(column, one), max(column, one), given) for column in columns])
        return Findings(p, np.nan_to_num(-ndtri(np.maximum(p, 1e-300) / 2)))


class MeteredTest(OneByOneTest):
    """Another library's p-values, which are often zero from z = 8 on, with our own measure of strength past that."""

    def __init__(self, answer: PValue, meter: Test, progress: bool = False) -> None:
        super().__init__(answer, progress)
        self.meter = meter

    def run(self, many: Sequence[int], one: int, given: Sequence[int]) -> Findings:
        p, strength = super().run(many, one, given)
        saturated = np.flatnonzero(p < 1e-15).tolist()
        strength[saturated] = np.maximum(self.meter([many[i] for i in saturated], one, given).strength, 8)
        return Findings(p, strength)


def by_names(function: Callable, names: Sequence[Name]) -> PValue:
    def answer(a: int, b: int, given: tuple[int, ...]) -> float:
        p = function(names[a], names[b], tuple(names[i] for i in given))
        if p is None:
            return np.nan
        if not isinstance(p, Real | np.bool_) or float(p) < 0 or float(p) > 1:
            raise DataError(
                f"ci_test returned {p!r} for {names[a]!r} and {names[b]!r}. "
                "It must return a p-value from 0 to 1, or None when it cannot tell."
            )
        return float(p)

    return answer


def from_causal_learn(method: str, table: Table) -> PValue:
    """One of causal-learn's tests, on the complete rows of the columns in each question."""
    from causallearn.utils.cit import CIT

    if table.sampling.has_design:
        raise DataError(
            f"ci_test={method!r} takes the rows to be independent and alike in weight, which "
            f"{show(table.design.named.values()) or 'the censoring'} says they are not. "
            "Use ci_test='auto', 'linear' or 'g'."
        )
    names, columns = list(table.columns), list(table.columns.values())
    repeats = table.sampling.counts.astype(int)
    values = np.repeat(np.column_stack([column.values / column.unit for column in columns]), repeats, axis=0)
    try:
        # Registered tests may rely on the columns' numbers, so each gets the whole array.
        all_rows = CIT(np.nan_to_num(values), method)
    except (ValueError, AssertionError) as error:
        raise DataError(
            f"ci_test={method!r} cannot be used: {error}. Pass 'auto', 'linear', 'g', "
            "the name of a causal-learn test, or a function (a, b, given) -> p-value."
        ) from None

    def answer(a: int, b: int, given: tuple[int, ...]) -> float:
        rows = table.complete(names[i] for i in (a, b, *given))
        used = values if rows is None else values[np.repeat(rows, repeats)]
        if len(used) < len(given) + 10 or not np.ptp(used[:, [a, b]], axis=0).all():
            return np.nan
        with global_seed(0), np.errstate(all="ignore"):
            try:
                return float((all_rows if rows is None else CIT(np.nan_to_num(used), method))(a, b, list(given)))
            except ValueError:  # how causal-learn reports collinear columns
                return np.nan

    return answer


def check_suits(method: str, table: Table) -> None:
    for name, column in table.columns.items():
        if method in ("chisq", "gsq", "g") and not column.discrete:
            raise DataError(f"ci_test={method!r} needs categories, and {name!r} is continuous. Use ci_test='auto'.")
        labels = column.levels or ()
        if method.endswith("fisherz") and len(labels) > 2 and not are_numbers(labels):
            raise DataError(f"ci_test={method!r} would read the categories of {name!r} as numbers. Use ci_test='auto'.")
