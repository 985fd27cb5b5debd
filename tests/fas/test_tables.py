"""Tables as they really come give the clean table's answer."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

from adjplug import DataError, Trial, fas
from adjplug.methods.fas import candidates
from tests.fas.worlds import ADJUSTED, LINEAR_TRIAL, confounded, counts_of, linear, trial_of


@pytest.fixture(params=["network", "regression", "thinned"])
def case(request, monkeypatch):
    if request.param == "network":
        data = confounded().assign(noise=np.random.default_rng(9).integers(0, 3, 10_000))
        return data, trial_of(ADJUSTED, 300), "c"
    if request.param == "thinned":
        monkeypatch.setattr(candidates, "MOST_ROWS", 3_000)
    return linear().round(1), LINEAR_TRIAL, "age"


def assert_same(a, b):
    assert (a.verdict, a.adjustment_set, a.rows_used) == (b.verdict, b.adjustment_set, b.rows_used)
    pd.testing.assert_frame_equal(a.estimate, b.estimate, rtol=1e-6)


def test_the_order_of_rows_and_columns_does_not_matter(case):
    data, trial, _ = case
    assert_same(fas(data, "x", "y", trial), fas(data.sample(frac=1, random_state=0).iloc[:, ::-1], "x", "y", trial))


def test_weights_give_the_answer_of_the_expanded_rows(case):
    data, trial, _ = case
    data = pd.concat([data, data[:1500], data[:500]])
    assert_same(fas(data, "x", "y", trial), fas(data.value_counts().reset_index(), "x", "y", trial, weights="count"))


def test_billions_of_rows_behind_the_weights(case):
    data, trial, confounder = case
    fit = fas(data[["x", "y", confounder]], "x", "y", trial, weights=np.full(len(data), 10**6))
    assert (fit.adjustment_set, fit.rows_used) == ((confounder,), len(data) * 10**6)


def test_polars(case):
    data, trial, _ = case
    assert_same(fas(data, "x", "y", trial), fas(pl.from_pandas(data), "x", "y", trial))


def test_the_callers_data_and_random_state_are_untouched(case):
    data, trial, _ = case
    before, state = data.copy(), np.random.get_state()[1].copy()
    fas(data, "x", "y", trial)
    pd.testing.assert_frame_equal(data, before)
    assert (np.random.get_state()[1] == state).all()


def test_useless_columns_and_exact_relations(case):
    data, trial, confounder = case
    extra = {
        "id": np.arange(len(data)),
        "one": 1,
        "dose": 5 * data.x,
        "y_cm": 2.54 * data.y,
        "twin": 3 * data[confounder],
    }
    fit = fas(data.assign(**extra), "x", "y", trial)
    assert fit.adjustment_set in [(confounder,), ("twin",)]
    assert set(fit.set_aside) >= {"id", "one", "dose", "y_cm"}


def test_missing_values_cost_rows_only_where_a_column_is_needed(case):
    data, trial, confounder = case
    lots = np.random.default_rng(0).random((3, len(data)))
    data = data.assign(noise=data["noise"].where(lots[0] < 0.03))
    assert fas(data, "x", "y", trial).rows_used == len(data)
    data = data.assign(**{confounder: data[confounder].where(lots[1] < 0.7), "y": data["y"].where(lots[2] < 0.9)})
    fit = fas(data, "x", "y", trial)
    assert (fit.adjustment_set, fit.rows_used) == ((confounder,), len(data[["y", confounder]].dropna()))


def test_values_missing_by_outcome_do_not_bias_the_estimate():
    data = confounded(30_000)
    data["c"] = data["c"].where((data["y"] == 1) | (np.random.default_rng(0).random(len(data)) < 0.5))
    fit = fas(data, "x", "y", trial_of(ADJUSTED, 300))
    assert fit.adjustment_set == ("c",)
    assert fit.estimate[1].tolist() == pytest.approx(ADJUSTED, abs=0.02)


@pytest.mark.parametrize("unit", [1e-150, 1e150])
def test_units_do_not_matter(unit):
    data = linear()
    trial = Trial.from_means({arm: (mean * unit, sd * unit, n) for arm, (mean, sd, n) in LINEAR_TRIAL.means.items()})
    scaled = fas(data.assign(y=data.y * unit, age=data.age / unit), "x", "y", trial)
    assert scaled.estimate.to_numpy() / unit == pytest.approx(fas(data, "x", "y", LINEAR_TRIAL).estimate.to_numpy())


@pytest.mark.parametrize("labels", [(0.0, 1.0), ("0", " 1 "), (False, True), ("FALSE", "true")])
def test_labels_that_differ_only_in_type_match(labels):
    counts = {labels[x]: {labels[y]: n for y, n in row.items()} for x, row in counts_of(ADJUSTED).items()}
    assert_same(fas(confounded(), "x", "y", Trial(counts)), fas(confounded(), "x", "y", trial_of(ADJUSTED)))


def test_labels_match_whatever_their_case_and_order():
    data = confounded().replace({"x": {0: "Placebo", 1: "Drug"}, "y": {0: "No", 1: "Yes "}})
    fit = fas(data, "x", "y", Trial({"drug": {"yes": 500, "NO": 500, "lost": 0}, " placebo": {"no": 700, "yes": 300}}))
    assert fit.estimate["Yes "].to_dict() == pytest.approx({"Drug": 0.5, "Placebo": 0.3}, abs=0.02)
    assert fit.contrast()["reference"][0] == "Placebo"


def test_an_arm_with_no_events():
    data = confounded()
    data["y"] *= np.random.default_rng(0).random(len(data)) < 0.02
    fit = fas(data, "x", "y", Trial({0: {0: 50}, 1: {0: 50, 1: 0}}))
    assert fit.estimate[1].tolist() == pytest.approx(0.02 * ADJUSTED, abs=0.005)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Trial({0: {0: -1, 1: 5}}), "negative"),
        (lambda: Trial({0: {0: 0.3, 1: 0.7}}), "share or a percentage"),
        (lambda: Trial({0: {0: 90.6, 1: 9.4}}), "share or a percentage"),
        (lambda: Trial({0: {0: "9%", 1: 5}}), "plain number"),
        (lambda: Trial({0: {0: np.nan, 1: 5}}), "finite"),
        (lambda: Trial({0: {0: 0, 1: 0}}), "no participants"),
        (lambda: Trial({}), "no arms"),
        (lambda: Trial([[1, 2], [3, 4]]), "must look like"),
        (lambda: Trial({0: (1.0, 2.0, 30)}), "from_means"),
        (lambda: Trial({0: {0: 5, 1: 5}}, marginals={"c": {0: -1}}), "'c'.*negative"),
        (lambda: Trial({0: {0: 5, 1: 5}}, marginals={"c": 0.4}), "'c' must look like"),
        (lambda: Trial.from_means({0: (1, 2)}), r"\(mean, sd, n\)"),
        (lambda: Trial.from_means({0: (1, 0, 30)}), "above 0"),
        (lambda: Trial.from_means({0: (1, 30, 2.5)}), "whole numbers"),
    ],
)
def test_bad_trials(make, message):
    with pytest.raises(DataError, match=message):
        make()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"trial": Trial({"drug": {0: 5, 1: 5}})}, "arms are 'drug'; the column's values are 0, 1"),
        ({"trial": Trial({0: {"dead": 5, 1: 5}})}, "levels are 'dead', 1; the column's values are 0, 1"),
        ({"trial": Trial({1: {0: 5, 1: 5}, "1": {0: 5, 1: 5}})}, "Give each once"),
        ({"trial": Trial({0: {1: 5}, 1: {1: 9}})}, "every outcome level"),
        ({"trial": Trial({"A": {0: 5, 1: 5}}), "exposure": "cased"}, "ambiguous"),
        ({"trial": counts_of(ADJUSTED)}, "must be an adjplug.Trial"),
        ({"trial": [Trial.from_risks({0: (0.3, (0.2, 0.4))}), LINEAR_TRIAL]}, "one of those forms"),
        ({"trial": LINEAR_TRIAL, "outcome": "cased", "categorical": "cased"}, "not numbers"),
        ({"outcome": "age"}, "from_means"),
        ({"exposure": "age"}, "trial's arms"),
        ({"require": "c", "forbid": ["c"]}, "both required and forbidden"),
        ({"forbid": "agee"}, "Did you mean 'age'"),
        ({"prior": "flat"}, "Unknown prior"),
    ],
)
def test_bad_arguments(change, message):
    data = confounded(4_000).assign(age=linear()["age"], cased=["a", "a "] * 2_000)
    with pytest.raises(DataError, match=message):
        fas(data, **{"exposure": "x", "outcome": "y", "trial": trial_of(ADJUSTED)} | change)


def test_a_trial_straight_from_a_groupby():
    people = linear(600)
    trial = Trial.from_means(
        people.groupby("x")["y"].agg(["mean", "std", "count"]), marginals=people[["age"]].agg(["mean", "std"]).T
    )
    assert trial.sizes == people["x"].value_counts().to_dict()
    assert trial.marginals["age"] == pytest.approx((people["age"].mean(), people["age"].std()))


def test_a_declared_column_is_never_dropped_unseen():
    data = linear().assign(sparse=lambda rows: rows["noise"].shift(-3_900))
    fit = fas(data, "x", "y", LINEAR_TRIAL, pretreatment=["noise", "sparse"])
    assert "noise" in fit.candidates
    assert "100 rows" in fit.set_aside["sparse"]
