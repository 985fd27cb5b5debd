"""The FAS paper's experiments: python -m benchmarks.fas_paper [STUDIES]

Each figure is the median, over studies, of the mean absolute error in P(y | do(x)). VWS, HPM and BD are told the true
graph or its equivalence class. All but our own estimate adjust with the same learned network.
"""

import sys
import warnings
from collections.abc import Iterable, Iterator

import clingo
import networkx as nx
import numpy as np

import adjplug
from adjplug.methods.fas.graphical import claims, ground, mask
from benchmarks.fas_baseline import Draws, subsets
from benchmarks.fas_worlds import TrialStudy, trial_study
from benchmarks.report import Row, print_tables

PER_ARM = 200


def disjunctive_causes(study: TrialStudy) -> set[str]:
    """VanderWeele and Shpitser: the observed causes of the exposure or the outcome that precede the exposure."""
    return (nx.ancestors(study.dag, "y") - nx.descendants(study.dag, "x") - {"x"}) & set(study.data)


def pruned(study: TrialStudy, members: set[str]) -> set[str]:
    """Henckel, Perkovic and Maathuis: drop each member that the exposure and the rest separate from the outcome."""
    for name in sorted(members):
        if separated(study, name, "y", members - {name} | {"x"}):
            members = members - {name}
    return members


class EquivalenceClass:
    """Asks clingo whether a set is valid in some semi-Markov model with the true graph's separations."""

    def __init__(self, study: TrialStudy) -> None:
        self.names = names = list(study.data)
        self.control = ground(len(names) - 2, dict.fromkeys(claims(len(names)), 0), [])
        self.control.configuration.solve.models = 1
        self.control.configuration.solve.opt_mode = "ignore"
        self.facts = [
            (atom("connected", a, b, mask(given)), not separated(study, names[a], names[b], [names[v] for v in given]))
            for a, b, given in claims(len(names))
        ]
        self.answers: dict[tuple[str, ...], bool] = {}

    def allows(self, members: tuple[str, ...]) -> bool:
        if members not in self.answers:
            valid = atom("valid", mask([self.names.index(name) for name in members]))
            self.answers[members] = self.control.solve(assumptions=[*self.facts, (valid, True)]).satisfiable
        return self.answers[members]


def atom(name: str, *numbers: int) -> clingo.Symbol:
    return clingo.Function(name, [clingo.Number(number) for number in numbers])


def separated(study: TrialStudy, a: str, b: str, given: Iterable[str]) -> bool:
    return nx.is_d_separator(study.dag, {a}, {b}, set(given))


def errors(study: TrialStudy, equivalence: EquivalenceClass) -> dict[str, float]:
    def error(estimate: np.ndarray | None) -> float:
        return float(np.abs((study.alone if estimate is None else np.asarray(estimate)) - study.truth).mean())

    draws, causes = Draws(study.data, "x", "y"), disjunctive_causes(study)
    winner, nearest = draws.choices(study.counts, study.marginals)
    ranked = sorted((error(draws.estimate(members)), members) for members in subsets(draws.names[2:]))
    best, worst = (next((e for e, z in order if equivalence.allows(z)), np.nan) for order in (ranked, ranked[::-1]))
    return {
        "adjplug": error(adjplug.fas(study.data, "x", "y", study.trial).estimate),
        "Paper's FAS": error(None if winner is None else draws.estimate(winner)),
        "Trial alone": error(None),
        "KL": error(draws.estimate(nearest)),
        "VWS": error(draws.estimate(sorted(causes))),
        "HPM": error(draws.estimate(sorted(pruned(study, causes)))),
        "BD best": best,
        "BD worst": worst,
    }


def experiments(count: int) -> Iterator[Row]:
    for pretreatment in (False, True):
        found: dict[str, list] = {"none": [], "reported": [], "unreported": []}
        for seed in range(count):  # a seed gives the same graph under each selection
            studies = {one: trial_study(np.random.default_rng(seed), pretreatment, one, PER_ARM) for one in found}
            equivalence = EquivalenceClass(studies["none"])
            for selection, study in studies.items():
                same_graph = nx.utils.graphs_equal(study.dag, studies["none"].dag)
                found[selection].append(errors(study, equivalence if same_graph else EquivalenceClass(study)))
        for selection, rows in found.items():
            medians = {method: f"{np.nanmedian([row[method] for row in rows]):.4f}" for method in rows[0]}
            yield {"Graphs": "pretreatment" if pretreatment else "random", "Selection": selection, **medians}


if __name__ == "__main__":
    warnings.simplefilter("ignore", adjplug.AdjplugWarning)
    print_tables(experiments(int(sys.argv[1]) if sys.argv[1:] else 50))
