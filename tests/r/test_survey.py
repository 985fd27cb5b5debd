"""Without covariates, estimates and standard errors are those of R's survey package."""

import numpy as np
import pandas as pd
import pytest

import adjplug

DESIGNS = {
    "ids = ~1, weights = ~w": {"survey_weights": "w"},
    "ids = ~1, strata = ~stratum, weights = ~w": {"survey_weights": "w", "strata": "stratum"},
    "ids = ~site, weights = ~1": {"cluster": "site"},
    "ids = ~site, weights = ~w": {"cluster": "site", "survey_weights": "w"},
    "ids = ~unit, strata = ~stratum, weights = ~w, nest = TRUE": {
        "survey_weights": "w",
        "strata": "stratum",
        "sampling_units": "unit",
    },
}


@pytest.mark.parametrize("design", DESIGNS)
@pytest.mark.parametrize(
    ("x", "y", "measure", "family"),
    [
        ("arm", "amount", "difference", "gaussian()"),
        ("policy", "amount", "difference", "gaussian()"),
        ("dose", "amount", "difference", "gaussian()"),
        ("arm", "event", "odds_ratio", "quasibinomial()"),
    ],
)
def test_agreement_with_svyglm(r, tmp_path, design, x, y, measure, family):
    rng = np.random.default_rng(0)
    site = rng.integers(36, size=900)
    level, dose = rng.normal(size=36)[site], rng.normal(size=900)
    arm = (dose + rng.normal(size=900) > 0).astype(int)
    amount = arm * (1 + level) + level + rng.normal(size=900)
    data = pd.DataFrame({"arm": arm, "dose": dose, "policy": site % 2, "amount": amount, "event": 1 * (amount > 0)})
    data = data.assign(site=site, stratum=site // 4, unit=site % 4, w=rng.uniform(50, 400, 900) * (1 + data.event))
    data.to_csv(path := tmp_path / "rows.csv", index=False)
    theirs = r(f"""local({{
        design <- survey::svydesign({design}, data = read.csv("{path.as_posix()}"))
        fit <- survey::svyglm({y} ~ {x}, design, family = {family}, control = list(epsilon = 1e-14))
        c(coef(fit)[2], survey::SE(fit)[2])
    }})""")
    options = DESIGNS[design]
    rows = data[[x, y, *options.values()]]
    forbid = options.get("cluster", ())  # no fixed effects
    found = adjplug.audit(rows, x, y, [], assume_no_hidden_confounders=True, forbid=forbid, **options)
    effect = found.effect(rows, measure=measure)
    assert [effect.linked, effect.standard_error] == pytest.approx(list(theirs), rel=1e-5)
