"""An effect's summaries as tables."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from adjplug.effects.effect import Effect
from adjplug.effects.summaries.balance import largest

STAGES = ["before", "after"]
MEANS = ["reference_before", "arm_before", "reference_after", "arm_after"]


class Balance(pd.DataFrame):
    """A frame whose `plot()` is a Love plot."""

    def plot(self, **options: Any) -> Any:
        from adjplug.plots import plot_balance  # matplotlib loads only when asked for

        return plot_balance(self, **self.attrs | options)


def balance(effect: Effect, levels: bool = False) -> Balance:
    parts, members = effect.kept()["balance"], set(effect.adjustment_set)
    differences, places = parts["differences"], {}  # type: ignore[var-annotated]
    for at, name in enumerate(parts["names"]):
        places.setdefault(name, []).append(at)
    if levels:
        order = [at for own in places.values() for at in own]
        names = [parts["names"][at] for at in order]
        columns = {"level": [parts["labels"][at] for at in order]} | dict(
            zip(STAGES, differences[order].T, strict=True)
        )
        extra = dict(zip(MEANS, parts["means"][order].reshape(-1, 4).T, strict=True)) if effect.means else {}
    else:
        names, (values, gaps) = list(places), np.full((2, len(places), 2), np.nan)
        for row, own in enumerate(places.values()):
            if parts["is_gap"][own[-1]]:
                gaps[row] = differences[own.pop()]
            if own:
                values[row] = largest(differences[own])
        columns = dict(zip(STAGES, values.T, strict=True))
        extra = {"missing_before": gaps[:, 0], "missing_after": gaps[:, 1]} if parts["is_gap"].any() else {}
    frame = Balance(
        columns | {"adjusted": np.array([name in members for name in names], bool)} | extra,
        pd.Index(names, dtype=object, name="column", tupleize_cols=False),
    )
    frame.attrs = {"dose": not effect.means}
    return frame


def sample_sizes(effect: Effect) -> pd.DataFrame:
    spread = effect.kept()["spread"]
    index = pd.Index(list(effect.means) or ["all"], dtype=object, name="arm", tupleize_cols=False)
    return pd.DataFrame({"rows": spread["people"], "effective": spread["effective"]}, index)


def comparison(effect: Effect) -> pd.DataFrame:
    """The estimate below the simpler ones that were made on the way to it."""
    simpler = (effect._summaries or {}).get("simpler", {})
    steps = {
        label: replace(effect, linked=linked, standard_error=error, freedom=freedom, doubt=None)
        for label, (linked, error, freedom) in simpler.items()
        if effect.doubt or label != "doubly robust"
    }
    steps["reported"] = effect
    rows = [(step.estimate, step.lower, step.upper) for step in steps.values()]
    return pd.DataFrame(rows, pd.Index(list(steps), name="adjustment"), ["estimate", "lower", "upper"])
