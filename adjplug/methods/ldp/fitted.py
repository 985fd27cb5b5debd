"""Facts from data: an independence counts only when the test and every plausible DAG agree on it."""

from collections.abc import Collection, Sequence
from itertools import islice

from adjplug.data import Table
from adjplug.graphs import Graph, is_separated
from adjplug.graphs.separation import Paths
from adjplug.independence import Test
from adjplug.independence.curves import CurveFinder
from adjplug.methods.ldp.facts import Facts

CLOSER_LOOK_ALPHA = 1e-3
SEED_ALPHA=0
VISIBLE = 2.5


class FittedFacts(Facts):
    def __init__(
        self,
        test: Test,
        x: int,
        y: int,
        alpha: float,
        dags: list[Graph],
        table: Table,
        curves: CurveFinder,
        curved: Collection[int],
    ) -> None:
        super().__init__(test, x, y, dags[0].nodes, alpha)
        self.dags, self.best, self.table, self.curves = dags, dags[0], table, curves
        self.curved, self.rows = curved, table.count([table.exposure, table.outcome])
        self.everything = [column for column in range(len(table.columns)) if column not in (x, y)]
        self.incomplete = {i for i, column in enumerate(table.columns.values()) if column.missing is not None}
        self.sparse = {i for i, name in enumerate(table.columns) if table.is_sparse(name)}

    def may_separate(self, a: int, b: int, given: Collection[int]) -> bool:
        if a not in self.best or b not in self.best:
            return True
        return all(Paths(dag,[a],[b]).shortest_open(set(given), Paths(dag,[a],[b]).ancestors(given)) is None for dag in self.dags)

    def doubts(self, a: int, given: Sequence[int], before: Collection[int]) -> bool:
        if a == self.x:
            # An effect and its confounding can cancel. A common cause then passes for a common effect.
            unplaced = [node for node in self.neighbours(a) if node not in before and node not in (self.y, *given)]
            if any(self.strength(a, self.y, [*given, node]) > VISIBLE for node in unplaced):
                return True
        names = list(self.table.columns)
        rows = self.table.complete(names[i] for i in (a, self.y, *given))
        return self.curves.overlooked(a, self.y, given, rows) < CLOSER_LOOK_ALPHA

    def neighbours(self, node: int) -> Collection[int]:
        return self.best.linked(node)

    def separator(self, a: int, b: int) -> Collection[int] | None:
        candidates = islice(Paths(self.best, [a], [b]).minimal_separators(set(self.columns) - {a, b}), 2)
        return next((given for given in candidates if self.independent([a], b, given, SEED_ALPHA)), None)

    def upstream(self, nodes: Sequence[int]) -> Collection[int]:
        return self.best.ancestors(nodes)

    def cpdags(self) -> list[Graph]:
        return [dag.cpdag() for dag in self.dags]
