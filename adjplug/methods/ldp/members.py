"""Choosing a precise and safe set among columns that the exposure cannot affect."""

from collections.abc import Collection, Sequence
from itertools import compress

import numpy as np

from adjplug.data import Covariances, Encoding
from adjplug.effects.gaps import complete_rows
from adjplug.effects.instruments import MOST_COMPARED_ROWS
from adjplug.effects.least_squares import LeastSquares
from adjplug.errors import DataError
from adjplug.independence.boundary import boundary
from adjplug.independence.linear import LinearTest
from adjplug.independence.screening import that_fit
from adjplug.independence.shapes import refine
from adjplug.methods.ldp.inquiry import Inquiry

WEAK_ALPHA = 0.1
CLEAR_INSTRUMENT = 5.0
INSTRUMENT_ALPHA = 0.025
COSTLY_ALPHA = 0.02
SAME_ESTIMATE = 0.25  # standard errors; a bias of that size costs a 95% interval under one point of its coverage
ROWS_PER_FEATURE = 3
MOST_MODELLED = 1_500  # features


def outcome_boundary(inquiry: Inquiry, pool: Sequence[int]) -> list[int]:
    """The columns of `pool` that predict the outcome given the exposure and each other."""
    x, y = inquiry.x, inquiry.y
    connected = inquiry.facts.connected(y, [x, *pool])
    return boundary(
        inquiry.facts.test,
        y,
        pool,
        [x],
        inquiry.facts.alpha,
        start=sorted({*inquiry.known.require, *(v for v in pool if v in connected)}),
    )


def guards_for(inquiry: Inquiry, chosen: Sequence[int], pool: Collection[int]) -> list[int]:
    """The exposure's other neighbours, but no instrument. They block paths too weak for a test to see.

    With them a valid set stays valid: each is a non-descendant, and given the set and x independent of y.
    """
    x = inquiry.x
    outside = [v for v in inquiry.around.neighbours(x) if v in pool and v not in chosen]
    return [
        v for v in inquiry.facts.independent(outside, inquiry.y, [x, *chosen]) if not is_unrelated(inquiry, v, chosen)
    ]


def is_unrelated(inquiry: Inquiry, column: int, others: Sequence[int]) -> bool:
    return len(inquiry.facts.independent(others, column)) == len(others)


def double_selection(inquiry: Inquiry) -> list[int]:
    """Given that the declared columns suffice: those that predict either side, but no clear instrument."""
    facts, x, neighbours = inquiry.facts, inquiry.x, inquiry.around.neighbours(inquiry.x)
    pool = sorted(set(inquiry.known.declared).difference(inquiry.sparse))
    of_outcome = outcome_boundary(inquiry, pool)
    of_exposure = boundary(facts.test, x, pool, (), facts.alpha, start=[v for v in pool if v in neighbours])
    both = sorted({*of_outcome, *of_exposure})
    instruments = [v for v in both if v not in of_outcome and is_clear_instrument(inquiry, v, of_outcome)]

    chosen = [v for v in both if v not in instruments]
    chosen += inquiry.tied_to_both([v for v in pool if v not in both], both, WEAK_ALPHA)
    chosen = keep_what_matters(inquiry, chosen, [v for v in pool if v not in instruments])
    sparse = [v for v in inquiry.known.declared if v in inquiry.sparse and v not in chosen]
    return sorted([*chosen, *inquiry.tied_to_both(sparse, chosen, COSTLY_ALPHA)])


def is_clear_instrument(inquiry: Inquiry, column: int, of_outcome: Sequence[int]) -> bool:
    """Leaving it out then moves the estimate no more than chance would, and makes it more precise."""
    facts, x, encoding = inquiry.facts, inquiry.x, inquiry.linear and inquiry.linear.encoding
    return (
        not (encoding and encoding.table.names[column] in encoding.terms.modifiers)
        and facts.strength(column, x, of_outcome) > CLEAR_INSTRUMENT
        and is_unrelated(inquiry, column, of_outcome)
        and bool(facts.independent([column], inquiry.y, [x, *of_outcome], INSTRUMENT_ALPHA))
    )


