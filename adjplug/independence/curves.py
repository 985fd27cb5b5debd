"""Dependence that a straight line cannot see."""

from collections.abc import Sequence

import numpy as np
from scipy.special import chdtrc

from adjplug.data.covariances import Covariances
from adjplug.data.encoding import CURVE_WIDTH, Encoding

CURVE_ALPHA = 1e-6
CURVE_SHARE = 0.25  # of what the line explains; a milder bend hides no dependence


class CurveFinder:
    def __init__(self, encoding: Encoding, progress: bool = False) -> None:
        self.numeric = {i for i, column in enumerate(encoding.columns) if not column.discrete}
        self.covariances = Covariances(encoding.with_curves(self.numeric), progress=progress)

    def curved(self, suspects: Sequence[int], responses: Sequence[int]) -> set[int]:
        """The numeric suspects whose curves explain a response far better than their line does."""
        suspects = [column for column in suspects if column in self.numeric]
        if not suspects:
            return set()
        encoding = self.covariances.encoding
        self.covariances.prepare(sorted({*suspects, *responses}), responses)
        explained = np.square(self.covariances.between(suspects, responses)).reshape(len(suspects), 1 + CURVE_WIDTH, -1)
        found: set[int] = set()
        start = 0
        for response in responses:
            width = 1 if response in self.numeric else encoding.widths[response]
            shares = explained[:, :, start : start + width].sum(axis=2)
            line, bend = shares[:, 0], shares[:, 1:].sum(axis=1)
            p = chdtrc(CURVE_WIDTH * width, self.covariances.size * bend)
            found.update(suspects[i] for i in np.flatnonzero((p < CURVE_ALPHA) & (bend > CURVE_SHARE * line)))
            start += encoding.widths[response]
        return found
