"""Adjusted survival curves."""

from typing import Any

import matplotlib.pyplot as plt
from matplotlib.figure import Figure

from adjplug.errors import DataError
from adjplug.plots.forest import STYLE
from adjplug.plots.style import BLUE, GREY, RED, Labels, canvas, label

TARGET_WORDS = {"all": "everyone", "trial": "people like the trial's"}


@plt.rc_context(STYLE | {"axes.spines.left": True, "ytick.left": True})  # type: ignore[operator]
def plot_curves(
    effect: Any, *, labels: Labels = None, risk: bool | None = None, figure: Figure | None = None
) -> Figure:
    """Each arm's adjusted curve with its pointwise interval, from an effect on a `Survival` outcome.

    Parameters
    ----------
    effect : Effect
    labels : mapping, optional
        Words to show in place of columns' names.
    risk : bool, optional
        Draw the risk, which rises, and not survival. By default only where other events compete.
    figure : matplotlib figure, optional
        An empty one to draw in.
    """
    if effect.curves is None:
        raise DataError("This effect has no curves. They need a Survival outcome, and two arms to compare.")
    outcome, rises = effect.outcome.name, effect.outcome.competing if risk is None else risk
    figure, ax = canvas(figure, 6.8, 4.0)
    for arm, colour, line in [(effect.arm, RED, "-"), (effect.reference, BLUE, "--")]:
        rows = effect.curves[effect.curves["arm"] == arm]
        middle, *ends = (rows[name] if rises else 1 - rows[name] for name in ("risk", "lower", "upper"))
        ax.fill_between(rows["time"], *ends, color=colour, alpha=0.16, linewidth=0)
        ax.plot(
            rows["time"], middle, line, color=colour, label=f"{label(effect.exposure, labels)} = {label(arm, None)}"
        )
    event = label(outcome.event, labels) + outcome.what.removeprefix(str(outcome.event))
    ax.set(xlim=(0, outcome.horizon), xlabel=label(outcome.time, labels))
    ax.set(ylabel=f"Risk of {event}" if rises else f"Free of {event}")
    low, high = ax.get_ylim()
    ax.set_ylim((0, min(high, 1)) if rises else (max(low, 0), 1))
    ax.yaxis.set_major_formatter(lambda share, _: f"{100 * share:.3g}%")
    ax.legend(
        ax.lines,
        [str(line.get_label()) for line in ax.lines],
        frameon=False,
        loc="upper left" if rises else "upper right",
    )
    kind, whom = (
        "cumulative incidence" if rises else "survival",
        TARGET_WORDS.get(effect.target, f"the {effect.target}"),
    )
    ax.set_title(f"Adjusted {kind}, for {whom}")
    ax.set_title(f"Pointwise {100 * effect.level:g}% intervals", loc="right", color=GREY, fontweight="normal")
    return figure
