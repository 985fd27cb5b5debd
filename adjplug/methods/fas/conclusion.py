"""The last checks on a set, and everything that the caller may ask about it."""

from dataclasses import replace
from itertools import compress

import numpy as np
from scipy.special import expit

from adjplug.data import Name, Table, in_order
from adjplug.effects.controls import failed_controls
from adjplug.effects.overlap import MOST_UNMATCHED
from adjplug.independence.shapes import refine
from adjplug.methods.fas.discrepancies import shares_within
from adjplug.methods.fas.estimates import Combined, fingerprint
from adjplug.methods.fas.inference import Inference
from adjplug.methods.fas.network import Network
from adjplug.methods.fas.outcomes import Means, Results
from adjplug.methods.fas.personal import Personal
from adjplug.methods.fas.regression import Regression
from adjplug.methods.fas.result import GIVES_SET, FASResult, Scored
from adjplug.methods.fas.strata import empty_strata

SETS_WITH_DRAWS = 30


def conclude(found: Inference, undeclared: tuple[Name, ...] = (), asked: tuple[Name, ...] = ()) -> FASResult:
    """`undeclared` columns were no candidates. The answer turns on the `asked` ones among them."""
    question, candidates, hypotheses, model, cohorts = (
        found.question,
        found.candidates,
        found.hypotheses,
        found.model,
        found.cohorts,
    )
    table, results, rows, names = question.table, question.results, found.rows, found.names
    members, verdict = tuple(compress(names, found.members)), found.verdict
    if verdict == "undetermined":
        asked = tuple(compress(names, found.doubtful))
    failed = failed_controls(question.whole, question.knowledge.controls, members)
    if asked or (verdict in GIVES_SET and failed) or (verdict == "compatible" and candidates.untested):
        verdict = "undetermined"
    given = verdict in GIVES_SET
    terms = refine(rows, members if given else (), model.terms if isinstance(model, Regression) else None)
    terms = terms.over({name: rows.columns[name] for name in terms.bases}, rows.sampling)

    strata, lacking = empty_strata(rows, members, results.arms, jointly=isinstance(model, Network))
    gaps = cohorts.shares @ lacking
    unchecked = gaps[0] - cohorts.trial_shares @ gaps  # where neither the rows nor the trials have an arm
    unlinked = unchecked > MOST_UNMATCHED or (cohorts.selected and found.verdict == "none_exists")
    centres, draws = found.combine()
    order = np.argsort(-found.own_chances, kind="stable")
    return FASResult(
        exposure=table.exposure,
        outcome=table.outcome,
        adjustment_set=members if given else None,
        verdict=verdict,
        **FASResult.about(replace(question.typed, set_aside=table.set_aside | candidates.set_aside), rows.covariates),
        declared=in_order(name for name in question.knowledge.declared if name in table.columns),
        failed_controls=failed,
        untested=candidates.untested,
        curved=terms.curved,
        terms=terms,
        participants=tuple(question.participants),
        arms=found.benchmark.arms,
        levels=found.benchmark.levels,
        candidates=names,
        undeclared=undeclared,
        best_set=members,
        doubtful=asked,
        no_set_probability=found.no_set,
        shift_probability=found.shifted,
        closeness=found.choice.closeness,
        tolerance=found.tolerance,
        selected=cohorts.selected,
        extrapolated_share=float(gaps[0]),
        draws=None if unlinked else draws[0],
        _combined=Combined(
            outcome=table.outcome,
            centres=centres,
            trial_draws=draws[1],
            benchmark=found.benchmark,
            populations=tuple(zip(cohorts.trials, cohorts.sizes.tolist(), strict=True)),
            fingerprint=fingerprint(question.whole, members),
        ),
        _scored=Scored(
            sets=hypotheses.sets[order],
            probabilities=(1 - found.no_set) * found.own_chances[order],
            log_scores=found.log_scores[order, 0],
            estimates=hypotheses.predictions[order, :, 0].mean(1),
            draws=hypotheses.predictions[order[:SETS_WITH_DRAWS], :, 0],
            inclusion=found.chances @ hypotheses.sets,
            precedence=expit(found.prior.precedence.log_odds),
        ),
        _results=results,
        _unadjusted=unadjusted(rows, results),
        _strata=strata,
        _personal=Personal(model.conditional(members), terms.bases) if given else None,
    )


def unadjusted(rows: Table, results: Results) -> tuple[np.ndarray, np.ndarray]:
    """Each arm's plain mean response, and the standard error of that."""
    shares, responses = shares_within(rows, results.arms), rows.columns[rows.outcome].responses()
    means, everyone = shares @ responses.T, rows.sampling.weights / rows.sampling.weights.sum()
    influence = ((shares / everyone)[:, None] * (responses - means[..., None])).reshape(-1, rows.length)
    errors = np.linalg.norm(rows.sampling.contributions(influence), axis=1).reshape(means.shape)
    scale = results.scale
    return (scale.decode(means), errors * scale.sd) if isinstance(scale, Means) else (means, errors)
