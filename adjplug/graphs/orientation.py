"""Directing undirected edges: those that must be (Meek 1995), then all of them (Dor and Tarsi 1992)."""

from collections import defaultdict, deque
from collections.abc import Iterable
from itertools import chain, combinations

from adjplug.graphs.edges import Edge, Node


class Pattern:
    """The working copy of a graph of `->` and `--` edges."""

    def __init__(self, edges: Iterable[Edge]) -> None:
        self.parents: dict[Node, set[Node]] = defaultdict(set)
        self.children: dict[Node, set[Node]] = defaultdict(set)
        self.adjacent: dict[Node, set[Node]] = defaultdict(set)
        self.neighbours: dict[Node, dict[Node, None]] = defaultdict(dict)  # ordered, so that results repeat
        self.pairs: list[tuple[Node, Node]] = []
        for a, mark, b in edges:
            self._join(a, b)
            if mark == "->":
                self._direct(a, b)

    def edges(self) -> list[Edge]:
        return [
            (a, "--" if b in self.neighbours[a] else "->" if b in self.children[a] else "<-", b) for a, b in self.pairs
        ]

    def apply_meek_rules(self) -> "Pattern":
        pending = deque((a, b) for a, others in self.neighbours.items() for b in others)
        while pending:
            a, b = pending.popleft()
            if b in self.neighbours[a] and self._is_compelled(a, b):
                self._direct(a, b)
                # Only edges next to the new arrow, or into a child of its head, can be newly compelled.
                pending.extend((end, other) for end in (a, b) for other in self.neighbours[end])
                pending.extend((other, end) for end in (a, b) for other in self.neighbours[end])
                pending.extend((other, end) for other in self.neighbours[b] for end in self.neighbours[other])
        return self

    def direct_all(self) -> "Pattern":
        """Direct every edge without a new cycle or unshielded collider, by taking away one sink at a time.

        A search on finite data can leave a pattern where that is impossible, such as an undirected square.
        The collider's parents are then joined: a larger graph claims fewer independences, so it errs safely.
        """
        left = {node: place for place, node in enumerate(self.adjacent)}
        pending = deque(left)

        def is_sink(node: Node) -> bool:
            return node in left and left.keys().isdisjoint(self.children[node])

        while left:
            if not pending:
                pending.append(next(filter(is_sink, left)))
                for a, b in self._unjoined_parents(pending[0]):
                    self._join(a, b)
            node = pending.popleft()
            if is_sink(node) and not any(self._unjoined_parents(node)):
                for other in list(self.neighbours[node]):
                    self._direct(other, node)
                del left[node]
                pending.extend(sorted(self.parents[node], key=left.__getitem__))
        return self

    def _is_compelled(self, a: Node, b: Node) -> bool:
        if not self.parents[a] <= self.adjacent[b]:  # 1: c -> a -- b
            return True
        if not self.children[a].isdisjoint(self.parents[b]):  # 2: a -> c -> b
            return True
        between = self.parents[b].intersection(self.neighbours[a])
        if any(d not in self.adjacent[c] for c, d in combinations(between, 2)):  # 3: c -> b <- d
            return True
        return any(  # 4: d -> c -> b
            d in self.neighbours[a] and d not in self.adjacent[b] for c in between for d in self.parents[c]
        )

    def _unjoined_parents(self, sink: Node) -> Iterable[tuple[Node, Node]]:
        """The pairs that would form a new unshielded collider if every edge pointed into `sink`."""
        for a in self.neighbours[sink]:
            for b in chain(self.neighbours[sink], self.parents[sink]):
                if a != b and b not in self.adjacent[a]:
                    yield a, b

    def _join(self, a: Node, b: Node) -> None:
        self.pairs.append((a, b))
        for one, other in ((a, b), (b, a)):
            self.adjacent[one].add(other)
            self.neighbours[one][other] = None

    def _direct(self, a: Node, b: Node) -> None:
        del self.neighbours[a][b], self.neighbours[b][a]
        self.children[a].add(b)
        self.parents[b].add(a)
