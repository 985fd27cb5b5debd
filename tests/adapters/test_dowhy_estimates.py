"""Each way in which DoWhy can turn a right set into a wrong number. The set is fixed by a graph."""

import copy
import pickle
import warnings

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.special import expit

from adjplug import AdjplugWarning, DataError, Graph, NotIdentifiedError
from adjplug.dowhy import CausalModel
from adjplug.dowhy.estimators import ESTIMATORS

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning:dowhy", "ignore::FutureWarning:dowhy")
every_estimator = pytest.mark.parametrize("method", ESTIMATORS)
WEIGHTING = "propensity_score_weighting"


def adjusting(data, covariates=("c", "site"), x="x", y="y", **options):
    graph = Graph([(x, y), *((covariate, end) for covariate in covariates for end in (x, y))])
    return CausalModel(data, x, y, graph=graph, **options)


def estimate(model, method="linear_regression", prefix="backdoor", **options):
    if method == "generalized_linear_model":
        options["method_params"] = {"glm_family": sm.families.Gaussian()}
    return model.estimate_effect(model.identify_effect(), method_name=f"{prefix}.{method}", **options)


@every_estimator
@pytest.mark.parametrize("prefix", ["backdoor", "general_adjustment"])
def test_each_estimator_finds_the_effect_and_leaves_the_frame_alone(confounded, method, prefix):
    before = confounded.copy()
    found = estimate(adjusting(confounded), method, prefix)
    assert found.value == pytest.approx(2, abs=0.12)
    assert "2,500 complete rows" in str(found)
    pd.testing.assert_frame_equal(confounded, before)


REFUTERS = {
    "random_common_cause": 2,
    "placebo_treatment_refuter": 0,
    "data_subset_refuter": 2,
    "bootstrap_refuter": 2,
    "dummy_outcome_refuter": 0,
    "add_unobserved_common_cause": 2,
}


@every_estimator
def test_each_refuter_gives_the_value_it_should(confounded, method):
    data = confounded.head(800).astype({"site": "category", "x": float})
    model = adjusting(data)
    found = estimate(model, method)
    options = {"num_simulations": 3, "random_seed": 0}
    options |= {"effect_strength_on_treatment": 0.01, "effect_strength_on_outcome": 0.02}
    for refuter, expected in REFUTERS.items():
        refuted = model.refute_estimate(model.identify_effect(), found, method_name=refuter, **options)
        assert np.ravel(refuted)[0].new_effect == pytest.approx(expected, abs=0.3), refuter
    assert list(data) == list(confounded)


def test_a_random_common_cause_refits_the_propensity_score(confounded):
    model = adjusting(confounded)
    found = estimate(model, WEIGHTING)
    refuted = model.refute_estimate(None, found, "random_common_cause", num_simulations=2, random_seed=0)
    assert 1e-7 < abs(refuted.new_effect - found.value) < 0.02


def test_a_seeded_refuter_draws_different_subsets(confounded):
    model = adjusting(confounded)
    refuted = model.refute_estimate(None, estimate(model), "data_subset_refuter", num_simulations=10, random_state=0)
    assert refuted.refutation_result["p_value"] > 0.05


def test_a_dummy_outcome_may_be_fitted_to_the_covariates(confounded):
    model = adjusting(confounded, ["c"])
    steps = [("linear_regression", {}), ("noise", {"std_dev": 0.5})]
    options = {"transformation_list": steps, "num_simulations": 2, "random_seed": 0}
    refuted = model.refute_estimate(None, estimate(model), "dummy_outcome_refuter", **options)
    assert [arm.new_effect for arm in refuted] == pytest.approx([0, 0], abs=0.1)


def test_a_second_set_does_not_reuse_the_first_one_s_scores(confounded):
    assert estimate(adjusting(confounded), WEIGHTING).value == pytest.approx(2, abs=0.1)
    assert estimate(adjusting(confounded, ["m"]), WEIGHTING).value > 2.6


def test_a_set_edited_in_dowhy_s_way_is_the_one_used(confounded):
    model = adjusting(confounded)
    estimand = model.identify_effect()
    edited = copy.deepcopy(estimand)
    edited.set_backdoor_variables(["m"])
    values = [model.estimate_effect(one, f"backdoor.{WEIGHTING}").value for one in (estimand, edited)]
    assert values == [estimate(adjusting(confounded, z), WEIGHTING).value for z in (["c", "site"], ["m"])]


