"""A time to an event as an outcome: the event by a horizon, which censoring leaves unknown for some rows."""

import re
from collections.abc import Hashable, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from datetime import timedelta
from decimal import ROUND_DOWN, Context
from numbers import Real
from typing import Any, Self

import numpy as np
import pandas as pd

from adjplug.data.columns import DAY, Column, mask_or_none
from adjplug.data.labels import loosely, match_all
from adjplug.data.names import Name, as_names, show
from adjplug.data.sampling import Sampling
from adjplug.data.table import Table
from adjplug.errors import DataError

ENDINGS = ("event-free at the horizon", "the event", "a competing event", "censored")
UNKNOWN, EVENT_FREE, EVENT, COMPETING, CENSORED = range(-1, 4)
NO_EVENT_WORDS = (
    *("censored", "censor", "censoring", "right censored", "alive", "living", "survived"),
    *("no", "none", "no event", "event free", "lost", "lost to follow up"),
)
CENSORING_NAME = re.compile(r"cnsr|censor|(?<![a-z])cens(?![a-z])", re.IGNORECASE)
MOST_CAUSES = 20
FEWEST_FOLLOWED = 5  # to the horizon, in each arm; with fewer, the end of a curve has no usable standard error
USUALLY_FOLLOWED = 0.2  # of each arm, to the default horizon


@dataclass(frozen=True)
class Survival:
    """A time to an event, in place of an outcome's name. Effects are on the risk of the event by the horizon.

    Parameters
    ----------
    time : name
        The column of times from the start of follow-up to its end, as numbers or as durations, which count in days.
    event : name
        The column that says how follow-up ended, such as 0 and 1, R's 1 and 2, or "alive" and "dead".
    horizon : float or duration, optional
        By default the time to which a fifth of each arm is followed, rounded down to two digits.
    cause : label, optional
        The event that counts, if there are several. The others compete with it.
    censored : labels, optional
        The values of `event` that mean no event was seen, if they do not say so themselves. ``[]`` for none.

    Examples
    --------
    >>> print(Survival("years", "died", horizon=5))
    died by years 5
    >>> print(Survival("years", "status", horizon=5, cause="relapse"))
    status = relapse by years 5
    """

    time: Name
    event: Name
    _: KW_ONLY
    horizon: Any = None
    cause: Hashable = None
    censored: Any = None

    def __post_init__(self) -> None:
        for what in ("time", "event", "cause"):
            if not isinstance(value := getattr(self, what), Hashable):
                kind = "one label" if what == "cause" else "the name of one column"
                raise DataError(f"Survival's {what} must be {kind}, not a {type(value).__name__}.")
        if self.time == self.event:
            raise DataError(f"The time and the event are the same column, {self.time!r}. Name two different columns.")
        horizon = self.horizon
        if isinstance(horizon, timedelta | np.timedelta64):
            horizon = pd.Timedelta(horizon) / DAY
        if horizon is not None and (type(horizon) is bool or not isinstance(horizon, Real) or not float(horizon) > 0):
            raise DataError(f"The horizon must be a number above 0, in the units of {self.time!r}, not {horizon!r}.")
        object.__setattr__(self, "horizon", horizon and float(horizon))
        object.__setattr__(self, "censored", None if self.censored is None else as_names(self.censored))

    def status(self, data: Any) -> np.ndarray:
        """For each row, 1 if its follow-up ended in the event and 0 if not, as a Cox model takes it.

        Examples
        --------
        >>> Survival("years", "state").status({"state": ["dead", "alive", "dead"]}).tolist()
        [1.0, 0.0, 1.0]
        """
        codes, labels = pd.factorize(pd.Series(np.asarray(data[self.event])), sort=True)
        cause = self.with_labels(labels.tolist()).cause if self.cause is None else self.cause
        return np.array([*(loosely(label) == loosely(cause) for label in labels), np.nan], float)[codes]

    def with_labels(self, levels: Sequence[Hashable]) -> Self:
        """The same, with `cause` and `censored` spelt out as the event column has them."""
        holds = f"The event column {self.event!r} holds {show(levels)}"
        if len(levels) > MOST_CAUSES:
            raise DataError(
                f"The event column {self.event!r} has {len(levels):,} different values, too many for kinds of event. "
                "The time comes first: Survival(time, event)."
            )
        cause = None if self.cause is None else levels[match_all([self.cause], levels, self.event, "The causes")[0]]
        censored = self._censored_among(levels)
        if censored is None or cause in censored:
            raise DataError(
                f"{holds}. Say which of them mean that no event was seen, with Survival(..., censored=), and name "
                "another as cause=. If nobody is censored, pass censored=[]."
            )
        events = [level for level in levels if level not in censored]
        if not events:
            raise DataError(f"{holds}, so nobody has the event. Name the column that records it.")
        if cause is None and len(events) > 1:
            raise DataError(
                f"{holds}, so {show(events)} are events. Name the one that counts with Survival(..., cause=), and the "
                "others compete with it. If one of them means censored, name it in censored=."
            )
        return replace(self, cause=events[0] if cause is None else cause, censored=censored or self.censored)

    def _censored_among(self, levels: Sequence[Hashable]) -> tuple | None:
        if self.censored is not None:
            return tuple(levels[at] for at in match_all(self.censored, levels, self.event, "The labels in censored="))
        numbered = all(isinstance(word := loosely(level), float) or word in ("no", "yes") for level in levels)
        if self.cause is None and numbered and CENSORING_NAME.search(str(self.event)):
            return None  # in such a column, 1 is as often censored as not
        plain = [loosely(str(level).replace("-", " ").replace("_", " ")) for level in levels]
        if found := tuple(level for level, word in zip(levels, plain, strict=True) if word in (0, *NO_EVENT_WORDS)):
            return found
        if {loosely(level) for level in levels} == {1, 2}:  # as R's survival package reads them
            return (levels[plain.index(1)],)
        return () if len(levels) == 1 else None

    @property
    def columns(self) -> tuple[Name, Name]:
        return self.time, self.event

    @property
    def what(self) -> str:
        """The event in words."""
        return str(self.event) if self.cause is None or self.cause == 1 else f"{self.event} = {self.cause}"

    def __str__(self) -> str:
        return self.what + ("" if self.horizon is None else f" by {self.time} {self.horizon:g}")


