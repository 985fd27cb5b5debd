"""A table as it really comes gives the clean table's answer, through DoWhy and through causal-learn."""

import numpy as np
import pandas as pd
import polars
import pyarrow
import pytest

from adjplug import DataError, causallearn
from adjplug.dowhy import CausalModel

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning:dowhy", "ignore::FutureWarning:dowhy")
BASELINE = ["c", "site", "w", "m"]
ESTIMATORS = ["linear_regression", "propensity_score_weighting", "doubly_robust"]

MESSES = {
    "floats": lambda d: d.astype(float),
    "booleans": lambda d: d.astype({"x": bool}),
    "objects": lambda d: d.astype(object),
    "nullable": lambda d: d.convert_dtypes(),
    "arrow types": lambda d: d.convert_dtypes(dtype_backend="pyarrow"),
    "arms 1 and 2": lambda d: d.assign(x=d["x"] + 1),
    "arms as text": lambda d: d.astype({"x": str}),
    "yes and no": lambda d: d.assign(x=d["x"].map({0: "No", 1: "Yes"})),
    "drug and placebo": lambda d: d.assign(x=d["x"].map({0: "placebo", 1: "drug"}).astype("category")),
    "text levels": lambda d: d.assign(site=d["site"].map(dict(enumerate("qaz")))),
    "other codes": lambda d: d.assign(site=d["site"].map({0: 300, 1: 17, 2: 4_000})),
    "unused level": lambda d: d.assign(site=pd.Categorical(d["site"], [9, 2, 1, 0])),
    "tiny units": lambda d: d.assign(c=d["c"] * 1e-9),
    "huge units": lambda d: d.assign(c=d["c"] * 1e200),
    "dates": lambda d: d.assign(c=pd.Timestamp("2020") + pd.to_timedelta(d["c"] * 100, "D")),
    "shuffled": lambda d: d.sample(frac=1, random_state=0).iloc[:, ::-1],
    "repeated index": lambda d: d.set_axis([0] * len(d)),
    "useless columns": lambda d: d.assign(one=1, empty=np.nan, id=range(len(d)), note=d.index.map("seen {}".format)),
    "mostly empty column": lambda d: d.assign(rare=np.where(d.index % 40 == 0, np.sin(d.index), np.nan)),
    "exact relations": lambda d: d.assign(half=0.5 * d["x"], pounds=2.2 * d["y"], final=d["c"] + d["y"]),
    "dummies": lambda d: d.join(pd.get_dummies(d["site"], prefix="at")),
    "rows without an outcome": lambda d: pd.concat([d, d.head(50).assign(y=np.nan)]),
    "rows without a confounder": lambda d: pd.concat([d, d.head(50).assign(c=np.nan)]),
    "polars": polars.from_pandas,
    "arrow": pyarrow.table,
}


def through_dowhy(data):
    model = CausalModel(data, "x", "y", common_causes=BASELINE)
    estimand = model.identify_effect(method_name="ldp", assume_no_hidden_confounders=True)
    return estimand.adjustment_set, [model.estimate_effect(estimand, f"backdoor.{name}").value for name in ESTIMATORS]


@pytest.mark.parametrize("mess", MESSES)
def test_ldp(confounded, mess):
    chosen, values = through_dowhy(confounded)
    assert chosen == ("c", "m", "site")
    messy = MESSES[mess](confounded)
    assert through_dowhy(messy) == (chosen, pytest.approx(values, abs=5e-3))
    found = causallearn.ldp(messy, "x", "y", pretreatment=BASELINE, assume_no_hidden_confounders=True)
    assert {found.node_names[column] for column in found.adjustment_set} == set(chosen)


@pytest.mark.parametrize("mess", ["floats", "booleans", "arms as text", "shuffled", "useless columns", "polars"])
def test_fas(records, trial, mess):
    messy = MESSES[mess](records)
    model = CausalModel(messy, "x", "y")
    estimand = model.identify_effect(method_name="fas", trial=trial)
    assert model.estimate_effect(estimand, "backdoor.linear_regression").value == pytest.approx(0.2, abs=0.04)
    found = causallearn.fas(messy, "x", "y", trial)
    assert estimand.adjustment_set == tuple(found.node_names[column] for column in found.adjustment_set) == ("c",)


@pytest.mark.parametrize(
    ("spoil", "error"),
    [
        (lambda d: d.rename(columns={"w": "m"}), "names"),
        (lambda d: d.assign(x=1), "constant"),
        (lambda d: d.assign(c=np.where(d.index == 3, np.inf, d["c"])), "infinite"),
        (lambda d: d.head(5), "Too few rows"),
        (lambda d: d.to_dict(), "must be a pandas"),
    ],
)
def test_unusable_tables_get_a_clear_error(confounded, spoil, error):
    with pytest.raises(DataError, match=error):
        CausalModel(spoil(confounded), "x", "y").identify_effect(method_name="ldp")
    with pytest.raises(DataError, match=error):
        causallearn.ldp(spoil(confounded), "x", "y")
