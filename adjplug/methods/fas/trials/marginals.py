"""The rows of a trial's baseline table, as constraints on the data's columns."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from adjplug.data import Column, Name, show
from adjplug.data.labels import level_numbers, loosely, match
from adjplug.errors import DataError
from adjplug.methods.fas.trials.cells import ROUNDING, CountOrMean, MeanAndSD, Portion, Quantiles, Reported
from adjplug.methods.fas.trials.groups import PER_LEVEL, cover
from adjplug.methods.fas.trials.quantiles import NARROWEST, Ranks

MOST_UNREACHABLE = 0.05
LEAST_LISTED = 0.9  # of the participants; the rest may have had no value
USUAL_SIZE = 400  # stands in for an unknown size, which only says how noisy the printed figures are
NO_VALUE = ("unknown", "missing", "not known", "not reported")
ABSENT = (0.0, "no", "n", "none", "never", "absent", "negative")
PRESENT = (1.0, "yes", "y", "present", "positive")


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
    unit: float  # twice the smaller of the two standard deviations, which makes a gap comparable to one in a share
    numbers: np.ndarray | None = None  # the value of each level of a categorical column

    def eligible(self, values: np.ndarray) -> np.ndarray:
        return np.ones(len(values), bool)

    def gaps(self, values: np.ndarray) -> np.ndarray:
        mean, sd = self.reported
        gap = ((values if self.numbers is None else self.numbers[values]) - mean) / self.unit
        return gap[:, None] if sd is None else np.column_stack([gap, (gap**2 - (sd / self.unit) ** 2) / 2])


Marginal = Shares | Moments | Ranks


def unreachable(name: Name, why: str) -> DataError:
    return DataError(
        f"The observational rows cannot reach the trial's population on {name!r}: {why}. "
        "Check that column's labels and units, or leave it out of the marginals."
    )


def read_marginal(name: Name, reported: Reported, column: Column, size: int | None) -> Marginal:
    """One row of a baseline table, for a trial of this size, in the column's own terms."""
    values = column.values[column.known]
    if isinstance(reported, CountOrMean):
        reported = reported.portion if column.size in (1, 2) else reported.moments
    if isinstance(reported, Portion):
        reported = as_levels(name, reported.share, column)
    if isinstance(reported, Quantiles):
        numbers = None if column.levels is None else level_numbers(column.levels, name, PER_LEVEL)
        return Ranks.of(reported, size or USUAL_SIZE, values, numbers)
    if isinstance(reported, MeanAndSD):
        if column.levels is None:
            spread = float(np.std(values / column.unit) * column.unit)
            return Moments(reported, 2 * min(spread, max(reported.sd or spread, NARROWEST * spread)))
        numbers = level_numbers(column.levels, name, PER_LEVEL)
        sd = reported.sd if len(numbers) > 2 else None  # with two values, the mean fixes the spread
        return Moments(MeanAndSD(reported.mean, sd), 2 * np.std(numbers) or 1.0, numbers)
    reported = among_known(name, reported, column, size)
    grouping = read_groups(name, reported, column)
    seen = np.bincount(Shares(np.empty(0), *grouping).group(values), minlength=len(reported) + 1) > 0
    shares = read_shares(name, reported, size, has_others=seen[-1])
    if (lost := shares[~seen].sum()) > MOST_UNREACHABLE:
        labels = [label for label, found in zip(reported, seen, strict=False) if not found]
        levels = f" (the column's values are {show(column.levels)})" if column.levels else ""
        raise unreachable(name, f"{lost:.0%} of the trial has {show(labels)} and no row does{levels}")
    return Shares(shares * seen / (shares @ seen), *grouping)


def as_levels(name: Name, share: float, column: Column) -> dict[Hashable, float]:
    """The shares of yes and no, under the column's own labels."""
    levels = column.levels or ()
    yes = [level for level in levels if loosely(level) in PRESENT]
    no = [level for level in levels if loosely(level) in ABSENT]
    if len(levels) == 2 and not any(isinstance(loosely(level), float) for level in levels):
        yes, no = (
            yes or [one for one in levels if no and one not in no],
            no or [one for one in levels if one not in yes],
        )
    if not levels or len(yes) > 1 or len(no) > 1 or len(yes + no) < len(levels):
        holds, example = (show(levels), levels[-1]) if levels else ("numbers", ">=65")
        raise DataError(
            f"The marginals give one share for {name!r}, which holds {holds} and not yes and no. "
            f'Say what it is the share of, as in {{{example!r}: "{share:.0%}"}}.'
        )
    return {yes[0] if yes else "yes": share, no[0] if no else "no": 1 - share}


