"""From a table, or from the user's own test, to an inquiry."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

from adjplug.data import Encoding, Name, Table, Terms
from adjplug.data.relations import without_relations
from adjplug.data.thinning import at_most
from adjplug.effects.instruments import Scale
from adjplug.independence import AutoTest, Test, named_test
from adjplug.independence.all_rows import AllRowsTest
from adjplug.independence.screening import screen, that_fit
from adjplug.independence.shapes import plain_curves, refine
from adjplug.knowledge import Knowledge
from adjplug.methods.ldp.boundaries import BoundaryNeighbourhood
from adjplug.methods.ldp.independences import Independences
from adjplug.methods.ldp.inquiry import Inquiry
from adjplug.methods.ldp.members import modelled
from adjplug.methods.ldp.neighbourhood import DagNeighbourhood
from adjplug.structure.learned import plausible_dags
from adjplug.structure.scores import MOST_FITTED, linear_score

MOST_NEAR_FEATURES = 1_500
NEAR_ALPHA = 0.01
CURVE_ROWS = 20_000
ENOUGH_FOR_EDGES = 2_000  # rows; with fewer, too many edges go unseen


def ask_a_test(test: Test, names: Sequence[Name], pair: Sequence[Name], knowledge: Knowledge, alpha: float) -> Inquiry:
    facts, (x, y), known = Independences(test, alpha), map(names.index, pair), knowledge.numbered(names)
    covariates, around = (
        [v for v in range(len(names)) if v not in (x, y)],
        BoundaryNeighbourhood(facts, x, y, len(names)),
    )
    return Inquiry(names, x, y, known, Scale().tolerance, covariates, known.declared, facts, around)


def ask_the_rows(whole: Table, knowledge: Knowledge, ci_test: str, alpha: float, progress: bool) -> Inquiry:
    """Set exact relations aside, find curves and products, and fit DAGs to the columns near the pair."""
    table = whole.without([*knowledge.controls, *whole.vast])
    auto = AutoTest(Encoding(table), progress)
    if (reduced := without_relations(table, knowledge.unaffected, auto.linear.all_rows)) is not table:
        table, auto = reduced, AutoTest(Encoding(reduced), progress)
        whole = replace(whole.without(table.set_aside), set_aside=table.set_aside)
    (x, y), known = table.pair, knowledge.numbered(table.names)
    sparse = set(table.numbers(name for name in table.covariates if table.is_sparse(name)))
    pool = [column for column in table.numbers(table.covariates) if column not in sparse]

    near = near_columns(auto, pool, alpha)
    baseline = modelled(auto.linear, [column for column in known.declared if column not in sparse])
    terms = find_terms(auto, near, baseline)
    if terms.curved or terms.products or terms.modifiers:
        auto = AutoTest(Encoding(table, terms), progress)
        near = near_columns(auto, pool, alpha)
    else:
        auto.encoding.terms = terms
    if ci_test in ("auto", "linear") and (on_all_rows := AllRowsTest.of(auto, near)):
        auto, near = on_all_rows, near_columns(on_all_rows, pool, alpha)

    nodes, rows = sorted([x, y, *near]), auto.linear.all_rows
    score = linear_score(rows, nodes)
    dags = plausible_dags(score, nodes, (x, y), known.cannot_cause(x), progress)
    facts = Independences(named_test(ci_test, table, progress, auto), alpha, dags)
    return Inquiry(
        *(
            table.names,
            x,
            y,
            known,
            Scale.of(table).tolerance,
            sorted(near),
            baseline,
            facts,
            DagNeighbourhood(facts, x),
        ),
        table=whole,
        linear=auto.linear,
        vast=[name for name in whole.vast if name in knowledge.declared],
        scarce=table.effective_size * rows.effective_size / rows.size < ENOUGH_FOR_EDGES,
        incomplete=auto.linear.incomplete,
        sparse=sparse,
        undeclared_dags=cache(lambda: plausible_dags(score, nodes, (x, y), {})),
    )


def near_columns(auto: AutoTest, pool: Sequence[int], alpha: float) -> list[int]:
    """The pair's Markov boundaries, and then the columns most strongly tied to it."""
    encoding = auto.encoding
    tied, _ = screen(auto.linear, *encoding.table.pair, pool, alpha, NEAR_ALPHA)
    return that_fit(tied[: MOST_FITTED - 2], encoding.widths, MOST_NEAR_FEATURES)


def find_terms(auto: AutoTest, near: Sequence[int], declared: Sequence[int]) -> Terms:
    """The plain curves of every column, and the milder ones and the products of the declared columns."""
    table = auto.encoding.table
    rows, pair = at_most(table, CURVE_ROWS).as_seen(), [table.exposure, table.outcome]
    close = [*pair, *(table.names[column] for column in near)]
    curves = plain_curves(rows, close, close) | plain_curves(rows, set(table.names).difference(close), pair)
    names = [table.names[column] for column in declared]
    refined = refine(table, names, Terms(curves))
    return replace(refined, bases=curves | dict(refined.bases))
