"""Signs of a design that nobody declared: an identifier of clusters, and survey weights passed as counts."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from adjplug.data.columns import MOST_CODES
from adjplug.data.design import FEWEST_UNITS, is_nested
from adjplug.data.identifiers import CodeTest, chance_of_spread, is_jagged, level_means
from adjplug.data.names import Name
from adjplug.data.sampling import Sampling
from adjplug.data.table import Table
from adjplug.errors import DataError

ALIKE_ALPHA = 1e-3
NOTABLE_INFLATION = 1.25  # of a variance; it takes a 95% interval's coverage to 92%
FEWEST_IDENTIFIED = 50  # levels; fewer are as likely diagnoses or regions, unless the exposure is assigned by them
MOST_VISITS = 100  # in larger levels, an effect that differs among them is no sign of repeated rows
ASSIGNED = 0.95  # the share of the exposure's variance between levels that leaves too little within to compare
LARGE_COUNT = 20
FEWEST_WEIGHTED_ROWS = 100


class Likeness(NamedTuple):
    """How alike the rows are that share a level."""

    levels: int
    assigns_exposure: bool
    between: float  # the factor by which the levels inflate an effect's variance
    within: float  # and the factor that is left once they are adjusted for

    @classmethod
    def of(cls, codes: np.ndarray, test: CodeTest) -> "Likeness":
        rows = (codes >= 0) & ~np.isnan(test.responses[0] + test.responses[1])
        kept, counts = codes[rows].astype(np.intp), test.sampling.counts[rows]
        sizes = np.bincount(kept, counts)
        levels, people = int(np.count_nonzero(sizes)), sizes.sum()
        if np.count_nonzero(np.bincount(kept) > 1) < FEWEST_UNITS:
            return cls(levels, False, 1.0, 1.0)
        spare = (people - levels) / people

        def split(values: np.ndarray) -> tuple[np.ndarray, float]:
            """What varies within levels, and the share of the variance that lies between them."""
            left = values - (np.bincount(kept, values * counts) / np.maximum(sizes, 1))[kept]
            return left, max(1 - counts @ left**2 / spare / max(counts @ values**2, 1e-300), 0)

        exposure, outcome = (one[rows] - np.average(one[rows], weights=counts) for one in test.responses)
        x, of_x = split(exposure)
        if of_x > ASSIGNED:  # the effect itself would make the levels differ
            outcome = outcome - exposure * (counts @ (exposure * outcome)) / max(counts @ exposure**2, 1e-300)
        y, of_y = split(outcome)
        seen = Sampling.counted(counts)
        is_plain = all(chance_of_spread(*level_means(kept, one, seen)) < ALIKE_ALPHA for one in (exposure, outcome))
        between = 1 + (sizes @ sizes / people - 1) * of_x * of_y * is_plain
        if of_x > ASSIGNED or people > MOST_VISITS * levels:
            return cls(levels, of_x > ASSIGNED, between, 1.0)
        errors = x * (y - x * (counts @ (x * y)) / max(counts @ x**2, 1e-300))
        totals = np.bincount(kept, errors * counts) ** 2
        within = totals.sum() * spare / max(counts @ errors**2, 1e-300)
        freedom = 2 * totals.sum() ** 2 / max(totals @ totals, 1e-300)
        return cls(levels, False, between, within if chdtrc(freedom, freedom * within) < ALIKE_ALPHA else 1.0)

    def inflation(self, adjusted: bool) -> float:
        return self.within if adjusted and not self.assigns_exposure else max(self.between, self.within)


def may_group(table: Table, name: Name) -> bool:
    """A category of many levels, or of a few that seem at a glance to fix the exposure."""
    if not FEWEST_UNITS <= (size := table.columns[name].size) <= MOST_CODES:
        return size > MOST_CODES
    glance = slice(None, None, max(table.length // 200, 1))
    codes, exposure = table[name][glance], table[table.exposure][glance]
    missing = table.columns[table.exposure].missing
    known = codes >= 0 if missing is None else (codes >= 0) & ~missing[glance]
    return bool(known.any()) and is_nested(codes[known], exposure[known])


def find_identifiers(
    candidates: Mapping[Name, np.ndarray], test: CodeTest, declared: Collection[Name]
) -> tuple[list[Name], list[Name]]:
    """The identifiers whose rows are plainly not independent, the worst first; and categories that might be such."""
    found = {name: Likeness.of(codes, test) for name, codes in candidates.items()}
    inflation = {name: one.inflation(name in declared) for name, one in found.items()}
    alike = sorted((name for name in found if inflation[name] > NOTABLE_INFLATION), key=lambda name: -inflation[name])
    identifiers = [
        name
        for name in alike
        if found[name].levels >= FEWEST_IDENTIFIED
        or (found[name].levels > MOST_CODES and found[name].assigns_exposure and name not in declared)
    ]
    return identifiers, [name for name in alike if name in identifiers or name not in declared]


def may_identify(series: pd.Series, declared: bool, test: CodeTest) -> bool:
    """Whether the labels are no measurements, as fractions are, and numbers along which the pair changes smoothly.

    Declared whole numbers may also be a trait of each cluster, such as an income, unless they nearly count up.
    """
    codes, labels = pd.factorize(series)
    is_numeric = series.dtype.kind in "fiu"
    figures = labels if is_numeric else labels.astype(str).str.extract(r"(\d+\.?\d*)", expand=False)
    numbers = np.asarray(figures.astype(float))
    places, distinct = pd.factorize(numbers, sort=True)
    if len(distinct) < len(labels) / 2:  # words
        return True
    if is_numeric and ((distinct % 1).any() or (declared and np.ptp(distinct) >= 2 * len(distinct))):
        return False
    return any(is_jagged(*profile) for profile in test.profiles(np.append(places, -1)[codes]))


def check_counts(table: Table) -> None:
    """Many people do not share a row of measurements that no other row comes to share."""
    counts = table.sampling.counts
    if table.sampling.is_plain or table.length < FEWEST_WEIGHTED_ROWS or np.quantile(counts, 0.05) < LARGE_COUNT:
        return
    measured = [column.values for column in table.columns.values() if not column.discrete]
    if measured and np.ptp(counts) and pd.DataFrame(dict(enumerate(measured))).duplicated().mean() < 0.1:
        raise DataError(
            f"The weights say that {table.length:,} rows hold {table.size:,} people, yet nearly every row has "
            "measurements of its own. They look like survey weights: name their column in survey_weights= instead. "
            "If they are true counts, add survey_weights=False."
        )
