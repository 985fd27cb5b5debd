"""A trial's baseline table as it is typed, checked and pooled over the arms."""

from collections.abc import Hashable
from typing import Any, NamedTuple

from adjplug.data import Name
from adjplug.errors import DataError
from adjplug.methods.fas.printed import as_mapping, as_number, respelt


class MeanAndSD(NamedTuple):
    """A covariate's row of a baseline table."""

    mean: float
    sd: float | None = None


Reported = dict[Hashable, float] | MeanAndSD


def check_baseline(given: Any, sizes: dict[Hashable, int | None], total: int | None) -> dict[Name, Reported]:
    table = {} if given is None else as_mapping(given, "The marginals", "{column: {level: count}}")
    return {column: check_marginal(column, row) for column, row in table.items()}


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
