"""The FAS paper's experiments: python -m benchmarks.fas_paper [STUDIES]

Each figure is the median, over studies, of the mean absolute error in P(y | do(x)). VWS, HPM and BD are told the true
graph or its equivalence class. All but our own estimate adjust with the same learned network.
"""

import sys
import warnings
from collections.abc import Iterator

import networkx as nx
import numpy as np

import adjplug
from adjplug.methods.fas.graphical import claims, ground, mask
from benchmarks.fas_baseline import Draws
from benchmarks.fas_worlds import TrialStudy, trial_study
from benchmarks.report import Row, print_tables

COVARIATES = 6
PER_ARM = 200


def disjunctive_causes(study: TrialStudy) -> set[str]:
    """VanderWeele and Shpitser: the observed causes of the exposure or the outcome that precede the exposure."""
    return (nx.ancestors(study.dag, "y") - nx.descendants(study.dag, "x") - {"x"}) & set(study.data)


def pruned(study: TrialStudy, members: set[str]) -> set[str]:
    """Henckel, Perkovic and Maathuis: drop each member that the exposure and the rest separate from the outcome."""
    for name in sorted(members):
        if nx.is_d_separator(study.dag, {name}, {"y"}, members - {name} | {"x"}):
            members = members - {name}
    return members


class EquivalenceClass:
    """Asks clingo which sets are valid in some semi-Markov model with the true graph's separations."""

    def __init__(self) -> None:
        self.claims = list(claims(COVARIATES + 2))
        self.control = ground(COVARIATES, dict.fromkeys(self.claims, 0), [])
        self.control.configuration.solve.models = 1
        self.connected, self.valid = (
            {tuple(term.number for term in atom.symbol.arguments): atom.literal for atom in atoms}
            for atoms in (self.control.symbolic_atoms.by_signature(*one) for one in [("connected", 3), ("valid", 1)])
        )

    def possible_sets(self, study: TrialStudy) -> list[list[str]]:
        names, facts, found = list(study.data), [], set()
        for a, b, given in self.claims:
            apart = nx.is_d_separator(study.dag, {names[a]}, {names[b]}, {names[v] for v in given})
            facts.append(self.connected[a, b, mask(given)] * (-1 if apart else 1))
        for key, literal in self.valid.items():
            if key not in found:
                with self.control.solve(assumptions=[*facts, literal], yield_=True) as graphs:
                    for graph in graphs:
                        found |= {other for other, valid in self.valid.items() if graph.is_true(valid)}
        return [[name for v, name in enumerate(names) if members >> v & 1] for (members,) in found]


def errors(study: TrialStudy, equivalence: EquivalenceClass) -> dict[str, float]:
    def error(estimate: np.ndarray | None) -> float:
        return float(np.abs((study.alone if estimate is None else np.asarray(estimate)) - study.truth).mean())

    draws, causes = Draws(study.data, "x", "y"), disjunctive_causes(study)
    winner, nearest = draws.choices(study.counts, study.marginals)
    possible = [error(draws.estimate(members)) for members in equivalence.possible_sets(study)] or [np.nan]
    return {
        "adjplug": error(adjplug.fas(study.data, "x", "y", study.trial).estimate),
        "Paper's FAS": error(None if winner is None else draws.estimate(winner)),
        "Trial alone": error(None),
        "KL": error(draws.estimate(nearest)),
        "VWS": error(draws.estimate(sorted(causes))),
        "HPM": error(draws.estimate(sorted(pruned(study, causes)))),
        "BD best": min(possible),
        "BD worst": max(possible),
    }


def experiments(count: int) -> Iterator[Row]:
    equivalence = EquivalenceClass()
    for pretreatment in (False, True):
        for i, selection in enumerate(["none", "reported", "unreported"]):
            rng = np.random.default_rng([pretreatment, i])
            found = [errors(trial_study(rng, pretreatment, selection, PER_ARM), equivalence) for _ in range(count)]
            medians = {method: f"{np.nanmedian([one[method] for one in found]):.4f}" for method in found[0]}
            yield {"Graphs": "pretreatment" if pretreatment else "random", "Selection": selection, **medians}


if __name__ == "__main__":
    warnings.simplefilter("ignore", adjplug.AdjplugWarning)
    print_tables(experiments(int(sys.argv[1]) if sys.argv[1:] else 50))
