"""What the user says of the columns, and columns that FAS cannot use."""

import numpy as np
import pytest

from adjplug import DataError, NotIdentifiedError, Trial, fas
from adjplug.methods.fas import candidates
from tests.fas.worlds import ADJUSTED, LINEAR_TRIAL, confounded, linear, trial_of

NOISE = np.random.default_rng(8).normal(size=4_000)


def means(per_arm):
    return Trial.from_means({0: (10, 2.8, per_arm), 1: (12, 2.8, per_arm)})


def test_tiers_declare_the_earlier_columns_and_forbid_the_later():
    data = linear().assign(after=lambda rows: rows.x + NOISE)
    fit = fas(data, "x", "y", means(30), tiers=[["age"], ["x"], ["after", "y"]])
    assert (fit.adjustment_set, fit.declared) == (("age",), ("age",))
    assert "after" not in fit.candidates


def test_no_set_holds_an_instrument():
    data = linear().assign(offer=lambda rows: rows.x + NOISE)
    assert "offer" not in fas(data, "x", "y", LINEAR_TRIAL, instruments="offer", pretreatment="age").candidates


def test_a_failed_negative_control_withholds_the_set():
    data = linear()
    passed, failed = (
        fas(data.assign(falls=falls), "x", "y", LINEAR_TRIAL, pretreatment="age", negative_controls="falls")
        for falls in (data.age / 10 + NOISE, data.x + NOISE)
    )
    assert (passed.adjustment_set, passed.failed_controls) == (("age",), ())
    assert (failed.adjustment_set, failed.failed_controls) == (None, ("falls",))
    assert "still seems to affect falls" in failed.summary()


def test_the_tolerance_decides_how_close_a_set_must_be():
    strict, lax = (fas(confounded(), "x", "y", trial_of(ADJUSTED), tolerance=one) for one in (0.001, 0.1))
    assert (strict.verdict, strict.tolerance, lax.verdict) == ("compatible", 0.001, "supported")
    assert strict.adjustment_set == lax.adjustment_set == ("c",)
    with pytest.raises(DataError, match="tolerance"):
        fas(confounded(), "x", "y", trial_of(ADJUSTED), tolerance=-1)


def test_a_reading_can_be_overruled():
    data = linear().assign(age=lambda rows: (rows.age // 4).astype(int), stage=np.arange(4_000) % 4)
    fit = fas(data, "x", "y", LINEAR_TRIAL, categorical="age", numeric="stage")
    assert fit.categorical == ("age", "x")


def test_the_effect_and_its_alternatives():
    data = linear()
    fit = fas(data, "x", "y", LINEAR_TRIAL, pretreatment=["age", "noise"])
    estimates = fit.alternatives(data)["estimate"]
    assert estimates["compatible"] == fit.effect(data).estimate
    assert estimates["crude"] > 3
    assert estimates[["all declared", "candidate 1", "compatible"]].tolist() == pytest.approx([2] * 3, abs=0.2)


@pytest.mark.parametrize(
    ("spoil", "remedy"),
    [
        (lambda age: age.map("{:.2f} years".format), "years'.*Convert it"),
        (lambda age: age.mask(age.index % 20 == 0, -999), "-999.*replace it with NaN"),
        (lambda age: age.where(age.index % 10 == 0), "400 rows. Fill them in"),
    ],
)
def test_a_small_trial_cannot_vouch_for_a_set_without_a_column_that_may_confound(spoil, remedy):
    data = linear()
    data = data.assign(y=data.y - 0.15 * (data.age - 50), age=spoil(data.age))
    fit = fas(data, "x", "y", means(50))
    assert (fit.verdict, fit.untested) == ("undetermined", ("age",))
    with pytest.raises(NotIdentifiedError, match=f"age may confound.*{remedy}.*forbid="):
        fit.require_set()
    assert fas(data, "x", "y", means(50), forbid="age").untested == ()


def test_a_large_trial_can_settle_it_either_way():
    data = linear(20_000)
    spoilt = data.age.map("{:.2f} years".format)
    refuted = fas(data.assign(age=spoilt), "x", "y", means(20_000))
    assert refuted.verdict == "none_exists"
    assert "No adjustment set without age" in refuted.summary()
    confirmed = fas(data.assign(text=spoilt), "x", "y", means(20_000))
    assert (confirmed.adjustment_set, confirmed.untested) == (("age",), ("text",))


def test_gaps_that_follow_the_pair_do_not_make_a_predictor_a_suspect():
    data = linear().assign(y=lambda rows: rows.y + 2 * rows.noise)
    data["noise"] = data.noise.mask((data.x == 1) & (data.y + 3 * NOISE > 15))
    fit = fas(data, "x", "y", LINEAR_TRIAL, pretreatment=["age", "noise"])
    assert (fit.adjustment_set, fit.untested, fit.rows_lost) == (("age",), (), 0)


def test_confounders_past_the_limit_are_not_taken_to_be_harmless(monkeypatch):
    monkeypatch.setattr(candidates, "MOST_SCREENED", 1)
    fit = fas(linear().assign(proxy=lambda rows: rows.age + 9 * NOISE), "x", "y", means(50))
    assert (fit.adjustment_set, fit.untested) == (None, ("proxy",))
