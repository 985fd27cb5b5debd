"""With no covariates, estimates and standard errors are those of R's survival package, on its own data."""

import io

import numpy as np
import pandas as pd
import pytest

import adjplug

STUDIES = {  # R code for a frame, and the horizon
    "lung": ("with(survival::lung, data.frame(x = sex - 1, time, status = status - 1))", 500),
    "gbsg": ("with(survival::gbsg, data.frame(x = hormon, time = rfstime, status))", 1826),
    "tied": ("with(survival::rotterdam, data.frame(x = chemo, time = dtime %/% 365, status = death))", 10),
}
COMPETING = """with(survival::mgus2, data.frame(
    x = as.integer(sex == "M"), time = ifelse(pstat == 1, ptime, futime), status = ifelse(pstat == 1, 1, 2 * death)))"""


def load(r, code):
    return pd.read_csv(io.StringIO("\n".join(r(f"capture.output(write.csv(d <- {code}, row.names = FALSE))"))))


def crude(data, horizon, measure="difference", cause=None):
    outcome = adjplug.Survival("time", "status", horizon=horizon, cause=cause)
    return adjplug.audit(data, "x", outcome, [], assume_no_hidden_confounders=True).effect(data, measure=measure)


@pytest.fixture(params=STUDIES)
def study(r, request):
    code, horizon = STUDIES[request.param]
    data = load(r, code)
    r("fit <- survival::survfit(survival::Surv(time, status) ~ x, d)")
    return data, horizon


def test_the_curves_are_kaplan_and_meiers(r, study):
    effect = crude(*study)
    curves = effect.curves.query("time > 0")
    r(f"at <- summary(fit, times = c({', '.join(map(str, curves.time.unique()))}))")
    assert curves.risk.to_numpy() == pytest.approx(1 - np.array(r("at$surv")), abs=5e-4)
    errors = np.array(r("at$std.err"))
    assert curves.standard_error.to_numpy() == pytest.approx(errors, rel=0.01, abs=2e-4)
    assert effect.standard_error == pytest.approx(np.hypot(*errors.reshape(2, -1)[:, -1]), rel=0.01)


def test_the_restricted_mean_is_survfits(r, study):
    effect = crude(*study, "restricted_mean")
    r(f"at <- summary(fit, rmean = {study[1]})$table")
    assert list(effect.means.values()) == pytest.approx(list(r("at[, 'rmean']")), rel=5e-4)
    assert effect.standard_error == pytest.approx(np.hypot(*r("at[, 'se(rmean)']")), rel=0.01)


def test_the_hazard_ratio_is_robust_coxphs(r, study):
    effect, horizon = crude(*study, "hazard_ratio"), study[1]
    r(
        f"""y <- with(d, survival::Surv(pmin(time, {horizon}), status * (time <= {horizon})))
        cox <- survival::coxph(y ~ x, d, robust = TRUE)"""
    )
    assert effect.estimate == pytest.approx(r("exp(coef(cox))")[0], rel=0.005)
    assert effect.standard_error == pytest.approx(r("sqrt(cox$var)")[0], rel=0.015)


@pytest.mark.parametrize("cause", [1, 2])
def test_the_cumulative_incidence_is_aalen_and_johansens(r, cause):
    data = load(r, COMPETING)
    effect, lost = crude(data, 180, cause=cause), crude(data, 180, "restricted_mean", cause)
    r(
        """fit <- survival::survfit(survival::Surv(time, factor(status)) ~ x, d)
        at <- summary(fit, times = 180, rmean = 180)"""
    )
    assert list(effect.means.values()) == pytest.approx(list(r(f"at$pstate[, {cause + 1}]")), abs=5e-4)
    assert effect.standard_error == pytest.approx(np.hypot(*r(f"at$std.err[, {cause + 1}]")), rel=0.01)
    in_state = np.array(r("at$table[, 'rmean']")).reshape(3, 2)[cause]
    assert list(lost.means.values()) == pytest.approx(180 - in_state, rel=5e-4)


def test_with_competing_events_the_hazard_ratio_is_fine_and_grays(r):
    effect = crude(load(r, COMPETING), 180, "hazard_ratio", cause=1)
    r("""d <- transform(d, id = seq_along(x), status = factor(status * (time <= 180)), time = pmin(time, 180))
        long <- survival::finegray(survival::Surv(time, status) ~ x + id, d, etype = "1")
        cox <- survival::coxph(survival::Surv(fgstart, fgstop, fgstatus) ~ x, long, weights = fgwt, cluster = id)""")
    assert effect.estimate == pytest.approx(r("exp(coef(cox))")[0], rel=0.005)
    assert effect.standard_error == pytest.approx(r("sqrt(cox$var)")[0], rel=0.015)
