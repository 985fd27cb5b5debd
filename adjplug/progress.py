"""Progress bars that only long jobs show, on a terminal or in a notebook."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from contextvars import ContextVar
from operator import length_hint
from time import monotonic
from typing import Any, TypeVar

T = TypeVar("T")

QUIET_SECONDS = 1.0


class LateBar:
    """Counts from the start, and appears once the job has proved slow."""

    def __init__(self, description: str, show: bool, total: int | None = None) -> None:
        self.description, self.total, self.done = description, total, 0
        self.due = monotonic() + QUIET_SECONDS if show else float("inf")
        self.bar: Any = None

    def advance(self, steps: int) -> None:
        self.done += steps
        if self.bar is not None:
            self.bar.update(steps)
        elif monotonic() > self.due:
            from tqdm.auto import tqdm  # a short job does not pay for the import

            disable = False if "ipykernel" in sys.modules else None  # None: draw only on a terminal
            self.bar = tqdm(None, self.description, self.total, leave=False, initial=self.done, disable=disable)

    def close(self) -> None:
        if self.bar is not None:
            self.bar.close()


_job: ContextVar[LateBar | None] = ContextVar("job", default=None)


def track(steps: Iterable[T], description: str, *, show: bool = True, total: int | None = None) -> Iterator[T]:
    """Yield `steps`, with a bar if they are slow."""
    with closing(LateBar(description, show, total or length_hint(steps) or None)) as bar:
        for step in steps:
            yield step
            bar.advance(1)
            tick(0)


@contextmanager
def job(description: str, show: bool) -> Iterator[None]:
    """A counter of `tick`s, for work of unknown length whose parts may each be too short for a bar."""
    with closing(LateBar(description, show)) as bar:
        token = _job.set(bar)
        try:
            yield
        finally:
            _job.reset(token)


def tick(steps: int) -> None:
    if bar := _job.get():
        bar.advance(steps)
