"""Trees for what a regression leaves: steps, and products of three or more columns."""

from collections.abc import Sequence
from typing import Any

import numpy as np

MOST_TREES = 200
PATIENCE = 10  # trees without a gain on the held-out rows
LEAST_GAIN_ROWS = 3.0  # the trees must lower the held-out loss by that of this many rows, which chance seldom does
SETTINGS = {
    "learning_rate": 0.2,
    "num_leaves": 12,
    "max_bin": 63,
    "min_data_in_leaf": 1,  # a row may stand for many people, so leaves are limited by weight
    "min_data_in_bin": 1,
    "lambda_l2": 5.0,
    "feature_pre_filter": False,
    "deterministic": True,
    "force_col_wise": True,
    "num_threads": 1,
    "verbose": -1,
}


class Boosted:
    """A model per fold, each grown from that fold's regression. All stop together, when held-out rows gain no more."""

    def __init__(
        self,
        inputs: np.ndarray,
        categories: Sequence[int],
        response: np.ndarray,
        weights: np.ndarray,
        folds: np.ndarray,
        starts: np.ndarray,
        logistic: bool,
    ) -> None:
        """`starts` holds, for each fold, the scores of every row by the regression that left the fold out."""
        import lightgbm

        settings = SETTINGS | {
            "objective": "binary" if logistic else "l2",
            "min_sum_hessian_in_leaf": 2 if logistic else 20,
        }
        whole = lightgbm.Dataset(
            inputs, response, weight=weights, categorical_feature=list(categories), params=settings
        )
        self.folds, self.models = folds, []
        for fold, start in enumerate(starts):
            seen, held_out = (np.flatnonzero(rows).tolist() for rows in (folds != fold, folds == fold))
            parts: list[Any] = [whole.subset(rows).construct().set_init_score(start[rows]) for rows in (seen, held_out)]
            self.models.append(lightgbm.Booster(settings, parts[0]).add_valid(parts[1], "held out"))
        self.trees = self._grow(np.bincount(folds, weights))

    def _grow(self, sizes: np.ndarray) -> int:
        losses = [self._loss(sizes)]
        while len(losses) <= min(MOST_TREES, int(np.argmin(losses)) + PATIENCE):
            for model in self.models:
                model.update()
            losses.append(self._loss(sizes))
        return int(np.argmin(losses)) if min(losses) < losses[0] * (1 - LEAST_GAIN_ROWS / sizes.sum()) else 0

    def _loss(self, sizes: np.ndarray) -> float:
        return float(sizes @ [model.eval_valid()[0][2] for model in self.models])

    def __call__(self, inputs: np.ndarray) -> np.ndarray:
        """What to add to each row's score, from the trees that did not see it."""
        added = np.zeros(len(inputs))
        for fold, model in enumerate(self.models if self.trees else ()):
            rows = self.folds == fold
            added[rows] = model.predict(inputs[rows], num_iteration=self.trees, raw_score=True, num_threads=1)
        return added
