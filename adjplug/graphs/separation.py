"""m-separation, which in a DAG is d-separation, and the minimal separators."""

from collections.abc import Collection, Iterator

from adjplug.errors import DataError
from adjplug.graphs.edges import Edge, Node, reach
from adjplug.graphs.graph import Graph, Nodes

# Leaving a node, the marks with a tail there and those with an arrowhead; and whether each arrives by an arrowhead.
_TAILS = (("->", True),)
_HEADS = (("<-", False), ("<->", True))


def is_separated(graph: Graph, a: Nodes, b: Nodes, given: Nodes = ()) -> bool:
    """Whether `given` blocks every path between `a` and `b`."""
    a, b, given = graph.select(a), graph.select(b), graph.select(given)
    if len({*a, *b, *given}) < len(a) + len(b) + len(given):
        raise DataError(f"The three sets must not overlap, but they are {a}, {b} and {given}.")
    return open_path(graph.member, a, set(b), set(given)) is None


def open_path(
    graph: Graph, x: Collection[Node], y: set[Node], z: set[Node], cut: Collection[Node] = ()
) -> list[Edge] | None:
    """A shortest path from `x` to `y` that `z` leaves open, in a graph of `->` and `<->` edges.

    The edges `x -> cut` do not count. The search visits a node at most twice: once by a tail, once by an arrowhead.
    """
    opens_collider = reach(graph.links["<-"], z)
    came_from: dict[bool, dict[Node, tuple[Node, bool, str] | None]] = {False: dict.fromkeys(x), True: dict.fromkeys(x)}
    queue = [(node, False) for node in x]
    for node, by_head in queue:
        if node in y:
            return _trace(came_from, node, by_head)
        passes = node not in z
        exits = _TAILS if passes else ()
        for mark, to_head in exits + _HEADS if (node in opens_collider if by_head else passes) else exits:
            seen = came_from[to_head]
            for other in graph.links[mark].get(node, ()):
                if other not in seen and not (other in cut and mark == "->" and node in x):
                    seen[other] = (node, by_head, mark)
                    queue.append((other, to_head))
    return None


def _trace(came_from: dict[bool, dict[Node, tuple[Node, bool, str] | None]], node: Node, by_head: bool) -> list[Edge]:
    path = []
    while step := came_from[by_head][node]:
        previous, by_head, mark = step
        path.append((previous, mark, node))
        node = previous
    return path[::-1]


def minimal_separators(
    graph: Graph, x: Collection[Node], y: Collection[Node], allowed: set[Node], cut: Collection[Node] = ()
) -> Iterator[tuple[Node, ...]]:
    """Each minimal subset of `allowed` that leaves no `open_path`, with polynomial delay (Takata 2010).

    These are the minimal vertex cuts of the moral graph. The cut nearest to `x` comes first; every other
    is found by moving a node of a known cut to x's side, while the nodes moved before it stay in the cut.
    """
    moral = _moral_graph(graph, x, y, cut)

    def border(side: set[Node]) -> set[Node]:
        return {other for node in side for other in moral.get(node, ())} - side

    def nearest_cuts(side: set[Node], kept: set[Node]) -> Iterator[tuple[set[Node], set[Node], set[Node]]]:
        side = reach(moral, side, avoid=allowed)
        if side.isdisjoint(y):
            separator = border(reach(moral, y, avoid=border(side)))
            if kept <= separator:
                yield separator, reach(moral, side, avoid=separator), kept

    found = list(nearest_cuts(set(x), set()))
    while found:
        separator, side, kept = found.pop()
        yield graph.select(separator)
        for node in graph.select(separator - kept):
            found.extend(nearest_cuts(side | {node}, kept))
            kept = kept | {node}


def _moral_graph(
    graph: Graph, x: Collection[Node], y: Collection[Node], cut: Collection[Node]
) -> dict[Node, list[Node]]:
    """The moral graph of the ancestors of `x` and `y`. A hub stands for each clique: a district with its parents."""
    parents = dict(graph.links["<-"])
    for node in cut:
        parents[node] = [parent for parent in parents.get(node, ()) if parent not in x]
    left = reach(parents, [*x, *y])
    outside = set(graph.nodes) - left
    spouses = {node: [other for other in others if other not in outside] for node, others in graph.links["<->"].items()}
    moral: dict[Node, list[Node]] = {}
    while left:
        district = reach(spouses, [left.pop()])
        left -= district
        hub = object()
        moral[hub] = list(district.union(*(parents.get(node, ()) for node in district)))
        for node in moral[hub]:
            moral.setdefault(node, []).append(hub)
    return moral
