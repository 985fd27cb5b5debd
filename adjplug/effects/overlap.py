"""For whom an arm has no rows, so that an estimate there could only be extrapolated."""

from collections.abc import Hashable, Iterator, Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np

from adjplug.data import Covariances, Name, Sampling, Table, listing
from adjplug.data.relations import determined
from adjplug.effects.measures import in_figures
from adjplug.effects.summaries.privacy import nameable

MOST_UNMATCHED = 0.1  # of a target; a larger part would rest on the model alone
CHANCE_ROWS = 5  # chance alone seldom leaves more of a population beyond an arm's edge than this many of its rows hold
DECILES = np.arange(1, 10) / 10


class Unmatched(NamedTuple):
    rows: np.ndarray
    share: float  # of the target; zero if chance could leave so many
    too_many: bool  # even for the thin tails of a small study


class EmptyStratum(NamedTuple):
    stratum: dict[Name, Hashable]  # column -> level, or a range written as "< 3.5"
    arm: Hashable
    share: float  # of the observational population


def fixes_exposure(covariances: Covariances, x: int, chosen: Sequence[int]) -> bool:
    """Whether no rows that are alike in the set differ in the exposure."""
    return x in determined(covariances, [x, *chosen])


def beyond(scores: np.ndarray, in_arm: np.ndarray, target: np.ndarray, sampling: Sampling) -> Unmatched:
    """The rows that score higher than all but one person of the arm. `target` weights the rows."""
    worth = (
        sampling.effective_size(in_arm.astype(float)) / sampling.size() if sampling.has_design else 1.0
    )  # of a person
    own = np.flatnonzero(in_arm)
    own = own[np.argsort(-scores[own])]
    edge = scores[own[np.searchsorted(np.cumsum(sampling.counts[own]), 1 + 1 / worth).clip(max=len(own) - 1)]]
    rows = (scores > edge) & (target > 0)
    share = sampling.mean(target * rows) / sampling.mean(target)
    by_chance = CHANCE_ROWS / (sampling.size(in_arm > 0) * worth)
    return Unmatched(rows, float(share) if share > by_chance else 0.0, share > MOST_UNMATCHED + 3 * by_chance)


def describe(table: Table, names: Sequence[Name], rows: np.ndarray, among: np.ndarray) -> str:
    """The one or two conditions on these columns that best pick out the rows, such as "age above 80"."""
    weights, met, fit = table.sampling.weights * among, np.ones(table.length, bool), 0.0
    words: list[str] = []

    def likeness(mask: np.ndarray) -> float:  # Dice's coefficient
        return float(2 * weights @ (mask & rows) / (weights @ mask + weights @ rows))

    for _ in range(2):
        options = ((likeness(met & mask), text, mask) for name in names for text, mask in conditions(table, name, rows))
        best, text, mask = max(options, key=lambda option: option[0], default=(0.0, "", met))
        if best > fit + 0.02:
            words, met, fit = [*words, text], met & mask, best
    return " and ".join(words) or "unusual values"


def conditions(table: Table, name: Name, rows: np.ndarray) -> Iterator[tuple[str, np.ndarray]]:
    column, weights = table.columns[name], table.sampling.weights
    values = column.values
    if column.levels is not None:
        inside, everyone = (np.bincount(values + 1, one, column.size + 1)[1:] for one in (weights * rows, weights))
        if (mostly := inside > everyone / 2).any():
            named = nameable(table, name, np.bincount(values + 1, table.sampling.counts, column.size + 1)[1:])
            if named[mostly].all():
                levels = listing(compress(column.levels, mostly), 5)
                yield f"{name} equal to {'one of ' if mostly.sum() > 1 else ''}{levels}", mostly[values]
            else:  # these words may be published
                yield f"{name} in {mostly.sum():,} of its {column.size:,} levels", mostly[values]
        return
    for cut in table.sampling.quantiles(values, DECILES):
        below = values <= cut
        edge = in_figures(cut)
        share = table.sampling.mean(below)  # a date's number of days would tell a reader nothing
        yield f"{name} in its lowest {share:.0%}" if column.converted else f"{name} up to {edge}", below
        yield f"{name} in its highest {1 - share:.0%}" if column.converted else f"{name} above {edge}", ~below
