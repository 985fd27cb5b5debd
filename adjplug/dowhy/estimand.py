"""An adjustment set in the form that DoWhy's estimators and refuters read."""

import copy
from collections.abc import Sequence
from typing import Any

from dowhy.causal_identifier import EstimandType, IdentifiedEstimand
from dowhy.causal_identifier.auto_identifier import construct_adjustment_estimand

from adjplug.data import Name
from adjplug.effects.instruments import Witnessed
from adjplug.errors import DataError
from adjplug.result import Answer

PREFIXES = ("backdoor", "general_adjustment")


def adjustment_fields(treatment: str, outcome: str, covariates: Sequence[str], basis: str) -> dict[str, Any]:
    """The arguments of an IdentifiedEstimand that adjusts for `covariates`, and prints `basis` as an assumption."""
    expression = construct_adjustment_estimand([treatment], [outcome], list(covariates))
    expression["assumptions"]["Choice of covariates"] = basis
    return {
        "treatment_variable": [treatment],
        "outcome_variable": [outcome],
        "estimand_type": EstimandType.NONPARAMETRIC_ATE,
        "estimands": {"backdoor": expression, "general_adjustment": expression, "iv": None, "frontdoor": None},
        "backdoor_variables": {"backdoor": list(covariates)},
        "general_adjustment_variables": {"general_adjustment": list(covariates)},
        "identifier_method": "backdoor",
        "default_backdoor_id": "backdoor",
        "default_adjustment_set_id": "general_adjustment",
    }


def pair_in(estimand: IdentifiedEstimand) -> tuple[str, str]:
    return estimand.treatment_variable[0], estimand.outcome_variable[0]


class Estimand(IdentifiedEstimand):
    """A DoWhy estimand that remembers where its set came from.

    Attributes
    ----------
    result : LDPResult, FASResult, Graph or IdentifiedEstimand
        What the set rests on.
    exposure, outcome, adjustment_set
        The frame's own column names, which DoWhy's fields hold as text. The outcome may be a `Survival`.
    """

    def __init__(
        self, identifier: Any, result: Any, exposure: Name, outcome: Name, adjustment_set: tuple[Name, ...], basis: str
    ) -> None:
        names = [str(name) for name in adjustment_set]
        super().__init__(identifier, **adjustment_fields(str(exposure), str(outcome), names, basis))
        self.result, self.basis = result, basis
        self.exposure, self.outcome, self.own_names = exposure, outcome, dict(zip(names, adjustment_set, strict=True))

    @property
    def adjustment_set(self) -> tuple[Name, ...]:
        """Follows DoWhy's fields, which a caller may have edited."""
        return tuple(self.own_names.get(name, name) for name in self.get_adjustment_set())

    @property
    def is_edited(self) -> bool:
        return set(self.adjustment_set) != set(self.own_names.values())

    @property
    def witnessed(self) -> Witnessed | None:
        """The doubt about the set, from a witness or a trial, if it is still the one that the method chose."""
        return None if self.is_edited else getattr(self.result, "witnessed", None)

    @property
    def design(self) -> dict[str, Name]:
        """The columns for cluster=, survey_weights= and the like, whether they were declared or found."""
        return dict(self.result.design) if isinstance(self.result, Answer) else self.identifier.design.named

    def set_identifier_method(self, identifier_name: str) -> None:
        """DoWhy calls this before it estimates without us, which is the last chance to stop what it would misread."""
        if misread := self.identifier.misread_by_dowhy(self):
            raise DataError(f"{misread} Estimate with adjplug.dowhy.estimate_effect or adjplug.dowhy.CausalModel.")
        super().set_identifier_method(identifier_name)

    def __deepcopy__(self, memo: dict) -> "Estimand":
        """DoWhy's own copy would lose the subclass. The identifier's data and the result are shared."""
        twin = copy.copy(self)
        twin.__dict__.update(vars(super().__deepcopy__(memo)))
        return twin
