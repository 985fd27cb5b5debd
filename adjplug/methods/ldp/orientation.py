"""With no hidden confounders and nothing declared: answer where the equivalence class identifies the effect."""

from collections.abc import Collection, Iterator, Sequence
from itertools import islice

from adjplug.graphs import Graph, is_adjustment_set, optimal_adjustment_set
from adjplug.methods.ldp.inquiry import Inquiry
from adjplug.methods.ldp.members import with_factors

MOST_CANDIDATES = 32


def identified_set(inquiry: Inquiry, cpdags: Sequence[Graph], before: Collection[int]) -> list[int] | None:
    """The optimal set of the likeliest class, if it is valid in every rival too."""
    x, y = inquiry.x, inquiry.y
    chosen = optimal_adjustment_set(cpdags[0], x, y) if cpdags and not inquiry.scarce else None
    if chosen is None or not set(cpdags[0].parents(x)) <= set(before):  # one faint edge can turn all those at x round
        return None
    later, required = cpdags[0].possible_descendants(x), [v for v in inquiry.known.require if v not in chosen]
    members = [*chosen, *(v for v in required if v in cpdags[0])]
    if not all(is_adjustment_set(cpdag, x, y, members) for cpdag in cpdags) or (inquiry.linear and y not in later):
        return None  # on data, an effect that does not show may only have been cancelled
    chosen = tuple(v for v in (*chosen, *required) if v not in inquiry.known.instruments)
    far = [v for v in inquiry.covariates if v not in inquiry.near and v not in inquiry.sparse]
    unrelated = inquiry.facts.independent(far, x)
    return with_factors(inquiry, chosen, [*(v for v in inquiry.near if v in before and v not in later), *unrelated])


def candidate_sets(inquiry: Inquiry, cpdags: Sequence[Graph]) -> list[tuple[int, ...]]:
    """The optimal set for each way to direct the exposure's edges. The data cannot tell which way is true."""
    x, y = inquiry.x, inquiry.y
    ways = (
        way for cpdag in (() if inquiry.scarce else cpdags) for way in islice(orientations(cpdag, x), MOST_CANDIDATES)
    )
    found = dict.fromkeys(chosen for way in ways if (chosen := optimal_adjustment_set(way, x, y)) is not None)
    return sorted(found, key=lambda chosen: (len(chosen), chosen))[:MOST_CANDIDATES]


def orientations(cpdag: Graph, x: int) -> Iterator[Graph]:
    """Further parents of `x` must be adjacent to each other, or they would make a new collider."""
    undecided = cpdag.undirected_neighbours(x)
    others = [edge for edge in cpdag.edges if edge[1] != "--" or x not in edge[::2]]
    cliques: list[tuple] = [()]
    for clique in cliques:
        yield cpdag.with_edges([*others, *((v, "->" if v in clique else "<-", x) for v in undecided)], "cpdag").closed
        later = undecided[undecided.index(clique[-1]) + 1 :] if clique else undecided
        cliques += [(*clique, v) for v in later if set(clique) <= set(cpdag.linked(v))]
