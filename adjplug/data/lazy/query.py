"""A lazy table under names of our own, in types that every engine can compare and hash."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import narwhals as nw
import numpy as np
import pandas as pd

from adjplug.data.frames import as_pandas
from adjplug.data.lazy.engines import Engine
from adjplug.data.names import Name

PEOPLE = "people"  # the column that says how many share a row


@dataclass(frozen=True, eq=False)
class Query:
    engine: Engine
    frame: Any  # a narwhals LazyFrame
    aliases: dict[Name, str]  # of the user's columns, apart from the containers and the frequency counts
    factors: tuple[Name, ...]  # categories, which the frame now holds as text
    containers: tuple[Name, ...]

    @classmethod
    def of(cls, engine: Engine, data: Any, weights: Name) -> Self:
        aliases: dict[Name, str] = {name: f"c{place}" for place, name in enumerate(engine.names(data))}
        frame = nw.from_native(engine.renamed(data, list(aliases.values())))
        schema = frame.collect_schema()
        people = nw.lit(1.0) if weights is None else plain(alias := aliases.pop(weights), schema[alias])
        factors = tuple(name for name, alias in aliases.items() if schema[alias] in (nw.Categorical, nw.Enum))
        containers = tuple(name for name, alias in aliases.items() if schema[alias].is_nested())
        aliases = {name: alias for name, alias in aliases.items() if name not in containers}
        columns = [plain(alias, schema[alias]).alias(alias) for alias in aliases.values()]
        return cls(engine, frame.select(*columns, people.cast(nw.Float64).alias(PEOPLE)), aliases, factors, containers)

    @property
    def columns(self) -> list[str]:
        return list(self.aliases.values())

    def on(self, frame: Any) -> Self:
        return replace(self, frame=frame)

    def with_lot(self, name: str, columns: Sequence[str] = (), salt: int = 0) -> Any:
        """By default all the columns decide it."""
        return nw.from_native(self.engine.with_lot(self.frame.to_native(), columns or self.columns, name, salt))

    def merged(self) -> Self:
        """Its distinct rows, counted."""
        return self.on(self.frame.group_by(self.columns).agg(nw.col(PEOPLE).sum()))

    def collect(self, frame: Any) -> Any:
        return self.engine.collect(frame.to_native())

    def small(self, frame: Any) -> dict[str, np.ndarray]:
        """A summary's columns of numbers."""
        table = self.collect(frame)
        return {name: table[name].to_numpy().astype(float) for name in table.column_names}

    def as_frame(self, rows: Any) -> pd.DataFrame:
        """Collected rows, as the user named and typed them."""
        frame = as_pandas(rows.select(self.columns))
        columns = {name: frame[alias] for name, alias in self.aliases.items()}
        columns |= {name: columns[name].astype("category") for name in self.factors}
        columns |= {name: pd.Series([[]] * len(frame), dtype=object) for name in self.containers}
        return pd.DataFrame(columns, copy=False)


def plain(alias: str, dtype: Any) -> Any:
    column = nw.col(alias)
    if dtype.is_float():
        return column.fill_nan(None)  # engines take NaN for the largest number
    if dtype in (nw.Decimal, nw.Int128, nw.UInt128):
        return column.cast(nw.Float64)
    return column.cast(nw.String) if dtype in (nw.Categorical, nw.Enum, nw.Unknown) else column
