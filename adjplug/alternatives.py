"""Several adjustments' estimates side by side."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from adjplug.data import Name
from adjplug.effects.effect import Effect
from adjplug.errors import NotIdentifiedError

SPAN = "any candidate"


class Alternatives(pd.DataFrame):
    """A frame whose `plot()` is a forest plot."""

    def plot(self, **options: Any) -> Any:
        from adjplug.plots import plot_alternatives  # matplotlib loads only when asked for

        return plot_alternatives(
            self, **{name: self.attrs[name] for name in ("title", "measure") if name in self.attrs} | options
        )


def attempt(members: tuple[Name, ...], estimate: Callable[[], Effect]) -> dict[str, Any]:
    try:
        effect = estimate()
    except NotIdentifiedError as refusal:
        return {"set": members, "estimate": np.nan, "lower": np.nan, "upper": np.nan, "note": str(refusal)}
    return {"set": members, "estimate": effect.estimate, "lower": effect.lower, "upper": effect.upper, "note": ""}


def side_by_side(
    rows: dict[str, dict[str, Any]], exposure: Name, outcome: Name, measure: str, **asked: Any
) -> Alternatives:
    candidates = [row for label, row in rows.items() if label.startswith("candidate")]
    if len(candidates) > 1:
        ends = np.min([row["lower"] for row in candidates]), np.max([row["upper"] for row in candidates])
        note = "The range over the candidate sets."
        rows = rows | {SPAN: {"set": None, "estimate": np.nan, "lower": ends[0], "upper": ends[1], "note": note}}
    frame = Alternatives(list(rows.values()), pd.Index(list(rows), name="adjustment"))
    frame.attrs = {"title": f"The effect of {exposure} on {outcome}", "measure": measure, **asked}
    return frame
