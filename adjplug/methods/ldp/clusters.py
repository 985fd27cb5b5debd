"""An identifier of clusters is no ordinary candidate, but it may confound, and the exposure cannot affect it."""

from collections.abc import Callable
from dataclasses import replace

from adjplug.data import Table
from adjplug.effects.fixed_effects import chance_of_no_confounding
from adjplug.errors import DataError
from adjplug.knowledge import Knowledge
from adjplug.methods.ldp.result import LDPResult

ADJUSTING_ALPHA = 0.1  # needless fixed effects cost only precision
REFUSING_ALPHA = 0.01


def with_fixed_effects(
    found: LDPResult, table: Table, knowledge: Knowledge, search_again: Callable[[Knowledge], LDPResult] | None
) -> LDPResult:
    """The result, once the clusters are allowed for as a confounder. An audited set is not searched again."""
    name = table.design.cluster
    if table.design.identifiers != [name] or name in table.columns or name in knowledge.forbid:
        return found
    try:
        chance = chance_of_no_confounding(table, found.best_set, found.terms)
    except DataError:  # a set that was not given may leave too few rows
        return found
    if search_again and knowledge.design.cluster is not None:
        required = replace(knowledge, require=(*knowledge.require, name))
        return search_again(required) if chance < ADJUSTING_ALPHA else found
    if chance >= REFUSING_ALPHA or found.verdict != "assumed":
        return found
    advice = (
        f"{name} confounds: the effect within its clusters differs from that between them. If it identifies people or "
        f"places, {'pass it as cluster=' if search_again else 'add it to the set'}. "
        f"If {found.exposure} can affect it, name it in forbid=."
    )
    return replace(found, verdict="undetermined", adjustment_set=None, advice=advice)
