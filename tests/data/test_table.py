import datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

from adjplug import DataError
from adjplug.data import read_table

ROWS = 600


@pytest.fixture
def data():
    rng = np.random.default_rng(0)
    return pd.DataFrame({"x": rng.integers(2, size=ROWS), "y": rng.normal(size=ROWS), "age": rng.normal(size=ROWS)})


def cycled(values, dtype=None):
    return pd.Series([values[i % len(values)] for i in range(ROWS)], dtype=dtype)


@pytest.mark.parametrize(
    ("series", "levels"),
    [
        (cycled(["b", "a", None]), ("a", "b")),
        (cycled(["b", "a", None], "string[pyarrow]"), ("a", "b")),
        (cycled([True, False, None], "boolean"), (False, True)),
        (cycled([True, False, None], object), (False, True)),
        (cycled([7, 3, None], "Int64"), (3, 7)),
        (cycled([7, 3, None], "int64[pyarrow]"), (3, 7)),
        (cycled([700.0, -3.0, np.nan]), (-3, 700)),
        (cycled([0.75, 0.25, np.nan]), (0.25, 0.75)),
        (cycled(["b", "a", None], pd.CategoricalDtype(["unused", "a", "b"])), ("a", "b")),
    ],
)
def test_categories_keep_their_labels_and_gaps(data, series, levels):
    column = read_table(data.assign(z=series), "x", "y").columns["z"]
    assert column.levels == levels
    assert column.values[:3].tolist() == [1, 0, -1]
    assert column.missing.sum() == ROWS // 3


@pytest.mark.parametrize("dtype", ["int8", "uint8", "uint64", "int64"])
@pytest.mark.parametrize("labels", [(0, 1, 2), (1, 2, 5), (100, 101, 109), (5, 50, 120)])
def test_integer_codes_are_categories(data, dtype, labels):
    column = read_table(data.assign(z=cycled(labels, dtype)), "x", "y").columns["z"]
    assert column.levels == labels
    assert column.values[:4].tolist() == [0, 1, 2, 0]


@pytest.mark.parametrize(
    "convert",
    [
        lambda days: pd.Timestamp("2020-01-01") + pd.to_timedelta(days, unit="D"),
        lambda days: pd.Timestamp("2020-01-01", tz="UTC") + pd.to_timedelta(days, unit="D"),
        lambda days: pd.to_timedelta(days, unit="D"),
        lambda days: [datetime.date(2020, 1, 1) + datetime.timedelta(int(day)) for day in days],
        lambda days: [str(datetime.date(2020, 1, 1) + datetime.timedelta(int(day))) for day in days],
        lambda days: [Decimal(int(day)) for day in days],
        lambda days: days.astype(str),
    ],
)
def test_dates_and_numbers_in_any_wrapping_are_numbers(data, convert):
    days = np.arange(ROWS) % 97
    column = read_table(data.assign(z=convert(days)), "x", "y").columns["z"]
    assert not column.discrete
    assert (column.values - column.values[0]).tolist() == days.tolist()


@pytest.mark.parametrize(
    ("values", "why"),
    [
        (1.5, "constant"),
        (cycled(["a", None]), "constant"),
        (np.nan, "empty"),
        (None, "empty"),
        (pd.NaT, "empty"),
        (np.arange(ROWS), "row identifier"),
        (np.arange(ROWS) * 7.0 + 1000, "row identifier"),
        ([f"p{i}" for i in range(ROWS)], "identifier or free text"),
        ([f"note {i}" if i % 5 == 0 else "" for i in range(ROWS)], "free text"),
        ([[i] for i in range(ROWS)], "lists"),
    ],
)
def test_useless_columns_are_set_aside_with_a_reason(data, values, why):
    table = read_table(data.assign(z=values), "x", "y")
    assert "z" not in table.columns
    assert why in table.set_aside["z"]


def test_a_declared_column_is_used_or_refused(data):
    data = data.assign(day=np.arange(ROWS), name=[f"p{i}" for i in range(ROWS)], one=1)
    table = read_table(data, "x", "y", declared=["day", "one"])
    assert "day" in table.columns
    assert set(table.set_aside) == {"name", "one"}
    with pytest.raises(DataError, match=r"'name' cannot be used.*Recode"):
        read_table(data, "x", "y", declared="name")


def test_a_numbered_site_is_a_category_and_an_age_is_not(data):
    rng = np.random.default_rng(1)
    site, years = rng.integers(30, size=ROWS), rng.integers(20, 60, size=ROWS)
    data = data.assign(site=site, years=years, y=data.y + rng.normal(size=30)[site] + ((years - 40) / 15) ** 2)
    assert read_table(data, "x", "y").categorical == ("site", "x")


@pytest.mark.parametrize(
    ("change", "arguments", "message"),
    [
        (lambda d: d, {"outcome": "Y"}, "outcome 'Y' is not in the data. Did you mean 'y'"),
        (lambda d: d, {"declared": ["agee"]}, "Did you mean 'age'"),
        (lambda d: d, {"outcome": "x"}, "same column, 'x'"),
        (lambda d: d, {"outcome": ["y"]}, "name of one column"),
        (lambda d: d, {"declared": "y"}, "'y' is the outcome"),
        (lambda d: d.set_axis(["x", "y", "y"], axis=1), {}, "Duplicate column names: 'y'"),
        (lambda d: d.assign(x=1), {}, "exposure 'x' is constant"),
        (lambda d: d.assign(y=d.y.where(d.x == 1)), {}, "'x' is constant in the rows"),
        (lambda d: d.assign(age=d.age.mask(d.x == 1, np.inf)), {}, "'age' holds infinite values"),
        (lambda d: d.assign(age=cycled([1, -(2**31)], "int32")), {}, "'age' holds -2147483648"),
        (lambda d: d.head(5), {}, "Too few rows"),
        (lambda d: d.assign(y=d.y.head(5)), {}, "Too few rows. Together, 'x' and 'y'"),
        (lambda d: d.to_numpy(), {}, "not a ndarray"),
        (lambda d: pd.DataFrame(columns=range(50_001)), {}, "limit is 50,000"),
        (lambda d: d, {"weights": "age"}, "'age' must be frequency counts"),
        (lambda d: d, {"weights": "n"}, "weights column 'n' is not in the data"),
        (lambda d: d, {"weights": [1, 2]}, "one count per row"),
    ],
)
def test_bad_input_is_refused_by_name(data, change, arguments, message):
    with pytest.raises(DataError, match=message):
        read_table(change(data), **{"exposure": "x", "outcome": "y", **arguments})
