"""A search over causal orders for the DAG with the best linear BIC (after BOSS, Andrews et al. 2023).

Each node takes its best parents from those before it, and each node in turn moves to its best place in the order.
Sets of nodes are bit masks. A cost is the BIC up to a constant, so lower is better.
"""

import math
from typing import NamedTuple

import numpy as np
from numba import njit
from numba.cpython.unsafe.numbers import trailing_zeros

MOST_NODES = 56  # a mask and a node number share one integer
MEMO_BITS = 16
TOLERANCE = 1e-4

# Counting references to the problem's arrays at every call would triple the search's time.
kernel = njit(cache=True, error_model="numpy", _nrt=False)


class Problem(NamedTuple):
    covariance: np.ndarray  # of all the nodes' features
    starts: np.ndarray  # where each node's features begin
    rows: float
    penalties: np.ndarray  # [child, parent]: what an edge must earn
    allowed: np.ndarray  # the parents that each node may have
    keys: np.ndarray  # a memo of costs
    costs: np.ndarray
    members: np.ndarray  # room to work in
    factor: np.ndarray


class State(NamedTuple):
    order: np.ndarray
    parents: np.ndarray  # of each node, all before it in the order
    costs: np.ndarray
    passed_parents: np.ndarray  # room to work in: what the node in each place would have, once a mover passed it
    passed_costs: np.ndarray


def start(order: list[int], parents: np.ndarray) -> State:
    return State(np.array(order), parents.copy(), np.empty(len(order)), parents.copy(), np.empty(len(order)))


def pose(covariance: np.ndarray, widths: list[int], rows: float, penalties: np.ndarray, allowed: np.ndarray) -> Problem:
    memo = np.full(2**MEMO_BITS, -1), np.empty(2**MEMO_BITS)
    room = np.empty(len(covariance), np.int64), np.empty(covariance.shape)
    return Problem(np.ascontiguousarray(covariance), np.cumsum([0, *widths]), rows, penalties, allowed, *memo, *room)


@kernel
def family_cost(problem: Problem, node: int, parents: int) -> float:
    covariance, starts, members, factor = problem.covariance, problem.starts, problem.members, problem.factor
    size, penalty = 0, 0.0
    while parents != 0:
        parent = trailing_zeros(parents)
        parents &= parents - 1
        penalty += problem.penalties[node, parent]
        for feature in range(starts[parent], starts[parent + 1]):
            members[size] = feature
            size += 1
    inputs, unexplained = size, 1.0
    for feature in range(starts[node], starts[node + 1]):
        members[size] = feature
        size += 1
    for i in range(size):  # Cholesky's factor, with reciprocals on the diagonal
        left = covariance[members[i], members[i]]
        for j in range(i):
            total = covariance[members[i], members[j]]
            for k in range(j):
                total -= factor[i, k] * factor[j, k]
            factor[i, j] = total * factor[j, j]
            left -= factor[i, j] * factor[i, j]
        factor[i, i] = 1 / math.sqrt(left) if left > 1e-9 else 0.0
        if i >= inputs:
            unexplained *= left if left > 1e-9 else 1e-9
    return problem.rows * math.log(unexplained) + penalty


@kernel
def remembered_cost(problem: Problem, node: int, parents: int) -> float:
    key = parents << 6 | node
    slot = (key * 0x1E3779B97F4A7C15 >> 64 - MEMO_BITS) & 2**MEMO_BITS - 1
    if problem.keys[slot] != key:
        problem.keys[slot], problem.costs[slot] = key, family_cost(problem, node, parents)
    return problem.costs[slot]


@kernel
def best_parents(problem: Problem, node: int, before: int, parents: int, newcomers: int) -> tuple[int, float]:
    """From `parents`, switch single nodes of `before` in or out while that helps. Only `newcomers` can start it."""
    before &= problem.allowed[node]
    parents, switches = parents & before, newcomers & before
    least = remembered_cost(problem, node, parents)
    while True:
        best = parents
        while switches != 0:
            switch = switches & -switches
            switches ^= switch
            other = remembered_cost(problem, node, parents ^ switch)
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
def move(problem: Problem, state: State, node: int) -> int:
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
                own, cost = best_parents(problem, node, before, own, 1 << other if step > 0 else before)
            if step < 0:
                theirs, their_cost = best_parents(problem, other, shared | 1 << node, theirs, 1 << node)
            elif theirs >> node & 1:
                theirs, their_cost = best_parents(problem, other, shared, theirs, shared)
            state.passed_parents[to], state.passed_costs[to] = theirs, their_cost
            others += their_cost - costs[other]
            if others + cost - costs[node] < gain:
                place, gain, placed_parents, placed_cost = to, others + cost - costs[node] - TOLERANCE, own, cost
    unsettled = refit(state, node, placed_parents, placed_cost)
    while at != place:
        to = at + 1 if place > at else at - 1
        order[at], order[to] = order[to], node
        unsettled |= refit(state, order[at], state.passed_parents[to], state.passed_costs[to])
        at = to
    return unsettled


@kernel
def improve(problem: Problem, state: State) -> float:
    """Fit the parents to the order, then move unsettled nodes until there are none. Returns the DAG's cost."""
    before = unsettled = np.int64(0)
    for node in state.order:
        parents, cost = best_parents(problem, node, before, state.parents[node], before)
        unsettled |= refit(state, node, parents, cost)
        before |= 1 << node
    node = np.int64(0)
    while unsettled != 0:
        node = (node + 1) % len(state.order)
        if unsettled >> node & 1:
            unsettled = (unsettled | move(problem, state, node)) & ~(1 << node)
    total = 0.0
    for cost in state.costs:
        total += cost
    return total
