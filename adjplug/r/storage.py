"""Results as plain, versioned text, which R keeps beside each object so that it survives saveRDS.

The text is JSON. Reading it runs no code, and it names no module, so classes can move. A field that a later release
adds must have a default; any other change needs a new format and a migration.
"""

import json
from base64 import b64decode, b64encode
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from typing import Any

import numpy as np
import pandas as pd

from adjplug.data import Basis, Terms
from adjplug.data.outcome import Outcome
from adjplug.data.survival import Survival
from adjplug.data.table import Censoring
from adjplug.effects.effect import Effect
from adjplug.effects.overlap import EmptyStratum
from adjplug.effects.reference import Bias, Doubt, Drawn
from adjplug.errors import DataError
from adjplug.graphs import Flaw
from adjplug.methods.fas.benchmark import Benchmark
from adjplug.methods.fas.estimates import Combined
from adjplug.methods.fas.network import ConditionalTable
from adjplug.methods.fas.outcomes import Counts, Means, Results
from adjplug.methods.fas.personal import Personal
from adjplug.methods.fas.regression import ConditionalCurve
from adjplug.methods.fas.result import FASResult, Scored
from adjplug.methods.fas.trials.cells import CountOrMean, MeanAndSD, Portion, Quantiles
from adjplug.methods.fas.trials.findings import ArmMean, ArmRisk, PrintedEffect
from adjplug.methods.fas.trials.marginals import Moments, Shares
from adjplug.methods.fas.trials.population import Population
from adjplug.methods.fas.trials.quantiles import Ranks
from adjplug.methods.fas.trials.trial import Trial
from adjplug.methods.ldp import Evidence, LDPResult, Role
from adjplug.r.validation import Report

FORMAT = 2
KINDS: dict[str, Any] = {  # stored files hold these names, so they stay when a class is renamed
    "ArmMean": ArmMean,
    "ArmRisk": ArmRisk,
    "Basis": Basis,
    "Benchmark": Benchmark,
    "Bias": Bias,
    "Combined": Combined,
    "Censoring": Censoring,
    "ConditionalCurve": ConditionalCurve,
    "ConditionalTable": ConditionalTable,
    "CountOrMean": CountOrMean,
    "Counts": Counts,
    "Doubt": Doubt,
    "Drawn": Drawn,
    "Effect": Effect,
    "EmptyStratum": EmptyStratum,
    "Evidence": Evidence,
    "FASResult": FASResult,
    "Flaw": Flaw,
    "LDPResult": LDPResult,
    "MeanAndSD": MeanAndSD,
    "Means": Means,
    "Moments": Moments,
    "Outcome": Outcome,
    "Personal": Personal,
    "Population": Population,
    "Portion": Portion,
    "PrintedEffect": PrintedEffect,
    "Quantiles": Quantiles,
    "Ranks": Ranks,
    "Report": Report,
    "Results": Results,
    "Scored": Scored,
    "Shares": Shares,
    "Survival": Survival,
    "Terms": Terms,
    "Trial": Trial,
}
KIND_OF = {cls: kind for kind, cls in KINDS.items()}


def dumps(value: Any) -> str:
    return json.dumps({"format": FORMAT, "value": to_plain(value)})


def loads(text: str) -> Any:
    stored = json.loads(text)
    if stored["format"] > FORMAT:
        raise DataError("This object was saved by a later release of adjplug. Run adjplug::install_adjplug() again.")
    return from_plain(stored["value"])


def to_plain(value: Any) -> Any:
    """A scalar as it is, and anything else as its kind followed by its parts."""
    if type(value) in KIND_OF:
        named = {field.name: getattr(value, field.name) for field in fields(value)} if is_dataclass(value) else None
        return [KIND_OF[type(value)], to_plain(named or value._asdict())]
    if isinstance(value, np.ndarray):
        return ["array", value.dtype.str, to_plain(value.shape), b64encode(value.tobytes()).decode()]
    if isinstance(value, pd.DataFrame):
        return ["frame", to_plain(value.to_dict("tight"))]
    if isinstance(value, Mapping):
        return ["dict", *map(to_plain, value.items())]
    if isinstance(value, tuple | list):
        return [type(value).__name__, *map(to_plain, value)]
    return (
        ["Role", value.value] if isinstance(value, Role) else value.item() if isinstance(value, np.generic) else value
    )


def from_plain(value: Any) -> Any:
    if not isinstance(value, list):
        return value
    kind, parts = value[0], [from_plain(part) for part in value[1:]]
    if kind in KINDS:
        return build(kind, parts[0])
    if kind == "array":
        return np.frombuffer(b64decode(parts[2]), parts[0]).reshape(parts[1])
    if kind in ("frame", "Role"):
        return Role(*parts) if kind == "Role" else pd.DataFrame.from_dict(parts[0], "tight")
    return {"dict": dict, "tuple": tuple, "list": list}[kind](parts)


def build(kind: str, named: dict[str, Any]) -> Any:
    return Trial.restore(**named) if kind == "Trial" else KINDS[kind](**named)
