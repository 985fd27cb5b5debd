"""How much of an answer survives a change of rows."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd

from adjplug.data import Table
from adjplug.methods.ldp.result import LDPResult
from adjplug.progress import track

KEPT_SHARE = 0.8  # drawn without replacement, since repeated rows would look like dependence


def with_stability(
    found: LDPResult, table: Table, search: Callable[[Table], LDPResult], resamples: int, progress: bool
) -> LDPResult:
    rng = np.random.default_rng(0)
    others = [
        search(replace(table, sampling=table.sampling.subsample(KEPT_SHARE, rng)))
        for _ in track(range(resamples), "Resampling", show=progress)
    ]
    shares = {
        "in_set": [np.mean([name in (other.adjustment_set or ()) for other in others]) for name in found.partition],
        "same_role": [np.mean([other.partition[n] is role for other in others]) for n, role in found.partition.items()],
    }
    stability = pd.DataFrame(shares, index=pd.Index(list(found.partition), name="column", tupleize_cols=False))
    answered = float(np.mean([other.adjustment_set is not None for other in others]))
    return replace(found, stability=stability, answered_share=answered)
