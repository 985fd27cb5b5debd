import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import adjplug


@pytest.fixture
def confounded():
    """x raises y by 2. `c` and the unordered `site` confound, `w` is an instrument, `m` a cause of y alone."""
    rng, rows = np.random.default_rng(0), 2_500
    c, w, m = rng.standard_normal((3, rows))
    site = rng.choice(3, rows, p=[0.6, 0.2, 0.2])
    by_site = np.array([-0.2, 1.2, -0.8])[site]
    x = (rng.random(rows) < expit(0.6 * c + by_site + 0.8 * w)).astype(int)
    y = 2 * x + c + by_site + 0.5 * m + 0.5 * rng.standard_normal(rows)
    collider = x + y + rng.standard_normal(rows)
    return pd.DataFrame({"x": x, "y": y, "c": c, "site": site, "w": w, "m": m, "collider": collider})


@pytest.fixture
def records():
    """x raises the risk of y by 0.2, and c confounds."""
    rng = np.random.default_rng(0)
    c, noise = rng.integers(2, size=(2, 8_000))
    x = rng.random(len(c)) < 0.15 + 0.7 * c
    return pd.DataFrame({"x": x, "y": rng.random(len(c)) < 0.1 + 0.2 * x + 0.6 * c, "c": c, "noise": noise}).astype(int)


@pytest.fixture
def trial():
    """A trial of the population behind `records`."""
    return adjplug.Trial({0: {0: 600, 1: 400}, 1: {0: 400, 1: 600}})
