"""LDP and FAS in causal-learn's conventions, and our tests for its `pc` and `fci`. See docs/causal-learn.md.

Examples
--------
>>> from adjplug import simulate
>>> frame = simulate.linear_gaussian(simulate.ten_node_graph(), 10_000, rng=0)
>>> found = ldp(frame.to_numpy(), 1, 2, alpha=0.005, indep_test="fisherz", node_names=list(frame))
>>> [found.node_names[number] for number in found.adjustment_set]
['Z1', 'Z4']
"""

from adjplug.causallearn.registry import register_tests
from adjplug.causallearn.search import audit, fas, ldp

__all__ = ["audit", "fas", "ldp", "register_tests"]
