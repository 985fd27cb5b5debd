"""`result.effect` as the DoWhy estimator "backdoor.adjplug"."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from dowhy.causal_estimator import CausalEstimate, CausalEstimator

from adjplug.data import Terms, read_table
from adjplug.data.survival import CENSORED, EVENT, EVENT_FREE, Survival, columns_of, with_suspects
from adjplug.data.thinning import at_most
from adjplug.dowhy import private
from adjplug.dowhy.designs import sampling_of
from adjplug.dowhy.estimand import pair_in
from adjplug.dowhy.frame import ENDING, FollowUp, check_private
from adjplug.effects.effect import Effect
from adjplug.effects.estimation import Request, estimate
from adjplug.effects.influence import TARGETS
from adjplug.effects.measures import read_measure
from adjplug.effects.reference import Doubt
from adjplug.errors import DataError, NotIdentifiedError

NO_DOUBT = Doubt(np.zeros(1), np.ones(1), 0.0, True)
TARGET_OF_UNITS = {"ate": "all", "att": "treated", "atc": "untreated", "overlap": "overlap", "trial": "trial"}
EFFECT_OPTIONS = ("measure", "outcome_model", "exposure_model")  # that `method_params` may hold


def for_units(effect_for: Callable[[str], Effect], units: str, asked: str | None = None) -> Effect:
    """The effect for DoWhy's `target_units`, or a refusal that names those for which there is one."""
    try:
        return effect_for(TARGET_OF_UNITS[units])
    except NotIdentifiedError as error:
        ways = []
        for word, target in TARGET_OF_UNITS.items():
            if word != units and target in TARGETS:
                with suppress(NotIdentifiedError, DataError):
                    effect_for(target)
                    ways.append("backdoor.adjplug with " * (word == "overlap") + f"target_units={word!r}")
        if not ways:
            raise
        raise NotIdentifiedError(
            f"For {asked or f'target_units={units!r}'} the effect could only be extrapolated: too many resemble "
            f"nobody in one of the arms. Use {' or '.join(ways)}."
        ) from error


def cross_fitted(
    data: pd.DataFrame,
    estimand: Any,
    terms: Terms,
    units: Any,
    most_rows: float = np.inf,
    follow_up: FollowUp | None = None,
    **options: Any,
) -> Effect:
    """The set's own doubly robust estimate, on a private frame."""
    (x, y), members, asked = pair_in(estimand), estimand.get_adjustment_set(), None
    covariates = list(dict.fromkeys([*members, *(follow_up.suspects if follow_up else ())]))
    kinds: dict = {name: "categories" if data[name].dtype.kind == "O" else "numbers" for name in covariates}
    kinds |= {x: "numbers"} if data[x].dtype.kind == "f" else {}
    kinds |= {y: "numbers"} if data[y].nunique() > 2 else {}
    if callable(units):
        rows, units, asked = np.asarray(units(data)), "ate", "the rows that target_units picks"
        if data[x][rows].nunique() == 1:  # a part of one arm is held against the whole of the other
            rows, units = rows | (data[x] != (arm := data[x][rows].iloc[0])), "att" if arm else "atc"
        data = data[rows]
    outcome: Any = y
    if follow_up:
        censored = [ending for ending in (EVENT_FREE, CENSORED) if (data[ENDING] == ending).any()]
        outcome = Survival(y, ENDING, horizon=follow_up.horizon, cause=EVENT, censored=censored)
    used = data[[x, *columns_of(outcome), *covariates]]
    table = read_table(used, x, outcome, declared=members, kinds=kinds, progress=False)
    table = replace(with_suspects(table, covariates), sampling=sampling_of(data))
    table = table if follow_up else at_most(table, most_rows)
    return for_units(lambda target: estimate(table, members, terms, Request(target=target, **options)), units, asked)


