import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

VIGNETTES = Path(__file__).parents[2] / "vignettes"


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def effect_of(name, *arguments):
        script = VIGNETTES / f"write_up_{name}.py"
        monkeypatch.setattr(sys, "argv", [str(script), *arguments])
        effect = runpy.run_path(str(script))["effect"]
        assert len(script.read_text("utf-8").splitlines()) < 15
        assert "E-value" in Path(f"{name}.html").read_text("utf-8")
        return effect

    return effect_of


@pytest.mark.parametrize(("name", "published"), [("nhefs", 3.4), ("lalonde", 1_794)])
def test_the_interval_holds_the_published_effect(run, name, published):
    effect = run(name)
    assert 0 < effect.lower < published < effect.upper


@pytest.mark.skipif(not shutil.which("Rscript"), reason="the data comes with R")
def test_hormonal_therapy_helps_once_adjusted(run):
    subprocess.run(["Rscript", "-e", "write.csv(survival::rotterdam, 'rotterdam.csv')"], check=True)
    effect = run("rotterdam", "rotterdam.csv")
    assert effect.estimate < 1
    assert effect.kept()["simpler"]["unadjusted"][0] > 0
