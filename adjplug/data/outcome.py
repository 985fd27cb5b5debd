"""The kinds of outcome, and which number an effect on each is about."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Literal, Self

import numpy as np

from adjplug.data.columns import Column
from adjplug.data.labels import are_numbers, baseline_first, level_numbers, match_all
from adjplug.data.names import Name, show
from adjplug.data.survival import COMPETING, Followed, Survival
from adjplug.errors import DataError


@dataclass(frozen=True)
class Outcome:
    """An amount, whose mean an exposure may change, or an event, whose risk it may."""

    name: Name
    kind: Literal["amount", "event"] = "amount"
    event: Hashable = None  # the level that counts
    competing: bool = False  # other events can come first, and so prevent it

    @classmethod
    def read(cls, name: Name, column: Column, event: Hashable = None) -> Self:
        levels = column.levels
        if isinstance(name, Survival):
            if event is not None:
                raise DataError(f"event={event!r} does not apply to a time to an event. Use Survival(..., cause=).")
            return cls(name, "event", 1, isinstance(column, Followed) and bool((column.endings == COMPETING).any()))
        if event is not None:
            if levels is None:
                raise DataError(f"The outcome {name!r} is an amount, so event={event!r} does not apply. Leave it out.")
            return cls(name, "event", levels[match_all([event], levels, name, "The events asked for")[0]])
        if levels is None or (are_numbers(levels) and (len(levels) > 2 or abs(int(levels[1]) - levels[0]) != 1)):
            return cls(name)
        if pair := baseline_first(levels):
            return cls(name, "event", levels[pair[1]])
        raise DataError(
            f"The outcome {name!r} has the levels {show(levels)}, which do not say what counts as the event. Name it "
            f"with event= in effect(). Recode it for other tools, for example as data[{name!r}] == {levels[-1]!r}."
        )

    def values(self, column: Column) -> np.ndarray:
        """Each row's amount, or 1 for the event and 0 otherwise. NaN where it is missing."""
        if column.levels is None:
            return column.values.astype(float)
        if self.kind == "event":
            return column.by_level([level == self.event for level in column.levels])
        return column.by_level(level_numbers(column.levels, self.name, "Give the trial as counts per level."))

    @property
    def is_timed(self) -> bool:
        return isinstance(self.name, Survival)

    def words(self, measure: str) -> str:
        """What a measure compares."""
        if not isinstance(timed := self.name, Survival):
            return f"the odds of {self.name} = {self.event}" if measure == "odds_ratio" else str(self)
        until = f"up to {timed.time} {timed.horizon:g}"
        return {
            "odds_ratio": f"the odds of {timed}",
            "restricted_mean": f"the mean time without {timed.what}, {until},",
            "hazard_ratio": f"the {'subdistribution ' * self.competing}hazard of {timed.what}, {until},",
        }.get(measure, str(self))

    def __str__(self) -> str:
        if self.is_timed:
            return f"the risk of {self.name}"
        return f"P({self.name} = {self.event})" if self.kind == "event" else f"the mean of {self.name}"
