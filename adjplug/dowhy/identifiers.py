"""Identifiers that follow DoWhy's CausalIdentifier protocol. The protocol passes no data, so each carries its own."""

from abc import ABC, abstractmethod
from typing import Any

import pandas as pd

from adjplug.data import Name, Table, Terms, as_names, as_pandas, in_order, listing
from adjplug.data.door import read_again
from adjplug.dowhy.estimand import Estimand
from adjplug.dowhy.frame import SCRATCH_COLUMNS
from adjplug.errors import DataError, NotIdentifiedError
from adjplug.graphs import Graph, adjustment_flaw, is_adjustment_set, optimal_adjustment_set
from adjplug.independence.screening import change_nothing
from adjplug.methods.fas import fas
from adjplug.methods.ldp import ldp
from adjplug.result import Answer


class Identifier(ABC):
    """What estimation needs to know from whoever chose the set."""

    def read(self, estimand: Estimand, data: Any, covariates: tuple[Name, ...]) -> tuple[Table, Terms]:
        """The pair and these covariates, and what is known of their terms."""
        unknown: dict = dict.fromkeys(as_pandas(data).columns)  # any column may explain gaps
        return read_again(data, estimand.exposure, estimand.outcome, covariates, unknown, None), Terms()

    def misread_by_dowhy(self, estimand: Estimand) -> str | None:
        """Why DoWhy's estimators would go wrong on the raw frame, if that is known."""
        return None

    @abstractmethod
    def stays_valid(self, estimand: Estimand, added: tuple[Name, ...]) -> bool:
        """Whether the set is known to be valid with these columns added."""


class DataIdentifier(Identifier):
    """Chooses the set from the data. The graph that DoWhy passes is not read."""

    method: str

    def __init__(self, data: Any, **options: Any) -> None:
        self.data, self.options = as_pandas(data), options

    @abstractmethod
    def search(self, data: pd.DataFrame, exposure: Name, outcome: Name) -> Answer: ...

    def identify_effect(self, graph: Any, action_nodes: Any, outcome_nodes: Any, **_: Any) -> Estimand:
        """The estimand, or a NotIdentifiedError whose `result` is the method's whole answer."""
        exposure, outcome = one_pair(action_nodes, outcome_nodes)
        declared = (name for option in ("pretreatment", "require") for name in as_names(self.options.get(option)))
        result = self.search(without_scratch(self.data, keep=(exposure, outcome, *declared)), exposure, outcome)
        try:
            chosen = result.require_set()
        except NotIdentifiedError as error:
            error.result = result  # type: ignore[attr-defined]
            raise
        basis = f"chosen by {self.method} with the verdict '{result.verdict}'; print estimand.result for the reasons"
        return Estimand(self, result, exposure, outcome, chosen, basis)

    def read(self, estimand: Estimand, data: Any, covariates: tuple[Name, ...]) -> tuple[Table, Terms]:
        return estimand.result.read(data, covariates, self.options.get("weights")), estimand.result.terms

    def idle(self, estimand: Estimand, added: tuple[Name, ...]) -> bool:
        table, _ = self.read(estimand, self.data, estimand.adjustment_set + added)
        return change_nothing(table, estimand.adjustment_set, added)

    def misread_by_dowhy(self, estimand: Estimand) -> str | None:
        if self.options.get("weights") is not None:
            return "DoWhy's estimators ignore the frequency weights."
        if "propensity_score" in self.data:
            return "DoWhy's propensity estimators would use the frame's column 'propensity_score' in place of the set."
        categorical = (self.data[name] for name in estimand.adjustment_set if name in estimand.result.categorical)
        if codes := [column.name for column in categorical if column.dtype.kind in "fiu" and column.nunique() > 2]:
            return f"DoWhy's estimators would read the codes in {listing(codes)} as amounts."
        terms = estimand.result.terms
        if shaped := as_names([*terms.curved, *terms.factors]):
            return f"DoWhy's estimators would fit straight lines to the curves and products of {listing(shaped)}."
        if terms.modifiers:
            return f"DoWhy's regression would miss that the effect changes with {listing(terms.modifiers)}."
        return None


