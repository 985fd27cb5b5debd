"""m-separation, which in a DAG is d-separation, and the minimal separators."""

from collections.abc import Collection, Iterator

from adjplug.errors import DataError
from adjplug.graphs.edges import Edge, Links, Node, reach
from adjplug.graphs.graph import Graph, Nodes

Step = tuple[Node, str, "Step | None"]  # a node, the mark that led to it, and the step before


def is_separated(graph: Graph, a: Nodes, b: Nodes, given: Nodes = ()) -> bool:
    """Whether `given` blocks every path between `a` and `b`.

    Parameters
    ----------
    graph : Graph
        The causal graph.
    a, b, given : name or names
        Three sets of nodes that do not overlap.

    Returns
    -------
    bool
    """
    a, b, given = graph.select(a), graph.select(b), graph.select(given)
    if len({*a, *b, *given}) < len(a) + len(b) + len(given):
        raise DataError(f"The three sets must not overlap, but they are {a}, {b} and {given}.")
    paths = Paths(graph, a, b)
    return paths.shortest_open(set(given), paths.ancestors(given)) is None


def connected(graph: Graph, node: Node, given: set[Node]) -> set[Node]:
    """Each other node `w` with a path to `node` that `given - {w}` leaves open. Names are not checked."""
    links, given = graph.member.links, given - {node}
    steps = _open_steps(links, [node], given, reach(links["<-"], given), set(graph.nodes))
    return {step[0] for step in steps} - {node}


class Paths:
    """The proper paths from `x` to `y`, those that never return to `x`, in a member of the graph's class.

    `back_door` leaves out the first edge of each causal one. Those edges end in the nodes of `cut`.
    """

    def __init__(self, graph: Graph, x: Collection[Node], y: Collection[Node], *, back_door: bool = False) -> None:
        self.graph, self.links, self.x, self.y = graph, graph.member.links, x, set(y)
        self.toward_y = reach(self.links["<-"], y, avoid=x)
        children = (child for node in x for child in self.links["->"].get(node, ()))
        self.cut = self.toward_y.intersection(children) if back_door else set()

    def ancestors(self, nodes: Collection[Node]) -> set[Node]:
        return reach(self.links["<-"], nodes)

    def shortest_open(self, z: set[Node], z_ancestors: set[Node]) -> list[Edge] | None:
        """A shortest path that `z` leaves open."""
        useful = self.toward_y | z_ancestors  # an arrow into any other node leads nowhere
        for step in _open_steps(self.links, self.x, z, z_ancestors, useful, self.cut):
            if step[0] in self.y:
                return _trace(step)
        return None

    def minimal_separators(self, allowed: set[Node]) -> Iterator[tuple[Node, ...]]:
        """Each minimal subset of `allowed` that leaves no path open, with polynomial delay (Takata 2010).

        These are the minimal separators of the moral graph. The one nearest to `x` comes first; every other is
        found by moving a node of a known one to x's side, while the nodes moved before it are kept in place.
        """
        moral = self._moral_graph()

        def border(side: set[Node]) -> set[Node]:
            return {other for node in side for other in moral.get(node, ())} - side

        def nearest(side: set[Node], kept: set[Node]) -> Iterator[tuple[set[Node], set[Node], set[Node]]]:
            side = reach(moral, side, avoid=allowed)
            if side.isdisjoint(self.y):
                separator = border(reach(moral, self.y, avoid=border(side)))
                if kept <= separator:
                    yield separator, reach(moral, side, avoid=separator), kept

        found = list(nearest(set(self.x), set()))
        while found:
            separator, side, kept = found.pop()
            yield self.graph.select(separator)
            for node in self.graph.select(separator - kept):
                found.extend(nearest(side | {node}, kept))
                kept = kept | {node}

    def _moral_graph(self) -> dict[Node, list[Node]]:
        """The moral graph of the ancestors of `x` and `y`. A hub stands for each clique: a district and its parents."""
        parents = self.links["<-"] | {node: [p for p in self.links["<-"][node] if p not in self.x] for node in self.cut}
        left = self.toward_y | self.ancestors(self.x)
        spouses = {node: [other for other in others if other in left] for node, others in self.links["<->"].items()}
        moral: dict[Node, list[Node]] = {}
        while left:
            district = reach(spouses, [left.pop()])
            left -= district
            hub = object()
            moral[hub] = list(district.union(*(parents.get(node, ()) for node in district)))
            for node in moral[hub]:
                moral.setdefault(node, []).append(hub)
        return moral


def _open_steps(
    links: Links,
    x: Collection[Node],
    z: set[Node],
    z_ancestors: set[Node],
    heads: set[Node],
    cut: Collection[Node] = (),
) -> Iterator[Step]:
    """Breadth first along the open paths from `x`, less the edges `x -> cut`, with arrowheads only into `heads`.

    A node is visited at most twice: once by a tail and once by an arrowhead.
    """
    parents, children, spouses = links["<-"], links["->"], links["<->"]
    unseen_by_head, seen_by_tail = heads.difference(x), set(x)
    queue: list[Step] = [(node, "<-", None) for node in x]
    for step in queue:
        yield step
        node, mark, before = step
        if node not in z:
            for child in children.get(node, ()):
                if child in unseen_by_head and (before or child not in cut):
                    unseen_by_head.remove(child)
                    queue.append((child, "->", step))
        if (node not in z) if mark == "<-" else (node in z_ancestors):
            for parent in parents.get(node, ()):
                if parent not in seen_by_tail:
                    seen_by_tail.add(parent)
                    queue.append((parent, "<-", step))
            for spouse in spouses.get(node, ()):
                if spouse in unseen_by_head:
                    unseen_by_head.remove(spouse)
                    queue.append((spouse, "<->", step))


def _trace(step: Step) -> list[Edge]:
    path = []
    while before := step[2]:
        path.append((before[0], step[1], step[0]))
        step = before
    return path[::-1]
