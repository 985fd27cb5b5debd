"""FAS as the paper prints it (Algorithms 1 to 3), on pyAgrum: the baseline for speed and for the paper's rule.

The data's columns hold the codes 0, 1, 2, ...; `counts` is {arm: {outcome level: participants}}.
"""

from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np
import pandas as pd
import pyagrum
from scipy.special import gammaln, logsumexp
from scipy.stats import chi2_contingency
from scipy.stats.contingency import crosstab


def learn_network(data: pd.DataFrame) -> tuple[pyagrum.BayesNet, dict[str, np.ndarray]]:
    """A hill-climbed network, and the Dirichlet posterior of each of its tables, laid out as pyAgrum's."""
    template = pyagrum.BayesNet()
    for name in data:
        template.add(pyagrum.RangeVariable(name, name, 0, max(int(data[name].max()), 1)))
    learner = pyagrum.BNLearner(data, template)
    learner.setNumberOfThreads(1)
    learner.useGreedyHillClimbing()
    learner.useScoreBDeu()
    for arc in learner.learnDAG().arcs():
        template.addArc(*arc)
    posteriors = {}
    for name in data:
        family = template.cpt(name).names[::-1]
        counts = np.ones(template.cpt(name).toarray().shape)
        np.add.at(counts, tuple(data[member].to_numpy() for member in family), 1)
        posteriors[name] = counts
    return template, posteriors


def subsets(names: Sequence[str]) -> Iterator[tuple[str, ...]]:
    return (members for size in range(len(names) + 1) for members in combinations(names, size))


def associated_with_both(data: pd.DataFrame, exposure: str, outcome: str) -> list[str]:
    def associated(a: str, b: str) -> bool:
        return chi2_contingency(crosstab(data[a], data[b]).count).pvalue < 0.05

    return [v for v in data if v not in (exposure, outcome) and associated(v, exposure) and associated(v, outcome)]


def sample_tables(network: pyagrum.BayesNet, posteriors: dict[str, np.ndarray], rng: np.random.Generator) -> None:
    for name, alpha in posteriors.items():
        amounts = rng.standard_gamma(alpha)
        network.cpt(name).fillWith((amounts / amounts.sum(-1, keepdims=True)).ravel())


def joint(network: pyagrum.BayesNet, names: Sequence[str]) -> np.ndarray:
    inference = pyagrum.LazyPropagation(network)
    inference.setNumberOfThreads(1)
    inference.addJointTarget(set(names))
    table = inference.jointPosterior(set(names))
    return table.toarray().transpose([table.names[::-1].index(name) for name in names])


def adjust(tables: np.ndarray) -> np.ndarray:
    """Equation 1 on tables whose axes are the draw, the exposure, the outcome, then the set's members."""
    tables = tables.reshape(*tables.shape[:3], -1)
    estimates = (tables / (tables.sum(2, keepdims=True) + 1e-300) * tables.sum((1, 2), keepdims=True)).sum(-1)
    return estimates / estimates.sum(2, keepdims=True)


def no_set_score(counts: np.ndarray) -> float:
    levels = counts.shape[1]
    return float(np.sum(gammaln(levels) + gammaln(counts + 1).sum(1) - gammaln(counts.sum(1) + levels)))


def printed_fas(
    data: pd.DataFrame, exposure: str, outcome: str, counts: dict, draws: int = 100, seed: int = 0
) -> tuple[tuple[str, ...] | None, np.ndarray]:
    """Algorithms 1 and 2, with an inference for each set, arm and draw: the best set or None, and its estimate."""
    rng, trial = np.random.default_rng(seed), pd.DataFrame(counts).T.to_numpy(float)
    network, posteriors = learn_network(data)
    best = no_set_score(trial), None, trial / trial.sum(1, keepdims=True)
    for members in subsets(associated_with_both(data, exposure, outcome)):
        score, estimate = 0.0, []
        for arm, results in enumerate(trial):
            predictions = []
            for _ in range(draws):
                sample_tables(network, posteriors, rng)
                predictions.append(adjust(joint(network, [exposure, outcome, *members])[None])[0, arm])
            score += logsumexp(np.log(predictions) @ results) - np.log(draws)
            estimate.append(np.mean(predictions, axis=0))
        if score > best[0]:
            best = score, members, np.array(estimate)
    return best[1:]


class Draws:
    """Draws of the network's joint table, which all sets share. For judging the paper's answers, not its speed."""

    def __init__(self, data: pd.DataFrame, exposure: str, outcome: str, draws: int = 100, seed: int = 0) -> None:
        rng = np.random.default_rng(seed)
        network, posteriors = learn_network(data)
        self.names = [exposure, outcome, *data.columns.drop([exposure, outcome])]
        self.candidates = associated_with_both(data, exposure, outcome)
        factors: list = []
        for name, alpha in posteriors.items():
            amounts = rng.standard_gamma(alpha, (draws, *alpha.shape))
            axes = [..., *map(self.names.index, network.cpt(name).names[::-1])]
            factors += [amounts / amounts.sum(-1, keepdims=True), axes]
        self.tables = np.einsum(*factors, [..., *range(len(self.names))], optimize="greedy")

    def adjusted(self, tables: np.ndarray, members: Sequence[str]) -> np.ndarray:
        return adjust(np.einsum(tables, [..., *range(len(self.names))], [..., 0, 1, *map(self.names.index, members)]))

    def estimate(self, members: Sequence[str]) -> np.ndarray:
        return self.adjusted(self.tables, members).mean(0)

    def choices(self, counts: dict, marginals: dict) -> tuple[tuple[str, ...] | None, tuple[str, ...]]:
        """The hypothesis that wins under Algorithms 1 to 3, and the set of least divergence from the trial."""
        trial = pd.DataFrame(counts).T.to_numpy(float)
        reported = {self.names.index(name): row for name, row in marginals.items()}
        selected = self.tables * selection_weights(self.tables.mean(0), reported)
        scores, divergences = {None: no_set_score(trial)}, {}
        for members in subsets(self.candidates):
            predictions = self.adjusted(selected, members)
            scores[members] = np.sum(logsumexp((np.log(predictions) * trial).sum(-1), axis=0) - np.log(len(selected)))
            divergences[members] = -np.sum(np.log(predictions.mean(0)) * trial)
        return max(scores, key=scores.__getitem__), min(divergences, key=divergences.__getitem__)


def selection_weights(table: np.ndarray, marginals: dict[int, dict]) -> np.ndarray:
    """Algorithm 3, by iterative proportional fitting."""
    weights = np.ones_like(table)
    for _ in range(20):
        for axis, reported in marginals.items():
            margin = (table * weights).sum(tuple(set(range(table.ndim)) - {axis}), keepdims=True)
            wanted = np.reshape([reported.get(level, 0) for level in range(margin.size)], margin.shape)
            weights *= wanted / wanted.sum() / (margin + 1e-300)
    return weights
