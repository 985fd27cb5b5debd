"""Algorithm 1, step by step."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Literal

import numpy as np

from adjplug.data import Name
from adjplug.data.frames import weighting
from adjplug.data.lazy.tables import as_table
from adjplug.effects.reference import check_tolerance
from adjplug.errors import AdjplugWarning, DataError
from adjplug.knowledge import Knowledge
from adjplug.methods.fas.inference import Inference
from adjplug.methods.fas.passes import with_fixed_effects
from adjplug.methods.fas.question import read_question
from adjplug.methods.fas.result import FASResult
from adjplug.methods.fas.trials.trial import Trial
from adjplug.methods.fas.words import NOTABLE_GAP, overlap_note


def fas(
    data: Any,
    exposure: Name,
    outcome: Name,
    trial: Trial | Sequence[Trial],
    *,
    pretreatment: Any = (),
    require: Any = (),
    forbid: Any = (),
    tiers: Any = None,
    instruments: Any = (),
    negative_controls: Any = (),
    tolerance: float | None = None,
    categorical: Any = (),
    numeric: Any = (),
    prior: Literal["default", "graphical"] = "default",
    weights: Any = None,
    cluster: Name = None,
    survey_weights: Name = None,
    strata: Name = None,
    sampling_units: Name = None,
    rng: int | np.random.Generator | None = 0,
    progress: bool = True,
) -> FASResult:
    """Find the covariates whose adjustment reproduces a trial, and estimate the effect from both sources.

    Parameters
    ----------
    data
        Observational rows: a table in memory or a lazy one, as in `ldp`. Every other column is a candidate.
    exposure, outcome
        Column names; the outcome may be a `Survival`. The trial's arms and levels are matched to theirs by label.
    trial
        A `Trial`, or a list of trials of the same question.
    pretreatment
        Columns that the exposure cannot affect. Sets are then made of these, unless the trial proves another needed.
    require, forbid
        Columns that every set must hold, and columns that no set may hold.
    tiers, categorical, numeric, cluster, survey_weights, strata, sampling_units
        As in `ldp`.
    instruments
        Causes of the exposure that reach the outcome only through it. No set needs one, so none holds one.
    negative_controls
        Outcomes that share the confounders, and that the exposure cannot affect. A set that fails one is withheld.
    tolerance
        The largest bias of a supported set's contrast, in the outcome's units. By default a tenth of the outcome's
        standard deviation, and for an event at most a fifth of its risk.
    prior
        "graphical" counts the causal graphs that fit the data (Equation 6). It needs clingo and a tiny table.
    weights
        Frequency counts: the name of a column, or a count per row.
    rng
        The seed or generator of the posterior draws. The default makes each call repeat exactly.
    progress
        Show a progress bar on a terminal or in a notebook when a step takes over a second.

    Returns
    -------
    FASResult
        Its `adjustment_set` is a tuple of columns, ``()`` to adjust for nothing, or ``None`` for no answer.

    Examples
    --------
    Counts of records, in which the old get the drug more often and have more pain:

    >>> import pandas as pd
    >>> cells = pd.MultiIndex.from_product([[0, 1]] * 3, names=["old", "drug", "pain"]).to_frame(index=False)
    >>> records = cells.assign(n=[3600, 400, 700, 300, 500, 500, 1200, 2800])
    >>> trial = Trial({0: {0: 700, 1: 300}, 1: {0: 500, 1: 500}})
    >>> fas(records, "drug", "pain", trial, weights="n").adjustment_set
    ('old',)
    """
    if prior not in ("default", "graphical"):
        raise DataError(f"Unknown prior {prior!r}. Use 'default' or 'graphical'.")
    check_tolerance(tolerance)
    knowledge = Knowledge.read(
        *(exposure, outcome, tiers),
        pretreatment=pretreatment,
        require=require,
        forbid=forbid,
        instruments=instruments,
        negative_controls=negative_controls,
        categorical=categorical,
        numeric=numeric,
        cluster=cluster,
        survey_weights=survey_weights,
        strata=strata,
        sampling_units=sampling_units,
    )
    infer = partial(
        Inference,
        graphical=prior == "graphical",
        tolerance=tolerance,
        rng=np.random.default_rng(rng),
        progress=progress,
    )
    ask = partial(read_question, as_table(data, progress), exposure, outcome, trial, weights=weights, progress=progress)
    result = with_fixed_effects(ask(knowledge), ask, infer)
    if result.adjustment_set is not None and result.extrapolated_share > NOTABLE_GAP:
        warnings.warn(overlap_note(result), AdjplugWarning, stacklevel=2)
    return replace(
        result, weighting=weighting(weights), cluster_was_found=cluster is None and "cluster" in result.design
    )
