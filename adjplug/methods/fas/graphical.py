"""Equation 6: a set's prior is the share of the causal graphs that fit the data in which it is valid.

The graphs are semi-Markov models: directed edges without cycles, and any two-headed edges for hidden common causes.
clingo lists them. Variables are numbered, so no column's name enters the program: 0 is the exposure, 1 the outcome.
"""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any

import numpy as np

from adjplug.data import Name, Table
from adjplug.errors import DataError
from adjplug.independence import named_test
from adjplug.methods.fas.priors import SetPrior
from adjplug.progress import track
from adjplug.structure.exact import all_subsets, as_masks

MOST_COVARIATES = 3  # five variables have 30 million graphs; six have 124 billion
MOST_GRAPHS = 60_000  # past this many, the shares are those of a random sample
CLAIM_ALPHA = 0.01
DOUBT = 0.02  # the prior left for what the graphs rule out, since a test can err

Claim = tuple[int, int, tuple[int, ...]]  # two variables and a conditioning set

PROGRAM = """
{ arrow(A, B) } :- node(A), node(B), A != B.
{ hidden(A, B) } :- node(A), node(B), A < B.
causes(A, B) :- arrow(A, B).
causes(A, C) :- causes(A, B), arrow(B, C).
:- causes(A, A).
:- not causes(0, 1).
:- causes(0, V), baseline(V).

% Edges with the mark at each end, and the same without the first steps of causal paths.
edge(A, B, tail, head) :- arrow(A, B).
edge(B, A, head, tail) :- arrow(A, B).
edge(A, B, head, head) :- hidden(A, B).
edge(B, A, head, head) :- hidden(A, B).
on_causal_path(1).
on_causal_path(V) :- causes(0, V), causes(V, 1).
start((A, S), B, M) :- claim(A, _, S), edge(A, B, _, M).
start((backdoor, S), B, M) :- candidate(S), edge(0, B, head, M).
start((backdoor, S), B, head) :- candidate(S), arrow(0, B), not on_causal_path(B).

% An open walk passes a collider only inside the conditioning set, and anything else only outside it.
walk(Q, V, M) :- start(Q, V, M).
source(backdoor, 0).
source(A, A) :- node(A).
walk((Q, S), W, N) :- walk((Q, S), V, head), member(V, S), edge(V, W, head, N), not source(Q, W).
walk((Q, S), W, N) :- walk((Q, S), V, M), not member(V, S), edge(V, W, L, N), (M, L) != (head, head), not source(Q, W).
connected(A, B, S) :- claim(A, B, S), walk((A, S), B, _).

% The adjustment criterion.
forbidden(V) :- on_causal_path(V).
forbidden(W) :- on_causal_path(V), causes(V, W).
invalid(S) :- candidate(S), member(V, S), forbidden(V).
invalid(S) :- candidate(S), walk((backdoor, S), 1, _).
valid(S) :- candidate(S), not invalid(S).

:~ evidence(A, B, S, W), W > 0, not connected(A, B, S). [W, A, B, S]
:~ evidence(A, B, S, W), W < 0, connected(A, B, S). [-W, A, B, S]
#project arrow/2.
#defined baseline/1.
#defined member/2.
#defined evidence/4.
"""


@dataclass(frozen=True, eq=False)
class GraphicalPrior(SetPrior):
    shares: np.ndarray  # Equation 6 for each subset, by mask

    def __call__(self, sets: np.ndarray) -> np.ndarray:
        floor = DOUBT * (self.shares.max() or 1) / len(self.shares)
        return (self.shares[as_masks(sets)] + floor) * sets[:, self.required].all(1)


def check_size(covariates: Collection[Name]) -> None:
    if len(covariates) > MOST_COVARIATES:
        raise DataError(
            f"The graphical prior takes up to {MOST_COVARIATES} covariates, and the data has {len(covariates)}. "
            "Use the default prior, or pass fewer columns."
        )


