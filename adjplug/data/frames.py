"""The user's frame, of whichever library, as a pandas frame and a sampling design."""

from typing import Any

import numpy as np
import pandas as pd

from adjplug.data.names import Name, suggestion
from adjplug.data.sampling import Sampling
from adjplug.errors import DataError


def as_pandas(data: Any) -> pd.DataFrame:
    if isinstance(data, pd.DataFrame):
        return data
    import narwhals

    frame = narwhals.from_native(data, eager_only=True, pass_through=True)
    if not isinstance(frame, narwhals.DataFrame):
        raise DataError(
            f"The data must be a pandas, Polars or Arrow table, not a {type(data).__name__}. "
            "Wrap an array or a dict in pandas.DataFrame, and collect a lazy query first."
        )

    def values(series: Any) -> Any:
        if series.dtype.is_nested():
            return pd.Series([[]] * len(series), dtype=object)  # the door sets containers aside
        if series.dtype in (narwhals.Categorical, narwhals.Enum):  # Arrow would give a null its last level
            return pd.Series(series.to_numpy(), dtype="category").mask(series.is_null().to_numpy())
        return (
            series.cast(narwhals.Float64) if series.dtype in (narwhals.Int128, narwhals.UInt128) else series
        ).to_numpy()

    return pd.DataFrame({name: values(frame[name]) for name in frame.columns}, copy=False)


def split_weights(frame: pd.DataFrame, weights: Any) -> tuple[pd.DataFrame, Sampling]:
    """The frame without its column of counts, and the counts."""
    if weights is None:
        return frame, Sampling.plain(len(frame))
    label = "The weights"
    if np.ndim(weights) == 0:
        if weights not in frame.columns:
            raise DataError(f"The weights column {weights!r} is not in the data. {suggestion(weights, frame.columns)}")
        label = f"The weights in column {weights!r}"
        frame, weights = frame.drop(columns=weights), frame[weights]
    if np.shape(weights) != (len(frame),):
        raise DataError(f"{label} have shape {np.shape(weights)} for {len(frame):,} rows. Give one count per row.")
    counts = pd.to_numeric(pd.Series(np.asarray(weights)), errors="coerce").to_numpy(float, na_value=np.nan)
    if np.isnan(counts).any():
        counts = np.where(frame.isna().all(axis=1), 0, counts)  # a blank row
    check_whole(counts, label)
    return frame, Sampling.counted(counts)


def check_whole(counts: np.ndarray, label: str = "The weights") -> None:
    if not (np.isfinite(counts) & (counts >= 0) & (counts == np.floor(counts))).all():
        raise DataError(
            f"{label} must be frequency counts: how many people share each row, none missing. Survey weights are not "
            "counts: name their column in survey_weights=. Do not round them, which would make the sample seem far "
            "larger than it is."
        )


def weighting(weights: Any) -> Name | bool:
    """What a result keeps of the `weights` option: their column's name, or else whether there were any."""
    return weights if weights is not None and np.ndim(weights) == 0 else weights is not None
