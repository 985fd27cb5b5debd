"""A trial's results in each form that papers print, from the search to the estimate."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit, logit

from adjplug import DataError, Trial, fas
from adjplug.methods.fas.links import Link
from tests.fas.worlds import ADJUSTED, confounded, counts_of, linear, trial_of

LINKS = {"difference": np.positive, "ratio": np.log, "odds_ratio": logit}
SLOPES = {"difference": np.ones_like, "ratio": np.reciprocal, "odds_ratio": lambda p: 1 / (p * (1 - p))}


def printed(measure, risks, per_arm, **options):
    risks = np.array(risks)
    effect, error = (
        np.diff(LINKS[measure](risks))[0],
        np.sqrt(SLOPES[measure](risks) ** 2 @ (risks * (1 - risks)) / per_arm),
    )
    estimate = effect if measure == "difference" else np.exp(effect)
    return Trial.from_effect(measure, estimate, standard_error=error, arm=1, reference=0, **options)


def contrast(fit, measure="difference", **options):
    return fit.contrast(measure, **options).iloc[-1][["estimate", "lower", "upper"]].to_numpy(float)


@pytest.mark.parametrize("measure", LINKS)
def test_an_effect_says_what_its_counts_say_of_the_contrast(measure):
    by_effect, by_counts = (
        fas(confounded(), "x", "y", one) for one in (printed(measure, ADJUSTED, 600), trial_of(ADJUSTED, 600))
    )
    assert by_effect.adjustment_set == ("c",)
    assert by_effect.estimate[1].tolist() == pytest.approx(ADJUSTED, abs=0.02)
    assert contrast(by_effect) == pytest.approx(contrast(by_counts), abs=0.012)


@pytest.mark.parametrize("measure", LINKS)
@pytest.mark.parametrize("risks", [[0.3, 0.2], [0.05, 0.04]])
def test_where_the_rows_are_far_off_the_answer_is_the_printed_one(measure, risks):
    fit = fas(confounded(), "x", "y", trial := printed(measure, risks, 5_000))
    reach = 1.96 * trial.effect.error * np.array([0, -1, 1])
    expected = trial.effect.estimate + reach if measure == "difference" else trial.effect.estimate * np.exp(reach)
    assert fit.verdict == "none_exists"
    assert contrast(fit, measure)[:2] == pytest.approx(expected[:2], abs=0.25 * (expected[2] - expected[1]))
    assert contrast(fit, measure)[2] > expected[2] - 0.1 * (expected[2] - expected[1])


def test_a_ratio_is_of_the_event_that_is_named():
    data = confounded().assign(y=lambda rows: np.where(rows.y, "died", "lived"))
    for event, risks in [("died", ADJUSTED), ("lived", 1 - ADJUSTED)]:
        fit = fas(data, "x", "y", printed("ratio", risks, 1_000, event=event))
        assert fit.estimate["died"].tolist() == pytest.approx(ADJUSTED, abs=0.02)
    with pytest.raises(DataError, match="event= in the trial"):
        fas(data, "x", "y", printed("ratio", ADJUSTED, 1_000))


@pytest.mark.parametrize(("measure", "effect", "error"), [("difference", 2, 0.2), ("ratio", 1.2, 0.02)])
def test_an_effect_on_an_amount(measure, effect, error):
    fit = fas(linear(), "x", "y", Trial.from_effect(measure, effect, standard_error=error, arm=1, reference=0))
    assert fit.adjustment_set == ("age",)
    assert fit.estimate["mean"].tolist() == pytest.approx([10, 12], abs=0.2)


@pytest.mark.parametrize(
    ("data", "measure", "effect", "remedy"),
    [(confounded(), "difference", 20, "as shares"), (linear(), "odds_ratio", 2, "Give a difference")],
)
def test_an_effect_that_cannot_be_of_this_outcome(data, measure, effect, remedy):
    with pytest.raises(DataError, match=remedy):
        fas(data, "x", "y", Trial.from_effect(measure, effect, standard_error=0.3, arm=1, reference=0))


def test_trials_in_different_forms_add_up():
    risks = Trial.from_risks({0: (0.3, (0.25, 0.35)), 1: (0.5, (0.445, 0.555))})
    parts = [trial_of(ADJUSTED, 300), printed("ratio", ADJUSTED, 300), printed("odds_ratio", ADJUSTED, 300), risks]
    together, pooled = (fas(confounded(), "x", "y", one) for one in (parts, trial_of(ADJUSTED, 1_220)))
    assert together.bias.error == pytest.approx(pooled.bias.error, rel=0.15)
    as_means = Trial.from_means({0: (0.3, 0.46, 610), 1: (0.5, 0.5, 610)})
    mixed = fas(confounded(), "x", "y", [as_means, trial_of(ADJUSTED, 610)])
    assert mixed.bias.error == pytest.approx(pooled.bias.error, rel=0.15)


@pytest.mark.parametrize("form", [trial_of, lambda *given, **options: printed("ratio", *given, **options)])
def test_intention_to_treat(form):
    seen, adherence = np.array([[0.8, 0.2], [0.3, 0.7]]) @ ADJUSTED, {0: 0.8, 1: 0.7}
    diluted, whole = (
        fas(confounded(), "x", "y", one) for one in (form(seen, 4_000, adherence=adherence), form(ADJUSTED, 1_000))
    )
    assert diluted.adjustment_set == ("c",)
    assert contrast(diluted) == pytest.approx(
        contrast(whole), abs=0.012
    )  # half the contrast takes four times the people
    assert fas(confounded(), "x", "y", form(seen, 4_000)).verdict == "none_exists"


@pytest.mark.parametrize(
    "risks", [0.8 * ADJUSTED, 0.3 * ADJUSTED, expit(logit(ADJUSTED) + 1), expit(logit(ADJUSTED) - 1)]
)
def test_participants_who_are_healthier_or_sicker(risks):
    fit = fas(confounded(), "x", "y", trial_of(risks, 3_000), pretreatment="c")
    estimate, lower, upper = contrast(fit)
    assert fit.adjustment_set == ("c",)
    assert lower < 0.2 < upper
    assert estimate == pytest.approx(0.2, abs=0.035)
    assert "healthier or sicker" in fit.summary()
    assert contrast(fit, target="trial")[0] == pytest.approx(np.diff(risks)[0], abs=0.025)


def test_participants_whose_amounts_are_all_higher():
    fit = fas(linear(), "x", "y", Trial.from_means({0: (12, 2.8, 1_000), 1: (14, 2.8, 1_000)}), pretreatment="age")
    assert fit.adjustment_set == ("age",)
    assert contrast(fit)[0] == pytest.approx(2, abs=0.15)


def opposed(rng, rows, kind, arm=None):
    """`c` raises the outcome among women and lowers it among men, so adjusting for it leaves the overall effect."""
    female, c = rng.integers(0, 2, (2, rows))
    x = (rng.random(rows) < 0.2 + 0.6 * c).astype(int) if arm is None else np.full(rows, arm)
    if kind == "mediator":
        c = (rng.random(rows) < 0.2 + 0.6 * x).astype(int)
    risk = 0.4 + 0.1 * x + 0.5 * (c - 0.5) * (2 * female - 1)
    return pd.DataFrame({"x": x, "y": (rng.random(rows) < risk).astype(int), "c": c, "female": female})


@pytest.mark.parametrize("form", [trial_of, lambda *given, **options: printed("odds_ratio", *given, **options)])
@pytest.mark.parametrize("kind", ["confounder", "mediator"])
def test_subgroups_tell_apart_sets_that_the_overall_result_cannot(kind, form):
    rng = np.random.default_rng(0)
    data = opposed(rng, 20_000, kind)
    risks = np.array([opposed(rng, 200_000, kind, arm).groupby("female").y.mean() for arm in (0, 1)])
    parts = {"female": {sex: form(risks[:, sex], 300) for sex in (0, 1)}}
    fit = fas(data, "x", "y", form(risks.mean(1), 600, subgroups=parts))
    assert ("c" in fit.adjustment_set) == (kind == "confounder")
    assert fit.inclusion["c"] == pytest.approx(float(kind == "confounder"), abs=0.02)


def test_subgroups_are_not_further_trials():
    data = confounded().assign(sex=np.arange(10_000) % 2, old=np.arange(10_000) // 2 % 2)
    halves = {name: {level: counts_of(ADJUSTED, 200) for level in (0, 1)} for name in ("sex", "old")}
    plain, split = (
        fas(data, "x", "y", trial_of(ADJUSTED, 400, subgroups=one), pretreatment="c") for one in (None, halves)
    )
    assert split.participants == (800,)
    assert split.bias.error == pytest.approx(plain.bias.error, rel=0.1)
    assert contrast(split) == pytest.approx(contrast(plain), abs=0.008)


def test_a_subgroup_that_the_baseline_table_excludes():
    trial = trial_of(ADJUSTED, marginals={"c": {0: 1, 1: 0}}, subgroups={"c": {1: counts_of(ADJUSTED, 10)}})
    with pytest.raises(DataError, match="subgroup by 'c' holds no row"):
        fas(confounded(), "x", "y", trial)


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.sampled_from([*LINKS, "hazard_ratio"]), *[st.floats(0.001, 0.999)] * 3)
def test_arms_moved_to_any_level_keep_their_effect_and_stay_risks(measure, first, second, level):
    link = Link(measure, of_risks=True)
    links = link(np.array([first, second]))
    moved = link.invert(links - link.lift(links, np.array([0.3, 0.7]), np.array(level)))
    assert ((moved > 0) & (moved < 1)).all()
    assert np.diff(link(moved)) == pytest.approx(np.diff(links), abs=1e-6)
    assert link.slope(moved) == pytest.approx((link(moved + 1e-9) - link(moved)) / 1e-9, rel=1e-2)


def test_an_effects_reference_is_the_reference_whatever_the_labels():
    data = confounded().assign(x=lambda rows: np.where(rows.x, "A", "B"))
    fit = fas(data, "x", "y", Trial.from_effect("difference", 0.2, (0.15, 0.25), arm="A", reference="B"))
    assert contrast(fit)[0] == fit.effect(data).estimate == pytest.approx(0.2, abs=0.02)


def test_where_covariates_act_alike_in_both_arms_a_doubled_risk_is_no_bias():
    rng = np.random.default_rng(0)
    age = rng.integers(-1, 2, 40_000)
    x = (rng.random(len(age)) < expit(0.6 * age)).astype(int)
    data = pd.DataFrame({"x": x, "y": rng.random(len(age)) < expit(0.5 * age - 0.4 * x - 2.5), "age": age})
    risks = expit(np.add.outer([0, -0.4], [-3, -2.5, -2])).mean(1)
    fit = fas(data, "x", "y", trial_of(2 * risks, 1_500), pretreatment="age")
    assert fit.estimate[True].tolist() == pytest.approx(risks, rel=0.1)


def test_subgroups_refute_a_set_that_matches_the_overall_result():
    data, risks = opposed(np.random.default_rng(0), 20_000, "confounder").drop(columns="c"), [0.4, 0.5]
    whole, split = (
        fas(data, "x", "y", trial_of(risks, 600, subgroups=parts))
        for parts in (None, {"female": dict.fromkeys((0, 1), counts_of(risks, 300))})
    )
    assert (whole.verdict, split.verdict, split.bias.is_rejected) == ("compatible", "none_exists", False)
