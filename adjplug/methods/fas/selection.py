"""Algorithm 3: weights that turn the observational population into a trial's.

Each reported covariate has its own chance of selection, so a row's weight is a product with a factor per covariate.
The factors that reproduce the baseline table are those at which iterative proportional fitting settles. Newton's
method finds the same ones in fewer steps, and takes means and standard deviations too.
"""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from adjplug.data import Column, Name
from adjplug.errors import DataError
from adjplug.methods.fas.labels import categories, level_numbers, match, show
from adjplug.methods.fas.rows import Rows
from adjplug.methods.fas.trial import MeanAndSD

MOST_UNREACHABLE = 0.05
ROUNDING = 0.03  # by which printed shares may fail to add up
SLACK = 1e-4  # keeps the factors finite when printed figures contradict each other slightly
DIFFERS_ALPHA = 0.05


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


@dataclass(frozen=True, eq=False)
class Selection:
    """How one trial's population differs from the observational one."""

    marginals: Mapping[Name, Marginal]
    slopes: Mapping[Name, np.ndarray]
    differs: bool  # by more than the noise in the reported figures

    def log_factor(self, name: Name, values: np.ndarray) -> np.ndarray:
        marginal = self.marginals[name]
        return np.where(marginal.eligible(values), marginal.gaps(values) @ self.slopes[name], -np.inf)

    def weights(self, rows: Rows) -> np.ndarray:
        logs = np.sum([self.log_factor(name, rows[name]) for name in self.marginals], axis=0)
        return rows.weights * np.exp(logs - logs.max())


def fit_selection(marginals: Mapping[Name, Marginal], rows: Rows, participants: int) -> Selection:
    eligible, blocks = np.ones(len(rows.index), bool), []
    for name, marginal in marginals.items():
        values = rows[name]
        eligible &= marginal.eligible(values)
        if not eligible.any():
            raise unreachable(name, "no row meets the trial's criteria")
        blocks.append(marginal.gaps(values))
    gaps, weights = np.hstack(blocks), rows.weights / rows.weights.sum()
    slopes, matched = balance(gaps[eligible], weights[eligible])
    cuts = np.cumsum([block.shape[1] for block in blocks])[:-1]
    left = dict(zip(marginals, (np.abs(gap).max() for gap in np.split(matched @ gaps[eligible], cuts)), strict=True))
    if left[worst := max(left, key=left.__getitem__)] > MOST_UNREACHABLE:
        raise unreachable(worst, "no weighting of the rows gives its reported figures")
    # Twice the divergence between the populations, per participant, is a likelihood-ratio statistic.
    divergence = matched @ np.log(np.maximum(matched, 1e-300) / weights[eligible])
    freedom = gaps.shape[1] - sum(isinstance(marginal, Shares) for marginal in marginals.values())
    statistic = 2 * max(divergence, 0) / (1 / participants + 1 / rows.counts.sum())
    differs = bool(chdtrc(max(freedom, 1), statistic) < DIFFERS_ALPHA)
    return Selection(marginals, dict(zip(marginals, np.split(slopes, cuts), strict=True)), differs)


def balance(gaps: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The slopes for which `weights * exp(gaps @ slopes)` averages every gap to zero; and those weights, as shares."""

    def tilt(slopes: np.ndarray) -> tuple[float, np.ndarray]:
        logs = gaps @ slopes
        tilted = weights * np.exp(logs - logs.max())
        return logs.max() + np.log(tilted.sum()) + SLACK / 2 * slopes @ slopes, tilted / tilted.sum()

    slopes = np.zeros(gaps.shape[1])
    loss, tilted = tilt(slopes)
    for _ in range(100):
        mean = tilted @ gaps
        gradient = mean + SLACK * slopes
        if np.abs(gradient).max() < 1e-5:
            break
        step = np.linalg.solve((gaps.T * tilted) @ gaps - np.outer(mean, mean) + SLACK * np.eye(len(mean)), gradient)
        while (tried := tilt(slopes - step))[0] > loss + 1e-12:
            step /= 2
        slopes, (loss, tilted) = slopes - step, tried
    return slopes, tilted


def unreachable(name: Name, why: str) -> DataError:
    return DataError(
        f"The observational rows cannot reach the trial's population on {name!r}: {why}. "
        "Check that column's labels and units, or leave it out of the marginals."
    )


def read_marginal(name: Name, reported: dict[Hashable, float] | MeanAndSD, column: Column, size: int) -> Marginal:
    """One row of a baseline table, for a trial of this size, in the column's own terms."""
    numbers = None
    is_ranges = isinstance(reported, dict) and all(isinstance(label, tuple | pd.Interval) for label in reported)
    if column.levels is not None and (
        isinstance(reported, MeanAndSD) or (is_ranges and not reported.keys() & column.levels)
    ):
        numbers = level_numbers(column.levels, name, "Give its marginals as a count or a share per level.")
    values = column.values if column.missing is None else column.values[~column.missing]
    if isinstance(reported, MeanAndSD):
        sd = np.std(values / column.unit if numbers is None else numbers) * column.unit
        two_valued = numbers is not None and len(numbers) <= 2  # then the mean fixes the spread
        return Moments(MeanAndSD(reported.mean, None if two_valued else reported.sd), 2 * sd or 1.0, numbers)
    if is_ranges and (numbers is not None or column.levels is None):
        edges, groups = read_ranges(name, reported)
        if numbers is not None:
            groups, edges = groups[np.searchsorted(edges, numbers, "right")], None
    else:
        remedy = "Give its marginals as (mean, sd), or per range as {(low, high): count}."
        levels = categories(column, name, remedy).levels or ()
        groups = np.full(len(levels), len(reported))
        for group, code in enumerate(match(reported, levels, name)):
            if code is not None:
                groups[code] = group
        edges = None if column.discrete else np.array(levels[1:], float)
    seen = np.bincount(Shares(np.empty(0), groups, edges).group(values), minlength=len(reported) + 1) > 0
    shares = read_shares(name, reported, size, has_others=seen[-1])
    if (lost := shares[~seen].sum()) > MOST_UNREACHABLE:
        labels = [label for label, found in zip(reported, seen, strict=False) if not found]
        levels = f" (the column's values are {show(column.levels)})" if column.levels else ""
        raise unreachable(name, f"{lost:.0%} of the trial has {show(labels)} and no row does{levels}")
    return Shares(shares * seen / (shares @ seen), groups, edges)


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


def read_shares(name: Name, reported: Mapping[Hashable, float], size: int, has_others: bool) -> np.ndarray:
    """The share of each listed group, then that of the column's other values."""
    amounts = np.array([*reported.values(), 0.0])
    total = amounts.sum()
    if total < 1 - ROUNDING:
        if not has_others:
            raise DataError(f"The shares of {name!r} add up to {total:.2f}. Give shares that add up to 1, or counts.")
        amounts[-1] = 1 - total
    elif has_others and total < 0.9 * size and min(abs(total - 1), abs(total / 100 - 1)) > ROUNDING:
        raise DataError(
            f"The marginals of {name!r} cover {total:g} of the trial's {size:,} participants, and leave out some of "
            "the column's values. List them all, with 0 for those that the trial excluded."
        )
    return amounts / amounts.sum()
