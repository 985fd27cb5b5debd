"""Identifiers that follow DoWhy's CausalIdentifier protocol. The protocol passes no data, so each carries its own."""

from abc import ABC, abstractmethod
from typing import Any

import pandas as pd

from adjplug.data import Name, StudyDesign, Table, Terms, as_names, as_pandas, in_order, listing
from adjplug.data.door import read_again
from adjplug.data.survival import Survival, columns_of
from adjplug.dowhy import private
from adjplug.dowhy.estimand import Estimand
from adjplug.dowhy.frame import SCRATCH_COLUMNS
from adjplug.effects.effect import Effect
from adjplug.effects.estimation import Request, estimate
from adjplug.errors import DataError, NotIdentifiedError
from adjplug.graphs import Graph, adjustment_flaw, is_adjustment_set, optimal_adjustment_set
from adjplug.independence.screening import change_nothing
from adjplug.independence.shapes import refine
from adjplug.methods.fas import fas
from adjplug.methods.ldp import ldp
from adjplug.result import Answer

DESIGN_OPTIONS = tuple(vars(StudyDesign()))


class Identifier(ABC):
    """What estimation needs to know from whoever chose the set."""

    design = StudyDesign()

    def read(self, estimand: Estimand, data: Any, covariates: tuple[Name, ...]) -> tuple[Table, Terms]:
        """The pair and these covariates, and what is known of their terms."""
        unknown: dict = dict.fromkeys(as_pandas(data).columns)  # any column may explain gaps
        pair = estimand.exposure, estimand.outcome
        return read_again(data, *pair, covariates, unknown, None, self.design, covariates), Terms()

    def effect(self, estimand: Estimand, data: Any, **options: Any) -> Effect:
        """Takes the options of `result.effect`."""
        table, terms = self.read(estimand, data, members := estimand.adjustment_set)
        return estimate(table, members, refine(table, members, terms), Request(**options))

    def values(self, estimand: Estimand, control: Any, treated: Any) -> tuple[Any, Any]:
        """The control and treatment values that the caller's stand for."""
        return control, treated

    def misread_by_dowhy(self, estimand: Estimand) -> str | None:
        """Why DoWhy's estimators would go wrong on the raw frame, if that is known."""
        if isinstance(estimand.outcome, Survival):
            return "DoWhy's estimators cannot allow for censoring, so a time to an event takes backdoor.adjplug."
        if design := estimand.design:
            return f"DoWhy's estimators would ignore {in_words(design)}."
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
        result = self.search(without_scratch(self.data, (exposure, outcome), self.options), exposure, outcome)
        try:
            chosen = result.require_set()
        except NotIdentifiedError as error:
            error.result = result  # type: ignore[attr-defined]
            raise
        basis = f"chosen by {self.method} with the verdict '{result.verdict}'; print estimand.result for the reasons"
        return Estimand(self, result, exposure, result.outcome, chosen, basis)

    def read(self, estimand: Estimand, data: Any, covariates: tuple[Name, ...]) -> tuple[Table, Terms]:
        return estimand.result.read(data, covariates, self.options.get("weights")), estimand.result.terms

    def effect(self, estimand: Estimand, data: Any, **options: Any) -> Effect:
        if estimand.is_edited:
            return super().effect(estimand, data, **options)
        weights, progress = self.options.get("weights"), self.options.get("progress", True)
        return estimand.result.effect(data, weights=weights, progress=progress, **options)

    def idle(self, estimand: Estimand, added: tuple[Name, ...]) -> bool:
        table, _ = self.read(estimand, self.data, estimand.adjustment_set + added)
        return change_nothing(table, estimand.adjustment_set, added)

    def misread_by_dowhy(self, estimand: Estimand) -> str | None:
        if misread := super().misread_by_dowhy(estimand):
            return misread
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

    def values(self, estimand: Estimand, control: Any, treated: Any) -> tuple[Any, Any]:
        """By default, the two arms of the trial."""
        arm, reference = private.usual_arms_of(estimand.result)
        return (reference, arm) if (control, treated) == (0, 1) and arm is not None else (control, treated)

    def like_participants(self, estimand: Estimand, data: Any) -> Table:
        """The pair and the set, in rows that are weighted as the trial's baseline table has it."""
        known = private.combined_of(estimand.result)
        return known.like_participants(self.read(estimand, data, (*estimand.adjustment_set, *known.reported))[0])

    def stays_valid(self, estimand: Estimand, added: tuple[Name, ...]) -> bool:
        return set(added) <= set(estimand.result.declared) and self.idle(estimand, added)


