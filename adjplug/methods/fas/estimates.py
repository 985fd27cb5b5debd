"""A FAS result's effect as an `Effect`: the combined estimate on the searched rows, and a carried one elsewhere."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from adjplug.data import Name, Table
from adjplug.data.labels import are_numbers, match
from adjplug.data.outcome import Outcome
from adjplug.effects.arms import Arms, read_arms
from adjplug.effects.effect import Effect
from adjplug.effects.estimation import Request
from adjplug.effects.gaps import uncensored
from adjplug.effects.measures import read_measure
from adjplug.effects.reference import Drawn
from adjplug.errors import DataError
from adjplug.methods.fas.benchmark import Benchmark, level_values
from adjplug.methods.fas.population import Population

SEARCHED_TARGETS = ("all", "trial")  # that the search itself estimates, in the order of `Combined.centres`


@dataclass(frozen=True, eq=False)
class Combined:
    """What the trials add to the rows."""

    outcome: Name
    centres: np.ndarray  # the estimate: (target, arm, level)
    trial_draws: np.ndarray  # for people like the participants
    benchmark: Benchmark  # of the best set
    populations: tuple[tuple[Population | None, float], ...]  # each trial's, with its share of the participants
    fingerprint: np.ndarray  # of the searched rows

    @property
    def reported(self) -> tuple[Name, ...]:
        return tuple(dict.fromkeys(name for one, _ in self.populations if one for name in one.marginals))

    def like_participants(self, table: Table) -> Table:
        """The rows, weighted as the trials' baseline tables have it."""
        rows = table.where(table.complete(self.reported))
        each = [rows.sampling.weights if one is None else one.weights(rows) for one, _ in self.populations]
        weights = sum(share * one / one.sum() for one, (_, share) in zip(each, self.populations, strict=True))
        factors = weights / rows.sampling.weights
        return rows.take(factors > 0, rows.sampling.take(factors > 0).reweighted(factors[factors > 0]))


def fingerprint(table: Table, members: Sequence[Name]) -> np.ndarray:
    """A few sums by which to know the same rows again, in any order."""

    def numbers(name: Name) -> np.ndarray:
        column = table.columns[name]
        return np.nan_to_num(
            column.by_level(column.levels) if column.levels and are_numbers(column.levels) else column.values
        )

    mix = np.cos(numbers(table.exposure) + np.tanh(numbers(table.outcome)), dtype=float)
    names = [name for name in (table.exposure, table.outcome, *members) if name in table.columns]
    mix *= table.sampling.counts if table.censoring else table.sampling.weights  # censoring is modelled anew each time
    return np.array([table.size, *(mix @ numbers(name) / table.size for name in names)])


def combined_effect(
    table: Table, members: tuple[Name, ...], request: Request, known: Combined, posterior: Callable[[str], tuple]
) -> Effect | None:
    """The search's own estimate, if this is the question that it answered."""
    same = fingerprint(uncensored(table), members)
    if (
        table.outcome != known.outcome
        or same.shape != known.fingerprint.shape
        or not np.allclose(same, known.fingerprint, rtol=1e-9, atol=1e-12)
    ):
        return None
    exposure, measured = table.columns[table.exposure], known.benchmark
    outcome = Outcome.read(table.outcome, table.columns[table.outcome], request.event)
    measure = read_measure(request.measure, outcome.kind == "event", outcome.is_timed)
    compared = read_arms(table.exposure, exposure, request.arm, request.reference, "arm= and reference=")
    labels = [(exposure.levels or ())[code] for code in compared] if isinstance(compared, Arms) else [None]
    places = match(labels, measured.arms, table.exposure)
    if None in places or measure.name == "restricted_mean":
        return None
    means, drawn = (one[..., places, :] @ level_values(outcome, measured.levels) for one in posterior(request.target))
    if measure.name != "difference" and drawn.min() <= 0:
        raise DataError(
            f"There is no {measure.name.replace('_', ' ')}: {outcome} may be 0 or less. Use measure='difference'."
        )
    linked, spread = float(np.diff(measure.link(means))[0]), np.diff(measure.link(drawn))[:, 0]
    return Effect(
        exposure=table.exposure,
        outcome=outcome,
        adjustment_set=members,
        measure=measure.name,
        target=request.target,
        level=request.level,
        arm=labels[1],
        reference=labels[0],
        step=1.0,
        means=dict(zip(labels, means.tolist(), strict=True)),
        linked=linked,
        standard_error=float(spread.std()),
        freedom=np.inf,
        influence=np.empty(0),
        weights=np.empty(0),
        rows_used=table.count([table.exposure, table.outcome, *members]),
        doubt=Drawn(spread - linked, np.full(len(spread), 1 / len(spread)), 0.0, False),
    )


def with_diagnostics(combined: Effect, own: Effect) -> Effect:
    """The combined estimate, with the weights and the notes of the set's own."""
    return replace(
        own, **{name: getattr(combined, name) for name in ("target", "means", "linked", "standard_error", "doubt")}
    )
