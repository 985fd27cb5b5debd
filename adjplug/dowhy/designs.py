"""A study's design in the private frame, and draws from that frame that keep a cluster's rows together."""

import numpy as np
import pandas as pd

from adjplug.data import Sampling
from adjplug.data.design import is_nested
from adjplug.dowhy.frame import ROW_WEIGHT, STRATUM, UNIT, weights_of


def codes_of(frame: pd.DataFrame, column: str) -> np.ndarray:
    return pd.factorize(frame[column], sort=True)[0]


def sampling_of(frame: pd.DataFrame) -> Sampling:
    people = Sampling.plain(len(frame))
    if STRATUM not in frame:
        return people.recounted(np.ones(len(frame)), weights_of(frame)) if ROW_WEIGHT in frame else people
    units = codes_of(frame, UNIT) if UNIT in frame else None
    return Sampling.drawn(people, weights_of(frame), units, codes_of(frame, STRATUM))


def freedom_of(frame: pd.DataFrame, treatment: str) -> float:
    """The degrees of freedom of a standard error. As in `result.effect`, the clusters in the rarer arm cap them."""
    if UNIT not in frame:
        return len(frame) - 2
    sampling, values = sampling_of(frame), frame[treatment].to_numpy()
    arms = () if values.dtype.kind == "f" else (0, 1)
    return max(min([sampling.freedom, *(sampling.unit_count(values == arm) - 1 for arm in arms)]), 1)


def resampled(frame: pd.DataFrame, treatment: str, rng: np.random.Generator) -> pd.DataFrame:
    """Units drawn with replacement, one fewer than each stratum has, and weighted up to it (Rao and Wu 1988)."""
    units, strata = codes_of(frame, UNIT), codes_of(frame, STRATUM)
    homes = pd.Series(strata).groupby(units).first()
    homes = homes.where(homes.duplicated(keep=False), -1)  # units that are alone in their strata share one
    times, factors = np.zeros(len(homes), np.intp), np.ones(len(homes))
    while frame[treatment][times[units] > 0].nunique() < 2:
        for members in homes.groupby(homes).indices.values():
            draws = max(len(members) - 1, 1)
            times[members] = rng.multinomial(draws, np.full(len(members), 1 / len(members)))
            factors[members] = len(members) / draws
    if np.ptp(factors):
        frame = frame.assign(**{ROW_WEIGHT: weights_of(frame) * factors[units]})
    return frame.take(np.repeat(np.arange(len(frame)), times[units])).reset_index(drop=True)


def subset(frame: pd.DataFrame, share: float, rng: np.random.Generator) -> pd.DataFrame:
    units = codes_of(frame, UNIT)
    return frame[(rng.permutation(count := units.max() + 1) < round(share * count))[units]]


def shuffled(frame: pd.DataFrame, treatment: str, rng: np.random.Generator) -> np.ndarray:
    """A placebo. If whole clusters were treated, whole clusters get it."""
    values = frame[treatment].to_numpy()
    if UNIT in frame and is_nested(units := codes_of(frame, UNIT), values):
        return rng.permutation(values[np.unique(units, return_index=True)[1]])[units]
    return rng.permutation(values)
