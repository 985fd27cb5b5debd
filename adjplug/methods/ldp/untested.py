"""A column that could not be used or tested is never taken to be harmless."""

from collections.abc import Sequence

from adjplug.data import Name
from adjplug.effects.gaps import may_confound_despite_gaps
from adjplug.independence.screening import may_confound, unread_suspects
from adjplug.methods.ldp.inquiry import Inquiry


def untested(inquiry: Inquiry, chosen: Sequence[int]) -> list[Name]:
    """Those outside the set that the assumption covers, and that may confound."""
    table, known = inquiry.table, inquiry.known
    if table is None:
        return []
    covered = known.declared if known.has_baseline else inquiry.covariates
    sparse = [inquiry.names[v] for v in covered if v in inquiry.sparse and v not in chosen]
    suspects = [name for name in sparse if may_confound_despite_gaps(table, name)]
    if known.has_baseline:
        return suspects
    # The fitted DAGs hold only so many columns. They speak for the others unless those are still tied to both.
    far = [v for v in covered if v not in inquiry.near and v not in inquiry.sparse]
    crowded = inquiry.tied_to_both(far, inquiry.near, inquiry.facts.alpha / max(len(far), 1))
    vast = [name for name in table.vast if name not in inquiry.vast and may_confound(table, table.columns[name])]
    return [*unread_suspects(table), *suspects, *vast, *inquiry.named(crowded)]
