"""Loops that numpy cannot express. numba loads, and compiles each, at its first call."""

from collections.abc import Callable
from functools import cache, update_wrapper
from typing import Any


def compiled(function: Callable[..., Any]) -> Callable[..., Any]:
    return update_wrapper(lambda *arguments: machine_code(function)(*arguments), function)


@cache
def machine_code(function: Any) -> Any:
    """It is kept for later sessions if some folder can be written."""
    from numba import njit

    for name in function.__code__.co_names:  # machine code can call only machine code
        if getattr(callee := function.__globals__.get(name), "__code__", None) is compiled(function).__code__:
            function.__globals__[name] = machine_code(callee.__wrapped__)
    try:
        return njit(function, cache=True, error_model="numpy")
    except RuntimeError:  # how numba says that no folder can
        return njit(function, error_model="numpy")
