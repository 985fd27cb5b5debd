"""Causal graphs, separation and the generalized adjustment criterion."""

from adjplug.graphs.criterion import Flaw, adjustment_flaw, adjustment_sets, is_adjustment_set
from adjplug.graphs.graph import Graph
from adjplug.graphs.optimal import optimal_adjustment_set
from adjplug.graphs.separation import is_separated

__all__ = [
    "Flaw",
    "Graph",
    "adjustment_flaw",
    "adjustment_sets",
    "is_adjustment_set",
    "is_separated",
    "optimal_adjustment_set",
]
