"""Negative controls: outcomes that share the confounders, and that the exposure cannot affect (Lipsitch et al. 2010).

A control's bias is on its own scale, and a column of noise shows none. So it can refute a set, and never support one.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.special import fdtrc

from adjplug.data import Basis, Name, Table
from adjplug.data.basis import product
from adjplug.data.regression import Design
from adjplug.effects.gaps import complete_rows
from adjplug.effects.instruments import MOST_COMPARED_ROWS
from adjplug.independence.robust import left_by, standardised
from adjplug.independence.shapes import refine

CONTROL_ALPHA = 0.01  # over all the controls


def failed_controls(table: Table, controls: Sequence[Name], members: Sequence[Name]) -> tuple[Name, ...]:
    """Those that the exposure seems to affect even after adjusting for the members."""
    usable = [name for name in controls if name in table.columns]
    return tuple(
        name for name in usable if tie_p_value(replace(table, outcome=name), members) < CONTROL_ALPHA / len(usable)
    )


def tie_p_value(table: Table, members: Sequence[Name]) -> float:
    rows = complete_rows(table, members, MOST_COMPARED_ROWS)
    sampling = rows.sampling
    design = Design.of(rows, refine(rows, members).over({name: rows.columns[name] for name in members}, sampling))
    pair = (Basis.of(rows.columns[name], sampling)(rows[name]).astype(float) for name in (rows.exposure, rows.outcome))
    ties = product(*(standardised(left_by(design, features, sampling), sampling) for features in pair))
    variances = np.maximum(sampling.covariance(ties).diagonal(), 1 / rows.size)
    count = max(len(ties), 1)
    return float(fdtrc(count, sampling.freedom, np.sum(sampling.mean(ties) ** 2 / variances) / count))
