"""All the rows behind a sample, a batch at a time, each column read as the door read it in the sample."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from adjplug.data.columns import as_numbers
from adjplug.data.lazy.engines import add_up
from adjplug.data.names import Name
from adjplug.errors import DataError
from adjplug.progress import LateBar

if TYPE_CHECKING:
    from adjplug.data.columns import Column
    from adjplug.data.lazy.query import Query

UNSEEN = -2  # the code of a level that the sample lacks
CHANGED = (
    "The lazy table gave other rows when it was read again. If it is a stream, has a random step or is being written "
    "to, store it first, as in a Parquet file."
)


class Batch(NamedTuple):
    values: dict[Name, np.ndarray]  # numbers with NaN for a gap, or codes that are negative for one
    counts: np.ndarray

    def lacks(self, name: Name) -> np.ndarray:
        values = self.values[name]
        return np.isnan(values) if values.dtype.kind == "f" else values < 0

    def having(self, names: Iterable[Name]) -> "Batch":
        gaps = np.logical_or.reduce([self.lacks(name) for name in names])
        return self.take(~gaps) if gaps.any() else self

    def take(self, rows: np.ndarray) -> "Batch":
        return Batch({name: values[rows] for name, values in self.values.items()}, self.counts[rows])


@dataclass(frozen=True, eq=False)
class Source:
    query: "Query"
    sample: Any  # the table's rows as the engine gave them
    columns: Mapping[Name, "Column"]  # and as they were read
    people: float
    progress: bool

    def total(self, names: Iterable[Name], summary: Callable[[Batch], np.ndarray]) -> np.ndarray:
        """The sum of a flat summary over all batches. On a cluster it is sent to the rows, so it must hold none."""
        from adjplug.data.lazy.query import PEOPLE

        readers = {name: (self.query.aliases[name], self._reader(name)) for name in names}
        frame = self.query.frame.select(*(alias for alias, _ in readers.values()), PEOPLE)
        parts = self.query.engine.summaries(frame.to_native(), partial(summarise, summary, readers, PEOPLE))
        total = add_up(self._tracked(parts))
        if not len(total) or not np.isclose(total[-1], self.people, rtol=1e-12):
            raise DataError(CHANGED)
        return total[:-1]

    def _tracked(self, parts: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
        with closing(LateBar("Rows", self.progress, round(self.people))) as bar:
            for part in parts:
                yield part
                bar.advance(round(part[-1]))

    def _reader(self, name: Name) -> Callable[[Any], np.ndarray]:
        import pyarrow.compute as pc
        from pyarrow import types

        raw, column = self.sample[self.query.aliases[name]], self.columns.get(name)
        if column is None or not column.discrete:
            is_plain = types.is_integer(raw.type) or types.is_floating(raw.type) or types.is_boolean(raw.type)
            return plain_numbers if is_plain else days if types.is_date32(raw.type) else converted_numbers
        labels = pc.unique(raw).drop_null()
        codes = np.full(len(labels) + 2, -1, np.int32)
        codes[pc.index_in(raw, labels).fill_null(len(labels)).to_numpy()] = column.values
        codes[-1] = UNSEEN
        if types.is_boolean(raw.type) and len(labels) == 2:
            return partial(truth_codes, codes[np.argsort(labels.to_pylist())])
        return partial(level_codes, labels, codes)


def summarise(summary: Callable, readers: Mapping[Name, tuple[str, Callable]], counts: str, rows: Any) -> np.ndarray:
    batch = Batch({name: read(rows[alias]) for name, (alias, read) in readers.items()}, plain_numbers(rows[counts]))
    return np.append(summary(batch), batch.counts.sum())


def plain_numbers(array: Any) -> np.ndarray:
    return array.to_numpy(zero_copy_only=False).astype(float, copy=False)


def days(array: Any) -> np.ndarray:
    return plain_numbers(array.cast("int32"))


def truth_codes(codes: np.ndarray, array: Any) -> np.ndarray:
    return np.append(codes, -1).take(array.cast("int8").fill_null(2).to_numpy())


def converted_numbers(array: Any) -> np.ndarray:
    """Dates, durations and text. Each distinct value is parsed once."""
    distinct = array.dictionary_encode()
    try:
        numbers = as_numbers(pd.Series(distinct.dictionary.to_numpy(zero_copy_only=False))).to_numpy()
    except ValueError as error:
        raise DataError(f"A column of numbers or dates as text holds something else: {error}. Convert it.") from None
    return np.append(numbers, np.nan)[distinct.indices.fill_null(-1).to_numpy()]


def level_codes(labels: Any, codes: np.ndarray, array: Any) -> np.ndarray:
    import pyarrow.compute as pc

    found = codes.take(pc.index_in(array, labels.cast(array.type)).fill_null(-1).to_numpy())
    if array.null_count:
        found[array.is_null().to_numpy(zero_copy_only=False)] = -1
    return found