@pytest.mark.parametrize("name", ["propensity_score", "strata", "d_y", "placebo", "w_random", "a b, 'é':", 7])
def test_any_name_may_be_a_covariate_s(confounded, name):
    expected = estimate(adjusting(confounded), WEIGHTING).value
    model = adjusting(confounded.rename(columns={"c": name, "m": 8}), [name, "site"])
    found = estimate(model, WEIGHTING)
    assert found.value == pytest.approx(expected)
    refuted = model.refute_estimate(None, found, "random_common_cause", num_simulations=2, random_seed=0)
    assert refuted.new_effect == pytest.approx(expected, abs=0.02)


def test_scores_of_the_user_s_own_are_refused(confounded):
    with pytest.raises(ValueError, match="bypass the adjustment set"):
        estimate(adjusting(confounded), WEIGHTING, method_params={"propensity_score_column": "m"})


def discrete_study(seed, rows=5_000):
    rng = np.random.default_rng(seed)
    c = rng.choice(3, rows, p=[0.8, 0.1, 0.1])
    x = rng.random(rows) < np.array([0.15, 0.45, 0.9])[c]
    return pd.DataFrame({"x": x, "y": rng.random(rows) < 0.2 * x + np.array([0.2, 0.05, 0.75])[c], "c": c})


@pytest.mark.parametrize("method", [name for name in ESTIMATORS if "matching" in name or "stratification" in name])
@pytest.mark.parametrize("seed", range(2))
def test_matching_and_strata_on_a_discrete_covariate_give_the_standardised_difference(method, seed):
    data = discrete_study(seed)
    means = data.groupby(["c", "x"])["y"].mean().unstack()
    exact = (means[True] - means[False]) @ data["c"].value_counts(normalize=True)
    assert estimate(adjusting(data, ["c"]), method).value == pytest.approx(exact)


def test_the_interval_of_matching_resamples_the_real_outcomes():
    data = discrete_study(0)
    variances = data.astype({"y": float}).groupby(["c", "x"])["y"].sem().pow(2).groupby("c").sum()
    exact = np.sqrt(variances @ data["c"].value_counts(normalize=True) ** 2)
    found = estimate(adjusting(data, ["c"]), "propensity_score_matching", method_params={"num_simulations": 40})
    np.random.seed(0)
    assert found.get_standard_error() == pytest.approx(exact, rel=0.35)


@pytest.mark.parametrize("method", [WEIGHTING, "doubly_robust"])
def test_a_rare_treatment_is_still_adjusted(method):
    rng = np.random.default_rng(0)
    c = rng.standard_normal(30_000)
    x = rng.random(len(c)) < expit(0.7 * c - 4)
    data = pd.DataFrame({"x": x, "y": 2 * x + c + 0.5 * rng.standard_normal(len(c)), "c": c})
    assert estimate(adjusting(data, ["c"]), method).value == pytest.approx(2, abs=0.12)


def test_without_overlap_the_average_effect_has_a_warning_and_the_effect_on_the_treated_is_right():
    rng = np.random.default_rng(0)
    c = rng.uniform(-10, 1, 20_000)
    x = rng.random(len(c)) < expit(2 * c - 2)
    model = adjusting(pd.DataFrame({"x": x, "y": 2 * x + c + rng.normal(0, 0.3, len(c)), "c": c}), ["c"])
    with pytest.warns(AdjplugWarning, match="resemble no row"):
        estimate(model, WEIGHTING)
    with warnings.catch_warnings(action="error", category=AdjplugWarning):
        assert estimate(model, WEIGHTING, target_units="att").value == pytest.approx(2, abs=0.1)


@every_estimator
def test_the_empty_set_gives_the_difference_of_means(confounded, method):
    means = confounded.groupby("x")["y"].mean()
    assert estimate(adjusting(confounded, []), method).value == pytest.approx(means[1] - means[0])


@pytest.mark.parametrize("method_name", ["iv.instrumental_variable", "frontdoor.two_stage_regression", None])
def test_a_method_that_does_not_adjust_is_refused(confounded, method_name):
    model = adjusting(confounded)
    with pytest.raises(ValueError, match=r"backdoor\.linear_regression"):
        model.estimate_effect(model.identify_effect(), method_name=method_name)


