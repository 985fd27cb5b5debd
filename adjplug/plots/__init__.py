"""Figures of results, drawn with matplotlib. Results import this, so it reads them without importing their classes."""

from typing import Any

from matplotlib.figure import Figure

from adjplug.plots.balance import plot_balance
from adjplug.plots.curves import plot_curves
from adjplug.plots.forest import plot_alternatives
from adjplug.plots.hypotheses import plot_hypotheses
from adjplug.plots.overlap import plot_overlap
from adjplug.plots.roles import plot_roles
from adjplug.plots.sensitivity import plot_sensitivity

__all__ = [
    "plot",
    "plot_alternatives",
    "plot_balance",
    "plot_curves",
    "plot_hypotheses",
    "plot_overlap",
    "plot_roles",
    "plot_sensitivity",
]


def plot(result: Any, **options: Any) -> Figure:
    """`plot_roles` for a result of LDP, `plot_hypotheses` for one of FAS, and an effect's own `plot`.

    Examples
    --------
    >>> from adjplug import simulate
    >>> data = simulate.linear_gaussian(simulate.ten_node_graph(), 5_000, rng=0)
    >>> import adjplug
    >>> type(plot(adjplug.ldp(data, "X", "Y"), labels={"X": "statin"})).__name__
    'Figure'
    """
    if not hasattr(result, "verdict") and not hasattr(result, "curves"):
        raise TypeError(f"Expected the result of adjplug.ldp or adjplug.fas, not a {type(result).__name__}.")
    return result.plot(**options)
