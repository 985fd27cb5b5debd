import random

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression

import adjplug
from adjplug import DataError, NotIdentifiedError, causallearn
from tests.effects.worlds import assuming, coin, covers, plain, study, uneven
from tests.fas.worlds import ADJUSTED, confounded, trial_of


def test_intervals_cover_and_are_no_wider_than_the_errors_need():
    effects = [assuming(data := plain(seed, 600)).effect(data) for seed in range(120)]
    assert np.mean([effect.lower < 0.5 < effect.upper for effect in effects]) > 0.9
    assert np.mean([e.standard_error for e in effects]) < 1.2 * np.std([e.estimate for e in effects])


def test_a_product_of_three_columns_is_left_to_the_trees():
    rng = np.random.default_rng(0)
    a, b, c = rng.normal(size=(3, 10_000))
    data = study(rng, 0.3 * (a + b + c) + 3 * (a > 0) * (b > 0) * (c > 0) - 0.4, a=a, b=b, c=c)
    assert assuming(data).effect(data).estimate == pytest.approx(0.5, abs=0.06)


def test_many_faint_confounders_keep_none_of_their_bias():
    errors = []
    for seed in range(6):
        rng = np.random.default_rng(seed)
        codes = pd.DataFrame(rng.random((2_500, 200)) < 0.02)
        data = study(rng, 0.3 * (codes.sum(axis=1).to_numpy() - 4)).join(codes)
        errors.append(assuming(data).effect(data).estimate - 0.5)
    assert abs(np.mean(errors)) < 0.06


@pytest.mark.parametrize("target", ["all", "treated", "untreated", "overlap"])
def test_each_target(target):
    data = uneven()
    chance = data.groupby("severe").x.transform("mean")
    weights = {"all": None, "treated": data.x, "untreated": 1 - data.x, "overlap": chance * (1 - chance)}[target]
    effect = assuming(data.drop(columns="habit")).effect(data, target=target)
    assert covers(effect, np.average(2 * data.severe, weights=weights))
    assert effect.upper - effect.lower < 0.2


@pytest.mark.parametrize(("measure", "truth"), [("difference", 0.2), ("risk ratio", 5 / 3), ("odds_ratio", 7 / 3)])
def test_each_measure_after_fas(measure, truth):
    data = confounded(40_000)
    effect = adjplug.fas(data, "x", "y", trial_of(ADJUSTED)).effect(data, measure=measure)
    assert covers(effect, truth)
    assert effect.estimate == pytest.approx(truth, rel=0.06)
    assert list(effect.means.values()) == pytest.approx(ADJUSTED, abs=0.015)


def test_on_one_category_it_is_the_adjustment_formula():
    data = confounded()
    means, errors = (data.groupby(["c", "x"]).y.agg(how).unstack() for how in ("mean", "sem"))
    shares, effect = data.c.value_counts(normalize=True), assuming(data).effect(data)
    assert effect.estimate == pytest.approx((means[1] - means[0]) @ shares, abs=0.002)
    assert effect.standard_error == pytest.approx(np.sqrt((errors**2).sum(axis=1) @ shares**2), rel=0.03)


def test_two_of_several_arms_are_compared_in_all_rows():
    rng = np.random.default_rng(0)
    age = rng.normal(size=9_000)
    arm = np.digitize(0.6 * age + rng.logistic(size=9_000), [-0.7, 0.7])
    y = age + (arm == 1) * (1 + age) + 3 * (arm == 2) + rng.normal(size=9_000)
    data = pd.DataFrame({"x": np.array(["placebo", "low", "high"])[arm], "y": y, "age": age})
    found = assuming(data)
    assert covers(found.effect(data, arm="low"), 1)
    assert covers(found.effect(data, arm="low", reference="high"), -2)
    assert covers(found.effect(data, arm="low", reference="high", target="untreated"), age[arm == 2].mean() - 2)
    with pytest.raises(DataError, match="arm= and reference="):
        found.effect(data)


def test_a_dose_has_the_average_slope_even_where_its_spread_varies():
    rng = np.random.default_rng(0)
    group = rng.integers(2, size=10_000)
    x = group + (1 + 2 * group) * rng.normal(size=10_000)
    data = pd.DataFrame({"x": x, "y": x * (1 + group) + group + rng.normal(size=10_000), "group": group})
    found = assuming(data)
    assert covers(found.effect(data), 1.5)
    assert covers(found.effect(data, target="overlap"), 1.9)
    assert found.effect(data, arm=7, reference=4).estimate == pytest.approx(3 * found.effect(data).estimate)
    with pytest.raises(DataError, match="'treated' does not apply"):
        found.effect(data, target="treated")


def test_a_dose_has_a_risk_ratio():
    rng = np.random.default_rng(0)
    age = rng.normal(size=60_000)
    x = age + rng.normal(size=60_000)
    data = pd.DataFrame({"x": x, "y": coin(rng, np.exp(-3 + 0.2 * x + 0.3 * age)), "age": age})
    effect = assuming(data).effect(data, measure="ratio")
    assert covers(effect, np.exp(0.2))
    assert effect.upper / effect.lower < 1.1


def test_without_overlap_the_refusal_says_for_whom_and_names_a_target_that_works():
    data = plain(rows=10_000).assign(ward=np.arange(10_000) % 3)
    data["y"] += (data.ward == 2) * (1 - 0.5 * data.x)
    data["x"] *= data.ward != 2
    found = assuming(data)
    with pytest.raises(NotIdentifiedError, match=r"3\d% of the rows.*x = 1.*ward equal to 2.*target='treated'"):
        found.effect(data)
    assert covers(found.effect(data, target="treated"), 0.5)


