"""Everything that the manual and the vignettes show must run."""

import re
from pathlib import Path

import matplotlib.pyplot as plt
import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), *sorted(ROOT.glob("vignettes/*.md"))]
PYTHON_BLOCK = re.compile(r"^```python\n(.*?)^```", re.MULTILINE | re.DOTALL)
LOCAL_LINK = re.compile(r"\]\((?!https?:|#)([^)#]+)")


def name_of(page):
    return str(page.relative_to(ROOT))


@pytest.fixture(autouse=True)
def _away_from_the_checkout(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    plt.switch_backend("agg")
    yield
    plt.close("all")


@pytest.mark.parametrize("page", [page for page in PAGES if PYTHON_BLOCK.search(page.read_text("utf-8"))], ids=name_of)
def test_the_python_blocks_run(page):
    text, namespace = page.read_text("utf-8"), {"__name__": "__main__"}
    if "adjplug.r" in "".join(PYTHON_BLOCK.findall(text)):
        pytest.importorskip("rpy2")
    for block in PYTHON_BLOCK.finditer(text):
        above = "\n" * text.count("\n", 0, block.start(1))  # so that a traceback gives the page's line
        exec(compile(above + block[1], page, "exec"), namespace)


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`]*`", "", page.read_text("utf-8"), flags=re.DOTALL)
    assert [link for link in LOCAL_LINK.findall(prose) if not (page.parent / link).exists()] == []
