"""Local Discovery by Partitioning, with evidence for the set that it returns."""

from adjplug.graphs.roles import Role
from adjplug.methods.ldp.api import audit, ldp, partition
from adjplug.methods.ldp.evidence import Evidence
from adjplug.methods.ldp.result import LDPResult, Partition

__all__ = ["Evidence", "LDPResult", "Partition", "Role", "audit", "ldp", "partition"]
