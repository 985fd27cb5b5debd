"""All the summaries of one estimate."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Self, TypedDict

import numpy as np

from adjplug.data import Name, Table, Terms
from adjplug.data.survival import CENSORED, COMPETING, ENDINGS, EVENT, unfolded
from adjplug.effects.arms import Arms, Dose, doses
from adjplug.effects.summaries.balance import Parts, balance_of
from adjplug.effects.summaries.spread import Spread, spread_of
from adjplug.effects.summaries.strengths import Strengths, strengths_of
from adjplug.effects.summaries.weighing import Dosed, Loads, TwoArms


class Summaries(TypedDict, total=False):
    balance: Parts
    spread: Spread
    strengths: Strengths
    simpler: dict[str, tuple[float, float, float]]  # estimates with less in them: linked, standard error and freedom
    learners: tuple[str, ...]  # the user's, for the exposure and the outcome; empty for the default
    flow: dict[str, Any]  # of the rows
    grounds: dict[str, Any]  # what the search said, added by its result


class Regressed(NamedTuple):
    """The rows whose outcome is known, with the exposure in steps of the effect's contrast."""

    rows: Table
    exposure: np.ndarray
    outcome: np.ndarray

    @classmethod
    def of(cls, rows: Table, compared: Arms | Dose, outcome: np.ndarray) -> Self:
        exposure = rows.columns[rows.exposure]
        if isinstance(compared, Dose):
            return cls(rows, doses(exposure) / compared.step, outcome)
        sides = (compared.index(code) if code in compared else np.nan for code in range(exposure.size))
        return cls(rows, exposure.by_level(sides), outcome)

    def strengths(self, terms: Terms) -> Strengths:
        compared = ~np.isnan(self.exposure)
        rows = self.rows if compared.all() else self.rows.where(compared)
        return strengths_of(rows, terms, self.exposure[compared], self.outcome[compared])


def gather(
    rows: Table, terms: Terms, weighing: TwoArms | Dosed, weights: np.ndarray, regressed: Regressed, wider: Table | None
) -> Summaries:
    """`terms` are those of the set. A `wider` table has the same people, and other columns to show the balance of."""
    loads = weighing.loads(rows.sampling, weights)
    sources: list[tuple[Table, Sequence[Name], Loads]] = [(rows, list(terms.bases), Loads(loads))]
    if wider is not None:
        others = [name for name in wider.covariates if name not in terms.bases]
        sources.append((wider, others, Loads.carried(loads, rows, unfolded(wider))))
    return Summaries(
        balance=balance_of(weighing, sources),
        spread=spread_of(weighing, rows.sampling, weights),
        strengths=regressed.strengths(terms),
    )


def flow_of(table: Table, rows: Table, gaps: Mapping[Name, int], weighing: TwoArms | Dosed) -> dict[str, Any]:
    """How the people in a table became the rows of an estimate."""
    sampling, outcome = rows.sampling, rows.columns[rows.outcome]
    groups = weighing.in_arm > 0 if isinstance(weighing, TwoArms) else [weighing.compared]
    endings = (EVENT, COMPETING, CENSORED) if outcome.levels == ENDINGS else ()
    return {
        "read": table.size,
        "complete": rows.size,
        "gaps": tuple((str(name), count) for name, count in gaps.items()),
        "endings": {
            ENDINGS[code]: [sampling.size(one & (outcome.values == code)) for one in groups] for code in endings
        },
        "units": None if sampling.units is None else [sampling.unit_count(one) for one in groups],
        "counted": table.design.counted(sampling),
    }
