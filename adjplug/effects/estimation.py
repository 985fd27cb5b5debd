"""From a table and a set to a cross-fitted, doubly robust effect (Chernozhukov et al. 2018)."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from adjplug.data import Name, Sampling, Table, Terms, show
from adjplug.data.outcome import Outcome
from adjplug.effects.arms import Arms, Dose, read_arms
from adjplug.effects.effect import Effect
from adjplug.effects.gaps import rows_lost_note
from adjplug.effects.influence import TARGETS
from adjplug.effects.instruments import Witnessed
from adjplug.effects.measures import read_measure, tails
from adjplug.effects.study import Request, Study
from adjplug.effects.survival.study import SurvivalStudy
from adjplug.errors import DataError


def estimate(
    table: Table, members: Sequence[Name], terms: Terms, request: Request, witnessed: Witnessed | None = None
) -> Effect:
    exposure = table.columns[table.exposure]
    outcome = Outcome.read(table.names[table.pair[1]], table.columns[table.outcome], request.event)
    measure = read_measure(request.measure, outcome.kind == "event", outcome.is_timed)
    compared = read_arms(table.exposure, exposure, request.arm, request.reference, "arm= and reference=")
    check_request(request, compared)

    usable = [name for name in members if name in table.columns]
    study = (SurvivalStudy if outcome.is_timed else Study)(table, usable, terms, outcome, measure, request)
    if isinstance(compared, Arms):
        found, unmatched, notes = study.compare_arms(compared)
        labels = [(exposure.levels or ())[code] for code in compared]
    else:
        (found, unmatched, notes), labels = study.raise_dose(), []
    linked, influence = study.on_scale(found, compared)
    error, freedom = uncertainty(influence, study.sampling)
    if counted := table.design.counted(study.sampling):
        notes.append(counted)
    if lost := table.size - study.rows.size:
        notes.append(rows_lost_note(lost, study.rows.size, study.gaps))
    doubted = witnessed and witnessed.doubt(
        study.rows_with_outcome(), outcome, compared, partial(study.shift_of, found, compared)
    )
    return Effect(
        exposure=table.names[table.pair[0]],
        outcome=outcome,
        adjustment_set=tuple(name for name in table.names if name in members),
        measure=measure.name,
        target=request.target,
        level=request.level,
        arm=labels[1] if labels else None,
        reference=labels[0] if labels else None,
        step=compared.step if isinstance(compared, Dose) else 1.0,
        means=dict(zip(labels, found.values.tolist(), strict=False)),
        linked=linked,
        standard_error=error,
        freedom=min(freedom, study.freedom),
        influence=influence,
        weights=found.weights,
        rows_used=study.rows.size,
        extrapolated_share=unmatched,
        doubt=doubted,
        notes=tuple(notes),
        curves=study.curves(labels, request.level, compared, witnessed),
    )


def check_request(request: Request, compared: Arms | Dose) -> None:
    tails(request.level)
    targets = TARGETS if isinstance(compared, Arms) else ("all", "overlap")
    if request.target not in targets:
        raise DataError(f"The target {request.target!r} does not apply to this exposure. Use one of {show(targets)}.")


def uncertainty(influence: np.ndarray, sampling: Sampling) -> tuple[float, float]:
    """The standard error, and Satterthwaite's degrees of freedom for it."""
    size = np.abs(influence).max() or 1.0
    parts = sampling.contributions(influence[None] / size)[0]
    variance = parts @ parts
    each = (influence / size * sampling.weights / sampling.counts / sampling.weights.sum()) ** 2
    fourths = sampling.counts @ each**2 if sampling.units is None else np.sum(parts**4)
    freedom = max(2 * variance**2 / max(fourths, 1e-300), 2)
    return float(size * np.sqrt(variance)), float(min(freedom, sampling.freedom) if sampling.has_design else freedom)