@dataclass(frozen=True, eq=False)
class Followed(Column):
    """The event by the horizon as 0 and 1, missing where censored, with how and when each row's follow-up ended."""

    times: np.ndarray = field(default_factory=lambda: np.empty(0))  # at most the horizon
    endings: np.ndarray = field(default_factory=lambda: np.empty(0))  # codes into ENDINGS
    suspects: tuple[Name, ...] | None = None  # the columns on which censoring may depend; None for all

    def take(self, rows: np.ndarray | slice) -> Self:
        return replace(super().take(rows), times=self.times[rows], endings=self.endings[rows])


def columns_of(outcome: Name) -> tuple[Name, ...]:
    """The frame's columns that hold an outcome."""
    return outcome.columns if isinstance(outcome, Survival) else (outcome,)


def timed(outcome: Name) -> tuple[Name, ...]:
    """The columns of a time to an event, and none for another outcome."""
    return columns_of(outcome) if isinstance(outcome, Survival) else ()


def with_suspects(table: Table, names: Sequence[Name]) -> Table:
    """Censoring, if there is any, may depend only on the exposure and these columns."""
    if not isinstance(followed := table.columns[table.outcome], Followed):
        return table
    return replace(table, columns=table.columns | {table.outcome: replace(followed, suspects=tuple(names))})


@dataclass(frozen=True)
class TimeOf:
    """The name of a column of times, which no column of the user's has."""

    outcome: Any

    def __str__(self) -> str:
        return str(self.outcome.time)


def unfolded(table: Table) -> Table:
    """The outcome as how follow-up ended, and its time as another column. A censored row then has no gap."""
    if not isinstance(followed := table.columns[table.outcome], Followed):
        return table
    unknown = mask_or_none(followed.endings == UNKNOWN)
    ending, time = Column(followed.endings, ENDINGS, unknown), Column(followed.times, None, unknown)
    return replace(table, columns=table.columns | {table.outcome: ending, TimeOf(table.outcome): time})


