"""Each quick path gives what the plain one does."""

import numpy as np
import pandas as pd
import pytest

from adjplug.data import Basis, Column, Sampling, read_table
from adjplug.data.columns import read_numbers
from adjplug.data.counts import tabulate
from adjplug.data.relations import without_relations
from adjplug.data.thinning import tallied


@pytest.mark.parametrize("weights", [None, "n"])
def test_a_tally_keeps_every_cell_of_the_table(weights):
    data = pd.DataFrame(np.random.default_rng(0).integers(1, 4, (2_000, 4)), columns=["x", "y", "z", "n"])
    table = read_table(data, "x", "y", weights=weights)
    few = tallied(table)
    assert few.length <= 81
    assert np.array_equal(*(tabulate(list(one.columns.values()), one.sampling) for one in (table, few)))


def test_a_glimpse_of_a_wide_table_does_not_hide_a_relation():
    data = pd.DataFrame(np.random.default_rng(0).normal(size=(6_000, 450))).add_prefix("c")
    data["c1"] += data.c2 + data.c3
    assert not without_relations(read_table(data, "c0", "c1")).set_aside
    assert list(without_relations(read_table(data.assign(both=data.c2 + data.c3), "c0", "c1")).set_aside) == ["both"]


@pytest.mark.parametrize("last", [1.0, 7.0, -3.0, np.nan])
def test_a_level_that_comes_late_is_read(last):
    values = np.append(np.tile([5.0, 1.0], 100), last)
    column = read_numbers("z", values)
    assert np.array_equal(column.by_level(column.levels), values, equal_nan=True)


@pytest.mark.parametrize("knots", [(), (0.0,), (-1.0, 0.2, 1.0)])
def test_a_basis_interpolates_its_table(knots):
    values = np.random.default_rng(0).normal(size=300)
    basis = Basis.of(Column(values), Sampling.plain(len(values)), knots)
    expected = [[*np.interp(values, basis.points, heights), 0] for heights in basis.table.T]
    assert np.allclose(basis(np.append(values, np.nan)), expected)
