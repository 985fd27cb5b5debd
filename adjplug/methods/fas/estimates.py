"""A FAS result's effect as an `Effect`: the combined estimate on the searched rows, and a carried one elsewhere."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from adjplug.data import Name, Table
from adjplug.data.labels import are_numbers, match
from adjplug.data.lazy.source import Batch
from adjplug.data.outcome import Outcome
from adjplug.data.survival import columns_of
from adjplug.effects.arms import Arms, read_arms
from adjplug.effects.effect import Effect
from adjplug.effects.estimation import Request
from adjplug.effects.gaps import uncensored
from adjplug.effects.measures import read_measure
from adjplug.effects.reference import Drawn
from adjplug.errors import DataError
from adjplug.methods.fas.benchmark import Benchmark, level_values
from adjplug.methods.fas.links import EDGE
from adjplug.methods.fas.trials.population import Population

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
    """A few sums by which to know the same rows again, in any order. Those of a lazy table are over all its rows."""
    names = [name for name in (table.exposure, table.outcome, *members) if name in table.columns]
    labels = {name: levels for name in names if (levels := table.columns[name].levels) and are_numbers(levels)}
    if table.source is None:
        # Censoring is modelled anew each time.
        people = table.sampling.counts if table.censoring else table.sampling.weights
        size, sums = table.size, mixed_sums(labels, Batch({name: table[name] for name in names}, people))
    else:
        names[1] = columns_of(table.outcome)[0]
        size, sums = round(table.source.people), table.source.total(names, partial(mixed_sums, labels))
    return np.array([size, *sums / size])


def mixed_sums(labels: dict[Name, tuple], rows: Batch) -> np.ndarray:
    """The exposure and the outcome come first. `labels` holds the levels that are numbers."""

    def numbers(name: Name) -> np.ndarray:
        values = rows.values[name]
        return np.array([*labels[name], 0], float)[values] if name in labels else np.nan_to_num(values)

    exposure, outcome, *_ = rows.values
    mix = np.cos(numbers(exposure) + np.tanh(numbers(outcome)), dtype=float) * rows.counts
    return np.array([mix @ numbers(name) for name in rows.values])


def combined_effect(
    table: Table, members: tuple[Name, ...], request: Request, known: Combined, posterior: Callable[[str], tuple]
) -> Effect | None:
    """The search's own estimate, if this is the question that it answered."""
    if table.outcome != known.outcome:
        return None
    same = fingerprint(uncensored(table), members)
    if same.shape != known.fingerprint.shape or not np.allclose(same, known.fingerprint, rtol=1e-9, atol=1e-12):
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
    """The combined estimate, with the weights, the notes and the shape of the curves of the set's own."""
    answer = {name: getattr(combined, name) for name in ("target", "means", "linked", "standard_error", "doubt")}
    return replace(own, **answer, curves=None if own.curves is None else ending_at(own.curves, combined.means))


def ending_at(curves: pd.DataFrame, risks: Mapping[Hashable, float]) -> pd.DataFrame:
    """Each arm's hazard is multiplied by one factor at all times."""
    reached = curves.groupby("arm", sort=False)["risk"].transform("last").clip(EDGE, 1 - EDGE)
    factors = np.log1p(-curves["arm"].map(risks)) / np.log1p(-reached)
    return curves.assign(**{name: 1 - (1 - curves[name]) ** factors for name in ("risk", "lower", "upper")})