def test_a_collider_cannot_enter_as_an_effect_modifier(confounded):
    graph = Graph.from_dagitty("dag { x -> y  {c site} -> {x y}  {x y} -> collider }")
    model = CausalModel(confounded, "x", "y", graph=graph, effect_modifiers=["collider"])
    with pytest.raises(NotIdentifiedError, match="effect modifiers collider"):
        estimate(model)
    assert estimate(model, effect_modifiers=[]).value == pytest.approx(2, abs=0.1)


@pytest.mark.parametrize("labels", [[0, 1], ["north", "south"]])
def test_conditional_effects_follow_the_modifier_and_the_doses(labels):
    rng = np.random.default_rng(0)
    group = rng.integers(2, size=2_000)
    x = group + rng.standard_normal(len(group))
    data = pd.DataFrame(
        {"x": x, "y": x * (1 + group) + group + rng.normal(0, 0.3, len(x)), "g": np.take(labels, group)}
    )
    found = estimate(adjusting(data, ["g"]), effect_modifiers="g", treatment_value=3)
    assert found.conditional_estimates[labels].tolist() == pytest.approx([3, 6], abs=0.1)


def test_the_placebo_of_a_dose_varies(confounded):
    model = adjusting(confounded, ["site"], x="c")
    refuted = model.refute_estimate(
        None, estimate(model), "placebo_treatment_refuter", num_simulations=5, random_seed=0
    )
    assert 1e-6 < abs(refuted.new_effect) < 0.1


def test_arms_that_do_not_say_which_is_the_control_must_be_named(confounded):
    model = adjusting(confounded.assign(x=confounded["x"].map({0: "usual", 1: "new"})))
    with pytest.raises(DataError, match="control_value and treatment_value"):
        estimate(model, WEIGHTING)
    assert estimate(model, WEIGHTING, control_value="usual", treatment_value="new").value == pytest.approx(2, abs=0.1)


def test_swapped_arms_swap_the_sign(confounded):
    found = estimate(adjusting(confounded), WEIGHTING, control_value=1, treatment_value=0)
    assert found.value == pytest.approx(-2, abs=0.1)


def test_two_of_several_arms_are_compared_among_their_rows(confounded):
    arms = confounded["x"].map({0: "a", 1: "b"}).where(confounded.index % 5 > 0, "c")
    with pytest.warns(AdjplugWarning, match="among the rows"):
        found = estimate(adjusting(confounded.assign(x=arms)), control_value="a", treatment_value="b")
    assert found.value == pytest.approx(2, abs=0.1)


def test_a_text_outcome_counts_its_yes_or_is_refused():
    data = discrete_study(0)
    worded = adjusting(data.assign(y=data["y"].map({True: "yes", False: "no"})), ["c"])
    assert estimate(worded).value == pytest.approx(estimate(adjusting(data, ["c"])).value)
    with pytest.raises(DataError, match="Recode it"):
        estimate(adjusting(data.assign(y=data["y"].map({True: "b", False: "a"})), ["c"]))


def test_exact_matching_is_refused(confounded):
    with pytest.raises(ValueError, match="exact_match_cols"):
        estimate(adjusting(confounded), "distance_matching", method_params={"fit_params": {"exact_match_cols": ["c"]}})


def test_sensitivity_analyses_run_on_the_adjusted_fit(confounded):
    model = adjusting(confounded)
    found = estimate(model)
    options = {"method_name": "add_unobserved_common_cause", "plot_estimate": False}
    e_value = model.refute_estimate(None, found, simulation_method="e-value", **options)
    assert e_value.stats["converted_estimate"] == pytest.approx(
        np.exp(0.91 * found.value / confounded["y"].std()), 0.01
    )
    partial = model.refute_estimate(
        None,
        found,
        simulation_method="linear-partial-R2",
        benchmark_common_causes=["c"],
        effect_fraction_on_treatment=[0.2],
        **options,
    )
    assert partial.stats["estimate"] == pytest.approx(found.value)


def test_an_estimate_survives_pickling(confounded):
    found = estimate(adjusting(confounded), WEIGHTING)
    assert (
        pickle.loads(pickle.dumps(found.estimator)).estimate_effect(confounded, target_units="ate").value == found.value
    )
