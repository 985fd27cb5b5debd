"""A set's bias by witnesses, read as instruments (Hausman 1978).

This works on standard scores. A category of several unordered levels gets the scores that other columns predict best.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from adjplug.data import Column, Name, Sampling, Table, Terms
from adjplug.data.basis import product
from adjplug.data.labels import are_numbers
from adjplug.data.outcome import Outcome
from adjplug.data.regression import Design
from adjplug.effects.arms import Arms, Dose
from adjplug.effects.gaps import complete_rows
from adjplug.effects.reference import BOUND_ERRORS, Bias, Doubt, doubt, usual_tolerance
from adjplug.independence.robust import left_by, standardised

MOST_COMPARED_ROWS = 200_000
CHOICE_ALLOWANCE = 1.3  # a witness is found for agreeing with the set, so its error understates the doubt
MOST_CROSSED_MEMBERS = 12  # features
LEAST_PULL = 10.0  # the chi-square, past chance, with which instruments must predict the exposure


class Scale(NamedTuple):
    """From standard scores to the effect's own units."""

    unit: float = 1.0  # of the outcome's standard deviation, per the exposure's
    tolerance: float = usual_tolerance(1, None) / 2  # the usual one, in standard scores

    @classmethod
    def of(cls, table: Table) -> "Scale":
        """A contrast is from one arm to the other, or two standard deviations of a dose (Gelman 2008)."""
        (_, x_spread), (y, y_spread) = (
            moments(table.columns[name], table.sampling) for name in (table.exposure, table.outcome)
        )
        contrast = 1 if table.columns[table.exposure].size == 2 else 2 * x_spread
        tolerance = usual_tolerance(y_spread, y if table.columns[table.outcome].size == 2 else None) / contrast
        return cls(y_spread / x_spread, tolerance * x_spread / y_spread)


def amounts(column: Column) -> np.ndarray | None:
    """A column's numbers, or 0 and 1 for two levels. None for more levels that have no order."""
    if column.levels is None:
        return column.values.astype(float)
    if column.size == 2 or are_numbers(column.levels):
        return column.by_level(range(2) if column.size == 2 else column.levels)
    return None


def moments(column: Column, sampling: Sampling) -> tuple[float, float]:
    if (values := amounts(column)) is None:
        return 0.0, 1.0
    return centre_and_spread(values[column.known], sampling.take(column.known))


def centre_and_spread(values: np.ndarray, sampling: Sampling) -> tuple[float, float]:
    centre, size = sampling.mean(values), np.abs(values).max() or 1.0
    return centre, size * np.sqrt(sampling.mean(((values - centre) / size) ** 2)) or 1.0


def scores(column: Column, sampling: Sampling, predictors: np.ndarray) -> np.ndarray:
    if (values := amounts(column)) is not None:
        centre, spread = centre_and_spread(values, sampling)
        return (values - centre) / spread
    levels = standardised(column.responses(), sampling)
    explained = levels * sampling.weights @ standardised(predictors, sampling).T
    return np.linalg.svd(explained)[0][:, 0] @ levels


class Slope(NamedTuple):
    estimate: float
    influence: np.ndarray

    @classmethod
    def of(cls, design: Design, x: np.ndarray, y: np.ndarray, sampling: Sampling) -> "Slope":
        x, y = left_by(design, np.array([x, y]), sampling)
        weights = x / max(sampling.mean(x**2), 1e-12)
        estimate = sampling.mean(weights * y)
        return cls(estimate, weights * (y - estimate * x))


