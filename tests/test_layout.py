"""The rules of docs/architecture.md."""

import ast
from collections import defaultdict
from pathlib import Path

import networkx as nx

ROOT = Path(__file__).parents[1]
MODULES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): ast.parse(path.read_text("utf-8"))
    for path in (ROOT / "adjplug").rglob("*.py")
}


def imports():
    """Wherever they stand, in functions too."""
    for module, tree in MODULES.items():
        for node in ast.walk(tree):
            if isinstance(node, ast.ImportFrom):
                named = (f"{node.module}.{alias.name}" for alias in node.names)
                yield from ((module, name if name in MODULES else node.module) for name in named)
            elif isinstance(node, ast.Import):
                yield from ((module, alias.name) for alias in node.names)


def test_imports_point_one_way():
    ours = [(a, b) for a, b in imports() if b in MODULES]
    folders = [tuple(".".join(name.split(".")[:2]) for name in edge) for edge in ours]
    for edges in (ours, [(a, b) for a, b in folders if a != b]):
        assert next(nx.simple_cycles(nx.DiGraph(edges)), None) is None


def test_only_numbas_public_interface_is_used():
    assert {b for _, b in imports() if b.startswith("numba")} == {"numba"}


def test_a_class_or_a_constant_has_one_meaning():
    homes = defaultdict(list)
    for module, tree in MODULES.items():
        for node in tree.body:
            targets = [*getattr(node, "targets", ()), getattr(node, "target", None)]
            for name in [node.name] if isinstance(node, ast.ClassDef) else [getattr(one, "id", "_") for one in targets]:
                homes[name].append(module)
    assert {name: where for name, where in homes.items() if len(where) > 1 and name[0] != "_" and name != "T"} == {}


def test_dowhys_private_members_are_used_in_one_file():
    users = {
        module
        for module, tree in MODULES.items()
        for node in ast.walk(tree)
        if module.startswith("adjplug.dowhy") and isinstance(node, ast.Attribute | ast.FunctionDef)
        if (name := getattr(node, "attr", None) or node.name).startswith("_") and not name.endswith("__")
    }
    assert users == {"adjplug.dowhy.private"}
