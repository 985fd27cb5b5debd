"""A search over causal orders for the DAG that costs least (after BOSS, Andrews et al. 2023).

Each node takes its best parents from those before it, and nodes move one at a time to their best place in the order.
Sets of nodes are bit masks.
"""

from typing import NamedTuple

import numpy as np

from adjplug.independence.scores import Score, family_cost, kernel

TOLERANCE = 1e-4
HOPELESS = 35.0  # a node that has lost this much on its way seldom wins it back further on


class State(NamedTuple):
    order: np.ndarray
    parents: np.ndarray  # of each node, all before it in the order
    costs: np.ndarray
    passed_parents: np.ndarray  # room to work in: what the node in each place would have, once a mover passed it
    passed_costs: np.ndarray


def start(order: list[int], parents: np.ndarray) -> State:
    return State(np.array(order), parents.copy(), np.empty(len(order)), parents.copy(), np.empty(len(order)))


@kernel
def best_parents(score: Score, node: int, before: int, parents: int, newcomers: int) -> tuple[int, float]:
    """From `parents`, switch single nodes of `before` in or out while that helps. Only `newcomers` can start it."""
    before &= score.allowed[node]
    parents, switches = parents & before, newcomers & before
    least = family_cost(score, node, parents)
    while True:
        best = parents
        while switches != 0:
            switch = switches & -switches
            switches ^= switch
            other = family_cost(score, node, parents ^ switch)
            if other < least - TOLERANCE:
                best, least = parents ^ switch, other
        if best == parents:
            return parents, least
        parents, switches = best, before


@kernel
def refit(state: State, node: int, parents: int, cost: float) -> int:
    """Record a node's new parents. Returns the nodes that the change may have unsettled."""
    changed = parents ^ state.parents[node]
    state.parents[node], state.costs[node] = parents, cost
    return 0 if changed == 0 else changed | parents | 1 << node


@kernel
def move(score: Score, state: State, node: int) -> int:
    """Put a node in its best place in the order. Returns the nodes that the move may have unsettled."""
    order, parents, costs = state.order, state.parents, state.costs
    at, earlier = 0, np.int64(0)
    while order[at] != node:
        earlier |= 1 << order[at]
        at += 1
    place, gain, placed_parents, placed_cost = at, -TOLERANCE, parents[node], costs[node]
    for step in (-1, 1):
        before, own, cost, others = earlier, parents[node], costs[node], 0.0
        for to in range(at + step, len(order) if step > 0 else -1, step):
            other = order[to]
            theirs, their_cost, shared = parents[other], costs[other], before & ~(1 << other)
            before ^= 1 << other
            if step > 0 or own >> other & 1:
                own, cost = best_parents(score, node, before, own, 1 << other if step > 0 else before)
            if step < 0:
                theirs, their_cost = best_parents(score, other, shared | 1 << node, theirs, 1 << node)
            elif theirs >> node & 1:
                theirs, their_cost = best_parents(score, other, shared, theirs, shared)
            state.passed_parents[to], state.passed_costs[to] = theirs, their_cost
            others += their_cost - costs[other]
            if others + cost - costs[node] < gain:
                place, gain, placed_parents, placed_cost = to, others + cost - costs[node] - TOLERANCE, own, cost
            elif others + cost - costs[node] > gain + HOPELESS:
                break
    unsettled = refit(state, node, placed_parents, placed_cost)
    while at != place:
        to = at + 1 if place > at else at - 1
        order[at], order[to] = order[to], node
        unsettled |= refit(state, order[at], state.passed_parents[to], state.passed_costs[to])
        at = to
    return unsettled


@kernel
def improve(score: Score, state: State) -> float:
    """Fit the parents to the order, then move unsettled nodes until there are none. Returns the DAG's cost."""
    before = unsettled = np.int64(0)
    for node in state.order:
        parents, cost = best_parents(score, node, before, state.parents[node], before)
        unsettled |= refit(state, node, parents, cost)
        before |= 1 << node
    node = np.int64(0)
    while unsettled != 0:
        node = (node + 1) % len(state.order)
        if unsettled >> node & 1:
            unsettled = (unsettled | move(score, state, node)) & ~(1 << node)
    total = 0.0
    for cost in state.costs:
        total += cost
    return total