def keep_what_matters(inquiry: Inquiry, chosen: Sequence[int], pool: Sequence[int]) -> list[int]:
    """The set, with as much of the pool as it takes to give the estimate of the whole pool.

    Columns that act through a product go back first. Faint ones go back all together: picking among them by their
    ties would keep the ones that chance has favoured.
    """
    linear, idle = inquiry.linear, [v for v in pool if v not in chosen]
    if linear is None or not idle:
        return list(chosen)
    table, terms = linear.encoding.table, linear.encoding.terms
    whole = modelled(linear, idle, beside=chosen)
    names = [table.names[v] for v in whole]
    known, terms = set(names) <= set(terms.searched), refine(table, names, terms)
    least_squares = LeastSquares(linear.all_rows if known else Covariances(Encoding(table, terms)), whole)
    best = least_squares.fit(np.ones(len(whole), bool))
    shaped = table.numbers([*terms.curved, *terms.factors])
    for kept in (np.isin(whole, chosen), np.isin(whole, [*chosen, *shaped])):
        if best.drift(least_squares.fit(kept)) <= SAME_ESTIMATE:
            return sorted({*chosen, *compress(whole, kept)})
    return sorted({*chosen, *whole})


def with_factors(inquiry: Inquiry, chosen: Sequence[int], pool: Sequence[int]) -> list[int]:
    """The set, with those of the pool that confound through a product, which no fitted DAG shows."""
    if (linear := inquiry.linear) is None:
        return list(chosen)
    table, columns = linear.encoding.table, modelled(linear, [v for v in pool if v not in chosen], beside=chosen)
    terms = refine(table, [table.names[v] for v in columns], linear.encoding.terms)
    return keep_what_matters(inquiry, chosen, table.numbers(terms.factors))


def modelled(linear: LinearTest, columns: Sequence[int], beside: Sequence[int] = ()) -> list[int]:
    """As many of the columns as one regression can hold beside some others. The most strongly tied come first."""
    encoding = linear.encoding
    room = min(MOST_MODELLED, linear.all_rows.size / ROWS_PER_FEATURE)
    if encoding.width([*beside, *columns]) > room:
        strength = np.maximum(*(linear(columns, end).strength for end in encoding.table.pair))
        columns = [columns[at] for at in np.argsort(-strength, kind="stable")]
    return [*beside, *that_fit(columns, encoding.widths, room - encoding.width(beside))]


def without_costly(inquiry: Inquiry, chosen: Sequence[int]) -> list[int]:
    """A valid set, less the members that cost rows and only add precision."""
    complete = [v for v in chosen if v not in inquiry.incomplete]
    gapped = (v for v in chosen if v in inquiry.incomplete)
    needed = [v for v in gapped if v in inquiry.known.require or moves_exposure(inquiry, v, complete)]
    # Given another member, one that seemed idle may be tied to the exposure after all.
    idle = [v for v in chosen if v not in complete and v not in needed]
    return sorted([*complete, *needed, *(v for v in idle if needed and moves_exposure(inquiry, v, complete + needed))])


def moves_exposure(inquiry: Inquiry, column: int, given: Sequence[int]) -> bool:
    """In rows that are weighted for their gaps, which would otherwise make a tie of their own."""
    names = [inquiry.names[v] for v in (column, *given)]
    try:
        rows = complete_rows(inquiry.table, names, MOST_COMPARED_ROWS)
    except DataError:
        return True
    test = LinearTest(Encoding(rows, inquiry.encoding.terms))
    return not test(rows.numbers(names[:1]), rows.pair[0], rows.numbers(names[1:])).p.item() >= COSTLY_ALPHA
