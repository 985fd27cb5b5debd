"""Work that is spared changes no number."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from scipy.special import expit

from adjplug import result
from adjplug.data import Covariances, Encoding, read_table
from adjplug.effects import gaps
from adjplug.effects.least_squares import LeastSquares
from adjplug.errors import DataError
from tests.effects.worlds import assuming, plain


def test_alternatives_estimate_a_shared_set_once(monkeypatch):
    data, asked, real = plain()[["x", "y", "severity"]], [], result.estimate
    found = assuming(data)
    effect = found.effect(data)
    monkeypatch.setattr(result, "estimate", lambda *args: asked.append(args[1]) or real(*args))
    rows = found.alternatives(data)
    assert asked == [(), ("severity",)]
    for label in ("all declared", found.verdict):
        numbers = rows.loc[label, ["estimate", "lower", "upper"]].tolist()
        assert numbers == pytest.approx([effect.estimate, effect.lower, effect.upper], rel=1e-12)


@pytest.mark.parametrize("seed", range(3))
def test_a_condensed_category_gives_the_effects_of_all_its_levels(seed, monkeypatch):
    data = plain(seed)
    data["site"] = [f"site {rank // 25:.0f}" for rank in data.severity.rank()]
    table = read_table(data, "x", "y", declared=["site"])
    covariates = table.numbers(table.covariates)
    condensed = LeastSquares(Covariances(Encoding(table)), covariates)
    monkeypatch.setattr(Encoding, "dominant", lambda *_: None)
    whole = LeastSquares(Covariances(Encoding(table)), covariates)
    assert len(condensed.covariance) < 20 < len(whole.covariance)
    for members in map(np.array, product([False, True], repeat=len(covariates))):
        np.testing.assert_allclose(condensed.fit(members)[:2], whole.fit(members)[:2], rtol=1e-6)


def test_gap_models_are_shared_only_where_they_give_the_same_weights(monkeypatch):
    data, rng = plain(), np.random.default_rng(0)
    for name, shift in (("severity", -4), ("habit", -3), ("fitness", -2)):
        data[name] = data[name].mask(rng.random(len(data)) < expit(shift + data.y / 2))
    table = read_table(data.assign(age=rng.normal(size=len(data))), "x", "y")
    sets = [["severity", "habit"], ["severity", "habit", "fitness"], ["severity", "fitness", "age"], ["fitness"]]
    afresh = [gaps.complete_rows(replace(table), names).sampling.weights for names in sets]
    fitted, real = [], gaps.gap_model
    monkeypatch.setattr(gaps, "gap_model", lambda *args: fitted.append(args[1]) or real(*args))
    for names, weights in zip(sets, afresh, strict=True):
        np.testing.assert_array_equal(gaps.complete_rows(table, names).sampling.weights, weights)
    assert fitted == ["severity", "habit", "fitness", "fitness", "fitness"]


def test_a_kept_model_does_not_hide_that_a_needed_column_restates_the_gaps():
    data = plain()
    data["unmeasured"] = np.random.default_rng(0).random(len(data)) < 0.3
    table = read_table(data.assign(severity=data.severity.mask(data.unmeasured)), "x", "y")
    gaps.complete_rows(table, ["severity"])
    with pytest.raises(DataError, match="missing for everyone"):
        gaps.complete_rows(table, ["severity", "unmeasured"])
