"""The people whom each finding is about, as weights on the rows. Population 0 is the rows' own."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from adjplug.data import Name, Table
from adjplug.errors import DataError
from adjplug.methods.fas.question import Question
from adjplug.methods.fas.trials.marginals import Marginal
from adjplug.methods.fas.trials.population import Population, fit_population


@dataclass(frozen=True, eq=False)
class Subgroup(Population):
    """Those of a trial's population who have certain values in one column."""

    column: Name
    members: Marginal

    @classmethod
    def of(cls, whole: Population, column: Name, members: Marginal) -> "Subgroup":
        return cls({column: members, **whole.marginals}, whole.slopes, whole.differs, column, members)

    def log_factor(self, name: Name, values: np.ndarray) -> np.ndarray:
        factor = super().log_factor(name, values) if name in self.slopes else np.zeros(len(values))
        return np.where(self.members.eligible(values), factor, -np.inf) if name == self.column else factor


class Cohorts:
    def __init__(self, question: Question, rows: Table) -> None:
        self.trials = [
            fit_population(marginals, rows, size) if marginals else None
            for marginals, size in zip(question.marginals, question.participants, strict=True)
        ]
        self.owners = np.array([finding.trial for finding in question.findings])
        self.sizes = np.array(question.participants) / sum(question.participants)
        each: list[Population | None] = list(self.trials)
        for owner, (name, members) in zip(self.owners[len(each) :], question.subgroups, strict=True):
            whole = self.trials[owner]
            if not members.eligible(rows[name]) @ (whole.weights(rows) if whole else rows.sampling.weights):
                raise DataError(f"A subgroup by {name!r} holds no row that the trial's baseline table allows.")
            each.append(Subgroup.of(whole or Population({}, {}, False), name, members))
        self.populations = [one for one in each if one is not None]
        weighted = np.array([one is not None for one in each])
        self.of_finding = np.cumsum(weighted) * weighted
        weights = np.array([rows.sampling.weights, *(one.weights(rows) for one in self.populations)])
        self.shares = weights / weights.sum(1, keepdims=True)

    @property
    def selected(self) -> bool:
        """Whether every trial's people differ from the rows'."""
        return all(one is not None and one.differs for one in self.trials)

    @property
    def trial_shares(self) -> np.ndarray:
        """Each population's share of all participants."""
        return np.bincount(self.of_finding[: len(self.sizes)], self.sizes, len(self.shares))

    @cached_property
    def overlaps(self) -> np.ndarray:
        """The covariance of two findings' means of something that differs from person to person, where a whole
        trial's has variance 1. Subgroups share people with their trial and with each other."""
        own = self.shares[self.of_finding]
        covariance = own / np.maximum(own[self.owners], 1e-300) @ own.T
        return covariance * (self.owners[:, None] == self.owners)

    def departures(self) -> np.ndarray:
        """The same between populations, for how far each one's mean is from its own trial's."""
        finding = np.append(0, np.flatnonzero(self.of_finding))
        return (self.overlaps - (self.owners[:, None] == self.owners))[np.ix_(finding, finding)]
