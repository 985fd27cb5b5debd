from itertools import combinations

import matplotlib.pyplot as plt
import networkx as nx
import numpy as np
import pandas as pd
import pytest
from matplotlib.colors import same_color
from matplotlib.text import Text

import adjplug
from adjplug import causallearn, simulate
from adjplug.plots import plot
from adjplug.plots.style import BLUE, ORANGE

AWKWARD = r"cost $\oops{ in US$"


@pytest.fixture(autouse=True)
def _no_screen():
    plt.switch_backend("agg")
    yield
    plt.close("all")


def texts(figure):
    figure.canvas.draw()
    return [text.get_text() for text in figure.findobj(Text) if text.get_visible()]


def chips(figure):
    figure.canvas.draw()
    return {text.get_text(): text.get_bbox_patch() for text in figure.axes[0].texts if text.get_bbox_patch()}


def coloured(figure, colour):
    return {name for name, chip in chips(figure).items() if same_color(chip.get_facecolor(), colour)}


def by_oracle(dag, hidden=(), **options):
    columns = pd.DataFrame(columns=[node for node in dag if node not in hidden])
    return adjplug.ldp(columns, "X", "Y", ci_test=simulate.oracle(dag), **options)


def test_the_set_and_its_witness_are_marked_and_names_stay_text():
    found = by_oracle(nx.relabel_nodes(simulate.ten_node_graph(), {"Z1": AWKWARD}))
    figure = found.plot()
    assert AWKWARD in coloured(figure, BLUE) == set(found.adjustment_set)
    assert coloured(figure, ORANGE) == {"Z5"}
    assert set(chips(figure)) == {"X", "Y", *found.partition}


def test_no_set_and_the_empty_set_look_different():
    undetermined = by_oracle(simulate.ten_node_graph(), hidden=["Z1"]).plot()
    unconfounded = by_oracle(nx.DiGraph([("W", "X"), ("V", "X"), ("X", "Y")])).plot()
    assert "No adjustment set" in texts(undetermined)
    assert "Adjust for nothing" in texts(unconfounded)
    assert coloured(undetermined, BLUE) == coloured(unconfounded, BLUE) == set()


def test_with_200_columns_every_member_shows_and_nothing_overlaps():
    dag = simulate.ten_node_graph()
    dag.add_edges_from((f"{'W' * i} cause {i}", "Y") for i in range(30))
    dag.add_nodes_from(range(160))
    data = simulate.linear_gaussian(dag, 3_000, rng=0)
    before = ["Z1", *dag.predecessors("Y")]
    found = adjplug.ldp(data, "X", "Y", pretreatment=set(before) - {"X", "Z3"}, assume_no_hidden_confounders=True)
    figure = found.plot()
    assert sum(same_color(t.get_color(), "white") for t in figure.axes[0].texts) == len(found.adjustment_set) > 30
    assert any(text.startswith("and 1") for text in texts(figure))
    frames = [chip.get_window_extent() for chip in chips(figure).values()]
    assert not any(a.overlaps(b) for a, b in combinations(frames, 2))
    assert all(figure.bbox.contains(*frame.p0) and figure.bbox.contains(*frame.p1) for frame in frames)


def test_a_causal_learn_result_shows_its_node_names():
    data = simulate.linear_gaussian(simulate.ten_node_graph(), 5_000, rng=0)
    assert set(chips(causallearn.ldp(data.to_numpy(), "X", "Y", node_names=data.columns).plot())) == set(data)


@pytest.mark.parametrize("measure", ["difference", "odds_ratio"])
def test_the_fas_figure_draws_the_result_s_numbers(measure):
    rng = np.random.default_rng(0)
    c = rng.integers(2, size=5_000)
    x = rng.random(len(c)) < 0.15 + 0.7 * c
    data = pd.DataFrame({"x": x, "y": rng.random(len(c)) < 0.1 + 0.2 * x + 0.6 * c, AWKWARD: c})
    fit = adjplug.fas(data, "x", "y", adjplug.Trial({0: {0: 300, 1: 200}, 1: {0: 200, 1: 300}}))
    figure = fit.plot(measure=measure)
    assert {f"{{{AWKWARD}}}", "no set exists", "trial alone", "unadjusted", "combined"} <= set(texts(figure))
    bars, forest = figure.axes
    assert sum(bar.get_width() for bar in bars.patches) == pytest.approx(1)
    assert bars.patches[-1].get_width() == fit.no_set_probability
    (diamond,) = (line for line in forest.lines if line.get_marker() == "D")
    assert diamond.get_xdata()[0] == pytest.approx(fit.contrast(measure)["estimate"].iloc[-1])


def test_long_sets_are_told_apart():
    rng = np.random.default_rng(0)
    z = pd.DataFrame(rng.standard_normal((3_000, 6))).add_prefix("laboratory value ")
    x = z.sum(axis=1) + 2 * rng.standard_normal(len(z)) > 0
    data = z.assign(x=x, y=x + z.sum(axis=1) + rng.standard_normal(len(z)))
    fit = adjplug.fas(data, "x", "y", adjplug.Trial.from_means({0: (0, 2.6, 500), 1: (1, 2.6, 500)}))
    names = [tick.get_text() for tick in fit.plot().axes[1].get_yticklabels()]
    assert len(set(names)) == len(names) == 8


def test_plotting_leaves_matplotlib_s_settings_alone_and_refuses_other_things():
    before = dict(plt.rcParams)
    by_oracle(simulate.ten_node_graph()).plot()
    assert dict(plt.rcParams) == before
    with pytest.raises(TypeError, match="not a dict"):
        plot({})
