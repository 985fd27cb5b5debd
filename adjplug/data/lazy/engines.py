"""The little that narwhals cannot say to an engine: take columns by position, hash them, and hand over batches.

Columns are renamed by position before any query, so no name of the user's is ever parsed.
"""

import os
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

import numpy as np

BATCH_ROWS = 1 << 15  # whose features stay near the processor
MOST_THREADS = 4  # more would wait for the interpreter
LOTS = 1 << 52

Summary = Callable[[Any], np.ndarray]  # of an Arrow batch: a flat array that adds up over batches


class Engine(ABC):
    """Its methods take and give the engine's own frames."""

    @abstractmethod
    def names(self, frame: Any) -> list[str]: ...

    @abstractmethod
    def renamed(self, frame: Any, names: Sequence[str]) -> Any: ...

    @abstractmethod
    def with_lot(self, frame: Any, columns: Sequence[str], name: str, salt: int) -> Any:
        """With another column, evenly spread from 0 to 1, that the values of these columns decide."""

    @abstractmethod
    def collect(self, frame: Any) -> Any:
        """As an Arrow table."""

    @abstractmethod
    def summaries(self, frame: Any, summary: Summary) -> Iterator[np.ndarray]:
        """Of parts that together hold every row."""


class DuckDB(Engine):
    def names(self, frame: Any) -> list[str]:
        return list(frame.columns)

    def renamed(self, frame: Any, names: Sequence[str]) -> Any:
        return frame.project(", ".join(f"#{place} AS {name}" for place, name in enumerate(names, 1)))

    def with_lot(self, frame: Any, columns: Sequence[str], name: str, salt: int) -> Any:
        return frame.project(f"*, (hash(hash({salt}, {', '.join(columns)})) >> 12)::DOUBLE / {LOTS} AS {name}")

    def collect(self, frame: Any) -> Any:
        return self._reader(frame).read_all()

    def summaries(self, frame: Any, summary: Summary) -> Iterator[np.ndarray]:
        return in_threads(summary, self._reader(frame))

    @staticmethod
    def _reader(frame: Any) -> Any:
        return (getattr(frame, "to_arrow_reader", None) or frame.fetch_arrow_reader)(BATCH_ROWS)


class Polars(Engine):
    def names(self, frame: Any) -> list[str]:
        return frame.collect_schema().names()

    def renamed(self, frame: Any, names: Sequence[str]) -> Any:
        import polars

        return frame.select(polars.nth(place).alias(name) for place, name in enumerate(names))

    def with_lot(self, frame: Any, columns: Sequence[str], name: str, salt: int) -> Any:
        import polars

        return frame.with_columns((polars.struct(columns).hash(salt).hash(salt) // 2**12 / LOTS).alias(name))

    def collect(self, frame: Any) -> Any:
        return frame.collect(engine="streaming").to_arrow()

    def summaries(self, frame: Any, summary: Summary) -> Iterator[np.ndarray]:
        parts = frame.collect_batches(chunk_size=BATCH_ROWS)
        return in_threads(summary, (batch for part in parts for batch in part.to_arrow().to_batches()))


class Spark(Engine):
    def names(self, frame: Any) -> list[str]:
        return list(frame.columns)

    def renamed(self, frame: Any, names: Sequence[str]) -> Any:
        return frame.toDF(*names)

    def with_lot(self, frame: Any, columns: Sequence[str], name: str, salt: int) -> Any:
        return frame.selectExpr("*", f"double(pmod(xxhash64({salt}, {', '.join(columns)}), {LOTS})) / {LOTS} AS {name}")

    def collect(self, frame: Any) -> Any:
        return frame.toArrow()

    def summaries(self, frame: Any, summary: Summary) -> Iterator[np.ndarray]:
        """The executors summarise their partitions and one adds those up, so the driver gets a single summary."""
        parts = frame.mapInArrow(lambda batches: packed(map(summary, evened(batches))), "sums binary")
        whole = parts.repartition(1).mapInArrow(lambda batches: packed(unpacked(batches)), "sums binary")
        return unpacked(whole.toArrow().to_batches())


def engine_of(data: Any) -> Engine | None:
    """None for a table in memory. No engine is imported to find that out."""
    for kind in type(data).__mro__:
        match kind.__module__.lstrip("_").split(".")[0], kind.__name__:
            case "duckdb", "DuckDBPyRelation":
                return DuckDB()
            case "polars", "LazyFrame":
                return Polars()
            case "pyspark", "DataFrame" if hasattr(kind, "mapInArrow"):
                return Spark()
    return None


def evened(batches: Iterable[Any]) -> Iterator[Any]:
    """Engines cut rows into batches of any size. These are long enough to be worth a call, and never empty."""
    import pyarrow

    waiting: list[Any] = []
    for batch in batches:
        waiting.append(batch)
        if sum(map(len, waiting)) >= BATCH_ROWS // 2:
            yield pyarrow.concat_batches(waiting) if len(waiting) > 1 else batch
            waiting = []
    if any(map(len, waiting)):
        yield pyarrow.concat_batches(waiting)


def in_threads(summary: Summary, batches: Iterable[Any]) -> Iterator[np.ndarray]:
    """In order, with only a few batches read ahead."""
    waiting: deque[Future] = deque()
    with ThreadPoolExecutor(threads := min(os.cpu_count() or 1, MOST_THREADS)) as pool:
        for batch in evened(batches):
            waiting.append(pool.submit(summary, batch))
            if len(waiting) > threads:
                yield waiting.popleft().result()
        yield from (one.result() for one in waiting)


def add_up(summaries: Iterable[np.ndarray]) -> np.ndarray:
    total = np.empty(0)
    for summary in summaries:
        total = np.add(total, summary, out=total) if len(total) else summary.astype(float)
    return total


def packed(summaries: Iterable[np.ndarray]) -> Iterator[Any]:
    import pyarrow

    if len(total := add_up(summaries)):
        yield pyarrow.record_batch({"sums": [total.tobytes()]})


def unpacked(batches: Iterable[Any]) -> Iterator[np.ndarray]:
    return (np.frombuffer(sums.as_py()) for batch in batches for sums in batch["sums"])