def test_a_small_part_without_overlap_is_named():
    data = plain(rows=10_000).query("x == 0 or severity > -1.5")
    effect = assuming(data).effect(data)
    assert 0.02 < effect.extrapolated_share < 0.1
    assert "severity up to" in effect.summary()


def test_a_threshold_that_fixes_the_exposure_leaves_no_target():
    data = plain().assign(x=lambda rows: (rows.severity > 0).astype(int))
    with pytest.raises(NotIdentifiedError, match="No target works"):
        assuming(data).effect(data)


def test_a_rare_treatment_is_not_a_lack_of_overlap():
    rng = np.random.default_rng(0)
    age = rng.normal(size=20_000)
    x = coin(rng, expit(0.5 * age - 5))
    data = pd.DataFrame({"x": x, "y": 0.5 * x + age + rng.normal(size=20_000), "age": age})
    assert covers(assuming(data).effect(data), 0.5)


def test_the_users_learners_are_used_and_left_as_they_were():
    data, forest = plain(rows=2_000), RandomForestClassifier(20, min_samples_leaf=30)
    found, state = assuming(data), np.random.get_state()[1].copy()
    learners = [(LinearRegression(), LogisticRegression()), (None, forest), (None, forest), (None, None)]
    effects = [found.effect(data, outcome_model=outcome, exposure_model=exposure) for outcome, exposure in learners]
    assert all(covers(effect, 0.5) for effect in effects)
    assert len({effect.estimate for effect in effects}) == 3
    assert not hasattr(forest, "estimators_")
    assert (np.random.get_state()[1] == state).all()


@settings(max_examples=10, derandomize=True, deadline=None)
@given(st.integers(0, 10**6), st.booleans())
def test_order_units_and_grouping_change_nothing(seed, coarse):
    data = plain(seed, 800)[["x", "y", "severity"]]
    data = data.round() if coarse else data
    found, states = assuming(data), (random.getstate(), data.copy())
    expected = found.effect(data).estimate
    assert found.effect(data.sample(frac=1, random_state=0)).estimate == pytest.approx(expected)
    assert found.effect(pl.from_pandas(data)).estimate == expected
    grouped = data.value_counts().reset_index()
    assert assuming(grouped, "count", weights="count").effect(grouped).estimate == pytest.approx(expected)
    scaled = data.assign(y=data.y * 1e150) if not coarse else data.assign(y=data.y * 1000)
    assert assuming(scaled).effect(scaled).estimate / (1000 if coarse else 1e150) == pytest.approx(expected, abs=0.02)
    assert random.getstate() == states[0]
    pd.testing.assert_frame_equal(data, states[1])


def test_it_prints_in_plain_words_and_as_a_row():
    data = confounded().replace({"x": {0: "placebo", 1: "drug"}, "y": {0: "no", 1: "yes"}})
    effect = assuming(data).effect(data, measure="ratio", level=0.9)
    assert repr(effect).startswith("x = drug, against placebo, multiplies P(y = yes) by 1.")
    assert "90% interval" in repr(effect)
    assert effect.to_frame().loc[0, ["lower", "upper"]].tolist() == list(effect.interval(0.9))


def test_an_array_has_its_effect_too():
    data = plain()
    found = causallearn.ldp(data.to_numpy(), 0, 1, pretreatment=[2, 3, 4], assume_no_hidden_confounders=True)
    effect = found.effect(data.to_numpy())
    assert effect.estimate == pytest.approx(assuming(data).effect(data).estimate, abs=0.005)
    assert "mean of X2" in effect.summary()


def test_no_set_is_never_an_unadjusted_effect():
    data = plain()[["x", "y", "severity"]]
    with pytest.raises(NotIdentifiedError, match="Ways forward"):
        adjplug.ldp(data, "x", "y").effect(data)


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda d: d, {"measure": "odds_ratio"}, "does not apply"),
        (lambda d: d.assign(y=d.y - 9), {"measure": "ratio"}, "no ratio"),
        (lambda d: d, {"target": "ate"}, "Use one of 'all'"),
        (lambda d: d, {"level": 95}, "such as 0.95"),
        (lambda d: d, {"arm": 2}, "not an arm"),
        (lambda d: d, {"event": 1}, "is an amount"),
        (lambda d: d, {"outcome_model": LinearRegression}, "scikit-learn estimator"),
        (lambda d: d, {"outcome_model": LogisticRegression()}, "Pass a regressor"),
        (lambda d: d.drop(columns="severity"), {}, "'severity' is not in the data"),
        (lambda d: d.assign(x=d.index < 3), {}, "3 complete rows"),
    ],
)
def test_bad_input_is_refused(change, options, message):
    data = plain(rows=500)
    with pytest.raises(DataError, match=message):
        assuming(data).effect(change(data), **options)


def test_counts_that_came_as_an_array_are_asked_for_again():
    data, counts = plain(rows=500), np.arange(500) % 3
    found = assuming(data, weights=counts)
    with pytest.raises(DataError, match="weights="):
        found.effect(data)
    assert found.effect(data, weights=counts).rows_used == counts.sum()


def test_a_lone_row_beyond_a_steep_end_does_not_carry_the_estimate():
    rng = np.random.default_rng(1)
    push = rng.normal(size=3_000)
    data = study(rng, push, day=np.where(push < 0, push, push / 100))
    data.loc[0, ["x", "day"]] = 0, 1
    found = adjplug.ldp(
        data, "x", "y", pretreatment=["day", "fitness"], numeric="day", assume_no_hidden_confounders=True
    )
    assert found.effect(data).estimate == pytest.approx(0.5, abs=0.2)
