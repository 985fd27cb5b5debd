"""EconML through DoWhy, on our estimands. It pins scikit-learn, so it is not among the test extras."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.linear_model import LinearRegression

from adjplug import DataError
from adjplug.dowhy import CausalModel, refute_estimate

pytest.importorskip("econml")
pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::FutureWarning")
SETTINGS = {
    "dml.LinearDML": {"model_y": LinearRegression(), "model_t": LinearRegression(), "random_state": 0},
    "metalearners.TLearner": {"models": LinearRegression()},
}
every_learner = pytest.mark.parametrize("learner", SETTINGS)


@pytest.fixture
def study():
    """The effect is 0 where sex is 1, and 2 where it is 2. Age confounds through a step."""
    rng = np.random.default_rng(0)
    sex, grade, (age, w) = rng.integers(1, 3, 6_000), rng.integers(3, size=6_000), rng.standard_normal((2, 6_000))
    push = 0.5 * np.sign(age) + 0.5 * (grade == 1) + sex
    x = (rng.random(len(sex)) < expit(push + w - 2)).astype(int)
    y = 2 * x * (sex - 1) + push + rng.normal(0, 0.5, len(x))
    return pd.DataFrame({"x": x, "y": y, "sex": sex, "grade": grade, "age": age, "w": w})


def estimate(data, learner, assumed=True, **options):
    model = CausalModel(data, "x", "y", common_causes=["sex", "grade", "age"], instruments=None if assumed else ["w"])
    estimand = model.identify_effect(method_name="ldp", assume_no_hidden_confounders=assumed)
    parameters = {"init_params": SETTINGS[learner], "fit_params": {}}
    return model.estimate_effect(estimand, f"backdoor.econml.{learner}", method_params=parameters, **options)


@every_learner
def test_the_effect_is_averaged_over_the_target(study, learner):
    for units, rows in {"ate": study, "att": study[study.x == 1]}.items():
        assert estimate(study, learner, target_units=units).value == pytest.approx(2 * rows.sex.mean() - 2, abs=0.07)


@every_learner
@pytest.mark.parametrize("labels", [(1, 2), ("f", "m")])
def test_targets_are_in_the_user_s_own_labels(study, learner, labels):
    study["sex"] = np.take(labels, study.sex - 1)
    for units in (lambda rows: rows.sex == labels[0], study[study.sex == labels[0]]):
        found = estimate(study, learner, effect_modifiers=["sex", "grade"], target_units=units)
        assert found.value == pytest.approx(0, abs=0.07)
    assert found.estimator.effect(study[study.sex == labels[1]]).mean() == pytest.approx(2, abs=0.07)


def test_a_frame_needs_only_the_modifiers_and_their_known_levels(study):
    found = estimate(study, "dml.LinearDML", effect_modifiers="sex", target_units=pd.DataFrame({"sex": [1, 2]}))
    assert found.cate_estimates.ravel() == pytest.approx([0, 2], abs=0.07)
    with pytest.raises(DataError, match="no rows with 0"):
        estimate(study, "dml.LinearDML", effect_modifiers="sex", target_units=pd.DataFrame({"sex": [0]}))


@every_learner
def test_gaps_neither_bias_the_estimate_nor_stop_a_refuter(study, learner):
    lost = np.random.default_rng(1).random(len(study)) < 0.6 * expit(2 * study.y - 5)
    found = estimate(study.assign(age=study.age.mask(lost)), learner)
    refuted = refute_estimate(found, "data_subset_refuter", num_simulations=2)
    assert [found.value, refuted.new_effect] == pytest.approx([1, 1], abs=0.07)


@pytest.mark.parametrize("is_even", [True, False])
def test_intervals_allow_for_the_doubt_about_the_set(study, is_even):
    study["y"] -= is_even * 2 * study.x * (study.sex - 1)
    sure, doubted = (
        estimate(study, "dml.LinearDML", assumed, confidence_intervals=True).get_confidence_intervals()
        for assumed in (True, False)
    )
    assert np.all(doubted[1] - doubted[0] > 1.1 * (sure[1] - sure[0]))
