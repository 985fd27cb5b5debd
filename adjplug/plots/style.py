"""Colours and text that the figures share. Colour-blind readers can tell these apart (Okabe and Ito)."""

from collections.abc import Mapping
from typing import Any

import matplotlib.pyplot as plt
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from adjplug.data import Name

BLUE, ORANGE, RED = "#0072B2", "#E69F00", "#D55E00"
INK, GREY, PALE = "#222222", "#777777", "#F3F3F3"
PLAIN_TEXT: dict[Any, Any] = {"text.parse_math": False, "text.usetex": False}  # a $ in a name is a dollar sign
KEY_ABOVE: dict = {"frameon": False, "ncols": 2, "loc": "lower right", "bbox_to_anchor": (1, 1), "borderaxespad": 0}

Labels = Mapping[Name, str] | None


def label(name: Name, labels: Labels, longest: int = 28) -> str:
    """A column's name on one line. A long one loses its middle, since names often differ only at the end."""
    text = " ".join(str((labels or {}).get(name, name)).split())
    return text if len(text) <= longest else f"{text[: longest * 2 // 3]}…{text[-(longest // 3 - 1) :]}"


def canvas(figure: Figure | None, width: float, height: float) -> tuple[Figure, Axes]:
    """One pair of axes, in a new figure of pyplot's unless an empty one is given."""
    figure = plt.figure() if figure is None else figure
    figure.set(size_inches=(width, height), layout_engine="constrained")
    return figure, figure.subplots()
