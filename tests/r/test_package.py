"""The R package as a user gets it: built, installed from its tarball, and run by Rscript and by rpy2."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import adjplug

ROOT = Path(__file__).parents[2]

# R reads the table itself, so that its integers and logicals have R's own NA.
BOTH_METHODS = """
data <- read.csv("study.csv", check.names = FALSE, na.strings = "", encoding = "UTF-8")
data$ward <- factor(data$ward)
found <- ldp(data, "x", "y", pretreatment = names(data)[1:5], assume_no_hidden_confounders = TRUE)
fit <- fas(data, "x", "y", rbind(`0` = c(no = 600, yes = 400), `1` = c(no = 410, yes = 590)))
jsonlite::write_json(list(
  ldp = found[c("adjustment_set", "verdict", "rows_used")], roles = tidy(found), estimate = as.matrix(fit$estimate),
  fas = fit[c("adjustment_set", "verdict", "rows_used")], ranking = fit$ranking$probability,
  none = ldp(data[c("noise", "x", "y")], "x", "y")["adjustment_set"],
  empty = ldp(data[c("noise", "x", "y")], "x", "y", pretreatment = "noise", assume_no_hidden_confounders = TRUE)[
    "adjustment_set"
  ]
), "answers.json", digits = NA, null = "null")
"""


def run(*command, cwd, **variables):
    variables |= {"RETICULATE_PYTHON": sys.executable, "PYTHONPATH": os.pathsep.join([str(cwd), str(ROOT)])}
    ran = subprocess.run(command, cwd=cwd, env=os.environ | variables, capture_output=True, text=True, check=False)
    assert ran.returncode == 0, ran.stdout + ran.stderr
    return ran.stdout


@pytest.fixture(scope="module")
def tarball(r, tmp_path_factory):
    folder = tmp_path_factory.mktemp("build")
    run("R", "CMD", "build", ROOT / "r_bridge", cwd=folder)
    return next(folder.glob("adjplug_*.tar.gz"))


@pytest.fixture(scope="module")
def library(tarball):
    run("R", "CMD", "INSTALL", "--library=.", tarball, cwd=tarball.parent)
    return os.pathsep.join([str(tarball.parent), os.environ.get("R_LIBS", "")])


def test_r_cmd_check_with_the_examples_and_testthat(tarball, tmp_path):
    (tmp_path / "profile.R").write_text("options(repos = character())\n")  # or the check would ask CRAN
    log = run(
        *("R", "CMD", "check", "--no-manual", tarball),
        cwd=tmp_path,
        R_PROFILE_USER=str(tmp_path / "profile.R"),
        CI="true",  # testthat may not skip
        _R_CHECK_FORCE_SUGGESTS_="false",  # pcalg and causaldata are not on conda-forge
    )
    assert not re.search("WARNING|ERROR|NOTE", log), log
    assert re.search(
        r"FAIL 0 \| WARN 0 \| SKIP 0 \| PASS \d+", (tmp_path / "adjplug.Rcheck/tests/testthat.Rout").read_text()
    )


@pytest.fixture
def study(tmp_path):
    rng, rows = np.random.default_rng(0), 3000
    age, smoker, ward = rng.integers(20, 80, rows), rng.random(rows) < 0.4, rng.choice(["east", "west", "süd"], rows)
    risk = (age - 50) / 25 + smoker + (ward == "west") - 0.7
    x = (risk + rng.logistic(size=rows) > 0).astype(int)
    y = np.where(risk + x - 0.5 + rng.logistic(size=rows) > 0, "yes", "no")
    columns = {"âge (years)": age, "smoker": smoker, "ward": ward, "region": rng.choice(["a", "b"], rows)}
    data = pd.DataFrame(columns | {"noise": rng.integers(0, 1000, rows) / 8, "x": x, "y": y}).convert_dtypes()
    for place, name in enumerate(columns):
        data.loc[place::50, name] = None
    data.assign(smoker=data.smoker.astype("string").str.upper()).to_csv(tmp_path / "study.csv", index=False)
    return data


@pytest.mark.parametrize("route", ["reticulate", "reticulate without pyarrow", "reticulate in the C locale", "rpy2"])
def test_r_gives_pythons_answers(r, library, study, tmp_path, route):
    if route == "rpy2":
        adjplug.r.expose()
        r(f"function(folder) {{ kept <- setwd(folder); on.exit(setwd(kept)); {BOTH_METHODS} }}")(str(tmp_path))
    else:
        if "pyarrow" in route:
            (tmp_path / "pyarrow.py").write_text("raise ModuleNotFoundError('pyarrow is hidden')")
        locale = "C" if "locale" in route else "C.UTF-8"
        (tmp_path / "script.R").write_text("library(adjplug)" + BOTH_METHODS)
        run("Rscript", "script.R", cwd=tmp_path, R_LIBS=library, LC_ALL=locale)
    from_r = json.loads((tmp_path / "answers.json").read_text("utf-8"))

    found = adjplug.ldp(study, "x", "y", pretreatment=study.columns[:5], assume_no_hidden_confounders=True)
    fit = adjplug.fas(study, "x", "y", adjplug.Trial({0: {"no": 600, "yes": 400}, 1: {"no": 410, "yes": 590}}))
    for name, answer in {"ldp": found, "fas": fit}.items():
        chosen = None if answer.adjustment_set is None else list(answer.adjustment_set)
        assert from_r[name] == {"adjustment_set": chosen, "verdict": [answer.verdict], "rows_used": [answer.rows_used]}
    assert found.rows_used < len(study)
    assert from_r["roles"] == found.to_frame().reset_index().to_dict("records")
    np.testing.assert_allclose(from_r["estimate"], fit.estimate)
    np.testing.assert_allclose(from_r["ranking"], fit.ranking["probability"])
    assert (from_r["none"], from_r["empty"]) == ({"adjustment_set": None}, {"adjustment_set": []})


DESIGNS = """
library(survival)
data <- read.csv("cohort.csv")
survey <- survey::svydesign(~block, strata = ~region, weights = ~w, data = data, nest = TRUE)
found <- ldp(survey, "x", Surv(time, factor(status)), horizon = 1, cause = 1, pretreatment = "age",
             assume_no_hidden_confounders = TRUE)
