from dataclasses import replace

import numpy as np
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from dowhy import CausalModel
from hypothesis import given, settings
from hypothesis import strategies as st

import adjplug
from adjplug.writeup import thresholds
from tests.writeup.studies import audited, study

DATA, MEMBERS = study(4_000), ["age", "smoker"]
SURVIVAL = adjplug.Survival("time", "died", horizon=3)


def by_dowhy(x, y, simulation, method="linear_regression", method_params=None, **options):
    model = CausalModel(DATA[[x, y, *MEMBERS]], x, y, common_causes=MEMBERS, effect_modifiers=[])
    estimand = model.identify_effect(proceed_when_unidentifiable=True)
    estimate = model.estimate_effect(estimand, f"backdoor.{method}", method_params=method_params)
    refuter = model.refute_estimate(
        estimand, estimate, "add_unobserved_common_cause", simulation_method=simulation, plot_estimate=False, **options
    )
    return estimate, refuter


def with_numbers(effect, linked, error):
    """Our effect with DoWhy's estimate in it, so that only the analyses of sensitivity differ."""
    return replace(effect, linked=linked, standard_error=error, freedom=np.inf, doubt=None)


@pytest.mark.parametrize(("x", "y"), [("x", "y"), ("dose", "response")])
def test_dowhys_partial_r2_refuter_agrees(x, y):
    strength = {"effect_fraction_on_treatment": [2], "effect_fraction_on_outcome": [2]}
    estimate, theirs = by_dowhy(x, y, "linear-partial-R2", benchmark_common_causes=["age"], **strength)
    effect = audited(DATA, x, y, MEMBERS, MEMBERS).effect(DATA)
    assert effect.sensitivity().robustness_value == pytest.approx(theirs.stats["robustness_value"], rel=0.06)
    ours = with_numbers(effect, estimate.value, theirs.standard_error).sensitivity(times=2)
    assert ours.robustness_value == pytest.approx(theirs.stats["robustness_value"], rel=1e-6)
    assert ours.robustness_value_interval == pytest.approx(theirs.stats["robustness_value_alpha"], rel=1e-3)
    expected = theirs.benchmarking_results[["r2tu_w", "r2yu_tw", "bias_adjusted_estimate"]].iloc[0].tolist()
    assert ours.benchmarks.loc["age", ["r2_exposure", "r2_outcome", "difference"]].tolist() == pytest.approx(expected)


@pytest.mark.parametrize(
    ("y", "measure", "family"),
    [
        ("y", "difference", None),
        ("event", "odds_ratio", sm.families.Binomial()),
        ("rare", "odds_ratio", sm.families.Binomial()),
        ("event", "ratio", sm.families.Poisson()),
    ],
)
def test_dowhys_e_value_refuter_agrees(y, measure, family):
    method = ("generalized_linear_model", {"glm_family": family}) if family else ()
    estimate, theirs = by_dowhy("x", y, "e-value", *method)
    effect, fit = audited(DATA, "x", y, MEMBERS, MEMBERS).effect(DATA, measure=measure), estimate.estimator.model
    assert effect.sensitivity().e_value == pytest.approx(theirs.stats["evalue_estimate"], rel=0.08)
    ours = with_numbers(effect, fit.params.iloc[1], fit.bse.iloc[1]).sensitivity()
    assert ours.e_value == pytest.approx(theirs.stats["evalue_estimate"])
    assert ours.e_value_interval == pytest.approx(theirs.stats["evalue_lower_ci"], rel=1e-3)


def test_the_hazard_ratios_conversion_is_the_published_one():
    effect = audited(DATA, y=SURVIVAL).effect(DATA, measure="hazard_ratio")
    ratio = (1 - 0.5 ** np.sqrt(effect.estimate)) / (1 - 0.5 ** np.sqrt(1 / effect.estimate))
    assert effect.sensitivity().e_value == pytest.approx(ratio + np.sqrt(ratio * (ratio - 1)))
    assert thresholds.risk_ratio_of_hazards(2.0, 0.05) == 2


