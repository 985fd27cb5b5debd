"""FAS on large tables: python -m benchmarks.fas_scale [NAME ...]

The time is CPU time. The extra memory is the peak that a second, traced run allocates.
"""

import sys
import time
import tracemalloc
import warnings
from collections.abc import Iterator

import numpy as np
import pandas as pd

import adjplug
from benchmarks.fas_worlds import regression_study
from benchmarks.report import Row, print_tables

TABLES: dict[str, dict] = {
    "fifty mixed": {"rows": 10_000, "confounders": 21, "later": 4, "noise": 25},
    "fifty binary": {"rows": 10_000, "confounders": 21, "later": 4, "noise": 25, "discrete": 1},
    "fifty, selected": {"rows": 10_000, "confounders": 21, "later": 4, "noise": 25, "selected": True},
    "fifty, messy": {"rows": 100_000, "confounders": 21, "later": 4, "noise": 25},
    "long and wide": {"rows": 750_000, "confounders": 20, "later": 4, "noise": 574},
    "long": {"rows": 1_000_000, "confounders": 10, "later": 2, "noise": 16},
    "ten times longer": {"rows": 10_000_000, "confounders": 10, "later": 2, "noise": 16},
    "long, one byte a value": {"rows": 10_000_000, "confounders": 5, "later": 0, "noise": 23, "discrete": 1},
    "wide": {"rows": 10_000, "confounders": 20, "later": 4, "noise": 4_974},
}


def messy(data: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    """Text for the binary covariates, and 2% of each covariate missing."""
    for name in data.columns.drop(["x", "y"]):
        column = data[name].map({-1: "no", 1: "yes"}) if data[name].nunique() == 2 else data[name]
        data[name] = column.where(rng.random(len(data)) > 0.02)
    return data


def measure(names: list[str]) -> Iterator[Row]:
    for name in names:
        rng = np.random.default_rng(0)
        study = regression_study(rng, 500, **TABLES[name])
        data = messy(study.data, rng) if "messy" in name else study.data
        data = data.astype(np.int8) if "one byte" in name else data
        started = time.process_time()
        fit = adjplug.fas(data, "x", "y", study.trial)
        seconds = time.process_time() - started
        tracemalloc.start()
        adjplug.fas(data, "x", "y", study.trial)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        kinds = [column[0] for column in fit.best_set]
        yield {
            "Table": name,
            "Shape": "{:,} x {:,}".format(*data.shape),
            "Seconds": f"{seconds:.1f}",
            "Input, MB": f"{data.memory_usage(deep=True).sum() / 1e6:,.0f}",
            "Extra, MB": f"{peak / 1e6:,.0f}",
            "Verdict": fit.verdict,
            "Confounders in the best set": f"{kinds.count('c')} of {TABLES[name]['confounders']}",
            "Mediators and colliders in it": str(kinds.count("a")),
        }


if __name__ == "__main__":
    warnings.simplefilter("ignore", adjplug.AdjplugWarning)
    print_tables(measure(sys.argv[1:] or list(TABLES)))
