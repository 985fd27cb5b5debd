"""Facts from a test alone, as when the user's function answers every question."""

from collections.abc import Collection, Sequence
from functools import cache
from itertools import combinations
from math import comb

from adjplug.graphs import Graph
from adjplug.independence import Test
from adjplug.independence.boundary import boundary
from adjplug.methods.ldp.facts import Facts

MOST_SUBSETS = 500  # of one size for one pair, which keeps the search polynomial


class TestedFacts(Facts):
    """Neighbours are found inside each Markov boundary, as in the PC algorithm, and only where asked for."""

    __test__ = False  # not for pytest to collect

    def __init__(self, test: Test, x: int, y: int, columns: Sequence[int], alpha: float) -> None:
        super().__init__(test, x, y, columns, alpha)
        self._boundary = cache(lambda node: boundary(test, node, columns, (), alpha))
        self._separators = cache(self._search_boundary)
        self._gave_up = False

    def _search_boundary(self, node: int) -> dict[int, Collection[int]]:
        """The smallest separators from `node` of members of its boundary."""
        found: dict[int, Collection[int]] = {}
        size = 0
        while size < len(left := [other for other in self._boundary(node) if other not in found]):
            if comb(len(left) - 1, size) > MOST_SUBSETS:
                self._gave_up = True
                break
            for other in left:
                subsets = combinations([column for column in left if column != other], size)
                if (given := next((s for s in subsets if self.independent([other], node, s)), None)) is not None:
                    found[other] = given
            size += 1
        return found

    def neighbours(self, node: int) -> Collection[int]:
        return [other for other in self._boundary(node) if self._any_separator(node, other) is None]

    def _any_separator(self, a: int, b: int) -> Collection[int] | None:
        for node, other in [(a, b), (b, a)]:
            if other not in self._boundary(node):
                return self._boundary(node)
            if other in self._separators(node):
                return self._separators(node)[other]
        return None

    def separator(self, a: int, b: int) -> Collection[int] | None:
        given = () if self.independent([a], b) else self._any_separator(a, b)
        if given is None or not self.independent([a], b, given):
            return None
        while (
            smaller := [s for s in combinations(given, len(given) - 1) if self.independent([a], b, s)] if given else []
        ):
            given = smaller[0]
        return given

    def upstream(self, nodes: Sequence[int]) -> Collection[int]:
        near = set(nodes)
        for _ in range(2):
            near.update(*map(self.neighbours, list(near)))
        return near

    def cpdags(self) -> list[Graph]:
        reached = [self.x, self.y]
        for node in reached:
            reached += [other for other in self.neighbours(node) if other not in reached]
        arrows = {
            (end, node)
            for node in reached
            for a, b in combinations(self.neighbours(node), 2)
            if (given := self._any_separator(a, b)) is not None and node not in given
            for end in (a, b)
        }
        lines = {(a, b) for a in reached for b in self.neighbours(a) if a < b and not {(a, b), (b, a)} & arrows}
        try:
            graph = Graph(
                [*sorted(arrows), *((a, "--", b) for a, b in sorted(lines))], nodes=self.columns, kind="cpdag"
            )
            return [] if self._gave_up else [graph.closed.member.cpdag()]
        except ValueError:  # the answers fit no DAG
            return []
