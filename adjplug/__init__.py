"""Find which covariates to adjust for, without a causal graph."""

from importlib import import_module
from typing import Any

_HOMES = {
    "adjplug.errors": ["AdjplugWarning", "DataError", "NotIdentifiedError"],
    "adjplug.graphs": ["Graph", "adjustment_sets", "is_adjustment_set", "optimal_adjustment_set"],
    "adjplug.methods.fas": ["FASResult", "Trial", "fas"],
    "adjplug.methods.ldp": ["LDPResult", "Role", "ldp", "partition"],
}


def __getattr__(name: str) -> Any:
    if name == "r":
        return import_module("adjplug.r")
    for home, names in _HOMES.items():
        if name in names:
            return getattr(import_module(home), name)
    raise AttributeError(f"module 'adjplug' has no attribute {name!r}")
