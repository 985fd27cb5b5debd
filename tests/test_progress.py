import io
import subprocess
import sys

import pytest

import adjplug
from adjplug import progress, simulate


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.mark.parametrize(
    ("stream", "quiet_seconds", "wanted", "drawn"),
    [
        (Terminal, -1, True, True),
        (Terminal, -1, False, False),
        (Terminal, 1e6, True, False),
        (io.StringIO, -1, True, False),
    ],
)
def test_only_a_slow_search_on_a_terminal_draws(monkeypatch, stream, quiet_seconds, wanted, drawn):
    monkeypatch.setattr(progress, "QUIET_SECONDS", quiet_seconds)
    monkeypatch.setattr(sys, "stderr", stream())
    adjplug.ldp(simulate.linear_gaussian(simulate.ten_node_graph(), 500, rng=0), "X", "Y", progress=wanted)
    assert ("Tests" in sys.stderr.getvalue()) == bool(sys.stderr.getvalue()) == drawn


def test_importing_loads_no_heavy_library():
    loaded = subprocess.check_output([sys.executable, "-c", "import sys, adjplug; print(*sys.modules)"], text=True)
    heavy = {"dowhy", "causallearn", "rpy2", "matplotlib", "numba", "networkx", "scipy.stats", "tqdm"}
    assert heavy.isdisjoint(loaded.split())
