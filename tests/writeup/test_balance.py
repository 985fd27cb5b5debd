import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import adjplug
from adjplug import simulate
from adjplug.effects.summaries.privacy import FEWEST_SHOWN
from adjplug.effects.summaries.spread import merged
from tests.writeup.studies import BASELINE, audited, study

DATA = study()


class Known:
    """A model of the exposure whose chances a test can compute too."""

    def get_params(self, deep=True):
        return {}

    def fit(self, features, response, sample_weight=None):
        self.classes_ = np.array([0, 1])
        return self

    def predict_proba(self, features):
        chance = np.where(np.asarray(features, float)[:, -1] < 0, 0.6, 0.3)  # the second level's contrast is -1
        return np.column_stack([1 - chance, chance])


def weights_by_hand(data, target):
    chance = np.where(data.smoker == 1, 0.6, 0.3)
    share = {"all": 1, "treated": chance, "untreated": 1 - chance, "overlap": chance * (1 - chance)}[target]
    return share / np.where(data.x == 1, chance, 1 - chance)


def by_hand(values, x, weights=None, target="all"):
    values = pd.Series(values, dtype=float)
    weights = pd.Series(1.0 if weights is None else weights, values.index)
    arms = [values[x == arm].dropna() for arm in (0, 1)]
    means = [np.average(arm, weights=weights[arm.index]) for arm in arms]
    variances = [arm.var(ddof=int(values.nunique() > 2)) for arm in arms]
    variance = {"untreated": variances[0], "treated": variances[1]}.get(target, np.mean(variances))
    return (means[1] - means[0]) / np.sqrt(variance)


@pytest.mark.parametrize("target", ["all", "treated", "untreated", "overlap"])
def test_every_baseline_column_agrees_with_a_calculation_by_hand(target):
    effect = audited(DATA, members=["smoker"]).effect(DATA, target=target, exposure_model=Known())
    balance, weights = effect.balance(), weights_by_hand(DATA, target)
    assert sorted(balance.index) == sorted(BASELINE)
    assert list(balance.index[balance["adjusted"]]) == ["smoker"]
    for stage, used in [("before", None), ("after", weights)]:
        for name in ("age", "smoker", "noise", "income"):
            assert balance.loc[name, stage] == pytest.approx(by_hand(DATA[name], DATA.x, used, target))
        levels = [by_hand(DATA.site == level, DATA.x, used, target) for level in DATA.site.unique()]
        assert balance.loc["site", stage] == pytest.approx(max(levels, key=abs))
        gaps = by_hand(DATA.income.isna(), DATA.x, used, target)
        assert balance.loc["income", f"missing_{stage}"] == pytest.approx(gaps)
    kish = [weights[DATA.x == arm].sum() ** 2 / (weights[DATA.x == arm] ** 2).sum() for arm in (0, 1)]
    assert effect.sample_sizes()["effective"].tolist() == pytest.approx(kish)
    assert effect.sample_sizes()["rows"].tolist() == DATA.x.value_counts().sort_index().tolist()


def test_matchit_gives_the_same_differences():
    robjects = pytest.importorskip("rpy2.robjects")
    if not robjects.r("nzchar(system.file(package = 'MatchIt'))")[0]:
        pytest.skip("MatchIt is not installed")
    smd = robjects.r("""function(x, age, smoker, estimand) {
        fit <- MatchIt::matchit(x ~ age + smoker, data.frame(x, age, smoker), method = NULL, estimand = estimand)
        summary(fit)$sum.all[c("age", "smoker"), "Std. Mean Diff."]
    }""")
    found = audited(DATA)
    for target, estimand in {"all": "ATE", "treated": "ATT", "untreated": "ATC"}.items():
        theirs = smd(*(robjects.FloatVector(DATA[name]) for name in ("x", "age", "smoker")), estimand)
        ours = found.effect(DATA, target=target).balance().loc[["age", "smoker"], "before"]
        assert ours.tolist() == pytest.approx(list(theirs))


