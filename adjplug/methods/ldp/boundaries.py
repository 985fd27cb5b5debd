"""A neighbourhood from a test alone, as when the user's function answers every question."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cache
from itertools import chain, combinations, islice

from adjplug.errors import DataError
from adjplug.graphs import Graph
from adjplug.independence.boundary import boundary
from adjplug.methods.ldp.independences import Independences

# The separators tried for one pair are capped, which keeps the search polynomial.
FEW_SUBSETS = 64
MANY_SUBSETS = 4_096


class BoundaryNeighbourhood:
    """Separators are sought inside Markov boundaries, and only where asked for."""

    def __init__(self, facts: Independences, x: int, y: int, count: int) -> None:
        self.independent, self.x, self.y = facts.independent, x, y
        self.covariates = [column for column in range(count) if column not in (x, y)]
        self._boundary = cache(lambda node: boundary(facts.test, node, range(count), (), facts.alpha))
        self._separators: dict[frozenset[int], Collection[int]] = {}

    def neighbours(self, node: int) -> Collection[int]:
        """A Markov boundary holds neighbours and their other parents, and some subset of it separates the latter."""
        left = list(self._boundary(node))
        for size in range(len(left)):
            for other in list(left):
                if self._search(node, other, islice(combinations([v for v in left if v != other], size), FEW_SUBSETS)):
                    left.remove(other)
        return left

    def _search(self, a: int, b: int, candidates: Iterable[Collection[int]]) -> bool:
        pair = frozenset((a, b))
        for given in () if pair in self._separators else candidates:
            if self.independent([a], b, given):
                self._separators[pair] = given
                break
        return pair in self._separators

    def _candidates(self, a: int, b: int) -> Iterator[Collection[int]]:
        yield ()
        for node, other in [(a, b), (b, a)]:
            if other not in self._boundary(node):
                yield self._boundary(node)
        pool = min(([v for v in self._boundary(node) if v not in (a, b)] for node in (a, b)), key=len)
        yield from chain.from_iterable(combinations(pool, size) for size in range(1, len(pool) + 1))

    def separator(self, a: int, b: int) -> Collection[int] | None:
        if not self._search(a, b, islice(self._candidates(a, b), FEW_SUBSETS)):
            return None
        given = self._separators[frozenset((a, b))]
        while given:
            smaller = (rest for rest in combinations(given, len(given) - 1) if self.independent([a], b, rest))
            if (rest := next(smaller, None)) is None:
                break
            given = rest
        return given

    def triples(self) -> Iterator[tuple[int, int, int]]:
        around = self.neighbours(self.x)
        yield from ((a, self.x, b) for a, b in combinations(around, 2))
        # Paths that cancel can drop a confounder from the boundary, but seldom hide its plain dependence too.
        tied = [v for v in self.covariates if v not in around and not self.independent([v], self.x)]
        yield from ((a, self.x, b) for a in around for b in self.independent(tied, a))
        for middle in around:
            if middle != self.y:
                yield from ((a, middle, b) for a, b in combinations(self.neighbours(middle), 2))

    def likely_causes(self, nodes: Sequence[int], among: Collection[int]) -> list[int]:
        return sorted(among)

    def cpdags(self) -> list[Graph]:
        if (adjacent := self._skeleton()) is None:
            return []
        arrows = {
            (end, middle)
            for middle, around in adjacent.items()
            for a, b in combinations(around, 2)
            if b not in adjacent[a] and (given := self.separator(a, b)) is not None and middle not in given
            for end in (a, b)
        }
        lines = [(a, "--", b) for a in adjacent for b in adjacent[a] if not {(a, b), (b, a)} & arrows]
        try:
            return [Graph([*sorted(arrows), *lines], nodes=adjacent, kind="cpdag").closed]
        except DataError:  # the answers fit no DAG
            return []

    def _skeleton(self) -> dict[int, list[int]] | None:
        """The neighbours of every column that the pair reaches; None if some pair has too many separators to try."""
        adjacent: dict[int, list[int]] = {}
        reached = [self.x, self.y]
        for node in reached:
            adjacent[node] = []
            for other in self.neighbours(node):
                candidates = self._candidates(node, other)
                if not self._search(node, other, islice(candidates, MANY_SUBSETS)):
                    if next(candidates, None) is not None:
                        return None
                    adjacent[node].append(other)
            reached += [other for other in adjacent[node] if other not in reached]
        return adjacent
