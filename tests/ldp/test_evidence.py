"""The verdicts, the doubt in an interval, and what the analyst's knowledge adds."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import adjplug
from adjplug import DataError, NotIdentifiedError, Role, simulate

ASSUME = {"assume_no_hidden_confounders": True}


def study(rows=5_000, seed=0, pull=1.0, hidden=0.0, effect=1.0, confounding=1.0):
    """W is an instrument, C a confounder, and N shares the confounders but is not affected."""
    rng = np.random.default_rng(seed)
    w, c, u, x, y, n = rng.normal(size=(6, rows))
    x += pull * w + confounding * c + hidden * u
    return pd.DataFrame({"W": w, "C": c, "X": x, "Y": y + effect * x + confounding * c + hidden * u, "N": n + c + u})


def search(data, **options):
    options = {"pretreatment": ["C"] if "instruments" in options else ["W", "C"], **options}
    return adjplug.ldp(data if "negative_controls" in options else data.drop(columns="N"), "X", "Y", **options)


def test_the_verdict_is_the_bound_against_the_tolerance():
    data = study()
    bound = (found := search(data)).evidence.bias_bound * found.unit
    verdicts = [search(data, tolerance=bound * times).verdict for times in (1.01, 0.99, 0.51, 0.49)]
    assert verdicts == ["supported", "compatible", "compatible", "undetermined"]
    assert found.tolerance == pytest.approx(0.1 * data.Y.std() / (2 * data.X.std()), rel=1e-3)


@pytest.mark.parametrize("tolerance", [0, -1, "wide", np.inf])
def test_a_tolerance_is_a_positive_number(tolerance):
    with pytest.raises(DataError, match="tolerance must be"):
        search(study(200), tolerance=tolerance)


def test_a_witness_too_blunt_for_a_set_still_gives_a_wide_interval():
    data = study(2_000, pull=0.15)
    found, assumed = search(data), search(data, **ASSUME)
    wide, narrow = found.effect(data), assumed.effect(data)
    assert found.adjustment_set is None
    assert wide.lower < 1 < wide.upper
    assert wide.upper - wide.lower > 4 * (narrow.upper - narrow.lower)


def test_the_interval_allows_for_a_bias_that_the_witness_could_miss():
    covered = []
    for seed in range(40):
        data = study(2_000, seed, pull=0.5, hidden=0.33)
        if (found := search(data)).evidence and not found.evidence.bias.is_rejected:
            covered.append((effect := found.effect(data)).lower < 1 < effect.upper)
    assert len(covered) > 20
    assert np.mean(covered) >= 0.85


def test_a_witness_that_would_agree_with_anything_gives_no_set():
    def verdicts(**world):
        return {search(study(5_000, seed, pull=0.45, **world)).verdict for seed in range(8)}

    assert "compatible" not in verdicts(effect=0.02, confounding=0.1)
    assert "compatible" in verdicts(effect=0.3, confounding=0.1)


def test_a_rare_outcome_narrows_the_tolerance():
    data = study(20_000, confounding=0, effect=0)
    data = data.assign(X=data.X > 0, Y=data.Y > 2.5)
    assert search(data).tolerance == pytest.approx(0.2 * data.Y.mean())


def test_no_association_is_no_evidence_on_data_but_is_for_exact_answers():
    found = search(study(pull=0, effect=0))
    assert (found.adjustment_set, "suggests a small effect or none" in found.advice) == (None, True)
    with pytest.raises(NotIdentifiedError):
        found.effect(study())
    oracle = simulate.oracle(nx.DiGraph(["CX", "CY"]))
    exact = adjplug.ldp(pd.DataFrame(columns=list("CXY")), "X", "Y", pretreatment="C", ci_test=oracle)
    assert exact.adjustment_set == ("C",)


def test_equal_confounders_that_are_declared_outvote_no_witness():
    data = study().drop(columns="N")
    twins = pd.DataFrame(np.random.default_rng(1).normal(size=(len(data), 3)), columns=list("DEF"))
    data = data.join(twins).assign(X=data.X + twins.sum(axis=1), Y=data.Y + 2 * twins.sum(axis=1))
    assert adjplug.ldp(data, "X", "Y", pretreatment=list("WCDEF")).adjustment_set == tuple("CDEF")


def test_a_declared_instrument_supports_a_set_or_refutes_the_assumption():
    assert search(study(), instruments="W").adjustment_set == ("C",)
    data = study(hidden=1.0)
    refuted = search(data, instruments="W", **ASSUME)
    assert (refuted.verdict, refuted.adjustment_set) == ("refuted", None)
    assert refuted.effect(data).estimate == pytest.approx(1, abs=0.06)


def test_a_negative_control_can_only_refute():
    refuted = search(study(pull=0, hidden=1.0), negative_controls="N", **ASSUME)
    assert (refuted.verdict, refuted.failed_controls, refuted.adjustment_set) == ("refuted", ("N",), None)
    assert search(study(pull=0), negative_controls="N", **ASSUME).verdict == "assumed"
    assert search(study(pull=0), negative_controls="N").verdict == "undetermined"


def test_require_forbid_and_tiers():
    data = simulate.linear_gaussian(simulate.ten_node_graph(), 5_000, rng=0)
    assert adjplug.ldp(data, "X", "Y", require="Z8").adjustment_set == ("Z1", "Z4", "Z8")
    assert adjplug.ldp(data, "X", "Y", forbid="Z4").adjustment_set == ("Z1",)
    tiered = adjplug.ldp(data, "X", "Y", tiers=[["Z1", "Z4", "Z5"], ["X"], ["Z3", "Y"]])
    assert (tiered.adjustment_set, tiered.declared) == (("Z1", "Z4"), ("Z1", "Z4", "Z5"))
    with pytest.raises(DataError, match="'Z1' is both required and forbidden"):
        adjplug.ldp(data, "X", "Y", require="Z1", forbid="Z1")


def test_a_declared_mediator_is_named_and_without_the_assumption_left_out():
    data = simulate.linear_gaussian(simulate.ten_node_graph(), 10_000, rng=0)
    declared = ["Z1", "Z3", "Z4", "Z5"]
    found = adjplug.ldp(data, "X", "Y", pretreatment=declared)
    assert (found.followers, found.partition["Z3"]) == (("Z3",), Role.POST)
    assert "Z3" not in (found.adjustment_set or ())
    assert "to follow X: Z3" in adjplug.ldp(data, "X", "Y", pretreatment=declared, **ASSUME).summary()


def test_an_undeclared_confounder_needs_a_witness_and_is_named_without_one():
    data = study().drop(columns="N")
    assert adjplug.ldp(data, "X", "Y", pretreatment="W").adjustment_set == ("C",)
    unwitnessed = adjplug.ldp(study(pull=0).drop(columns="N"), "X", "Y", pretreatment="W", **ASSUME)
    assert (unwitnessed.adjustment_set, unwitnessed.taken_as_later) == ((), ("C",))


def test_a_role_that_is_a_guess_says_so():
    found = adjplug.ldp(simulate.linear_gaussian(simulate.ten_node_graph(), 5_000, rng=0), "X", "Y")
    assert {name for name, why in found.reasons.items() if "guess" in why} == set(found.guessed)
    assert set(found.guessed) == set(found.partition) - {"Z1", "Z4", "Z5"}


def test_advice_names_the_real_shortage():
    data = study(20_000, pull=0.5).drop(columns="N")
    data["X"] = data.X.rank(ascending=False) <= 150
    assert "Only 150 rows have X = True" in adjplug.ldp(data, "X", "Y").advice


def test_alternatives_give_the_range_over_ambiguous_sets():
    data = study(pull=0, effect=2).drop(columns=["N", "W"])
    table = adjplug.ldp(data, "X", "Y", **ASSUME).alternatives(data)
    assert table.estimate.round(1).dropna().to_dict() == {"crude": 2.5, "candidate 1": 2.5, "candidate 2": 2.0}
    assert table.lower["any candidate"] < 2.02 < 2.48 < table.upper["any candidate"]
    assert [text.get_text() for text in table.plot().axes[0].get_yticklabels()] == list(table.index)


def test_an_audit_gives_the_same_verdicts_and_names_what_is_wrong():
    data = simulate.linear_gaussian(simulate.ten_node_graph(), 10_000, rng=0)
    assert adjplug.audit(data, "X", "Y", ["Z1"]).verdict == "supported"
    short = adjplug.audit(data, "X", "Y", ["Z4"])
    assert (short.verdict, short.adjustment_set, "Z1" in short.omitted) == ("refuted", None, True)
    mediated = adjplug.audit(data, "X", "Y", ["Z1", "Z3"])
    assert (mediated.adjustment_set, mediated.followers) == (None, ("Z3",))
    with pytest.raises(DataError, match="no set to audit"):
        adjplug.audit(data, "X", "Y", None)
