"""The valid set that gives the least noisy estimate: the O-set.

Without hidden variables it is the parents of the causal nodes, less the forbidden ones (Henckel, Perkovic and
Maathuis 2022). With them it also takes in the collider paths from those nodes (Runge 2021); then no set need be
best for every distribution, but if one is, this one is.
"""

from adjplug.graphs.criterion import CausalPaths
from adjplug.graphs.edges import Node, reach
from adjplug.graphs.graph import Graph, Nodes
from adjplug.graphs.separation import is_separated


def optimal_adjustment_set(graph: Graph, x: Nodes, y: Nodes) -> tuple[Node, ...] | None:
    """Find the valid set that gives the least noisy estimate: the O-set.

    Parameters
    ----------
    graph : Graph
        The causal graph.
    x, y : name or names
        The exposures and the outcomes.

    Returns
    -------
    tuple or None
        None if no set is valid.

    Notes
    -----
    The O-set can be invalid when an outcome is no descendant of the exposures. The answer is then the
    canonical set, every allowed ancestor of `x` and `y`, which is valid whenever any set is.

    Examples
    --------
    >>> from adjplug import Graph
    >>> graph = Graph.from_dagitty("dag { age -> {drug stroke}  {drug diet} -> stroke }")
    >>> optimal_adjustment_set(graph, "drug", "stroke")
    ('age', 'diet')
    """
    causal = CausalPaths(graph, x, y)
    allowed = causal.allowed()
    canonical = graph.member.ancestors([*causal.x, *causal.y]) & allowed
    candidates = map(graph.select, (_o_set(causal, allowed, canonical), canonical))
    return next((z for z in candidates if causal.flaw(z) is None), None)


def _o_set(causal: CausalPaths, allowed: set[Node], canonical: set[Node]) -> set[Node]:
    graph = causal.graph.member
    observed = set(graph.nodes) - graph.latent

    def through_latent(nodes: set[Node], mark: str) -> set[Node]:
        """The nodes one `mark` away from `nodes`, where a chain of latent nodes counts as one step."""
        chain = reach(graph.links[mark], nodes, avoid=observed)
        return {other for node in chain for other in graph.linked(node, mark)}

    def spouses(nodes: set[Node]) -> set[Node]:
        """The allowed nodes that share a hidden cause with one of `nodes`."""
        causes = through_latent(nodes, "<-") - observed
        joined = {other for node in nodes | causes for other in graph.linked(node, "<->")}
        return (joined | through_latent(causes | (joined - observed), "->")) & allowed

    def is_harmless(collider: Node) -> bool:
        return collider in canonical or is_separated(graph, causal.x, collider, canonical)

    district = newest = causal.causal().union(causal.y)
    while newest := set(filter(is_harmless, spouses(newest) - district)):
        district = district | newest
    return (district | through_latent(district, "<-")) & allowed
