"""P(Y | do(X), Z) for people described by their covariates."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from adjplug.data import Basis, Name, suggestion
from adjplug.data.columns import as_numbers
from adjplug.data.labels import match_all
from adjplug.errors import DataError

Conditional = Callable[[Mapping[Name, np.ndarray], int], np.ndarray]


@dataclass(frozen=True, eq=False)
class Personal:
    """Within a stratum of a valid set, seeing the exposure is as good as setting it."""

    conditional: Conditional
    bases: Mapping[Name, Basis]

    def __call__(self, people: pd.DataFrame) -> np.ndarray:
        """(person, arm, level), with NaN for a person who lacks a value."""
        for name in self.bases.keys() - set(people.columns):
            raise DataError(f"The prediction needs column {name!r}. {suggestion(name, people.columns)}")
        known = people[list(self.bases)].notna().all(axis=1).to_numpy()
        values = {name: self.encode(name, people[name][known]) for name in self.bases}
        found = self.conditional(values, int(known.sum()))
        predictions = np.full((len(people), *found.shape[1:]), np.nan)
        predictions[known] = found
        return predictions

    def encode(self, name: Name, series: pd.Series) -> np.ndarray:
        if (levels := self.bases[name].levels) is not None:
            codes, labels = pd.factorize(series)
            return np.array(match_all(labels.tolist(), levels, name, "The values to predict for"), int)[codes]
        if self.bases[name].converted:
            series = as_numbers(series)
        numbers = pd.to_numeric(series, errors="coerce").to_numpy(float, na_value=np.nan)
        if series.dtype.kind in "mM" or not np.isfinite(numbers).all():
            raise DataError(f"To predict from column {name!r}, give it as finite numbers, both here and to fas().")
        return numbers
