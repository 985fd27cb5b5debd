"""How often LDP's sets are right, in worlds of known truth: python benchmarks/ldp_quality.py [TABLE ...] [--seed N].

Every call is at default settings. Cells count sets as valid / invalid but harmless / harmful.
"""

import argparse
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress

import numpy as np
import pandas as pd
import worlds
from report import Row, print_tables

import adjplug

Rng = np.random.Generator
SIZES = (10, 20, 40)


def tally(studies: Iterable[worlds.Study], assume: bool = False) -> Row:
    """The same studies with nothing declared and with every non-descendant declared."""
    counts: dict[str, Counter] = {"nothing declared": Counter(), "declared": Counter()}
    for study in studies:
        for mode, declared in zip(counts, [(), study.pretreatment()], strict=True):
            options = {"pretreatment": declared, "assume_no_hidden_confounders": assume}
            with suppress(adjplug.DataError):  # some networks hold a copy of the exposure, and declaring it is refused
                counts[mode][study.judge(adjplug.ldp(study.data, study.x, study.y, **options).adjustment_set)] += 1
    return {mode: f"{count['valid']} / {count['harmless']} / {count['harmful']}" for mode, count in counts.items()}


def drawn(
    rng: Rng, world: str, count: int, rows: int = 5_000, hidden: float = 0.2, effect: bool = True
) -> Iterator[worlds.Study]:
    sizes = (SIZES[i % len(SIZES)] for i in range(count))
    return (worlds.study(rng, world, size, round(size * hidden), rows, effect) for size in sizes)


def shapes(rng: Rng, count: int) -> Iterator[Row]:
    """5,000 rows, and one hidden variable for five observed ones."""
    for world in worlds.WORLDS:
        yield {"world": world, **tally(drawn(rng, world, count))}
    yield {"world": "gaussian, no effect", **tally(drawn(rng, "gaussian", count, effect=False))}


def rows(rng: Rng, count: int) -> Iterator[Row]:
    """Mixed columns, and one hidden variable for five observed ones."""
    for size in (500, 1_000, 2_000, 5_000, 20_000, 100_000):
        yield {"rows": f"{size:,}", **tally(drawn(rng, "mixed", count, size))}


def networks(rng: Rng, count: int) -> Iterator[Row]:
    """Random confounded pairs in bnlearn networks, with three variables hidden and 20,000 rows. A fifth as many."""
    for name in worlds.NETWORKS:
        yield {"network": name, **tally(worlds.network_study(rng, name, 3, 20_000) for _ in range(count // 5))}


def assumed(rng: Rng, count: int) -> Iterator[Row]:
    """Nothing hidden, and the caller says so. Half as many."""
    for world, size in [*((world, 5_000) for world in worlds.WORLDS), ("mixed", 500), ("mixed", 100_000)]:
        yield {"world": world, "rows": f"{size:,}", **tally(drawn(rng, world, count // 2, size, hidden=0), assume=True)}


def precision(rng: Rng, count: int) -> Iterator[Row]:
    """Declared and assumed: the standard error of the effect with our set, as a ratio to that with all declared."""

    def standard_error(study: worlds.Study, z: Iterable[str]) -> float:
        design = pd.get_dummies(
            study.data[[study.y, study.x, *z]].astype({study.y: float, study.x: float}), drop_first=True
        )
        inverse = np.linalg.inv(design.astype(float).cov())
        return np.sqrt(
            (inverse[1, 1] - inverse[0, 1] ** 2 / inverse[0, 0]) / inverse[0, 0] / (len(design) - design.shape[1])
        )

    ratios = []
    for study in drawn(rng, "mixed", count, hidden=0):
        declared = study.pretreatment()
        found = adjplug.ldp(study.data, study.x, study.y, pretreatment=declared, assume_no_hidden_confounders=True)
        ratios.append(standard_error(study, found.adjustment_set) / standard_error(study, declared))
    yield {"world": "mixed", "mean ratio": f"{np.mean(ratios):.3f}", "largest": f"{max(ratios):.3f}"}


if __name__ == "__main__":
    tables = {table.__name__: table for table in (shapes, rows, networks, assumed, precision)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", help=f"any of {', '.join(tables)}; all by default")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--studies", type=int, default=300, help="for each row")
    arguments = parser.parse_args()
    for name in arguments.tables or tables:
        print_tables(tables[name](np.random.default_rng(arguments.seed), arguments.studies))
