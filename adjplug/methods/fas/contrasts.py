"""Effects: one arm against another."""

from collections.abc import Hashable, Sequence
from numbers import Real

import numpy as np

from adjplug.errors import DataError
from adjplug.methods.fas.labels import loosely, match, show

MEASURES = {
    "difference": lambda arm, reference: arm - reference,
    "ratio": lambda arm, reference: arm / reference,
    "odds_ratio": lambda arm, reference: arm * (1 - reference) / (reference * (1 - arm)),
}
SPELLINGS = {"risk_difference": "difference", "mean_difference": "difference", "risk_ratio": "ratio"}
BASELINE_WORDS = ("placebo", "control", "usual care", "untreated", "unexposed", "none", "no")


def effects(measure: str, outcomes: np.ndarray, reference: int, continuous: bool) -> np.ndarray:
    """Every arm against the reference. The last two axes are arm and level."""
    name = SPELLINGS.get(measure.replace(" ", "_"), measure.replace(" ", "_"))
    if name not in MEASURES or (continuous and name == "odds_ratio"):
        known = [one for one in MEASURES if not (continuous and one == "odds_ratio")]
        raise DataError(f"The measure {measure!r} does not apply to this outcome. Use one of {show(known)}.")
    with np.errstate(divide="ignore", invalid="ignore"):
        return MEASURES[name](outcomes, outcomes[..., [reference], :])


def baseline(labels: Sequence[Hashable]) -> int:
    """The label that others are usually compared with: a placebo or the like, else the lowest, else the first."""
    loose: list = [loosely(label) for label in labels]
    if all(isinstance(label, Real) for label in loose):
        return loose.index(min(loose))
    return next((loose.index(word) for word in BASELINE_WORDS if word in loose), 0)


def reference_arm(arms: Sequence[Hashable], reference: Hashable) -> int:
    found = baseline(arms) if reference is None else match([reference], arms, "the trial's arms")[0]
    if found is None:
        raise DataError(f"The reference {reference!r} is not an arm. Use one of {show(arms)}.")
    return found


def bounds(draws: np.ndarray, level: float) -> np.ndarray:
    if not 0 < level < 1:
        raise DataError(f"The level is {level!r}. Give a probability between 0 and 1, such as 0.95.")
    return np.quantile(draws, [(1 - level) / 2, (1 + level) / 2], axis=0)
