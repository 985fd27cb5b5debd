"""From a table, or from the user's own test, to an inquiry."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from adjplug.data import Name, Table
from adjplug.data.basis import Terms
from adjplug.data.encoding import Encoding
from adjplug.data.relations import without_relations
from adjplug.data.thinning import at_most
from adjplug.independence import AutoTest, Test, named_test
from adjplug.independence.screening import screen, that_fit
from adjplug.independence.shapes import plain_curves, refine
from adjplug.methods.ldp.boundaries import BoundaryNeighbourhood
from adjplug.methods.ldp.checks import BiasChecks, MeasuredChecks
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


def ask_a_test(test: Test, x: int, y: int, count: int, alpha: float) -> Inquiry:
    facts, covariates = Independences(test, alpha), [column for column in range(count) if column not in (x, y)]
    return Inquiry(
        x, y, covariates, covariates, facts, BoundaryNeighbourhood(facts, x, y, count), BiasChecks(facts, x, y)
    )


def ask_the_rows(
    table: Table, declared: Collection[Name], ci_test: str, alpha: float, progress: bool
) -> tuple[Inquiry, Encoding]:
    """Set exact relations aside, find curves and products, and fit DAGs to the columns near the pair."""
    auto = AutoTest(Encoding(table), progress)
    if (reduced := without_relations(table, declared, auto.linear.all_rows)) is not table:
        table, auto = reduced, AutoTest(Encoding(reduced), progress)
    x, y = table.pair
    covariates = table.numbers(table.covariates)
    sparse = {column for column in covariates if table.is_sparse(table.names[column])}
    pool = [column for column in covariates if column not in sparse]

    near = near_columns(auto, pool, alpha)
    terms = find_terms(auto, near, [column for column in table.numbers(declared) if column not in sparse])
    if terms.curved or terms.products or terms.modifiers:
        auto = AutoTest(Encoding(table, terms), progress)
        near = near_columns(auto, pool, alpha)
    else:
        auto.encoding.terms = terms

    nodes = sorted([x, y, *near])
    dags = plausible_dags(
        linear_score(auto.linear.all_rows, nodes), nodes, table.pair, table.numbers(declared), progress
    )
    facts = Independences(named_test(ci_test, table, progress, auto), alpha, dags)
    around = DagNeighbourhood(facts, x)
    scarce, incomplete = table.effective_size < ENOUGH_FOR_EDGES, auto.linear.incomplete
    checks = MeasuredChecks(facts, auto.linear)
    return Inquiry(
        x, y, covariates, sorted(near), facts, around, checks, auto.linear, scarce, incomplete, sparse
    ), auto.encoding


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
    names = [table.names[column] for column in modelled(auto.linear, declared)]
    refined = refine(table, names, Terms(curves))
    return replace(refined, bases=curves | dict(refined.bases))
