"""One set held against the trials: its measured bias, and what that implies for other estimates made with it."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from adjplug.data import Column, Table
from adjplug.data.labels import baseline, match
from adjplug.data.outcome import Outcome
from adjplug.effects.arms import Arms, Dose
from adjplug.effects.instruments import moments
from adjplug.effects.reference import BOUND_ERRORS, Bias, Doubt, doubt


@dataclass(frozen=True, eq=False)
class Benchmark:
    """For people like the participants. Arrays end in (arm, level)."""

    arms: tuple[Hashable, ...]
    levels: tuple[Hashable, ...] | None
    own: np.ndarray  # the set's estimate
    reference: np.ndarray  # draws of the same by the trials, which take from the rows only the outcome's level
    spread: float  # the outcome's standard deviation; of the level with most, if it has levels

    def bias(self, contrast: np.ndarray, link: Callable = np.positive) -> Bias:
        """`contrast` weighs each arm and level."""
        own, reference = (np.tensordot(link(one), contrast, 2) for one in (self.own, self.reference))
        low, middle, high = np.quantile(reference, [0.025, 0.5, 0.975])
        return Bias(float(own - middle), float(high - low) / 2 / BOUND_ERRORS)

    @property
    def contrasts(self) -> np.ndarray:
        """Each arm against the control, or a lone arm itself, at each level that tells something new."""
        arms, levels, control = np.eye(len(self.arms)), np.eye(self.own.shape[1]), baseline(self.arms) or 0
        if len(arms) > 1:
            arms = np.delete(arms - arms[control], control, 0)
        if len(levels) == 2:
            levels = np.delete(levels, baseline(self.levels or ()) or 0, 0)
        return np.einsum("ia,jl->ijal", arms, levels).reshape(-1, *self.own.shape)

    def biases(self, link: Callable = np.positive) -> list[Bias]:
        return [self.bias(contrast, link) for contrast in self.contrasts]

    @property
    def worst(self) -> Bias:
        return max(self.biases(), key=lambda one: one.bound)

    @property
    def risk(self) -> float | None:
        """Of an event or its absence, in the arm where that is rarest."""
        return float(self.own.min()) if len(self.levels or ()) == 2 else None


def level_values(outcome: Outcome, levels: Sequence[Hashable] | None) -> np.ndarray:
    """What each of the outcome's levels adds to the number that an effect is about."""
    return np.ones(1) if levels is None else outcome.values(Column(np.arange(len(levels)), tuple(levels)))


class Carried(NamedTuple):
    """A benchmark, applied to an estimate from other rows or of another outcome.

    A bias keeps its size as an odds ratio between two risks, and otherwise in standard deviations. It keeps its
    direction only for the outcome and the arms that the trials had.
    """

    benchmark: Benchmark
    same_outcome: bool = True

    def doubt(self, rows: Table, outcome: Outcome, compared: Arms | Dose, shift_of: Callable = np.negative) -> Doubt:
        measured, column = self.benchmark, rows.columns[outcome.name]
        mean, spread = moments(Column(outcome.values(column), missing=column.missing), rows.sampling)
        labels = rows.columns[rows.exposure].levels or ()
        places = [None] if isinstance(compared, Dose) else match([labels[code] for code in compared], measured.arms, "")
        if signed := self.same_outcome and None not in places:
            arms = np.eye(len(measured.arms))
            bias = measured.bias(np.outer(arms[places[1]] - arms[places[0]], level_values(outcome, measured.levels)))
        else:
            bias = measured.worst
        if isinstance(compared, Dose):
            bias = bias.times(compared.step / np.diff(np.sort(np.array(measured.arms, float))).min(initial=np.inf))
        if outcome.kind == "event" and measured.risk is not None:
            bias = bias.times(mean * (1 - mean) / measured.own.mean(0).prod())
        elif not self.same_outcome:
            bias = bias.times(spread / measured.spread)
        if signed:
            return doubt(bias, True, shift_of)
        either = [doubt(bias.times(sign), False, shift_of) for sign in (-1, 1)]
        return Doubt(
            np.concatenate([one.shifts for one in either]),
            np.concatenate([one.shares for one in either]) / 2,
            0.0,
            True,
        )
