"""Whatever the table, the result is coherent. Only a pair that has too few rows or never varies is refused."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given, settings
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
@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.integers(0, 10**6))
def test_odd_tables(seed):
    rng = np.random.default_rng(seed)
    data = odd_table(rng)
    x, y, *others = rng.permutation(data.columns).tolist()
    options = {"pretreatment": others[: rng.integers(len(others) + 1)], "assume_no_hidden_confounders": seed % 2 == 0}
    pair = data[[x, y]].dropna()
    if len(pair) < 20 or pair.nunique().min() < 2:
        with pytest.raises(adjplug.DataError, match=r"Too few rows|is constant|is empty"):
            adjplug.ldp(data, x, y, **options)
        return
    # In so few rows an honest column can look spoilt, so the test does as the message says.
    options["numeric"] = [name for name in others if len(data) == 20 and data[name].nunique() > 2]
    ties = data.astype(float).corr(min_periods=20).abs()
    copies = [name for name in data if any(name != end and ties.loc[name, end] > 0.9999 for end in (x, y))]
    assume(x not in copies)
    options["pretreatment"] = [name for name in options["pretreatment"] if name not in copies]
    found = adjplug.ldp(data, x, y, **options)
    assert set(found.reasons) == set(adjplug.partition(data, x, y)) == set(others)
    assert (found.adjustment_set is None) == (found.verdict == "undetermined") == bool(found.advice)
    assert set(found.adjustment_set or ()) <= set(others) - set(found.set_aside)
    assert adjplug.ldp(data.iloc[::-1, ::-1], x, y, **options).adjustment_set == found.adjustment_set
