"""How much bias a set may have left, and closer looks at the independence that says so."""

from collections.abc import Sequence
from math import sqrt

from scipy.special import ndtri

from adjplug.effects.instruments import InstrumentModel, Leak
from adjplug.independence.linear import LinearTest
from adjplug.independence.robust import closer_look
from adjplug.methods.ldp.independences import Independences

AMPLE_ROWS = 4_000
FAINT = 12.0
MOST_CAUTION = 4
CLOSER_LOOK_ALPHA = 1e-3
VISIBLE = 2.5


class BiasChecks:
    """From the tests alone."""

    def __init__(self, facts: Independences, x: int, y: int) -> None:
        self.facts, self.x, self.y = facts, x, y

    def z_score(self, a: int, given: Sequence[int]) -> float:
        """The z statistic of a test between `a` and the outcome that found no dependence."""
        return float(abs(ndtri(self.facts.test([a], self.y, given).p.item() / 2)))

    def leak(self, witnesses: Sequence[int], chosen: Sequence[int]) -> Leak:
        """Bias moves a witness's z statistic with the outcome by about the bias times its z with the exposure."""
        return Leak(
            self.z_score(witnesses[0], [self.x, *chosen]), 1 / self.facts.strength(witnesses[0], self.x, chosen)
        )

    def effect(self, chosen: Sequence[int]) -> Leak:
        """The size of the adjusted effect, when the test found none."""
        return Leak(self.z_score(self.x, chosen), 0.0)

    def caution(self) -> float:
        """How many times sharper than usual the test of a witness must be."""
        return 1.0

    def amplification(self, chosen: Sequence[int], extra: Sequence[int]) -> float:
        """By what factor adjusting for `extra` too would multiply the bias of `chosen`; infinite if unknown."""
        return float("inf")

    def doubts_witnesses(self, witnesses: Sequence[int], chosen: Sequence[int]) -> bool:
        """Whether a closer look undermines their independence of the outcome."""
        return False

    def doubts_no_effect(self, chosen: Sequence[int], unplaced: Sequence[int]) -> bool:
        """Whether a closer look undermines the exposure's independence of the outcome."""
        return False


class MeasuredChecks(BiasChecks):
    """From the rows' covariances."""

    def __init__(self, facts: Independences, linear: LinearTest) -> None:
        self.linear, self.table = linear, linear.encoding.table
        super().__init__(facts, *self.table.pair)

    def leak(self, witnesses: Sequence[int], chosen: Sequence[int]) -> Leak:
        return self._model(witnesses, chosen).leak()

    def effect(self, chosen: Sequence[int]) -> Leak:
        return Leak(self.z_score(self.x, chosen), self._model(chosen, ()).slope_error())

    def caution(self) -> float:
        # With few rows, every other independence behind the answer is less sure too.
        caution = sqrt(max(AMPLE_ROWS / self.table.count([self.table.exposure, self.table.outcome]), 1))
        # The proxies of a hidden confounder pass for several confounders, with faint edges.
        parents = {node: self.facts.dags[0].parents(node) for node in (self.x, self.y)}
        shared = len(set(parents[self.x]) & set(parents[self.y]))
        edges = (self.linear.each_given_rest(causes, node).strength for node, causes in parents.items())
        if shared > 1 and any(strengths.min() < FAINT for strengths in edges):
            caution *= min(shared, MOST_CAUTION)
        return caution

    def amplification(self, chosen: Sequence[int], extra: Sequence[int]) -> float:
        return self._model(extra, chosen).amplification()

    def doubts_witnesses(self, witnesses: Sequence[int], chosen: Sequence[int]) -> bool:
        return self._model(witnesses, chosen).is_outvoted() or self._overlooked(witnesses[0], [self.x, *chosen])

    def doubts_no_effect(self, chosen: Sequence[int], unplaced: Sequence[int]) -> bool:
        # An effect and its confounding can cancel. A common cause then passes for a common effect.
        cancels = any(self.facts.strength(self.x, self.y, [*chosen, v]) > VISIBLE for v in unplaced)
        return cancels or self._overlooked(self.x, chosen)

    def _model(self, witnesses: Sequence[int], chosen: Sequence[int]) -> InstrumentModel:
        covariances = self.linear.covariances([self.x, self.y, *chosen, *witnesses])
        return InstrumentModel(covariances, self.x, self.y, chosen, witnesses)

    def _overlooked(self, a: int, given: Sequence[int]) -> bool:
        column, *held = (self.table.names[v] for v in (a, *given))
        return closer_look(self.table, self.linear.encoding.terms, column, held) < CLOSER_LOOK_ALPHA
