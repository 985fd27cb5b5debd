"""Whatever the table, the outcome is a coherent result or a DataError, and never a crash or a warning."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import adjplug

SHAPES = [
    lambda v, rng: v,
    lambda v, rng: v > 0,
    lambda v, rng: v > np.quantile(v, 0.97),
    lambda v, rng: np.round(v),
    lambda v, rng: np.round(8 * v),
    lambda v, rng: np.round(4 * v).astype(str),
    lambda v, rng: np.exp(np.clip(3 * v, None, 50)),
    lambda v, rng: np.maximum(v - 2, 0),
    lambda v, rng: np.sign(np.round(v)) / 2,
    lambda v, rng: np.where(rng.random(len(v)) < rng.random(), np.nan, v),
    lambda v, rng: np.where(v > 0, np.nan, np.round(v)),
]


def odd_table(rng):
    rows, values = rng.choice([20, 35, 100, 600, 3_000]), []
    for _ in range(rng.choice([3, 5, 12, 40])):
        parents = sum(rng.normal() * values[i] for i in rng.permutation(len(values))[:2])
        value = parents + rng.normal(size=rows) * (rng.random() < 0.85 or not values)
        values.append(value / value.std())
    return pd.DataFrame({f"v{i}": SHAPES[rng.integers(len(SHAPES))](v, rng) for i, v in enumerate(values)})


@pytest.mark.filterwarnings("error::RuntimeWarning")
@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.integers(0, 10**6))
def test_odd_tables(seed):
    rng = np.random.default_rng(seed)
    data = odd_table(rng)
    x, y, *others = rng.permutation(data.columns).tolist()
    options = {"pretreatment": others[: rng.integers(len(others) + 1)], "assume_no_hidden_confounders": seed % 2 == 0}
    try:
        found = adjplug.ldp(data, x, y, **options)
    except adjplug.DataError:
        return
    assert set(found.reasons) == set(adjplug.partition(data, x, y)) == set(others)
    assert (found.adjustment_set is None) == (found.verdict == "undetermined") == bool(found.advice)
    assert set(found.adjustment_set or ()) <= set(others) - set(found.set_aside)
    assert adjplug.ldp(data.iloc[::-1, ::-1], x, y, **options).adjustment_set == found.adjustment_set
