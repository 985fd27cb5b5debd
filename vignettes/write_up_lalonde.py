"""Did job training raise earnings? LaLonde's trainees against the CPS, from the table to a report. Needs causaldata."""

import pandas as pd
from causaldata import cps_mixtape, nsw_mixtape

import adjplug

data = pd.concat([nsw_mixtape.load_pandas().data.query("treat == 1"), cps_mixtape.load_pandas().data])
baseline = ["age", "educ", "black", "hisp", "marr", "nodegree", "re74", "re75"]
found = adjplug.ldp(data, "treat", "re78", pretreatment=baseline, forbid="data_id", assume_no_hidden_confounders=True)
effect = found.effect(data, target="treated")  # most of the CPS resembles no trainee
print(effect, effect.balance().round(2), effect.sensitivity(), sep="\n\n")
effect.report("lalonde.html", title="Job training and earnings in 1978")
