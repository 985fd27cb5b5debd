"""Opens what the first release stored, which was a pickle.

Nothing that the pickle names is imported or called. Each known name gives an inert record, any other is refused, and
today's objects are then built from the records.
"""

import pickle
from io import BytesIO
from typing import Any

import numpy as np
import pandas as pd

from adjplug.data import Basis, Terms
from adjplug.effects.reference import Bias
from adjplug.errors import DataError
from adjplug.methods.ldp import Role
from adjplug.r.storage import KINDS, build

FOREIGN = {  # what numpy's arrays, and the frame `stability`, are pickled with
    *("_reconstruct", "ndarray", "dtype", "scalar", "slice", "bytearray", "_unpickle_block", "_new_Index"),
    *("DataFrame", "BlockManager", "Index", "StringDtype", "StringArray", "ArrowStringArray", "_restore_array"),
    *("py_buffer", "type_for_alias", "__pyx_unpickle_NDArrayBacked"),
}
SPLINE_POINTS = 1_000  # at which straight pieces follow a stored cubic spline to six digits


class Record:
    """What the pickle would have called a class or a function with, and the state that it would then have set."""

    name: str
    arguments: tuple
    state: Any = None

    def __new__(cls, *arguments: Any) -> "Record":
        record = super().__new__(cls)
        record.arguments = arguments
        return record

    def __setstate__(self, state: Any) -> None:
        self.state = state


class Reader(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> type:
        ours = module.startswith("adjplug.") and name in (*KINDS, "Role", "Design")
        if not ours and not (name in FOREIGN and module.split(".")[0] in ("numpy", "pandas", "pyarrow", "builtins")):
            raise DataError(f"This saved object names {module}.{name}, which adjplug never stored. Do not trust it.")
        return type(name, (Record,), {"name": name})


def migrate(stored: bytes) -> Any:
    return convert(Reader(BytesIO(stored)).load())


def convert(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: convert(item) for key, item in value.items()}
    if isinstance(value, tuple | list):
        return type(value)(map(convert, value))
    if not isinstance(value, Record):
        return value
    if value.name in ("_reconstruct", "scalar"):
        _, shape, dtype, fortran, data = value.state or (1, (), value.arguments[0], False, value.arguments[1])
        numbers = np.frombuffer(data, dtype.state[1] + dtype.arguments[0])
        return numbers.reshape(shape, order="F" if fortran else "C")[()]
    if value.name == "DataFrame":  # one block of numbers
        return convert(value.state["_mgr"].arguments[0][0].arguments[0]).T
    if value.state is None:  # an enum or a named tuple
        return (KINDS | {"Role": Role})[value.name](*convert(value.arguments))
    return upgrade(value.name, convert(value.state))


def upgrade(kind: str, old: dict[str, Any]) -> Any:
    """Today's object, from the attributes that its class had."""
    match kind:
        case "Basis":
            return as_basis(**old)
        case "Design":
            return Terms(old["bases"], old["products"])
        case "ConditionalCurve":
            old["terms"] = old.pop("design")
        case "Personal":
            old["bases"] = {name: Basis(levels) for name, levels in old.pop("levels").items()}
        case "Counts":
            old = {"counts": old["counts"]}
        case "Means":  # the arms' standard deviations were kept only as part of a variance
            sds = old["sd"] * np.sqrt(old["variance"] * old["sizes"] - 2 / (old["sizes"] - 1))
            old = {"summaries": np.hstack([old["means"], sds, old["sizes"]]), "centre": old["centre"], "sd": old["sd"]}
        case "Evidence":  # only the bias's size was kept
            error = old["standard_error"]
            old = {"witnesses": old["witnesses"], "bias": Bias(old["z"] * error, error), "signed": False}
        case "LDPResult":
            old |= {"best_set": old["adjustment_set"] or (), "assumed": old["verdict"] == "assumed"}
            if old["stability"] is not None:
                index = pd.Index(list(old["partition"]), name="column")
                old["stability"] = pd.DataFrame(old["stability"], index, ["in_set", "same_role"])
    return build(kind, old)


def as_basis(lookup: np.ndarray | None, knots: np.ndarray, centre: np.ndarray, rotation: np.ndarray) -> Basis:
    """From a table by level, or from a natural cubic spline, which is straight beyond its knots."""
    if lookup is not None:
        return Basis(tuple(range(len(lookup))), table=(lookup - centre) @ rotation)
    span = knots[-1] - knots[0]
    line, knots = np.array([-1, *np.linspace(0, 1, SPLINE_POINTS), 2]), knots[:, None]
    points, knots = knots[0] + span * line, (knots - knots[0]) / span
    beyond = np.maximum(line - knots, 0) ** 3
    cubics = (beyond[:-1] - beyond[-1]) / (1 - knots[:-1])
    return Basis(None, points, (np.vstack([line, cubics[:-1] - cubics[-1]]).T - centre) @ rotation)