def bias_by_witnesses(
    table: Table, terms: Terms, chosen: Sequence[Name], witnesses: Sequence[Name], held: Sequence[Name]
) -> tuple[Bias, float] | None:
    """How far the set's slope is from that of the witnesses, which are instruments given `held`. None if too weak.

    With it comes what is at stake: half that slope, or the confounding that the set removes if that is larger.
    """
    names = list(dict.fromkeys([*chosen, *witnesses, *held]))
    rows = complete_rows(table, names, MOST_COMPARED_ROWS)
    sampling, terms = (
        rows.sampling,
        terms.over({name: rows.columns[name] for name in (rows.exposure, *names)}, rows.sampling),
    )
    given = Design.of(rows, terms.only(held))
    pulls = np.vstack([terms.bases[name](rows[name]) for name in witnesses], dtype=float)
    pulls = standardised(left_by(given, pulls, sampling), sampling)
    exposure = terms.bases[rows.exposure](rows[rows.exposure])
    if not len(pulls):
        return None
    x = scores(rows.columns[rows.exposure], sampling, pulls)
    y = scores(rows.columns[rows.outcome], sampling, np.vstack([exposure, given.dense[1:], pulls]))

    # What the witnesses predict of the exposure, less the part that chance would have them predict.
    surplus = left_by(given, x, sampling)
    first_stage = sampling.mean(pulls * surplus)
    chance = len(pulls) * max(sampling.mean(surplus**2) - first_stage @ first_stage, 1e-12) / rows.size
    if sampling.has_design:
        chance = max(chance, sampling.covariance(pulls * (surplus - first_stage @ pulls)).trace())
    pull = first_stage @ first_stage - chance
    if pull < LEAST_PULL * chance / np.sqrt(len(pulls)):
        return None

    # Without bias, the witnesses are unrelated to what the exposure and `held` leave of the outcome.
    # Those may interact. A few members are all crossed with the exposure, and of many only those seen to modify it.
    members = [name for name in chosen if name not in witnesses]
    few = len(exposure) * sum(terms.bases[name].line_width for name in members) <= MOST_CROSSED_MEMBERS
    crossed = dict.fromkeys([*terms.only(held).modifiers, *(members if few else ())])
    factor = exposure if few else x[None]
    modifiers = (product(factor, terms.bases[name](rows[name])[: terms.bases[name].line_width]) for name in crossed)
    left = left_by(given.plus(exposure, *modifiers), np.vstack([y, pulls]), sampling)
    residuals, pulls = left[0], left[1:]
    direction = first_stage @ pulls / pull
    own, wider = Slope.of(Design.of(rows, terms.only(chosen)), x, y, sampling), Slope.of(given, x, y, sampling)
    leak = sampling.mean(direction * residuals)
    influence = own.influence - wider.influence - (direction * residuals - leak)
    even = sampling.mean(direction**2) * sampling.mean(residuals**2) / rows.size
    variance = max(sampling.covariance(influence[None]).item(), even)
    error = np.sqrt(variance * discord(pulls, direction, residuals, sampling))
    if sampling.has_design:  # few units leave the error itself in doubt
        error *= stdtrit(sampling.freedom, 0.975) / BOUND_ERRORS
    stake = max(abs(own.estimate) / 2, abs(sampling.mean(x * y) - own.estimate))
    return Bias(float(own.estimate - wider.estimate - leak), float(error)), float(stake)


def discord(pulls: np.ndarray, direction: np.ndarray, residuals: np.ndarray, sampling: Sampling) -> float:
    """How many times more than chance the witnesses disagree among themselves (Sargan 1958), and at least 1."""
    others = standardised(np.vstack([direction, pulls]), sampling)[1:]
    sums = sampling.mean(others * residuals)
    variances = np.maximum(
        sampling.covariance(others * residuals).diagonal(), sampling.mean(residuals**2) / sampling.size()
    )
    return float(max(np.sum(sums**2 / np.maximum(variances, 1e-300)) / max(len(others), 1), 1))


class Witnessed(NamedTuple):
    """A set's bias in standard scores, and whether its witnesses are beyond doubt."""

    bias: Bias
    trusted: bool

    def doubt(self, rows: Table, outcome: Outcome, compared: Arms | Dose, shift_of: Callable = np.negative) -> Doubt:
        """For one contrast of one outcome, in their own units."""
        exposure, column, sampling = rows.columns[rows.exposure], rows.columns[rows.outcome], rows.sampling
        y, x = outcome.values(column), amounts(exposure)
        y_unit, signed = moments(Column(y, missing=column.missing), sampling)[1], x is not None
        if outcome.kind == "event":
            y_unit, signed = (
                y_unit * (1 if outcome.event == (column.levels or ())[-1] else -1),
                signed and column.size == 2,
            )
        if isinstance(compared, Dose):
            contrast = compared.step / moments(exposure, sampling)[1]
        elif x is None:  # as far apart as scores of variance one can put the two arms
            contrast = np.sqrt(sum(1 / sampling.mean(exposure.values == code) for code in compared))
        else:
            reference, arm = (x[exposure.values == code][0] for code in compared)
            contrast = (arm - reference) / moments(exposure, sampling)[1]
        bias = self.bias if signed else self.bias.unsigned()
        bias = bias if self.trusted else Bias(bias.estimate, bias.error * CHOICE_ALLOWANCE)
        return doubt(bias.times(y_unit * contrast), self.trusted, shift_of)
