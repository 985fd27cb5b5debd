"""An effect's figures, for the screen and as SVG for the report. matplotlib loads only when one is asked for."""

import re
import warnings
from collections.abc import Callable
from io import StringIO
from typing import Any

from adjplug.data import show
from adjplug.effects.effect import Effect
from adjplug.errors import DataError
from adjplug.writeup.tables import comparison

FIGURES = ("estimates", "curves", "balance", "overlap", "sensitivity")
PAGE_STYLE: dict = {"svg.fonttype": "none", "svg.hashsalt": "adjplug", "font.family": "sans-serif"}
PAGE_FONTS = "'DejaVu Sans', Verdana, sans-serif"  # the layout was measured in the first, and the second is as wide


def plot(effect: Effect, kind: str | None = None, **options: Any) -> Any:
    from adjplug import plots
    from adjplug.plots.style import label

    kind = kind or ("estimates" if effect.curves is None else "curves")
    if kind not in FIGURES:
        raise DataError(f"There is no figure {kind!r}. Use one of {show(FIGURES)}.")
    if kind == "estimates":
        labels = options.pop("labels", None)
        title = f"The effect of {label(effect.exposure, labels)} on {label(effect.outcome.name, labels, 34)}"
        return plots.plot_alternatives(comparison(effect), **{"title": title, "measure": effect.measure} | options)
    if kind in ("balance", "sensitivity"):
        return getattr(effect, kind)().plot(**options)
    return (plots.plot_curves if kind == "curves" else plots.plot_overlap)(effect, **options)


def as_svg(draw: Callable[..., Any], *arguments: Any, **options: Any) -> str:
    """A figure as an element of an HTML page. Its text stays text, escaped, and pyplot never hears of it."""
    from matplotlib import style
    from matplotlib.figure import Figure

    from adjplug.plots.style import PLAIN_TEXT

    text = StringIO()
    with style.context(["default", PAGE_STYLE | PLAIN_TEXT]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")  # a browser has it
        figure = draw(*arguments, figure=Figure(), **options)
        figure.savefig(text, format="svg", metadata=dict.fromkeys(["Creator", "Date", "Format", "Type"]))
    return re.sub(r"<[^<>]*>", tidied, text.getvalue()[text.getvalue().index("<svg") :])


def tidied(tag: re.Match) -> str:
    """Without what HTML does not need: namespaces, and the names of groups, which several figures would share."""
    text = re.sub(r' xmlns(:xlink)?="[^"]*"|(?<=<g) id="[^"]*"', "", tag[0])
    return re.sub(r"'DejaVu Sans'[^;\"]*", PAGE_FONTS, text)
