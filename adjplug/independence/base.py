"""What every test of conditional independence offers."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc

from adjplug.progress import tick


class Findings(NamedTuple):
    """A batch of answers. A test without power has a p-value of NaN, which shows neither of the two."""

    p: np.ndarray
    strength: np.ndarray  # about the size of a z statistic; ranks dependences whose p-values are all zero

    @classmethod
    def from_chi_square(cls, statistic: np.ndarray, freedom: np.ndarray) -> "Findings":
        freedom = np.where(freedom > 0, freedom, np.nan)
        excess = statistic / freedom
        p, excess = chdtrc(freedom, excess * freedom), np.fmax(excess, 1)
        return cls(p, np.sqrt(np.fmax(freedom * (excess - 1 - np.log(excess)), 0)))

    @classmethod
    def unknown(cls, count: int) -> "Findings":
        return cls(np.full(count, np.nan), np.zeros(count))

    def fill(self, positions: Sequence[int] | np.ndarray, findings: "Findings") -> None:
        self.p[positions], self.strength[positions] = findings


class Test(ABC):
    """Tests on numbered columns, a batch at a time."""

    __test__ = False  # not for pytest to collect
    _asked = 0
    factors: Collection[int] = ()  # columns that may show a tie only beside another column

    @property
    def count(self) -> int:
        """How many tests have been run."""
        return self._asked

    def __call__(self, many: Sequence[int], one: int, given: Sequence[int] = ()) -> Findings:
        """Test each of `many` against `one`, given the same columns."""
        self._record(len(many))
        return self.run(many, one, given) if len(many) else Findings.unknown(0)

    def each_given_rest(self, many: Sequence[int], one: int, given: Sequence[int] = ()) -> Findings:
        """Test each of `many` against `one`, given `given` and the others of `many`."""
        self._record(len(many))
        return self.run_given_rest(many, one, given) if len(many) else Findings.unknown(0)

    def _record(self, count: int) -> None:
        self._asked += count
        tick(count)

    def expect(self, columns: Sequence[int], against: Sequence[int]) -> None:  # noqa: B027
        """A hint that tests will follow between `columns` and those of them in `against`."""

    @abstractmethod
    def run(self, many: Sequence[int], one: int, given: Sequence[int]) -> Findings: ...

    def run_given_rest(self, many: Sequence[int], one: int, given: Sequence[int]) -> Findings:
        findings = Findings.unknown(len(many))
        for at, column in enumerate(many):
            findings.fill([at], self.run([column], one, [*given, *many[:at], *many[at + 1 :]]))
        return findings
