"""A search over causal orders for the DAG that costs least (after BOSS, Andrews et al. 2023).

Each node takes its best parents from those before it, and nodes move one at a time to their best place in the order.
Sets of nodes are bit masks.
"""

from typing import Any

import numpy as np

from adjplug.compiling import compiled
from adjplug.structure.scores import MOST_FITTED, Patterns, family_cost

LEAST_GAIN = 1e-4
HOPELESS = 35.0  # a node that has lost this much on its way seldom wins it back further on


ORDERING = np.dtype(
    [
        ("size", np.int64),
        ("order", np.int64, MOST_FITTED),
        ("parents", np.int64, MOST_FITTED),  # of each node, all before it in the order
        ("costs", float, MOST_FITTED),
        ("passed_parents", np.int64, MOST_FITTED),  # what the node in each place would have, once a mover passed it
        ("passed_costs", float, MOST_FITTED),
    ]
)


def search_from(score: tuple, order: list[int], parents: list[int]) -> tuple[float, list[int], list[int]]:
    """The cost, the order and each node's parents at the nearest optimum."""
    state, size = np.zeros(1, ORDERING)[0], len(order)
    state["size"], state["order"][:size], state["parents"][:size] = size, order, parents
    return improve(*score, state), state["order"][:size].tolist(), state["parents"][:size].tolist()


@compiled
def best_parents(
    score: Any, patterns: Patterns | None, node: int, before: int, parents: int, newcomers: int
) -> tuple[int, float]:
    """From `parents`, switch single nodes of `before` in or out while that helps. Only `newcomers` can start it."""
    before &= score.allowed[node]
    parents, switches = parents & before, newcomers & before
    least = family_cost(score, patterns, node, parents)
    while True:
        best = parents
        while switches != 0:
            switch = switches & -switches
            switches ^= switch
            other = family_cost(score, patterns, node, parents ^ switch)
            if other < least - LEAST_GAIN:
                best, least = parents ^ switch, other
        if best == parents:
            return parents, least
        parents, switches = best, before


@compiled
def refit(state: Any, node: int, parents: int, cost: float) -> int:
    """Record a node's new parents. Returns the nodes that the change may have unsettled."""
    changed = parents ^ state.parents[node]
    state.parents[node], state.costs[node] = parents, cost
    return 0 if changed == 0 else changed | parents | 1 << node


@compiled
def move(score: Any, patterns: Patterns | None, state: Any, node: int) -> int:
    """Put a node in its best place in the order. Returns the nodes that the move may have unsettled."""
    order, parents, costs = state.order, state.parents, state.costs
    at, earlier = 0, np.int64(0)
    while order[at] != node:
        earlier |= 1 << order[at]
        at += 1
    place, gain, placed_parents, placed_cost = at, -LEAST_GAIN, parents[node], costs[node]
    for step in (-1, 1):  # try every earlier place, then every later one, passing one node at a time
        before, own, cost, others = earlier, parents[node], costs[node], 0.0
        for to in range(at + step, state.size if step > 0 else -1, step):
            other = order[to]
            theirs, their_cost, shared = parents[other], costs[other], before & ~(1 << other)
            before ^= 1 << other
            if step > 0 or own >> other & 1:
                own, cost = best_parents(score, patterns, node, before, own, 1 << other if step > 0 else before)
            if step < 0:
                theirs, their_cost = best_parents(score, patterns, other, shared | 1 << node, theirs, 1 << node)
            elif theirs >> node & 1:
                theirs, their_cost = best_parents(score, patterns, other, shared, theirs, shared)
            state.passed_parents[to], state.passed_costs[to] = theirs, their_cost
            others += their_cost - costs[other]
            change = others + cost - costs[node]
            if change < gain:
                place, gain, placed_parents, placed_cost = to, change - LEAST_GAIN, own, cost
            elif change > gain + HOPELESS:
                break
    return shift(state, at, place) | refit(state, node, placed_parents, placed_cost)


@compiled
def shift(state: Any, at: int, place: int) -> int:
    """Carry a node from one place to another, giving each node that it passes the parents worked out for that."""
    order, node, unsettled = state.order, state.order[at], 0
    while at != place:
        to = at + 1 if place > at else at - 1
        order[at], order[to] = order[to], node
        unsettled |= refit(state, order[at], state.passed_parents[to], state.passed_costs[to])
        at = to
    return unsettled


@compiled
def improve(score: Any, patterns: Patterns | None, state: Any) -> float:
    """Fit the parents to the order, then move unsettled nodes until there are none. Returns the DAG's cost."""
    before = unsettled = np.int64(0)
    for node in state.order[: state.size]:
        parents, cost = best_parents(score, patterns, node, before, state.parents[node], before)
        unsettled |= refit(state, node, parents, cost)
        before |= 1 << node
    node = np.int64(0)
    while unsettled != 0:
        node = (node + 1) % state.size
        if unsettled >> node & 1:
            unsettled = (unsettled | move(score, patterns, state, node)) & ~(1 << node)
    total = 0.0
    for cost in state.costs[: state.size]:
        total += cost
    return total
