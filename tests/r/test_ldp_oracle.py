from functools import partial

import numpy as np
import pandas as pd
import pytest

import adjplug
from adjplug import Graph
from adjplug.graphs import is_separated
from adjplug.simulate import random_dag


def exact_p_value(graph, a, b, given):
    return float(is_separated(graph, a, b, given))


@pytest.mark.parametrize(("hidden", "assumed"), [(0, False), (2, False), (0, True)])
def test_dagitty_confirms_every_set_that_ldp_finds_with_exact_answers(r, hidden, assumed):
    rng, sets = np.random.default_rng(hidden + assumed), []
    for _ in range(200):
        dag = random_dag(11, degree=2.8, rng=rng)
        x, y = sorted(rng.choice(list(dag)[3:], 2, replace=False).tolist(), key=list(dag).index)
        latent = rng.choice([node for node in dag if node not in (x, y)], hidden, replace=False).tolist()
        data = pd.DataFrame(columns=[node for node in dag if node not in latent])
        graph = Graph(dag.edges, nodes=dag, latent=latent)
        found = adjplug.ldp(data, x, y, ci_test=partial(exact_p_value, graph), assume_no_hidden_confounders=assumed)
        if found.adjustment_set is not None:
            report = adjplug.r.validate(found, graph)
            assert (report.valid, report.verdicts["dagitty"]) == (True, True), (dag.edges, x, y, latent)
            sets.append(found.adjustment_set)
    print(f"{len(sets)} sets confirmed, {sum(map(bool, sets))} of them not empty")
    assert sum(map(bool, sets)) > 30
