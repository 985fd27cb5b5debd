import runpy
from pathlib import Path

import pytest


@pytest.fixture(scope="module")
def demo():
    return runpy.run_path(str(Path(__file__).parents[1] / "vignettes" / "demo.py"))


def test_quitting_smoking_adds_what_the_textbook_finds(demo):
    kilograms = demo["quitting_and_weight"]()
    assert kilograms.lower < 3.0 < kilograms.estimate < 3.8 < kilograms.upper


def test_fas_brings_the_confounded_records_back_to_the_whole_trial(demo):
    shares, risk = demo["incentives_and_test_results"]()
    bias = abs(shares["unadjusted records"] - shares["whole trial"])
    assert bias > 0.05
    assert abs(risk.estimate - shares["whole trial"]) < bias / 2
    assert risk.lower < shares["whole trial"] < risk.upper
