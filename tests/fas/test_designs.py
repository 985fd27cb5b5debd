"""Column types, shapes of trial, and many covariates."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from adjplug import AdjplugWarning, Trial, fas
from adjplug.methods.fas import candidates, inference
from benchmarks.fas_worlds import regression_study
from tests.fas.worlds import ADJUSTED, LINEAR_TRIAL, P_Y, confounded, linear, trial_of


def width(fit):
    lower, upper = fit.interval()
    return (upper - lower).to_numpy().mean()


def test_a_continuous_outcome():
    fit = fas(linear(), "x", "y", LINEAR_TRIAL)
    assert fit.adjustment_set == ("age",)
    assert fit.estimate.columns.tolist() == ["mean"]
    assert fit.contrast("mean_difference")["estimate"].item() == pytest.approx(2, abs=0.15)
    assert fit.predict({"age": [40, 60]}).to_numpy() == pytest.approx(np.array([[8, 10], [12, 14]]), abs=0.25)


def test_means_of_an_outcome_with_few_values():
    fit = fas(confounded(), "x", "y", Trial.from_means({0: (0.3, 0.46, 500), 1: (0.5, 0.5, 500)}))
    assert fit.adjustment_set == ("c",)
    assert fit.estimate["mean"].tolist() == pytest.approx(ADJUSTED, abs=0.02)


@pytest.mark.parametrize("shape", ["square", "product"])
def test_confounding_that_no_straight_line_shows(shape):
    rng = np.random.default_rng(3)
    a, b = rng.normal(size=(2, 6_000))
    cause = a**2 - 1 if shape == "square" else a * b
    x = (rng.random(len(a)) < expit(cause)).astype(int)
    data = pd.DataFrame({"x": x, "y": x + cause + rng.normal(size=len(a)), "a": a, "b": b})
    fit = fas(data, "x", "y", Trial.from_means({0: (0, 1.6, 500), 1: (1, 1.6, 500)}))
    assert fit.adjustment_set == (("a",) if shape == "square" else ("a", "b"))
    assert "a" in fit.curved or shape == "product"
    assert fit.estimate["mean"].tolist() == pytest.approx([0, 1], abs=0.08)


def test_a_site_with_many_levels():
    rng = np.random.default_rng(4)
    site, quality = rng.integers(0, 80, 8_000), rng.normal(size=80)
    x = (rng.random(len(site)) < expit(quality[site])).astype(int)
    data = pd.DataFrame({"x": x, "y": x + quality[site] + rng.normal(size=len(site)), "site": [f"s{s}" for s in site]})
    base = quality.mean()
    fit = fas(data, "x", "y", Trial.from_means({0: (base, 1.4, 300), 1: (base + 1, 1.4, 300)}))
    assert fit.adjustment_set == ("site",)
    assert fit.contrast()["estimate"].item() == pytest.approx(1, abs=0.08)


@pytest.mark.parametrize("grouped", [True, False])
@pytest.mark.parametrize("arms", [["none", "low", "high"], ["high", "none"], ["low"]])
def test_three_doses_three_outcomes_and_arms_for_some_doses(arms, grouped):
    rng = np.random.default_rng(5)
    doses, grades = np.array(["none", "low", "high"]), np.array(["good", "fair", "poor"])

    def people(count, dose=None):
        risk = rng.normal(size=count).round(4)
        risk = np.sign(risk) if grouped else risk
        dose = np.digitize(0.7 * risk + rng.normal(size=count), [-0.5, 0.5]) if dose is None else np.full(count, dose)
        grade = np.digitize(risk - 0.4 * dose + rng.logistic(size=count), [-1, 0.5])
        return pd.DataFrame({"dose": doses[dose], "grade": grades[grade], "risk": risk})

    truth = pd.DataFrame({d: people(50_000, i)["grade"].value_counts(normalize=True) for i, d in enumerate(doses)}).T
    fit = fas(people(10_000), "dose", "grade", Trial((600 * truth.loc[arms]).round()))
    assert fit.adjustment_set == ("risk",) or arms == ["low"]  # the middle dose is hardly confounded
    assert fit.estimate.index.tolist() == arms
    assert (fit.estimate - truth.loc[arms]).abs().max().max() < 0.025
    assert len(fit.contrast()) == 3 * (len(arms) - 1)
    assert fit.verdict.capitalize() in fit.summary()


def test_several_trials_each_with_its_own_population():
    data, first = confounded(), trial_of(ADJUSTED, 40)
    second = trial_of(P_Y @ [0.2, 0.8], 300, marginals={"c": {0: 0.2, 1: 0.8}})
    one, all_three = fas(data, "x", "y", first), fas(data, "x", "y", [first, second, trial_of(ADJUSTED, 200)])
    assert (all_three.adjustment_set, all_three.selected) == (("c",), False)
    assert all_three.estimate[1].tolist() == pytest.approx(ADJUSTED, abs=0.02)
    assert width(all_three) < 0.5 * width(one)
    assert "3 trials of 1,080" in all_three.summary()


def test_strata_without_an_arm_are_reported():
    data = confounded()
    data.loc[data.index[data["x"] == 0][:700], "c"] = 2
    with pytest.warns(AdjplugWarning, match="7.0% of the rows"):
        fit = fas(data, "x", "y", trial_of(ADJUSTED, 20_000), require="c")
    assert fit.empty_strata.to_dict("records") == [{"stratum": {"c": 2}, "arm": 1, "share": pytest.approx(0.07)}]
    assert "empty_strata" in fit.summary()


def test_ranges_without_an_arm_are_reported():
    data = linear().query("x == 0 or age > 36")
    with pytest.warns(AdjplugWarning, match="nobody with age < 36"):
        fit = fas(data, "x", "y", LINEAR_TRIAL)
    (stratum,) = fit.empty_strata.query("arm == 1")["stratum"]
    assert stratum["age"].startswith("< 36")


@pytest.mark.parametrize("seed", range(3))
def test_the_search_agrees_with_the_exhaustive_answer(seed, monkeypatch):
    study = regression_study(
        np.random.default_rng(seed), 300, confounders=8, later=2, noise=0, rows=4_000, continuous_outcome=True
    )
    monkeypatch.setattr(inference, "MOST_EXHAUSTIVE", 0)
    searched = fas(study.data, "x", "y", study.trial)
    monkeypatch.setattr(inference, "MOST_EXHAUSTIVE", 10)
    exhaustive = fas(study.data, "x", "y", study.trial)
    assert (searched.verdict, searched.adjustment_set) == (exhaustive.verdict, exhaustive.adjustment_set)
    assert searched.estimate.to_numpy() == pytest.approx(exhaustive.estimate.to_numpy(), abs=0.02)
    assert searched.no_set_probability == pytest.approx(exhaustive.no_set_probability, abs=0.05)
    assert (searched.inclusion - exhaustive.inclusion).abs().max() < 0.1
    assert searched.ranking["probability"].sum() == pytest.approx(1)


def test_fifty_covariates_with_mediators_and_colliders_among_them():
    study = regression_study(np.random.default_rng(1), 2_000, confounders=21, later=4, noise=25)
    fit = fas(study.data, "x", "y", study.trial)
    assert {name[0] for name in fit.adjustment_set} == {"c"}
    assert fit.estimate.to_numpy() == pytest.approx(study.truth, abs=0.025)


def test_many_weak_binary_confounders_are_not_lost_in_a_network():
    study = regression_study(np.random.default_rng(2), 300, confounders=9, later=0, noise=0, discrete=1)
    assert len(fas(study.data, "x", "y", study.trial).best_set) >= 8


def test_thinning_keeps_the_answer(monkeypatch):
    data = linear(20_000)
    whole = fas(data, "x", "y", LINEAR_TRIAL)
    monkeypatch.setattr(candidates, "MOST_ROWS", 5_000)
    thinned = fas(data, "x", "y", LINEAR_TRIAL)
    assert (thinned.adjustment_set, thinned.rows_used) == (whole.adjustment_set, 20_000)
    assert thinned.estimate.to_numpy() == pytest.approx(whole.estimate.to_numpy(), abs=0.1)
    assert width(thinned) > width(whole)


def test_a_confounder_that_acts_through_a_mediator_survives_screening():
    def people(rng, count, arm=None):
        age = rng.normal(size=count)
        x = (rng.random(count) < expit(1.5 * age)).astype(int) if arm is None else np.full(count, arm)
        marker = (rng.random(count) < expit(2 * age + x)).astype(int)
        return pd.DataFrame({"x": x, "y": rng.random(count) < expit(3 * marker - 2), "age": age, "marker": marker})

    rng = np.random.default_rng(6)
    trial = trial_of([people(rng, 50_000, arm).y.mean() for arm in (0, 1)], 3_000)
    assert fas(people(rng, 20_000), "x", "y", trial).adjustment_set == ("age",)
