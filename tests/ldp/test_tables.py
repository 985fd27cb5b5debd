"""Tables as they really come give the clean table's answer."""

import pickle
import random

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import statsmodels.formula.api as smf

import adjplug

ROWS = 6_000
ANSWER = ("age", "site")
MODES = [{}, {"pretreatment": ["age", "site", "distance"], "assume_no_hidden_confounders": True}]


@pytest.fixture(scope="module")
def clean():
    """The effect of drug on score is 1."""
    rng = np.random.default_rng(0)
    age, distance, dose, score, mood = rng.normal(size=(5, ROWS))
    site = rng.choice(["east", "north", "south"], ROWS)
    drug = (dose + age + 1.5 * distance + 1.5 * (site == "north") > 0).astype(int)
    mood += drug
    score += 0.5 * drug + 0.5 * mood + age + (site == "north") - (site == "south")
    return pd.DataFrame({"age": age, "site": site, "distance": distance, "drug": drug, "mood": mood, "score": score})


def gaps(share, seed=1):
    return np.random.default_rng(seed).random(ROWS) < share


def noise(seed=2):
    return np.random.default_rng(seed).normal(size=ROWS)


MESSES = {
    "as it is": lambda d: d,
    "shuffled": lambda d: d.sample(frac=1, random_state=0).iloc[:, ::-1],
    "repeated index": lambda d: d.set_axis([0] * ROWS),
    "gaps everywhere": lambda d: d.mask(np.random.default_rng(1).random(d.shape) < 0.08),
    "mostly empty column": lambda d: d.assign(lab=(d.age + noise()).mask(gaps(0.99))),
    "gappy cause of the outcome": lambda d: d.assign(
        score=d.score + noise(3), lab=np.where(gaps(0.3), np.nan, noise(3))
    ),
    "junk": lambda d: d.assign(one=1, empty=np.nan, id=range(ROWS), note=[f"seen {i}" for i in range(ROWS)]),
    "copy of the exposure": lambda d: d.assign(dose=0.5 * d.drug, arm=d.drug.map({0: "control", 1: "treated"})),
    "copy of the outcome": lambda d: d.assign(points=(d.score * 22.046 + 3).round(2)),
    "copy of a confounder": lambda d: d.assign(months=12 * d.age),
    "change beside its ends": lambda d: d.assign(after=d.age + d.score),
    "dummies beside their category": lambda d: d.join(pd.get_dummies(d.site, prefix="z")),
    "nullable": lambda d: d.convert_dtypes(),
    "arrow types": lambda d: d.convert_dtypes(dtype_backend="pyarrow"),
    "objects": lambda d: d.astype(object),
    "text exposure": lambda d: d.assign(drug=d.drug.map({0: "no", 1: "yes"})),
    "boolean exposure": lambda d: d.astype({"drug": bool}),
    "unused level": lambda d: d.assign(site=pd.Categorical(d.site, ["west", "south", "east", "north"])),
    "integer codes": lambda d: d.assign(site=d.site.map({"east": 3, "north": 10, "south": 400})),
    "huge and tiny units": lambda d: d.assign(age=d.age * 1e200, score=d.score * 1e-15, distance=d.distance + 1e9),
    "dates": lambda d: d.assign(age=pd.Timestamp("1970-01-01") - pd.to_timedelta(d.age * 3650, unit="D")),
    "polars": lambda d: pl.from_pandas(d).with_columns(pl.col("site").cast(pl.Categorical)),
    "arrow": lambda d: pa.Table.from_pandas(d.astype({"site": "category"}).assign(age=d.age.mask(gaps(0.02)))),
}


@pytest.mark.parametrize("options", MODES, ids=["evidence", "assumed"])
@pytest.mark.parametrize("mess", MESSES)
def test_a_messy_table_gives_the_clean_answer(clean, mess, options):
    data = MESSES[mess](clean)
    found = adjplug.ldp(data, "drug", "score", **options)
    assert found.adjustment_set == ANSWER
    columns = data.column_names if isinstance(data, pa.Table) else data.columns
    assert set(found.reasons) == set(found.partition) == set(columns) - {"drug", "score"}


def test_a_full_set_of_dummies_adjusts_as_its_category_does(clean):
    data = pd.get_dummies(clean, columns=["site"])
    declared = ["age", "distance", "site_east", "site_north", "site_south"]
    found = adjplug.ldp(data, "drug", "score", pretreatment=declared, assume_no_hidden_confounders=True)
    expected = smf.ols("score ~ drug + age + site", clean).fit().params["drug"]
    assert smf.ols(found.formula(), data).fit().params["drug"] == pytest.approx(expected)


