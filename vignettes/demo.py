"""The main job on real data: from a table with no causal graph to an estimate, by LDP and by FAS.

The data come from the `causaldata` package: NHEFS as prepared by Hernán and Robins (Causal Inference: What If), and
the trial of Thornton (American Economic Review, 2008).
"""

import numpy as np
import pandas as pd
from causaldata import nhefs, thornton_hiv

import adjplug

BASELINE = ["sex", "race", "age", "education", "smokeintensity", "smokeyrs", "exercise", "active", "wt71"]
TRIAL_SIZE = 500
KEPT_SHARE = 0.3


def difference(rows: pd.DataFrame, exposure: str, outcome: str) -> float:
    means = rows.groupby(exposure)[outcome].mean()
    return means[1] - means[0]


def quitting_and_weight() -> adjplug.Effect:
    """LDP, with nine baseline columns declared and assumed to hold every confounder."""
    data = nhefs.load_pandas().data[["qsmk", "wt82_71", *BASELINE]]
    found = adjplug.ldp(data, "qsmk", "wt82_71", pretreatment=BASELINE, assume_no_hidden_confounders=True)
    print(found)
    print(f"\nUnadjusted, the difference is {difference(data, 'qsmk', 'wt82_71'):.2f} kg.")
    return found.effect(data)


def incentives_and_test_results() -> tuple[dict[str, float], pd.Series]:
    """FAS, with one real trial split into a small trial and confounded records, so that the answer is known."""
    raw = thornton_hiv.load_pandas().data.dropna()
    people = pd.DataFrame(
        {
            "incentive": raw["any"].astype(int),
            "got_result": raw["got"].astype(int),
            "villages": pd.cut(raw["villnum"], [0, 20, 99, 145], labels=["1-20", "21-99", "100-145"]),
            "near": raw["distvct"] < 1,
            "over_32": raw["age"] > 32,
            "hiv": raw["hiv2004"] == 1,
        }
    )
    rng = np.random.default_rng(0)
    small_trial = people.sample(TRIAL_SIZE, random_state=rng)
    others = people.drop(small_trial.index)
    # People in villages 21-99 collect their results more often. Thin the rows so that few of them had an incentive.
    thinned = (others["villages"] == "21-99") == (others["incentive"] == 1)
    records = others[~thinned | (rng.random(len(others)) < KEPT_SHARE)]

    trial = adjplug.Trial(pd.crosstab(small_trial["incentive"], small_trial["got_result"]))
    fit = adjplug.fas(records, "incentive", "got_result", trial, pretreatment=["villages", "near", "over_32", "hiv"])
    print(fit)
    return {
        "whole trial": difference(people, "incentive", "got_result"),
        "small trial": difference(small_trial, "incentive", "got_result"),
        "unadjusted records": difference(records, "incentive", "got_result"),
    }, fit.contrast().set_index("outcome").loc[1]


if __name__ == "__main__":
    print("LDP on NHEFS: how much weight does quitting smoking add?\n")
    kilograms = quitting_and_weight()
    print(kilograms)
    print("\n\nFAS on a trial in Malawi: does a cash incentive get people to collect an HIV test's result?\n")
    shares, risk = incentives_and_test_results()
    print("\nRisk differences:", ", ".join(f"{name} {value:.3f}" for name, value in shares.items()))
    print("\n\nThe effects, with their 95% intervals:")
    print(f"LDP: quitting adds {kilograms.estimate:.2f} kg ({kilograms.lower:.2f} to {kilograms.upper:.2f}).")
    print(f"FAS: an incentive makes a risk difference of {risk.estimate:.3f} ({risk.lower:.3f} to {risk.upper:.3f}).")
