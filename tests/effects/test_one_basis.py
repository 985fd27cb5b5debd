"""The terms that the search found reach the estimate, the formula and DoWhy alike."""

import numpy as np
import pytest
import statsmodels.formula.api as smf

import adjplug
from adjplug.dowhy import CausalModel
from tests.effects.worlds import SHAPES, assuming, plain, shaped

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning:dowhy", "ignore::FutureWarning:dowhy")


@pytest.mark.parametrize("shape", SHAPES)
def test_every_route_to_a_number_follows_the_shape(shape):
    data = shaped(shape)
    model = CausalModel(data, "x", "y", common_causes=list(data)[2:])
    estimand = model.identify_effect(method_name="ldp", assume_no_hidden_confounders=True)
    numbers = {
        name: model.estimate_effect(estimand, f"backdoor.{name}").value
        for name in ("adjplug", "linear_regression", "propensity_score_weighting", "doubly_robust")
    }
    numbers["formula"] = smf.ols(estimand.result.formula(), data).fit().params["x"]
    numbers["effect"] = estimand.result.effect(data).estimate
    assert numbers == pytest.approx(dict.fromkeys(numbers, 0.5), abs=0.06)
    assert numbers["formula"] == pytest.approx(numbers["linear_regression"], abs=1e-3)


@pytest.mark.parametrize("shape", ["step", "product", "curved date"])
def test_fas_has_the_same_terms(shape):
    data = shaped(shape)
    control = (data.y - 0.5 * data.x).mean()
    trial = adjplug.Trial.from_means({0: (control, 1.5, 2_000), 1: (control + 0.5, 1.5, 2_000)})
    fit = adjplug.fas(data, "x", "y", trial, pretreatment=list(data)[2:])
    assert smf.ols(fit.formula(), data).fit().params["x"] == pytest.approx(0.5, abs=0.06)
    assert np.diff(fit.predict(data).mean()) == pytest.approx(0.5, abs=0.06)


def test_without_a_declaration_a_product_is_still_not_missed():
    data = shaped("product").assign(w=lambda rows: np.random.default_rng(1).normal(size=len(rows)))
    data["x"] = data.x + data.w
    found = adjplug.ldp(data, "x", "y", assume_no_hidden_confounders=True)
    assert found.adjustment_set is None or {"a", "b"} <= set(found.adjustment_set)


def test_straight_lines_stay_straight():
    formulas = [assuming(plain(seed).drop(columns="habit")).formula() for seed in range(30)]
    assert formulas.count("y ~ x + fitness + severity") >= 27
