"""616 random graphs with the answers of pcalg 2.7-12, dagitty 0.3-4 and a brute-force program (`expected`)."""

import gzip
import json
from pathlib import Path

import pytest

from adjplug import Graph, adjustment_sets, is_adjustment_set, optimal_adjustment_set
from adjplug.graphs import adjustment_flaw
from adjplug.r.validation import cross_check

with gzip.open(Path(__file__).with_name("answers.jsonl.gz")) as lines:
    CASES = [json.loads(line) for line in lines]


@pytest.fixture(params=["dag", "dag_latent", "admg", "cpdag", "mag", "pag"])
def cases(request):
    kind = request.param.removesuffix("_latent")
    chosen = [case for case in CASES if case["kind"] == request.param]
    assert len(chosen) >= 100
    return [(Graph(case["edges"], nodes=case["nodes"], kind=kind, latent=case["latent"]), case) for case in chosen]


def test_every_query(cases):
    for graph, case in cases:
        for query in case["queries"]:
            assert is_adjustment_set(graph, case["x"], case["y"], query["z"]) == query["expected"], case["id"]


def test_amenability(cases):
    for graph, case in cases:
        flaw = adjustment_flaw(graph, case["x"], case["y"], ())
        assert (flaw is None or flaw.kind != "not_amenable") == case["amenable"], case["id"]
        assert bool(graph.possible_descendants(case["x"]) & set(case["y"])) == case["possibly_causal"], case["id"]


def test_minimal_sets(cases):
    for graph, case in cases:
        found = adjustment_sets(graph, case["x"], case["y"])
        assert sorted(map(sorted, found)) == sorted(map(sorted, case["minimal_sets"]["expected"])), case["id"]


def test_optimal_set(cases):
    for graph, case in cases:
        found = optimal_adjustment_set(graph, case["x"], case["y"])
        assert (found is not None) == bool(case["minimal_sets"]["expected"]), case["id"]
        if case.get("optimal_set_expected") is not None:
            assert sorted(found) == sorted(case["optimal_set_expected"]), case["id"]


def test_formats_lose_nothing(cases):
    for graph, _ in cases:
        assert Graph.from_dagitty(graph.to_dagitty()) == graph or (graph.kind == "admg" and not graph.links["<->"])
        assert Graph.from_networkx(graph.to_networkx()) == graph
        assert Graph.from_causallearn(graph.to_causallearn(), kind=graph.kind) == graph
        if graph.kind != "admg" and not graph.latent:
            assert Graph.from_pcalg(graph.to_pcalg(), kind=graph.kind) == graph


@pytest.mark.filterwarnings("error")
def test_validation_passes_on_no_recorded_mistake_of_either_package(cases):
    confirmed = 0
    for graph, case in cases:
        for query in case["queries"]:

            def recorded(question, query=query):
                return "it failed" if query[question["package"]] is None else query[question["package"]]

            report = cross_check(query["z"], graph, recorded, case["x"], case["y"])
            assert set(report.verdicts.values()) <= {query["expected"], None}, case["id"]
            confirmed += len(report.not_checked) < 2
    assert confirmed > 0.98 * sum(len(case["queries"]) for _, case in cases)