printed <- trial_from_effect("HR", 0.65, c(0.5, 0.85), arm = 1, reference = 0, marginals = list(age = "0.2 (0.9)"))
fit <- fas(data[1:5], "x", Survival("time", "status"), printed, horizon = 1, cause = 1, pretreatment = "age")
ends <- function(effect) unname(c(coef(effect), confint(effect)))
c(
  unlist(lapply(c("ratio", "hazard_ratio", "restricted_mean"), function(m) ends(effect(found, survey, measure = m)))),
  ends(effect(fit, data, target = "trial")), ends(carry_over(fit, data, "cost")), unname(fit$bias[["bound"]]),
  balance(effect(found, survey))$after, sensitivity(effect(found, survey))$e_value
)
"""


def test_r_gives_pythons_numbers_for_a_survey_of_times_and_for_a_printed_trial(r, tmp_path):
    rng, rows = np.random.default_rng(0), np.arange(1_500)
    age = rng.integers(-16, 17, len(rows)) / 8  # eighths pass through text unchanged
    x = (rng.logistic(age) > 0).astype(int)
    ends = rng.exponential([np.full(len(x), 4), np.exp(0.5 * x - 0.5 * age), np.full(len(x), 4)])
    data = pd.DataFrame({"age": age, "x": x, "time": np.ceil(64 * ends.min(0)) / 64, "status": ends.argmin(0)})
    data = data.assign(cost=x + age + rows % 7, w=1 + rows % 4 / 2, region=rows % 5, block=rows % 41)
    data.to_csv(tmp_path / "cohort.csv", index=False)
    adjplug.r.expose()
    from_r = r(f"function(folder) {{ kept <- setwd(folder); on.exit(setwd(kept)); {DESIGNS} }}")(str(tmp_path))

    outcome = adjplug.Survival("time", "status", horizon=1, cause=1)
    design = {"survey_weights": "w", "strata": "region", "sampling_units": "block"}
    found = adjplug.ldp(data, "x", outcome, pretreatment="age", assume_no_hidden_confounders=True, **design)
    printed = adjplug.Trial.from_effect("HR", 0.65, (0.5, 0.85), arm=1, reference=0, marginals={"age": "0.2 (0.9)"})
    fit = adjplug.fas(data.iloc[:, :5], "x", outcome, printed, pretreatment="age")
    effects = [found.effect(data, measure=measure) for measure in ("ratio", "hazard_ratio", "restricted_mean")]
    effects += [fit.effect(data, target="trial"), fit.carry_over(data, "cost")]
    numbers = [number for one in effects for number in (one.estimate, one.lower, one.upper)]
    written = [*found.effect(data).balance()["after"], found.effect(data).sensitivity().e_value]
    np.testing.assert_allclose(list(from_r), [*numbers, fit.bias.bound, *written], atol=1e-12)


def test_exposed_results_have_their_methods_and_conditions(r):
    adjplug.r.expose()
    adjplug.r.expose()  # a notebook's cell may run twice
    r("""found <- ldp(ToothGrowth, "supp", "len", pretreatment = "dose", assume_no_hidden_confounders = TRUE)""")
    assert r("capture.output(found)")[0].startswith("Assumed")
    assert r("deparse(formula(found))")[0].startswith("len ~ supp + ")
    assert list(r('validate(found, "{supp dose} -> len")$verdicts'))[:2] == [True, True]
    assert r('tryCatch(ldp(cars, "speed", "dits"), adjplug_data_error = conditionMessage)')[0].endswith("'dist'?")
    assert r("pdf(file <- tempfile()); plot(found); dev.off(); file.size(file)")[0] > 10_000


def test_the_r_vignette(library, tmp_path):
    printed = run("Rscript", ROOT / "vignettes/from_r.R", cwd=tmp_path, R_LIBS=library)
    assert 3.0 < float(re.search(r"wt82_71 by ([\d.]+) \(95% interval", printed)[1]) < 3.8


def test_the_validation_vignette(r, tmp_path):
    printed = run(sys.executable, ROOT / "vignettes/validation.py", cwd=tmp_path)
    assert "dagitty: valid" in printed
    assert "dagitty: not valid" in printed
    assert "95% interval" in printed
