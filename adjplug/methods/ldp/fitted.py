"""Facts from data: an independence counts only when the test and every plausible DAG agree on it."""

from collections.abc import Collection, Iterator, Sequence
from functools import cache
from itertools import combinations, islice
from math import sqrt
from typing import TYPE_CHECKING

from adjplug.data import Table
from adjplug.data.relations import determined
from adjplug.graphs import Graph
from adjplug.graphs.separation import Paths, connected
from adjplug.independence import AutoTest, Test
from adjplug.independence.instruments import InstrumentModel, Leak
from adjplug.independence.robust import robust_p_value
from adjplug.methods.ldp.facts import Facts

if TYPE_CHECKING:
    from adjplug.independence.scores import Score

FEWEST_ROWS = 2_000  # with fewer, too many edges go unseen for an answer to rest on missing edges alone
AMPLE_ROWS = 4_000
FAINT = 12.0
MOST_CAUTION = 4
CLOSER_LOOK_ALPHA = 1e-3
VISIBLE = 2.5


class FittedFacts(Facts):
    """`test` answers the questions. `auto` is the default test of the same table, whose covariances measure bias."""

    def __init__(
        self, table: Table, test: Test, auto: AutoTest, near: list[int], declared: Collection[int], alpha: float
    ) -> None:
        from adjplug.independence.learned import plausible_dags  # numba loads only now

        super().__init__(test, *table.pair, len(table.columns), alpha)
        self.table, self.auto, self.linear = table, auto, auto.linear
        self.near = [column for column in near if column not in (self.x, self.y)]
        self.rows, self.scarce = table.count([table.exposure, table.outcome]), table.effective_size < FEWEST_ROWS
        self.incomplete = auto.linear.incomplete
        self.sparse = {i for i, name in enumerate(table.columns) if table.is_sparse(name)}
        self.dags = dags = plausible_dags(self.score(near), near, self.x, declared, auto.progress)
        self.best = dags[0]
        self._connected = cache(lambda node, given: set().union(*(connected(dag, node, given) for dag in dags)))

    def score(self, columns: Sequence[int]) -> "Score":
        from adjplug.independence.scores import linear_score

        return linear_score(self.linear.all_rows, columns)

    def connected(self, node: int, given: Collection[int]) -> Collection[int]:
        return self._connected(node, frozenset(given)) if node in self.best else ()

    def leak(self, witnesses: Sequence[int], chosen: Sequence[int]) -> Leak:
        return self._model(witnesses, chosen).leak()

    def effect(self, chosen: Sequence[int]) -> Leak:
        return Leak(self.z_score(self.x, chosen), self._model(chosen, ()).slope_error())

    def doubts_witnesses(self, witnesses: Sequence[int], chosen: Sequence[int]) -> bool:
        return self._model(witnesses, chosen).is_outvoted() or self._overlooked(witnesses[0], [self.x, *chosen])

    def caution(self) -> float:
        # With few rows, every other independence behind the answer is less sure too.
        caution = sqrt(max(AMPLE_ROWS / self.rows, 1))
        # The proxies of a hidden confounder pass for several confounders, with faint edges.
        parents = {node: self.best.parents(node) for node in (self.x, self.y)}
        shared = len(set(parents[self.x]) & set(parents[self.y]))
        edges = (self.linear.each_given_rest(causes, node).strength for node, causes in parents.items())
        if shared > 1 and any(strengths.min() < FAINT for strengths in edges):
            caution *= min(shared, MOST_CAUTION)
        return caution

    def amplification(self, chosen: Sequence[int], extra: Sequence[int]) -> float:
        return self._model(extra, chosen).amplification()

    def leaves_overlap(self, chosen: Sequence[int]) -> bool:
        return self.x not in determined(self.linear.covariances([self.x, *chosen]), [self.x, *chosen])

    def doubts_no_effect(self, chosen: Sequence[int], before: Collection[int]) -> bool:
        # An effect and its confounding can cancel. A common cause then passes for a common effect.
        unplaced = [v for v in self.neighbours(self.x) if v not in before and v not in (self.y, *chosen)]
        cancels = any(self.strength(self.x, self.y, [*chosen, v]) > VISIBLE for v in unplaced)
        return cancels or self._overlooked(self.x, chosen)

    def _model(self, witnesses: Sequence[int], chosen: Sequence[int]) -> InstrumentModel:
        covariances = self.linear.covariances([self.x, self.y, *chosen, *witnesses])
        return InstrumentModel(covariances, self.x, self.y, chosen, witnesses)

    def _overlooked(self, a: int, given: Sequence[int]) -> bool:
        weights = self.linear.covariances([a, self.y, *given]).weights
        return robust_p_value(self.linear.encoding, a, self.y, given, weights) < CLOSER_LOOK_ALPHA

    def neighbours(self, node: int) -> Collection[int]:
        return self.best.linked(node)

    def separator(self, a: int, b: int) -> Collection[int] | None:
        if b not in self.connected(a, ()):
            return () if self.independent([b], a) else None
        candidates = islice(Paths(self.best, [a], [b]).minimal_separators(set(self.best.nodes) - {a, b}), 2)
        return next((given for given in candidates if self.independent([b], a, given)), None)

    def triples(self) -> Iterator[tuple[int, int, int]]:
        upstream = self.best.ancestors(self.x)
        for middle in sorted(upstream):
            for a, b in combinations(sorted(upstream.intersection(self.neighbours(middle))), 2):
                if b not in self.neighbours(a):
                    yield a, middle, b

    def likely_causes(self, nodes: Sequence[int], among: Collection[int]) -> list[int]:
        return sorted(self.best.ancestors(nodes).intersection(among))

    def cpdags(self) -> list[Graph]:
        return [dag.cpdag() for dag in self.dags]
