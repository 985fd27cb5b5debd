"""Each test fails when its safeguard is switched off."""

import numpy as np
import pandas as pd

import adjplug
from adjplug import simulate
from adjplug.data import Terms, read_table
from adjplug.effects.instruments import bias_by_witnesses


def noises(names, rows=5_000, seed=0):
    return pd.DataFrame(np.random.default_rng(seed).normal(size=(rows, len(names))), columns=list(names))


def test_categories_that_interact_get_graphs_fitted_to_tables_and_crossed_members():
    tables = (simulate.linear_bernoulli(simulate.ten_node_graph(), 20_000, coefficient=0.3, rng=i) for i in range(4))
    assert [adjplug.ldp(data, "X", "Y").adjustment_set for data in tables] == [("Z1", "Z4")] * 4


def test_a_cause_of_the_exposure_guards_a_path_too_weak_to_see():
    """G affects Y too faintly for a test. Its tie to the member C tells it from a pure instrument."""
    kept = []
    for seed in range(6):
        data = noises("WGCXY", seed=seed)
        data["C"] += data.G
        data["X"] += 2 * data.W + 0.5 * data.G + data.C
        data["Y"] += data.X + data.C + 0.02 * data.G
        kept.append(adjplug.ldp(data, "X", "Y", pretreatment=list("WGC")).adjustment_set)
    assert set(kept) == {("C", "G")}


def test_witnesses_that_disagree_widen_the_error():
    def error(leak):
        data = noises("VWXY")
        data["X"] += data.V + data.W
        data["Y"] += data.X + leak * (data.V - data.W)
        return bias_by_witnesses(read_table(data, "X", "Y"), Terms(), [], ["V", "W"], [])[0].error

    assert error(0.05) > 2 * error(0)


def test_a_witness_inside_the_set_is_no_sharper_for_it():
    data = noises("WCXY", 20_000)
    data["X"] = data.X + data.W + data.C > 0
    data["Y"] += data.X + data.C
    table = read_table(data, "X", "Y")
    inside, outside = (bias_by_witnesses(table, Terms(), members, ["W"], ["C"])[0] for members in (["C", "W"], ["C"]))
    assert inside.error >= outside.error


def test_a_witness_that_was_found_leaves_more_doubt_than_one_that_was_declared():
    data = noises("WXY")
    data["X"] += 0.5 * data.W
    data["Y"] += data.X
    found, declared = (
        adjplug.ldp(data, "X", "Y", **{way: "W"}).effect(data) for way in ("pretreatment", "instruments")
    )
    assert found.upper - found.lower > 1.1 * (declared.upper - declared.lower)
