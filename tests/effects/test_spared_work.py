"""Work that is spared changes no number."""

import pytest

from adjplug import result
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
