"""The paper's Figure 1, and the three kinds of answer."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from adjplug import NotIdentifiedError, Trial, fas
from benchmarks.fas_statin import STOMP, STOMP_WITHOUT_AGE
from benchmarks.fas_worlds import regression_study, statin_records, trial_study
from tests.fas.worlds import ADJUSTED, UNADJUSTED, confounded, trial_of


def figure_1(world, rng, rows, arm=None):
    def event(log_odds):
        return (rng.random(rows) < expit(log_odds)).astype(int)

    c, hidden = event(0), event(0) * (world == "hidden")
    cause = 0 if world == "mediator" else 2.5 * (c - 0.5) + 3 * (hidden - hidden.mean())
    x = event(cause) if arm is None else np.full(rows, arm)
    if world == "mediator":
        c = event(2.5 * (x - 0.5))
    return {"x": x, "y": event(-1.5 + 0.8 * x + 2 * c + 3 * (hidden - hidden.mean())), "c": c}


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("world", "verdict", "members"),
    [("confounder", "compatible", ("c",)), ("mediator", "compatible", ()), ("hidden", "none_exists", None)],
)
def test_figure_1(world, verdict, members, seed):
    rng = np.random.default_rng(seed)
    data = pd.DataFrame(figure_1(world, rng, 10_000))
    risks = [figure_1(world, rng, 1_000, arm)["y"].mean() for arm in (0, 1)]
    fit = fas(data, "x", "y", trial_of(risks))
    assert (fit.verdict, fit.adjustment_set) == (verdict, members)
    assert fit.estimate[1].tolist() == pytest.approx(risks, abs=0.02 if members is None else 0.04)


def test_a_tiny_trial_leaves_the_sets_undetermined_and_says_so():
    fit = fas(confounded(), "x", "y", trial_of([0.25, 0.5], per_arm=4))
    assert (fit.verdict, fit.adjustment_set) == ("undetermined", None)
    assert "can x affect c?" in fit.summary()
    assert fit.estimate is not None
    for needs_a_set in (fit.formula, lambda: fit.predict({"c": 1})):
        with pytest.raises(NotIdentifiedError):
            needs_a_set()


def test_a_set_needs_a_column_that_is_independent_of_the_exposure():
    def people(rng, rows, arm=None):
        hidden, d = rng.integers(0, 2, (2, rows))
        c = (rng.random(rows) < expit(4 * (hidden + d - 1))).astype(int)
        x = (rng.random(rows) < expit(5 * (hidden - 0.5))).astype(int) if arm is None else np.full(rows, arm)
        return pd.DataFrame(
            {"x": x, "y": (rng.random(rows) < expit(0.5 * x + 3 * c - 4 * d)).astype(int), "c": c, "d": d}
        )

    rng = np.random.default_rng(0)
    trial = trial_of([people(rng, 50_000, arm).y.mean() for arm in (0, 1)])
    assert fas(people(rng, 20_000), "x", "y", trial).adjustment_set == ("c", "d")


def test_of_sets_that_tie_the_smallest_is_returned():
    data = confounded()
    data["noise"] = np.random.default_rng(5).integers(0, 3, len(data))
    fit = fas(data, "x", "y", trial_of(ADJUSTED))
    assert fit.adjustment_set == ("c",)
    assert fit.inclusion.to_dict() == pytest.approx({"c": 1, "noise": 0}, abs=0.01)


def test_no_covariates():
    data = confounded()[["x", "y"]]
    assert fas(data, "x", "y", trial_of(UNADJUSTED)).adjustment_set == ()
    assert fas(data, "x", "y", trial_of(ADJUSTED)).verdict == "none_exists"


def test_require_forbid_and_pretreatment():
    data, tiny = confounded().assign(sex=np.arange(10_000) % 2), trial_of([0.25, 0.5], per_arm=4)
    assert fas(data, "x", "y", trial_of(ADJUSTED), require="sex").adjustment_set == ("c", "sex")
    assert fas(data, "x", "y", trial_of(ADJUSTED), forbid="c").verdict == "none_exists"
    assert fas(data, "x", "y", trial_of(UNADJUSTED), require="c").verdict == "none_exists"
    assert fas(data, "x", "y", tiny, pretreatment="c").inclusion["c"] > fas(data, "x", "y", tiny).inclusion["c"]


@pytest.mark.parametrize("grouped", [False, True])
def test_statin_example(grouped):
    records, trial = statin_records(np.random.default_rng(1)), STOMP
    if grouped:
        records["age"] = np.digitize(records["age"], [40, 55, 70])
        trial = Trial(STOMP.counts, marginals={**STOMP.marginals, "age": {0: 0.42, 1: 0.3, 2: 0.2, 3: 0.08}})
    fit = fas(records, "drug", "myalgia", trial)
    assert fit.ranking["set"][0] == fit.best_set == ("age",)
    blind = fas(records.drop(columns="age"), "drug", "myalgia", STOMP_WITHOUT_AGE)
    assert (blind.verdict, blind.estimate) == ("none_exists", None)


@pytest.mark.filterwarnings("ignore::adjplug.AdjplugWarning")
@pytest.mark.parametrize("selection", ["none", "reported"])
def test_estimates_beat_the_trial_and_intervals_cover(selection):
    rng, errors, covered = np.random.default_rng(7), [], []
    for k in range(60):
        study = trial_study(rng, k % 2 == 0, selection, 200)
        fit = fas(study.data, "x", "y", study.trial)
        if fit.estimate is not None:
            errors.append([np.abs(e - study.truth).mean() for e in (fit.estimate.to_numpy(), study.alone)])
            lower, upper = (end.to_numpy() for end in fit.interval())
            covered.append(np.mean((lower - 1e-3 <= study.truth) & (study.truth <= upper + 1e-3)))
    ours, alone = np.mean(errors, axis=0)
    assert ours < 0.6 * alone
    assert np.mean(covered) > 0.9


def test_a_trial_can_judge_rows_in_which_the_arm_fixes_the_outcome():
    data = confounded().assign(y=lambda rows: rows["x"])
    assert fas(data, "x", "y", trial_of([0, 1])).adjustment_set == ()
    assert fas(data, "x", "y", trial_of([0.3, 0.7])).verdict == "none_exists"


@pytest.mark.filterwarnings("ignore::adjplug.AdjplugWarning")
def test_with_few_rows_sets_seldom_hold_a_mediator_or_collider():
    rng = np.random.default_rng(3)
    studies = (regression_study(rng, 200, rows=600) for _ in range(30))
    sets = [fas(study.data, "x", "y", study.trial).adjustment_set for study in studies]
    holds_one = [any(name.startswith("a") for name in members) for members in sets if members is not None]
    assert len(holds_one) >= 4
    assert sum(holds_one) <= 1


def test_a_member_that_nothing_places_before_the_exposure_is_named_until_settled():
    def people(rng, rows, arm=None):
        dose = rng.standard_normal(rows)
        x = (rng.random(rows) < expit(dose)).astype(int) if arm is None else np.full(rows, arm)
        return pd.DataFrame({"x": x, "y": (rng.random(rows) < expit(0.5 * x + 0.4 * dose)).astype(int), "dose": dose})

    rng = np.random.default_rng(0)
    data, risks = people(rng, 20_000), [people(rng, 200_000, arm).y.mean() for arm in (0, 1)]
    small = trial_of(risks, per_arm=100)
    fit = fas(data, "x", "y", small)
    assert (fit.verdict, fit.adjustment_set, fit.doubtful) == ("undetermined", None, ("dose",))
    assert all(words in fit.summary() for words in ("can x affect dose?", "pretreatment=", "forbid="))
    for settled in (
        fas(data, "x", "y", small, pretreatment="dose"),
        fas(data, "x", "y", trial_of(risks, per_arm=2_000)),
    ):
        assert (settled.adjustment_set, settled.doubtful) == (("dose",), ())
