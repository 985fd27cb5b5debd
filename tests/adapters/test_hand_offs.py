"""The manual's blocks for packages that are no dependency of ours. Their fences name the package."""

import re
from pathlib import Path

import pytest

PAGE = (Path(__file__).parents[2] / "docs" / "dowhy.md").read_text("utf-8")


@pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::FutureWarning")
@pytest.mark.parametrize(("package", "made"), [("econml", "learner"), ("doubleml", "fitted")])
def test_the_set_goes_to_the_real_package(package, made):
    pytest.importorskip(package)
    namespace = {}
    for block in re.findall(rf"^```python(?: {package})?\n(.*?)^```", PAGE, re.MULTILINE | re.DOTALL):
        exec(block, namespace)
    assert type(namespace[made]).__module__.startswith(package)
