import numpy as np
import pandas as pd

import adjplug
from adjplug import cores


def test_an_effect_is_the_same_and_silent_on_any_number_of_cores(monkeypatch, capfd):
    rng = np.random.default_rng(0)
    data = pd.DataFrame(rng.normal(size=(2_000, 3)), columns=["a", "b", "c"])
    corner = (data > 0).all(axis=1)  # only trees can follow it
    data["x"] = (rng.random(len(data)) < 0.3 + 0.4 * corner).astype(int)
    data["y"] = data.x + 3 * corner + rng.normal(size=len(data))
    found = adjplug.ldp(data, "x", "y", pretreatment=["a", "b", "c"], assume_no_hidden_confounders=True)
    answers = set()
    for count in (1, 2, 5):
        monkeypatch.setattr(cores, "core_count", lambda count=count: count)
        effect = found.effect(data)
        answers.add((effect.estimate, effect.lower))
    assert len(answers) == 1
    assert capfd.readouterr() == ("", "")


def test_the_usual_variable_limits_the_cores(monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    available = cores.core_count()
    for limit, expected in {"1": 1, "9999": available, "0": available, "many": available}.items():
        monkeypatch.setenv("OMP_NUM_THREADS", limit)
        assert cores.core_count() == expected
