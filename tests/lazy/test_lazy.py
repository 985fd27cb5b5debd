"""A lazy table gives the answer of the same rows in memory, or an interval that says why not."""

import datetime
import decimal
import subprocess
import sys

import duckdb
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit
from sklearn.linear_model import Ridge

import adjplug
from adjplug import DataError, Survival, Trial, progress
from adjplug.data import Covariances, Encoding, read_table
from adjplug.data.incomplete import joint_covariance
from adjplug.data.lazy.engines import DuckDB
from adjplug.data.lazy.summed import rows_like, summed

ROWS = 60_000
ASSUMED = {"pretreatment": ["age", "site", "noise"], "assume_no_hidden_confounders": True}
every_engine = pytest.mark.parametrize("lazily", ["duckdb", "polars", "spark"], indirect=True)
local_engines = pytest.mark.parametrize("lazily", ["duckdb", "polars"], indirect=True)


def study(rows=ROWS, seed=0):
    """The effect of x on y is 1. Age and the site confound it."""
    rng = np.random.default_rng(seed)
    age, site, noise = rng.normal(size=rows), rng.integers(3, size=rows), rng.normal(size=rows)
    x = (rng.random(rows) < expit(0.8 * age + 0.5 * site - 1)).astype(int)
    y = x + age + 0.6 * site + rng.normal(size=rows)
    return pd.DataFrame({"x": x, "y": y, "age": age, "site": np.array(["a", "b", "c"])[site], "noise": noise})


def both(frame, lazily, outcome="y", effect=(), **options):
    found = [(adjplug.ldp(data, "x", outcome, **ASSUMED | options), data) for data in (frame, lazily(frame))]
    return [one.effect(data, **dict(effect)) for one, data in found]


def assert_agrees(memory, lazy, widest=1.15):
    assert lazy.adjustment_set == memory.adjustment_set
    assert 0.9 < lazy.standard_error / memory.standard_error < widest
    added = max(lazy.standard_error**2 - memory.standard_error**2, (0.2 * memory.standard_error) ** 2)
    assert abs(lazy.linked - memory.linked) < 3 * added**0.5


@every_engine
def test_any_names_and_types_give_the_answer_in_memory(lazily):
    frame, rng = study(), np.random.default_rng(1)
    frame.loc[rng.random(ROWS) < 0.03, "age"] = np.nan
    frame["day"] = np.datetime64("2020-01-01", "us") + rng.integers(900, size=ROWS) * np.timedelta64(1, "D")
    frame["y"] += (frame["day"] - frame["day"].min()).dt.days / 900
    frame["x"], frame["rate"] = frame["x"] == 1, rng.random(ROWS) < 0.3
    x, y, age, site = 'x"; DROP TABLE t; --', "a.b `c`", "^it's *$", "c0"
    frame = frame.rename(columns={"x": x, "y": y, "age": age, "site": site})
    options = {"pretreatment": [age, site, "day", "rate"], "assume_no_hidden_confounders": True}
    data = lazily(frame)
    expected, found = adjplug.ldp(frame, x, y, **options), adjplug.ldp(data, x, y, **options)
    assert (found.rows_used, found.gaps) == (expected.rows_used, expected.gaps)
    memory, lazy = expected.effect(frame), found.effect(data)
    assert_agrees(memory, lazy, widest=1.3)
    assert lazy.rows_used == memory.rows_used
    assert (lazy.balance()["before"].abs() - memory.balance()["before"].abs()).abs().max(skipna=False) < 0.1
    assert lazy.sensitivity().robustness_value == pytest.approx(memory.sensitivity().robustness_value, abs=0.03)
    assert f"{lazy.rows_used:,}" in lazy.report()


@local_engines
def test_neither_another_call_nor_the_order_of_rows_changes_the_answer(lazily):
    frame = study()
    found = adjplug.audit(lazily(frame), "x", "y", ["age", "site"], **ASSUMED)
    first, second = (found.effect(lazily(rows)) for rows in (frame, frame.sample(frac=1, random_state=0)))
    assert (second.estimate, second.upper) == pytest.approx((first.estimate, first.upper), rel=1e-9)


