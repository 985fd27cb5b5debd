"""A confounder that arrives spoilt gives the true effect, or a message that says how to mend it."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy.special import expit

import adjplug
from adjplug.data import read_table

ROWS = 2_000
EFFECT = 1.0
RNG = np.random.default_rng(4)
RISK, LOT = pd.Series(RNG.normal(size=ROWS)), RNG.random(ROWS)
AGE = (50 + 10 * RISK).round().astype(int)
WHEN = pd.Timestamp("2021-06-01") + pd.to_timedelta((RISK * 9e6).round(), unit="s")
ASSUMED = {"pretreatment": ["risk", "diet"], "assume_no_hidden_confounders": True}


def study(risk, pull=RISK):
    """`pull` confounds, and the table shows it as `risk`. Diet affects only the outcome."""
    rng, pull = np.random.default_rng(0), np.asarray(pull)
    diet, noise = rng.normal(size=(2, len(pull)))
    x = rng.binomial(1, expit(pull))
    return pd.DataFrame({"x": x, "y": EFFECT * x + pull + diet + noise, "diet": diet, "risk": risk})


def coded(count, label, rows=ROWS):
    rng = np.random.default_rng(1)
    codes = rng.integers(count, size=rows)
    return study([label(code) for code in codes], rng.normal(size=count)[codes])


def assert_true_effect(data, **options):
    found = adjplug.ldp(data, "x", "y", **ASSUMED, **options)
    effect = found.effect(data)
    assert effect.estimate == pytest.approx(EFFECT, abs=0.15)
    assert effect.upper - effect.lower < 0.4
    return found


UNREADABLE = {
    "n/a": RISK.round(3).astype(str).mask(RISK.index == 7, "n/a"),
    "#REF!": RISK.astype(object).mask(RISK.index == 7, "#REF!"),
    "?": AGE.astype(str).mask(RISK.index == 7, "?").astype("category"),
    "not done": RISK.round(3).astype(str).mask(LOT < 0.6, "not done"),
    "<-2": RISK.round(3).astype(str).mask(RISK < -2, "<-2"),
    "%": (50 + 9 * RISK).map("{:.2f}%".format),
    ",": (9_000 + 999 * RISK).map("{:,.0f}".format),
    "EUR": (900 + 99 * RISK).map("EUR {:.2f}".format),
    "mL/min/1.73m2": (90 + 15 * RISK).map("{:.1f} mL/min/1.73m2".format),
    "/2021": WHEN.dt.strftime("%d/%m/%Y"),
    "年": WHEN.dt.strftime("%Y年%m月%d日"),
    "UTC": WHEN.dt.strftime("%a %b %d %H:%M:%S UTC %Y"),
    "9999-12-31": WHEN.dt.strftime("%Y-%m-%d").mask(LOT < 0.02, "9999-12-31"),
    "1970-01-01": WHEN.mask(LOT < 0.02, pd.Timestamp(0)),
    "-999": RISK.mask(LOT < 0.3, -999),
    "-9": RISK.mask(LOT < 0.05, -9),
    "-1": AGE.mask(LOT < 0.05, -1),
    "997": AGE.mask(LOT < 0.05, 995 + AGE % 5),
    "9": (3 + RISK).round().clip(1, 5).mask(LOT < 0.1, 9),
    "70000": RISK.mask(RISK.index == 7, 70_000),
    "age ": (50 + 10 * RISK).map("age {:.2f}".format).mask(LOT < 0.5, AGE.map("age {}".format)),
}


@pytest.mark.parametrize("shown", UNREADABLE)
def test_an_unreadable_confounder_is_never_passed_over(shown):
    data = study(UNREADABLE[shown])
    with pytest.raises(adjplug.DataError, match="'risk' cannot be used") as refusal:
        adjplug.ldp(data, "x", "y", **ASSUMED)
    assert shown in str(refusal.value)
    found = adjplug.ldp(data, "x", "y", assume_no_hidden_confounders=True)
    assert found.adjustment_set is None
    assert all(words in found.summary() for words in ("risk may confound", shown, "forbid="))


@pytest.mark.parametrize(
    "risk",
    [
        RISK.astype(str),
        RISK.round(3).map(lambda value: str(value).encode()),
        WHEN.astype(str),
        AGE.map("{}%".format),
        np.exp(9 + 1.5 * RISK).round(),
        AGE.clip(upper=75) + 24,
    ],
    ids=["text", "bytes", "ISO dates", "few percentages", "costs", "capped at 99"],
)
def test_a_readable_confounder_gives_the_true_effect(risk):
    assert_true_effect(study(risk))


@pytest.mark.parametrize(
    ("count", "label", "rows"),
    [
        (40, lambda code: 410 + code / 10, ROWS),
        (40, lambda code: f"I{20 + code // 10}.{code % 10}", ROWS),
        (12, int, ROWS),
        (1_200, lambda code: 10**9 + 37 * code, 9_000),
    ],
)
def test_codes_are_adjusted_for_as_categories(count, label, rows):
    assert "risk" in assert_true_effect(coded(count, label, rows)).categorical


@pytest.mark.parametrize("label", [int, "P{}".format])
def test_codes_that_hardly_repeat_are_refused_only_if_they_may_confound(label):
    data = coded(1_000, label)
    for named in ((), "risk"):
        with pytest.raises(adjplug.DataError, match="Merge the rare ones"):
            adjplug.ldp(data, "x", "y", categorical=named, **ASSUMED)
    assert not read_table(data.assign(risk=data.risk.to_numpy()[::-1]), "x", "y").unread


def test_an_amount_with_heaps_and_steps_is_no_code():
    rng = np.random.default_rng(2)
    school = np.where(rng.random(20_000) < 0.4, 12, rng.normal(12, 3, 20_000).round().clip(0, 18)).astype(int)
    data = study(school, 0.15 * school - 2 + (school >= 12) + 0.2 * (school == 16))
    assert read_table(data, "x", "y").readings["risk"] == "amounts"


def test_the_summary_names_a_judgement_and_the_user_can_overrule_it():
    wards, ages = coded(30, int), study(AGE)
    assert "as categories: risk" in adjplug.ldp(wards, "x", "y").summary()
    assert "as amounts: risk" in adjplug.ldp(ages, "x", "y").summary()
    assert "risk" not in adjplug.ldp(wards, "x", "y", numeric="risk").categorical
    assert "risk" in adjplug.ldp(ages, "x", "y", categorical="risk").categorical
    assert "risk" in adjplug.ldp(study(UNREADABLE["-999"]), "x", "y", numeric="risk").columns


def test_labels_are_one_level_whatever_their_case_and_spaces():
    data = coded(3, ["north", "south", "far east"].__getitem__)
    messy = data.assign(risk=data.risk.mask(LOT < 0.3, data.risk.str.upper().str.replace(" ", "  ") + " "))
    assert assert_true_effect(messy).effect(messy).estimate == assert_true_effect(data).effect(data).estimate


def test_bands_beside_a_word_are_categories():
    bands = pd.cut(AGE, [0, 39, 49, 59, 200], labels=["<40", "40-49", "50-59", "60+"]).astype(str)
    assert read_table(study(bands.mask(LOT < 0.01, "unknown")), "x", "y").columns["risk"].size == 5


@pytest.mark.parametrize(
    ("name", "value"), [("x", 9), ("x", 8), ("x", -1), ("x", "."), ("y", -99), ("y", 9_999), ("y", "?")]
)
def test_a_code_for_unknown_in_the_pair_is_refused(name, value):
    data = study(RISK)
    data[name] = data[name].astype(object).mask(LOT < 0.03, value)
    with pytest.raises(adjplug.DataError, match=f"'{name}'.* holds") as refusal:
        adjplug.ldp(data, "x", "y")
    assert str(value) in str(refusal.value)


def test_a_row_of_totals_is_named():
    data = study(RISK)
    data.loc["total"] = data.sum()
    with pytest.raises(adjplug.DataError, match="in row total"):
        adjplug.ldp(data, "x", "y")


@pytest.mark.parametrize("seed", range(20))
def test_honest_heavy_tails_and_counts_are_read(seed):
    rng = np.random.default_rng(seed)
    honest = {
        "y": rng.lognormal(7, 2, ROWS) * (LOT < 0.6),
        "risk": rng.pareto(1.2, ROWS),
        "visits": rng.negative_binomial(0.5, 0.1, ROWS),
        "children": rng.poisson(1.2, ROWS),
        "dose": rng.choice([1, 2, 4, 8], ROWS),
        "change": rng.integers(-1, 2, ROWS),
    }
    assert not read_table(study(RISK).assign(**honest), "x", "y").set_aside


def test_blank_rows_change_nothing():
    data = study(AGE)
    padded = data.reindex(range(-2, ROWS + 3))
    clean, found = assert_true_effect(data), assert_true_effect(padded)
    assert (found.summary(), found.effect(padded).estimate) == (clean.summary(), clean.effect(data).estimate)


@pytest.mark.parametrize("name", ["risk", "diet", "x"])
def test_gaps_that_follow_the_outcome_do_not_bias_the_estimate(name):
    rng = np.random.default_rng(5)
    data = study(pull := rng.normal(size=8_000), pull)
    gone = rng.random(len(data)) < 0.7 * expit(data.y - 1) * (1 if name == "x" else data.x)
    found = assert_true_effect(data.assign(**{name: data[name].mask(gone)}))
    assert found.gaps == ({} if name == "diet" else {name: gone.sum()})
    assert (f"{name} ({gone.sum():,})" in found.summary()) == (name != "diet")


def test_an_undeclared_label_never_displaces_its_declared_number():
    data = study(AGE.clip(30, 70)).assign(label=lambda rows: rows.risk.map("aged {}".format))
    assert "risk" in assert_true_effect(data).adjustment_set


@pytest.mark.parametrize(
    "junk",
    [
        [f"{number:032x}" for number in RNG.integers(2**62, size=ROWS).tolist()],
        [f"{100 + row % 800}-55-{1_000 + row}" for row in range(ROWS)],
        [f"Seen on day {row}" for row in range(ROWS)],
    ],
    ids=["keys", "serial numbers", "notes"],
)
def test_identifiers_and_free_text_are_just_set_aside(junk):
    table = read_table(study(RISK).assign(junk=junk), "x", "y")
    assert (list(table.set_aside), table.unread) == (["junk"], {})


def test_arrow_and_polars_types():
    data = study(pd.Categorical(np.where(RISK > 0, "high", "low")).map(str))
    data.loc[:9, "risk"] = None
    assert read_table(pa.Table.from_pandas(data), "x", "y").columns["risk"].missing.sum() == 10
    frame = pl.from_pandas(study(AGE)).with_columns(
        pl.col("risk").cast(pl.Int128), both=pl.struct("x", "diet"), pair=pl.concat_arr("diet", "diet")
    )
    assert set(assert_true_effect(frame).set_aside) == {"both", "pair"}
