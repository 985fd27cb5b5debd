"""Does quitting smoking add weight? NHEFS, from the table to a report. Needs causaldata."""

from causaldata import nhefs

import adjplug

baseline = ["sex", "race", "age", "education", "smokeintensity", "smokeyrs", "exercise", "active", "wt71"]
data = nhefs.load_pandas().data[["qsmk", "wt82_71", *baseline]]
found = adjplug.ldp(data, "qsmk", "wt82_71", pretreatment=baseline, assume_no_hidden_confounders=True)
effect = found.effect(data)
print(effect, effect.balance().round(2), effect.sensitivity(), sep="\n\n")
effect.report("nhefs.html", title="Quitting smoking and weight gain", alternatives=found.alternatives(data))
