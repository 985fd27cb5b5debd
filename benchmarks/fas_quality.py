"""FAS at default settings against known truth: python -m benchmarks.fas_quality {tables,regressions} [SEED]

Errors are mean absolute errors in the estimate, as a ratio to the trial's own. No estimate counts as the trial's.
"""

import sys
import warnings
from collections.abc import Iterator

import numpy as np

import adjplug
from benchmarks.fas_baseline import Draws
from benchmarks.fas_worlds import RegressionStudy, TrialStudy, regression_study, trial_study
from benchmarks.report import Row, print_tables

HARMFUL_BIAS = 0.05
FAMILIES: dict[str, dict] = {
    "mixed covariates": {},
    "continuous outcome": {"continuous_outcome": True},
    "curves and products": {"continuous_outcome": True, "curved": True},
    "a hidden confounder": {"hidden": True},
    "reported selection": {"selected": True},
    "ten binary confounders": {"confounders": 10, "later": 0, "discrete": 1},
    "600 rows": {"rows": 600},
}


def judge(fit: adjplug.FASResult, study: TrialStudy | RegressionStudy) -> dict[str, float]:
    found = {"alone": np.abs(study.alone - study.truth).mean(), "set": fit.adjustment_set is not None}
    if fit.estimate is None:
        return {**found, "error": found["alone"]}
    lower, upper = (end.to_numpy() for end in fit.interval(0.95))
    covered = (lower - 1e-3 <= study.truth) & (study.truth <= upper + 1e-3)
    error = np.abs(fit.estimate.to_numpy() - study.truth).mean()
    return {**found, "error": error, "covered": covered.mean(), "width": (upper - lower).mean()}


def means(judged: list[dict[str, float]]) -> dict[str, float]:
    keys = {key for one in judged for key in one}
    return {key: float(np.mean([one[key] for one in judged if key in one])) for key in keys}


def tables(seed: int, count: int = 300) -> Iterator[Row]:
    sums = np.zeros(2)
    for i, selection in enumerate(["none", "reported", "unreported"]):
        for per_arm in (50, 200, 1000):
            rng, judged = np.random.default_rng([seed, i, per_arm]), []
            for k in range(count):
                study = trial_study(rng, k % 2 == 0, selection, per_arm)
                fit, draws = adjplug.fas(study.data, "x", "y", study.trial), Draws(study.data, "x", "y")
                winner, _ = draws.choices(study.counts, study.marginals)
                found = judge(fit, study)
                found["paper"] = np.abs(
                    (study.alone if winner is None else draws.estimate(winner)) - study.truth
                ).mean()
                found["own width"] = np.mean(2 * 1.96 * np.sqrt(study.alone * (1 - study.alone) / per_arm))
                if fit.adjustment_set is not None:
                    found["harmful"] = study.bias(fit.adjustment_set) > HARMFUL_BIAS
                judged.append(found)
            mean = means(judged)
            ratios = np.array([mean["error"], mean["paper"]]) / mean["alone"]
            sums += ratios * (selection != "unreported")
            yield {
                "Selection": selection,
                "Per arm": f"{per_arm:,}",
                "Error": f"{ratios[0]:.2f}",
                "Paper's rule": f"{ratios[1]:.2f}",
                "Coverage": f"{mean['covered']:.1%}",
                "Width": f"{mean['width'] / mean['own width']:.2f}",
                "Gives a set": f"{mean['set']:.1%}",
                "Harmful": f"{mean['harmful']:.1%}",
            }
    yield {
        "Summed error": f"{sums[0]:.2f}",
        "Paper's rule": f"{sums[1]:.2f}",
        "Lower by": f"{1 - sums[0] / sums[1]:.1%}",
    }


def regressions(seed: int, count: int = 100) -> Iterator[Row]:
    for i, (family, options) in enumerate(FAMILIES.items()):
        rng, judged = np.random.default_rng([seed, i]), []
        for _ in range(count):
            study = regression_study(rng, 200, **options)
            fit = adjplug.fas(study.data, "x", "y", study.trial)
            judged.append(judge(fit, study))
            if fit.adjustment_set is not None:
                own = fit.ranking.set_index("hypothesis").loc["{" + ", ".join(fit.adjustment_set) + "}"].iloc[3:]
                judged[-1]["off"] = (
                    np.ptp(own.to_numpy(float).reshape(study.truth.shape) - study.truth, 0).max() > fit.tolerance
                )
                judged[-1]["later"] = any(name.startswith("a") for name in fit.adjustment_set)
        mean = means(judged)
        yield {
            "Family": family,
            "Error": f"{mean['error'] / mean['alone']:.2f}",
            "Coverage": f"{mean['covered']:.0%}",
            "Gives a set": f"{mean['set']:.0%}",
            "Off by more than the tolerance": f"{mean['off']:.0%}",
            "Holds a mediator or collider": f"{mean['later']:.0%}",
        }


if __name__ == "__main__":
    warnings.simplefilter("ignore", adjplug.AdjplugWarning)
    print_tables({"tables": tables, "regressions": regressions}[sys.argv[1]](int(sys.argv[2]) if sys.argv[2:] else 0))