class StockIdentifier(Identifier):
    """Takes over the set that DoWhy identified, for a design or an outcome that DoWhy's estimators cannot take."""

    def __init__(self, **design: Any) -> None:
        self.options, self.design = design, StudyDesign(**design)

    def adopt(self, stock: Any, exposure: Name, outcome: Name) -> Estimand:
        if not (getattr(stock, "estimands", None) or {}).get("backdoor"):
            raise NotIdentifiedError(
                "DoWhy found no backdoor set, and its other methods allow for neither a study's design nor censoring. "
                "Measure more confounders, or try method_name='ldp' or 'fas'."
            )
        return Estimand(self, stock, exposure, outcome, tuple(stock.get_backdoor_variables()), "identified by DoWhy")

    def stays_valid(self, estimand: Estimand, added: tuple[Name, ...]) -> bool:
        return False


class GraphIdentifier(Identifier):
    """Identify by the adjustment criterion, from a Graph or from what causal-learn's `pc`, `fci` or `ges` returns.

    Parameters
    ----------
    columns : names, optional
        Those of the frame that causal-learn was given. They replace its default names X1, X2, ...
    **design
        `cluster`, `survey_weights`, `strata` and `sampling_units`, as in `adjplug.ldp`.
    """

    def __init__(self, columns: Any = None, **design: Any) -> None:
        self.columns, self.options, self.design = as_names(columns), design, StudyDesign(**design)

    def identify_effect(self, graph: Any, action_nodes: Any, outcome_nodes: Any, **_: Any) -> Estimand:
        """The estimand of the optimal set among the observed columns, or a NotIdentifiedError."""
        exposure, outcome = one_pair(action_nodes, outcome_nodes)
        graph = self.as_graph(graph)
        node = outcome_node(outcome, graph.nodes)
        chosen = optimal_adjustment_set(graph, exposure, node)
        if chosen is None:
            flaw = adjustment_flaw(graph, exposure, node, ())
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
        node = outcome_node(estimand.outcome, graph.nodes)
        return unaffected and is_adjustment_set(graph, exposure, node, estimand.adjustment_set + added)


def one_pair(action_nodes: Any, outcome_nodes: Any) -> tuple[Name, Name]:
    treatments, outcomes = as_names(action_nodes), as_names(outcome_nodes)
    if len(treatments) != 1 or len(outcomes) != 1:
        raise DataError(
            f"Name one treatment and one outcome, not {list(treatments)} and {list(outcomes)}. "
            "Build a model for each pair."
        )
    return treatments[0], outcomes[0]


def outcome_node(outcome: Name, nodes: Any) -> Name:
    """In a graph, either column of a time to an event stands for it."""
    if not isinstance(outcome, Survival):
        return outcome
    if len(drawn := [name for name in outcome.columns if name in nodes]) != 1:
        raise DataError(f"Draw the time to an event as one node, called {outcome.time!r} or {outcome.event!r}.")
    return drawn[0]


def in_words(design: dict[str, Name]) -> str:
    return listing(f"{option}={name!r}" for option, name in design.items())


def without_scratch(data: pd.DataFrame, used: tuple[Name, ...], options: dict[str, Any]) -> pd.DataFrame:
    """The frame without what one of DoWhy's own estimates wrote into it. Those columns are not measurements."""
    if not {"propensity_score", "d_y", "dbar_y"} <= set(data.columns):
        return data
    keep = [column for name in used for column in columns_of(name)]
    keep += [name for option in ("pretreatment", "require", *DESIGN_OPTIONS) for name in as_names(options.get(option))]
    return data.drop(columns=[name for name in data if name in SCRATCH_COLUMNS and name not in keep])
