"""Find which covariates to adjust for, without a causal graph."""

from adjplug import r
from adjplug.data.columns import as_numbers
from adjplug.data.survival import Survival
from adjplug.effects.effect import Effect
from adjplug.errors import AdjplugWarning, DataError, NotIdentifiedError
from adjplug.graphs import Graph, adjustment_flaw, adjustment_sets, is_adjustment_set, optimal_adjustment_set
from adjplug.methods.fas import FASResult, Trial, fas
from adjplug.methods.ldp import Evidence, LDPResult, Partition, Role, audit, ldp, partition

__all__ = [
    "AdjplugWarning",
    "DataError",
    "Effect",
    "Evidence",
    "FASResult",
    "Graph",
    "LDPResult",
    "NotIdentifiedError",
    "Partition",
    "Role",
    "Survival",
    "Trial",
    "adjustment_flaw",
    "adjustment_sets",
    "as_numbers",
    "audit",
    "fas",
    "is_adjustment_set",
    "ldp",
    "optimal_adjustment_set",
    "partition",
    "r",
]