@local_engines
def test_a_short_table_is_read_whole_whatever_its_types(lazily):
    frame = study(2_000)
    table = pa.Table.from_pandas(frame.astype({"site": "category"}), preserve_index=False)
    table = table.append_column("tags", pa.array([[1]] * 2_000))
    table = table.append_column("fee", pa.array([decimal.Decimal(n % 97) / 4 for n in range(2_000)]))
    table = table.append_column("born", pa.array([datetime.date(1950 + n % 41, 1, 1) for n in range(2_000)]))
    found = adjplug.ldp(lazily(table), "x", "y", **ASSUMED)
    assert (list(found.set_aside), found.counted) == (["tags"], "")
    assert found.effect(lazily(table)).estimate == pytest.approx(found.effect(frame).estimate)


@pytest.mark.parametrize(
    "options",
    [{"target": "treated"}, {"target": "untreated"}, {"target": "overlap"}, {"measure": "ratio"}],
    ids=str,
)
def test_targets_and_measures_use_all_rows(lazily, options):
    frame = study()
    assert_agrees(*both(frame.assign(y=frame["y"] + 3), lazily, effect=options))


@pytest.mark.parametrize("target", ["all", "overlap"])
def test_a_dose_whose_effect_varies(lazily, target):
    frame, rng = study(), np.random.default_rng(1)
    frame["x"] = 50 + 10 * (frame["age"] + rng.normal(size=ROWS))
    frame["y"] = frame["x"] * (1 + frame["age"] / 5) + (frame["site"] == "a") * 9 + rng.normal(0, 20, ROWS)
    assert_agrees(*both(frame, lazily, effect={"target": target}))


def test_two_of_three_arms(lazily):
    frame = study()
    frame["x"] = np.where(np.random.default_rng(1).random(ROWS) < 0.3, "other", frame["x"].map({0: "old", 1: "new"}))
    assert_agrees(*both(frame, lazily, effect={"arm": "new", "reference": "old"}))


def test_a_wide_category_reaches_the_other_rows(lazily):
    frame, rng = study(), np.random.default_rng(1)
    ward = rng.integers(120, size=ROWS)
    frame["ward"] = [f"ward {number}" for number in ward]
    frame["y"] += rng.normal(size=120)[ward]
    assert_agrees(*both(frame, lazily, pretreatment=["age", "site", "noise", "ward"]), widest=1.25)


def test_trees_reach_the_other_rows(lazily):
    frame = study()
    frame["y"] += 6 * ((frame["age"] > 0) & (frame["noise"] > 0) & (frame["site"] == "a"))
    assert_agrees(*both(frame, lazily), widest=1.4)


def test_the_interval_allows_for_what_trees_miss_in_a_sample(lazily):
    frame, rng = study(400_000), np.random.default_rng(1)
    hidden = np.sin(2 * frame["age"]) * (frame["noise"] > 0) + frame["noise"].abs() / 2
    frame["x"] = (rng.random(len(frame)) < expit(hidden - 0.4)).astype(int)
    frame["y"] = frame["x"] + hidden + rng.normal(size=len(frame))
    effect = adjplug.audit(frame.head(3_000), "x", "y", ["age", "noise"], **ASSUMED).effect(lazily(frame))
    assert effect.lower < 1 < effect.upper


@pytest.mark.parametrize("rare", ["x", "y"])
def test_rare_arms_and_events_are_all_kept(lazily, rare):
    frame, rng = study(200_000), np.random.default_rng(1)
    lift = frame["age"] / 2 + (frame["site"] == "c") + (frame["x"] if rare == "y" else 0)
    frame[rare] = (rng.random(len(frame)) < expit(lift - 7.2)).astype(int)
    table = read_table(lazily(frame), "x", "y")
    assert (table[rare].sum(), table.length < 9_000) == (frame[rare].sum(), True)
    assert table.sampling.mean(table[rare]) == pytest.approx(frame[rare].mean(), rel=0.05)
    assert_agrees(*both(frame, lazily, require=["age", "site"], forbid="noise"), widest=1.25)


