"""What a causal-learn BackgroundKnowledge says about the columns that the exposure can affect."""

import warnings
from collections.abc import Callable, Sequence
from typing import Any

from adjplug.data import listing
from adjplug.errors import AdjplugWarning, DataError


def before_and_after(
    knowledge: Any, names: Sequence[str], exposure: int, outcome: int, declared: set[int]
) -> tuple[set[int], set[int]]:
    """The covariates that the exposure cannot affect, and those that it is required to affect.

    A forbidden edge rules out a direct effect only. So a column is unaffected when it is declared or in an earlier
    tier, when required edges lead from it to the exposure, or when every path to it from the exposure is forbidden.
    """
    from causallearn.graph.GraphNode import GraphNode

    nodes = [GraphNode(name) for name in names]

    def reached(has_edge: Callable[[Any, Any], bool], among: set[int]) -> set[int]:
        unreached, frontier = among - {exposure}, [exposure]
        while frontier:
            node = nodes[frontier.pop()]
            step = {i for i in unreached if has_edge(node, nodes[i])}
            unreached -= step
            frontier += step
        return among - unreached - {exposure}

    everything = set(range(len(nodes))) - {exposure}
    tiers = [knowledge.is_in_which_tier(node) for node in nodes]  # -1 for none
    before = declared | {i for i in everything if 0 <= tiers[i] < tiers[exposure]}
    before |= reached(lambda a, b: knowledge.is_required(b, a), everything)
    before |= everything - reached(lambda a, b: not knowledge.is_forbidden(a, b), everything - before)
    after = reached(knowledge.is_required, everything)
    if conflicts := before & (after | {outcome}):
        raise DataError(
            f"The knowledge given says that the exposure cannot affect {listing(names[i] for i in sorted(conflicts))}"
            ", which is the outcome or a required effect. Remove the rule, or swap the exposure and the outcome."
        )
    unsettled = sorted(everything - before - after - {outcome})
    if indirect := [names[i] for i in unsettled if knowledge.is_forbidden(nodes[exposure], nodes[i])]:
        warnings.warn(
            f"background_knowledge still lets the exposure affect {listing(indirect)} through other columns. "
            "If they were measured before it, put them in an earlier tier or pass them as pretreatment.",
            AdjplugWarning,
            stacklevel=4,
        )
    return before, after - {outcome}
