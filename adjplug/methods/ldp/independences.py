"""What counts as a known independence. Every rule of the search is checked against this."""

from collections.abc import Collection, Iterable, Sequence
from functools import cache
from itertools import compress

from adjplug.graphs import Graph
from adjplug.graphs.separation import connected
from adjplug.independence import Test


class Independences:
    """An independence counts only when the test and every plausible DAG agree on it. There may be no DAGs."""

    def __init__(self, test: Test, alpha: float, dags: Sequence[Graph] = ()) -> None:
        self.test, self.alpha, self.dags = test, alpha, dags
        self._connected = cache(lambda node, given: set().union(*(connected(dag, node, given) for dag in dags)))

    def independent(self, many: Iterable[int], one: int, given: Collection[int] = (), alpha: float = 0) -> list[int]:
        """Those of `many` that are independent of `one`. A test without power shows no independence."""
        joined = self.connected(one, given)
        many = [column for column in many if column not in joined]
        return list(compress(many, self.test(many, one, list(given)).p >= max(alpha, self.alpha)))

    def strength(self, a: int, b: int, given: Collection[int] = ()) -> float:
        """About the z statistic of the dependence; zero without power."""
        return self.test([a], b, list(given)).strength.item()

    def connected(self, node: int, given: Collection[int]) -> Collection[int]:
        """The columns that some DAG joins to `node`, given the others of `given`."""
        return self._connected(node, frozenset(given)) if self.dags and node in self.dags[0] else ()
