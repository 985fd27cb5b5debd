"""The array code against plain, slow versions of the same mathematics."""

from itertools import combinations, permutations, product
from math import lgamma, prod

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import logsumexp

from adjplug import Trial, fas
from adjplug.methods.fas.outcomes import Counts
from adjplug.structure import exact as structure
from tests.fas.worlds import ADJUSTED, confounded, counts_of

quick = settings(max_examples=20, deadline=None, derandomize=True)


def slow_algorithm_2(data, members, counts, rng, draws=3_000):
    """On a complete network, whose posterior is one Dirichlet over the joint table."""
    seen = data.value_counts().to_dict()
    logs, estimates = [], []
    for _ in range(draws):
        joint = dict(zip(seen, rng.dirichlet(list(seen.values())), strict=True))

        def p(joint=joint, **fixed):
            return sum(v for cell, v in joint.items() if fixed.items() <= dict(zip(data, cell, strict=True)).items())

        strata = [{"c": c} for c in data["c"].unique()] if members else [{}]
        theta = {
            (x, y): sum(p(x=x, y=y, **z) / p(x=x, **z) * p(**z) for z in strata) for x in counts for y in counts[x]
        }
        logs.append(sum(counts[x][y] * np.log(share) for (x, y), share in theta.items()))
        estimates.append(list(theta.values()))
    return logsumexp(logs) - np.log(draws), np.mean(estimates, axis=0)


@pytest.mark.parametrize("per_arm", [10, 100])
@pytest.mark.parametrize("levels", [2, 3])
def test_scores_agree_with_algorithm_2(per_arm, levels):
    data, counts, rng = confounded(), counts_of(ADJUSTED, per_arm), np.random.default_rng(0)
    if levels == 3:
        data["y"] += data["y"] * (rng.random(len(data)) < 0.4)
        counts = {x: {0: row[0], 1: row[1] - row[1] // 3, 2: row[1] // 3} for x, row in counts.items()}
    ranking = fas(data, "x", "y", Trial(counts)).ranking.set_index("hypothesis")
    for label, members in [("{}", ()), ("{c}", ("c",))]:
        score, estimate = slow_algorithm_2(data, members, counts, rng, draws=500)
        assert ranking.loc[label, "log_score"] == pytest.approx(score, abs=0.25)
        assert ranking.loc[label].iloc[3:].tolist() == pytest.approx(estimate, abs=0.004)
    uniform = sum(
        lgamma(levels) + sum(lgamma(n + 1) for n in row.values()) - lgamma(per_arm + levels) for row in counts.values()
    )
    assert ranking.loc["no set exists", "log_score"] == pytest.approx(uniform)
    assert ranking["probability"].sum() == pytest.approx(1)


def test_a_huge_trial_does_not_exhaust_the_draws():
    trial = Trial(counts_of(ADJUSTED, 10**7))
    fits = [fas(confounded(), "x", "y", trial, rng=seed) for seed in range(3)]
    assert {fit.adjustment_set for fit in fits} == {("c",)}
    assert np.ptp([fit.no_set_probability for fit in fits]) < 0.1


def family_score(counts, node, parents):
    margins = [np.einsum(counts, range(counts.ndim), [v]) / counts.sum() for v in (*parents, node)]
    family, score = np.einsum(counts, range(counts.ndim), [*parents, node]), 0
    for cell in np.ndindex(family.shape[:-1]):
        alphas = (
            structure.STRUCTURE_PRIOR_ROWS
            * prod(margin[at] for margin, at in zip(margins, cell, strict=False))
            * margins[-1]
        )
        score += lgamma(alphas.sum()) - lgamma(alphas.sum() + family[cell].sum())
        score += sum(lgamma(alpha + n) - lgamma(alpha) for alpha, n in zip(alphas, family[cell], strict=True))
    return score


@quick
@given(st.lists(st.integers(2, 3), min_size=2, max_size=4), st.integers(0, 10**6))
def test_the_learner_finds_the_best_network(shape, seed):
    rng = np.random.default_rng(seed)
    counts = rng.multinomial(150, rng.dirichlet(np.full(prod(shape), 3.0))).reshape(shape).astype(float)

    def best(order):
        return sum(
            max(
                family_score(counts, v, one)
                for k in range(i + 1)
                for one in combinations(order[:i], k)
                if v != 1 or 0 in one
            )
            for i, v in enumerate(order)
        )

    learned = structure.learn_structure(structure.subset_scores(counts))
    scores = {order: best(order) for order in permutations(range(len(shape))) if order.index(0) < order.index(1)}
    assert sum(family_score(counts, *family) for family in learned.parents.items()) == pytest.approx(
        max(scores.values()), abs=1e-3
    )
    for mask, inside in enumerate(product([False, True], repeat=len(shape) - 2)):
        before = set(2 + np.flatnonzero(inside))
        expected = max(score for order, score in scores.items() if set(order[: order.index(0)]) == before)
        assert learned.order_scores[mask] - learned.order_scores.max() == pytest.approx(
            expected - max(scores.values()), abs=1e-3
        )


@quick
@given(st.lists(st.integers(0, 50), min_size=2, max_size=6).filter(any))
def test_angles_turn_back_into_the_same_shares(counts):
    scale, shares = Counts(np.array([counts], float)), np.divide(counts, sum(counts))
    assert scale.decode(scale.encode(shares)) == pytest.approx(shares)


def test_a_regression_on_indicators_is_the_adjustment_formula():
    data = confounded().assign(y=lambda rows: rows.y + np.random.default_rng(2).normal(size=len(rows)))
    ranking = fas(data, "x", "y", Trial.from_means({0: (0.3, 1, 100), 1: (0.5, 1, 100)})).ranking
    by_hand = pd.pivot_table(data, "y", "x", "c") @ data["c"].value_counts(normalize=True)
    assert ranking.set_index("hypothesis").loc["{c}"].iloc[3:].tolist() == pytest.approx(by_hand.tolist(), abs=1e-3)
