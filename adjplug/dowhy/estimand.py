"""An adjustment set in the form that DoWhy's estimators and refuters read."""

import copy
import warnings
from collections.abc import Sequence
from typing import Any

from dowhy.causal_identifier import EstimandType, IdentifiedEstimand
from dowhy.causal_identifier.auto_identifier import construct_adjustment_estimand

from adjplug.data import Name
from adjplug.errors import AdjplugWarning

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


class Estimand(IdentifiedEstimand):
    """A DoWhy estimand that remembers where its set came from.

    `result` is the LDPResult, the FASResult or the Graph. `exposure`, `outcome` and `adjustment_set` hold the frame's
    own column names, which DoWhy's fields hold as text.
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

    def set_identifier_method(self, identifier_name: str) -> None:
        """DoWhy calls this before it estimates without us, which is the last chance to say what it will misread."""
        if misread := self.identifier.misread_by_dowhy(self):
            remedy = "Estimate with adjplug.dowhy.estimate_effect or adjplug.dowhy.CausalModel."
            warnings.warn(f"{misread} {remedy}", AdjplugWarning, stacklevel=3)
        super().set_identifier_method(identifier_name)

    def __deepcopy__(self, memo: dict) -> "Estimand":
        """DoWhy's own copy would lose the subclass. The identifier's data and the result are shared."""
        twin = copy.copy(self)
        twin.__dict__.update(vars(super().__deepcopy__(memo)))
        return twin
