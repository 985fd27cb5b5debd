"""Trees for what a regression leaves: steps, and products of three or more columns."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from adjplug.cores import threads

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
            seen, held_out = (
                whole.subset(np.flatnonzero(rows).tolist()).construct().set_init_score(start[rows])
                for rows in (folds != fold, folds == fold)
            )
            self.models.append(lightgbm.Booster(settings, seen).add_valid(held_out, "held out"))
        with threads(len(self.models), quieten) as each:
            self.trees = self._grow(np.bincount(folds, weights), each)

    def _grow(self, sizes: np.ndarray, each: Callable) -> int:
        losses = [sizes @ list(map(held_out_loss, self.models))]
        while len(losses) <= min(MOST_TREES, int(np.argmin(losses)) + PATIENCE):
            losses.append(sizes @ list(each(add_tree, self.models)))
        return int(np.argmin(losses)) if min(losses) < losses[0] * (1 - LEAST_GAIN_ROWS / sizes.sum()) else 0

    def __call__(self, inputs: np.ndarray) -> np.ndarray:
        """What to add to each row's score, from the trees that did not see it."""
        added = np.zeros(len(inputs))

        def predict(fold: int) -> None:
            rows = self.folds == fold
            added[rows] = self.models[fold].predict(
                inputs[rows], num_iteration=self.trees, raw_score=True, num_threads=1
            )

        if self.trees:
            with threads(len(self.models), quieten) as each:
                list(each(predict, range(len(self.models))))
        return added

    def of_fold(self, fold: int) -> Any:
        """One fold's trees alone, or None if trees gain nothing."""
        import lightgbm

        return lightgbm.Booster(model_str=self.models[fold].model_to_string(self.trees)) if self.trees else None


def held_out_loss(model: Any) -> float:
    return model.eval_valid()[0][2]


def add_tree(model: Any) -> float:
    model.update()
    return held_out_loss(model)


def quieten() -> None:
    """LightGBM keeps its verbosity by thread, and sets it only when it reads settings."""
    import lightgbm

    lightgbm.Dataset(np.zeros((1, 1)), params=SETTINGS).construct()
