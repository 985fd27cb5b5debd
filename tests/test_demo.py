import runpy
from pathlib import Path

import pytest


@pytest.fixture(scope="module")
def demo():
    return runpy.run_path(str(Path(__file__).parents[1] / "vignettes" / "demo.py"))


def test_quitting_smoking_adds_what_the_textbook_finds(demo):
    kilograms = demo["quitting_and_weight"]()
    assert kilograms["unadjusted"] == pytest.approx(2.54, abs=0.005)
    assert 3.0 < kilograms["regression"] < 3.8
    assert 3.0 < kilograms["weighting"] < 3.8


def test_fas_brings_the_confounded_records_back_to_the_whole_trial(demo):
    shares = demo["incentives_and_test_results"]()
    bias = abs(shares["unadjusted records"] - shares["whole trial"])
    assert bias > 0.05
    assert abs(shares["FAS"] - shares["whole trial"]) < bias / 2
