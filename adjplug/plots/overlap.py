"""How the arms spread over their chances of treatment."""

from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.figure import Figure

from adjplug.errors import DataError
from adjplug.plots.forest import STYLE
from adjplug.plots.style import BLUE, INK, KEY_ABOVE, RED, Labels, canvas, label

SPIKE = 1.5  # times the next tallest bar


@plt.rc_context(STYLE)  # type: ignore[operator]
def plot_overlap(effect: Any, *, labels: Labels = None, figure: Figure | None = None) -> Figure:
    """Mirrored histograms of the two arms' chances of treatment, as seen and as weighted.

    For a dose, of the dose that the set predicts, in the rows above and below the mean dose.

    Parameters
    ----------
    effect : Effect
    labels : mapping, optional
        Words to show in place of columns' names.
    figure : matplotlib figure, optional
        An empty one to draw in.
    """
    if not (histograms := effect.kept()["spread"]["histograms"]):
        raise DataError("This effect has no chances of treatment: the arms do not overlap, so it rests on the trial.")
    figure, ax = canvas(figure, 6.8, 3.2)
    exposure = label(effect.exposure, labels)
    groups = [f"{exposure} = {label(arm, None)}" for arm in effect.means] or [
        f"{exposure} {side} its mean" for side in ("below", "above")
    ]
    heights = [[bars[stage] / np.diff(bars["edges"]) for stage in ("before", "after")] for bars in histograms]
    # One bar often holds most of an arm, and at its full height would flatten all the others.
    ranked = np.sort(np.nan_to_num(np.concatenate([one for pair in heights for one in pair])))
    tallest = min(ranked[-1], SPIKE * ranked[-2])
    for bars, (before, after), group, sign, colour in zip(
        histograms, heights, groups, (-1, 1), (BLUE, RED), strict=True
    ):
        ax.stairs(sign * before.clip(max=tallest), bars["edges"], fill=True, color=colour, alpha=0.35)
        if effect.means:
            weighted = ax.stairs(sign * after.clip(max=tallest), bars["edges"], color=INK, linewidth=1)
        if before[at := before.argmax()] > tallest:
            words = f" cut short: {bars['before'][at]:.0%} of the group"
            ax.text(bars["edges"][at + 1], sign * 0.85 * tallest, words, va="center", color=colour, size=8)
        ax.text(0.01, 0.5 + 0.46 * sign, group, transform=ax.transAxes, va="center", color=colour, weight="bold")
    ax.axhline(0, color=INK, linewidth=0.6)
    ax.set(title="Overlap", ylim=(-1.22 * tallest, 1.22 * tallest), yticks=[], ylabel="Density")
    if effect.means:
        ax.set_xlabel(f"Chance of {groups[1]}, given the set")
        ax.legend([ax.patches[2], weighted], ["As seen", "Weighted"], **KEY_ABOVE)
    else:
        ax.set_xlabel(f"{exposure} as the set predicts it, in standard deviations from its mean")
    return figure
