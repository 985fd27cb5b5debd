"""DoWhy without a graph: LDP and FAS as ways to identify an effect. See docs/dowhy.md.

>>> model = CausalModel(data, treatment="x", outcome="y")
>>> estimand = model.identify_effect(method_name="ldp")
>>> model.estimate_effect(estimand, method_name="backdoor.linear_regression").value
"""

from adjplug.dowhy.effects import estimate_effect, refute_estimate
from adjplug.dowhy.estimand import Estimand
from adjplug.dowhy.identifiers import FASIdentifier, GraphIdentifier, LDPIdentifier
from adjplug.dowhy.model import CausalModel, register, unregister

__all__ = [
    "CausalModel",
    "Estimand",
    "FASIdentifier",
    "GraphIdentifier",
    "LDPIdentifier",
    "estimate_effect",
    "refute_estimate",
    "register",
    "unregister",
]
