"""Figures of results, drawn with matplotlib. Results import this, so it reads them without importing their classes."""

from typing import Any

from matplotlib.figure import Figure

from adjplug.plots.curves import plot_curves
from adjplug.plots.forest import plot_alternatives
from adjplug.plots.hypotheses import plot_hypotheses
from adjplug.plots.roles import plot_roles

__all__ = ["plot", "plot_alternatives", "plot_curves", "plot_hypotheses", "plot_roles"]


def plot(result: Any, **options: Any) -> Figure:
    """`plot_roles` for a result of LDP, `plot_hypotheses` for one of FAS, and `plot_curves` for an effect.

    Examples
    --------
    >>> from adjplug import simulate
    >>> data = simulate.linear_gaussian(simulate.ten_node_graph(), 5_000, rng=0)
    >>> import adjplug
    >>> type(plot(adjplug.ldp(data, "X", "Y"), labels={"X": "statin"})).__name__
    'Figure'
    """
    if hasattr(result, "curves"):
        return plot_curves(result, **options)
    if not hasattr(result, "verdict"):
        raise TypeError(f"Expected the result of adjplug.ldp or adjplug.fas, not a {type(result).__name__}.")
    return result.plot(**options)