def test_a_numbered_ward_that_confounds_is_adjusted_for_as_a_category(clean):
    rng = np.random.default_rng(3)
    ward = rng.integers(40, size=ROWS)
    pull = rng.normal(size=40)[ward]
    data = pd.DataFrame({"ward": ward + 100, "w": clean.distance, "x": pull + clean.distance + noise()})
    data["y"] = data.x + 2 * pull + noise(4)
    found = adjplug.ldp(data, "x", "y")
    assert found.formula() == "y ~ x + C(ward)"
    assert smf.ols(found.formula(), data).fit().params["x"] == pytest.approx(1, abs=0.04)


def test_rows_are_lost_only_to_the_columns_in_use(clean):
    data = clean.assign(age=clean.age.mask(gaps(0.1)), mood=clean.mood.mask(gaps(0.4, seed=5)))
    assert adjplug.ldp(data, "drug", "score").rows_used == data.age.count()


def test_a_declared_confounder_is_kept_even_if_mostly_empty(clean):
    data = clean.assign(age=clean.age.mask(gaps(0.9)))
    found = adjplug.ldp(data, "drug", "score", **MODES[1])
    assert ("age" in found.adjustment_set, found.rows_used) == (True, data.age.count())


@pytest.mark.parametrize("original", ["drug", "score"])
def test_a_declared_copy_of_the_pair_is_an_error(clean, original):
    with pytest.raises(adjplug.DataError, match=f"'twin' is a copy of '{original}'"):
        adjplug.ldp(clean.assign(twin=2 * clean[original]), "drug", "score", pretreatment=["age", "twin"])


@pytest.mark.parametrize(
    "names",
    [["my age", "C", "w", "x", "m", "y"], ["âge", "l'site\" + <b>", "w", "lambda", "m", "a:b"], [0, 1, 2, 3, 4, 5]],
)
def test_any_names_reach_the_formula_and_the_page_as_text(clean, names):
    data = clean.set_axis(names, axis=1)
    found = adjplug.ldp(data, names[3], names[5])
    assert set(found.adjustment_set) == set(names[:2])
    fit = smf.ols(found.formula(), data).fit()
    assert fit.params.iloc[3] == pytest.approx(smf.ols("score ~ drug + age + site", clean).fit().params["drug"])
    assert "<b>" not in found._repr_html_()


@pytest.mark.parametrize("options", MODES, ids=["evidence", "assumed"])
@pytest.mark.parametrize("coarse", [["mood", "distance"], ["mood", "distance", "age", "score"]])
def test_counts_give_the_expanded_rows_answer(clean, coarse, options):
    counts = np.random.default_rng(6).integers(3, size=ROWS) if len(coarse) == 2 else np.ones(ROWS, int)
    rows = clean.assign(**{name: np.digitize(clean[name], [-0.5, 0.5]) for name in coarse})
    rows = rows.loc[rows.index.repeat(counts)]
    grouped = rows.value_counts().reset_index()
    expanded, counted = (
        adjplug.ldp(rows, "drug", "score", **options),
        adjplug.ldp(grouped, "drug", "score", weights="count", **options),
    )
    assert len(grouped) < len(rows)
    assert (counted.summary(), counted.partition) == (expanded.summary(), expanded.partition)


def test_the_callers_things_are_untouched_and_the_answer_repeats(clean):
    data = MESSES["gaps everywhere"](clean)
    before, states = data.copy(), (random.getstate(), np.random.get_state()[1].tolist())
    first, second = (adjplug.ldp(data, "drug", "score", resamples=2) for _ in range(2))
    pd.testing.assert_frame_equal(data, before)
    assert states == (random.getstate(), np.random.get_state()[1].tolist())
    pd.testing.assert_frame_equal(pickle.loads(pickle.dumps(first)).to_frame(), second.to_frame())


def test_no_answer_is_never_a_formula(clean):
    found = adjplug.ldp(clean.drop(columns="age"), "drug", "score")
    assert (found.verdict, found.adjustment_set, found.evidence) == ("undetermined", None, None)
    assert found.to_frame().adjust.isna().all()
    with pytest.raises(adjplug.NotIdentifiedError, match="assume_no_hidden_confounders"):
        found.formula()


def test_a_table_of_only_the_pair_is_undetermined(clean):
    assert adjplug.ldp(clean[["drug", "score"]], "drug", "score").adjustment_set is None
    assert dict(adjplug.partition(clean[["drug", "score"]], "drug", "score")) == {}


@pytest.mark.parametrize(
    "options",
    [
        {"alpha": 5},
        {"ci_test": 3},
        {"resamples": -1},
        {"assume_no_hidden_confounders": "no"},
        {"ci_test": lambda *_: 7},
    ],
)
def test_bad_options_are_refused_by_name(clean, options):
    with pytest.raises(adjplug.DataError, match=next(iter(options))):
        adjplug.ldp(clean, "drug", "score", **options)
