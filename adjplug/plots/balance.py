"""The Love plot."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from adjplug.plots.forest import STYLE
from adjplug.plots.style import BLUE, GREY, KEY_ABOVE, PALE, RED, Labels, canvas, label

USUAL_LIMIT = 0.1
LINE_INCHES = 0.19


@plt.rc_context(STYLE)  # type: ignore[operator]
def plot_balance(
    balance: pd.DataFrame, *, most: int = 40, dose: bool = False, labels: Labels = None, figure: Figure | None = None
) -> Figure:
    """Each column's imbalance before and after adjusting, from the frame that `effect.balance()` returns.

    Parameters
    ----------
    most : int
        How many rows to draw. Those that stay unbalanced are chosen first, and then those that were.
    dose : bool
        Whether the numbers are correlations. The frame's own `plot()` knows.
    labels : mapping, optional
        Words to show in place of columns' names.
    figure : matplotlib figure, optional
        An empty one to draw in.
    """
    rows = lines_of(balance, labels)
    order = rows.assign(rank=np.fmax(rows["before"], 1e3 * rows["after"].where(rows["after"] > USUAL_LIMIT)))
    shown = order.sort_values("rank", ascending=False, kind="stable").head(most)
    shown = shown.sort_values("before", ascending=False, kind="stable")
    figure, ax = canvas(figure, 6.8, 1.45 + LINE_INCHES * max(len(shown), 2))
    sizes = shown[["before", "after"]].to_numpy(float)
    edge = 1.05 * sizes[np.isfinite(sizes)].max(initial=1.5 * USUAL_LIMIT)
    (before, after), at = sizes.clip(max=edge).T, np.arange(len(shown))
    ax.axvspan(0, USUAL_LIMIT, color=PALE, linewidth=0)
    ax.axvline(USUAL_LIMIT, color=GREY, linewidth=0.7, linestyle=":")
    ax.hlines(at, before, after, color="#CCCCCC", linewidth=0.8)
    ax.plot(before, at, "o", color=RED, markerfacecolor="white", markersize=5, label="Before", clip_on=False)
    ax.plot(after, at, "o", color=BLUE, markersize=5, label="After", clip_on=False)
    ax.set_yticks(
        at, [text if own else f"{text} *" for text, own in zip(shown["text"], shown["adjusted"], strict=True)]
    )
    ax.tick_params(axis="y", labelsize=8)
    what = "correlation with the exposure" if dose else "standardised difference"
    note = "" if shown["adjusted"].all() else " (* not adjusted for)"
    ax.set(xlim=(0, edge), ylim=(max(len(shown), 1) - 0.4, -0.6), xlabel=f"Absolute {what}{note}")
    ax.set_title("Balance" if len(shown) == len(rows) else f"Balance: the {len(shown)} worst of {len(rows):,}")
    ax.legend(handletextpad=0, **KEY_ABOVE)
    if not len(shown):
        ax.text(0.5, 0.5, "No baseline columns", transform=ax.transAxes, ha="center", color=GREY)
    return figure


def lines_of(balance: pd.DataFrame, labels: Labels) -> pd.DataFrame:
    """A line for each row, and one for the gaps of a column that has any."""
    lines = []
    for name, row in zip(balance.index, balance.to_dict("records"), strict=True):
        text = label(name, labels) + (f": {label(row['level'], None, 22)}" if row.get("level") else "")
        lines.append((text, abs(row["before"]), abs(row["after"]), row["adjusted"]))
        if pd.notna(row.get("missing_before")):
            lines.append((f"{text}: (missing)", abs(row["missing_before"]), abs(row["missing_after"]), row["adjusted"]))
    return pd.DataFrame(lines, columns=["text", "before", "after", "adjusted"]).astype(
        {"before": float, "after": float}
    )
