"""What the R package calls. It needs neither R nor rpy2, so reticulate can import it anywhere."""

import warnings
from collections.abc import Callable
from dataclasses import fields, replace
from typing import Any

import numpy as np
import pandas as pd

from adjplug.alternatives import Alternatives
from adjplug.data import Sampling, Terms
from adjplug.data.columns import as_numbers
from adjplug.data.door import read_column
from adjplug.data.formula import short_knots
from adjplug.data.survival import Survival
from adjplug.effects.effect import Effect
from adjplug.effects.reference import Doubt
from adjplug.errors import AdjplugWarning, DataError, NotIdentifiedError
from adjplug.methods.fas import Trial, fas
from adjplug.methods.ldp import audit, ldp, partition
from adjplug.r.sketch import marked_graph
from adjplug.r.storage import dumps
from adjplug.r.validation import cross_check
from adjplug.r.values import decode, encode, label
from adjplug.result import Answer

_CONDITIONS = {DataError: "adjplug_data_error", NotIdentifiedError: "adjplug_not_identified"}


def answer(request: dict[str, Any]) -> dict[str, Any]:
    """Run one call. Warnings and errors go back as data, for R to raise as its own."""
    reply: dict[str, Any] = {}
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", AdjplugWarning)
        try:
            arguments = {name: decode(value) for name, value in request["arguments"].items()}
            reply["value"] = encode(_CALLS[request["name"]](**arguments))
        except Exception as error:
            known = next((name for kind, name in _CONDITIONS.items() if isinstance(error, kind)), None)
            message = str(error) if known else f"{type(error).__name__}: {error}"
            reply["error"] = {"class": known or "adjplug_python_error", "message": message}
    return reply | {"warnings": list(dict.fromkeys(str(warning.message) for warning in caught))}


def _packed(thing: Any, *properties: str) -> dict[str, Any]:
    """The public fields, the summary, and the object itself as text: unlike a pointer, that survives saveRDS."""
    public = [field.name for field in fields(thing) if not field.name.startswith("_")]
    shown = {name: getattr(thing, name) for name in (*properties, *public)}
    shown = {name: value for name, value in shown.items() if not isinstance(value, np.ndarray | Terms | Doubt)}
    return {"fields": shown, "text": thing.summary(), "stored": dumps(thing)}


def _result(found: Answer, *properties: str) -> dict[str, Any]:
    """With what R needs to write the set's terms: each member's knots, and the products by the members' places."""
    members, terms = found.adjustment_set or (), found.terms
    knots = [short_knots(terms.bases[name]) if name in terms.bases else [] for name in members]
    products = [[members.index(name) + 1 for name in pair] for pair in terms.products]
    return _packed(found, *properties) | {"knots": knots, "products": products}


def _fas(**arguments: Any) -> dict[str, Any]:
    found = fas(**arguments)
    packed = _result(found, "estimate", "ranking", "inclusion", "precedence", "empty_strata", "ratio_bound")
    packed["fields"]["bias"] = found.bias and {
        name: getattr(found.bias, name) for name in ("estimate", "error", "bound")
    }
    return packed


def _effect(effect: Effect) -> dict[str, Any]:
    return _packed(effect, "estimate", "lower", "upper", "p_value")


def _status(column: pd.DataFrame, cause: Any) -> pd.DataFrame:
    status = Survival("time", "column", cause=cause).status(column)
    return column.assign(column=np.where(_codes(column)["column"].isna(), np.nan, status))


def _codes(data: pd.DataFrame) -> pd.DataFrame:
    column = read_column("column", data["column"], Sampling.plain(len(data)), "categories")
    return data.assign(column=column.by_level(range(column.size)))


def _trial(results: Any, continuous: bool = False, **options: Any) -> str:
    read = Trial.from_means if continuous else Trial
    return dumps(read(results, **options))


def _tidy(x: Any) -> pd.DataFrame:
    frame = x.to_frame()
    return frame.reset_index(drop=frame.index.name is None)


