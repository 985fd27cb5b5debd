"""How the rows were drawn, as the user names it, and the `Sampling` that those columns give."""

from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np
import pandas as pd

from adjplug.data.names import Name, suggestion
from adjplug.data.sampling import Sampling
from adjplug.errors import DataError

FEWEST_UNITS = 5  # one for each fold


@dataclass(frozen=True)
class StudyDesign:
    """Column names. None leaves the door to look for signs of a design, and False says that there is none."""

    cluster: Name = False
    survey_weights: Name = False
    strata: Name = False
    sampling_units: Name = False

    def __post_init__(self) -> None:
        for option, name in self.named.items():
            if name is True or not pd.api.types.is_hashable(name):
                raise DataError(f"{option}= must be the name of one column, not a {type(name).__name__}.")

    @classmethod
    def taken_from(cls, options: dict[str, Any]) -> Self:
        """Removes the design's options from those of a call."""
        return cls(**{one.name: options.pop(one.name, False) for one in fields(cls)})

    @property
    def named(self) -> dict[str, Name]:
        """The options that name a column."""
        return {option: name for option, name in vars(self).items() if name is not None and name is not False}

    @property
    def identifiers(self) -> list[Name]:
        return [name for option, name in self.named.items() if option in ("cluster", "sampling_units")]

    @property
    def unit(self) -> tuple[Name, ...]:
        """The columns that together tell a row's unit of sampling."""
        named = self.named
        options = ("strata", "sampling_units") if "sampling_units" in named else ("cluster",)
        return tuple(named[option] for option in options if option in named)

    def check(self, frame: pd.DataFrame, exposure: Name, outcome: Name) -> None:
        for option, name in self.named.items():
            if name not in frame.columns:
                raise DataError(f"The {option} column {name!r} is not in the data. {suggestion(name, frame.columns)}")
            if name in (exposure, *getattr(outcome, "columns", [outcome])) and option != "strata":
                raise DataError(f"{name!r} is the exposure or the outcome, so it cannot be {option}=. Name another.")

    def sampling(self, series: dict[Name, pd.Series], counted: Sampling) -> Sampling:
        """The frequency counts, with this design."""
        if not (named := self.named) and not counted.drawn_from:
            return counted
        codes = {option: labels(option, series[name]) for option, name in named.items() if option != "survey_weights"}
        strata, units = codes.get("strata"), codes.get("sampling_units", codes.get("cluster"))
        if "sampling_units" in codes and strata is not None:  # surveys number their units afresh in each stratum
            units = pd.factorize(strata.astype(np.int64) * len(strata) + codes["sampling_units"], sort=True)[0].astype(
                np.int32
            )
        for option, outer in [("sampling_units", units), ("strata", strata)] if "cluster" in codes else ():
            if option in codes and not is_nested(codes["cluster"], outer):
                raise DataError(
                    f"Some clusters of {self.cluster!r} lie in several {option} of {named[option]!r}. "
                    "Give each cluster a label of its own, or leave one of the two options out."
                )
        expansion = relative_weights(series[self.survey_weights], counted) if "survey_weights" in named else None
        sampling = Sampling.drawn(counted, expansion, units, strata)
        if units is not None and (count := sampling.unit_count()) < FEWEST_UNITS:
            raise DataError(
                f"{self.identifiers[-1]!r} has {count} clusters, and an interval takes {FEWEST_UNITS}. For the effect "
                "in these few alone, declare the column in pretreatment= instead."
            )
        return sampling if expansion is None or expansion.all() else sampling.within(expansion > 0)

    def counted(self, sampling: Sampling) -> str:
        """What an interval counts, as a sentence. Empty without a design."""
        named, parts = self.named, []
        if self.identifiers:
            kind = "sampling units" if "sampling_units" in named else "clusters"
            parts.append(f"are counted as {sampling.unit_count():,} {kind} of {self.identifiers[-1]}")
        if sampling.strata is not None:
            parts.append(f"lie in {np.count_nonzero(np.bincount(sampling.strata)):,} strata of {self.strata}")
        if "survey_weights" in named:
            parts.append(
                f"stand for a population by the weights in {self.survey_weights}, "
                f"which leave them the precision of about {sampling.effective_size():,.0f}"
            )
        sentences = [f"The rows {', and '.join(parts)}."] if parts else []
        if sampling.drawn_from:
            kept = "clusters with rare arms and events" if self.identifiers else "rare arms and events"
            sentences.insert(
                0,
                f"This rests on a weighted sample of {sampling.size():,} of the table's {sampling.drawn_from:,.0f} "
                f"rows, which keeps the {kept}. Only the sample counts towards its precision.",
            )
        return " ".join(sentences)


def labels(option: str, series: pd.Series) -> np.ndarray:
    """Codes that do not depend on the order of the rows."""
    try:
        codes, values = pd.factorize(series, sort=True)
    except TypeError:
        codes, values = pd.factorize(series.map(str, na_action="ignore"), sort=True)
    lacking = np.isin(codes, [-1, *(np.flatnonzero(values == "") if values.dtype.kind == "O" else ())])
    if lacking.any() and option != "cluster":
        raise DataError(
            f"The {option} column {series.name!r} is missing in {lacking.sum():,} rows. Fill it in, or drop those rows."
        )
    # Rows of unknown cluster may belong together, so they count as one.
    codes = pd.factorize(np.where(lacking, -1, codes), sort=True)[0] if lacking.any() else codes
    return codes.astype(np.int32)


def is_nested(inner: np.ndarray, outer: Any) -> bool:
    """Whether rows that share a code of `inner` share their value of `outer`."""
    home = np.empty(inner.max() + 1, outer.dtype)
    home[inner] = outer
    return bool((home[inner] == outer).all())


def relative_weights(series: pd.Series, counted: Sampling) -> np.ndarray:
    """With a mean of one, so that their scale cannot matter."""
    weights = pd.to_numeric(series, errors="coerce").to_numpy(float, na_value=np.nan)
    if (faulty := ~np.isfinite(weights) | (weights < 0)).any() or not weights.any():
        raise DataError(
            f"The survey weights in {series.name!r} must be numbers from 0 up, none missing and not all 0, but row "
            f"{series.index[faulty.argmax()]} holds {series.iloc[faulty.argmax()]}. Mend or drop such rows."
        )
    weights = weights / weights.max()
    return weights * (counted.size(weights > 0) / (counted.counts @ weights))
