import os
import shutil
import subprocess
import sys
from pathlib import Path

import adjplug

SCRIPT = """
import adjplug
from adjplug import compiling, simulate

print(adjplug.ldp(simulate.linear_gaussian(simulate.ten_node_graph(), 5_000, rng=0), "X", "Y").adjustment_set)
print(compiling.machine_code.cache_info().currsize > 0, adjplug.__file__)
"""


def test_a_call_works_where_no_folder_can_hold_compiled_code(tmp_path):
    """Files stand where the folders would go, which stops even a user whom permissions do not."""
    package = tmp_path / "adjplug"
    shutil.copytree(Path(adjplug.__file__).parent, package, ignore=shutil.ignore_patterns("__pycache__"))
    for folder in {path.parent for path in package.rglob("*.py")}:
        (folder / "__pycache__").touch()
    blocked = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], str(package / "__pycache__"))
    done = subprocess.run(
        [sys.executable, "-c", SCRIPT], cwd=tmp_path, env=os.environ | blocked, capture_output=True, text=True
    )
    assert done.stdout.splitlines() == ["('Z1', 'Z4')", f"True {package / '__init__.py'}"], done.stderr
