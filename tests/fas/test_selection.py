"""Trials on selected populations."""

import numpy as np
import pandas as pd
import pytest

from adjplug import DataError, NotIdentifiedError, Trial, fas
from adjplug.methods.fas.trials.population import balance
from tests.fas.worlds import ADJUSTED, P_Y, confounded, linear, trial_of

MOSTLY_C = P_Y @ [0.1, 0.9]


@pytest.mark.parametrize(
    "reported",
    [{0: 200, 1: 1800}, {0: 0.1, 1: 0.9}, {0: 10, 1: 90}, {1: 0.9}, {"0": 0.1, "TRUE": 0.9}, (0.9, 0.3), {"mean": 0.9}],
)
def test_the_estimate_is_for_the_observational_population(reported):
    fit = fas(confounded(), "x", "y", trial_of(MOSTLY_C, marginals={"c": reported}))
    assert (fit.adjustment_set, fit.selected) == (("c",), True)
    assert fit.estimate[1].tolist() == pytest.approx(ADJUSTED, abs=0.02)


def test_a_confounder_that_the_trial_excluded_is_kept():
    fit = fas(confounded(), "x", "y", trial_of(P_Y[:, 0], marginals={"c": {0: 2000, 1: 0}}))
    assert fit.best_set == ("c",)
    assert fit.estimate[1].tolist() == pytest.approx(ADJUSTED, abs=0.03)


def test_no_set_under_selection_leaves_no_estimate():
    fit = fas(confounded(), "x", "y", trial_of([0.8, 0.3], marginals={"c": {0: 0.1, 1: 0.9}}))
    assert (fit.verdict, fit.estimate) == ("none_exists", None)
    assert "no estimate" in fit.summary()
    assert "combined" not in fit.comparison()["kind"].tolist()
    for needs_an_estimate in (fit.interval, fit.contrast):
        with pytest.raises(NotIdentifiedError):
            needs_an_estimate()


def test_a_baseline_table_that_matches_the_rows_is_no_selection():
    fit = fas(confounded(), "x", "y", trial_of([0.6, 0.3], marginals={"c": {0: 990, 1: 1010}}))
    assert (fit.verdict, fit.selected) == ("none_exists", False)
    assert fit.estimate[1].tolist() == pytest.approx([0.6, 0.3], abs=0.03)


def test_an_unreported_selection_is_noticed():
    fit = fas(confounded(), "x", "y", trial_of(MOSTLY_C))
    assert fit.adjustment_set == ("c",)
    assert fit.estimate[1].tolist() == pytest.approx(ADJUSTED, abs=0.03)
    assert fit.shift_probability > 0.3
    assert "healthier or sicker" in fit.summary()


@pytest.mark.parametrize(
    "age",
    [
        (58, 8),
        {(30, 50): 0.16, (50, 58): 0.34, (58, 66): 0.34, (66, np.inf): 0.16},
        {pd.Interval(0, 50): 96, pd.Interval(50, 58): 204, pd.Interval(58, 66): 204, pd.Interval(66, 99): 96},
    ],
)
def test_a_continuous_covariate_in_the_baseline_table(age):
    trial = Trial.from_means({0: (11.6, 2.6, 300), 1: (13.6, 2.6, 300)}, marginals={"age": age})
    fit = fas(linear(), "x", "y", trial)
    assert fit.adjustment_set == ("age",)
    assert fit.estimate["mean"].tolist() == pytest.approx([10, 12], abs=0.15)


def test_constant_columns_zero_counts_and_rare_unseen_levels_are_ordinary():
    marginals = {"c": {0: 980, 1: 990, 2: 30, 3: 0}, "site": {"a": 2000, "b": 0}}
    assert fas(confounded().assign(site="a"), "x", "y", trial_of(ADJUSTED, marginals=marginals)).adjustment_set == (
        "c",
    )


def test_a_forbidden_column_still_describes_the_trial():
    data = confounded().assign(sex=np.arange(10_000) % 2)
    fit = fas(data, "x", "y", trial_of(ADJUSTED, marginals={"sex": {0: 0.9, 1: 0.1}}), forbid="sex")
    assert (fit.adjustment_set, fit.candidates, fit.selected) == (("c",), ("c",), True)


@pytest.mark.parametrize(
    ("marginals", "message"),
    [
        ({"c": {0: 0.5, 1: 0.3, 2: 0.2}}, "cannot reach.*'c'.*20%"),
        ({"site": {"a": 0.5, "b": 0.5}}, "cannot reach.*'site'"),
        ({"age": (130, 5)}, "cannot reach.*'age'"),
        ({"age": {(0, 60): 0.5, (200, 300): 0.5}}, "cannot reach.*'age'"),
        ({"c": {0: 0.9, 1: 0.1}, "twin": {0: 0.1, 1: 0.9}}, "cannot reach.*'(c|twin)'"),
        ({"c": {0: 0, 1: 1}, "twin": {0: 1, 1: 0}}, "cannot reach.*'twin'"),
        ({"age": {(0, 60): 0.5, (50, 99): 0.5}}, "'age' overlap"),
        ({"age": {"old": 1}}, "'age'.*mean, sd"),
        ({"c": {1: 700}}, "'c' cover 700"),
        ({"c": {0: 0.3, 1: 0.3}}, "'c' add up to 0.60"),
        ({"agee": (50, 10)}, "Did you mean 'age'"),
        ({"x": {0: 0.5, 1: 0.5}}, "is the exposure"),
    ],
)
def test_unusable_marginals_name_the_column(marginals, message):
    data = confounded().assign(site="a", age=linear(10_000)["age"], twin=lambda rows: rows.c)
    with pytest.raises(DataError, match=message):
        fas(data, "x", "y", trial_of(ADJUSTED, marginals=marginals))


def test_newton_finds_the_weights_of_proportional_fitting():
    table = np.random.default_rng(0).dirichlet(np.ones(6)).reshape(2, 3)
    wanted, fitted = (np.array([0.7, 0.3]), np.array([0.2, 0.3, 0.5])), table.copy()
    for _ in range(200):
        fitted *= (wanted[0] / fitted.sum(1))[:, None]
        fitted *= wanted[1] / fitted.sum(0)
    rows, columns = np.indices(table.shape).reshape(2, -1)
    gaps = np.hstack([np.eye(2)[rows] - wanted[0], np.eye(3)[columns] - wanted[1]])
    assert balance(gaps, table.ravel())[1] == pytest.approx(fitted.ravel(), abs=1e-3)
