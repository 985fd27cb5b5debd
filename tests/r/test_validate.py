import subprocess
import sys

import pytest

import adjplug
from adjplug import AdjplugWarning, DataError, Graph, NotIdentifiedError
from adjplug.r.validation import cross_check

GRAPH = "dag { x [exposure] y [outcome] u [latent]  u -> c -> x -> m -> y <- u }"


def test_a_valid_set_is_confirmed_by_dagitty(r):
    report = adjplug.r.validate(["c"], GRAPH)
    has_pcalg = r('requireNamespace("pcalg", quietly = TRUE)')[0]
    assert report.verdicts == {"adjplug": True, "dagitty": True, "pcalg": True if has_pcalg else None}
    assert (report.valid, report.reason) == (True, None)
    assert has_pcalg or "pcalg: not checked (it is not installed)" in repr(report)


def test_an_invalid_set_comes_with_its_reason(r):
    report = adjplug.r.validate([], r(f'dagitty::dagitty("{GRAPH}")'))
    assert (bool(report), report.verdicts["dagitty"]) == (False, False)
    assert report.reason == "The non-causal path 'x' <- 'c' <- 'u' -> 'y' is open."
    assert report.to_frame().loc["adjplug"].tolist() == [False, report.reason]


@pytest.mark.parametrize(
    "name",
    ["my c", "a-b", 'q"uote', "back\\", "two\nlines", "âge 年", "graph", "constructor", "__proto__", "", 7, (1, 2)],
)
def test_any_name_survives_the_trip(r, name):
    graph = Graph([(name, "x"), (name, "y"), ("x", "y")])
    verdicts = [adjplug.r.validate(z, graph, exposure="x", outcome="y").verdicts["dagitty"] for z in ([name], [])]
    assert verdicts == [True, False]


def test_integer_columns_meet_dagitty_text(r):
    assert adjplug.r.validate([2], "2 -> {0 1}  0 -> 1", exposure=0, outcome=1).valid


@pytest.mark.parametrize(
    ("text", "x", "y", "z", "valid", "unreliable"),
    [
        ("u [latent] u -> {x y}", "x", "y", ["u"], False, ["dagitty", "pcalg"]),
        ("c -> {x y}  x -> y", "x", "y", ["x"], False, ["dagitty", "pcalg"]),
        ("mag { a -> b -> c -> y }", ["b", "c"], "y", [], True, ["dagitty"]),
        ("pag { {x w} @-> y }", "x", "y", [], False, ["pcalg"]),
        ("x -> y  x <-> w", "x", "y", [], True, ["pcalg"]),
        ("pdag { p -> x -- n -- p -- y }", "x", "y", ["p"], True, ["dagitty", "pcalg"]),
    ],
)
def test_a_package_is_not_asked_what_it_gets_wrong(r, text, x, y, z, valid, unreliable):
    report = adjplug.r.validate(z, text, exposure=x, outcome=y)
    assert report.valid == valid
    for package in unreliable:
        assert report.verdicts[package] is None
        assert "not installed" not in report.not_checked[package]


def test_a_disagreement_is_shown_and_does_not_change_our_verdict():
    with pytest.warns(AdjplugWarning, match="disagrees"):
        report = cross_check(["c"], GRAPH, lambda question: False)
    assert (report.valid, report.verdicts["dagitty"]) == (True, False)


def test_no_answer_is_not_checked_as_the_empty_set(r):
    with pytest.raises(NotIdentifiedError):
        adjplug.r.validate(None, GRAPH)


def test_a_plain_set_needs_an_exposure(r):
    with pytest.raises(DataError, match="Name the exposure"):
        adjplug.r.validate([], "x -> y")


def test_without_r_the_error_says_what_to_install():
    code = "import sys; sys.modules['rpy2'] = None; import adjplug; adjplug.r.validate([], 'x [e] y [o]')"
    ran = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=False)
    assert "ImportError: adjplug.r needs R and rpy2. Install R" in ran.stderr
