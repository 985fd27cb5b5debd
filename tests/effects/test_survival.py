"""A time to an event: the door, the searches, and each measure against worlds of known truth."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit

import adjplug
from adjplug import DataError, Survival
from adjplug.r import storage

DIED = Survival("years", "died", horizon=5)
BASELINE = ["severity", "habit", "frailty"]


def rate(people, x):
    return np.exp(0.7 * people.severity + 0.8 * people.frailty - 0.5 * x) / 8


def followed(seed=0, rows=4_000, leaving=None, rival=0.0):
    """`severity` confounds and `habit` causes only x. `frailty` causes the event and, by default, censoring."""
    rng = np.random.default_rng(seed)
    data = pd.DataFrame(rng.normal(size=(rows, 3)), columns=BASELINE)
    data["x"] = (rng.random(rows) < expit(0.6 * data.severity + data.habit)).astype(int)
    leaves = np.exp(data.x * (0.4 + data.frailty)) / 10 if leaving is None else leaving(data)
    times = rng.exponential(size=(3, rows)) / np.array([leaves, rate(data, data.x), np.full(rows, rival + 1e-12)])
    return data.assign(years=times.min(axis=0), died=times.argmin(axis=0))


def true_risks(time=5.0, rival=0.0):
    people = followed(1, 200_000)
    return np.array(
        [(one / (one + rival) * -np.expm1(-(one + rival) * time)).mean() for one in (rate(people, 0), rate(people, 1))]
    )


def audited(data, outcome=DIED, members=("severity",), **options):
    options = {"pretreatment": BASELINE, "assume_no_hidden_confounders": True} | options
    return adjplug.audit(data, "x", outcome, members, **options)


@pytest.fixture(scope="module")
def data():
    return followed(rows=1_500)


@pytest.fixture(scope="module")
def usual(data):
    return audited(data).effect(data)


def test_censoring_by_a_column_outside_the_set_is_allowed_for():
    data = followed(rows=20_000)
    effect, truth = audited(data).effect(data), np.diff(true_risks())[0]
    assert effect.adjustment_set == ("severity",)
    assert abs(effect.estimate - truth) < 2.5 * effect.standard_error
    undeclared = audited(data, pretreatment=["severity", "habit"]).effect(data)
    assert abs(undeclared.estimate - truth) < 2.5 * effect.standard_error
    blind = data.drop(columns="frailty")
    assert audited(blind, pretreatment=["severity"]).effect(blind).upper < truth - 0.02


@pytest.mark.parametrize("target", ["all", "treated", "untreated", "overlap"])
def test_each_target_has_its_own_restricted_means(target):
    data, people = followed(rows=8_000), followed(1, 200_000)
    chance = expit(0.6 * people.severity + people.habit)
    share = {"all": None, "treated": chance, "untreated": 1 - chance, "overlap": chance * (1 - chance)}[target]
    truth = [np.average(-np.expm1(-5 * rate(people, x)) / rate(people, x), weights=share) for x in (0, 1)]
    effect = audited(data, members=BASELINE).effect(data, measure="restricted_mean", target=target)
    assert list(effect.means.values()) == pytest.approx(truth, abs=0.1)
    assert abs(effect.estimate - np.diff(truth)[0]) < 3 * effect.standard_error


def test_competing_events_give_the_cumulative_incidence():
    data = followed(rows=10_000, rival=0.15)
    effect = audited(data, Survival("years", "died", horizon=5, cause=1)).effect(data, measure="hazard_ratio")
    assert list(effect.means.values()) == pytest.approx(true_risks(rival=0.15), abs=0.025)
    assert "subdistribution hazard" in effect.summary()
    assert effect.plot().axes[0].get_ylabel() == "Risk of died"


def test_the_curves_rise_to_the_effects_risks_and_cover_the_truth(usual):
    for arm, curve in usual.curves.groupby("arm"):
        assert curve.risk.is_monotonic_increasing
        assert curve.time.iloc[[0, -1]].tolist() == [0, 5]
        assert curve.risk.iloc[[0, -1]].tolist() == pytest.approx([0, usual.means[arm]])
        middle = curve.set_index("time").loc[2.0]
        assert middle.lower < true_risks(2.0)[arm] < middle.upper
    assert [line.get_label() for line in usual.plot().axes[0].lines] == ["x = 1", "x = 0"]


@pytest.mark.parametrize("seed", range(3))
def test_a_cause_of_censoring_is_not_taken_for_a_cause_of_the_event(seed):
    data = followed(seed, 20_000, leaving=lambda d: np.exp(0.7 * d.habit) / 10)
    found = adjplug.ldp(data, "x", DIED, pretreatment=BASELINE)
    assert found.best_set == ("frailty", "severity")
    assert found.evidence.witness == "habit"
    assert found.censoring.causes == ("habit",)
    assert set(found.partition) == set(adjplug.partition(data, "x", DIED)) == set(BASELINE)


def test_another_record_of_the_follow_up_does_not_explain_censoring(data):
    visits = data.assign(visits=data.years * np.random.default_rng(0).uniform(3, 5, len(data)))
    flagged = data.assign(in_hospital=data.died * (data.index % 2))
    assert "visits" not in adjplug.ldp(visits, "x", DIED).censoring.causes
    assert "in_hospital" not in adjplug.ldp(flagged, "x", DIED).censoring.causes


@pytest.mark.parametrize("measure", ["difference", "ratio", "odds_ratio", "restricted_mean", "hazard_ratio"])
def test_a_witnesss_doubt_carries_to_every_measure(measure):
    data = followed(rows=6_000)
    found = adjplug.audit(data, "x", DIED, ["severity", "frailty"], instruments="habit")
    doubted, own = (one.effect(data, measure=measure) for one in (found, audited(data, members=found.best_set)))
    difference = found.effect(data)

    def widening(effect):
        ends = np.array([effect.lower, effect.upper])
        return np.diff(np.log(ends) if "ratio" in effect.measure else ends)[0] / effect.standard_error / 3.92

    assert 1.15 < widening(doubted) == pytest.approx(widening(difference), rel=0.25)
    assert (doubted.curves.upper - doubted.curves.lower).sum() > 1.05 * (own.curves.upper - own.curves.lower).sum()


def test_a_hidden_confounder_moves_every_measure_the_way_its_instrument_says():
    data = followed(rows=40_000, leaving=lambda d: d.x / 20 + 0.05).drop(columns="severity")
    found = adjplug.audit(data, "x", DIED, ["frailty"], instruments="habit")
    assert found.verdict == "refuted"
    for measure, sign in [("difference", -1), ("hazard_ratio", -1), ("restricted_mean", 1)]:
        assert sign * found.effect(data, measure=measure).doubt.best > 0.04


def test_a_numeric_exposure_has_a_slope_but_no_hazard_ratio():
    rng, data = np.random.default_rng(0), followed(rows=8_000)
    data["x"] = 0.5 * data.severity + rng.normal(size=len(data))
    event, leaves = rng.exponential(1 / (hazard := rate(data, data.x))), rng.exponential(10 * np.exp(-data.x / 3))
    data = data.assign(years=np.minimum(event, leaves), died=event < leaves)
    found, free = audited(data), np.exp(-5 * hazard)
    truths = {"difference": -2.5 * hazard * free, "restricted_mean": 0.5 * ((1 - free) / hazard - 5 * free)}
    for measure, slopes in truths.items():
        effect = found.effect(data, measure=measure)
        assert abs(effect.estimate - slopes.mean()) < 3 * effect.standard_error < abs(slopes.mean())
    with pytest.raises(DataError, match="compares two arms"):
        found.effect(data, measure="hazard_ratio")
    with pytest.raises(DataError, match="no curves"):
        effect.plot("curves")


@pytest.mark.parametrize(
    ("labels", "options"),
    [
        ((False, True), {}),
        ((1, 2), {}),
        (("alive", "dead"), {}),
        (("Censored", "Death"), {}),
        (("no", "yes"), {}),
        (("moved", "fell"), {"censored": "moved"}),
        ((2, 1), {"censored": 2}),
    ],
)
def test_event_codings_work_as_they_come(data, usual, labels, options):
    coded = data.assign(died=np.array(labels)[data.died])
    found = audited(coded, Survival("years", "died", horizon=5, **options))
    assert found.effect(coded).estimate == usual.estimate
    assert found.outcome.status(coded).tolist() == data.died.tolist()


def test_durations_count_in_days(data, usual):
    timed = data.assign(years=pd.to_timedelta(data.years, unit="D"))
    found = audited(timed, Survival("years", "died", horizon=pd.Timedelta(days=5)))
    assert found.effect(timed).estimate == pytest.approx(usual.estimate, abs=0.3 * usual.standard_error)


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        ({"died": lambda d: np.array(["moved", "fell"])[d.died]}, {}, "censored="),
        ({"died": lambda d: d.died + 1}, {"cause": 1}, "censored="),
        ({"died": lambda d: d.died * (1 + d.x)}, {}, "cause="),
        ({}, {"cause": "stroke"}, "no rows with 'stroke'"),
        ({}, {"censored": "lost"}, "no rows with 'lost'"),
        ({"died": lambda d: np.where(d.died, "stroke", None)}, {}, "fill them in"),
        ({"died": 0}, {}, "nobody has the event"),
        ({"died": lambda d: d.years, "years": lambda d: d.x}, {}, "The time comes first"),
        ({"years": lambda d: d.years.mask(d.index == 7, -1)}, {}, "negative in 1 rows, such as row 7"),
        ({"years": lambda d: d.years.mask(d.index < 9, 9999)}, {}, "9999"),
        ({"years": lambda d: pd.Timestamp("2020") + pd.to_timedelta(d.years, unit="D")}, {}, "holds dates"),
        ({}, {"horizon": 1e-9}, "Nobody has"),
        ({}, {"horizon": -1}, "above 0"),
        ({}, {"horizon": "5"}, "above 0"),
    ],
)
def test_bad_input_names_the_remedy(data, change, options, message):
    with pytest.raises(DataError, match=message):
        audited(data.assign(**change), Survival("years", "died", **{"horizon": 5} | options))


def test_a_column_named_for_censoring_must_say_which_way_it_is_coded(data, usual):
    flipped = data.assign(CNSR=1 - data.died).drop(columns="died")
    with pytest.raises(DataError, match="censored="):
        audited(flipped, Survival("years", "CNSR", horizon=5))
    assert audited(flipped, Survival("years", "CNSR", horizon=5, censored=1)).effect(flipped).estimate == usual.estimate


def test_an_arm_without_events_has_no_ratio(data):
    spared = data.assign(died=data.died * (1 - data.x))
    with pytest.raises(DataError, match="no rows with x = 1 have died"):
        audited(spared).effect(spared, measure="hazard_ratio")


def test_clusters_and_survey_weights_reach_the_intervals(data, usual):
    copies = data.rename_axis("person").reset_index().loc[data.index.repeat(3)]
    for measure in ("restricted_mean", "hazard_ratio"):
        once, thrice = audited(data), audited(copies, cluster="person")
        once, thrice = once.effect(data, measure=measure), thrice.effect(copies, measure=measure)
        assert thrice.standard_error == pytest.approx(once.standard_error, rel=0.15)
    assert thrice.curves.standard_error.max() == pytest.approx(usual.curves.standard_error.max(), rel=0.25)
    everyone = followed(rows=20_000)
    chance = np.where(everyone.died == 1, 0.8, 0.3)
    sampled = everyone.assign(weight=1 / chance)[np.random.default_rng(0).random(len(chance)) < chance]
    effect = audited(sampled, survey_weights="weight").effect(sampled)
    assert list(effect.means.values()) == pytest.approx(true_risks(), abs=0.025)


def test_the_time_and_the_event_are_no_covariates(data):
    with pytest.raises(DataError, match="'years' is the outcome"):
        audited(data, members=["years"])
    found = adjplug.ldp(data, "x", DIED, tiers=[BASELINE, ["x"], ["years", "died"]], forbid="years")
    assert set(found.partition) == set(BASELINE)
    with pytest.raises(DataError, match="before the exposure"):
        adjplug.ldp(data, "x", DIED, tiers=[[DIED], ["x"]])


def test_a_horizon_past_one_arms_follow_up_names_the_longest_that_works(data):
    short = data.assign(years=data.years.where(data.x == 0, data.years.clip(upper=3.25)))
    short["died"] *= short.years == data.years
    with pytest.raises(DataError, match=r"x = 1 .* longest horizon that works is 3\.25\."):
        audited(short)
    assert audited(short, Survival("years", "died", horizon=3.25)).effect(short).standard_error < 0.06


def test_a_horizon_past_the_follow_up_of_late_entrants_is_refused_only_if_they_differ():
    data = followed(leaving=lambda d: np.full(len(d), 1e-9))
    for entry, matters in [(data.frailty, True), (np.random.default_rng(5).normal(size=len(data)), False)]:
        end = np.exp(1.5 - 0.5 * entry)
        cut = data.assign(entry=entry, years=np.minimum(data.years, end), died=data.died * (data.years < end))
        cut, outcome = cut.drop(columns="frailty"), Survival("years", "died", horizon=7)
        if matters:
            with pytest.raises(DataError, match="nobody like them in entry"):
                audited(cut, outcome, pretreatment="entry").effect(cut)
        else:
            effect = audited(cut, outcome, pretreatment="entry").effect(cut)
            assert abs(effect.estimate - np.diff(true_risks(7))[0]) < 3 * effect.standard_error


def test_the_default_horizon_is_stated_and_kept(data):
    found = audited(data, Survival("years", "died"))
    horizon = found.outcome.horizon
    assert (data.years >= horizon).groupby(data.x).mean().min() == pytest.approx(0.205, abs=0.005)
    assert f"by years {horizon:g}" in found.summary()
    assert found.effect(followed(3)).curves.time.max() == horizon


def test_missing_times_and_events_are_gaps():
    data, rng = followed(rows=10_000), np.random.default_rng(0)
    data["years"] = data.years.mask(rng.random(len(data)) < expit(data.frailty - 1.5))
    data["died"] = data.died.mask(rng.random(len(data)) < 0.02)
    found = audited(data)
    effect = found.effect(data)
    assert list(effect.means.values()) == pytest.approx(true_risks(), abs=0.03)
    assert "lost to missing values" in effect.summary()
    assert "rows lack one of" in found.summary()


def test_counts_are_repeated_rows(data):
    coarse = data.assign(years=np.ceil(data.years)).round()
    counted = coarse.value_counts().reset_index()
    one, other = audited(coarse).effect(coarse), audited(counted, weights="count").effect(counted)
    assert (one.estimate, one.standard_error) == pytest.approx((other.estimate, other.standard_error), rel=0.01)


def test_the_formula_suits_a_cox_model():
    from statsmodels.formula.api import phreg

    data = followed()
    found = audited(data, members=["severity", "frailty"])
    fit = phreg(found.formula(), data, status=found.outcome.status(data)).fit()
    assert fit.params[fit.model.exog_names.index("x")] == pytest.approx(-0.5, abs=0.12)


def test_results_and_effects_survive_storage(data, usual):
    found, effect = (storage.loads(storage.dumps(one)) for one in (audited(data), usual))
    assert found.effect(data).summary() == effect.summary() == usual.summary()
    pd.testing.assert_frame_equal(effect.curves, usual.curves)


def test_alternatives_take_the_timed_measures(data):
    found = audited(data)
    ratios = found.alternatives(data, measure="hazard_ratio")["estimate"]
    assert ratios["crude"] > ratios["assumed"] == found.effect(data, measure="hazard_ratio").estimate


@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.integers(0, 10**6), st.sampled_from([1, 3, 40]), st.booleans())
def test_without_covariates_the_risks_are_the_product_limit_whatever_the_ties(seed, per_year, censored):
    data = followed(seed, 300, None if censored else lambda d: np.full(len(d), 1e-9))[["x", "years", "died"]]
    data["years"] = np.floor(data.years * per_year) / per_year  # some are 0
    effect = audited(data, Survival("years", "died", horizon=3), [], pretreatment=()).effect(data)
    for arm, rows in data.groupby("x"):
        deaths = rows.query("died == 1 and years <= 3").years.value_counts()
        free = np.prod([1 - count / (rows.years >= time).sum() for time, count in deaths.items()])
        assert effect.means[arm] == pytest.approx(1 - free, abs=2e-3)
