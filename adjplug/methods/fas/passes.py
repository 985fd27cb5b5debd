"""Which columns a search gets, and when it is run again with more."""

from collections.abc import Callable
from dataclasses import replace
from itertools import compress

from adjplug.data.columns import MOST_LEVELS
from adjplug.effects.fixed_effects import ADJUSTING_ALPHA, REFUSING_ALPHA, confounding_cluster
from adjplug.knowledge import Knowledge
from adjplug.methods.fas.conclusion import conclude
from adjplug.methods.fas.inference import Inference
from adjplug.methods.fas.question import Question
from adjplug.methods.fas.result import FASResult

Infer = Callable[[Question], Inference]


def with_fixed_effects(question: Question, ask: Callable[[Knowledge], Question], infer: Infer) -> FASResult:
    """Named clusters that confound are required. Others, and too many, leave the sets to the trials' word alone."""
    found, table, known = search(question, infer), question.whole, question.knowledge
    adjusts = known.design.cluster is not None and table.sampling.unit_count() <= MOST_LEVELS
    alpha = ADJUSTING_ALPHA if adjusts else REFUSING_ALPHA
    if (name := confounding_cluster(table, found.best_set, found.terms, known.forbid, alpha)) is None:
        return found
    if adjusts:
        return search(ask(replace(known, require=(*known.require, name))), infer)
    why = f"It identifies clusters. To adjust for up to {MOST_LEVELS:,} of them, pass it as cluster=."
    table = replace(question.table, set_aside=question.table.set_aside | {name: why})
    return search(replace(question, table=table, untested=(*question.untested, name)), infer)


def search(question: Question, infer: Infer) -> FASResult:
    """With a baseline, another column joins only if the trials reject the sets without it and confirm one with it."""
    if not question.knowledge.has_baseline:
        return conclude(infer(question))
    found = infer(question.at_baseline())
    if found.verdict != "none_exists" or not question.undeclared:
        return conclude(found, question.undeclared)
    wider = infer(question)
    added = wider.members & ~wider.prior.baseline
    if wider.verdict == "supported" and added.any():
        return conclude(wider)
    # A later column can cancel a hidden confounder's bias, which a trial that only agrees cannot tell.
    may_belong = wider.verdict != "none_exists" and (wider.prior.precedence.log_odds[added] >= 0).all()
    return conclude(found, question.undeclared, tuple(compress(wider.names, added & may_belong)))