def _tidy_effect(x: Effect, level: float) -> pd.DataFrame:
    """Under broom's names, and then under Python's."""
    own = replace(x, level=level).to_frame()
    names = {"exposure": "term", "estimate": "estimate", "standard_error": "std.error", "p_value": "p.value"}
    names |= {"lower": "conf.low", "upper": "conf.high"}
    broom = own[list(names)].rename(columns=names)
    broom.insert(3, "statistic", np.nan if x.doubt or not x.standard_error else x.linked / x.standard_error)
    return broom.join(own.drop(columns="estimate"))


def _table(frame: pd.DataFrame) -> dict[str, Any]:
    return {"table": frame.reset_index(), "about": frame.attrs}


def _as_alternatives(table: pd.DataFrame, sets: list, about: dict[str, Any]) -> Alternatives:
    """From R's own frame, so that the user can drop, order and relabel its rows first."""
    members = [None if one is None else tuple(one) for one in sets]
    frame = Alternatives(table.assign(set=members).set_index("adjustment"))
    frame.attrs = about
    return frame


def _balance(effect: Effect, levels: bool) -> dict[str, Any]:
    frame = effect.balance(levels=levels)
    if levels:  # one column of text, whatever the labels' types
        frame["level"] = frame["level"].map(label, na_action="ignore")
    return _table(frame)


def _plot_balance(table: pd.DataFrame, about: dict[str, Any], **options: Any) -> Any:
    from adjplug.writeup.tables import Balance

    return _plot(Balance(table.astype({"adjusted": bool}).set_index("column")), **about | options)


def _sensitivity(effect: Effect, times: float) -> dict[str, Any]:
    found = effect.sensitivity(times=times)
    tables = {"benchmarks": found.benchmarks.reset_index(), "table": _tidy(found)}
    return {"fields": vars(found) | tables, "text": found.summary()}


def _report(effect: Effect, alternatives: dict[str, Any] | None = None, **options: Any) -> str:
    return effect.report(alternatives=_as_alternatives(**alternatives) if alternatives else None, **options)


def _plot(x: Any, pixels: Any = None, file: str | None = None, **options: Any) -> dict[str, Any] | None:
    """Save the figure to `file`, or return it as RGBA bytes that fill a device of so many pixels."""
    from matplotlib import pyplot
    from matplotlib.backends.backend_agg import FigureCanvasAgg

    figure = x.plot(**options)
    pyplot.close(figure)  # R shows it, so pyplot need not keep it
    if file is not None:
        return figure.savefig(file)
    figure.set_dpi(min(pixels / figure.get_size_inches()))
    image, (width, _) = FigureCanvasAgg(figure).print_to_buffer()
    return {"bytes": bytearray(image), "width": width}


_CALLS: dict[str, Callable[..., Any]] = {
    "ldp": lambda **arguments: _result(ldp(**arguments)),
    "audit": lambda **arguments: _result(audit(**arguments)),
    "partition": lambda **arguments: dict(partition(**arguments)),
    "fas": _fas,
    "effect": lambda found, **options: _effect(found.effect(**options)),
    "carry_over": lambda found, **options: _effect(found.carry_over(**options)),
    "alternatives": lambda found, **options: _table(found.alternatives(**options)),
    "balance": _balance,
    "sample_sizes": lambda effect: effect.sample_sizes().reset_index(),
    "sensitivity": _sensitivity,
    "report": _report,
    "numbers": lambda data: data.apply(as_numbers),
    "codes": _codes,
    "trial": _trial,
    "trial_from_effect": lambda **arguments: dumps(Trial.from_effect(**arguments)),
    "trial_from_risks": lambda **arguments: dumps(Trial.from_risks(**arguments)),
    "validate": lambda **arguments: _packed(cross_check(**arguments), "valid", "reason"),
    "dagitty": lambda **arguments: marked_graph(**arguments).to_dagitty(),
    "method": lambda x, method, **options: getattr(x, method)(**options),
    "tidy": _tidy,
    "tidy_effect": _tidy_effect,
    "status": _status,
    "plot": _plot,
    "plot_balance": _plot_balance,
    "plot_sensitivity": lambda effect, times, **options: _plot(effect.sensitivity(times=times), **options),
    "plot_alternatives": lambda parts, **options: _plot(_as_alternatives(**parts), **options),
}
