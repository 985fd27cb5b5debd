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
        return chi2_contingency(pd.crosstab(data[a], data[b])).pvalue < 0.05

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


def adjust(table: np.ndarray) -> np.ndarray:
    """Equation 1 on a table whose axes are the exposure, the outcome, then the set's members."""
    table = table.reshape(*table.shape[:2], -1)
    estimate = (table / (table.sum(1, keepdims=True) + 1e-300) * table.sum((0, 1))).sum(-1)
    return estimate / estimate.sum(1, keepdims=True)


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
                predictions.append(adjust(joint(network, [exposure, outcome, *members]))[arm])
            score += logsumexp(np.log(predictions) @ results) - np.log(draws)
            estimate.append(np.mean(predictions, axis=0))
        if score > best[0]:
            best = score, members, np.array(estimate)
    return best[1:]


def papers_rule(
    data: pd.DataFrame, exposure: str, outcome: str, counts: dict, marginals: dict, draws: int = 100, seed: int = 0
) -> dict[str, tuple[tuple[str, ...] | None, np.ndarray]]:
    """The choices of Algorithms 1 to 3 ("paper") and of least divergence ("KL"), each with its estimate.

    For judging answers, not speed: the sets share their draws. With no set, the estimate is the trial's own.
    """
    rng, trial = np.random.default_rng(seed), pd.DataFrame(counts).T.to_numpy(float)
    network, posteriors = learn_network(data)
    names = [exposure, outcome, *data.columns.drop([exposure, outcome])]
    factors: list = []
    for name, alpha in posteriors.items():
        amounts = rng.standard_gamma(alpha, (draws, *alpha.shape))
        factors += [amounts / amounts.sum(-1, keepdims=True), [..., *map(names.index, network.cpt(name).names[::-1])]]
    tables = np.einsum(*factors, [..., *range(len(names))], optimize="greedy")
    selected = tables * selection_weights(tables.mean(0), {names.index(v): row for v, row in marginals.items()})

    def estimates(tables: np.ndarray, members: tuple[str, ...]) -> np.ndarray:
        margins = np.einsum(tables, [..., *range(len(names))], [..., 0, 1, *map(names.index, members)])
        return np.array([adjust(margin) for margin in margins])

    scores, divergences = {None: no_set_score(trial)}, {}
    for members in subsets(associated_with_both(data, exposure, outcome)):
        predictions = estimates(selected, members)
        scores[members] = np.sum(logsumexp((np.log(predictions) * trial).sum(-1), axis=0) - np.log(draws))
        divergences[members] = -np.sum(np.log(predictions.mean(0)) * trial)
    choices = {"paper": max(scores, key=scores.__getitem__), "KL": min(divergences, key=divergences.__getitem__)}
    own = trial / trial.sum(1, keepdims=True)
    return {rule: (z, own if z is None else estimates(tables, z).mean(0)) for rule, z in choices.items()}


def selection_weights(table: np.ndarray, marginals: dict[int, dict]) -> np.ndarray:
    """Algorithm 3, by iterative proportional fitting."""
    weights = np.ones_like(table)
    for _ in range(20):
        for axis, reported in marginals.items():
            margin = (table * weights).sum(tuple(set(range(table.ndim)) - {axis}), keepdims=True)
            wanted = np.reshape([reported.get(level, 0) for level in range(margin.size)], margin.shape)
            weights *= wanted / wanted.sum() / (margin + 1e-300)
    return weights
