"""What stands in the way of a set, and what would settle the question."""

from collections.abc import Iterator

import numpy as np

from adjplug.data import Name, listing
from adjplug.effects.measures import rounded
from adjplug.methods.ldp.decision import Decision
from adjplug.methods.ldp.inquiry import Inquiry
from adjplug.methods.ldp.preparation import ENOUGH_FOR_EDGES


def advice(inquiry: Inquiry, decision: Decision, unit: float) -> str:
    """`unit` takes a bias from standard scores to the effect's own units."""
    if decision.chosen is not None:
        return ""
    x, best = inquiry.names[inquiry.x], listing(inquiry.named(decision.best)) or "nothing"
    if decision.no_overlap:
        return (
            f"{x} is an exact function of {best}, so no rows are alike in those and differ in {x}. "
            f"Add rows that do, or leave out a column that only restates {x}."
        )
    if decision.untested:
        mends = [f"- {name}: {obstacle(inquiry, name)}" for name in decision.untested[:10]]
        return "\n".join(
            [
                f"{listing(decision.untested)} may confound, but could not be tested. Mend each or name it in forbid=.",
                *mends,
            ]
        )
    if decision.verdict == "refuted":
        ways = [
            "Measure and declare more confounders, or check what you declared.",
            "If a trial has published its results, use FAS.",
        ]
    else:
        ways = [*from_the_data(inquiry, decision, unit), *from_knowledge(inquiry, decision)]
    return "\n".join(["Ways forward:", *(f"- {way}" for way in ways)])


def obstacle(inquiry: Inquiry, name: Name) -> str:
    table = inquiry.table
    if name in table.set_aside:
        return table.set_aside[name]
    if name in table.vast:
        return f"It has {table.columns[name].size:,} levels. Declare it in pretreatment= to adjust for it."
    if table.is_sparse(name):
        return f"Only {table.count([name]):,} of {table.size:,} rows have it. Fill them in, or name it in require=."
    return "Too many columns are tied to the pair to place them all. Declare those that precede it in pretreatment=."


def from_the_data(inquiry: Inquiry, decision: Decision, unit: float) -> Iterator[str]:
    x, y, best = inquiry.names[inquiry.x], inquiry.names[inquiry.y], listing(inquiry.named(decision.best)) or "nothing"
    if (evidence := decision.evidence) and not evidence.bias.is_rejected:
        yield (
            f"Add rows: adjusting for {best} fits, but could still be off by {rounded(evidence.bias_bound * unit, 2)}. "
            f"{shortage(inquiry)} effect() gives an interval that allows for that."
        )
    elif inquiry.scarce:
        yield f"Add rows: cause and effect show from about {ENOUGH_FOR_EDGES // 2:,} in each arm. {shortage(inquiry)}"
    if (
        inquiry.linear
        and inquiry.facts.test([inquiry.x], inquiry.y, list(decision.best)).p.item() >= inquiry.facts.alpha
    ):
        yield (
            f"Given {best}, {x} and {y} show no association. That suggests a small effect or none, but is no "
            "evidence for the set: a hidden confounder may cancel an effect."
        )


def shortage(inquiry: Inquiry) -> str:
    """The rarest arm or event, if it is rare, and otherwise the rows."""
    table = inquiry.table
    if table is None:
        return ""
    if table.sampling.units is not None:
        return f"There are {table.sampling.unit_count():,} clusters."
    groups = [(table.count([table.exposure, table.outcome]) / 5, None, None)]
    for name in (name for name in (table.exposure, table.outcome) if table.columns[name].size == 2):
        sizes = np.bincount(table[name] + 1, table.sampling.counts)[1:]
        groups.append((sizes.min(), name, table.columns[name].levels[sizes.argmin()]))
    size, name, level = min(groups, key=lambda group: group[0])
    return f"There are {5 * size:,.0f} rows." if level is None else f"Only {size:,.0f} rows have {name} = {level}."


def from_knowledge(inquiry: Inquiry, decision: Decision) -> Iterator[str]:
    x, y = inquiry.names[inquiry.x], inquiry.names[inquiry.y]
    unknown = [column for column in inquiry.near if column not in decision.before and column not in decision.followers]
    strength = dict(zip(inquiry.near, inquiry.facts.test(inquiry.near, inquiry.y, [inquiry.x]).strength, strict=True))
    suspects = {*(v for v in inquiry.around.neighbours(inquiry.x) if v in unknown), *inquiry.tied_to_both(unknown, ())}
    if suspects:
        ranked = (inquiry.names[v] for v in sorted(suspects, key=lambda column: -strength[column]))
        yield f"Declare in pretreatment= those that {x} cannot affect among {listing(ranked)}."
    if inquiry.known.nothing_hidden:
        yield f"Declare in pretreatment= every column that {x} cannot affect, which gives a set."
    else:
        yield f"Name in instruments= a strong cause of {x} that reaches {y} only through it."
        yield "If the columns in pretreatment= hold every confounder, pass assume_no_hidden_confounders=True."
    if decision.candidates:
        yield "alternatives() gives the range of the effect over the candidate_sets, which the data cannot tell apart."
    else:
        yield "alternatives() shows how much the choice of set matters."
    yield "If a trial has published its results, use FAS."
