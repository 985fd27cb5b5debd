"""What a verdict and an interval claim, which columns may be members, and where the rows have nobody."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from adjplug import DataError, NotIdentifiedError, Survival, Trial, fas
from adjplug.r.storage import dumps, loads
from benchmarks import fas_sweep
from tests.fas.worlds import ADJUSTED, LINEAR_TRIAL, P_Y, UNADJUSTED, confounded, linear, trial_of

pytestmark = pytest.mark.filterwarnings("ignore::adjplug.AdjplugWarning")


def ends(effect):
    return [effect.estimate, effect.lower, effect.upper]


def coin(rng, chances):
    return (rng.random(len(chances)) < chances).astype(int)


@pytest.mark.parametrize("outcome", fas_sweep.OUTCOMES)
def test_the_interval_covers_at_the_worst_bias_and_is_short_with_none(outcome):
    rng = np.random.default_rng(0)
    worst, none = (
        pd.DataFrame(fas_sweep.study(rng, outcome, bias) for _ in range(n)).mean() for bias, n in [(2.5, 120), (0, 20)]
    )
    assert worst["covers"] > 0.84
    assert none["width"] < 0.87


def test_wild_rows_do_not_drag_a_huge_trial_along():
    cells = (1_000 * confounded().value_counts()).reset_index()
    row = fas(cells, "x", "y", trial_of([0.5, 0.3], 500_000), pretreatment="c", weights="count").contrast().iloc[-1]
    assert row.lower < -0.2 < row.upper


def test_a_column_is_not_left_out_on_a_small_trials_hint():
    fit = fas(confounded(), "x", "y", trial_of(UNADJUSTED, 25))
    assert (fit.best_set, fit.adjustment_set, fit.doubtful) == ((), None, ("c",))


def test_the_bound_is_on_the_contrast_and_decides_the_verdict():
    small, large = (
        fas(confounded(100_000), "x", "y", trial_of(ADJUSTED, size), pretreatment="c") for size in (200, 5_000)
    )
    assert (small.verdict, small.adjustment_set, large.verdict) == ("compatible", ("c",), "supported")
    assert small.bias.error == pytest.approx(np.sqrt(ADJUSTED @ (1 - ADJUSTED) / 200), rel=0.1)
    assert large.bias.bound < large.tolerance < small.bias.bound
    assert f"a bias of {small.bias.bound:.2g} in the difference of risks" in small.summary()
    assert small.formula() == large.formula()


def test_a_rare_outcome_needs_a_bound_on_the_ratio_too():
    cells = pd.DataFrame({"x": [0, 0, 1, 1], "y": [0, 1, 0, 1], "n": [99_600, 400, 99_400, 600]})
    fit = fas(cells, "x", "y", trial_of([0.005, 0.004], 4_000), weights="n")
    assert fit.bias.bound < 0.1 * np.sqrt(0.005)
    assert (fit.verdict, fit.ratio_bound > 2) == ("compatible", True)
    assert fit.contrast("ratio")["lower"].iloc[-1] < 0.8


@pytest.mark.parametrize("target", ["all", "trial"])
@pytest.mark.parametrize("risks", [P_Y @ [0.3, 0.7], [0.5, 0.4]])
@pytest.mark.parametrize("measure", ["difference", "ratio", "odds_ratio"])
def test_contrast_and_effect_agree(measure, risks, target):
    data, marginals = confounded(), {"c": {0: 0.3, 1: 0.7}} if target == "trial" or risks[0] != 0.5 else None
    fit = fas(data, "x", "y", trial_of(risks, marginals=marginals))
    effect = fit.effect(data.sample(frac=1, random_state=0), measure=measure, target=target, level=0.9)
    row = fit.contrast(measure, target=target, level=0.9).iloc[-1]
    assert ends(effect) == pytest.approx(row[["estimate", "lower", "upper"]].tolist())
    assert (effect.p_value < 0.1) != (effect.lower < (measure != "difference") < effect.upper)
    assert ends(loads(dumps(effect))) == ends(effect)
    assert ends(loads(dumps(fit)).effect(data, measure=measure, target=target, level=0.9)) == pytest.approx(
        ends(effect)
    )


def test_other_rows_give_their_own_estimate_with_the_measured_bias():
    data = linear()
    fit = fas(data, "x", "y", Trial.from_means({0: (10, 2.8, 2_000), 1: (11, 2.8, 2_000)}), pretreatment="age")
    effect = fit.effect(data.assign(y=data.y + 3 * data.x))
    assert (fit.verdict, fit.bias.estimate) == ("none_exists", pytest.approx(1, abs=0.2))
    assert effect.estimate == pytest.approx(4, abs=0.15)
    assert "assumes that it is as large" in effect.summary()


def test_each_target():
    rng = np.random.default_rng(0)
    severe = rng.integers(0, 2, 20_000)
    x = coin(rng, 0.1 + 0.4 * severe)
    data = pd.DataFrame({"x": x, "y": x * (1 + 2 * severe) + severe + rng.normal(size=len(x)), "severe": severe})
    trial = Trial.from_means({0: (0.1, 1, 3_000), 1: (1.3, 1.3, 3_000)}, marginals={"severe": {1: 0.1}})
    fit = fas(data, "x", "y", trial)
    for target, share in {"all": 0.5, "treated": 5 / 6, "trial": 0.1, "overlap": 25 / 34}.items():
        effect = fit.effect(data, target=target)
        assert (effect.target, effect.estimate) == (target, pytest.approx(1 + 2 * share, abs=0.07))
    assert fit.effect(data[::2], target="trial").estimate == pytest.approx(1.2, abs=0.12)
    in_trial = fit.alternatives(data, target="trial")["estimate"]
    assert in_trial[["candidate 1", fit.verdict]].tolist() == pytest.approx([1.2, 1.2], abs=0.08)
    with pytest.raises(DataError, match="effect"):
        fit.contrast(target="treated")


def test_a_benchmark_carries_over_to_another_outcome():
    rng, data = np.random.default_rng(0), linear(20_000)
    data["x"] = np.where(rng.random(len(data)) < 0.3, data.noise > 0, data.x)  # so noise confounds only falls
    data["y"] = 10 + 2 * data.x + 0.2 * (data.age - 50) + rng.normal(0, 2, len(data))
    data["falls"] = 100 * (0.5 * data.x + data.noise + rng.normal(size=len(data)))
    fits = [
        fas(data, "x", "y", Trial.from_means({0: (10, 2.8, n), 1: (12, 2.8, n)}), pretreatment=["age", "noise"])
        for n in (100, 10_000)
    ]
    vague, sharp = (fit.carry_over(data, "falls") for fit in fits)
    assert (fits[0].adjustment_set, vague.adjustment_set) == (("age",), ("age", "noise"))
    assert vague.estimate == sharp.estimate == pytest.approx(50, abs=4)
    assert vague.upper - vague.estimate == pytest.approx(vague.estimate - vague.lower, rel=0.01)
    assert (vague.upper - vague.estimate) / data.falls.std() == pytest.approx(
        0.8 * fits[0].bias.bound / data.y.std(), rel=0.25
    )
    assert vague.upper - vague.lower > 4 * (sharp.upper - sharp.lower)
    assert "falls is no more confounded" in vague.summary()
    with pytest.raises(DataError, match="in the adjustment set"):
        fits[0].carry_over(data, "age")
    with pytest.raises(NotIdentifiedError):
        fas(data, "x", "y", Trial.from_means({0: (10, 2.8, 900), 1: (8, 2.8, 900)})).carry_over(data, "falls")


def test_an_undeclared_column_joins_only_if_the_trial_rejects_the_set_without_it_and_confirms_it_with():
    data = confounded(100_000).assign(sex=np.arange(100_000) % 2)
    tiny, small, large = (
        fas(data, "x", "y", trial_of(ADJUSTED, size), pretreatment="sex") for size in (10, 300, 5_000)
    )
    assert (tiny.adjustment_set, tiny.undeclared, "c" in tiny.candidates) == ((), ("c",), False)
    assert "pretreatment does not list them: c" in tiny.summary()
    assert (small.verdict, small.doubtful, "can x affect c?" in small.summary()) == ("undetermined", ("c",), True)
    assert (large.verdict, large.adjustment_set) == ("supported", ("c",))


@pytest.mark.parametrize("levels", [2, 10, 11, 0])
def test_networks_and_regressions_ask_about_the_same_columns(levels):
    """The marker follows the exposure, but every column is tied to every other."""

    def people(rng, count, arm=None):
        age = rng.choice([-1, 1], count)
        x = coin(rng, expit(0.7 * age)) if arm is None else np.full(count, arm)
        marker = x + 0.4 * age + rng.normal(size=count)
        y = coin(rng, expit(-0.7 + 0.1 * x + 0.6 * marker + 0.5 * age))
        marker = np.digitize(marker, np.linspace(-1, 2, levels + 1)[1:-1]) if levels else marker
        return pd.DataFrame({"x": x, "y": y, "age": age, "marker": marker})

    rng = np.random.default_rng(0)
    data, risks = people(rng, 20_000), [people(rng, 200_000, arm).y.mean() for arm in (0, 1)]
    small, large = (fas(data, "x", "y", trial_of(risks, size)) for size in (60, 10_000))
    assert (small.adjustment_set, bool(small.doubtful), large.adjustment_set) == (None, True, ("age",))


def test_a_member_needs_placing_even_if_its_set_comes_close():
    """Without the confounder and with the mediator, the errors cancel."""

    def people(rng, count, arm=None):
        hidden = rng.choice([-1, 1], count)
        x = coin(rng, expit(0.6 * hidden)) if arm is None else np.full(count, arm)
        marker = x + rng.normal(size=count)
        return pd.DataFrame({"x": x, "y": 0.3 * marker + 0.5 * hidden + rng.normal(size=count), "marker": marker})

    fit = fas(
        people(np.random.default_rng(0), 20_000), "x", "y", Trial.from_means({0: (0, 1.2, 110), 1: (0.3, 1.2, 110)})
    )
    assert fit.closeness > 0.85
    assert (fit.adjustment_set, fit.doubtful) == (None, ("marker",))


def untreated_below(rng, rows=6_000):
    """The drug lowers the risk by a quarter. Nobody without nodes gets it, and their risk is far below the trend."""
    nodes = rng.poisson(8, rows) * rng.integers(0, 2, rows) + 0.0
    x = coin(rng, 0.3 * (nodes > 0))
    risk = np.where(nodes > 0, 0.5 + 0.005 * nodes, 0.1) * 0.75**x
    return pd.DataFrame({"x": x, "y": coin(rng, risk), "nodes": nodes, "age": rng.normal(size=rows)})


def test_where_nobody_is_treated_extrapolation_does_not_read_as_harm():
    data = untreated_below(np.random.default_rng(0))
    fit = fas(
        data, "x", "y", trial_of([0.54, 0.405], 300, marginals={"nodes": {"1+": 600}}), pretreatment=["nodes", "age"]
    )
    assert "nobody with nodes" in fit.summary().splitlines()[0]
    assert fit.estimate is None
    for everyone in (fit.contrast, lambda: fit.effect(data)):
        with pytest.raises(NotIdentifiedError, match="target='trial'"):
            everyone()
    assert fit.effect(data, measure="ratio", target="trial").estimate == pytest.approx(0.75, abs=0.05)

    of_everyone = fas(data, "x", "y", trial_of([0.32, 0.24], 300), pretreatment=["nodes", "age"])
    assert of_everyone.effect(data, measure="ratio").estimate == pytest.approx(0.75, abs=0.12)


def test_a_curve_vouches_for_little_where_an_arm_has_no_rows():
    rng = np.random.default_rng(0)
    age = rng.normal(size=20_000)
    x = coin(rng, expit(5 * age - 3))
    data = pd.DataFrame({"x": x, "y": age + x + rng.normal(size=len(x)), "age": age})
    fit = fas(data, "x", "y", Trial.from_means({0: (0, 1.4, 9_000), 1: (1, 1.4, 9_000)}), pretreatment="age")
    assert fit.bias.error > 0.5 * fit.extrapolated_share * data.y.std() > 0.2


def test_a_lone_far_out_row_does_not_swamp_the_bound():
    data = linear().assign(age=lambda rows: rows.age.clip(upper=58))
    data = data.assign(y=data.y + np.abs(data.age - 50))
    usual = fas(data, "x", "y", LINEAR_TRIAL, pretreatment="age", numeric="age").bias.error
    data.loc[data.x.idxmax(), "age"] = 90
    assert fas(data, "x", "y", LINEAR_TRIAL, pretreatment="age", numeric="age").bias.error < 1.05 * usual


def test_clusters_count_people():
    people = linear(400).rename_axis("person").reset_index()
    visits, trial = people.loc[people.index.repeat(10)], Trial.from_means({0: (10, 2.8, 9_000), 1: (12, 2.8, 9_000)})
    alone = fas(people.drop(columns="person"), "x", "y", trial, pretreatment="age")
    for options in ({"cluster": "person"}, {}):
        fit = fas(visits, "x", "y", trial, pretreatment="age", **options)
        assert (fit.verdict, fit.design, fit.cluster_was_found) == (alone.verdict, {"cluster": "person"}, not options)
        assert fit.bias.error == pytest.approx(alone.bias.error, rel=0.15)


def test_a_cluster_that_confounds_is_a_member():
    rng = np.random.default_rng(0)
    site, quality = rng.integers(0, 60, 6_000), rng.normal(size=60)
    x = coin(rng, expit(quality[site]))
    data = pd.DataFrame(
        {"x": x, "y": x + quality[site] + rng.normal(size=len(x)), "site": site, "age": rng.normal(size=len(x))}
    )
    fit = fas(data, "x", "y", Trial.from_means({0: (0, 1.4, 20), 1: (1, 1.4, 20)}), pretreatment="age", cluster="site")
    assert fit.adjustment_set == ("site",)


def test_survey_weights_change_the_population():
    rng, data = np.random.default_rng(0), confounded(60_000)
    chance = np.where(data.c, 0.6, 0.1) * np.where(data.y, 1, 0.5)
    sample = data.assign(weight=500 / chance)[rng.random(len(data)) < chance]
    fit = fas(sample, "x", "y", trial_of(ADJUSTED, 300), survey_weights="weight")
    assert (fit.adjustment_set, fit.rows_used) == (("c",), len(sample))
    assert fit.estimate[1].tolist() == pytest.approx(ADJUSTED, abs=0.03)


def test_a_time_to_an_event_against_a_hazard_ratio_or_kaplan_meier_risks():
    rng = np.random.default_rng(0)
    frail = rng.integers(0, 2, 8_000)
    x = coin(rng, 0.25 + 0.5 * frail)
    time, leaves = rng.exponential(1 / (0.05 + 0.1 * frail) / 0.6**x), rng.exponential(15 - 8 * frail)
    data = pd.DataFrame({"x": x, "frail": frail, "years": np.minimum(time, leaves), "died": time < leaves})
    risks = 1 - np.exp(-5 * np.outer([1, 0.6], [0.05, 0.15])).mean(1)
    by_ratio = Trial.from_effect("HR", 0.61, (0.5, 0.745), arm=1, reference=0)
    by_risks = Trial.from_risks({arm: (risk, (risk - 0.04, risk + 0.04)) for arm, risk in enumerate(risks)})
    for trial in (by_ratio, by_risks):
        fit = pickle.loads(pickle.dumps(fas(data, "x", Survival("years", "died", horizon=5), trial)))
        assert fit.adjustment_set == ("frail",)
        assert fit.estimate[1].tolist() == pytest.approx(risks, abs=0.025)
        effect = fit.effect(data, measure="hazard_ratio")
        assert ends(effect) == pytest.approx(fit.contrast("hazard_ratio").iloc[-1, 3:].tolist())
        assert effect.lower < 0.61 < effect.upper
        assert effect.curves.groupby("arm")["risk"].last().to_dict() == pytest.approx(effect.means)
        assert fit.effect(data, measure="restricted_mean").lower > 0


def test_independent_causes_of_the_exposure_are_placed_by_the_rows_alone():
    rng = np.random.default_rng(0)
    age, severity = rng.normal(size=(2, 10_000))
    x = coin(rng, expit(age + severity))
    data = pd.DataFrame({"x": x, "y": x + age + severity + rng.normal(size=len(x)), "age": age, "severity": severity})
    fit = fas(data, "x", "y", Trial.from_means({0: (0, 1.7, 10), 1: (1, 1.7, 10)}))
    assert (fit.adjustment_set, fit.precedence.min() > 0.95) == (("age", "severity"), True)
