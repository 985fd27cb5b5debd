"""The contour plot of what a hidden confounder would leave of an effect."""

from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from adjplug.plots.forest import STYLE
from adjplug.plots.style import BLUE, GREY, INK, ORANGE, RED, Labels, canvas, label

MARKERS = "Ds^vP"


@plt.rc_context(STYLE | {"axes.spines.left": True, "ytick.left": True})  # type: ignore[operator]
def plot_sensitivity(sensitivity: Any, *, most: int = 3, labels: Labels = None, figure: Figure | None = None) -> Figure:
    """The difference that is left, by how much of the exposure and the outcome a hidden confounder explains.

    Parameters
    ----------
    sensitivity : Sensitivity
    most : int
        How many benchmarks to mark, the strongest first.
    labels : mapping, optional
        Words to show in place of columns' names.
    figure : matplotlib figure, optional
        An empty one to draw in.
    """
    marked, value = sensitivity.benchmarks.dropna().head(most), sensitivity.robustness_value
    ends = [
        min(max(1.8 * value, 1.2 * marked[axis].to_numpy().max(initial=0), 0.01), top)
        for axis, top in [("r2_exposure", 0.99), ("r2_outcome", 1.0)]
    ]
    figure, ax = canvas(figure, 6.8, 3.9)
    across, up = np.meshgrid(*(end * np.linspace(0, 1, 60) ** 2 for end in ends))
    left = sensitivity.left(across, up)
    steps = MaxNLocator(7).tick_values(*np.quantile(left, [0.02, 0.98]))
    clear = np.minimum(np.abs(steps), np.abs(steps - sensitivity.difference)) > 0.04 * np.ptp(
        left
    )  # of zero and the axes
    inside = list(steps[clear & (left.min() < steps) & (steps < left.max())])
    if inside:
        lines = ax.contour(across, up, left, inside, colors=GREY, linewidths=0.6, linestyles="solid")
        ax.clabel(lines, fmt=lambda step: f"{step:,.4g}", fontsize=8)
    keys = {}
    tipping: list = [("No effect is left", 0.0, RED, "-")]
    if sensitivity.nearest_end:
        tipping.append(("The interval reaches it", sensitivity.difference - sensitivity.nearest_end, ORANGE, "--"))
    for text, level, colour, style in tipping:
        if left.min() < level < left.max():
            ax.contour(across, up, left, [level], colors=colour, linewidths=1.6, linestyles=style)
            keys[text] = Line2D([], [], color=colour, linestyle=style)
    keys["Robustness value"] = ax.plot(value, value, "o", color=INK, markersize=5, clip_on=False)[0]
    texts, handles = list(keys), list(keys.values())
    for at, (name, row) in enumerate(zip(marked.index, marked.to_dict("records"), strict=True)):
        marker = MARKERS[at % len(MARKERS)]
        handles += ax.plot(row["r2_exposure"], row["r2_outcome"], marker, color=BLUE, markersize=5.5, clip_on=False)
        texts.append(f"{sensitivity.as_strong.capitalize()}\n{label(name, labels, 24)}")
    ax.legend(handles, texts, frameon=False, loc="upper left", bbox_to_anchor=(1.01, 1), fontsize=8, labelspacing=0.9)
    ax.set(xlim=(0, ends[0]), ylim=(0, ends[1]), title="The difference that a hidden confounder would leave")
    ax.set_xlabel(f"Its partial R² with {label(sensitivity.exposure, labels)}")
    ax.set_ylabel(f"Its partial R² with {label(sensitivity.outcome, labels)}")
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
        axis.set_major_formatter(lambda share, _: f"{100 * share:.3g}%")
    return figure
