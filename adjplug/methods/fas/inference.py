"""From the candidates to what each set predicts, and from there to the posterior."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp, softmax

from adjplug.effects.reference import UNBIASED_FOR_INTERVAL, usual_tolerance
from adjplug.errors import DataError
from adjplug.independence.shapes import refine
from adjplug.methods.fas.benchmark import Benchmark
from adjplug.methods.fas.candidates import Candidates, choose_candidates, least_squares
from adjplug.methods.fas.cohorts import Cohorts
from adjplug.methods.fas.discrepancies import Version, bold, wary
from adjplug.methods.fas.graphical import check_size, graphical_prior
from adjplug.methods.fas.hypotheses import Hypotheses, every_network_set
from adjplug.methods.fas.network import Network
from adjplug.methods.fas.outcomes import Means
from adjplug.methods.fas.priors import SetPrior
from adjplug.methods.fas.question import Question
from adjplug.methods.fas.regression import Regression, for_regression
from adjplug.methods.fas.scoring import PARTICLES, Scorer, root
from adjplug.methods.fas.search import MOST_EXHAUSTIVE, RegressionSearch
from adjplug.methods.fas.verdict import PLACING_ODDS, Choice, choose, judge
from adjplug.structure.precedence import Precedence


class Posterior(NamedTuple):
    """For the rows' population, then for the participants'."""

    centres: np.ndarray  # (population, arm, level)
    draws: np.ndarray  # (population, draw, arm, level)


class Inference:
    """One pass of Algorithm 1 over a question's columns."""

    def __init__(
        self, question: Question, graphical: bool, tolerance: float | None, rng: np.random.Generator, progress: bool
    ) -> None:
        self.question, self.rng, self.progress = question, rng, progress
        if graphical:
            check_size([name for name in question.table.covariates if name not in question.barred])
        self.candidates: Candidates = choose_candidates(question, progress)
        self.rows, self.names = self.candidates.rows, self.candidates.names
        self.check_arms()
        self.cohorts = Cohorts(question, self.rows)
        self.scorer = Scorer(question, self.cohorts, self.rows, self.names)
        self.model, self.prior, self.hypotheses = self.predict(graphical)

        self.truths, some_set = self.scorer.moments(self.hypotheses.predictions), self.prior.some_set
        self.noise = self.scorer.standard_error(self.truths.take(slice(1)))
        versions = wary(some_set, self.noise)
        self.log_scores = self.scorer.log_scores(self.truths, versions)
        logs, valid = self.weighed(self.log_scores, versions), [one.valid for one in versions]
        posterior = softmax(logs)
        self.no_set = float(1 - posterior[:, valid].sum())
        self.shifted = float(posterior[:, [bool(one.lift or one.selected) for one in versions]].sum())
        self.chances = softmax(logsumexp(logs[:, valid], axis=1))  # given that some set is valid
        self.own_chances = self.chances * self.hypotheses.own_share  # without the unscored sets that each stands for

        self.benchmark = self.measure(first := int(self.own_chances.argmax()))
        self.tolerance = tolerance or usual_tolerance(self.benchmark.spread, self.benchmark.risk)
        contrasts = self.contrasts(self.hypotheses.predictions)
        self.choice: Choice = choose(self.hypotheses.sets, self.chances, self.own_chances, contrasts, self.tolerance)
        if self.choice.chosen != first:
            self.benchmark = self.measure(self.choice.chosen)
        self.doubtful = self.unplaced(versions) if self.choice.settled else self.choice.disputed & ~self.prior.baseline
        self.verdict = judge(
            self.benchmark, self.tolerance, self.no_set, self.choice.settled, bool(self.doubtful.any())
        )

    @property
    def members(self) -> np.ndarray:
        return self.hypotheses.sets[self.choice.chosen]

    def unplaced(self, versions: list[Version]) -> np.ndarray:
        """The members that move the estimate, and that the rows and the trials together do not put first.

        A set can come close because a mediator's bias cancels a missing confounder's.
        """
        odds = self.prior.precedence.log_odds
        suspects = self.members & (odds < np.log(PLACING_ODDS))
        if not suspects.any():
            return suspects
        predictions = self.predictions(
            np.vstack([self.members, self.members & ~np.eye(len(odds), dtype=bool)[suspects]])
        )
        valid = [one for one in versions if one.valid]
        scores = logsumexp(
            self.scorer.log_scores(self.scorer.moments(predictions), valid), 1, [one.prior for one in valid]
        )
        contrasts = self.contrasts(predictions)
        matters = np.abs(contrasts[1:] - contrasts[0]).max(1) > self.tolerance
        suspects[suspects] = matters & (odds[suspects] + scores[0] - scores[1:] < np.log(PLACING_ODDS))
        return suspects

    def contrasts(self, predictions: np.ndarray) -> np.ndarray:
        return np.tensordot(predictions[:, :, 0].mean(1), self.benchmark.contrasts, ([1, 2], [1, 2]))

    def predictions(self, sets: np.ndarray) -> np.ndarray:
        if isinstance(self.model, Network):
            return self.model.predict(
                np.pad(sets, [(0, 0), (0, len(self.model.names) - len(self.names))]), self.rng, False
            )
        noise = self.model.noise(self.rng)
        return np.array([self.model.predict(members, noise) for members in sets])

    def check_arms(self) -> None:
        exposure = self.rows.exposure
        for arm in np.setdiff1d(self.question.results.arms, self.rows[exposure]):
            label = (self.rows.columns[exposure].levels or ())[arm]
            raise DataError(
                f"No row with {exposure!r} equal to {label!r} has values in the other columns that are needed. "
                "Fill in the missing values, or leave that arm out of the trial."
            )

    def predict(self, graphical: bool) -> tuple[Network | Regression, SetPrior, Hypotheses]:
        """Fit the observational rows, and draw what each set predicts for each population."""
        question, rows, names = self.question, self.rows, self.names
        required = np.array([name in question.knowledge.require for name in names], bool)
        baseline = np.array([name in question.baseline for name in names], bool)

        def prior_with(precedence: Precedence) -> SetPrior:
            plain = SetPrior(required, precedence)
            if self.candidates.untested:  # it may be the confounder
                plain = replace(plain, some_set=UNBIASED_FOR_INTERVAL)
            return graphical_prior(question.table, names, plain, self.rng, self.progress) if graphical else plain

        if self.candidates.tabular:
            forbidden = [name for name in question.reported if name not in names]
            network = Network(rows, [*names, *forbidden], self.cohorts.populations, question.results.arms)
            if network.fits():
                orders = network.structure.order_scores.reshape(2 ** len(names), -1)[:, -1]  # the reported come first
                prior = prior_with(Precedence.in_network(orders, baseline))
                return network, prior, every_network_set(network, prior, self.rng, self.progress)
        terms = refine(rows, names, self.candidates.terms)
        model = Regression(rows, for_regression(rows, terms, names), self.cohorts.shares, question.results)
        quick = least_squares(rows, terms, names)
        ends = quick.exposure_end, quick.pair_end
        prior = prior_with(Precedence.by_links(quick.covariance, ends, quick.needs, quick.size, baseline))
        search = RegressionSearch(model, quick, prior, self.rng, self.progress)
        return (
            model,
            prior,
            search.exhaustive() if np.sum(~required) <= MOST_EXHAUSTIVE else search.sampled(self.scorer),
        )

    def measure(self, hypothesis: int) -> Benchmark:
        """One set against the trials."""
        table, results, scale = self.question.table, self.question.results, self.question.results.scale
        own = np.tensordot(self.cohorts.trial_shares, self.hypotheses.predictions[hypothesis].mean(0), 1)
        mean, covariance = self.scorer.shortfall(self.truths.take(slice(hypothesis, hypothesis + 1)))
        half = self.rng.standard_normal((PARTICLES // 2, len(mean))) @ root(covariance)
        reference = scale.decode(scale.encode(own) + (mean + np.vstack([half, -half])).reshape(PARTICLES, len(own), -1))
        shares = own.mean(0)
        spread = scale.sd if isinstance(scale, Means) else np.sqrt(np.max(shares * (1 - shares)))
        arms = tuple((table.columns[table.exposure].levels or ())[code] for code in results.arms)
        return Benchmark(arms, table.columns[table.outcome].levels, own, reference, float(spread))

    def combine(self) -> Posterior:
        """Trials and rows together, over all hypotheses."""
        scorer, truths, some_set = self.scorer, self.truths, self.prior.some_set
        versions = bold(some_set, scorer.discrepancies.crossing)
        logs = self.weighed(scorer.log_scores(truths, versions), versions)
        centres = middle(scorer.draws(truths, versions, logs, self.rng))
        if not isinstance(scorer.scale, Means):
            centres = centres.clip(1e-9) / centres.clip(1e-9).sum(-1, keepdims=True)
        versions = wary(min(some_set, UNBIASED_FOR_INTERVAL), self.noise)
        return Posterior(centres, scorer.draws(truths, versions, self.weighed(self.log_scores, versions), self.rng))

    def weighed(self, log_scores: np.ndarray, versions: list[Version]) -> np.ndarray:
        return log_scores + np.log(np.outer(self.hypotheses.priors, [one.prior for one in versions]) + 1e-300)


def middle(draws: np.ndarray) -> np.ndarray:
    """The median, which errs least, of the arms' common level and of each arm's distance from that.

    Arm by arm, a level that is in doubt between two values would spoil the contrast.
    """
    level = draws.mean(-2, keepdims=True)
    return np.median(level, axis=1) + np.median(draws - level, axis=1)
