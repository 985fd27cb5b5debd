"""R from Python, through rpy2: second opinions on a set, and adjplug inside an embedded R session."""

from typing import Any

from adjplug.graphs.graph import Nodes
from adjplug.r.session import expose, function
from adjplug.r.validation import Report, cross_check

__all__ = ["Report", "expose", "validate"]


def validate(found: Any, graph: Any, *, exposure: Nodes = None, outcome: Nodes = None) -> Report:
    """Check a result or a plain set against a graph, with our criterion and with R's dagitty and pcalg.

    `graph` is a Graph, dagitty text or a dagitty object. For a plain set, `exposure` and `outcome` default to
    the nodes that the graph marks as such.
    """
    return cross_check(found, graph, function("ask_package"), exposure, outcome)
