"""The user's own scikit-learn learners in place of the default models."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from adjplug.data import Table, Terms
from adjplug.effects.folds import FOLDS
from adjplug.effects.models import DefaultModels
from adjplug.errors import DataError
from adjplug.progress import tick
from adjplug.seeding import global_seed

MOST_REPEATED_ROWS = 20_000_000


class UsersModels(DefaultModels):
    """A learner sees the standardised features of the set's terms. The default model stands in for a missing one."""

    def __init__(self, rows: Table, terms: Terms, folds: np.ndarray, outcome_model: Any, exposure_model: Any) -> None:
        super().__init__(rows, terms, folds)
        for option, learner in [("outcome_model", outcome_model), ("exposure_model", exposure_model)]:
            if learner is not None and (isinstance(learner, type) or not hasattr(learner, "fit")):
                raise DataError(f"{option} must be a scikit-learn estimator, such as Ridge(), not {learner!r}.")
        if rows.size > MOST_REPEATED_ROWS:
            raise DataError(f"A learner needs a row per person, up to {MOST_REPEATED_ROWS:,}. Use the default models.")
        self.outcome_model, self.exposure_model, self.counts = outcome_model, exposure_model, rows.sampling.counts
        wide = [] if self.design.sparse is None else [self.design.sparse.toarray()]
        self.features = np.vstack([self.design.dense[1:] if len(self.design) > 1 else self.design.dense, *wide]).T

    def chance(self, in_arm: np.ndarray) -> np.ndarray:
        return super().chance(in_arm) if self.exposure_model is None else self._predict(self.exposure_model, in_arm)

    def mean(self, values: np.ndarray) -> np.ndarray:
        return super().mean(values) if self.exposure_model is None else self._predict(self.exposure_model, values)

    def outcomes(self, y: np.ndarray, arms: np.ndarray, wanted: Sequence[int], is_event: bool) -> np.ndarray:
        if self.outcome_model is None:
            return super().outcomes(y, arms, wanted, is_event)
        return np.array([self._predict(self.outcome_model, y, among=arms == arm) for arm in wanted])

    def slopes(self, y: np.ndarray, surplus: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        if self.outcome_model is None:
            return super().slopes(y, surplus)
        means = self._predict(self.outcome_model, y)
        slope = (self.weights * surplus) @ (y - means) / ((self.weights * surplus) @ surplus)
        return means + slope * surplus, np.full(len(y), slope)

    def _predict(self, learner: Any, response: np.ndarray, among: np.ndarray | bool = True) -> np.ndarray:
        from sklearn.base import clone

        classifies = hasattr(learner, "predict_proba")
        if classifies and not np.isin(response, [0, 1]).all():
            raise DataError(f"{learner!r} is a classifier, and what it must predict is an amount. Pass a regressor.")
        predictions, per_person = np.empty(len(response)), self.weights / self.counts
        for fold in range(FOLDS):
            held_out = self.folds == fold
            people = np.repeat(np.arange(len(response)), (self.counts * (among & ~held_out)).astype(int))
            if np.ptp(response[people]) == 0:  # a classifier refuses a single class
                predictions[held_out] = response[people[0]]
                continue
            weighted = {} if np.allclose(per_person, 1) else {"sample_weight": per_person[people]}
            with global_seed(0):  # a learner without a random_state draws from there
                model = clone(learner).fit(self.features[people], response[people], **weighted)
            features = self.features[held_out]
            predictions[held_out] = model.predict_proba(features)[:, 1] if classifies else model.predict(features)
            tick(1)
        return predictions
