"""Edges are triples such as ("a", "->", "b"), marked as dagitty marks them: `@` is a circle."""

from collections.abc import Iterable
from typing import Any

from adjplug.errors import DataError

Node = Any  # any hashable name
Edge = tuple[Node, str, Node]
Links = dict[str, dict[Node, list[Node]]]  # mark -> a -> every b with (a, mark, b)

MIRROR = {"->": "<-", "<-": "->", "<->": "<->", "--": "--", "@->": "<-@", "<-@": "@->", "@-@": "@-@"}
MARKS_OF_KIND = {
    "dag": ("->",),
    "admg": ("->", "<->"),
    "cpdag": ("->", "--"),
    "mag": ("->", "<->"),
    "pag": ("->", "<->", "@->", "@-@"),
}
MAX_NODES = 100_000
MAX_EDGES = 1_000_000


def read_edge(edge: Any) -> Edge:
    """A pair or a triple as a triple whose arrow, if it has just one, points right."""
    if not isinstance(edge, tuple | list) or len(edge) not in (2, 3):
        raise DataError(f"An edge is (cause, effect) or (a, mark, b), not {edge!r}. For text, use Graph.from_dagitty.")
    a, mark, b = edge if len(edge) == 3 else (edge[0], "->", edge[1])
    if mark in ("@--", "--@"):
        raise selection_error((a, mark, b))
    if mark not in MIRROR:
        raise DataError(f"The edge {edge!r} has an unknown mark. Use one of {', '.join(MIRROR)}.")
    if a == b:
        raise DataError(f"The graph has a cycle: {spell((a, mark, b))}. Remove that edge.")
    return (b, MIRROR[mark], a) if mark in ("<-", "<-@") else (a, mark, b)


def selection_error(edge: Edge) -> DataError:
    return DataError(
        f"The edge {spell(edge)} stands for selection bias, which the criterion excludes. "
        "If the rows were not selected, redraw it as @-@."
    )


def spell(*path: Edge) -> str:
    """Consecutive edges as one line of text: 'x' <- 'c' -> 'y'."""
    return repr(path[0][0]) + "".join(f" {mark} {node!r}" for _, mark, node in path)


def index_edges(edges: Iterable[Edge]) -> Links:
    links: Links = {mark: {} for mark in MIRROR}
    for a, mark, b in edges:
        links[mark].setdefault(a, []).append(b)
        links[MIRROR[mark]].setdefault(b, []).append(a)
    return links


def reach(steps: dict[Node, list[Node]], starts: Iterable[Node], avoid: Iterable[Node] = ()) -> set[Node]:
    """`starts` and all that `steps` lead to from them, never entering `avoid`."""
    found = list(starts)
    seen = {*found, *avoid}
    for node in found:
        for other in steps.get(node, ()):
            if other not in seen:
                seen.add(other)
                found.append(other)
    return set(found)
