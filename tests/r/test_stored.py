"""What a release stored opens in every later one. `stored/` holds files that the releases themselves wrote."""

import pickle
from pathlib import Path

import pandas as pd
import pytest

import adjplug
from adjplug import DataError, simulate
from adjplug.r import format_1, storage
from tests.effects.worlds import assuming, shaped
from tests.fas.worlds import LINEAR_TRIAL, linear

STORED = Path(__file__).parent / "stored"


@pytest.fixture
def read(r):
    adjplug.r.expose()
    return lambda name, code: r(f"function(file) {{ s <- readRDS(file); {code} }}")(str(STORED / name))


def test_format_1(read):
    checks = """
    again <- fas(s$records, "arm", "pain", s$trial)
    c(
      setequal(with(tidy(s$ldp), column[adjust]), s$ldp$adjustment_set),
      identical(all.vars(formula(s$ldp, "exposure")), c(s$ldp$exposure, "age", "diet")),
      isTRUE(all.equal(tidy(s$fas), s$fas$ranking)),
      isTRUE(all.equal(again$estimate, s$fas$estimate, tolerance = 0.01)),
      isTRUE(all.equal(predict(again, s$records), predict(s$fas, s$records))),
      abs(effect(s$fas, s$records)$estimate - contrast(s$fas)$estimate[[2]]) < 0.03
    )"""
    assert list(read("format-1.rds", checks)) == [True] * 6


def test_format_1_keeps_its_bound_on_the_bias(read):
    stored, z, error = read("format-1.rds", 'c(list(as.integer(attr(s$ldp, "python"))), s$ldp$evidence[2:3])')
    found = format_1.migrate(bytes(list(stored)))
    assert found.evidence.bias_bound == pytest.approx((z[0] + 1.96) * error[0])
    assert (found.best_set, found.evidence.signed) == (found.adjustment_set, False)


def test_format_1_may_have_been_given_counts(read):
    assert "weights" in read("format-1.rds", "tryCatch(effect(s$fas, s$records[1:99, ]), error = conditionMessage)")[0]


@pytest.mark.parametrize("name", sorted(path.name for path in STORED.glob("*-regressions.rds")))
def test_each_saved_object_answers_as_it_did_when_saved(read, name):
    differences = """
    ask <- list(tidy = tidy, contrast = contrast, comparison = comparison, formula = function(o) deparse(formula(o)),
                predict = function(o) predict(o, s$people))
    pdf(tempfile()); for (o in s$saved) if (inherits(o, "adjplug_result")) plot(o); dev.off()
    found <- lapply(names(s$answers), function(name) {
      said <- Filter(Negate(is.null), s$answers[[name]])
      now <- lapply(ask[names(said)], function(f) f(s$saved[[name]]))
      if (inherits(s$saved[[name]], "adjplug_effect")) now$tidy <- now$tidy[names(said$tidy)] # it has broom's too
      all.equal(said, now, tolerance = 1e-5)
    })
    stopifnot("crude" %in% alternatives(s$saved$undetermined, s$data)$adjustment)
    stopifnot(abs(effect(s$saved$ldp, s$data)$estimate - 1) < 0.2, !fas(s$data, "x", "y", s$saved$trial)$selected)
    as.character(unlist(found))"""
    assert set(read(name, differences)) == {"TRUE"}


def test_an_effect_from_before_the_write_up_says_how_to_get_one(read):
    asked = """
    old <- Find(function(saved) inherits(saved, "adjplug_effect"), s$saved)
    stopifnot(nobs(old) > 0, nrow(glance(old)) == 1, nrow(balance(effect(s$saved$ldp, s$data))) > 0)
    tryCatch(report(old), adjplug_data_error = conditionMessage)"""
    assert "again with effect(found, data)" in read("format-2-regressions.rds", asked)[0]


def test_a_pickle_that_names_anything_else_is_refused_and_not_run(tmp_path):
    class Touch:
        def __reduce__(self):
            return Path.touch, (tmp_path / "ran",)

    with pytest.raises(DataError, match="never stored"):
        format_1.migrate(pickle.dumps(Touch()))
    assert not (tmp_path / "ran").exists()


def test_todays_objects_come_back_whole():
    data = shaped("product", rows=2_000)
    found, fit = assuming(data, resamples=2), adjplug.fas(linear(), "x", "y", LINEAR_TRIAL)
    chain = simulate.linear_gaussian(simulate.ten_node_graph(), 10_000, rng=0)
    witnessed, refuted = adjplug.ldp(chain, "X", "Y"), adjplug.audit(chain, "X", "Y", ["Z4"])
    for thing in (found, found.effect(data), fit, witnessed, witnessed.effect(chain), refuted):
        text = storage.dumps(thing)
        assert "adjplug" not in text
        again = storage.loads(text)
        assert (storage.dumps(again), again.summary()) == (text, thing.summary())
        pd.testing.assert_frame_equal(again.to_frame(), thing.to_frame())
    assert storage.loads(storage.dumps(LINEAR_TRIAL)) == LINEAR_TRIAL


def test_a_later_format_asks_for_an_update():
    with pytest.raises(DataError, match="later release"):
        storage.loads('{"format": 99, "value": null}')
