"""An effect as one HTML page. Jinja2 escapes every value but the figures, whose text matplotlib escapes."""

import re
from importlib.resources import files
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from adjplug.effects.effect import Effect
from adjplug.effects.measures import rounded
from adjplug.effects.summaries.privacy import FEWEST_SHOWN
from adjplug.errors import DataError
from adjplug.writeup import assumptions, methods
from adjplug.writeup.figures import as_svg
from adjplug.writeup.references import cited_in
from adjplug.writeup.sensitivity import share
from adjplug.writeup.tables import comparison

MOST_TABLE_ROWS = 600
MOST_BENCHMARKS = 8
MOST_LISTED_MEMBERS = 10
MOST_PLOTTED = 24  # so that the Love plot shares a printed page
SOURCES = {"trial": "trial alone", "unadjusted": "rows, unadjusted", "set": "rows, best set", "combined": "combined"}


def report(effect: Effect, path: Any = None, title: str | None = None, alternatives: Any = None) -> str:
    from jinja2 import Environment, StrictUndefined

    if path is not None and not isinstance(path, str | PathLike):
        raise DataError(f"report() takes no data, only a file's name to write to, not a {type(path).__name__}.")
    environment = Environment(autoescape=True, undefined=StrictUndefined)
    environment.filters |= {"figure": figure, "like": like, "fixed": fixed, "count": count, "share": share}
    template = environment.from_string(files(__package__).joinpath("report.html").read_text("utf-8"))
    page = re.sub(r"\n\s*\n", "\n", template.render(contents(effect, title, alternatives))).lstrip()
    if path is not None:
        Path(path).write_text(page, "utf-8")
    return page


def contents(effect: Effect, title: str | None, alternatives: Any) -> dict[str, Any]:
    from adjplug.plots.balance import USUAL_LIMIT

    kept, paragraph = effect.kept(), methods.methods(effect)
    sensitivity, columns, parts = effect.sensitivity(), effect.balance(), effect.balance(levels=True)
    unbalanced = parts["after"].abs() > USUAL_LIMIT
    worst = np.argsort(-parts["after"].abs().fillna(parts["before"].abs()).to_numpy(), kind="stable")
    return {
        "effect": effect,
        "title": title or f"The effect of {effect.exposure} on {effect.outcome.name}",
        "measure": methods.measure_words(effect),
        "sentences": effect.sentences(MOST_LISTED_MEMBERS),
        "grounds": kept["grounds"],
        "meaning": assumptions.meaning(effect),
        "cautions": list(assumptions.cautions(effect)),
        "assumptions": list(assumptions.assumptions(effect)),
        "trial_facts": list(assumptions.trial_facts(effect)) if kept["grounds"]["method"] == "fas" else [],
        "combined": methods.is_combined(effect),
        "flow": kept["flow"],
        "groups": [f"{effect.exposure} = {arm}" for arm in effect.means] or ["All rows"],
        "sizes": effect.sample_sizes(),
        "columns": len(columns),
        "limit": USUAL_LIMIT,
        "unbalanced_before": len(set(parts.index[parts["before"].abs() > USUAL_LIMIT])),
        "unbalanced": list(dict.fromkeys(parts.index[worst][unbalanced.to_numpy()[worst]])),
        "parts": records(parts.iloc[np.sort(worst[:MOST_TABLE_ROWS])]),
        "part_count": len(parts),
        "weighted": bool(kept["spread"]["histograms"]),
        "sensitivity": sensitivity,
        "benchmarks": records(sensitivity.benchmarks.head(MOST_BENCHMARKS)),
        "methods": paragraph,
        "references": cited_in(paragraph),
        "software": methods.software(),
        "fewest": FEWEST_SHOWN,
        "figures": figures(effect, alternatives, columns, sensitivity),
    }


def figures(effect: Effect, alternatives: Any, balance: Any, sensitivity: Any) -> dict[str, str]:
    from adjplug import plots

    kept = effect.kept()
    drawn = {
        "estimates": as_svg(plots.plot_alternatives, estimates(effect, alternatives), measure=effect.measure),
        "sensitivity": as_svg(sensitivity.plot),
    }
    if len(balance):
        drawn["balance"] = as_svg(balance.plot, most=MOST_PLOTTED)
    if kept["spread"]["histograms"] and effect.adjustment_set:
        drawn["overlap"] = as_svg(plots.plot_overlap, effect)
    if effect.curves is not None:
        drawn["curves"] = as_svg(plots.plot_curves, effect)
    if trial := kept["grounds"].get("benchmark"):
        rows = pd.DataFrame(
            trial["estimates"], [SOURCES[kind] for kind in trial["kinds"]], ["estimate", "lower", "upper"]
        )
        drawn["trial"] = as_svg(plots.plot_alternatives, rows, measure=trial["measure"])
    return drawn


def estimates(effect: Effect, alternatives: Any) -> pd.DataFrame:
    own = comparison(effect)
    if alternatives is None:
        return own
    if not isinstance(alternatives, pd.DataFrame) or not set(own) <= set(alternatives):
        raise DataError("alternatives= must be the frame that result.alternatives(data) returns.")
    asked = {"measure": effect.measure, "target": effect.target, "level": effect.level}
    if differing := {option: ours for option, ours in asked.items() if alternatives.attrs.get(option, ours) != ours}:
        options = ", ".join(f"{option}={ours!r}" for option, ours in differing.items())
        raise DataError(f"The alternatives answer another question than the effect. Make them with {options}.")
    others = alternatives.drop(["crude", effect.kept()["grounds"]["verdict"]], errors="ignore")
    return pd.concat([own[:-1], pd.DataFrame(others)[own.columns], own[-1:]])


def records(frame: pd.DataFrame) -> list[dict[str, Any]]:
    return [row | {"name": name} for name, row in zip(frame.index, frame.to_dict("records"), strict=True)]


def figure(number: float) -> str:
    return "\N{EN DASH}" if np.isnan(number) else rounded(number)


def fixed(number: float, places: int = 2) -> str:
    if np.isnan(number) or abs(number) > 1e12:
        return figure(number).replace("inf", "\N{INFINITY}")
    return f"{number:z,.{places}f}"


def like(number: float, neighbours: list[float]) -> str:
    """With the places that suit the largest of its neighbours."""
    largest = max((abs(one) for one in neighbours if np.isfinite(one)), default=1) or 1
    if not 1e-3 < largest < 1e9:
        return figure(number)
    return fixed(number, int(np.clip(2 - np.floor(np.log10(largest)), 0, 3 if largest > 0.01 else 5)))


def count(number: float) -> str:
    return fixed(number, 0)
