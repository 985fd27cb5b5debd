"""Each way in which DoWhy can turn a right set into a wrong number. The set is fixed by a graph."""

import copy
import pickle

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.special import expit

from adjplug import DataError, Graph, NotIdentifiedError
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
    assert "from 2,500 " in str(found)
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
    assert found.get_standard_error() == pytest.approx(exact, rel=0.35)


@pytest.mark.parametrize("method", [WEIGHTING, "doubly_robust"])
def test_a_rare_treatment_is_still_adjusted(method):
    rng = np.random.default_rng(0)
    c = rng.standard_normal(30_000)
    x = rng.random(len(c)) < expit(0.7 * c - 4)
    data = pd.DataFrame({"x": x, "y": 2 * x + c + 0.5 * rng.standard_normal(len(c)), "c": c})
    assert estimate(adjusting(data, ["c"]), method).value == pytest.approx(2, abs=0.12)


def test_without_overlap_the_average_effect_is_refused_and_the_effect_on_the_treated_is_right():
    rng = np.random.default_rng(0)
    c = rng.uniform(-10, 1, 20_000)
    x = rng.random(len(c)) < expit(2 * c - 2)
    model = adjusting(pd.DataFrame({"x": x, "y": 2 * x + c + rng.normal(0, 0.3, len(c)), "c": c}), ["c"])
    for method in ESTIMATORS:
        with pytest.raises(NotIdentifiedError, match="target_units='att'"):
            estimate(model, method)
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


@pytest.mark.parametrize("method", ["adjplug", "linear_regression", WEIGHTING])
def test_two_of_several_arms_are_compared_for_everyone(method):
    data = uneven()
    other = np.random.default_rng(1).random(len(data)) < 0.7 * data["ill"]
    data["x"] = data["x"].map({0: "a", 1: "b"}).mask(other, "c")
    found = estimate(adjusting(data, ["ill", "age"]), method, control_value="a", treatment_value="b")
    assert found.value == pytest.approx(1, abs=0.1)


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


def uneven(rows=4_000, seed=0):
    """The effect is 2 for the ill, who are half, and 0 for the others. `ill` is 0 or 1."""
    rng = np.random.default_rng(seed)
    ill, age = rng.integers(2, size=rows), rng.normal(50, 10, rows)
    x = (rng.random(rows) < expit(2 * ill - 2 + (age - 50) / 20)).astype(int)
    return pd.DataFrame({"x": x, "y": 2 * x * ill + ill + age / 20 + rng.normal(0, 0.5, rows), "ill": ill, "age": age})


@pytest.mark.parametrize("method", [name for name in ESTIMATORS if name not in ("doubly_robust", "distance_matching")])
def test_an_uneven_effect_is_averaged_over_the_target(method):
    model = adjusting(data := uneven(), ["ill", "age"])
    for units, rows in {"ate": data, "att": data[data.x == 1], "atc": data[data.x == 0]}.items():
        assert estimate(model, method, target_units=units).value == pytest.approx(2 * rows.ill.mean(), abs=0.1), units


@pytest.mark.parametrize("method", ["adjplug", "linear_regression"])
def test_a_function_picks_the_target_by_the_user_s_own_labels(method):
    data = uneven().assign(ill=lambda rows: rows.ill + 1)
    model = adjusting(data, ["ill", "age"])
    found = estimate(model, method, target_units=lambda rows: rows.ill == 1)
    refuted = model.refute_estimate(None, found, "data_subset_refuter", num_simulations=2)
    assert [found.value, refuted.new_effect] == pytest.approx([0, 0], abs=0.12)
    treated = estimate(model, method, target_units=lambda rows: rows.x == 1)
    assert treated.value == pytest.approx(estimate(model, method, target_units="att").value)
    with pytest.raises(DataError, match="effect_modifiers"):
        estimate(model, method, target_units=lambda rows: rows.y > 3)


def test_a_question_that_an_estimator_would_ignore_is_refused():
    model = adjusting(data := uneven(500), ["ill", "age"])
    for method, units in [(WEIGHTING, data), (WEIGHTING, len), ("linear_regression", data), ("adjplug", "treated")]:
        with pytest.raises(DataError, match="target_units"):
            estimate(model, method, target_units=units)
    with pytest.raises(DataError, match="doses"):
        estimate(adjusting(data.assign(x=data.age / 100), ["ill"]), WEIGHTING)


def test_the_regression_s_interval_covers_an_uneven_effect():
    found = [estimate(adjusting(uneven(600, seed), ["ill", "age"])) for seed in range(30)]
    errors = np.array([(one.value - 1) / one.get_standard_error()[0] for one in found])
    assert np.sqrt(np.mean(errors**2)) == pytest.approx(1, abs=0.3)


def test_strata_lose_no_row():
    rng = np.random.default_rng(0)
    c = rng.standard_normal(5_000)
    x = rng.random(len(c)) < expit(1.5 * c)
    model = adjusting(pd.DataFrame({"x": x, "y": x * (1 + c) + c + rng.normal(0, 0.3, len(c)), "c": c}), ["c"])
    for options in ({}, {"num_strata": 100}):
        found = estimate(model, "propensity_score_stratification", target_units="att", method_params=options)
        assert found.value == pytest.approx(1 + c[x].mean(), abs=0.06)


