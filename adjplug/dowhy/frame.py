"""A private frame for DoWhy's estimators: the columns in use, typed as adjplug read them when it chose the set."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from adjplug.data import Column, Name, Table, listing
from adjplug.data.labels import are_numbers
from adjplug.data.outcome import Outcome
from adjplug.data.survival import Followed, Survival, TimeOf, unfolded
from adjplug.effects.arms import Arms, Dose, doses, read_arms
from adjplug.effects.gaps import LEAST_CHANCE, complete_rows, fit_chance, with_gaps, without_gaps
from adjplug.effects.overlap import beyond
from adjplug.errors import DataError, NotIdentifiedError

# Our own columns, which are there only where needed. A frame with any design has STRATUM.
OWN_COLUMNS = ROW_WEIGHT, IN_TARGET, UNIT, STRATUM, ENDING = tuple(
    f"adjplug_{word}" for word in ("weight", "target", "unit", "stratum", "ending")
)
SCRATCH_COLUMNS = frozenset(  # what DoWhy's estimators write into the frame they are given
    ["propensity_score", "strata", "dbar", "d_y", "dbar_y"]
    + [f"{units}ips{kind}_weight" for units in ("", "t", "c") for kind in ("", "_normalized", "_stabilized")]
)
REFUTERS_COLUMNS = {"placebo", "w_random", "dummy_outcome", "simulated", "bins"}
RESERVED_NAMES = SCRATCH_COLUMNS | REFUTERS_COLUMNS | set(OWN_COLUMNS)
MOST_EXPANDED_ROWS = 20_000_000


class FollowUp(NamedTuple):
    """For a time to an event. The frame's outcome is then the time, and ENDING says how it ended."""

    horizon: float
    suspects: tuple[str, ...]  # the columns that may explain censoring


@dataclass(frozen=True)
class Prepared:
    frame: pd.DataFrame
    labels: dict[Name, str]  # the caller's column names -> the frame's
    arms: tuple[Any, Any]  # the control and treatment values, as the frame codes them
    contrast: tuple[Table, Outcome, Arms | Dose]  # what is compared, in the rows as the method read them
    follow_up: FollowUp | None


def prepare(table: Table, covariates: tuple, groups: tuple, control: Any, treated: Any, units: Any) -> Prepared:
    """Complete rows, repeated by their counts and weighted to stand for the rest, with numbers for the pair.

    A category with two levels becomes 0 and 1, unless it is among the `groups` whose labels a result will show.
    """
    names = [name for name in covariates if name in table.columns]  # a constant is not
    exposure, suspects = table.exposure, other_suspects(table, names)
    timed = table.outcome if isinstance(table.outcome, Survival) else None
    whole = with_censored(table, names) if timed else complete_rows(table, names)
    column = whole.columns[table.outcome]
    compared = read_contrast(whole, control, treated)
    outcome = Outcome(table.outcome) if are_numbers(column.levels or ()) else Outcome.read(table.outcome, column)
    if isinstance(compared, Arms):
        rows = in_two_arms(whole, names, compared, for_all=not (isinstance(units, str) and units in ("att", "atc")))
        treatment, arms = (rows[exposure] == compared.arm).astype(int), (0, 1)
    else:
        rows, treatment, arms = whole, doses(whole.columns[exposure]), (control, treated)
    if len(np.unique(treatment)) < 2:
        raise DataError(
            f"{exposure!r} does not vary in the rows that have all of {listing(rows.names)}. Fill in their gaps."
        )
    if rows.size > max(MOST_EXPANDED_ROWS, table.length):
        raise DataError(
            f"DoWhy needs a row for each unit, and the weights stand for {rows.size:,}; the limit is "
            f"{MOST_EXPANDED_ROWS:,}. Use result.effect(data), or result.formula() in statsmodels with freq_weights."
        )
    values = {
        exposure: treatment,
        table.outcome: rows[TimeOf(timed)] if timed else outcome.values(rows.columns[table.outcome]),
    }
    values |= {name: covariate_values(rows.columns[name], keep_labels=name in groups) for name in [*names, *suspects]}
    labels, counts = safe_labels(values), rows.sampling.counts
    columns = {labels[name]: one for name, one in values.items()}
    if np.ptp(weights := rows.sampling.weights / np.maximum(counts, 1)) > 1e-9:
        columns[ROW_WEIGHT] = weights
    if (sampling := rows.sampling).has_design:
        columns[STRATUM] = np.zeros(rows.length, np.int8) if sampling.strata is None else sampling.strata
    if sampling.units is not None:
        columns[UNIT] = sampling.units
    if timed:
        columns[ENDING] = rows[timed]
    if callable(units):
        columns[IN_TARGET] = picked(rows, [exposure, *names], units)
    each = np.repeat(np.arange(rows.length), counts.astype(np.int64))
    frame = pd.DataFrame({label: pd.Series(one[each], dtype=one.dtype) for label, one in columns.items()})
    follow_up = FollowUp(timed.horizon, tuple(labels.pop(name) for name in suspects)) if timed else None
    return Prepared(frame, labels, arms, (whole, outcome, compared), follow_up)


def with_censored(table: Table, names: list[Name]) -> Table:
    """The complete rows for a time to an event. A censored row is one of them."""
    rows, needed = unfolded(table), [table.exposure, table.outcome, *names]
    return without_gaps(rows, with_gaps(rows, needed), needed)


