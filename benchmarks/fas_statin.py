"""The paper's statin example, on simulated records: python -m benchmarks.fas_statin

The trial is STOMP (Parker et al., Circulation 2013). Its counts and its two exclusions are the published ones.
The records are simulated, and the trial's age distribution is an assumption.
"""

from collections import Counter

import numpy as np

import adjplug
from benchmarks.fas_worlds import statin_records

COUNTS = {"atorvastatin": {"yes": 19, "no": 184}, "placebo": {"yes": 10, "no": 207}}
EXCLUSIONS = {"diabetes": {0: 420, 1: 0}, "thyroid": {0: 420, 1: 0}}
STOMP = adjplug.Trial(COUNTS, marginals={"age": (44, 16), **EXCLUSIONS})
STOMP_WITHOUT_AGE = adjplug.Trial(COUNTS, marginals=EXCLUSIONS)


def main() -> None:
    tally: Counter[str] = Counter()
    for seed in range(10):
        records = statin_records(np.random.default_rng(seed))
        fits = {
            "with age": adjplug.fas(records, "drug", "myalgia", STOMP),
            "without age": adjplug.fas(records.drop(columns="age"), "drug", "myalgia", STOMP_WITHOUT_AGE),
        }
        for case, fit in fits.items():
            tally[f"{case}: {fit.ranking['hypothesis'][0]} is first, verdict {fit.verdict}"] += 1
            if seed == 0:
                print(fit, end="\n\n")
    for outcome, count in tally.items():
        print(f"{count} of 10 simulations {outcome}")


if __name__ == "__main__":
    main()
