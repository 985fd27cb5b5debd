"""The R package's own code, run in the R session that rpy2 embeds. Values cross as they do under reticulate."""

import atexit
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from adjplug.r.bridge import answer

_LOAD = """function(folder) {
    package <- new.env(parent = baseenv())
    for (file in list.files(file.path(folder, "R"), full.names = TRUE)) sys.source(file, package)
    package$declared <- parseNamespaceFile(basename(folder), dirname(folder))
    package
}"""
_ATTACH = """function(package, send) {
    package$send_to_python <- send
    methods <- package$declared$S3methods
    for (i in seq_len(nrow(methods))) {
        generic <- methods[i, 1]
        home <- if (generic %in% c("tidy", "glance")) "generics" else "stats"
        if (requireNamespace(home, quietly = TRUE)) {
            method <- package[[paste(generic, methods[i, 2], sep = ".")]]
            registerS3method(generic, methods[i, 2], method, asNamespace(home))
        }
    }
    if (requireNamespace("generics", quietly = TRUE)) {
        list2env(mget(c("tidy", "glance"), asNamespace("generics")), package)
    }
    exported <- setdiff(intersect(package$declared$exports, names(package)), c("install_adjplug", "adjplug_available"))
    if ("adjplug" %in% search()) detach("adjplug")
    attach(mget(exported, package), name = "adjplug")
    NULL
}"""


def expose() -> None:
    """Give the embedded R session, such as a notebook's `%%R` cells, all that `library(adjplug)` would.

    Neither the R package nor reticulate has to be installed.
    """
    rinterface().evalr(_ATTACH)(_package(), _send())


def function(name: str) -> Callable[..., Any]:
    """One of the R package's functions, taking and giving plain Python values."""
    return _from_r(_package()[name])


@cache
def rinterface() -> Any:
    try:
        import rpy2.rinterface

        rpy2.rinterface.initr()
    except Exception as error:  # rpy2 fails in many ways when R is absent or too old
        raise ImportError(
            "adjplug.r needs R and rpy2. Install R 4.5 or later, run pip install '.[r]' in adjplug's folder, "
            "and in R run install.packages('dagitty'). If R is installed, set R_HOME to what `R RHOME` prints. "
            "adjplug.is_adjustment_set checks a set without R."
        ) from error
    return rpy2.rinterface


@cache
def _package() -> Any:
    here = Path(__file__).parent
    folder = here / "r_bridge" if (here / "r_bridge").exists() else here.parents[1] / "r_bridge"  # wheel, or checkout
    return rinterface().evalr(_LOAD)(str(folder))


@cache  # R holds no reference that would keep the function alive
def _send() -> Any:
    atexit.register(_send.cache_clear)  # rpy2 prints an error if the function outlives its modules
    return rinterface().rternalize(lambda request: _to_r(answer(_from_r(request))))


def _to_r(value: Any) -> Any:
    r = rinterface()
    if value is None:
        return r.NULL
    if isinstance(value, dict):
        return r.baseenv["names<-"](_to_r(list(value.values())), r.StrSexpVector(list(value)))
    if isinstance(value, list):
        return r.ListSexpVector([_to_r(item) for item in value])
    if isinstance(value, bytearray):
        return r.ByteSexpVector.from_memoryview(memoryview(value))
    if isinstance(value, np.ndarray):
        return r.FloatSexpVector.from_memoryview(memoryview(np.ascontiguousarray(value, float)))  # type: ignore[arg-type]
    return {bool: r.BoolSexpVector, str: r.StrSexpVector}.get(type(value), r.FloatSexpVector)([value])


def _from_r(value: Any) -> Any:
    r = rinterface()
    if isinstance(value, r.NULLType):
        return None
    if isinstance(value, r.SexpClosure):
        return lambda *arguments: _from_r(value(*map(_to_r, arguments)))
    if isinstance(value, r.ListSexpVector):
        items = [_from_r(item) for item in value]
        return dict(zip(value.names, items, strict=True)) if "names" in value.list_attrs() else items
    if isinstance(value, r.ByteSexpVector):
        return bytearray(np.asarray(r.baseenv["as.integer"](value).memoryview()).astype(np.uint8))
    if "dim" in value.list_attrs():
        return np.array(value.memoryview())
    return value[0] if len(value) == 1 else list(value)