def test_scores_near_zero_are_not_clipped_into_a_bias():
    rng = np.random.default_rng(0)
    c = rng.integers(3, size=20_000)
    x = rng.random(len(c)) < np.array([0.015, 0.5, 0.9])[c]
    data = pd.DataFrame({"x": x, "y": 2 * x + c + rng.normal(0, 0.3, len(c)), "c": c})
    assert estimate(adjusting(data, ["c"]), WEIGHTING).value == pytest.approx(2, abs=0.06)


def test_weights_that_leave_many_small_clinics_unbalanced_are_refused():
    rng = np.random.default_rng(0)
    clinic = rng.integers(400, size=3_000)
    push = rng.standard_normal(400)[clinic]
    x = rng.random(len(push)) < expit(push)
    data = pd.DataFrame({"x": x, "y": x + push + rng.normal(0, 0.5, len(x)), "clinic": [f"c{at}" for at in clinic]})
    with pytest.raises(NotIdentifiedError, match="does not balance"):
        estimate(adjusting(data, ["clinic"]), WEIGHTING)
    assert estimate(adjusting(data, ["clinic"]), "adjplug").value == pytest.approx(1, abs=0.08)


@every_estimator
def test_gaps_that_follow_the_outcome_do_not_bias_the_estimate(method):
    rng = np.random.default_rng(0)
    c = rng.integers(2, size=3_000)
    x = rng.random(len(c)) < 0.3 + 0.4 * c
    y = 0.5 * x + c + rng.standard_normal(len(c))
    data = pd.DataFrame({"x": x, "y": y, "c": np.where(rng.random(len(c)) < 0.7 * expit(2 * y - 2) * x, np.nan, c)})
    assert estimate(adjusting(data.dropna(), ["c"])).value < 0.3
    assert estimate(adjusting(data, ["c"]), method).value == pytest.approx(0.5, abs=0.1)


def test_a_column_outside_the_set_may_explain_the_gaps():
    rng = np.random.default_rng(0)
    sign, x = rng.standard_normal(4_000), rng.integers(2, size=4_000)
    y = np.where(rng.random(len(x)) < 0.8 * expit(2 * sign) * x, np.nan, 0.5 * x + sign + rng.normal(0, 0.3, len(x)))
    found = estimate(adjusting(pd.DataFrame({"x": x, "y": y, "sign": sign}), []))
    assert found.value == pytest.approx(0.5, abs=0.1)


def test_the_significance_test_is_of_the_estimate_and_not_of_the_effect_at_age_zero():
    data = uneven(1_000).assign(y=lambda rows: rows.y - 2 * rows.x * rows.ill + rows.x * rows.age / 50)
    found = estimate(adjusting(data, ["ill", "age"]), effect_modifiers=["age"], test_significance=True)
    assert found.test_stat_significance()["p_value"] < 1e-9
    assert found.get_confidence_intervals().mean() == pytest.approx(found.value)


def test_the_bootstrap_test_remembers_the_doses_and_leaves_the_random_state_alone():
    p_values, before = [], np.random.get_state()[1].copy()
    for seed in range(6):
        c, x, y = np.random.default_rng(seed).standard_normal((3, 300))
        model = adjusting(pd.DataFrame({"x": 5_000 + 500 * (c + x), "y": c + y, "c": c}), ["c"])
        options = {"test_significance": "bootstrap", "method_params": {"num_null_simulations": 20}}
        found = estimate(model, control_value=4_000, treatment_value=6_000, **options)
        p_values.append(found.test_stat_significance()["p_value"])
    model.refute_estimate(None, found, "bootstrap_refuter", num_simulations=2, random_seed=1)
    assert 0.2 < np.median(p_values) < 0.8
    assert np.array_equal(np.random.get_state()[1], before)


@pytest.mark.parametrize("seed", ["random_state", "random_seed"])
def test_a_seeded_refuter_gives_the_same_with_two_jobs(confounded, seed):
    model = adjusting(confounded)
    found, options = estimate(model), {"num_simulations": 5, seed: 1}
    one, two = (model.refute_estimate(None, found, "data_subset_refuter", n_jobs=jobs, **options) for jobs in (1, 2))
    assert two.refutation_result == one.refutation_result


def test_conditional_effects_may_be_asked_for_afterwards():
    model = adjusting(uneven(), ["ill", "age"])
    by_illness = estimate(model, effect_modifiers="ill").estimate_conditional_effects()
    assert by_illness.tolist() == pytest.approx([0, 2], abs=0.1)
    assert len(estimate(model).estimate_conditional_effects(["age"], num_quantiles=3)) == 3


def test_a_benchmark_with_several_levels_counts_whole(confounded):
    model = adjusting(confounded)
    options = {"simulation_method": "linear-partial-R2", "effect_fraction_on_treatment": [0.2], "plot_estimate": False}
    found = model.refute_estimate(
        None, estimate(model), "add_unobserved_common_cause", benchmark_common_causes=["site"], **options
    )
    wide, narrow = (sm.formula.ols(f"y ~ x + c{more}", confounded).fit().ssr for more in (" + C(site)", ""))
    assert found.r2ywj_tw == pytest.approx([1 - wide / narrow])
