import numpy as np
import pandas as pd
import pytest
from causallearn.utils.cit import CIT
from scipy import stats

from adjplug import DataError
from adjplug.data import read_table
from adjplug.data.basis import Terms
from adjplug.independence import named_test
from adjplug.independence.robust import closer_look


def ask(name, columns, **options):
    """The p-value for the first two columns given the rest."""
    table = read_table(pd.DataFrame(dict(enumerate(columns))), 0, 1, **options)
    return named_test(name, table)([0], 1, range(2, len(table.columns))).p.item()


def test_numbers_get_fishers_z():
    data = np.random.default_rng(0).normal(size=(300, 5))
    assert ask("auto", data.T) == pytest.approx(CIT(data, "fisherz")(0, 1, [2, 3, 4]))


def test_a_dense_table_gets_the_textbook_g_test():
    a, b = np.random.default_rng(0).integers(3, size=(2, 5_000))
    expected = stats.chi2_contingency(pd.crosstab(a, b), lambda_="log-likelihood").pvalue
    assert ask("auto", [a, b]) == pytest.approx(expected, abs=1e-3)


def test_a_category_against_a_number_is_an_analysis_of_variance():
    rng = np.random.default_rng(0)
    group = rng.integers(3, size=2_000)
    y = rng.normal(size=2_000) + 0.2 * (group == 1)  # no trend in the codes
    expected = stats.f_oneway(*(y[group == level] for level in range(3))).pvalue
    assert expected < 0.05
    assert ask("auto", [group, y]) == pytest.approx(expected, rel=0.01)
    assert ask("auto", [np.array(["c", "a", "b"])[group], y]) == pytest.approx(expected, rel=0.01)


@pytest.mark.parametrize("name", ["g", "auto"])
@pytest.mark.parametrize(("levels", "conditions"), [(2, 2), (2, 7), (2, 9), (2, 12), (3, 4), (10, 1), (10, 2)])
def test_sparse_strata_raise_no_false_alarms(name, levels, conditions):
    rng = np.random.default_rng([levels, conditions])
    p = np.array([ask(name, rng.integers(levels, size=(2 + conditions, 1_000))) for _ in range(150)])
    assert (p < 0.05).mean() <= 0.1


def test_sparse_strata_keep_their_power():
    columns = np.random.default_rng(0).integers(2, size=(11, 1_000))
    columns[1, :800] = columns[0, :800]
    assert ask("g", columns) < 1e-6


@pytest.mark.parametrize("conditions", [30, 70])
def test_without_power_the_g_test_says_so_and_auto_finds_some(conditions):
    columns = np.random.default_rng(0).integers(2, size=(2 + conditions, 500))
    columns[1] = columns[0]
    assert np.isnan(ask("g", columns))
    assert ask("auto", columns) < 1e-9


@pytest.mark.parametrize("name", ["auto", "linear", "fisherz"])
def test_conditioning_on_a_copy_gives_no_answer(name):
    a, noise = np.random.default_rng(0).normal(size=(2, 500))
    assert not ask(name, [a, a + noise, 0.5 * a]) >= 0.005


@pytest.mark.parametrize("kind", ["numbers", "categories", "mixed"])
def test_batches_gaps_and_weights_agree_with_single_tests_on_plain_rows(kind):
    rng = np.random.default_rng(0)
    data = pd.DataFrame(rng.normal(size=(2_000, 6)) + 0.3 * rng.normal(size=(2_000, 1)))
    for column in {"numbers": [], "categories": range(6), "mixed": [1, 2, 4]}[kind]:
        data[column] = np.digitize(data[column], [-0.5, 0.5] if column < 3 else [0]).astype(float)
    data = data.mask(rng.random(data.shape) < [0, 0.1, 0.1, 0, 0.2, 0])
    counts = rng.integers(3, size=len(data))
    expanded = data.loc[data.index.repeat(counts)]
    test = named_test("auto", read_table(data, 0, 1, weights=counts))

    def alone(*columns):
        return ask("auto", [expanded[list(columns)].dropna()[column].to_numpy() for column in columns])

    assert test([2, 3, 4], 1, [5]).p == pytest.approx([alone(column, 1, 5) for column in (2, 3, 4)], rel=1e-5)
    together = [alone(2, 1, 3, 4, 5), alone(3, 1, 2, 4, 5), alone(4, 1, 2, 3, 5)]
    assert test.each_given_rest([2, 3, 4], 1, [5]).p == pytest.approx(together, rel=1e-5)


@pytest.mark.parametrize("name", ["kci", "rcit"])
def test_kernel_tests_see_a_square_and_leave_the_random_state_alone(name):
    a, noise = np.random.default_rng(0).normal(size=(2, 300))
    before = np.random.get_state()[1].copy()
    assert ask(name, [a, a**2 + noise]) < 1e-4
    assert ask(name, [a, noise]) == ask(name, [a, noise]) > 0.01
    assert (np.random.get_state()[1] == before).all()


@pytest.mark.parametrize(
    ("name", "message"), [("chisq", "1 is continuous"), ("fisherz", "categories of 0 as numbers"), ("nope", "'nope'")]
)
def test_a_test_that_does_not_suit_the_columns_is_refused(name, message):
    rng = np.random.default_rng(0)
    with pytest.raises(DataError, match=message):
        ask(name, [rng.choice(["a", "b", "c"], 100), rng.normal(size=100)])


def robust(a, response, held):
    table = read_table(pd.DataFrame({0: a, 1: response, 2: held}), 0, 1)
    return closer_look(table, Terms(), 0, [2])


def test_the_closer_look_sees_squares_and_products():
    a, held, noise = np.random.default_rng(0).normal(size=(3, 20_000))
    assert robust(a, 0.1 * a**2 + noise, held) < 1e-6
    assert robust(a, 0.1 * a * held + noise, held) < 1e-6


def test_the_closer_look_is_calm_about_uneven_spread_and_heavy_tails():
    rng = np.random.default_rng(0)
    draws = rng.standard_t(4, size=(200, 3, 1_000))
    p = np.array([robust(a + held, held + noise * (1 + np.abs(held)), held) for a, held, noise in draws])
    assert 0.005 <= (p < 0.05).mean() <= 0.1
