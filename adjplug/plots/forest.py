"""Estimates and their intervals, one above another."""

from textwrap import shorten

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter, StrMethodFormatter

from adjplug.plots.style import GREY, INK, PLAIN_TEXT, canvas

ROW_INCHES, MARGIN_ROWS = 0.27, 3.4
STYLE: dict = PLAIN_TEXT | {
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.spines.left": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 9.5,
    "axes.titleweight": "bold",
    "ytick.left": False,
    "figure.constrained_layout.h_pad": 0.1,
    "figure.constrained_layout.w_pad": 0.1,
}


@plt.rc_context(STYLE)  # type: ignore[operator]
def plot_alternatives(
    alternatives: pd.DataFrame, *, title: str = "", measure: str = "difference", figure: Figure | None = None
) -> Figure:
    """A forest plot of the frame that a result's `alternatives` returns."""
    figure, ax = canvas(figure, 6.8, ROW_INCHES * (len(alternatives) + MARGIN_ROWS + bool(title)))
    draw_forest(ax, alternatives.assign(source=alternatives.index, kind=None), {}, ratio="ratio" in measure)
    ax.set_xlabel(measure.replace("_", " ").capitalize())
    if title:
        figure.suptitle(shorten(title, 80, placeholder="…"), x=0.015, ha="left", size=9.5, weight="bold")
    return figure


def draw_forest(ax: Axes, rows: pd.DataFrame, looks: dict[str, tuple[str, str]], ratio: bool) -> None:
    spread = (rows["upper"] - rows["lower"]).replace([0, np.inf], np.nan).fillna(1).median()
    style = f".{max(0, 1 - int(np.floor(np.log10(spread))))}f"  # two digits of a typical interval's width
    style = style if 1e-6 < spread < 1e9 else ".3g"
    texts, figures = [], []
    for at, row in enumerate(rows.to_dict("records")):
        text, colour = looks[row["source"]] if row["kind"] == "set" else (row["source"], INK)
        ax.plot([row["lower"], row["upper"]], [at, at], color=colour)
        ax.plot(row["estimate"], at, {"set": "o", "combined": "D"}.get(row["kind"], "s"), color=colour)
        texts.append(text)
        ends = f"{row['lower']:{style}} to {row['upper']:{style}}" if pd.notna(row["lower"]) else "no estimate"
        figures.append(f"{row['estimate']:{style}} ({ends})" if pd.notna(row["estimate"]) else ends)
    if ratio:
        ax.set_xscale("log")
        ax.xaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
        ax.xaxis.set_minor_formatter(NullFormatter())
        low, high = ax.get_xlim()
        if max(high, 1) < 4 * min(low, 1):  # too narrow for powers of ten
            ax.xaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
        elif max(high, 1) < 200 * min(low, 1):
            ax.xaxis.set_major_locator(LogLocator(subs=[1, 2, 5]))
    ax.axvline(int(ratio), color=GREY, linewidth=0.7, linestyle=":")
    ax.set_yticks(range(len(texts)), texts)
    ax.set_ylim(len(texts) - 0.4, -0.6)
    for at, text in enumerate(figures):
        ax.text(1.02, at, text, transform=ax.get_yaxis_transform(), va="center", color=INK)
