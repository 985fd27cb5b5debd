"""A progress bar that only long jobs show."""

import sys
from collections.abc import Iterable, Iterator
from operator import length_hint
from time import monotonic
from typing import TypeVar

T = TypeVar("T")

QUIET_SECONDS = 1.0


def track(steps: Iterable[T], description: str, *, show: bool = True, total: int | None = None) -> Iterator[T]:
    """Yield `steps`; once they have taken a second, draw a bar on a terminal or in a notebook."""
    remaining = iter(steps)
    started = monotonic()
    for done, step in enumerate(remaining, 1):
        yield step
        if show and monotonic() - started > QUIET_SECONDS:
            from tqdm.auto import tqdm  # a short job does not pay for the import

            total = total or length_hint(steps) or None
            in_notebook = "ipykernel" in sys.modules
            disable = False if in_notebook else None  # None: draw only on a terminal
            yield from tqdm(remaining, description, total, leave=False, initial=done, disable=disable)
