"""A witness whose own paths to the outcome cancel passes every test. Only other instruments give it away.

They then look like confounders of the set that all bias the effect by just the same amount.
"""

from collections.abc import Sequence

import numpy as np

from adjplug.data import Covariances
from adjplug.data.whitening import NEGLIGIBLE

VOTING_STRENGTH = 6.0
SAME_VOTE = 3.0  # standard errors


def is_outvoted(covariances: Covariances, x: int, y: int, chosen: Sequence[int], witnesses: Sequence[int]) -> bool:
    """Whether members of the set, read as instruments, agree on another effect more than the witnesses do on this.

    Either they agree by coincidence, or the witnesses' paths cancel by coincidence. The reading with fewer
    coincidences wins, and on a tie the one with the smaller effect.
    """
    encoding = covariances.encoding
    if encoding.width([x, y]) > 2:
        return False
    block, held = covariances.among([*chosen, *witnesses, x, y]), encoding.width(chosen)
    with_y, with_x = (np.linalg.inv(part + NEGLIGIBLE * np.eye(len(part))) for part in (block, block[:-1, :-1]))
    y_noise, x_noise = 1 / with_y[-1, -1], 1 / with_x[-1, -1]
    effect, on_y, on_x = -with_y[-1, -2] * y_noise, -with_y[-1, :held] * y_noise, -with_x[-1, :held] * x_noise
    spread = (with_x.diagonal()[:held] - on_x**2 / x_noise) / covariances.effective_size
    voters = (on_x**2 > VOTING_STRENGTH**2 * x_noise * spread) & (on_y**2 > SAME_VOTE**2 * y_noise * spread)
    shifts, owners = on_y[voters] / on_x[voters], encoding.owners[encoding.features(chosen)][voters]
    variances = (y_noise + shifts**2 * x_noise) * spread[voters] / on_x[voters] ** 2
    agreeing = np.subtract.outer(shifts, shifts) ** 2 < SAME_VOTE**2 * np.add.outer(variances, variances)
    return any(
        len(set(owners[allies])) - 1 + (abs(effect + shift) < abs(effect)) > len(witnesses)
        for shift, allies in zip(shifts, agreeing, strict=True)
    )