def other_suspects(table: Table, names: list[Name]) -> list[Name]:
    """The complete columns outside the set that may explain censoring."""
    suspects = followed.suspects if isinstance(followed := table.columns[table.outcome], Followed) else ()
    return [
        name for name in table.only(suspects or ()).covariates if name not in names and not table.columns[name].has_gaps
    ]


def check_private(frame: pd.DataFrame, needs: Iterable[str]) -> None:
    """A refuter that is called without us hands the estimator the caller's frame."""
    if not set(needs) <= set(frame.columns):
        raise DataError(
            "This estimate rests on weights, clusters or censoring that DoWhy's refuter would drop. "
            "Refute it with adjplug.dowhy.refute_estimate or adjplug.dowhy.CausalModel."
        )


def in_two_arms(rows: Table, names: list[Name], arms: Arms, for_all: bool) -> Table:
    """The rows of the two arms. With `for_all`, they are weighted to stand for those of the other arms too."""
    inside, sampling = np.isin(rows[rows.exposure], arms), rows.sampling
    if inside.all():
        return rows
    if for_all and names:
        columns = rows.columns | {rows.outcome: Column(inside.view(np.int8), (False, True))}
        chance = fit_chance(replace(rows, columns=columns), names, rows.exposure)
        if beyond(-chance, inside, np.ones(rows.length), sampling).too_many:
            raise NotIdentifiedError("Many rows resemble nobody in either arm. Use target_units='att' or 'atc'.")
        sampling = sampling.recounted(sampling.counts, sampling.weights / np.maximum(chance, LEAST_CHANCE))
    return rows.take(inside, sampling.take(inside))


def picked(rows: Table, names: list[Name], units: Any) -> np.ndarray:
    """The rows that a user's function picks. It sees their own names and labels, and no codes of ours."""
    seen = {name: rows.columns[name] for name in names}
    view = {name: one.values if one.levels is None else pd.Index(one.levels)[one.values] for name, one in seen.items()}
    remedy = f"The function in target_units can use {listing(names)}. Name any other column in effect_modifiers."
    try:
        mask = np.asarray(units(pd.DataFrame(view)))
    except (KeyError, AttributeError) as error:
        raise DataError(remedy) from error
    if mask.dtype != bool or mask.shape != (rows.length,) or not mask.any():
        raise DataError("The function in target_units must give True or False for each row, and True for some.")
    return mask


def in_target(frame: pd.DataFrame) -> pd.Series:
    """Stands in for a user's function, on the private frame and on any resample of it."""
    return frame[IN_TARGET]


def weights_of(frame: pd.DataFrame) -> np.ndarray:
    """With a mean of one."""
    return (frame[ROW_WEIGHT] / frame[ROW_WEIGHT].mean()).to_numpy() if ROW_WEIGHT in frame else np.ones(len(frame))


def target_weights(frame: pd.DataFrame, treatment: str, units: Any) -> np.ndarray:
    if callable(units):
        return weights_of(frame) * np.asarray(units(frame))
    return weights_of(frame) * (frame[treatment].to_numpy() == (units == "att") if units in ("att", "atc") else 1)


def repeated(frame: pd.DataFrame, pair: tuple[str, str], copies: int) -> pd.DataFrame:
    """Each row as often as its weight says, for an estimator that takes no weights.

    What rounding takes from a row goes to the next by arm and outcome, so that the errors cancel.
    """
    if ROW_WEIGHT not in frame:
        return frame
    ordered = frame.sort_values(list(pair), kind="stable")
    ends = np.round(np.cumsum(weights_of(ordered)) * copies).astype(np.int64)
    return ordered.iloc[np.repeat(np.arange(len(frame)), np.diff(ends, prepend=0))].drop(columns=ROW_WEIGHT)


def safe_labels(names: Iterable[Name]) -> dict[Name, str]:
    """Text for each name, with underscores added where DoWhy would take the column for one of its own."""
    labels: dict[Name, str] = {}
    for name in names:
        label = str(name)
        while label in RESERVED_NAMES or label in labels.values():
            label += "_"
        labels[name] = label
    return labels


def named_arms(column: Column, control: Any, treated: Any) -> tuple[Any, Any]:
    """`arm` and `reference` as the core takes them. DoWhy's defaults, 0 and 1, can only name categories."""
    are_categories = column.unordered and {0, 1} <= set(column.levels or ())
    return (None, None) if (control, treated) == (0, 1) and not are_categories else (treated, control)


def read_contrast(table: Table, control: Any, treated: Any) -> Arms | Dose:
    column = table.columns[table.exposure]
    return read_arms(table.exposure, column, *named_arms(column, control, treated), "control_value and treatment_value")


def covariate_values(column: Column, keep_labels: bool) -> np.ndarray:
    """DoWhy makes indicators from a column of objects. It does from a pandas category too, but then cannot refute."""
    if column.levels is None:
        return column.values.astype(float)
    if len(column.levels) == 2 and not keep_labels:
        return column.values.astype(int)
    labels = column.levels if are_numbers(column.levels) else [str(level) for level in column.levels]
    return np.array(labels, dtype=object)[column.values]
