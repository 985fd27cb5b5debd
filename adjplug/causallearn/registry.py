"""Our tests of independence as causal-learn's."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
from causallearn.utils.cit import NO_SPECIFIED_PARAMETERS_MSG, CIT_Base, register_ci_test

from adjplug.data import Sampling, Table
from adjplug.data.columns import UnusableColumnError
from adjplug.data.door import read_column
from adjplug.independence import named_test

PREFIX = "adjplug_"


class AutoCIT(CIT_Base):
    """A test without power gives p = 0, so that a search never removes an edge for lack of data."""

    name = "auto"

    def __init__(self, data: np.ndarray, **options: Any) -> None:
        super().__init__(data, **options)
        self.check_cache_method_consistent(PREFIX + self.name, NO_SPECIFIED_PARAMETERS_MSG)
        columns = {}
        for number, values in pd.DataFrame(data, copy=False).items():
            with suppress(UnusableColumnError):  # a constant or an identifier is tied to nothing
                columns[number] = read_column(number, values, Sampling.plain(len(data)))
        self.places = {number: place for place, number in enumerate(columns)}
        if len(columns) > 1:
            first, second, *_ = columns  # a table needs a pair, which the tests do not read
            self.test = named_test(self.name, Table(columns, first, second, Sampling.plain(len(data))))

    def __call__(self, X: int, Y: int, condition_set: Iterable[int] | None = None) -> float:
        (a,), (b,), given, key = self.get_formatted_XYZ_and_cachekey(X, Y, condition_set)
        if a not in self.places or b not in self.places:
            return 1.0
        if key not in self.pvalue_cache:
            found = self.test([self.places[a]], self.places[b], [self.places[i] for i in given if i in self.places])
            self.pvalue_cache[key] = float(np.nan_to_num(found.p[0]))
        return self.pvalue_cache[key]


class LinearCIT(AutoCIT):
    name = "linear"


class GCIT(AutoCIT):
    name = "g"


def register_tests() -> None:
    """Let `pc`, `fci` and `CIT` take "adjplug_auto", "adjplug_linear" and "adjplug_g". No built-in name is replaced.

    Examples
    --------
    >>> from adjplug import simulate
    >>> data = simulate.linear_gaussian(simulate.ten_node_graph(), 5_000, rng=0)
    >>> x, y, z1 = map(list(data).index, ["X", "Y", "Z1"])
    >>> from causallearn.utils.cit import CIT
    >>> register_tests()
    >>> bool(CIT(data.to_numpy(), "adjplug_auto")(x, y) < 0.001)
    True
    """
    for test in (AutoCIT, LinearCIT, GCIT):
        register_ci_test(PREFIX + test.name, test)
