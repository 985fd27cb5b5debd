"""A trial's baseline table as it is laid out, with its arms pooled."""

import re
from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from adjplug.data import Name, show
from adjplug.data.labels import loosely
from adjplug.errors import DataError
from adjplug.methods.fas.trials.cells import (
    ROUNDING,
    CountOrMean,
    MeanAndSD,
    Portion,
    Quantiles,
    Reported,
    check_entry,
    is_share_of,
    read_portion,
)
from adjplug.methods.fas.trials.printed import NUMBER, as_mapping, figures, is_blank

TOTALS = ("total", "overall", "all")
P_VALUES = ("p", "p value", "p-value", "p.value", "p_value")
Sizes = Mapping[Hashable, int | None]


class Columns(dict):
    """One covariate's entries under the headings of a frame's columns, which are never its levels."""


def check_baseline(given: Any, sizes: Sizes, total: int | None) -> dict[Name, Reported]:
    """`sizes` has every arm, with None where its size is unknown."""
    if isinstance(given, pd.DataFrame):
        given = unfold(given, sizes)
    table = {} if given is None else as_mapping(given, "The marginals", "{column: {level: count}}")
    return {column: check_marginal(column, entry, sizes, total) for column, entry in table.items()}


def heading(label: Hashable, arms: Sizes) -> Hashable | None:
    """The arm, or the word for all arms or for a test, that heads a column such as "Drug (n = 203)"."""
    if label in arms:
        return label
    known = {word: word for word in (*TOTALS, *P_VALUES)} | {loosely(arm): arm for arm in arms}
    bare = re.sub(r"(?i)[\s,]*[(\[]?\bn\s*=\s*[\d,\s]+[)\]]?\s*$", "", str(label))
    return known.get(loosely(label), known.get(loosely(bare)))


def by_heading(entry: Mapping, arms: Sizes) -> dict[Hashable, Any] | None:
    """The entries of every arm or of the total, if those are what the keys name."""
    found = {heading(label, arms): cell for label, cell in entry.items()}
    if None in found or len(found) < len(entry):
        return None
    if totals := [word for word in TOTALS if word in found and word not in arms and not is_blank(found[word])]:
        return {None: found[totals[0]]}
    return {arm: found[arm] for arm in arms} if found.keys() >= arms.keys() else None


def unfold(frame: pd.DataFrame, arms: Sizes) -> Mapping:
    """A frame with a column per arm, and a row per covariate or per covariate and level, as nested mappings."""
    headed = [heading(label, arms) is not None for label in frame.columns]
    labels = headed.index(True) if any(headed) else 0
    is_numbered = frame.index.nlevels == 1 and frame.index.dtype.kind == "i"
    if labels in (1, 2) and frame.columns.is_unique and all(headed[labels:]):
        frame = frame.set_index(list(frame.columns[:labels]), append=not is_numbered)
    elif is_numbered and frame.shape[1] and all(isinstance(name, str) for name in frame.iloc[:, 0]) and not any(headed):
        frame = frame.set_index(frame.columns[0])
    if frame.index.nlevels != 2 or not frame.columns.is_unique:
        is_text = frame.shape[1] == 1 and all(isinstance(c, str) and not figures(NUMBER, c) for c in frame.iloc[:, 0])
        return as_mapping(frame.iloc[:, 0] if is_text else frame, "The marginals", "")
    table: dict[Name, Columns] = {}
    column = None
    for (name, level), *cells in frame.itertuples(name=None):
        column = column if is_blank(name) else name  # a table names a covariate on its first row only
        filled = {
            label: cell
            for label, cell in zip(frame.columns, cells, strict=True)
            if heading(label, arms) not in P_VALUES
        }
        if all(map(is_blank, filled.values())):
            continue
        for label, cell in filled.items():
            levels = table.setdefault(column, Columns()).setdefault(label, {})
            key = None if is_blank(level) else level
            if key in levels or (levels and None in (key, *levels)):
                raise DataError(f"The marginals of {column!r} repeat a row. Give one row, or one for each level.")
            levels[key] = cell
    return {
        name: Columns({label: cells.get(None, cells) for label, cells in row.items()}) for name, row in table.items()
    }


def check_marginal(column: Name, entry: Any, sizes: Sizes, total: int | None) -> Reported:
    if isinstance(entry, pd.DataFrame):
        entry = Columns(as_mapping(entry.T, f"The marginals of {column!r}", ""))
    elif isinstance(entry, pd.Series):
        entry = as_mapping(entry, f"The marginals of {column!r}", "")
    arms = split_by_arm(column, entry, sizes, total) if isinstance(entry, Mapping) and entry else None
    if arms is None or None in arms:
        return check_entry(column, entry if arms is None else arms[None], total)
    entries = [check_entry(column, cell, sizes[arm]) for arm, cell in arms.items()]
    return entries[0] if len(entries) == 1 else pool(column, entries, list(sizes.values()))


