"""Figures of results, drawn with matplotlib."""

from typing import Any

from matplotlib.figure import Figure

from adjplug.methods.answer import Answer
from adjplug.methods.fas import FASResult
from adjplug.methods.ldp import LDPResult
from adjplug.plots.hypotheses import plot_hypotheses
from adjplug.plots.roles import plot_roles

__all__ = ["plot", "plot_hypotheses", "plot_roles"]


def plot(result: Answer, **options: Any) -> Figure:
    """`plot_roles` for a result of LDP, and `plot_hypotheses` for one of FAS."""
    if isinstance(result, LDPResult):
        return plot_roles(result, **options)
    if isinstance(result, FASResult):
        return plot_hypotheses(result, **options)
    raise TypeError(f"Expected the result of adjplug.ldp or adjplug.fas, not a {type(result).__name__}.")