def test_covariances_and_counts_are_those_of_all_rows(lazily):
    frame, rng = study(), np.random.default_rng(1)
    for name in ("age", "site"):
        frame.loc[rng.random(ROWS) < expit(frame["y"] - 3), name] = np.nan
    table, whole = read_table(lazily(frame), "x", "y"), read_table(frame, "x", "y")
    (features, cells), terms = summed(Encoding(table), []), range(len(whole.names))
    assert cells.sampling.size(cells["site"] == 2) == (frame["site"] == "c").sum()
    ours, theirs = Covariances(features), Covariances(Encoding(whole))
    assert joint_covariance(ours, terms) == pytest.approx(joint_covariance(theirs, terms), abs=2e-3)
    ours, theirs = (one.within(~one.encoding.gaps[0] & ~one.encoding.gaps[2]) for one in (ours, theirs))
    assert (ours.size, ours.among(terms)) == (theirs.size, pytest.approx(theirs.among(terms), abs=1e-9))


@settings(max_examples=30, derandomize=True, deadline=None)
@given(st.integers(0, 2**32), st.integers(1, 30), st.integers(1, 6))
def test_made_up_rows_have_the_sums_of_any_real_ones(seed, length, width):
    rng = np.random.default_rng(seed)
    real = np.vstack([rng.integers(2, size=(width, length)) * 10.0 ** rng.integers(-2, 3, (width, 1)), np.ones(length)])
    features, people = rows_like(real @ real.T)
    made_up = np.vstack([features, np.ones(len(people))])
    assert made_up * people @ made_up.T == pytest.approx(real @ real.T, abs=1e-6)


def test_gaps_that_follow_the_outcome_widen_the_interval_and_leave_no_bias(lazily):
    frame = study()
    frame.loc[np.random.default_rng(1).random(ROWS) < expit(frame["y"] - 2.5), "age"] = np.nan
    memory, lazy = both(frame, lazily)
    assert lazy.lower < 1 < lazy.upper
    assert 1.2 < lazy.standard_error / memory.standard_error < 4


@every_engine
def test_a_level_and_a_gap_in_single_rows_are_read(lazily):
    frame = study()
    frame.loc[7, "site"], frame.loc[8, "age"], frame.loc[9, "noise"] = "d", np.nan, -999
    table = read_table(lazily(frame), "x", "y")
    assert table.columns["site"].levels == ("a", "b", "c", "d")
    assert table.lost(["age"]) == {"age": 1}
    assert "-999" in table.set_aside["noise"]


@pytest.mark.parametrize(
    ("column", "value", "words"), [("y", 9999, "9999"), ("age", np.inf, "infinite"), ("x", 9, "9")]
)
def test_one_wild_value_is_refused_as_in_memory(lazily, column, value, words):
    frame = study()
    frame.loc[7, column] = value
    with pytest.raises(DataError, match=f"'{column}'.*{words}"):
        adjplug.ldp(lazily(frame), "x", "y", **ASSUMED)


