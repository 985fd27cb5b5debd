"""Whatever the table and the trial, FAS gives a coherent result, unless rows or levels are lacking."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from adjplug import DataError, Trial, fas

KINDS = ["binary", "rare", "levels", "normal", "skewed", "mostly zero", "separates", "gaps", "binary gaps"]


def column(kind, cause, x, rng):
    score = cause + rng.normal(size=len(x))
    gaps = np.where(rng.random(len(x)) < rng.random(), np.nan, 0)
    return {
        "binary": score > 0,
        "rare": score > np.sort(score)[-3],
        "levels": np.char.add("level ", np.round(score * rng.choice([1, 8])).astype(int).astype(str)),
        "normal": score,
        "skewed": np.exp(3 * score),
        "mostly zero": np.maximum(score - np.quantile(score, 0.97), 0),
        "separates": x + rng.random(len(x)),
        "gaps": score + gaps,
        "binary gaps": (score > 0) + gaps,
    }[kind]


@pytest.mark.filterwarnings("ignore::adjplug.AdjplugWarning", "error::RuntimeWarning")
@settings(max_examples=150, deadline=None, derandomize=True)
@given(
    st.lists(st.sampled_from(KINDS), max_size=5),
    st.sampled_from([25, 200, 2_000]),
    st.sampled_from([0, 2, 4]),
    st.sampled_from([2, 40, 10**6]),
    st.booleans(),
    st.integers(0, 10**6),
)
def test_a_result_is_coherent(kinds, rows, levels, per_arm, reports, seed):
    rng = np.random.default_rng(seed)
    cause = rng.normal(size=rows)
    x = np.digitize(cause + rng.normal(size=rows), [[0], [2], [-1, 1]][seed % 3])
    y = cause + x + rng.normal(size=rows)
    y = np.digitize(y, np.sort(rng.normal(1, 1, levels - 1))) if levels else y
    data = pd.DataFrame({"x": x, "y": y, **{f"v{i}": column(kind, cause, x, rng) for i, kind in enumerate(kinds)}})
    marginals = {}
    for name, values in data.iloc[:, 2:4].items() if reports else ():
        some = values[cause + rng.normal(size=rows) > 0].dropna()
        if len(some) > 1 and (values.dtype == float or values.nunique() < rows / 3):
            marginals[name] = (some.mean(), some.std()) if values.dtype == float else some.value_counts(normalize=True)
    if levels:
        counts = {arm: dict(enumerate(rng.multinomial(per_arm, rng.dirichlet(np.ones(levels))))) for arm in (0, 1)}
        trial = Trial(counts, marginals=marginals)
    else:
        trial = Trial.from_means({arm: (rng.normal(arm), 1.5, per_arm) for arm in (0, 1)}, marginals=marginals)
    lacks_a_level = not {0, 1} <= set(x) or len(set(y)) == 1
    lacks_a_level |= bool(levels) and any(row[level] for row in counts.values() for level in set(row) - set(y))
    if lacks_a_level or len(data[["x", "y", *marginals]].dropna()) < 20:
        with pytest.raises(DataError, match=r"has no rows with|is constant|Too few rows"):
            fas(data, "x", "y", trial)
        return
    fit = fas(data, "x", "y", trial)
    assert (fit.adjustment_set is not None) == (fit.verdict in ("supported", "compatible"))
    assert fit.estimate is not None or (fit.selected and fit.verdict == "none_exists") or fit.extrapolated_share > 0.1
    assert fit.contrast(target="trial")[["estimate", "lower", "upper"]].notna().all().all()
    assert fit.ranking["probability"].sum() == pytest.approx(1)
    assert fit.inclusion.between(0, 1 + 1e-9).all()
    assert fit.comparison()[["estimate", "lower", "upper"]].notna().all().all()
    assert "nan" not in fit.summary().split()
    if fit.estimate is not None:
        lower, upper = fit.interval()
        assert (lower <= upper).all().all()
        assert not levels or fit.estimate.sum(axis=1).tolist() == pytest.approx([1, 1])
    if fit.adjustment_set is not None:
        assert fit.predict(data).dropna().shape[0] == len(data[list(fit.adjustment_set)].dropna())