def test_adjusting_balances_the_set_and_levels_show_their_shares():
    effect = audited(DATA).effect(DATA)
    assert effect.balance().loc["age", "before"] > 0.5
    assert effect.balance()["after"].abs().max() < 0.1
    lines = effect.balance(levels=True).set_index("level", append=True)
    assert lines.loc[("site", "west"), "arm_before"] == pytest.approx((DATA.site[DATA.x == 1] == "west").mean())
    assert lines.loc[("age", ""), "reference_before"] == pytest.approx(DATA.age[DATA.x == 0].mean())


def test_a_dose_shows_correlations():
    effect = audited(DATA, "dose", "response").effect(DATA)
    balance = effect.balance()
    for name in ("age", "noise", "income"):
        assert balance.loc[name, "before"] == pytest.approx(DATA[name].corr(DATA.dose))
    assert abs(balance.loc["age", "after"]) < 0.01
    assert effect.sample_sizes()["effective"].item() == pytest.approx(len(DATA) / DATA.dose.var(), rel=0.1)


def test_counts_and_survey_weights_weigh_the_rows():
    data = DATA.assign(weight=DATA.weight.round())
    repeated = data.loc[data.index.repeat(data.weight)].reset_index(drop=True)
    for option in ("weights", "survey_weights"):
        balance = audited(data, **{option: "weight"}).effect(data).balance()
        for name in ("age", "noise"):
            assert balance.loc[name, "before"] == pytest.approx(by_hand(repeated[name], repeated.x), rel=1e-3)


def test_rows_without_the_outcome_and_other_arms_are_left_out():
    data = DATA.assign(
        y=DATA.y.mask(DATA.index % 7 == 0), x=np.where(DATA.index % 5, DATA.x.map({0: "a", 1: "b"}), "c")
    )
    balance = audited(data, members=["site"]).effect(data, arm="b", reference="a").balance()
    used = data[data.y.notna() & (data.x != "c")]
    assert balance.loc["noise", "before"] == pytest.approx(by_hand(used.noise, used.x == "b"))


def test_censored_rows_count():
    balance = audited(DATA, y=adjplug.Survival("time", "died", horizon=3)).effect(DATA).balance()
    assert balance.loc["noise", "before"] == pytest.approx(by_hand(DATA.noise, DATA.x))


def test_neither_order_nor_units_matter():
    other = DATA.sample(frac=1, random_state=0).assign(noise=1e150 * (DATA.noise + 1e6))
    found = audited(DATA)
    pd.testing.assert_frame_equal(found.effect(other).balance(), found.effect(DATA).balance(), atol=1e-7)


def test_with_nothing_declared_only_earlier_columns_have_a_row():
    data = simulate.linear_gaussian(simulate.ten_node_graph(), 5_000, rng=0)
    assert sorted(adjplug.ldp(data, "X", "Y").effect(data).balance().index) == ["Z1", "Z4", "Z5"]


def test_a_dropped_column_that_is_absent_or_spoilt_does_not_stop_the_estimate():
    found = audited(DATA)
    assert "noise" not in found.effect(DATA.drop(columns="noise")).balance().index
    assert found.effect(DATA.assign(noise=np.inf)).estimate == found.effect(DATA).estimate


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.lists(st.integers(0, 25), min_size=1, max_size=12).filter(lambda people: sum(people) >= FEWEST_SHOWN))
def test_no_bar_stands_for_a_few_people(people):
    bars = merged(np.arange(len(people) + 1.0), np.tile(np.array(people, float), (3, 1)))
    assert bars["before"].sum() == pytest.approx(1)
    assert (bars["before"][bars["before"] > 0] * sum(people)).round().min() >= FEWEST_SHOWN
    assert len(bars["edges"]) == len(bars["before"]) + 1


def test_the_bars_lie_where_the_chances_do():
    effect = audited(DATA, members=["smoker"]).effect(DATA, exposure_model=Known())
    for bars in effect.kept()["spread"]["histograms"]:
        filled = bars["before"] > 0
        assert bars["edges"][:-1][filled] == pytest.approx([0.3, 0.6], abs=0.021)
        assert np.diff(bars["edges"])[filled].max() < 0.021