@local_engines
def test_a_row_that_half_the_table_repeats_keeps_its_share(lazily):
    frame = study()
    frame.loc[: ROWS // 2, ["x", "y", "age", "site", "noise"]] = [0, 0.5, 0.0, "a", 0.0]
    table = read_table(lazily(frame), "x", "y")
    assert table.length < 9_000
    assert table.sampling.mean(table["age"] == 0) == pytest.approx(0.5, abs=0.02)


def test_a_table_of_categories_is_counted_exactly(lazily):
    frame = study()
    frame[["y", "age", "noise"]] = frame[["y", "age", "noise"]] > 0.5
    memory, lazy = both(frame, lazily)
    assert (lazy.estimate, lazy.upper, lazy.rows_used) == pytest.approx((memory.estimate, memory.upper, ROWS))


def test_frequency_counts(lazily):
    frame = study()
    frame["n"] = np.random.default_rng(1).integers(0, 4, ROWS)
    memory, lazy = both(frame, lazily, weights="n", require=["age", "site"], forbid="noise")
    assert_agrees(memory, lazy)
    assert lazy.rows_used == frame["n"].sum()
    with pytest.raises(DataError, match="name of one of its columns"):
        adjplug.ldp(lazily(frame), "x", "y", weights=frame["n"].to_numpy())
    for spoilt in (frame["n"] / 2, frame["n"] - 1, frame["n"].where(frame.index > 0)):
        for rows in (ROWS, 500):
            with pytest.raises(DataError, match="frequency counts"):
                adjplug.ldp(lazily(frame.assign(n=spoilt).head(rows)), "x", "y", weights="n")


def test_survey_weights(lazily):
    frame = study()
    frame["y"] += 2 * frame["x"] * (frame["noise"] > 0)
    frame["w"] = np.where(frame["noise"] > 0, 3.0, 1.0)
    memory, lazy = both(frame, lazily, survey_weights="w", strata="site")
    assert_agrees(memory, lazy, widest=4)
    assert lazy.lower < 2.5 < lazy.upper
    assert "Only the sample counts" in lazy.summary()


def visits(size):
    frame, rng = study(), np.random.default_rng(1)
    person = rng.permutation(ROWS // size).repeat(size)
    x = rng.integers(2, size=ROWS // size)[person]
    return frame.assign(x=x, y=frame["y"] - frame["x"] + x + rng.normal(size=ROWS // size)[person], person=person)


@every_engine
def test_clusters_are_drawn_whole(lazily):
    table = read_table(lazily(visits(5)), "x", "y", design=adjplug.data.StudyDesign(cluster="person"))
    assert set(np.bincount(table.sampling.units)) == {5}
    assert 7_000 < table.length < 9_000


@pytest.mark.parametrize(("size", "cluster"), [(5, "person"), (5, None), (1_000, "person")])
def test_an_interval_counts_the_sampled_clusters(lazily, size, cluster):
    memory, lazy = both(visits(size), lazily, cluster=cluster)
    assert_agrees(memory, lazy, widest=3.3 if size == 5 else 1.3)
    assert lazy.standard_error > memory.standard_error * (2.3 if size == 5 else 0.9)
    assert "clusters of person" in lazy.summary()


def test_large_clusters_of_repeated_rows_are_counted_exactly(lazily):
    frame = visits(1_000)
    frame[["y", "age", "noise"]] = frame[["y", "age", "noise"]] > 0.5
    memory, lazy = both(frame, lazily, cluster="person")
    assert (lazy.estimate, lazy.upper) == pytest.approx((memory.estimate, memory.upper), abs=1e-3)


def test_a_time_to_an_event(lazily):
    frame, rng = study(), np.random.default_rng(1)
    event = rng.exponential(60 * np.exp(0.5 * frame["x"] - 0.5 * frame["age"]))
    leaving = rng.exponential(8 * np.exp(-0.3 * frame["age"]))
    frame = frame.drop(columns="y").assign(time=np.minimum(event, leaving), died=event < leaving)
    assert_agrees(*both(frame, lazily, Survival("time", "died", horizon=5), require=["age", "site"]), widest=3)
    horizons = [read_table(data, "x", Survival("time", "died")).outcome.horizon for data in (frame, lazily(frame))]
    assert horizons[1] == pytest.approx(horizons[0], rel=0.1)


def test_a_users_learner_has_the_interval_of_the_sample(lazily):
    memory, lazy = both(study(), lazily, effect={"outcome_model": Ridge()})
    assert_agrees(memory, lazy, widest=3.3)
    assert lazy.rows_used < 9_000


@local_engines
def test_fas_knows_its_table_again(lazily):
    frame = study()
    frame["y"], doses = (frame["y"] > 1).astype(int), np.random.default_rng(1).normal(0, 2**0.5, (10**5, 1))
    risks = [(arm + doses + [0, 0.6, 1.2] > 1).mean() for arm in (0, 1)]
    trial = Trial({arm: {1: round(3_000 * risk), 0: round(3_000 * (1 - risk))} for arm, risk in enumerate(risks)})
    found = adjplug.fas(lazily(frame), "x", "y", trial, pretreatment=["age", "site", "noise"])
    assert found.adjustment_set == ("age", "site")
    contrast = found.contrast().query("outcome == 1").iloc[0]
    assert contrast["lower"] < risks[1] - risks[0] < contrast["upper"]
    for same in (lazily(frame), lazily(frame.drop(columns="noise")), frame):
        assert found.effect(same).estimate == pytest.approx(contrast["estimate"])
    other = found.effect(lazily(frame.iloc[1:]))
    assert (other.rows_used, other.estimate == pytest.approx(contrast["estimate"])) == (ROWS - 1, False)


def test_fas_on_an_amount_for_a_trials_people_and_on_a_time(lazily):
    frame, rng = study(), np.random.default_rng(1)
    options = {"arm": 1, "reference": 0}
    trial = Trial.from_effect("difference", 1.0, (0.9, 1.1), marginals={"age": {"mean": 0.4, "sd": 1.0}}, **options)
    found = adjplug.fas(data := lazily(frame), "x", "y", trial, pretreatment=["age", "site", "noise"])
    assert {"age", "site"} <= set(found.adjustment_set)
    assert found.effect(data, target="trial").estimate == pytest.approx(found.contrast(target="trial")["estimate"][0])
    assert found.effect(data, target="treated").estimate == pytest.approx(1, abs=0.08)

    event, leaving = rng.exponential(20 * np.exp(0.5 * frame["x"] - 0.3 * frame["age"])), rng.exponential(9, ROWS)
    data = lazily(frame.drop(columns="y").assign(time=np.minimum(event, leaving), died=event < leaving))
    trial = Trial.from_effect("hazard_ratio", 0.61, (0.53, 0.7), **options)
    found = adjplug.fas(data, "x", Survival("time", "died", horizon=5), trial, pretreatment=["age", "site", "noise"])
    effect = found.effect(data, measure="hazard_ratio")
    assert effect.estimate == pytest.approx(found.contrast("hazard_ratio")["estimate"].iloc[-1])
    assert effect.lower < 0.61 < effect.upper


def test_alternatives_draw_one_sample_and_take_a_pass_each(lazily, monkeypatch):
    found, calls = adjplug.ldp(study(), "x", "y", **ASSUMED), []
    for method in ("collect", "summaries"):
        real = getattr(DuckDB, method)
        monkeypatch.setattr(DuckDB, method, lambda *a, real=real, method=method: calls.append(method) or real(*a))
    for rows in (ROWS // 3, ROWS):
        calls.clear()
        lazy = found.alternatives(lazily(study(rows)))
        assert (calls.count("collect") <= 10, calls.count("summaries")) == (True, 3)
    assert lazy["estimate"].to_dict() == pytest.approx(found.alternatives(study())["estimate"].to_dict(), abs=0.01)


def test_a_query_that_changes_between_passes_is_refused():
    connection = duckdb.connect()
    with pytest.raises(DataError, match="read again"):
        adjplug.ldp(connection.from_df(study()).filter("random() < 0.5"), "x", "y", **ASSUMED)


@pytest.mark.parametrize("show", [True, False])
def test_passes_and_rows_are_shown_if_asked(lazily, monkeypatch, capsys, show):
    found = adjplug.ldp(study(2_000), "x", "y", **ASSUMED)
    monkeypatch.setattr(progress, "QUIET_SECONDS", -1)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    found.effect(lazily(study(20_000)), progress=show)
    drawn = capsys.readouterr().err
    assert ("Passes over the table" in drawn, "Rows" in drawn) == (show, show)


def test_bad_input(lazily):
    with pytest.raises(DataError, match="Did you mean 'age'"):
        adjplug.ldp(lazily(study()), "x", "y", pretreatment="agee")
    with pytest.raises(DataError, match="Too few rows"):
        adjplug.ldp(lazily(study().head(0)), "x", "y")


def test_a_frame_in_memory_needs_no_engine():
    code = """
import sys
sys.modules.update(dict.fromkeys(["duckdb", "polars", "pyspark", "pyarrow"]))
import adjplug
from adjplug import simulate
data = simulate.linear_gaussian(simulate.ten_node_graph(), 2_000, rng=0)
adjplug.audit(data, "X", "Y", ["Z1"], assume_no_hidden_confounders=True).effect(data)
"""
    subprocess.run([sys.executable, "-c", code], check=True)
