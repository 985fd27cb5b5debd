import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from adjplug.data import read_table
from adjplug.data.covariances import Covariances
from adjplug.data.encoding import Encoding
from adjplug.data.incomplete import joint_covariance
from adjplug.independence.linear import LinearTest


def correlated(rows, columns, seed):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(rng.normal(size=(rows, columns)) @ rng.normal(size=(columns, columns)))


@settings(max_examples=20, derandomize=True, deadline=None)
@given(st.lists(st.tuples(*[st.lists(st.integers(0, 39), min_size=1, max_size=20, unique=True)] * 2), max_size=4))
def test_any_sequence_of_requests_gives_numpys_correlations(requests):
    data = correlated(200, 40, 0)
    covariances = Covariances(Encoding(read_table(data, 0, 1)))
    for some, others in requests:
        assert covariances.between(some, others) == pytest.approx(data.corr().to_numpy()[np.ix_(some, others)])


@pytest.mark.parametrize(("scale", "shift"), [(1e200, 0), (1e-200, 0), (1, 1e9)])
def test_units_and_many_chunks_change_nothing(scale, shift):
    data = correlated(40_000, 3, 1)
    covariances = Covariances(Encoding(read_table(data * scale + shift, 0, 1)))
    assert covariances.among([0, 1, 2]) == pytest.approx(data.corr().to_numpy(), abs=1e-6)


def test_the_joint_covariance_undoes_gaps_that_depend_on_another_column():
    data = correlated(20_000, 4, 2)
    gappy = data.copy()
    gappy[2], gappy[3] = data[2].mask(data[0] > 0), data[3].mask(data[1] < data[1].quantile(0.3))
    assert np.abs(gappy.corr() - data.corr()).max(axis=None) > 0.09
    joint = joint_covariance(Covariances(Encoding(read_table(gappy, 0, 1))), range(4))
    assert joint == pytest.approx(data.corr().to_numpy(), abs=0.02)


def test_taking_rows_out_of_a_long_table_gives_their_own_covariances():
    rng = np.random.default_rng(0)
    data = pd.DataFrame(rng.normal(size=(110_000, 3)).cumsum(axis=1), columns=["x", "y", "z"])
    kept = rng.random(len(data)) < 0.9
    data = data.assign(level=rng.integers(3, size=len(data)) + 3 * ~kept, idle=np.where(kept, 0.3, data.z**2))
    encoding = Encoding(read_table(data, "x", "y", kinds={"idle": "numbers"}))
    quick, direct = Covariances(encoding).within(kept), Covariances(encoding, kept)
    assert np.allclose(quick.between(range(5), [1, 2]), direct.between(range(5), [1, 2]), atol=1e-6)
    assert np.array_equal(quick.varies, direct.varies)


def with_a_wide_category(seed):
    rng, data = np.random.default_rng(seed), correlated(3_000, 4, seed)
    site = rng.integers(150, size=len(data))
    data[1] += rng.normal(size=150)[site] / 3
    return data.assign(site=site, region=site % 3, n=rng.integers(1, 4, len(data)))


@pytest.mark.parametrize("weights", [None, "n"])
@pytest.mark.parametrize("seed", range(2))
def test_summing_by_level_and_condensing_change_no_test(seed, weights, monkeypatch):
    table = read_table(with_a_wide_category(seed), 0, 1, kinds={"site": "categories"}, weights=weights)
    site, region = table.numbers(["site", "region"])

    def answers():
        test = LinearTest(Encoding(table))
        asked = [test([site, 2], 1, [0]), test([2, region], 1, [0, site]), test([1, 2], site, [region])]
        return np.hstack([*asked, test.each_given_rest([site, 2, 3], 1, [0])])

    quick = answers()
    monkeypatch.setattr(Encoding, "is_wide", lambda self, term: False)
    assert quick == pytest.approx(answers(), rel=1e-4, abs=1e-9, nan_ok=True)


@pytest.mark.parametrize("weights", [None, "n"])
def test_each_column_with_gaps_is_tested_on_its_own_rows(weights):
    rng, data = np.random.default_rng(0), with_a_wide_category(0).drop(columns="site")
    for name, share in {0: 0.05, 2: 0.1, 3: 0.7, "region": 0.2}.items():
        data[name] = data[name].mask(rng.random(len(data)) < share)
    table = read_table(data, 0, 1, weights=weights)
    together = LinearTest(Encoding(table))(table.numbers([2, 3, "region"]), 1, [0])
    for at, name in enumerate([2, 3, "region"]):
        own = read_table(data.dropna(subset=[0, name]), 0, 1, weights=weights).only([name])
        assert together.strength[at] == pytest.approx(LinearTest(Encoding(own))([2], 1, [0]).strength[0], abs=1e-6)
