"""Local Discovery by Partitioning, with evidence for the set that it returns."""

from adjplug.methods.ldp.api import ldp, partition
from adjplug.methods.ldp.evidence import Evidence
from adjplug.methods.ldp.result import LDPResult, Partition
from adjplug.methods.ldp.roles import Role

__all__ = ["Evidence", "LDPResult", "Partition", "Role", "ldp", "partition"]
