"""The default models of the exposure and the outcome. Each row is predicted by a fit that did not see it.

A regression on the terms that the search found comes first, and trees then take up what it leaves.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np
from scipy.special import expit, logit

from adjplug.data import Table, Terms
from adjplug.data.basis import product
from adjplug.data.labels import are_numbers
from adjplug.data.regression import FEW_LEVELS, Design, link, regress, whitened, without_rows
from adjplug.effects.boosting import Boosted
from adjplug.effects.fitted import Fitted
from adjplug.effects.folds import FOLDS
from adjplug.progress import tick

# The precision of the prior on a standardised slope, and on a level's effect. An outcome's model is all but
# free: were both models shrunk, many faint confounders would each keep a part of their bias.
EXPOSURE_PRIOR = (4.0, 2.0)
OUTCOME_PRIOR = (0.01, 0.01)
EVENT_PRIOR = (0.5, 0.5)  # on log odds, which a level without events would otherwise send to infinity
UNBOUNDED = ((-np.inf, np.inf),) * FOLDS


class DefaultModels:
    def __init__(self, rows: Table, terms: Terms, folds: np.ndarray) -> None:
        self.folds, self.weights = folds, rows.sampling.weights
        self.design = Design.of(rows, terms)
        # Two folds' models, in the order of fitting. They are kept only if the rows are a sample of others.
        self.fitted: tuple[list[Fitted], list[Fitted]] = ([], [])
        self._keeps = bool(rows.sampling.drawn_from)
        self.modifiers = np.vstack([np.ones(rows.length), *self._lines(rows, terms)])
        columns = [rows.columns[name] for name in terms.bases if rows.columns[name].size <= FEW_LEVELS]
        self.inputs = np.array([column.values / column.unit for column in columns]).reshape(-1, rows.length)
        self.categories = [at for at, one in enumerate(columns) if one.size > 2 and not are_numbers(one.levels or ())]

    @staticmethod
    def _lines(rows: Table, terms: Terms) -> list[np.ndarray]:
        bases = whitened(rows, terms.only(terms.modifiers)).bases
        return [basis(rows[name])[: basis.line_width] for name, basis in bases.items()]

    def chance(self, in_arm: np.ndarray) -> np.ndarray:
        """The probability of an arm, given the set."""
        slopes = self._regressions(self.design, in_arm, EXPOSURE_PRIOR, logistic=True)
        scores = self._boosted(self.design, slopes, in_arm, logistic=True)
        return expit(self._tempered(scores, in_arm, logistic=True))

    def mean(self, values: np.ndarray) -> np.ndarray:
        """The mean of standardised values, given the set."""
        slopes = self._regressions(self.design, values, OUTCOME_PRIOR, logistic=False)
        return self._tempered(self._boosted(self.design, slopes, values, logistic=False), values, logistic=False)

    def outcomes(self, y: np.ndarray, arms: np.ndarray, wanted: Sequence[int], is_event: bool) -> np.ndarray:
        """Each row's mean outcome under each wanted arm. `arms` holds each row's own, numbered from 0."""
        # A level with few rows has no finite log odds, but it has an unbiased mean.
        logistic = is_event and self.design.sparse is None

        def of_arms(arms: np.ndarray, count: int = arms.max()) -> np.ndarray:
            return product(indicators(arms, count), self.modifiers)

        design, inputs = self.design.plus(of_arms(arms)), np.vstack([self.inputs, arms])
        slopes = self._regressions(design, y, EVENT_PRIOR if logistic else OUTCOME_PRIOR, logistic)
        trees = self._trees(inputs, y, design.scores(slopes), logistic)
        self._keep(slopes, logistic, trees)
        means = []
        for arm in wanted:  # in place, since a copy of a long table costs more than its scores
            design.dense[len(self.design.dense) :], inputs[-1] = of_arms(np.full_like(arms, arm)), arm
            means.append(link(self._own(design.scores(slopes)) + trees(inputs.T), logistic)[0])
        return np.array(means)

    def slopes(self, y: np.ndarray, surplus: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each row's mean outcome, and its slope in the `surplus` of the row's dose over that expected."""
        design = self.design.plus(surplus * self.modifiers)
        slopes = self._regressions(design, y, OUTCOME_PRIOR, logistic=False)
        of_surplus = slopes[:, len(self.design.dense) : len(design.dense)]
        return self._boosted(design, slopes, y, logistic=False), self._own(of_surplus @ self.modifiers)

    def _regressions(self, design: Design, response: np.ndarray, prior: tuple, logistic: bool) -> np.ndarray:
        """A row of slopes per fold, fitted without it."""
        precision, ends = design.prior(*prior), np.searchsorted(self.folds, np.arange(FOLDS + 1))
        whole = regress(design, response, self.weights, precision, logistic)
        tick(1)
        return np.array([without_rows(design, whole, precision, slice(*rows)) for rows in pairwise(ends)])

    def _boosted(self, design: Design, slopes: np.ndarray, response: np.ndarray, logistic: bool) -> np.ndarray:
        starts = design.scores(slopes)
        bounds = list(UNBOUNDED)
        for fold, scores in enumerate(starts if logistic else ()):
            # A lone far-out row would get a chance near zero, and so outweigh all the others.
            bounds[fold] = scores[self.folds != fold].min(), scores[self.folds != fold].max()
            scores.clip(*bounds[fold], out=scores)
        trees = self._trees(self.inputs, response, starts, logistic) if len(self.inputs) else None
        self._keep(slopes, logistic, trees, bounds)
        return self._own(starts) + trees(self.inputs.T) if trees else self._own(starts)

    def _keep(self, slopes: np.ndarray, logistic: bool, trees: Boosted | None, bounds: Sequence = UNBOUNDED) -> None:
        for fold, kept in enumerate(self.fitted if self._keeps else ()):
            kept.append(Fitted(slopes[fold], logistic, trees and trees.of_fold(fold), bounds[fold]))

    def _trees(self, inputs: np.ndarray, response: np.ndarray, starts: np.ndarray, logistic: bool) -> Boosted:
        return Boosted(inputs.T, self.categories, response, self.weights, self.folds, starts, logistic)

    def _own(self, by_fold: np.ndarray) -> np.ndarray:
        return by_fold[self.folds, np.arange(len(self.folds))]

    def _tempered(self, scores: np.ndarray, response: np.ndarray, logistic: bool) -> np.ndarray:
        """The scores, drawn towards their mean as far as held-out rows show them to be overfitted."""
        centred = scores - (centre := np.average(scores, weights=self.weights))
        design = Design(np.vstack([np.ones(len(scores)), centred]))
        level, slope = regress(design, response, self.weights, design.prior(1e-6), logistic).slopes
        if slope >= 1:
            return scores
        if slope <= 0:
            overall = np.average(response, weights=self.weights)
            level, slope = logit(overall) if logistic else overall, 0.0
        for kept in self.fitted if self._keeps else ():
            kept[-1] = replace(kept[-1], line=(level - slope * centre, slope))
        return level + slope * centred


def indicators(arms: np.ndarray, count: int) -> np.ndarray:
    return arms == np.arange(1, count + 1)[:, None]


class NoCovariates(DefaultModels):
    """Weighted means, which need no folds. They give a survey's own estimate and standard error."""

    def chance(self, in_arm: np.ndarray) -> np.ndarray:
        return self.mean(in_arm)

    def mean(self, values: np.ndarray) -> np.ndarray:
        return np.full(len(values), np.average(values, weights=self.weights))

    def outcomes(self, y: np.ndarray, arms: np.ndarray, wanted: Sequence[int], is_event: bool) -> np.ndarray:
        return np.array([self.mean(y * (arms == arm)) / self.mean(arms == arm) for arm in wanted])

    def slopes(self, y: np.ndarray, surplus: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        slopes = self.mean(surplus * y) / self.mean(surplus**2)
        return self.mean(y) + slopes * surplus, slopes