@pytest.mark.parametrize("outcome", ["event", SURVIVAL])
def test_the_scale_of_a_risk_changes_neither_value(outcome):
    found = audited(DATA, y=outcome)
    difference, ratio, odds = (
        found.effect(DATA, measure=one).sensitivity() for one in ("difference", "ratio", "odds_ratio")
    )
    assert difference.e_value == pytest.approx(ratio.e_value)
    assert difference.robustness_value == pytest.approx(ratio.robustness_value) == odds.robustness_value


def test_swapping_the_arms_or_scaling_the_step_keeps_the_robustness_value():
    found, dosed = audited(DATA), audited(DATA, "dose", "response")
    one, swapped = found.effect(DATA).sensitivity(), found.effect(DATA, arm=0, reference=1).sensitivity()
    assert (swapped.e_value, swapped.robustness_value) == pytest.approx((one.e_value, one.robustness_value), rel=0.01)
    assert swapped.benchmarks["difference"].iloc[0] > swapped.difference
    unit, triple = dosed.effect(DATA).sensitivity(), dosed.effect(DATA, arm=3, reference=0).sensitivity()
    assert triple.robustness_value == pytest.approx(unit.robustness_value)
    assert triple.risk_ratio == pytest.approx(unit.risk_ratio**3)


def test_an_interval_that_holds_no_effect_needs_no_confounder():
    found = audited(DATA, y="noise", baseline=["age", "site"]).effect(DATA).sensitivity()
    assert (found.e_value_interval, found.robustness_value_interval) == (1, 0)
    assert "includes no effect" in found.summary()


def test_a_category_is_one_benchmark_and_a_wide_one_is_allowed_for():
    data = DATA.assign(clinic=DATA.clinic.astype(str), y=DATA.y + DATA.clinic % 5)
    kept = audited(data, members=["age", "site", "clinic"]).effect(data).kept()["strengths"]
    full, without, exposure = (
        smf.ols(formula, data).fit().ssr
        for formula in ("y ~ x + age + site + clinic", "y ~ x + age + clinic", "x ~ age + site + clinic")
    )
    assert kept["names"] == ("age", "site")
    assert kept["partial_r2"][1, 1] == pytest.approx(1 - full / without)
    assert kept["reach"] == pytest.approx(np.sqrt(full / exposure))


@pytest.mark.parametrize("times", [0, -1, "2", np.nan, True])
def test_a_multiple_must_be_a_positive_number(times):
    with pytest.raises(adjplug.DataError, match="times must be"):
        audited(DATA[:300]).effect(DATA[:300]).sensitivity(times=times)


@settings(max_examples=50, deadline=None, derandomize=True)
@given(st.floats(1.01, 50), st.floats(0.01, 30))
def test_each_threshold_is_just_enough(ratio, f):
    e, value = thresholds.e_value(ratio), thresholds.robustness_value(f)
    assert e**2 / (2 * e - 1) == pytest.approx(ratio)  # Ding and VanderWeele's bounding factor
    assert thresholds.e_value(1 / ratio) == pytest.approx(e)
    assert thresholds.omitted_bias(value, value, 1.0) == pytest.approx(f)


@pytest.mark.parametrize("reference", [0, 1])
def test_a_risk_differences_limit_is_near_the_ratios(reference):
    found = audited(DATA, y="rare")
    difference, ratio = (found.effect(DATA, measure=one, reference=reference) for one in ("difference", "ratio"))
    assert difference.sensitivity().e_value_interval == pytest.approx(ratio.sensitivity().e_value_interval, rel=0.06)


def test_an_arm_without_events_has_no_finite_e_value_but_its_interval_has():
    data = DATA.assign(event=DATA.event * DATA.x)
    found = audited(data, y="event").effect(data).sensitivity()
    assert found.e_value == np.inf
    assert 10 < found.e_value_interval < len(data)
