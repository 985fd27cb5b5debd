"""The usable columns of a user's frame, checked and typed."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from adjplug.data.columns import MOST_LEVELS, Column
from adjplug.data.design import StudyDesign
from adjplug.data.lazy.source import Source
from adjplug.data.names import Name
from adjplug.data.sampling import Sampling
from adjplug.errors import DataError

FEWEST_ROWS = 20


class Censoring(NamedTuple):
    """The rows that a time to an event left out of a search."""

    rows: int  # censored before the horizon
    causes: tuple[Name, ...]  # the columns, beside the exposure, that the other rows' weights depend on
    unknown: int  # without a time, an event or an exposure


@dataclass(frozen=True, eq=False)
class Table:
    """The usable columns, in an order that does not depend on the frame's, and why the others are not here."""

    columns: dict[Name, Column]
    exposure: Name
    outcome: Name
    sampling: Sampling
    set_aside: dict[Name, str] = field(default_factory=dict)
    unread: dict[Name, Column | None] = field(default_factory=dict)  # those of them that may matter, as far as read
    readings: dict[Name, str] = field(default_factory=dict)  # of the columns that could have been read otherwise
    design: StudyDesign = field(default_factory=StudyDesign)  # the columns that `sampling` came from
    alike: tuple[Name, ...] = ()  # undeclared categories that may be clusters, though not counted as such
    censoring: Censoring | None = None  # once the rows are weighted for it
    source: Source | None = None  # all the rows of a lazy table that is too long to collect

    def __getitem__(self, name: Name) -> np.ndarray:
        return self.columns[name].values

    @property
    def values(self) -> dict[Name, np.ndarray]:
        return {name: column.values for name, column in self.columns.items()}

    @property
    def length(self) -> int:
        """The number of stored rows."""
        return len(self.sampling.counts)

    @property
    def size(self) -> int:
        """The number of people seen in them."""
        return self.sampling.size()

    @property
    def effective_size(self) -> int:
        """The rows that have the pair, but at most twice those outside the exposure's commonest level."""
        pair = [self.exposure, self.outcome]
        if not self.columns[self.exposure].discrete:
            return self.count(pair)
        counts = np.bincount(self[self.exposure] + 1, self.sampling.within(self.complete(pair)).counts)
        return int(min(counts.sum(), 2 * (counts.sum() - counts.max())))

    @property
    def rest(self) -> Source | None:
        """The lazy table for which these rows stand, if each of its rows can be counted alone and read as they were."""
        source = self.source
        if source is None or not self.sampling.drawn_from or self.design.named:
            return None
        return source if all(column is source.columns.get(name) for name, column in self.columns.items()) else None

    @cached_property
    def names(self) -> tuple[Name, ...]:
        return tuple(self.columns)

    def numbers(self, names: Iterable[Name]) -> list[int]:
        """The positions of the named columns. A column that was set aside has none."""
        return [self._positions[name] for name in names if name in self.columns]

    @cached_property
    def _positions(self) -> dict[Name, int]:
        return {name: position for position, name in enumerate(self.columns)}

    @property
    def pair(self) -> tuple[int, int]:
        return self._positions[self.exposure], self._positions[self.outcome]

    @property
    def covariates(self) -> tuple[Name, ...]:
        return tuple(name for name in self.columns if name not in (self.exposure, self.outcome))

    @property
    def categorical(self) -> tuple[Name, ...]:
        return tuple(name for name, column in self.columns.items() if column.discrete)

    @property
    def vast(self) -> tuple[Name, ...]:
        """The categories with too many levels for a test."""
        return tuple(name for name in self.covariates if self.columns[name].size > MOST_LEVELS)

    def without(self, names: Iterable[Name]) -> Self:
        return self.only(set(self.columns).difference(names))

    def only(self, covariates: Iterable[Name]) -> Self:
        """The pair and these covariates."""
        wanted = {self.exposure, self.outcome, *covariates}
        return replace(self, columns={name: column for name, column in self.columns.items() if name in wanted})

    def take(self, rows: np.ndarray, sampling: Sampling) -> Self:
        columns = {name: column.take(rows) for name, column in self.columns.items()}
        return replace(self, columns=columns, sampling=sampling)

    def where(self, rows: np.ndarray | None) -> Self:
        """The rows of a mask or an index; all of them for None."""
        return self if rows is None else self.take(rows, self.sampling.take(rows))

    def as_seen(self) -> Self:
        """Without the weights that undo thinning. Rare arms and outcomes then keep their power to show a tie."""
        return replace(self, sampling=self.sampling.recounted(self.sampling.counts))

    def complete(self, names: Iterable[Name]) -> np.ndarray | None:
        """A mask of the rows that have a value in each named column; None when all rows do."""
        gaps = [mask for name in names if (mask := self.columns[name].missing) is not None]
        return ~np.logical_or.reduce(gaps) if gaps else None

    def is_sparse(self, name: Name) -> bool:
        """Whether using the column would cost most of the rows that have the exposure and the outcome."""
        pair = [self.exposure, self.outcome]
        return self.columns[name].has_gaps and 2 * self.count([name, *pair]) < self.count(pair)

    def lost(self, names: Iterable[Name]) -> dict[Name, int]:
        """How many people lack each of the pair and these columns, the most first."""
        lacking = {name: self.size - self.count([name]) for name in self.only(names).columns}
        return {name: lacking[name] for name in sorted(lacking, key=lambda name: -lacking[name]) if lacking[name]}

    def count(self, names: Iterable[Name]) -> int:
        """The number of people who have a value in each named column."""
        return self.sampling.size(self.complete(names))


def check_rows(count: float, subject: str) -> None:
    if count < FEWEST_ROWS:
        raise DataError(f"Too few rows. {subject} {count:.0f} rows; pass at least {FEWEST_ROWS}.")
