"""What a search said about its set, as plain values that an effect can keep."""

from contextlib import suppress
from typing import Any

import numpy as np

from adjplug.data import Name
from adjplug.effects.effect import Effect
from adjplug.errors import DataError
from adjplug.graphs.roles import Role


def baseline_of(found: Any) -> tuple[Name, ...]:
    """The columns whose balance matters: those declared, or else those that the search places before the exposure.

    A column that follows the exposure ought to differ between the arms, and one that is tied to nothing tells nothing.
    """
    if found.declared:
        return found.declared
    if hasattr(found, "precedence"):
        return tuple(found.precedence.index[found.precedence > 0.5])
    return tuple(name for name in found.non_descendants if found.partition.get(name) != Role.ISOLATED)


def grounds_of(found: Any, effect: Effect, unaffected: tuple[Name, ...]) -> dict[str, Any]:
    """The search's own sentences are not kept, since they may quote a stray cell or a rare level."""
    shown, causes = set(effect.kept()["balance"]["names"]), found.censoring.causes if found.censoring else ()
    return {
        "verdict": found.verdict,
        "has_set": found.adjustment_set is not None,
        "declared": len(found.declared),
        "members_declared": set(effect.adjustment_set) <= set(found.declared),
        "unshown": tuple(name for name in baseline_of(found) if name not in shown and name != found.outcome),
        "censored_by": tuple(name for name in causes if name not in unaffected),
        "set_aside": tuple(name for name in found.set_aside if name not in found.design.values()),
        "failed_controls": found.failed_controls,
        "design": dict(found.design),
        "tolerance": found.tolerance,
        **(of_trials(found, effect) if hasattr(found, "participants") else of_witnesses(found)),
    }


def of_witnesses(found: Any) -> dict[str, Any]:
    evidence = found.evidence
    return {
        "method": "ldp",
        "chosen_by": found.chosen_by or ("" if set(found.best_set) <= set(found.declared) else "search"),
        "witnesses": evidence.witnesses if evidence else (),
        "instruments": bool(evidence and evidence.declared),
        "bound": evidence.bias_bound * found.unit if evidence else np.nan,
        "followers": found.followers,
        "left_out": tuple(found.omitted) or found.taken_as_later,
    }


def of_trials(found: Any, effect: Effect) -> dict[str, Any]:
    same_outcome = found.witnessed is None or found.witnessed.same_outcome
    return {
        "method": "fas",
        "participants": found.participants,
        "bias": found.bias.estimate if found.bias else np.nan,
        "bound": found.bias.bound if found.bias else np.nan,
        "ratio_bound": found.ratio_bound,
        "no_set_probability": found.no_set_probability,
        "same_outcome": same_outcome,
        "left_out": (*found.untested, *found.doubtful),
        "benchmark": benchmark_of(found, effect) if same_outcome else None,
    }


def benchmark_of(found: Any, effect: Effect) -> dict[str, Any] | None:
    """The trial's own contrast beside the rows', for the effect's arms and event if the trial had them."""
    measure = "difference" if effect.measure == "restricted_mean" else effect.measure
    with suppress(DataError):
        rows = found.comparison(measure, reference=effect.reference, level=effect.level, sets=1)
        rows = rows[
            (rows["arm"] == effect.arm) & (rows["outcome"] == (effect.outcome.event if found.levels else "mean"))
        ]
        if len(rows):
            ends = rows[["estimate", "lower", "upper"]].to_numpy(float)
            return {"measure": measure, "kinds": tuple(rows["kind"]), "estimates": ends}
    return None
