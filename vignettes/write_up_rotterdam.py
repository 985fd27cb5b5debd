"""Hormonal therapy and death. Pass the file that R's write.csv(survival::rotterdam, "rotterdam.csv") writes."""

import sys

import pandas as pd

import adjplug

baseline = ["year", "age", "meno", "size", "grade", "nodes", "pgr", "er", "chemo"]
data = pd.read_csv(sys.argv[1], usecols=["hormon", "dtime", "death", *baseline]).eval("years = dtime / 365.25")
death = adjplug.Survival("years", "death", horizon=5)
found = adjplug.ldp(data, "hormon", death, pretreatment=baseline, forbid="dtime", assume_no_hidden_confounders=True)
effect = found.effect(data, measure="hazard_ratio", target="overlap")  # only node-positive women were treated
effect.report("rotterdam.html", title="Hormonal therapy and death within five years")
