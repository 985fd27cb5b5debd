"""What witnesses say about a set's bias, reading them as instruments in a linear model.

An exposure or outcome of several levels is reduced to the one scoring of them that the other columns predict best.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from adjplug.data.covariances import Covariances
from adjplug.data.whitening import NEGLIGIBLE, given_first, whitener

LEAST_SCALE = 0.5  # an outcome that is easy to predict must not make a feeble witness look strong
STRONG = 6.0
AGREEMENT = 3.0  # standard errors


class Leak(NamedTuple):
    """An estimate of a set's bias, in standard deviations of the outcome for one of the exposure."""

    z: float  # the size of the estimate, in standard errors
    error: float


class InstrumentModel:
    """The exposure regressed on the set and the witnesses, and the outcome on all of those."""

    def __init__(
        self, covariances: Covariances, x: int, y: int, chosen: Sequence[int], witnesses: Sequence[int]
    ) -> None:
        encoding = covariances.encoding
        chosen = encoding.with_products(chosen)
        block = covariances.among([*chosen, *witnesses, x, y])
        self.rows, self.count = covariances.size, len(witnesses)
        self.held = held = encoding.width(chosen)
        self.owners = encoding.owners[encoding.features(chosen)]
        both = held + encoding.width(witnesses)
        inputs = both + encoding.widths[x]
        scoring = np.eye(len(block), both + 2)
        scoring[both:, both:] = 0
        scoring[both:inputs, both] = best_scoring(given_first(block[:inputs, :inputs], held), both - held)
        scoring[inputs:, both + 1] = best_scoring(block, inputs)
        self.block = scoring.T @ block @ scoring

    def leak(self) -> Leak:
        """Hausman's comparison of the set's estimate with the witnesses' own."""
        block = given_first(self.block, self.held)
        with_x, with_y = block[-2:, :-2] @ whitener(block[:-2, :-2])
        fitted, slope = with_x @ with_x, block[-2, -1] / block[-2, -2]
        x_noise, y_noise = block[-2, -2] - fitted, block[-1, -1] - slope * block[-2, -1]
        if min(fitted, x_noise, y_noise) < NEGLIGIBLE:
            return Leak(0.0, np.inf)
        leak = abs(with_x @ with_y - slope * fitted) / np.sqrt(y_noise * fitted * x_noise / block[-2, -2] / self.rows)
        pull = np.sqrt(max(self.rows * fitted / x_noise - len(with_x), 1))
        return Leak(float(leak), float(max(np.sqrt(y_noise / block[-2, -2]), LEAST_SCALE) / pull))

    def slope_error(self) -> float:
        """The standard error of the exposure's slope given the set and the witnesses, if that slope is zero."""
        x_noise, y_noise = np.maximum(given_first(self.block, len(self.block) - 2).diagonal(), NEGLIGIBLE)
        return float(max(np.sqrt(y_noise / x_noise), LEAST_SCALE) / np.sqrt(self.rows))

    def amplification(self) -> float:
        """By what factor adjusting for the witnesses too would multiply any bias."""
        given_set, given_both = (given_first(self.block, count)[-2, -2] for count in (self.held, len(self.block) - 2))
        return float(given_set / max(given_both, NEGLIGIBLE))

    def is_outvoted(self) -> bool:
        """Whether members of the set, read as instruments, agree on another effect more than the witnesses do on this.

        Then either they agree by coincidence, or the witnesses' paths to the outcome cancel by coincidence. The reading
        with fewer coincidences wins, and on a tie the one with the smaller effect.
        """
        precision = np.linalg.inv(self.block + NEGLIGIBLE * np.eye(len(self.block)))
        y_noise = 1 / precision[-1, -1]
        on_y = -precision[-1, :-1] * y_noise
        precision = precision[:-1, :-1] - np.outer(on_y, on_y) / y_noise
        x_noise = 1 / precision[-1, -1]
        on_x = -precision[-1, : self.held] * x_noise
        spread = precision.diagonal()[: self.held] / self.rows
        voters = (on_x**2 > STRONG**2 * x_noise * spread) & (on_y[: self.held] ** 2 > AGREEMENT**2 * y_noise * spread)
        shifts = on_y[: self.held][voters] / on_x[voters]
        errors = (y_noise + shifts**2 * x_noise) * spread[voters] / on_x[voters] ** 2
        for shift, error in zip(shifts, errors, strict=True):
            agreeing = (shifts - shift) ** 2 < AGREEMENT**2 * (errors + error)
            coincidences = len(set(self.owners[voters][agreeing].tolist())) - 1
            if coincidences + (abs(on_y[-1] + shift) < abs(on_y[-1])) > self.count:
                return True
        return False


def best_scoring(block: np.ndarray, count: int) -> np.ndarray:
    """The mix of the other features that the first `count` predict best."""
    if len(block) == count + 1:
        return np.ones(1)
    scale = whitener(block[count:, count:])
    explained = scale.T @ block[count:, :count] @ whitener(block[:count, :count])
    return scale @ np.linalg.eigh(explained @ explained.T)[1][:, -1]