def split_by_arm(column: Name, entry: Mapping, sizes: Sizes, total: int | None) -> dict[Hashable, Any] | None:
    """Each arm's entry, or the total's under None; or None if the entry is not laid out by arm."""
    found = by_heading(entry, sizes)
    if isinstance(entry, Columns) and len(entry) == 1:
        return found or {None: next(iter(entry.values()))}
    if found is not None:
        return found if isinstance(entry, Columns) or not are_levels(column, found, sizes, total) else None
    if not all(isinstance(cell, Mapping) for cell in entry.values()):
        return None
    headings = dict.fromkeys(label for cell in entry.values() for label in cell)
    turned = {label: {key: cell[label] for key, cell in entry.items() if label in cell} for label in headings}
    if (found := by_heading(turned, sizes)) is None:
        raise DataError(
            f"The marginals of {column!r} are split by {show(list(entry))}, but the trial's arms are "
            f"{show(list(sizes))}. Give an entry for each arm under those labels, or one for all together."
        )
    return found


def are_levels(column: Name, cells: Mapping, sizes: Sizes, total: int | None) -> bool:
    """Whether keys that name the arms are the covariate's own levels, as 0 and 1 may well be."""
    if all(np.isscalar(cell) and (not isinstance(cell, str) or figures(NUMBER, cell)) for cell in cells.values()):
        return True
    if not all(isinstance(loosely(arm), float) or loosely(arm) in ("yes", "no") for arm in cells):
        return False
    if not all(isinstance(cell, str) for cell in cells.values()):
        return all(np.isscalar(cell) for cell in cells.values())
    counted = {arm: figures(rf"{NUMBER} ?\({NUMBER} ?%?\)", cell) for arm, cell in cells.items()}
    for of_all, wholes in ((True, dict.fromkeys(sizes, total)), (False, sizes)):
        if all(pair and (n := wholes[arm]) and is_share_of(pair[0], pair[1], n) for arm, pair in counted.items()):
            return of_all
    shares = [read_portion(column, cell, None) for cell in cells.values()]
    if None not in shares and abs(sum(filter(None, shares)) - 1) <= ROUNDING:
        raise DataError(
            f"In the marginals of {column!r}, {show(list(cells))} could be its levels or the trial's arms. For levels, "
            'give plain numbers: {0: 0.55, 1: 0.45}. For arms, name the level too: {0: {1: "55%"}, 1: {1: "45%"}}.'
        )
    return False


def pool(column: Name, entries: Sequence[Any], sizes: Sequence[int | None]) -> Reported:
    """The arms together. Arms of unknown size count equally."""
    people = None if None in sizes else np.array(sizes, float)
    weights = np.full(len(sizes), 1 / len(sizes)) if people is None else people / people.sum()
    kinds = {type(entry) for entry in entries} - {CountOrMean}
    if not kinds:
        portions, moments = zip(*entries, strict=True)
        return CountOrMean(Portion(float(weights @ np.ravel(portions))), pool_moments(moments, weights, people))
    if kinds == {Portion}:
        return Portion(float(weights @ [getattr(entry, "portion", entry).share for entry in entries]))
    if kinds == {MeanAndSD}:
        return pool_moments([getattr(entry, "moments", entry) for entry in entries], weights, people)
    if all(isinstance(entry, dict) for entry in entries):
        return pool_levels(column, entries, weights, people)
    if kinds == {Quantiles} and len({tuple(part is None for part in entry) for entry in entries}) == 1:
        # Randomized arms have one distribution, so their quantiles' average estimates its quantile.
        lows, *middle, highs, steps = zip(*entries, strict=True)
        q1, median, q3 = (None if None in arms else float(weights @ arms) for arms in middle)
        low, high = None if None in lows else min(lows), None if None in highs else max(highs)
        return Quantiles(low, q1, median, q3, high, max(steps))
    raise DataError(f"The arms give the marginals of {column!r} in different forms. Give them all in one.")


def pool_moments(arms: Sequence[MeanAndSD], weights: np.ndarray, people: np.ndarray | None) -> MeanAndSD:
    means = np.array([arm.mean for arm in arms])
    mean = float(weights @ means)
    if any(arm.sd is None for arm in arms):
        return MeanAndSD(mean)
    within, between = np.array([arm.sd for arm in arms]) ** 2, (means - mean) ** 2
    if people is None:
        return MeanAndSD(mean, float(np.sqrt(weights @ (within + between))))
    return MeanAndSD(mean, float(np.sqrt(((people - 1) @ within + people @ between) / (people.sum() - 1))))


def pool_levels(
    column: Name, arms: Sequence[dict], weights: np.ndarray, people: np.ndarray | None
) -> dict[Hashable, float]:
    levels = list(dict.fromkeys(level for arm in arms for level in arm))
    amounts = np.array([[arm.get(level, 0) for level in levels] for arm in arms])
    totals = amounts.sum(1)
    are_whole = (amounts == amounts.round()).all()
    are_counts = are_whole and people is not None and (totals == people).all()
    are_percentages = not are_counts and (abs(totals / 100 - 1) <= ROUNDING).all()
    if are_whole and not are_percentages and (totals > 1).any():
        return dict(zip(levels, amounts.sum(0).tolist(), strict=True))
    shares = amounts / (100 if are_percentages else 1)
    is_partial = (shares.sum(1) < 1 - ROUNDING) & [len(arm) < len(levels) for arm in arms]
    if (shares.sum(1) > 1 + ROUNDING).any() or is_partial.any():
        raise DataError(
            f"The arms' marginals of {column!r} do not go together. Give each arm the same levels, and give all as "
            'counts, as shares, or as text such as "45%".'
        )
    return dict(zip(levels, (weights @ shares).tolist(), strict=True))
