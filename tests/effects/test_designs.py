"""Clusters and surveys, from the door to the interval."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit

import adjplug
from adjplug import DataError, simulate
from adjplug.data import Encoding, StudyDesign, read_table
from adjplug.data.thinning import compact
from adjplug.effects.folds import deal
from adjplug.independence import AutoTest

ASSUMED = {"pretreatment": ["severity", "habit"], "assume_no_hidden_confounders": True}


def people(rng, rows, push=0.0):
    severity, habit, noise = rng.normal(size=(3, rows))
    x = (rng.random(rows) < expit(severity + habit + push)).astype(int)
    return pd.DataFrame({"x": x, "y": 0.5 * x + severity + push + noise, "severity": severity, "habit": habit})


def visits(rng, count=600, each=8):
    data = people(rng, count).assign(person=rng.permutation(count))
    data = data.loc[data.index.repeat(each)].reset_index(drop=True)
    return data.assign(y=data.y + 0.3 * rng.normal(size=len(data)))


def hospitals(rng, count=60, rows=4_000):
    hospital = rng.integers(count, size=rows)
    return people(rng, rows, rng.normal(size=count)[hospital]).assign(hospital=hospital)


def survey(rng, rows=6_000):
    data = people(rng, rows)
    chance = np.where(data.x == (data.y > 0), 0.8, 0.25)
    return data.assign(weight=1 / chance)[rng.random(rows) < chance]


def fit(data, **options):
    found = adjplug.ldp(data, "x", "y", **ASSUMED | options)
    return found, found.effect(data)


def test_repeated_rows_count_as_their_people():
    data = visits(np.random.default_rng(0))
    found, effect = fit(data, cluster="person")
    alone = fit(data.groupby("person").mean())[1]
    assert effect.standard_error == pytest.approx(alone.standard_error, rel=0.15)
    assert "600 clusters of person" in found.summary()
    assert "600 clusters of person" in effect.summary()
    assert found.categorical == ("x",)
    assert found.alternatives(data).loc["assumed", "upper"] == effect.upper
    assert fit(data.sample(frac=1, random_state=0), cluster="person")[1].upper == pytest.approx(effect.upper)


@pytest.mark.parametrize("label", [int, "P{}".format, "{}-A".format])
@pytest.mark.parametrize("options", [{}, {"forbid": "person"}, {"pretreatment": ["severity", "habit", "person"]}])
def test_an_undeclared_identifier_is_found(label, options):
    rng = np.random.default_rng(1)
    data = visits(rng, 200, rng.integers(25, 40, 200))
    data["person"] = data.person.map(label)
    found, effect = fit(data, **options)
    assert found.design == {"cluster": "person"}
    assert "cluster=False" in effect.summary()
    assert effect.upper == pytest.approx(fit(data, cluster="person")[1].upper)


@pytest.mark.parametrize("count", [12, 30, 150])
def test_an_ordinary_category_is_no_cluster(count):
    data = hospitals(np.random.default_rng(2), count).astype({"hospital": "category"})
    found = adjplug.ldp(data, "x", "y", **ASSUMED | {"pretreatment": ["severity", "habit", "hospital"]})
    assert (found.design, found.alike) == ({}, ())


def test_clusters_that_confound_are_adjusted_for():
    data = hospitals(np.random.default_rng(3))
    found, effect = fit(data, cluster="hospital")
    assert "hospital" in found.adjustment_set
    assert effect.lower < 0.5 < effect.upper < 0.8
    unsaid = adjplug.ldp(data, "x", "y", **ASSUMED)
    assert (unsaid.adjustment_set, unsaid.taken_as_later) == (None, ())
    assert "hospital confounds" in unsaid.advice
    audited = adjplug.audit(data, "x", "y", ["severity"], cluster="hospital", assume_no_hidden_confounders=True)
    assert audited.adjustment_set is None


def test_few_clusters_leave_few_degrees_of_freedom():
    rng = np.random.default_rng(4)
    school = np.arange(1_200) % 12
    data = people(rng, 1_200).assign(school=school, x=(school < 4).astype(int))
    data["y"] += rng.normal(size=12)[school]
    assert fit(data, cluster="school")[1].freedom <= 3
    with pytest.raises(DataError, match="One cluster alone"):
        fit(data.assign(x=(school < 1).astype(int)), cluster="school")


def test_folds_resamples_and_thinning_keep_the_clusters():
    data = visits(np.random.default_rng(5))
    table = read_table(data, "x", "y", design=StudyDesign(cluster="person"))
    rows, folds = deal(table)
    assert pd.Series(folds).groupby(rows.sampling.units).nunique().max() == 1
    kept = table.sampling.subsample(0.8, np.random.default_rng(0))
    assert set(np.bincount(kept.units, kept.counts)) == {0, 8}
    whole, thin = (one.sampling.effective_size(one["y"]) for one in (table, compact(table, 3_000)))
    assert thin == pytest.approx(whole, rel=0.2)
    assert adjplug.ldp(data, "x", "y", cluster="person", resamples=2, **ASSUMED).answered_share == 1


@pytest.mark.parametrize("discrete", [False, True])
@pytest.mark.parametrize("of_people", [False, True])
def test_tests_keep_their_level_under_clusters(discrete, of_people):
    rng = np.random.default_rng(6)
    traits = rng.normal(size=(300, 202)).repeat(6, axis=0)
    if not of_people:
        traits[:, 2:] = rng.normal(size=(1_800, 200))
    data = pd.DataFrame(traits > 0 if discrete else traits).assign(person=np.arange(1_800) // 6)
    test = AutoTest(Encoding(read_table(data, 0, 1, design=StudyDesign(cluster="person"))))
    assert 0.12 < np.mean(test(range(2, 202), 0, [1]).p < 0.2) < 0.28


def test_ten_rows_each_give_the_verdicts_of_the_people_alone():
    same = []
    for seed in range(6):
        alone = simulate.linear_gaussian(simulate.ten_node_graph(), 1_000, rng=seed)
        repeated = alone.loc[alone.index.repeat(10)].rename_axis("person").reset_index()
        one, other = adjplug.ldp(alone, "X", "Y"), adjplug.ldp(repeated, "X", "Y", cluster="person")
        same.append((one.verdict, one.adjustment_set) == (other.verdict, other.adjustment_set))
    assert sum(same) >= 5


@settings(max_examples=4, deadline=None, derandomize=True)
@given(st.floats(-30, 30))
def test_survey_weights_change_the_population_at_any_scale(power):
    data = survey(np.random.default_rng(7))
    found, effect = fit(data.assign(weight=data.weight * 10**power), survey_weights="weight")
    assert effect.lower < 0.5 < effect.upper
    assert effect.upper == pytest.approx(fit(data, survey_weights="weight")[1].upper)
    assert found.rows_used == len(data)


def test_informative_sampling_makes_no_tie():
    rng = np.random.default_rng(8)
    data = people(rng, 20_000).assign(idle=rng.normal(size=20_000))
    chance = np.where((data.idle > 0) == (data.y > 0), 0.8, 0.2)
    data = data.assign(weight=1 / chance)[rng.random(len(data)) < chance]
    assert str(adjplug.partition(data, "x", "y", survey_weights="weight")["idle"]) == "isolated"
    assert str(adjplug.partition(data.drop(columns="weight"), "x", "y")["idle"]) != "isolated"


def test_frequency_counts_combine_with_a_design():
    rng = np.random.default_rng(9)
    data = survey(rng, 1_000)
    data[["y", "severity", "habit"]] = data[["y", "severity", "habit"]] > 0
    data = data.assign(n=rng.integers(1, 4, len(data)), site=rng.integers(40, size=len(data)))
    long = data.loc[data.index.repeat(data.n)].drop(columns="n")
    for design in ({"strata": "site"}, {"sampling_units": "site"}):
        counted = fit(data, weights="n", survey_weights="weight", **design)[1]
        assert counted.upper == pytest.approx(fit(long, survey_weights="weight", **design)[1].upper)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"weights": "weight"}, "survey_weights="),
        ({"weights": "rounded"}, "look like survey weights"),
        ({"survey_weights": "wieght"}, "Did you mean 'weight'"),
        ({"survey_weights": "habit"}, "from 0 up"),
        ({"survey_weights": np.ones(3)}, "name of one column"),
        ({"cluster": "x"}, "exposure or the outcome"),
        ({"cluster": "few"}, "has 3 clusters"),
        ({"cluster": "site", "strata": "few"}, "lie in several strata"),
        ({"strata": "gapped"}, "is missing in"),
        ({"cluster": "site", "ci_test": "fisherz"}, "independent"),
        ({"cluster": "site", "ci_test": lambda *_: 1.0}, "must allow for cluster"),
    ],
)
def test_a_faulty_design_is_refused(options, message):
    data = survey(np.random.default_rng(10), 600)
    at = np.arange(len(data))
    data = data.assign(rounded=(999 * data.weight).round(), few=at % 3, site=at % 10, gapped=np.where(at, 1, np.nan))
    with pytest.raises(DataError, match=message):
        adjplug.ldp(data, "x", "y", **options)


def test_a_few_schools_are_named_but_codes_of_the_treatment_are_not():
    rng = np.random.default_rng(11)
    school = np.arange(1_600) % 8
    data = people(rng, 1_600).assign(school=school, x=school % 2)
    data["y"] = data.x + data.severity + rng.normal(size=1_600)
    assert fit(data)[0].alike == ()
    assert "share their school" in fit(data.assign(y=data.y + rng.normal(size=8)[school]))[1].summary()
