"""What the R package calls. It needs neither R nor rpy2, so reticulate can import it anywhere."""

import pickle
import warnings
from collections.abc import Callable
from io import BytesIO
from typing import Any

import pandas as pd

import adjplug
from adjplug.errors import AdjplugWarning, DataError, NotIdentifiedError
from adjplug.methods.answer import Answer
from adjplug.r.sketch import marked_graph
from adjplug.r.validation import cross_check
from adjplug.r.values import decode, encode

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


def _packed(thing: Any, *names: str) -> dict[str, Any]:
    """The named attributes, and the object itself as bytes: unlike a pointer, they survive saveRDS."""
    return {"fields": {name: getattr(thing, name) for name in names}, "python": bytearray(pickle.dumps(thing))}


def _result(found: Answer, *names: str) -> dict[str, Any]:
    shared = ("exposure", "outcome", "adjustment_set", "verdict", "rows_used", "set_aside", "categorical", "curved")
    return _packed(found, *shared, *names) | {"text": found.summary()}


def _validate(found: Any, graph: str, ask: Any, **pair: Any) -> dict[str, Any]:
    report = cross_check(found, graph, ask, **pair)
    names = ("valid", "reason", "verdicts", "not_checked", "exposure", "outcome", "adjustment_set")
    return _packed(report, *names) | {"text": report.summary()}


def _tidy(x: Any) -> pd.DataFrame:
    frame = x.to_frame()
    return frame.reset_index(drop=frame.index.name is None)


def _plot(x: Answer, pixels: list[int], file: str | None = None, **options: Any) -> dict[str, Any] | None:
    """Save the figure to `file`, or return it as RGBA bytes that fill a device of so many pixels."""
    figure = x.plot(**options)
    if file is not None:
        return figure.savefig(file)
    figure.set_dpi(min(pixels / figure.get_size_inches()))
    figure.savefig(image := BytesIO(), format="rgba", dpi=figure.dpi)
    return {"bytes": bytearray(image.getvalue()), "width": int(figure.bbox.width)}


_CALLS: dict[str, Callable[..., Any]] = {
    "ldp": lambda **arguments: _result(adjplug.ldp(**arguments), "partition"),
    "fas": lambda **arguments: _result(adjplug.fas(**arguments), "estimate", "ranking"),
    "trial": lambda **arguments: _packed(adjplug.Trial(**arguments), "sizes"),
    "trial_from_means": lambda **arguments: _packed(adjplug.Trial.from_means(**arguments), "sizes"),
    "validate": _validate,
    "dagitty": lambda **arguments: marked_graph(**arguments).to_dagitty(),
    "method": lambda x, method, **options: getattr(x, method)(**options),
    "tidy": _tidy,
    "plot": _plot,
}
