"""Colours and text that the figures share. Colour-blind readers can tell these apart (Okabe and Ito)."""

from collections.abc import Mapping
from typing import Any

from adjplug.data import Name

BLUE, ORANGE, RED = "#0072B2", "#E69F00", "#D55E00"
INK, GREY, PALE = "#222222", "#777777", "#F3F3F3"
PLAIN_TEXT: dict[Any, Any] = {"text.parse_math": False, "text.usetex": False}  # a $ in a name is a dollar sign

Labels = Mapping[Name, str] | None


def label(name: Name, labels: Labels, longest: int = 28) -> str:
    """A column's name on one line. A long one loses its middle, since names often differ only at the end."""
    text = " ".join(str((labels or {}).get(name, name)).split())
    return text if len(text) <= longest else f"{text[: longest * 2 // 3]}…{text[-(longest // 3 - 1) :]}"
