"""An identifier of clusters that nobody declared, and that a sample hides by holding few rows of each."""

from collections.abc import Collection, Mapping

import numpy as np
import pandas as pd

from adjplug.data.identifiers import CodeTest
from adjplug.data.names import Name
from adjplug.data.table import Table
from adjplug.data.undeclared import FEWEST_IDENTIFIED, NOTABLE_INFLATION, Likeness, may_identify


def diluted_cluster(table: Table, series: Mapping[Name, pd.Series], test: CodeTest, known: Collection[Name]) -> Name:
    """The column that would inflate the variance most in all rows, judged by the sampled rows that share a value."""
    sampling, inflations = table.sampling, {}
    for name in (*table.covariates, *table.set_aside):
        if name in (*known, *table.design.named.values()) or (codes := identifying_codes(series[name])) is None:
            continue
        sizes = np.bincount(codes + 1)
        shared = (sizes[codes + 1] > 1) & (codes >= 0)
        if np.count_nonzero(sizes[1:] > 1) < FEWEST_IDENTIFIED:
            continue
        among = CodeTest([column.take(shared) for column in test.pair], sampling.take(shared))
        # A row's companions in the sample are those in the table, times the share that was drawn.
        excess = (Likeness.of(codes[shared], among).between - 1) * shared.mean() * sampling.drawn_from / table.size
        if 1 + excess > NOTABLE_INFLATION and may_identify(series[name][shared], False, among):
            inflations[name] = excess
    return max(inflations, key=inflations.__getitem__, default=None)


def identifying_codes(series: pd.Series) -> np.ndarray | None:
    """None for what cannot be labels: dates, fractions and containers."""
    if series.dtype.kind in "mM" or (series.dtype.kind == "f" and (series % 1 > 0).any()):
        return None
    try:
        return pd.factorize(series)[0]
    except (TypeError, NotImplementedError):
        return None
