"""FAS's interval as a hidden bias grows: python -m benchmarks.fas_sweep [SEED] [STUDIES]

The bias of the difference is set in standard errors of the trial. Widths and errors are ratios to the trial's own.
"""

import sys
from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.optimize import brentq
from scipy.special import expit

import adjplug
from benchmarks.report import Row, print_tables

BIASES = (0, 1, 2, 2.5, 3, 4, 6)
OUTCOMES = {"common": (-1.0, 20_000, 400), "rare": (-4.6, 200_000, 4_000)}  # log odds, rows, participants in an arm
CELLS = pd.MultiIndex.from_product([range(2), range(3), range(2), range(2)], names=["frail", "age", "x", "y"])


def world(base: float, strength: float) -> tuple[np.ndarray, np.ndarray, float]:
    """The joint table of frailty, age, exposure and outcome; each arm's true risk; and the bias that age leaves."""
    frail, age, x = np.ix_([-0.5, 0.5], [-1, 0, 1], [0, 1])
    treated = expit(0.6 * age + 2.5 * frail)
    risk, people = expit(base + 0.5 * age + strength * frail - 0.3 * x), np.where(x, treated, 1 - treated) / 6
    truth, adjusted = risk.mean((0, 1)), ((people * risk).sum(0) / people.sum(0)).mean(0)
    return people[..., None] * np.stack([1 - risk, risk], -1), truth, float(np.diff(adjusted - truth)[0])


def noise(risks: np.ndarray, per_arm: int) -> float:
    return float(np.sqrt(risks @ (1 - risks) / per_arm))


def study(rng: np.random.Generator, outcome: str, bias: float) -> dict[str, float]:
    base, rows, per_arm = OUTCOMES[outcome]

    def excess(strength: float) -> float:
        _, risks, left = world(base, strength)
        return left / noise(risks, per_arm) - bias

    joint, risks, _ = world(base, brentq(excess, -1, 4))
    cells = CELLS.to_frame(index=False).assign(n=rng.multinomial(rows, joint.ravel())).drop(columns="frail")
    events = rng.binomial(per_arm, risks)
    trial = adjplug.Trial({arm: {0: per_arm - count, 1: count} for arm, count in enumerate(events.tolist())})
    fit = adjplug.fas(cells, "x", "y", trial, pretreatment=["age"], weights="n")
    difference, ratio = (fit.contrast(measure).iloc[-1] for measure in ("difference", "ratio"))
    truth, error = risks[1] - risks[0], noise(risks, per_arm)
    return {
        "covers": difference.lower <= truth <= difference.upper,
        "ratio covers": ratio.lower <= risks[1] / risks[0] <= ratio.upper,
        "width": (difference.upper - difference.lower) / (2 * 1.96 * error),
        "square": ((difference.estimate - truth) / error) ** 2,
        "set": fit.adjustment_set is not None,
        "supported": fit.verdict == "supported",
    }


def sweep(seed: int, count: int) -> Iterator[Row]:
    for i, outcome in enumerate(OUTCOMES):
        for j, bias in enumerate(BIASES):
            rng = np.random.default_rng([seed, i, j])
            mean = pd.DataFrame(study(rng, outcome, bias) for _ in range(count)).mean()
            yield {
                "Outcome": outcome,
                "Bias": f"{bias:g}",
                "Difference covered": f"{mean['covers']:.1%}",
                "Ratio covered": f"{mean['ratio covers']:.1%}",
                "Width": f"{mean['width']:.2f}",
                "Error": f"{np.sqrt(mean['square']):.2f}",
                "Gives a set": f"{mean['set']:.0%}",
                "Supported": f"{mean['supported']:.0%}",
            }


if __name__ == "__main__":
    given = list(map(int, sys.argv[1:]))
    print_tables(sweep(*given, *(0, 1_000)[len(given) :]))
