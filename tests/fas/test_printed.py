"""What a paper prints, as input: effects, risks, adherence, subgroups and Table 1."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import binomtest

from adjplug import DataError, Trial, fas
from adjplug.data import read_table
from adjplug.methods.fas.trials.cells import MeanAndSD, Portion, Quantiles
from adjplug.methods.fas.trials.marginals import check_constant, read_marginal, read_subgroups
from adjplug.methods.fas.trials.population import fit_population
from adjplug.r.storage import dumps, loads
from tests.fas.worlds import linear

COUNTS = {"drug": {"yes": 30, "no": 70}, "placebo": {"yes": 150, "no": 150}}
NUMBERED = dict(enumerate(COUNTS.values()))
PAIR = {"arm": "drug", "reference": "placebo"}
RISKS = {"drug": (0.42, (0.35, 0.49)), "placebo": (0.56, (0.5, 0.62))}
DASH, MINUS = "\N{EN DASH}", "\N{MINUS SIGN}"
quickly = settings(max_examples=40, derandomize=True, deadline=None, database=None)


def entry(typed, counts=COUNTS):
    return Trial(counts, marginals={"v": typed}).marginals["v"]


def table_of(columns):
    frame = pd.DataFrame(columns)
    return read_table(frame.assign(x=frame.index % 2, y=frame.index // 2 % 2), "x", "y", declared=list(columns))


def population(columns, typed, size=400):
    rows = table_of(columns)
    printed = Trial.from_effect("RR", 0.7, (0.55, 0.9), **PAIR, participants=size, marginals=typed).marginals
    fitted = fit_population({c: read_marginal(c, printed[c], rows.columns[c], size) for c in printed}, rows, size)
    return fitted, fitted.weights(rows) / fitted.weights(rows).sum()


def members(values, *labels):
    values = pd.Series(values)
    column = table_of({"v": pd.concat([values] * 12, ignore_index=True)}).columns["v"]
    return [values[one.eligible(column.values[: len(values)])].tolist() for one in read_subgroups("v", labels, column)]


def quantiles(values, weights, shares):
    order = np.argsort(values)
    return values[order][np.searchsorted(np.cumsum(weights[order]), shares)]


@pytest.mark.parametrize(
    ("spelt", "measure"),
    [("RR", "ratio"), ("Relative risk", "ratio"), ("OR", "odds_ratio"), ("hazard_ratio", "hazard_ratio")],
)
def test_a_ratio_has_the_error_of_its_logarithm(spelt, measure):
    trial = Trial.from_effect(spelt, 0.69, (0.54, 0.89), **PAIR, event="dead")
    assert trial.effect == (measure, 0.69, pytest.approx(0.12746, abs=1e-5), "drug", "placebo", "dead")
    assert (trial.arms, trial.participants, trial.sizes) == (("placebo", "drug"), None, {})
    assert "0.69 (95% CI 0.537 to 0.886) for 'drug' against 'placebo'" in repr(trial)


def test_a_difference_by_its_interval_or_its_error():
    trial = Trial.from_effect("mean_difference", -2, (-3.645, -0.355), level=0.9, **PAIR, participants=200)
    assert (trial.effect.error, trial.participants) == (pytest.approx(1, abs=1e-3), 200)
    assert Trial.from_effect("MD", -2, standard_error=1.5, **PAIR).effect.error == 1.5


@quickly
@given(st.floats(-3, 3), st.floats(0.01, 1), st.integers(1, 3))
def test_rounding_alone_never_makes_an_interval_lopsided(centre, error, digits):
    estimate, low, high = np.exp(centre + error * np.array([0, -1.96, 1.96])).round(digits).tolist()
    if 0 < low < high:
        assert Trial.from_effect("RR", estimate, (low, high), **PAIR).effect.estimate == estimate


@pytest.mark.parametrize(("events", "size"), [(0, 100), (6, 200), (90, 200), (950, 1000)])
def test_a_risk_is_as_precise_as_the_sample_behind_it(events, size):
    interval = tuple(binomtest(events, size).proportion_ci(method="wilson"))
    assert Trial.from_risks({"a": (events / size, interval)}).risks["a"].n == pytest.approx(size, rel=0.05)


def test_risks_as_text_and_as_a_frame():
    frame = pd.DataFrame([[0.42, 0.35, 0.49], [0.56, 0.5, 0.62]], ["drug", "placebo"])
    text = {"drug": f"42% (95% CI 35{DASH}49)", "placebo": "0.56 [0.50, 0.62]"}
    assert Trial.from_risks(frame) == Trial.from_risks(text) == Trial.from_risks(RISKS)


def test_adherence_and_subgroups_take_the_trials_own_labels():
    ratio = Trial.from_effect("RR", 0.6, (0.4, 0.9), arm="Drug", reference="placebo")
    young = {"DRUG": {"yes": 10, "no": 40}, "placebo": {"yes": 70, "no": 80}}
    trial = Trial(COUNTS, adherence={"Drug": 0.8}, subgroups={"age": {"<65": young}, "sex": {"f": ratio}})
    assert (trial.adherence, Trial(COUNTS).adherence) == ({"drug": 0.8, "placebo": 1.0}, {})
    assert trial.subgroups["age"]["<65"].sizes == {"drug": 50, "placebo": 150}
    assert (trial.subgroups["sex"]["f"].arms, ratio.arms) == (("placebo", "drug"), ("placebo", "Drug"))
    forest = Trial.from_effect("OR", 0.7, (0.55, 0.9), level=0.9, **PAIR, subgroups={"sex": {"f": (0.6, (0.4, 0.9))}})
    assert forest.subgroups["sex"]["f"] == Trial.from_effect("OR", 0.6, (0.4, 0.9), level=0.9, **PAIR)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Trial.from_effect("NNT", 9, (5, 20), **PAIR), "Unknown measure"),
        (lambda: Trial.from_effect("RR", 0.5, (0.54, 0.89), **PAIR), "outside its interval"),
        (lambda: Trial.from_effect("RR", 0.69, (0.89, 0.54), **PAIR), "low end first"),
        (lambda: Trial.from_effect("RR", -0.4, (-0.6, -0.1), **PAIR), "above 0"),
        (lambda: Trial.from_effect("RR", 0.69, (0.54, 8.9), **PAIR), "far from the middle"),
        (lambda: Trial.from_effect("difference", 3.0, (1.1, 8.2), **PAIR), "far from the middle"),
        (lambda: Trial.from_effect("RR", 0.69, **PAIR), "either its interval"),
        (lambda: Trial.from_effect("RR", 0.69, 0.1, **PAIR), r"\(low, high\)"),
        (lambda: Trial.from_effect("RR", 0.69, standard_error=0, **PAIR), "error is 0"),
        (lambda: Trial.from_effect("RR", 0.69, (0.54, 0.89), level=95, **PAIR), "0.95"),
        (lambda: Trial.from_effect("RR", 0.69, (0.54, 0.89), arm=1, reference="1"), "two arms"),
        (lambda: Trial.from_risks({"a": (42, (35, 49))}), "Give shares"),
        (lambda: Trial.from_risks({"a": 0.42}), "must look like"),
        (lambda: Trial.from_risks(RISKS, participants={"drug": 200}), "size of each"),
        (lambda: Trial(COUNTS, adherence={"drug": 75}), "0.75 for 75%"),
        (lambda: Trial(COUNTS, adherence={"drug": 0.7, "placebo": 0.3}), "more than 1"),
        (lambda: Trial(COUNTS, adherence={"statin": 0.7}), "arms are 'drug', 'placebo'"),
        (lambda: Trial({"drug": COUNTS["drug"]}, adherence={"drug": 0.7}), "two arms"),
        (lambda: Trial(COUNTS, subgroups={"sex": {"f": NUMBERED}}), "subgroup 'f' of 'sex'.*arms are"),
        (lambda: Trial(COUNTS, subgroups={"sex": {"f": {"drug": {"yes": 300}}}}), "more participants"),
        (lambda: Trial(COUNTS, subgroups={"sex": {}}), "empty"),
    ],
)
def test_what_cannot_be_right_is_refused(make, message):
    with pytest.raises(DataError, match=message):
        make()


QUARTILES = Quantiles(None, 46, 53, 61, None, 1)


@pytest.mark.parametrize(
    ("typed", "read"),
    [
        *((text, QUARTILES) for text in ("53 (46-61)", f"53 ({DASH.join(['46', '61'])})", "53 [46, 61]", "53 (46,61)")),
        ("53 (IQR 46 to 61)", QUARTILES),
        ({"median": 53, "iqr": (46, 61)}, QUARTILES),
        ({"median": 53, "q1": 46, "q3": 61}, QUARTILES),
        ({"Mean (SD)": "52 (10)", "Median [Q1, Q3]": "53 [46, 61]"}, QUARTILES),
        ({"median": 5.25}, Quantiles(None, None, 5.25, None, None, 0.01)),
        ("53 (range 21-80)", Quantiles(21, None, 53, None, 80, 1)),
        ({"Median (range)": "53 (21-80)"}, Quantiles(21, None, 53, None, 80, 1)),
        (f"{MINUS}1.5 ({MINUS}2.0{DASH}{MINUS}0.5)", Quantiles(None, -2, -1.5, -0.5, None, 0.1)),
        ("1,234 (900-2,500)", Quantiles(None, 900, 1234, 2500, None, 1)),
        *((text, MeanAndSD(44.1, 16.1)) for text in ("44.1 (16.1)", "44.1 ± 16.1", "44.1+/-16.1", "44·1 (SD 16·1)")),
        ("$2,102 ($5,364)", MeanAndSD(2102, 5364)),
        *((text, Portion(0.45)) for text in ("180 (45%)", "45%", "90/200", "45% (180)", "135 (45%)")),
        ("1 (<1%)", Portion(1 / 400)),
        ("1 (0%)", Portion(1 / 400)),
        ({"a": "1,234", "b": 5}, {"a": 1234, "b": 5}),
        ({"a": "181 (45)", "b": "219 (55%)", "c": 0}, {"a": 181 / 400, "b": 219 / 400, "c": 0}),
        ({"low": 1, "median": 2, "high": 3}, {"low": 1, "median": 2, "high": 3}),
    ],
)
def test_an_entry_as_typed(typed, read):
    assert (entry(typed), type(entry(typed))) == (read, type(read))


@pytest.mark.parametrize(
    "typed",
    ["53", "46-61", "44,1 (16,1)", "150 (100,200)", "53 (61-46)", "145%", "300/274", "4.5 (45%)", "", "53 (46-61"],
)
def test_unclear_text_is_shown_the_forms(typed):
    with pytest.raises(DataError, match=r"'v'.*Write a mean as"):
        entry(typed)


@quickly
@given(st.integers(2, 200), st.integers(2, 200), st.integers(0, 99))
def test_pooled_arms_are_all_the_participants(first, second, seed):
    rng = np.random.default_rng(seed)
    arms = {"drug": rng.normal(50, 5, first), "placebo": rng.normal(60, 9, second)}
    counts, everyone = {arm: {"yes": len(ages)} for arm, ages in arms.items()}, np.concatenate(list(arms.values()))
    moments = entry({arm: (ages.mean(), ages.std(ddof=1)) for arm, ages in arms.items()}, counts)
    assert moments == pytest.approx((everyone.mean(), everyone.std(ddof=1)))
    old = entry({arm: f"{(ages > 55).sum()} ({(ages > 55).mean():.0%})" for arm, ages in arms.items()}, counts)
    assert old.share == pytest.approx((everyone > 55).mean())


def test_table_1_in_every_layout():
    rows = [
        ["age", "", "50 (43-58)", "54 (47-62)", "0.3"],
        ["sex", None, "", "", "0.1"],
        ["", "f", "40 (40%)", "150 (50%)", ""],
        [None, "m", "60 (60%)", "150 (50%)", ""],
    ]
    frame = pd.DataFrame(rows, columns=["column", "level", "Drug (n = 100)", "Placebo (n=300)", "P value"])
    expected = {"age": QUARTILES, "sex": pytest.approx({"f": 0.475, "m": 0.525})}
    turned = {"f": {"drug": 40, "placebo": 50}, "m": {"drug": 60, "placebo": 50}}
    for table in (
        frame,
        frame.set_index(["column", "level"]),
        {"age": "53 (46-61)", "sex": {"Total": {"f": 0.475, "m": 0.525}}},
    ):
        assert Trial(COUNTS, marginals=table).marginals == expected
    assert entry(turned) == expected["sex"]
    assert Trial(COUNTS, marginals=frame[:1].drop(columns="level").set_index("column")).marginals == {"age": QUARTILES}
    assert entry(pd.DataFrame({0: [40, 60], 1: [150, 150]}), NUMBERED) == {0: 190, 1: 210}
    for bad in ({"drug": "45%", "placebo": "50 (10)"}, {"drug": {"f": 0.4}, "placebo": {"m": 0.5}}, {"drug": (5, 1)}):
        with pytest.raises(DataError, match="'v'"):
            entry(bad)


def test_levels_that_are_labelled_like_the_arms():
    assert entry({0: 0.3, 1: 0.7}, NUMBERED) == entry({0: "120 (30%)", 1: "280 (70%)"}, NUMBERED) == {0: 0.3, 1: 0.7}
    assert entry({0: "30 (30%)", 1: "210 (70%)"}, NUMBERED) == pytest.approx(Portion(0.6))
    with pytest.raises(DataError, match="its levels or the trial's arms"):
        entry({0: "30%", 1: "70%"}, NUMBERED)


@pytest.mark.parametrize("typed", ["180 (45%)", "180 (45)"])
@pytest.mark.parametrize("levels", [(0, 1), (False, True), ("No", "Yes"), ("never", "ever")])
def test_a_lone_share_is_of_yes(levels, typed):
    values = np.array(levels)[np.arange(1000) % 5 // 4]
    assert population({"v": values}, {"v": typed})[1] @ (values == levels[1]) == pytest.approx(0.45, abs=1e-3)


@pytest.mark.parametrize("values", [["f", "m"], [1, 2], [0, 1, 2], np.linspace(0, 1, 50)])
def test_a_lone_share_needs_a_yes_no_column(values):
    with pytest.raises(DataError, match="Say what it is the share of"):
        population({"v": np.resize(values, 500)}, {"v": "45%"})


def test_a_mean_whose_numbers_would_fit_a_count():
    values = np.random.default_rng(0).normal(50, 12, 2000)
    assert population({"v": values}, {"v": "40 (10)"})[1] @ values == pytest.approx(40, abs=0.05)


def test_ranges_of_whole_numbers_and_an_unknown_row():
    nodes = np.arange(3000) % 30
    weights = population({"v": nodes}, {"v": {"1-3": 180, f"4{DASH}9": 108, "10+": 72, "Unknown": 40}})[1]
    assert np.bincount(np.digitize(nodes, [1, 4, 10]), weights) == pytest.approx([0, 0.5, 0.3, 0.2], abs=1e-3)
    assert population({"v": nodes}, {"v": {"1+": "98%"}})[1] @ (nodes == 0) == pytest.approx(0.02, abs=1e-3)
    with pytest.raises(DataError, match="overlap"):
        population({"v": nodes}, {"v": {"0-10": 0.5, "10-30": 0.5}})


def test_the_members_of_subgroups():
    assert members(range(30), "0", "1-3", "<3", "≥28", "27 or more") == [
        [0],
        [1, 2, 3],
        [0, 1, 2],
        [28, 29],
        [27, 28, 29],
    ]
    assert members([18.0, 24.95, 25.0, 29.97, 30.0], "<25", "25-29.9", "≥30") == [[18, 24.95], [25, 29.97], [30]]
    assert members([19.5, 20.0, 20.5, 50.0, 50.5], "≤20", "20-50", ">50") == [[19.5, 20], [20.5, 50], [50.5]]
    sizes = ["<=20", "20-50", ">50"]
    assert members(sizes, "≤20", f"21{DASH}50", ">20 mm") == [["<=20"], ["20-50"], ["20-50", ">50"]]
    assert members(["1", "2", "1-3"], "1-3") == [["1-3"]]
    assert members(["f", "m"], "F") == [["f"]]
    for values, label, message in (
        (sizes, "<30", "cuts through"),
        (sizes, "big", "No row"),
        (range(30), "65+", "No row"),
    ):
        with pytest.raises(DataError, match=message):
            members(values, label)


@pytest.mark.parametrize("shape", [lambda z: 55 + 12 * z, lambda z: np.round(55 + 12 * z), lambda z: np.exp(4 + z / 2)])
def test_quartiles_give_a_shifted_population_tails_and_all(shape):
    rows, trial = np.random.default_rng(0).normal(size=(2, 20_000))
    values, wanted = shape(rows), shape(0.8 + 0.7 * trial)
    weights = population({"v": values}, {"v": "{:.0f} ({:.0f}-{:.0f})".format(*np.percentile(wanted, [50, 25, 75]))})[1]
    shares = [0.02, 0.25, 0.5, 0.75, 0.98]
    assert quantiles(values, weights, shares) == pytest.approx(np.quantile(wanted, shares), abs=0.2 * wanted.std())
    assert weights.min() > 0


@pytest.mark.parametrize("mean", [0.2, 0.9, 3, 30])
def test_ties_alone_move_nobody(mean):
    values = np.random.default_rng(0).poisson(mean, 5000)
    fitted, weights = population(
        {"v": values}, {"v": "{:.0f} ({:.0f}-{:.0f})".format(*np.percentile(values, [50, 25, 75]))}
    )
    assert not fitted.differs
    assert weights @ values == pytest.approx(values.mean(), abs=0.1 * values.std())


def test_quantiles_hold_together_with_the_other_figures():
    rng = np.random.default_rng(0)
    age = rng.normal(55, 12, 10_000)
    columns = {"age": age, "nodes": rng.poisson(np.exp(age / 40 + rng.normal(-1, 0.8, age.size))), "old": age > 55}
    typed = {"age": "53 (46-61)", "nodes": {"median": 3, "iqr": (1, 7), "range": (1, 51)}, "old": "42%"}
    weights = population(columns, typed)[1]
    assert quantiles(age, weights, [0.25, 0.5, 0.75]) == pytest.approx([46, 53, 61], abs=0.6)
    assert quantiles(columns["nodes"], weights, [0.25, 0.5, 0.75]).tolist() == [1, 3, 7]
    assert 0 < weights @ (columns["nodes"] == 0) < 0.01


def test_a_narrow_trial_is_reached_among_broad_rows():
    age = np.random.default_rng(0).uniform(18, 90, 10_000)
    weights = population({"v": age}, {"v": "70 (68-72)"})[1]
    assert quantiles(age, weights, [0.25, 0.5, 0.75]) == pytest.approx([68, 70, 72], abs=0.5)


def test_quantiles_out_of_reach_are_refused():
    with pytest.raises(DataError, match=r"cannot reach.*'v'"):
        population({"v": np.linspace(20, 90, 500)}, {"v": "640 (550-730)"})
    check_constant("v", entry("3 (3-3)"), pd.Series([3]), None)
    for typed, value in (("3 (1-7)", 9), ("45%", True)):
        with pytest.raises(DataError, match="cannot reach"):
            check_constant("v", entry(typed), pd.Series([value]), None)


def test_a_poor_trial_is_reached_among_rich_rows():
    income = np.exp(np.random.default_rng(0).normal(10, 1.5, 20_000))
    weights = population({"v": income}, {"v": "4,000 (3,000)"})[1]
    assert [weights @ income, np.sqrt(weights @ (income - 4000) ** 2)] == pytest.approx([4000, 3000], rel=0.01)


@pytest.mark.parametrize(
    "age",
    ["58 (53-63)", {0: "58.1 ± 8.0", 1: "57.9 ± 8.0"}, {"<50": "16%", "50-57": "34%", "58-65": "34%", "66+": "16%"}],
)
def test_fas_takes_table_1_as_typed(age):
    fit = fas(linear(), "x", "y", Trial.from_means({0: (11.6, 2.6, 300), 1: (13.6, 2.6, 300)}, marginals={"age": age}))
    assert fit.estimate["mean"].tolist() == pytest.approx([10, 12], abs=0.15)


def test_trials_and_populations_are_stored_without_rows():
    typed = {"a": "0.3 (-0.3 to 0.9)", "b": "0.1 (0.9)", "c": {"<0": "40%", "≥0": "60%"}, "d": "180 (45)", "e": "45%"}
    ratio = Trial.from_effect("HR", 0.6, (0.4, 0.9), **PAIR)
    trial = Trial.from_risks(
        RISKS, participants=400, marginals=typed, adherence={"drug": 0.8}, subgroups={"d": {1: ratio}}
    )
    assert repr(loads(dumps(trial)).marginals) == repr(trial.marginals)
    assert loads(dumps(trial)) == trial
    assert Trial.restore(counts=COUNTS, means={}, marginals={}) == Trial(COUNTS)

    a, b, c, d, e = np.random.default_rng(0).normal(size=(5, 20_000))
    columns = {"a": a, "b": b, "c": c, "d": d > 0, "e": e > 0}
    fitted = population(columns, typed)[0]
    assert len(text := dumps(fitted)) < 5000
    assert np.array_equal(loads(text).weights(table_of(columns)), fitted.weights(table_of(columns)))
