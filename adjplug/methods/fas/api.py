"""Algorithm 1, step by step."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import compress
from typing import Any, Literal

import numpy as np
from scipy.special import expit, logit

from adjplug.data import Name, Table, in_order
from adjplug.data.frames import weighting
from adjplug.effects.controls import failed_controls
from adjplug.effects.overlap import empty_strata
from adjplug.effects.reference import check_tolerance
from adjplug.errors import AdjplugWarning, DataError
from adjplug.independence.shapes import refine
from adjplug.knowledge import Knowledge
from adjplug.methods.fas.candidates import Candidates, choose_candidates, least_squares
from adjplug.methods.fas.discrepancies import shares_within
from adjplug.methods.fas.graphical import check_size, graphical_prior
from adjplug.methods.fas.hypotheses import Hypotheses, every_network_set
from adjplug.methods.fas.membership import doubtful_members
from adjplug.methods.fas.network import Network
from adjplug.methods.fas.outcomes import Means, Results
from adjplug.methods.fas.personal import Personal
from adjplug.methods.fas.population import Population, fit_population
from adjplug.methods.fas.priors import NO_SET_PRIOR, SetPrior
from adjplug.methods.fas.question import Question, read_question
from adjplug.methods.fas.regression import Regression, for_regression
from adjplug.methods.fas.result import FASResult, Scored
from adjplug.methods.fas.scoring import Posterior, Scorer
from adjplug.methods.fas.search import MOST_EXHAUSTIVE, RegressionSearch
from adjplug.methods.fas.trial import Trial
from adjplug.methods.fas.verdict import decide
from adjplug.methods.fas.words import overlap_note

NOTABLE_GAP = 0.05  # the share of the population in empty strata that earns a warning
SETS_WITH_DRAWS = 30
NO_SET_IF_UNTESTED = 0.9

Doubts = Callable[[np.ndarray, float], np.ndarray]  # from a set and the tolerance to its doubtful members


def fas(
    data: Any,
    exposure: Name,
    outcome: Name,
    trial: Trial | Sequence[Trial],
    *,
    pretreatment: Any = (),
    require: Any = (),
    forbid: Any = (),
    tiers: Any = None,
    instruments: Any = (),
    negative_controls: Any = (),
    tolerance: float | None = None,
    categorical: Any = (),
    numeric: Any = (),
    prior: Literal["default", "graphical"] = "default",
    weights: Any = None,
    rng: int | np.random.Generator | None = 0,
    progress: bool = True,
) -> FASResult:
    """Find the covariates whose adjustment reproduces a trial, and estimate the effect from both sources.

    Parameters
    ----------
    data
        Observational rows: a pandas, Polars or Arrow table. Every other column is a candidate.
    exposure, outcome
        Column names. The trial's arms and outcome levels are matched to their values by label.
    trial
        A `Trial`, or a list of trials of the same question.
    pretreatment
        Columns that the exposure cannot affect. Sets that hold them start out more probable.
    require, forbid
        Columns that every set must hold, and columns that no set may hold.
    tiers, categorical, numeric
        As in `ldp`.
    instruments
        Causes of the exposure that reach the outcome only through it. No set needs one, so none holds one.
    negative_controls
        Outcomes that share the confounders, and that the exposure cannot affect. A set that fails one is withheld.
    tolerance
        How far, in the outcome's units, a supported set's estimate for an arm may be from the truth. By default a
        tenth of the outcome's standard deviation.
    prior
        "graphical" counts the causal graphs that fit the data (Equation 6). It needs clingo and a tiny table.
    weights
        Frequency counts: the name of a column, or a count per row.
    rng
        The seed or generator of the posterior draws. The default makes each call repeat exactly.
    progress
        Show a progress bar on a terminal or in a notebook when a step takes over a second.

    Returns
    -------
    FASResult
        Its `adjustment_set` is a tuple of columns, ``()`` to adjust for nothing, or ``None`` for no answer.

    Examples
    --------
    Counts of records, in which the old get the drug more often and have more pain:

    >>> import pandas as pd
    >>> cells = pd.MultiIndex.from_product([[0, 1]] * 3, names=["old", "drug", "pain"]).to_frame(index=False)
    >>> records = cells.assign(n=[3600, 400, 700, 300, 500, 500, 1200, 2800])
    >>> trial = Trial({0: {0: 700, 1: 300}, 1: {0: 500, 1: 500}})
    >>> fas(records, "drug", "pain", trial, weights="n").adjustment_set
    ('old',)
    """
    if prior not in ("default", "graphical"):
        raise DataError(f"Unknown prior {prior!r}. Use 'default' or 'graphical'.")
    check_tolerance(tolerance)
    knowledge = Knowledge.read(
        *(exposure, outcome, tiers),
        pretreatment=pretreatment,
        require=require,
        forbid=forbid,
        instruments=instruments,
        negative_controls=negative_controls,
        categorical=categorical,
        numeric=numeric,
    )
    question = read_question(data, exposure, outcome, trial, knowledge, weights, progress)
    table, results, generator = question.table, question.results, np.random.default_rng(rng)
    if prior == "graphical":
        check_size([name for name in table.covariates if name not in question.barred])
    candidates = choose_candidates(question, progress)
    rows, names = candidates.rows, candidates.names
    check_arms(rows, results.arms)

    trials = list(zip(question.marginals, question.participants, strict=True))
    populations = [fit_population(marginals, rows, size) for marginals, size in trials if marginals]
    reports = np.array([bool(marginals) for marginals in question.marginals])
    set_prior = SetPrior(
        required=np.array([name in knowledge.require for name in names], bool),
        baseline=np.array([name in knowledge.pretreatment or name in question.reported for name in names], bool),
    )
    if prior == "graphical":
        set_prior = graphical_prior(table, names, set_prior, generator, progress)
    if candidates.untested:  # it may be the confounder, so only a trial that can win against long odds supports a set
        set_prior = replace(set_prior, no_set=max(set_prior.no_set, NO_SET_IF_UNTESTED))
    scorer = Scorer(results, np.cumsum(reports) * reports, rows, names, set_prior.no_set)
    model, hypotheses, doubts = predict(question, candidates, populations, set_prior, scorer, generator, progress)
    posterior = scorer.posterior(hypotheses.predictions, hypotheses.priors, generator)
    selected = len(populations) == len(trials) and all(one.differs for one in populations)
    result = conclude(question, candidates, model, hypotheses, doubts, posterior, selected, tolerance)
    if result.verdict == "supported" and result.extrapolated_share > NOTABLE_GAP:
        warnings.warn(overlap_note(result), AdjplugWarning, stacklevel=2)
    return replace(result, weighting=weighting(weights))


def predict(
    question: Question,
    candidates: Candidates,
    populations: list[Population],
    prior: SetPrior,
    scorer: Scorer,
    rng: np.random.Generator,
    progress: bool,
) -> tuple[Network | Regression, Hypotheses, Doubts]:
    """Fit the observational rows, and draw what each set predicts for the trials."""
    rows, names = candidates.rows, candidates.names
    if candidates.tabular:
        forbidden = [name for name in question.reported if name not in names]
        network = Network(rows, [*names, *forbidden], populations, question.results.arms)
        if network.fits():
            return network, every_network_set(network, prior, rng, progress), lambda members, _: np.zeros_like(members)
    terms = refine(rows, names, candidates.terms)
    model = Regression(rows, for_regression(rows, terms, names), populations, question.results)
    search = RegressionSearch(model, least_squares(rows, terms, names), prior, rng, progress)
    hypotheses = search.exhaustive() if np.sum(~prior.required) <= MOST_EXHAUSTIVE else search.sampled(scorer)
    return model, hypotheses, partial(doubtful_members, search, scorer)


def conclude(
    question: Question,
    candidates: Candidates,
    model: Network | Regression,
    hypotheses: Hypotheses,
    doubts: Doubts,
    posterior: Posterior,
    selected: bool,
    tolerance: float | None,
) -> FASResult:
    """Reach the verdict, and gather what the caller may ask about it."""
    table, results, rows, names = question.table, question.results, candidates.rows, candidates.names
    own = hypotheses.predictions[:, :, 0]
    probabilities, no_set = posterior.valid * hypotheses.own_share, float(1 - posterior.valid.sum())

    def doubtful(chosen: int, tolerance: float) -> tuple[Name, ...]:
        return tuple(compress(names, doubts(hypotheses.sets[chosen], tolerance)))

    # Long odds on account of an untested column withhold a set, but only the trial can say that none exists.
    wariness = logit(NO_SET_IF_UNTESTED) - logit(NO_SET_PRIOR) if candidates.untested else 0
    refuted = bool(no_set > expit(wariness))
    estimates = own.mean(1)
    verdict = decide(probabilities, no_set, estimates, posterior.particles, results.scale, doubtful, tolerance, refuted)
    members = tuple(name for name, inside in zip(names, hypotheses.sets[verdict.chosen], strict=True) if inside)
    failed = failed_controls(question.whole, question.knowledge.controls, members)
    if failed and verdict.name == "supported":
        verdict = verdict._replace(name="undetermined")
    supported = verdict.name == "supported"
    strata, gap = empty_strata(rows, members, results.arms, jointly=isinstance(model, Network))
    terms = refine(rows, members if supported else (), model.terms if isinstance(model, Regression) else None)
    terms = terms.over({name: rows.columns[name] for name in terms.bases}, rows.sampling)
    order = np.argsort(-probabilities, kind="stable")
    arm_labels = table.columns[table.exposure].levels or ()
    return FASResult(
        exposure=table.exposure,
        outcome=table.outcome,
        adjustment_set=members if supported else None,
        verdict=verdict.name,
        **FASResult.about(replace(table, set_aside=table.set_aside | candidates.set_aside), rows.covariates),
        declared=in_order(name for name in question.knowledge.declared if name in table.columns),
        failed_controls=failed,
        untested=candidates.untested,
        curved=terms.curved,
        terms=terms,
        participants=tuple(question.participants),
        arms=tuple(arm_labels[code] for code in results.arms),
        levels=table.columns[table.outcome].levels,
        candidates=names,
        best_set=members,
        doubtful=verdict.doubtful,
        no_set_probability=no_set,
        shift_probability=posterior.shifted,
        closeness=verdict.closeness,
        tolerance=verdict.tolerance,
        selected=selected,
        extrapolated_share=gap,
        draws=None if selected and verdict.name == "none_exists" else posterior.particles,
        _scored=Scored(
            sets=hypotheses.sets[order],
            probabilities=probabilities[order],
            log_scores=posterior.log_scores[order],
            estimates=estimates[order],
            draws=own[order[:SETS_WITH_DRAWS]],
            inclusion=np.average(hypotheses.sets, 0, posterior.valid + 1e-300),
        ),
        _results=results,
        _unadjusted=unadjusted(rows, results),
        _strata=strata,
        _personal=Personal(model.conditional(members), terms.bases) if supported else None,
    )


def check_arms(rows: Table, arms: np.ndarray) -> None:
    exposure = rows.exposure
    for arm in np.setdiff1d(arms, rows[exposure]):
        label = (rows.columns[exposure].levels or ())[arm]
        raise DataError(
            f"No row with {exposure!r} equal to {label!r} has values in the other columns that are needed. "
            "Fill in the missing values, or leave that arm out of the trial."
        )


def unadjusted(rows: Table, results: Results) -> tuple[np.ndarray, np.ndarray]:
    """Each arm's plain mean response, and the standard error of that."""
    shares, responses = shares_within(rows, results.arms), rows.columns[rows.outcome].responses().T
    means = shares @ responses
    errors = np.sqrt(
        np.maximum(shares @ responses**2 - means**2, 0) * (shares**2 @ (1 / rows.sampling.counts))[:, None]
    )
    scale = results.scale
    return (scale.decode(means), errors * scale.sd) if isinstance(scale, Means) else (means, errors)
