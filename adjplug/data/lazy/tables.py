"""A lazy table as the door takes it."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from adjplug.data.design import StudyDesign
from adjplug.data.frames import as_pandas, split_weights
from adjplug.data.lazy.engines import Engine, engine_of
from adjplug.data.lazy.source import Source
from adjplug.data.names import Name
from adjplug.data.sampling import Sampling
from adjplug.data.survival import columns_of
from adjplug.errors import DataError
from adjplug.progress import job

if TYPE_CHECKING:
    from adjplug.data.lazy.drawing import Sample
    from adjplug.data.lazy.query import Query

SAMPLE_ROWS = 250_000  # more than any step of a search takes from a table in memory
SAMPLE_CELLS = 25_000_000
FEWEST_SAMPLE_ROWS = 20_000  # however wide the table


class Extract(NamedTuple):
    query: "Query"
    sample: "Sample"
    frame: pd.DataFrame
    progress: bool

    def source(self, rows: pd.Index, columns: dict) -> Source | None:
        """For the columns that were read from these rows of the frame. None if those are all that there is."""
        if not self.sample.people:
            return None
        return Source(self.query, self.sample.rows.take(rows.to_numpy()), columns, self.sample.people, self.progress)


@dataclass(frozen=True, eq=False)
class LazyTable:
    """It keeps its samples, so that one call reads the engine's rows no more often than it must."""

    engine: Engine
    data: Any
    names: tuple[Name, ...]  # the columns to be read. All of them decide the sample, so that it is the same for any
    progress: bool
    _drawn: dict[tuple, Extract] = field(default_factory=dict)

    def draw(self, exposure: Name, outcome: Name, weights: Any, design: StudyDesign) -> Extract:
        from adjplug.data.lazy.drawing import draw
        from adjplug.data.lazy.query import Query

        pair, unit = (exposure, columns_of(outcome)[-1]), design.unit
        if (key := (pair, unit, weights)) not in self._drawn:
            query = Query.of(self.engine, self.data, weights)
            if held := [name for name in (*pair, *unit) if name in query.containers]:
                raise DataError(f"{held[0]!r} holds lists or other containers. Choose a column of numbers or labels.")
            most = min(SAMPLE_ROWS, max(SAMPLE_CELLS // len(query.columns), FEWEST_SAMPLE_ROWS))
            with job("Passes over the table", self.progress):
                sample = draw(query, [query.aliases[one] for one in pair], [query.aliases[one] for one in unit], most)
            self._drawn[key] = Extract(query, sample, query.as_frame(sample.rows), self.progress)
        drawn = self._drawn[key]
        return drawn._replace(frame=drawn.frame[[name for name in self.names if name != weights]])


def as_table(data: Any, progress: bool = False) -> pd.DataFrame | LazyTable:
    if isinstance(data, pd.DataFrame | LazyTable):
        return data
    if (engine := engine_of(data)) is None:
        return as_pandas(data)
    if find_spec("pyarrow") is None:
        raise ImportError('A lazy table is read through pyarrow. Install it with: pip install "adjplug[lazy]"')
    return LazyTable(engine, data, tuple(engine.names(data)), progress)


def header(data: Any) -> pd.DataFrame:
    """A frame with the table's columns, for which no query is run."""
    return pd.DataFrame(columns=list(table.names)) if isinstance(table := as_table(data), LazyTable) else table


def only_columns(table: pd.DataFrame | LazyTable, names: Collection[Name], weights: Any) -> pd.DataFrame | LazyTable:
    """These, and the column of frequency counts if there is one."""
    wanted = {*names, weights if np.ndim(weights) == 0 else None}
    if isinstance(table, LazyTable):
        return replace(table, names=tuple(name for name in table.names if name in wanted))
    return table.loc[:, [name in wanted for name in table.columns]]


def without_weights(table: pd.DataFrame | LazyTable, weights: Any) -> tuple[pd.DataFrame, Sampling]:
    """As `split_weights`. A lazy table's frame has no rows yet."""
    if isinstance(table, LazyTable) and np.ndim(weights):
        raise DataError("A lazy table's rows have no order, so weights= must be the name of one of its columns.")
    return split_weights(header(table), weights)
