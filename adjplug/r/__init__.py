"""R from Python, through rpy2: second opinions on a set, and adjplug inside an embedded R session."""

from typing import Any

from adjplug.graphs.graph import Nodes
from adjplug.r.session import expose, function
from adjplug.r.validation import Report, cross_check

__all__ = ["Report", "expose", "validate"]


def validate(found: Any, graph: Any, *, exposure: Nodes = None, outcome: Nodes = None) -> Report:
    """Check a result or a plain set against a graph, with our criterion and with R's dagitty and pcalg.

    Parameters
    ----------
    found : result or names
        What `ldp`, `audit` or `fas` returned, or the set itself.
    graph : Graph, str, dagitty object or networkx graph
        The causal graph. Text is in dagitty's syntax.
    exposure, outcome : name or names, optional
        By default the result's or, for a plain set, the nodes that the graph marks as such.

    Returns
    -------
    Report
        `valid`, the `reason` if it is not, and each judge's verdict in `verdicts`.

    Raises
    ------
    NotIdentifiedError
        If the result has no set.
    ImportError
        If R or rpy2 is not installed.
    """
    return cross_check(found, graph, function("ask_package"), exposure, outcome)
