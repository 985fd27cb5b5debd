"""What the user knows about the columns, apart from the rows."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations
from typing import Any, Generic, Self, TypeVar

import numpy as np

from adjplug.data import Name, StudyDesign, Table, as_names, read_names, read_table, show
from adjplug.data.lazy.tables import as_table
from adjplug.data.survival import columns_of, timed
from adjplug.effects.gaps import uncensored
from adjplug.effects.survival.censoring import with_baseline
from adjplug.errors import DataError

T = TypeVar("T")

CLASHES = [
    ("categorical", "numeric"),
    ("pretreatment", "later"),
    *combinations(("require", "forbid", "instruments", "negative_controls"), 2),
    ("require", "later"),
    ("instruments", "later"),
]
WORDS = {"require": "required", "forbid": "forbidden", "later": "in a tier after the exposure"}


@dataclass(frozen=True)
class Knowledge(Generic[T]):
    """By the columns' names, or by their numbers."""

    pretreatment: tuple[T, ...] = ()  # the exposure cannot affect these
    require: tuple[T, ...] = ()  # every set holds these
    forbid: tuple[T, ...] = ()  # no set holds these
    instruments: tuple[T, ...] = ()  # they cause the exposure, and the outcome only through it
    tiers: tuple[tuple[T, ...], ...] = ()  # no column causes one in an earlier tier
    controls: tuple[Name, ...] = ()  # negative ones: they share the outcome's confounders, and are not affected
    categorical: tuple[Name, ...] = ()  # their values are labels, whatever they look like
    numeric: tuple[Name, ...] = ()  # their values are amounts, and all real
    has_baseline: bool = False  # the user has said which columns come before the exposure
    nothing_hidden: bool = False  # the assumption: those suffice or, without any, no common cause is hidden
    design: StudyDesign = field(default_factory=StudyDesign)

    @classmethod
    def read(cls, exposure: Name, outcome: Name, tiers: Any, assumed: Any = False, **options: Any) -> "Knowledge[Any]":
        """From the options of `ldp`, `fas` or `audit`, checked against each other."""
        if not isinstance(assumed, bool | np.bool_):
            raise DataError(f"assume_no_hidden_confounders must be True or False, not {assumed!r}.")
        tiers, earlier, later = read_tiers(tiers, exposure, outcome)
        design = StudyDesign.taken_from(options)
        lists = {option: as_names(names) for option, names in options.items()} | {"later": later}
        for first, second in CLASHES:
            if both := [name for name in lists[first] if name in lists[second]]:
                one, other = (WORDS.get(option, f"in {option}") for option in (first, second))
                raise DataError(f"{show(both)} is both {one} and {other}. Keep it in one of the two.")
        controls, forbid = lists["negative_controls"], as_names([*lists["forbid"], *later])
        baseline = as_names([*lists["pretreatment"], *earlier])
        return Knowledge(
            pretreatment=tuple(name for name in baseline if name not in (*forbid, *controls, *lists["instruments"])),
            require=lists["require"],
            forbid=tuple(name for name in forbid if name not in controls),
            instruments=lists["instruments"],
            tiers=tiers,
            controls=controls,
            categorical=lists["categorical"],
            numeric=lists["numeric"],
            has_baseline=bool(baseline),
            nothing_hidden=bool(assumed),
            design=design,
        )

    @property
    def declared(self) -> tuple[T, ...]:
        """The columns that the user vouches for as members of a set."""
        return tuple(dict.fromkeys([*self.pretreatment, *self.require]))

    @property
    def unaffected(self) -> tuple[T, ...]:
        return (*self.declared, *self.instruments)

    def read_table(
        self, data: Any, exposure: Name, outcome: Name, weights: Any, progress: bool, *needed: Name
    ) -> Table:
        """The user's frame, read as they say. The `needed` columns are read even if forbidden.

        A time to an event becomes the event by the horizon, in rows that are weighted to stand for the censored.
        """
        frame = as_table(data, progress)
        kinds: dict[Name, Any] = dict.fromkeys(self.categorical, "categories") | dict.fromkeys(self.numeric, "numbers")
        named = [*kinds, *(name for tier in self.tiers for name in tier)]
        read_names(
            frame, exposure, outcome, [name for name in named if name not in (exposure, outcome, *timed(outcome))]
        )
        declared, forbidden = (
            [*self.unaffected, *self.controls, *needed],
            [one for one in self.forbid if one not in needed],
        )
        table = read_table(
            frame,
            exposure,
            outcome,
            declared=declared,
            forbidden=forbidden,
            kinds=kinds,
            weights=weights,
            design=self.design,
            optional=[name for name in self.pretreatment if name not in self.require],
            progress=progress,
        )
        return uncensored(with_baseline(table, self.unaffected) if self.has_baseline else table)

    def numbered(self, names: Sequence[Name]) -> "Knowledge[int]":
        """By places among these names. A column that is not among them drops out."""
        places = {column: place for place, name in enumerate(names) for column in columns_of(name)}

        def numbers(some: Iterable[Any]) -> Any:
            return tuple(places[name] for name in some if name in places)

        lists = {
            option: numbers(getattr(self, option)) for option in ("pretreatment", "require", "forbid", "instruments")
        }
        return replace(self, **lists, tiers=tuple(map(numbers, self.tiers)))  # type: ignore[return-value]

    def without(self, columns: Collection[T]) -> Self:
        return replace(self, pretreatment=tuple(column for column in self.pretreatment if column not in columns))

    def cannot_cause(self, exposure: T) -> dict[T, set[T]]:
        """For each column, those that are known not to be its parents."""
        barred = {column: {exposure} for column in self.unaffected}
        for at, tier in enumerate(self.tiers):
            for column in tier:
                barred.setdefault(column, set()).update(*self.tiers[at + 1 :])
        return barred


def read_tiers(tiers: Any, exposure: Name, outcome: Name) -> tuple[tuple, tuple, tuple]:
    """The tiers, the columns in those before the exposure's, and the covariates in those after it."""
    if tiers is None:
        return (), (), ()
    if isinstance(tiers, str) or not isinstance(tiers, Iterable):
        raise DataError(f"tiers must be lists of columns, the earliest first, not {tiers!r}.")
    own = columns_of(outcome)[-1]  # one name stands for a time to an event
    tiers = tuple(
        as_names(own if name in (outcome, *timed(outcome)) else name for name in as_names(tier)) for tier in tiers
    )
    listed = [name for tier in tiers for name in tier]
    if repeated := [name for name in dict.fromkeys(listed) if listed.count(name) > 1]:
        raise DataError(f"{show(repeated)} is in more than one of the tiers. Keep it in one.")
    if tiers and exposure not in listed:
        raise DataError(f"The tiers do not hold the exposure {exposure!r}. Add it, to show which columns precede it.")
    at = next((at for at, tier in enumerate(tiers) if exposure in tier), 0)
    earlier, later = (tuple(name for tier in some for name in tier) for some in (tiers[:at], tiers[at + 1 :]))
    if own in earlier:
        raise DataError(f"The tiers put the outcome {outcome!r} before the exposure. List the earliest tier first.")
    return tiers, earlier, tuple(name for name in later if name != own)