class LDPIdentifier(DataIdentifier):
    """Identify by `adjplug.ldp`.

    Parameters
    ----------
    data : table
        The rows to search.
    **options
        Those of `adjplug.ldp`.
    """

    method = "LDP"

    def search(self, data: pd.DataFrame, exposure: Name, outcome: Name) -> Answer:
        return ldp(data, exposure, outcome, **self.options)

    def stays_valid(self, estimand: Estimand, added: tuple[Name, ...]) -> bool:
        # The assumption is that the declared columns suffice, and those left out were found not to matter.
        assumed = estimand.result.assumed and set(added) <= set(estimand.result.declared)
        return assumed or (set(added) <= set(estimand.result.non_descendants) and self.idle(estimand, added))


class FASIdentifier(DataIdentifier):
    """Identify by `adjplug.fas`.

    Parameters
    ----------
    data : table
        The observational rows.
    trial, **options
        As in `adjplug.fas`.
    """

    method = "FAS"

    def __init__(self, data: Any, trial: Any, **options: Any) -> None:
        super().__init__(data, **options)
        self.trial = trial

    def search(self, data: pd.DataFrame, exposure: Name, outcome: Name) -> Answer:
        return fas(data, exposure, outcome, self.trial, **self.options)

    def stays_valid(self, estimand: Estimand, added: tuple[Name, ...]) -> bool:
        return set(added) <= set(estimand.result.declared) and self.idle(estimand, added)


class GraphIdentifier(Identifier):
    """Identify by the adjustment criterion, from a Graph or from what causal-learn's `pc`, `fci` or `ges` returns.

    Parameters
    ----------
    columns : names, optional
        Those of the frame that causal-learn was given. They replace its default names X1, X2, ...
    """

    def __init__(self, columns: Any = None) -> None:
        self.columns = as_names(columns)

    def identify_effect(self, graph: Any, action_nodes: Any, outcome_nodes: Any, **_: Any) -> Estimand:
        """The estimand of the optimal set among the observed columns, or a NotIdentifiedError."""
        exposure, outcome = one_pair(action_nodes, outcome_nodes)
        graph = self.as_graph(graph)
        chosen = optimal_adjustment_set(graph, exposure, outcome)
        if chosen is None:
            flaw = adjustment_flaw(graph, exposure, outcome, ())
            raise NotIdentifiedError(
                f"This {graph.kind.upper()} does not identify the effect. {flaw.message if flaw else ''} Measure more "
                "confounders, or try method_name='ldp' with tiers=, or 'fas'."
            )
        return Estimand(self, graph, exposure, outcome, chosen, f"valid if the given {graph.kind.upper()} is right")

    def as_graph(self, graph: Any) -> Graph:
        if not isinstance(graph, Graph):
            found, graph = graph, Graph.from_causallearn(graph)
            unnamed = graph.nodes == tuple(f"X{i + 1}" for i in range(len(self.columns)))
            if unnamed and graph.nodes != self.columns:
                if set(graph.nodes) == set(self.columns):
                    raise DataError(
                        "The nodes X1, X2, ... are ambiguous: they may be positions, or the columns of those names. "
                        "Give the search the frame's columns in their order as node_names, or rename the columns."
                    )
                graph = Graph.from_causallearn(found, names=self.columns)
        if self.columns and (unmeasured := set(graph.nodes) - set(self.columns) - set(graph.latent)):
            raise DataError(
                f"The graph's nodes {listing(in_order(unmeasured))} are not in the data. "
                "Name the nodes after the columns, or mark them as latent."
            )
        return graph

    def stays_valid(self, estimand: Estimand, added: tuple[Name, ...]) -> bool:
        graph, exposure = estimand.result, estimand.exposure
        unaffected = graph.possible_descendants(exposure).isdisjoint(added)
        return unaffected and is_adjustment_set(graph, exposure, estimand.outcome, estimand.adjustment_set + added)


def one_pair(action_nodes: Any, outcome_nodes: Any) -> tuple[Name, Name]:
    treatments, outcomes = as_names(action_nodes), as_names(outcome_nodes)
    if len(treatments) != 1 or len(outcomes) != 1:
        raise DataError(
            f"Name one treatment and one outcome, not {list(treatments)} and {list(outcomes)}. "
            "Build a model for each pair."
        )
    return treatments[0], outcomes[0]


def without_scratch(data: pd.DataFrame, keep: tuple[Name, ...]) -> pd.DataFrame:
    """The frame without what one of DoWhy's own estimates wrote into it. Those columns are not measurements."""
    if not {"propensity_score", "d_y", "dbar_y"} <= set(data.columns):
        return data
    return data.drop(columns=[name for name in data if name in SCRATCH_COLUMNS and name not in keep])
