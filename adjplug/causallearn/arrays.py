"""causal-learn's arrays as frames whose columns are known by their numbers."""

from collections.abc import Sequence
from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from adjplug.data import StudyDesign, as_pandas, suggestion
from adjplug.data.survival import Survival
from adjplug.errors import DataError

BLOCK_ROWS = 512


class NamedNumber(int):
    """A column's number that reads as its node's name in a sentence. Results hold plain numbers instead."""

    name: str

    def __str__(self) -> str:
        return self.name


def named_number(number: int, names: Sequence[str]) -> NamedNumber:
    named = NamedNumber(number)
    named.name = names[number]
    return named


def number_of(column: Any, names: list[str]) -> int:
    if isinstance(column, str):
        if column not in names:
            raise DataError(f"No node is called {column!r}. {suggestion(column, names)}")
        column = names.index(column)
    if not isinstance(column, Integral) or not 0 <= int(column) < len(names):
        raise DataError(f"{column!r} is not a column. Use a number from 0 to {len(names) - 1}, or a node's name.")
    return named_number(int(column), names)


def outcome_of(outcome: Any, names: list[str]) -> Any:
    if isinstance(outcome, Survival):
        return replace(outcome, time=number_of(outcome.time, names), event=number_of(outcome.event, names))
    return number_of(outcome, names)


def design_by_number(options: dict[str, Any], names: list[str]) -> dict[str, Any]:
    """The options that name one column. False turns one off, and is not column 0."""
    given = {option: options.get(option) for option in ("weights", *vars(StudyDesign()))}
    return options | {
        option: number_of(column, names)
        for option, column in given.items()
        if isinstance(column, str | Integral) and not isinstance(column, bool)
    }


def numbered(data: Any, node_names: Sequence[str] | None) -> tuple[pd.DataFrame, list[str]]:
    """The data with numbers as column names, and the nodes' names: those given, a table's own, or X1, X2, ..."""
    if isinstance(data, np.ndarray | list):
        if np.ndim(data) != 2:
            raise DataError(
                f"The data has the shape {np.shape(data)}. Pass a row per sample and a column per variable."
            )
        frame = pd.DataFrame(column_major(data) if isinstance(data, np.ndarray) else data, copy=False)
        own_names = [f"X{number + 1}" for number in range(frame.shape[1])]
    else:
        frame = as_pandas(data).copy(deep=False)
        own_names = list(frame.columns)
    names = [str(name) for name in (own_names if node_names is None else node_names)]
    if not len(names) == len(set(names)) == frame.shape[1]:
        raise DataError(
            f"The {frame.shape[1]} columns have {len(set(names))} distinct names. Give each its own in node_names."
        )
    frame.columns = pd.Index([named_number(number, names) for number in range(len(names))], dtype=object)
    return frame, names


def column_major(array: np.ndarray) -> np.ndarray:
    """Each column in one piece, as the methods read it. Copying by blocks of rows stays within the CPU's cache."""
    if array.flags.f_contiguous:
        return array
    copy = np.empty_like(array, order="F")
    for start in range(0, len(array), BLOCK_ROWS):
        copy[start : start + BLOCK_ROWS] = array[start : start + BLOCK_ROWS]
    return copy
