"""The rows of a trial's baseline table, as constraints on the data's columns."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from adjplug.data import Column, Name, show
from adjplug.data.labels import categories, level_numbers, match
from adjplug.errors import DataError
from adjplug.methods.fas.baseline import MeanAndSD
from adjplug.methods.fas.printed import as_range

MOST_UNREACHABLE = 0.05
ROUNDING = 0.03  # by which printed shares may fail to add up
PER_LEVEL = "Give its marginals as a count or a share per level."


@dataclass(frozen=True, eq=False)
class Shares:
    """The trial's share of each group of a column's values."""

    shares: np.ndarray
    groups: np.ndarray  # the group of each level, or of each stretch between edges
    edges: np.ndarray | None = None

    def group(self, values: np.ndarray) -> np.ndarray:
        return self.groups[values if self.edges is None else np.searchsorted(self.edges, values, "right")]

    def eligible(self, values: np.ndarray) -> np.ndarray:
        return self.shares[self.group(values)] > 0

    def gaps(self, values: np.ndarray) -> np.ndarray:
        """Columns that average to zero in the trial's population."""
        return (np.eye(len(self.shares)) - self.shares)[self.group(values)]


@dataclass(frozen=True, eq=False)
class Moments:
    """The trial's mean of a column, and its standard deviation if that is reported."""

    reported: MeanAndSD
    unit: float  # twice the rows' standard deviation, which makes a gap comparable to one in a share
    numbers: np.ndarray | None = None  # the value of each level of a categorical column

    def eligible(self, values: np.ndarray) -> np.ndarray:
        return np.ones(len(values), bool)

    def gaps(self, values: np.ndarray) -> np.ndarray:
        mean, sd = self.reported
        gap = ((values if self.numbers is None else self.numbers[values]) - mean) / self.unit
        return gap[:, None] if sd is None else np.column_stack([gap, (gap**2 - (sd / self.unit) ** 2) / 2])


Marginal = Shares | Moments


def unreachable(name: Name, why: str) -> DataError:
    return DataError(
        f"The observational rows cannot reach the trial's population on {name!r}: {why}. "
        "Check that column's labels and units, or leave it out of the marginals."
    )


def read_marginal(
    name: Name, reported: dict[Hashable, float] | MeanAndSD, column: Column, size: int | None
) -> Marginal:
    """One row of a baseline table, for a trial of this size, in the column's own terms."""
    values = column.values[column.known]
    if isinstance(reported, MeanAndSD):
        if column.levels is None:
            return Moments(reported, 2 * np.std(values / column.unit) * column.unit)
        numbers = level_numbers(column.levels, name, PER_LEVEL)
        sd = reported.sd if len(numbers) > 2 else None  # with two values, the mean fixes the spread
        return Moments(MeanAndSD(reported.mean, sd), 2 * np.std(numbers) or 1.0, numbers)
    grouping = read_groups(name, reported, column)
    seen = np.bincount(Shares(np.empty(0), *grouping).group(values), minlength=len(reported) + 1) > 0
    shares = read_shares(name, reported, size, has_others=seen[-1])
    if (lost := shares[~seen].sum()) > MOST_UNREACHABLE:
        labels = [label for label, found in zip(reported, seen, strict=False) if not found]
        levels = f" (the column's values are {show(column.levels)})" if column.levels else ""
        raise unreachable(name, f"{lost:.0%} of the trial has {show(labels)} and no row does{levels}")
    return Shares(shares * seen / (shares @ seen), *grouping)


def read_groups(name: Name, reported: Mapping, column: Column) -> tuple[np.ndarray, np.ndarray | None]:
    """`Shares.groups` and `Shares.edges`. The groups are the reported labels, then one for every other value."""
    if all(isinstance(label, tuple | pd.Interval) for label in reported) and not reported.keys() & (
        column.levels or ()
    ):
        edges, groups = read_ranges(name, reported)
        if column.levels is None:
            return groups, edges
        return groups[np.searchsorted(edges, level_numbers(column.levels, name, PER_LEVEL), "right")], None
    remedy = "Give its marginals as (mean, sd), or per range as {(low, high): count}."
    levels = categories(column, name, remedy).levels or ()
    groups = np.full(len(levels), len(reported))
    for group, code in enumerate(match(reported, levels, name)):
        if code is not None:
            groups[code] = group
    return groups, None if column.discrete else np.array(levels[1:], float)


def read_ranges(name: Name, reported: Mapping) -> tuple[np.ndarray, np.ndarray]:
    """The ranges' edges, and the group of each stretch that they cut out. The last group is everything else."""
    try:
        bounds = np.array([ends(label) if isinstance(label, pd.Interval) else label for label in reported], float)
        low, high = bounds.T
    except (TypeError, ValueError):
        raise DataError(f"The ranges of {name!r} must be pairs of numbers, as in {{(20, 40): 150}}.") from None
    edges = np.unique(bounds)
    inside = (low[:, None] <= edges) & (edges < high[:, None])
    if (inside.sum(0) > 1).any() or not (low < high).all():
        raise DataError(f"The ranges of {name!r} overlap or are empty. Write each as (low, high), with high left out.")
    return edges, np.append(len(reported), np.where(inside.any(0), inside.argmax(0), len(reported)))


def ends(interval: pd.Interval) -> tuple[float, float]:
    """The same range with its low end included and its high end left out."""
    low, high = float(interval.left), float(interval.right)
    return np.nextafter(low, np.inf) if interval.open_left else low, np.nextafter(
        high, np.inf
    ) if interval.closed_right else high


def read_shares(name: Name, reported: Mapping[Hashable, float], size: int | None, has_others: bool) -> np.ndarray:
    """The share of each listed group, then that of the column's other values."""
    amounts = np.array([*reported.values(), 0.0])
    total = amounts.sum()
    if total < 1 - ROUNDING:
        if not has_others:
            raise DataError(f"The shares of {name!r} add up to {total:.2f}. Give shares that add up to 1, or counts.")
        amounts[-1] = 1 - total
    elif has_others and total < 0.9 * (size or 0) and min(abs(total - 1), abs(total / 100 - 1)) > ROUNDING:
        raise DataError(
            f"The marginals of {name!r} cover {total:g} of the trial's {size:,} participants, and leave out some of "
            "the column's values. List them all, with 0 for those that the trial excluded."
        )
    return amounts / amounts.sum()


def check_constant(name: Name, reported: dict | MeanAndSD, values: pd.Series, size: int | None) -> None:
    """A column that does not vary cannot be reweighted, so the trial has to agree with it."""
    if values.empty:
        raise DataError(f"Column {name!r} is empty. Leave it out of the marginals.")
    marginal = read_marginal(name, reported, Column(np.zeros(1, np.int8), tuple(values[:1].tolist())), size)
    if np.abs(marginal.gaps(np.zeros(1, int))[0, 0]) > MOST_UNREACHABLE:
        raise unreachable(name, f"every row has {values.iloc[0]}")


def read_subgroups(name: Name, labels: Iterable[Hashable], column: Column) -> list[Marginal]:
    """For each label, a marginal whose eligible values are that subgroup's members."""
    found: list[Marginal] = []
    for label in labels:
        is_text = isinstance(label, str) and match([label], column.levels or (), name) == [None]
        key = (as_range(str(label)) if is_text else None) or label
        members = Shares(np.array([1.0, 0.0]), *read_groups(name, {key: 1}, column))
        if not members.eligible(column.values[column.known]).any():
            raise DataError(f"No row is in the subgroup {label!r} of {name!r}. Check its label, or leave it out.")
        found.append(members)
    return found