def folded(rows: Table, staying: np.ndarray) -> Table:
    """The unfolded rows that are not censored, with these weights, and the event by the horizon as their outcome."""
    known, event = rows[rows.outcome] != CENSORED, Column((rows[rows.outcome] == EVENT).view(np.int8), (0, 1))
    rows = replace(rows, columns=rows.columns | {rows.outcome: event}).without([TimeOf(rows.outcome)])
    return rows if known.all() else rows.take(known, rows.sampling.take(known).reweighted(staying[known]))


def follow(
    asked: Survival, times: np.ndarray, events: Column, arms: dict[str, np.ndarray], sampling: Sampling
) -> tuple[Survival, Followed]:
    """The outcome with nothing left to defaults, and its column. `arms` holds a mask for each, under its words."""
    outcome = asked.with_labels(levels := events.levels or ())
    if len(levels) == 1 and events.has_gaps and asked.censored is None:
        raise DataError(
            f"The event column {asked.event!r} holds only {show(levels)} and missing values. If those mean that no "
            "event was seen, fill them in, as with 'censored'. If they are unknown, pass Survival(..., censored=[])."
        )
    censored = outcome.censored or ()
    kinds = [CENSORED if one in censored else EVENT if one == outcome.cause else COMPETING for one in levels]
    endings = np.array([*kinds, UNKNOWN], np.int8)[events.values]
    if outcome.horizon is None:
        usual = min(reach(times[rows], sampling.counts[rows], USUALLY_FOLLOWED) for rows in arms.values())
        if not usual:
            raise DataError(f"Too few rows have {outcome.time!r} above 0 to follow each arm. Add rows that do.")
        outcome = replace(outcome, horizon=rounded_down(usual, 2))
    check_horizon(outcome, times, arms, sampling)
    # Whoever is censored at some time had no event at that time.
    endings[(times > outcome.horizon) | ((times == outcome.horizon) & (endings == CENSORED))] = EVENT_FREE
    endings[np.isnan(times)] = UNKNOWN
    if not (endings == EVENT).any():
        raise DataError(f"Nobody has {outcome}. Choose a longer horizon, in the units of {outcome.time!r}.")
    times = np.where(endings == UNKNOWN, np.nan, np.minimum(times, outcome.horizon))
    values = np.array([0, 1, 0, -1, -1], np.int8)[endings]
    return outcome, Followed(values, (0, 1), mask_or_none(values < 0), times=times, endings=endings)


def check_horizon(outcome: Survival, times: np.ndarray, arms: dict[str, np.ndarray], sampling: Sampling) -> None:
    if all(sampling.size(rows & (times >= outcome.horizon)) >= FEWEST_FOLLOWED for rows in arms.values()):
        return
    reaches = {words: reach(times[rows], sampling.counts[rows]) for words, rows in arms.items()}
    shortest = min(reaches, key=reaches.__getitem__)
    longest = rounded_down(reaches[shortest], 4)
    raise DataError(
        f"The horizon {outcome.horizon:g} is past the follow-up: fewer than {FEWEST_FOLLOWED} {shortest} have "
        f"{outcome.time!r} that long. "
        + (f"The longest horizon that works is {longest:g}." if longest else "Add rows.")
    )


def reach(times: np.ndarray, counts: np.ndarray, share: float = 0.0) -> float:
    """The longest time to which this share of the people, and at least a few, are followed."""
    order = np.argsort(-times)[: np.count_nonzero(~np.isnan(times))]
    followed = np.cumsum(counts[order])
    enough = followed >= max(FEWEST_FOLLOWED, share * followed.max(initial=0))
    return float(times[order[enough.argmax()]]) if enough.any() else 0.0


def rounded_down(number: float, digits: int) -> float:
    return float(Context(digits, ROUND_DOWN).create_decimal(repr(float(number))))


def arms_of(name: Name, exposure: Column, codes: Sequence[int] = ()) -> dict[str, np.ndarray]:
    """A mask for each of these arms. By default for both of two, or else one for all rows."""
    codes, levels = codes or (range(2) if exposure.size == 2 else ()), exposure.levels or ()
    masks = {f"rows with {name} = {levels[code]}": exposure.values == code for code in codes}
    return masks or {"rows": np.ones(len(exposure.values), bool)}
