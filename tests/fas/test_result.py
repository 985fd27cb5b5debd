import pickle

import numpy as np
import pandas as pd
import pytest

from adjplug import DataError, fas
from tests.fas.worlds import ADJUSTED, LINEAR_TRIAL, P_Y, UNADJUSTED, confounded, linear, trial_of


@pytest.fixture(scope="module")
def fit():
    return fas(confounded(40_000), "x", "y", trial_of(ADJUSTED))


def test_intervals_nest_around_the_estimate(fit):
    ends = [fit.interval(0.99)[0], fit.interval(0.5)[0], fit.estimate, fit.interval(0.5)[1], fit.interval(0.99)[1]]
    assert (np.diff(ends, axis=0) > 0).all()
    with pytest.raises(DataError, match=r"such as 0\.95"):
        fit.interval(95)


@pytest.mark.parametrize(("measure", "truth"), [("risk_difference", 0.2), ("ratio", 5 / 3), ("odds ratio", 7 / 3)])
def test_contrasts(fit, measure, truth):
    row = fit.contrast(measure).set_index("outcome").loc[1]
    assert (row["arm"], row["reference"]) == (1, 0)
    assert row["lower"] < truth < row["upper"]
    assert row["estimate"] == pytest.approx(truth, rel=0.06)


def test_the_reference_can_be_chosen(fit):
    assert fit.contrast(reference="1")["estimate"].tolist() == pytest.approx((-fit.contrast()["estimate"]).tolist())
    with pytest.raises(DataError, match="not an arm"):
        fit.contrast(reference=2)
    with pytest.raises(DataError, match="Use one of"):
        fit.contrast("hazard")


def test_comparison_sets_the_sources_side_by_side(fit):
    effects = fit.comparison().query("outcome == 1").set_index("source")["estimate"].to_dict()
    biased = UNADJUSTED[1] - UNADJUSTED[0]
    expected = {"trial alone": 0.2, "unadjusted": biased, "{c}": 0.2, "{}": biased, "combined": 0.2}
    assert effects == pytest.approx(expected, abs=0.015)


def test_personal_predictions(fit):
    found = fit.predict(pd.DataFrame({"c": [1, None, 0]}, index=list("abc"))).xs(1, axis=1, level="y")
    assert found.loc[["c", "a"]].to_numpy() == pytest.approx(P_Y.T, abs=0.02)
    assert found.loc["b"].isna().all()
    with pytest.raises(DataError, match="no rows with 7"):
        fit.predict({"c": 7})
    with pytest.raises(DataError, match="needs column 'c'"):
        fit.predict({"d": 1})


def test_predictions_from_the_empty_set():
    found = fas(confounded(), "x", "y", trial_of(UNADJUSTED)).predict({"c": [0, 1]})
    assert found[1, 1].tolist() == pytest.approx([UNADJUSTED[1]] * 2, abs=0.02)


def test_summary_frame_and_formula(fit):
    assert "Supported: adjust for c." in repr(fit)
    assert fit.to_frame()["set"].tolist() == [("c",), None, ()]
    assert fit.formula() == "y ~ x + C(c)"


def test_names_stay_text_in_html():
    html = fas(confounded().rename(columns={"c": "<b>"}), "x", "y", trial_of(ADJUSTED))._repr_html_()
    assert "&lt;b&gt;" in html
    assert "<b>" not in html


def test_a_result_pickles_without_its_rows():
    fit = fas(linear(50_000), "x", "y", LINEAR_TRIAL)
    stored = pickle.dumps(fit)
    assert len(stored) < 150_000
    pd.testing.assert_frame_equal(pickle.loads(stored).predict({"age": 50}), fit.predict({"age": 50}))