class WithEffect(CausalEstimator):
    """An estimator whose interval and test are those of its `effect`."""

    effect: Effect

    def fit(self, data: pd.DataFrame, effect_modifier_names: Any = None) -> Self:
        if effect_modifier_names:
            raise ValueError("This estimator gives one average effect. Pass effect_modifiers=[], or use a regression.")
        return private.without_modifiers(self)

    def as_estimate(self, kind: type, data: Any, treated: Any, control: Any, units: Any) -> CausalEstimate:
        self.update_input(treated, control, units)
        x, y = pair_in(estimand := private.estimand_of(self))
        found = kind(data, [x], [y], self.effect.estimate, estimand, self.effect, control, treated, effect=self.effect)
        found.add_estimator(self)
        return found

    def estimate_std_error(self, *_: Any, **__: Any) -> float:
        return self.effect.standard_error

    def estimate_confidence_intervals(self, *_: Any, confidence_level: Any = None, **__: Any) -> tuple[float, float]:
        return self.effect.interval(confidence_level or self.confidence_level)

    def test_significance(self, *_: Any, **__: Any) -> dict[str, float]:
        return {"p_value": self.effect.p_value}


class CrossFitted(WithEffect):
    """Estimates on the private frame, and so on whatever a refuter makes of it."""

    def __init__(
        self,
        identified_estimand: Any,
        *,
        terms: Terms | None = None,
        doubt: Doubt | None = None,
        needs: tuple[str, ...] = (),
        follow_up: FollowUp | None = None,
        **options: Any,
    ) -> None:
        super().__init__(identified_estimand, **options)
        self.terms, self.doubts = terms or Terms(), {pair_in(identified_estimand): doubt}  # a placebo has none
        self.needs = needs
        self.options: dict[str, Any] = effect_options(options) | {"follow_up": follow_up}

    def estimate_effect(
        self, data: pd.DataFrame, treatment_value: Any = 1, control_value: Any = 0, target_units: Any = "ate", **_: Any
    ) -> CausalEstimate:
        check_private(data, self.needs)
        estimand, arms = private.estimand_of(self), {"arm": treatment_value, "reference": control_value}
        effect = cross_fitted(data, estimand, self.terms, target_units, **arms, **self.options)
        self.effect = replace(effect, doubt=self.doubts.get(pair_in(estimand)))
        return self.as_estimate(CausalEstimate, data, treatment_value, control_value, target_units)


class Answering(WithEffect):
    """Holds what `result.effect(data)` answered. The private frame is made only if a refuter asks for it."""

    def __init__(self, estimand: Any, effect: Effect, on_frame: Callable[[], CausalEstimate], **options: Any) -> None:
        super().__init__(estimand, **options)
        self.effect, self.on_frame = effect, on_frame

    def estimate_effect(
        self, data: Any, treatment_value: Any = 1, control_value: Any = 0, target_units: Any = "ate", **_: Any
    ) -> CausalEstimate:
        return self.as_estimate(Answered, data, treatment_value, control_value, target_units)

    @cached_property
    def refittable(self) -> CausalEstimate:
        """The same estimate, by an estimator that refuters can fit again.

        What a trial or an instrument moved the estimate by does not come from the rows. So it is added to each refit
        for the same treatment and outcome, and to none for a placebo.
        """
        found = self.on_frame()
        linked = self.effect.linked + (self.effect.doubt.best if self.effect.doubt else 0)
        moved = Doubt(NO_DOUBT.shifts, NO_DOUBT.shares, linked - found.effect.linked, False)
        found.estimator.doubts, found.value = {pair_in(found.target_estimand): moved}, self.effect.estimate
        return found

    def get_new_estimator_object(self, *args: Any, **kwargs: Any) -> CausalEstimator:
        return self.refittable.estimator.get_new_estimator_object(*args, **kwargs)


class Answered(CausalEstimate):
    @property
    def prepared_data(self) -> pd.DataFrame:
        return self.estimator.refittable.prepared_data


def effect_options(parameters: dict[str, Any]) -> dict[str, Any]:
    return {name: parameters[name] for name in EFFECT_OPTIONS if name in parameters}


def no_effect(estimate: CausalEstimate) -> float:
    """The estimate's value if the treatment did nothing: 0, or 1 for a ratio."""
    name = estimate.effect.measure if isinstance(estimate.estimator, WithEffect) else "difference"
    return float(read_measure(name, has_risks=True, has_times=True).unlink(np.zeros(())))
