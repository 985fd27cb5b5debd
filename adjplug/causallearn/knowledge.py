"""A causal-learn BackgroundKnowledge as the options of `ldp` and `fas`."""

import warnings
from collections.abc import Callable, Sequence
from typing import Any

from adjplug.data import listing
from adjplug.errors import AdjplugWarning, DataError


def with_knowledge(
    options: dict[str, Any], knowledge: Any, names: Sequence[str], x: int, ys: Sequence[int]
) -> dict[str, Any]:
    """The user's options, in column numbers, with all that the knowledge adds to them.

    A forbidden edge rules out a direct effect only. So a column is unaffected when it is declared or in an earlier
    tier, when required edges lead from it to the exposure, or when every path to it from the exposure is forbidden.
    `ys` are the outcome's columns: two for a time to an event.
    """
    from causallearn.graph.GraphNode import GraphNode

    nodes = [GraphNode(name) for name in names]
    own = {option: set(options.get(option, ())) for option in ("require", "forbid", "instruments", "negative_controls")}

    def required(a: int, b: int) -> bool:
        return knowledge.is_required(nodes[a], nodes[b])

    def allowed(a: int, b: int) -> bool:
        return not knowledge.is_forbidden(nodes[a], nodes[b])

    others = set(range(len(nodes))) - {x}
    tiers = [knowledge.is_in_which_tier(node) for node in nodes]  # -1 for none
    before = {*options.get("pretreatment", ()), *(i for i in others if 0 <= tiers[i] < tiers[x])}
    before |= reached(x, lambda a, b: required(b, a), others)
    before |= others - reached(x, allowed, others - before)
    after = reached(x, required, others)
    if conflicts := before.union(own["negative_controls"]) & after.union(ys):
        raise DataError(
            f"The knowledge given says that the exposure cannot affect {listing(names[i] for i in sorted(conflicts))}"
            ", which is the outcome or a required effect. Remove the rule, or swap the exposure and the outcome."
        )
    later = {i for i in others - before if 0 <= tiers[x] < tiers[i]}
    unsettled = others.difference(before, after, later, ys, *own.values())
    if indirect := [names[i] for i in sorted(unsettled) if not allowed(x, i)]:
        warnings.warn(
            f"background_knowledge still lets the exposure affect {listing(indirect)} through other columns. "
            "If they were measured before it, put them in an earlier tier or pass them as pretreatment.",
            AdjplugWarning,
            stacklevel=4,
        )
    causes = {i for i in before.difference(*own.values()) if required(i, x)}
    # Forbidden both ways is how causal-learn says "no edge at all", and so no hidden common cause either.
    instruments = {i for i in causes if not any(allowed(y, i) or y in reached(i, allowed, others - before) for y in ys)}
    added = {
        "pretreatment": before,
        "require": own["require"] | {i for i in causes if any(required(i, y) for y in ys)},
        "forbid": own["forbid"] | (after | later) - own["negative_controls"] - set(ys),
        "instruments": own["instruments"] | instruments,
    }
    options = options | {option: sorted(columns) for option, columns in added.items()}
    if tiers[x] >= 0 and options.get("tiers") is None:
        # A column in a later tier that the exposure cannot reach may be adjusted for, which its tier would forbid.
        ordered = [i for i, tier in enumerate(tiers) if tier >= 0 and not (tier > tiers[x] and i in before)]
        if set(ys) <= set(ordered):  # one column places the outcome
            ordered = [i for i in ordered if i not in ys[:-1]]
        options["tiers"] = [[i for i in ordered if tiers[i] == tier] for tier in sorted({tiers[i] for i in ordered})]
    return options


def reached(start: int, has_edge: Callable[[int, int], bool], among: set[int]) -> set[int]:
    """Those of `among` to which a path leads from `start` without leaving them."""
    unreached, frontier = set(among), [start]
    while frontier:
        node = frontier.pop()
        step = {i for i in unreached if has_edge(node, i)}
        unreached -= step
        frontier += step
    return among - unreached
