"""Markov boundaries, by growing and shrinking."""

from collections.abc import Sequence

import numpy as np

from adjplug.independence.base import Test

FIRST_BATCH = 4


def boundary(
    test: Test, target: int, pool: Sequence[int], given: Sequence[int], alpha: float, start: Sequence[int] = ()
) -> list[int]:
    """The fewest columns of `pool`, `start` among them, that with `given` screen the target from the rest of it."""
    added = [column for column in pool if column in test.factors and column not in (target, *given, *start)]
    while True:
        held = {target, *given, *start, *added}
        rest = [column for column in pool if column not in held]
        p, strength = test(rest, target, [*given, *start, *added])
        # Among many columns, those that pass by chance must not pile up round after round.
        dependent = np.flatnonzero(p < alpha * min(1, 20 / max(len(rest), 1)))
        if not len(dependent):
            break
        strongest = dependent[np.argsort(-strength[dependent], kind="stable")]
        added += [rest[i] for i in strongest[: max(FIRST_BATCH, len(added))]]
    while added:
        p = np.nan_to_num(test.each_given_rest(added, target, [*given, *start]).p)
        if p.max() < alpha:
            break
        del added[p.argmax()]  # one at a time: of two near copies, either makes the other look idle
    return sorted([*start, *added])
