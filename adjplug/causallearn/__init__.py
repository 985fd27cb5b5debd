"""LDP and FAS in causal-learn's conventions, and our tests for its `pc` and `fci`. See docs/causal-learn.md.

>>> found = ldp(array, 0, 1, alpha=0.005, indep_test="fisherz")
>>> found.adjustment_set, found.G
"""

from adjplug.causallearn.registry import register_tests
from adjplug.causallearn.search import fas, ldp

__all__ = ["fas", "ldp", "register_tests"]
