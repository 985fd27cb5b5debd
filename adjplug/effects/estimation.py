"""From a table and a set to a cross-fitted, doubly robust effect (Chernozhukov et al. 2018)."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from adjplug.data import Name, Sampling, Table, Terms, show
from adjplug.data.outcome import Outcome
from adjplug.effects.all_rows import in_all_rows
from adjplug.effects.arms import Arms, Dose, read_arms, two_arms
from adjplug.effects.effect import Effect
from adjplug.effects.gaps import complete_rows, rows_lost_note
from adjplug.effects.influence import TARGETS
from adjplug.effects.instruments import Witnessed
from adjplug.effects.measures import read_measure, tails
from adjplug.effects.study import Request, Study
from adjplug.effects.summaries.gathering import Regressed, Summaries, flow_of, gather
from adjplug.effects.summaries.weighing import TwoArms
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
    if whole := in_all_rows(table, study, found, compared):
        found = found._replace(values=whole.values)
    linked, influence = study.on_scale(found, compared)
    error, freedom = uncertainty(influence, study.sampling)
    people, used, gaps, counted = table.size, study.rows.size, study.gaps, table.design.counted(study.sampling)
    if whole:  # the chain rule carries the root of a covariance as it does influence values
        error = float(np.linalg.norm(study.on_scale(found._replace(influence=whole.root), compared)[1]))
        people, used, gaps, counted = whole.people, whole.used, whole.gaps, whole.note
    if counted:
        notes.append(counted)
    if people > used:
        notes.append(rows_lost_note(people - used, used, gaps))
    doubted = witnessed and witnessed.doubt(
        study.rows_with_outcome(), outcome, compared, partial(study.shift_of, found, compared)
    )
    effect = Effect(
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
        rows_used=used,
        extrapolated_share=unmatched,
        doubt=doubted,
        notes=tuple(notes),
        curves=study.curves(labels, request.level, compared, witnessed),
    )
    if request.baseline is None:
        return effect
    rows, steps = study.rows, study.simpler(compared) if usable else {}
    summaries = gather(rows, study.terms, study.weighing, found.weights, study.regressed(compared), request.baseline())
    summaries["simpler"] = {}
    for label, (centre, values) in steps.items():
        error, freedom = uncertainty(values, study.sampling)
        summaries["simpler"][label] = centre, error, min(freedom, study.freedom)
    summaries["simpler"]["doubly robust" if usable else "unadjusted"] = linked, effect.standard_error, effect.freedom
    summaries["flow"] = flow_of(table, rows, gaps, study.weighing) | {"read": people, "counted": counted}
    learners = request.exposure_model, request.outcome_model
    summaries["learners"] = tuple("" if learner is None else type(learner).__name__ for learner in learners)
    return replace(effect, _summaries=summaries)


def unweighted_summaries(table: Table, effect: Effect, terms: Terms, wider: Table | None) -> Summaries:
    """For an effect that rests on a trial, since its rows do not overlap. They show only how things stood before."""
    members = [name for name in effect.adjustment_set if name in table.columns]
    rows = complete_rows(table, members)
    arms = two_arms(rows.exposure, rows.columns[rows.exposure].levels or (), effect.arm, effect.reference, "")
    weighing = TwoArms((rows[rows.exposure] == np.array(arms)[:, None]).astype(float), None, effect.target)
    terms = terms.over({name: rows.columns[name] for name in members}, rows.sampling)
    regressed = Regressed.of(rows, arms, effect.outcome.values(rows.columns[rows.outcome]))
    wider = None if effect.outcome.is_timed else wider  # whose censored rows are not among these
    summaries = gather(rows, terms, weighing, np.full(rows.length, np.nan), regressed, wider)
    return summaries | {"simpler": {}, "flow": flow_of(table, rows, table.lost(members), weighing)}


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
