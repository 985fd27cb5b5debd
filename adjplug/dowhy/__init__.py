"""DoWhy without a graph: LDP and FAS as ways to identify an effect. See docs/dowhy.md.

Examples
--------
>>> from adjplug import simulate
>>> data = simulate.linear_gaussian(simulate.ten_node_graph(), 10_000, rng=0)
>>> model = CausalModel(data, treatment="X", outcome="Y")
>>> estimand = model.identify_effect(method_name="ldp")
>>> round(model.estimate_effect(estimand, method_name="backdoor.adjplug").value, 1)
2.0
"""

from adjplug.dowhy.effects import estimate_effect
from adjplug.dowhy.estimand import Estimand
from adjplug.dowhy.identifiers import FASIdentifier, GraphIdentifier, LDPIdentifier
from adjplug.dowhy.model import CausalModel, register, unregister
from adjplug.dowhy.refuters import refute_audit, refute_estimate

__all__ = [
    "CausalModel",
    "Estimand",
    "FASIdentifier",
    "GraphIdentifier",
    "LDPIdentifier",
    "estimate_effect",
    "refute_audit",
    "refute_estimate",
    "register",
    "unregister",
]
