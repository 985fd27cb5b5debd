"""An identifier of clusters is no ordinary candidate, but it may confound, and the exposure cannot affect it."""

from collections.abc import Callable
from dataclasses import replace

from adjplug.data import Table
from adjplug.effects.fixed_effects import ADJUSTING_ALPHA, REFUSING_ALPHA, confounding_cluster
from adjplug.knowledge import Knowledge
from adjplug.methods.ldp.result import LDPResult


def with_fixed_effects(
    found: LDPResult, table: Table, knowledge: Knowledge, search_again: Callable[[Knowledge], LDPResult] | None
) -> LDPResult:
    """The result, once the clusters are allowed for as a confounder. An audited set is not searched again."""
    adjusts = search_again is not None and knowledge.design.cluster is not None
    alpha = ADJUSTING_ALPHA if adjusts else REFUSING_ALPHA
    if (name := confounding_cluster(table, found.best_set, found.terms, knowledge.forbid, alpha)) is None:
        return found
    if search_again and adjusts:
        return search_again(replace(knowledge, require=(*knowledge.require, name)))
    if found.verdict != "assumed":
        return found
    advice = (
        f"{name} confounds: the effect within its clusters differs from that between them. If it identifies people or "
        f"places, {'pass it as cluster=' if search_again else 'add it to the set'}. "
        f"If {found.exposure} can affect it, name it in forbid=."
    )
    return replace(found, verdict="undetermined", adjustment_set=None, advice=advice)
