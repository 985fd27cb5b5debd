"""Values to and from R, in a form that reticulate and rpy2 both carry unharmed.

Only scalars, arrays of numbers, bytes, lists and dicts cross. Anything richer is a dict with a `tag`.
r_bridge/R/values.R is the other half.
"""

from collections.abc import Iterable, Mapping
from dataclasses import is_dataclass
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from adjplug.data.survival import Survival
from adjplug.r.format_1 import migrate
from adjplug.r.storage import loads


def decode(value: Any) -> Any:
    if isinstance(value, float) and value.is_integer():
        return int(value)  # R users write 100 for 100L
    if isinstance(value, list):
        return [decode(item) for item in value]
    if not isinstance(value, dict):
        return value
    match value["tag"]:
        case "object":
            return migrate(value["bytes"])
        case "stored":
            return loads(value["text"])
        case "survival":
            return Survival(**decode(value["options"]))
        case "named":
            keys = (tuple(key) if isinstance(key, list) else key for key in decode(value["names"]))
            return dict(zip(keys, decode(value["values"]), strict=True))
        case "frame":
            frame = pd.DataFrame(dict(enumerate(map(decode, value["columns"]))), copy=False)
            return frame.set_axis(value["names"], axis="columns")
        case "factor":
            return pd.Categorical.from_codes(value["codes"], value["levels"], ordered=value["ordered"])
        case "text":
            return pd.Series(np.array([*value["levels"], None], object)[value["codes"]], dtype=object)
        case "time":
            return _times(value["seconds"])
    raise ValueError(
        f"R sent a {value['tag']!r}, which this version cannot read. Run adjplug::install_adjplug() again."
    )


def _times(seconds: np.ndarray) -> np.ndarray:
    """Microseconds reach past the year 9999. No type of date holds Inf, so such a column comes as days."""
    if (np.abs(seconds) > np.iinfo(np.int64).max / 1e6).any():
        return seconds / 86_400
    return np.round(seconds * 1e6).astype("datetime64[us]")


def encode(value: Any) -> Any:
    if isinstance(value, str):
        return str(value)  # an enum's text
    if isinstance(value, pd.DataFrame):
        labelled = not isinstance(value.index, pd.RangeIndex)
        columns = _tagged("list", [_column(column) for _, column in value.items()], value.columns)
        return {"tag": "frame", "columns": columns, "rows": _vector(map(label, value.index)) if labelled else None}
    if is_dataclass(value):
        value = vars(value)
    if isinstance(value, tuple) and hasattr(value, "_asdict"):
        value = value._asdict()
    if isinstance(value, Mapping | pd.Series):
        return _vector((item for _, item in value.items()), value.keys())
    if isinstance(value, tuple | list):
        return _vector(value)
    return _scalar(value)


def _column(column: pd.Series) -> dict[str, Any]:
    if column.dtype.kind in "fiub":
        mode = "logical" if column.dtype.kind == "b" else "double"
        return {"tag": "numbers", "mode": mode, "values": np.array(column.to_numpy(float, na_value=np.nan))}
    return _vector(column)


def _vector(items: Iterable[Any], names: Iterable[Any] | None = None) -> dict[str, Any]:
    """An atomic vector where the items are of one kind, missing ones aside, and a list otherwise."""
    values = [encode(item) for item in items]
    kinds = {type(value) for value in values if value is not None} or {str}
    tag = {str: "character", float: "double", bool: "logical"}.get(kinds.pop(), "list")
    return _tagged("list" if kinds else tag, values, names)


def _tagged(tag: str, values: list[Any], names: Iterable[Any] | None) -> dict[str, Any]:
    return {"tag": tag, "values": values, "names": None if names is None else [label(name) for name in names]}


def label(name: Any) -> str:
    if isinstance(name, tuple):  # (arm, level), written as the ranking writes it
        return " | ".join(map(label, reversed(name)))
    return str(name).upper() if isinstance(name, bool | np.bool_) else str(name)


def _scalar(value: Any) -> Any:
    if isinstance(value, bytearray):
        return value
    if pd.isna(value):
        return None
    if isinstance(value, bool | np.bool_):
        return bool(value)
    return float(value) if isinstance(value, Real) else str(value)