def graphical_prior(
    table: Table, names: Sequence[Name], plain: SetPrior, rng: np.random.Generator, progress: bool
) -> GraphicalPrior:
    """Most graphs have a hidden confounder whatever the data, so "no set" moves only when the count is unanimous."""
    baseline = (2 + np.flatnonzero(plain.baseline)).tolist()
    tally = count_graphs(len(names), weigh_claims(table, names), baseline, rng, progress)
    valid, counts = np.array(list(tally)), np.array(list(tally.values()))
    some = valid.any(1)
    some_set = 1 - DOUBT if some.all() else plain.some_set if some.any() else DOUBT
    return GraphicalPrior(plain.required, plain.precedence, counts @ valid / counts.sum(), some_set=some_set)


def claims(size: int) -> Iterator[Claim]:
    for a, b in combinations(range(size), 2):
        others = [node for node in range(size) if node not in (a, b)]
        yield from ((a, b, given) for count in range(size - 1) for given in combinations(others, count))


def weigh_claims(table: Table, names: Sequence[Name]) -> dict[Claim, int]:
    """Positive for a dependence, negative for an independence. A test without power is left out."""
    columns = {name: table.columns[name] for name in (table.exposure, table.outcome, *names)}
    test = named_test("auto", replace(table, columns=columns))
    found = {(a, b, given): test([a], b, given) for a, b, given in claims(len(columns))}
    return {
        claim: int(np.clip(one.strength[0], 1, 10)) if one.p[0] < CLAIM_ALPHA else -3
        for claim, one in found.items()
        if not np.isnan(one.p[0])
    }


def mask(nodes: Collection[int]) -> int:
    return sum(1 << int(node) for node in nodes)


def ground(covariates: int, evidence: Mapping[Claim, int], baseline: Collection[int]) -> Any:
    """A clingo solver for the program with these facts. It knows a set of variables by its mask."""
    try:
        import clingo
    except ImportError:
        raise ImportError("prior='graphical' needs clingo: pip install 'adjplug[graphical]'") from None

    size = covariates + 2
    subsets = [mask(2 + np.flatnonzero(members)) for members in all_subsets(covariates)]
    facts = [
        f"node(0..{size - 1}).",
        *(f"candidate({one})." for one in subsets),
        *(f"baseline({v})." for v in baseline),
    ]
    facts += [f"member({v}, {one})." for one in range(1 << size) for v in range(size) if one >> v & 1]
    facts += [f"claim({a}, {b}, {mask(given)})." for a, b, given in evidence]
    facts += [f"evidence({a}, {b}, {mask(given)}, {weight})." for (a, b, given), weight in evidence.items()]
    control = clingo.Control(["--models=0", "--warn=none"])
    control.add(PROGRAM + "\n".join(facts))
    control.ground([("base", [])])
    return control


def count_graphs(
    covariates: int, evidence: Mapping[Claim, int], baseline: Collection[int], rng: np.random.Generator, progress: bool
) -> Counter[tuple[bool, ...]]:
    """The graphs of the equivalence class that fits the evidence best, counted by which subsets are valid in them."""
    control = ground(covariates, evidence, baseline)
    options = control.configuration.solve

    def literals(name: str, arity: int) -> list[int]:
        return [atom.literal for atom in control.symbolic_atoms.by_signature(name, arity)]

    def solutions(fixed: list[int], read: list[int]) -> list[list[int]]:
        """Each graph in which the fixed literals hold, as the signs of the literals to read."""
        with control.solve(assumptions=fixed, yield_=True) as graphs:
            return [[one if graph.is_true(one) else -one for one in read] for graph in graphs]

    best_class = solutions([], literals("connected", 3))[-1]
    options.opt_mode, options.project = "ignore", "project"
    directed_parts = solutions(best_class, literals("arrow", 2))
    options.project = "no"
    valid = {atom.symbol.arguments[0].number: atom.literal for atom in control.symbolic_atoms.by_signature("valid", 1)}
    read = [valid[mask(2 + np.flatnonzero(members))] for members in all_subsets(covariates)]
    tally: Counter[tuple[bool, ...]] = Counter()
    for at in track(rng.permutation(len(directed_parts)), "Counting graphs", show=progress):
        for signs in solutions(best_class + directed_parts[at], read):
            tally[tuple(sign > 0 for sign in signs)] += 1
        if tally.total() > MOST_GRAPHS:
            break
    return tally