def among_known(name: Name, reported: Mapping, column: Column, size: int | None) -> dict[Hashable, float]:
    """Without a row such as "Unknown", unless the column has that level, and with the others scaled up to make up."""
    blank = [key for key in reported if loosely(key) in NO_VALUE and match([key], column.levels or (), name) == [None]]
    total, lost = sum(reported.values()), sum(reported[key] for key in blank)
    whole = 1 if total <= 1 + ROUNDING else total if abs(total / 100 - 1) <= ROUNDING else max(size or 0, total)
    if blank and (lost >= whole or len(blank) == len(reported)):
        raise DataError(f"The marginals of {name!r} give no known value. Leave that column out of them.")
    return {key: amount / (1 - lost / whole) for key, amount in reported.items() if key not in blank}


def read_groups(name: Name, reported: Mapping, column: Column) -> tuple[np.ndarray, np.ndarray | None]:
    """`Shares.groups` and `Shares.edges`. The groups are the reported labels, then one for every other value."""
    inside, edges = cover(name, list(reported), column)
    if (inside.sum(0) > 1).any():
        shared = [label for label, covers in zip(reported, inside[:, inside.sum(0).argmax()], strict=True) if covers]
        raise DataError(
            f"The ranges of {name!r} overlap ({show(shared)}). Give each value to one range, as in "
            '"20-39" or "20 to <40", or as (low, high), which leaves high out.'
        )
    return np.where(inside.any(0), inside.argmax(0), len(reported)), edges


def read_shares(name: Name, reported: Mapping[Hashable, float], size: int | None, has_others: bool) -> np.ndarray:
    """The share of each listed group, then that of the column's other values."""
    amounts = np.array([*reported.values(), 0.0])
    total = amounts.sum()
    are_counts = total > 1 + ROUNDING and abs(total / 100 - 1) > ROUNDING
    if has_others and total < (1 - ROUNDING if len(reported) > 1 else 1):
        amounts[-1] = 1 - total
    elif total < LEAST_LISTED:
        raise DataError(f"The shares of {name!r} add up to {total:.2f}. Give shares that add up to 1, or counts.")
    elif are_counts and has_others and (size is None or total < LEAST_LISTED * size):
        whole = "an unknown number of" if size is None else f"the trial's {size:,}"
        raise DataError(
            f"The marginals of {name!r} cover {total:g} of {whole} participants, and leave out some of "
            "the column's values. List them all, with 0 for those that the trial excluded, or give shares."
        )
    return amounts / amounts.sum()


def check_constant(name: Name, reported: Reported, values: pd.Series, size: int | None) -> None:
    """A column that does not vary cannot be reweighted, so the trial has to agree with it."""
    if values.empty:
        raise DataError(f"Column {name!r} is empty. Leave it out of the marginals.")
    row = np.zeros(1, int)
    marginal = read_marginal(name, reported, Column(row, tuple(values[:1].tolist())), size)
    gap = marginal.misfit(row, np.ones(1)) if isinstance(marginal, Ranks) else abs(marginal.gaps(row)[0, 0])
    if gap > MOST_UNREACHABLE:
        raise unreachable(name, f"every row has {values.iloc[0]}")


def read_subgroups(name: Name, labels: Iterable[Hashable], column: Column) -> list[Marginal]:
    """For each label, a marginal whose eligible values are that subgroup's members. Subgroups may overlap."""
    labels = list(labels)
    inside, edges = cover(name, labels, column)
    subgroups: list[Marginal] = [Shares(np.array([1.0, 0.0]), np.where(covers, 0, 1), edges) for covers in inside]
    for label, members in zip(labels, subgroups, strict=True):
        if not members.eligible(column.values[column.known]).any():
            levels = f" The column's values are {show(column.levels)}." if column.levels else ""
            raise DataError(f"No row is in the subgroup {label!r} of {name!r}.{levels} Relabel it, or leave it out.")
    return subgroups
