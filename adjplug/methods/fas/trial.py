"""What a trial's paper prints: its results by arm, and its baseline table."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from math import isfinite
from typing import Any, NamedTuple, Self

import pandas as pd

from adjplug.data import Name
from adjplug.errors import DataError

PANDAS_NAMES = {"std": "sd", "count": "n", "size": "n"}


class MeanAndSD(NamedTuple):
    """A covariate's row of a baseline table."""

    mean: float
    sd: float | None = None


class ArmMean(NamedTuple):
    """An arm's continuous outcome."""

    mean: float
    sd: float
    n: int


@dataclass(frozen=True, init=False)
class Trial:
    """A randomized trial's published results.

    Parameters
    ----------
    counts : mapping or DataFrame
        Each arm's participants per outcome level. A frame has a row per arm.
    marginals : mapping, optional
        The participants at baseline, all arms together. Each covariate has one of:

        - counts or shares per level, where 0 marks an exclusion criterion: `{"no": 420, "yes": 0}`;
        - counts or shares per range, the low end included: `{(20, 40): 0.4, (40, 80): 0.6}`;
        - a mean and a standard deviation: `(44.1, 16.1)` or `{"mean": 44.1, "sd": 16.1}`.

    Examples
    --------
    >>> Trial({"drug": {"yes": 19, "no": 184}, "placebo": {"yes": 10, "no": 207}}, marginals={"age": (44, 16)}).sizes
    {'drug': 203, 'placebo': 217}
    """

    counts: dict[Hashable, dict[Hashable, int]]  # empty for a continuous outcome
    means: dict[Hashable, ArmMean]  # empty for a categorical outcome
    marginals: dict[Name, dict[Hashable, float] | MeanAndSD]

    def __init__(self, counts: Any, *, marginals: Any = None) -> None:
        arms = as_mapping(counts, "The trial's counts", "{arm: {outcome level: participants}}")
        self._fill({arm: check_counts(arm, row) for arm, row in arms.items()}, {}, marginals)

    @classmethod
    def from_means(cls, arms: Any, *, marginals: Any = None) -> Self:
        """A trial with a continuous outcome.

        Parameters
        ----------
        arms : mapping or DataFrame
            Each arm's mean, standard deviation and participants.
        marginals : mapping, optional
            As in `Trial`.

        Examples
        --------
        >>> Trial.from_means({"drug": (5.1, 2.0, 150), "placebo": (4.2, 2.1, 148)}).sizes
        {'drug': 150, 'placebo': 148}
        """
        trial = cls.restore()
        arms = as_mapping(arms, "The trial's means", "{arm: (mean, sd, participants)}")
        trial._fill({}, {arm: check_mean(arm, row) for arm, row in arms.items()}, marginals)
        return trial

    @classmethod
    def restore(cls, **fields: Any) -> Self:
        """From the fields of a trial that was checked before."""
        trial = object.__new__(cls)
        vars(trial).update(fields)
        return trial

    def _fill(self, counts: dict, means: dict, marginals: Any) -> None:
        if not counts and not means:
            raise DataError("The trial has no arms. Give the results of at least one.")
        table = {} if marginals is None else as_mapping(marginals, "The marginals", "{column: {level: count}}")
        vars(self).update(counts=counts, means=means, marginals={c: check_marginal(c, row) for c, row in table.items()})

    @property
    def sizes(self) -> dict[Hashable, int]:
        """The participants in each arm."""
        return {arm: sum(row.values()) for arm, row in self.counts.items()} or {a: m.n for a, m in self.means.items()}


def as_mapping(given: Any, what: str, shape: str) -> Mapping:
    if isinstance(given, pd.DataFrame | pd.Series):
        if not all(axis.is_unique for axis in given.axes):
            raise DataError(f"{what} repeat a label. Give each label once.")
        return given.to_dict("index") if isinstance(given, pd.DataFrame) else given.to_dict()
    if not isinstance(given, Mapping):
        raise DataError(f"{what} must look like {shape}, not like {given!r}.")
    return given


def as_number(given: Any, what: str, *, signed: bool = False) -> float:
    try:
        number = float(given)
    except (TypeError, ValueError):
        raise DataError(f"{what} is {given!r}. Give a plain number.") from None
    if not isfinite(number):
        raise DataError(f"{what} is {given!r}. Give a finite number.")
    if number < 0 and not signed:
        raise DataError(f"{what} is negative ({given!r}). Give a number that is zero or more.")
    return number


def as_count(given: Any, what: str) -> int:
    number = as_number(given, what)
    if abs(number - round(number)) > 1e-6:
        raise DataError(
            f"{what} is {given!r}, which looks like a share or a percentage. Give whole numbers of participants: "
            "multiply each share by the arm's size and round."
        )
    return round(number)


def check_counts(arm: Hashable, row: Any) -> dict[Hashable, int]:
    levels = as_mapping(row, f"The counts of arm {arm!r}", "{outcome level: participants} (or use Trial.from_means)")
    counts = {level: as_count(n, f"The trial's count for arm {arm!r} and {level!r}") for level, n in levels.items()}
    if not any(counts.values()):
        raise DataError(f"The trial's arm {arm!r} has no participants. Give its counts, or leave it out.")
    return counts


def respelt(row: Mapping) -> dict:
    return {PANDAS_NAMES.get(key, key): value for key, value in row.items()}


def check_mean(arm: Hashable, row: Any) -> ArmMean:
    try:
        mean, sd, n = ArmMean(**respelt(row)) if isinstance(row, Mapping) else ArmMean(*row)
    except TypeError:
        raise DataError(f"Arm {arm!r} must be given as (mean, sd, n), not as {row!r}.") from None
    checked = ArmMean(
        as_number(mean, f"The mean of arm {arm!r}", signed=True),
        as_number(sd, f"The standard deviation of arm {arm!r}"),
        as_count(n, f"The size of arm {arm!r}"),
    )
    if checked.sd == 0 or checked.n < 2:
        raise DataError(f"Arm {arm!r} needs a standard deviation above 0 and at least 2 participants.")
    return checked


def check_marginal(column: Name, row: Any) -> dict[Hashable, float] | MeanAndSD:
    what = f"The marginals of {column!r}"
    if isinstance(row, tuple | list) and len(row) == 2:
        row = dict(zip(MeanAndSD._fields, row, strict=True))
    row = as_mapping(row, what, "{level: count or share} or (mean, sd)")
    if "mean" in row and set(respelt(row)) <= set(MeanAndSD._fields):
        sd = respelt(row).get("sd")
        sd = None if sd is None else as_number(sd, f"The standard deviation of {column!r}")
        return MeanAndSD(as_number(row["mean"], f"The mean of {column!r}", signed=True), sd)
    amounts = {level: as_number(n, f"The marginal of {column!r} at {level!r}") for level, n in row.items()}
    if not amounts:
        raise DataError(f"{what} are empty. Give a count or a share per level.")
    return amounts
