"""DoWhy's CausalModel with the methods "ldp" and "fas". Every other call goes to DoWhy as it came."""

from contextlib import ExitStack
from inspect import signature
from typing import Any

import dowhy
import networkx as nx
from dowhy.causal_identifier import EstimandType

from adjplug.data import StudyDesign, as_names, as_pandas
from adjplug.data.survival import Survival
from adjplug.dowhy import effects, private, refuters
from adjplug.dowhy.estimand import Estimand
from adjplug.dowhy.identifiers import (
    DESIGN_OPTIONS,
    FASIdentifier,
    GraphIdentifier,
    LDPIdentifier,
    StockIdentifier,
    in_words,
    one_pair,
    outcome_node,
)
from adjplug.errors import DataError

IDENTIFIERS = {"ldp": LDPIdentifier, "fas": FASIdentifier}
STOCK = {name: vars(dowhy.CausalModel)[name] for name in ("identify_effect", "estimate_effect", "refute_estimate")}


class CausalModel(dowhy.CausalModel):
    """DoWhy's model, which here needs no graph.

    Parameters
    ----------
    data : table
        A pandas, Polars or Arrow table.
    treatment, outcome : name
        Two of its columns. The outcome may also be an `adjplug.Survival`.
    graph : optional
        What DoWhy takes, an `adjplug.Graph`, or what causal-learn's `pc`, `fci` or `ges` returns. With one of the last
        two kinds, the default method identifies by the adjustment criterion.
    common_causes, instruments : names, optional
        For "ldp" and "fas", these count as `pretreatment` and `instruments`.
    cluster, survey_weights, strata, sampling_units : name, optional
        As in `adjplug.ldp`. They hold for every method of identification.
    *args, **kwargs
        DoWhy's other arguments.
    """

    def __init__(
        self,
        data: Any,
        treatment: Any,
        outcome: Any,
        graph: Any = None,
        common_causes: Any = None,
        instruments: Any = None,
        *args: Any,
        cluster: Any = None,
        survey_weights: Any = None,
        strata: Any = None,
        sampling_units: Any = None,
        **kwargs: Any,
    ) -> None:
        data, design = as_pandas(data), vars(StudyDesign(cluster, survey_weights, strata, sampling_units))
        self.design = {option: name for option, name in design.items() if name is not None}
        self.learned_graph = None
        if graph is not None and not isinstance(graph, str | nx.DiGraph) and not hasattr(graph, "causal_mechanism"):
            self.learned_graph, graph = GraphIdentifier(data.columns).as_graph(graph), None
        self.survival = next((name for name in as_names(outcome) if isinstance(name, Survival)), None)
        if self.survival:
            if graph is not None and not isinstance(graph, nx.DiGraph):
                raise DataError("With a time to an event, give the graph as an adjplug.Graph or a networkx DiGraph.")
            one_pair(treatment, outcome)
            outcome = self.survival.time if graph is None else outcome_node(self.survival, graph)
        named = [list(as_names(names)) for names in (treatment, outcome, common_causes, instruments)]
        treatment, outcome, declared, instruments = named
        # DoWhy sorts the names of the columns outside its graph, which fails if some are numbers and some text.
        in_graph = set().union(*named)
        header = data.iloc[:0, [at for at, name in enumerate(data) if isinstance(name, str) or name in in_graph]]
        super().__init__(header, treatment, outcome, graph, declared or None, instruments or None, *args, **kwargs)
        private.set_rows(self, data)
        private.declare(self, declared, instruments)

    def identify_effect(
        self,
        estimand_type: Any = None,
        method_name: str = "default",
        proceed_when_unidentifiable: bool | None = None,
        optimize_backdoor: bool = False,
        **options: Any,
    ) -> Any:
        """Identify as DoWhy does, or by the methods "ldp" and "fas".

        Parameters
        ----------
        estimand_type, method_name, proceed_when_unidentifiable, optimize_backdoor
            As in DoWhy.
        **options
            Those of `adjplug.ldp`, or the `trial` and options of `adjplug.fas`. Every method takes
            `cluster`, `survey_weights`, `strata` and `sampling_units`.

        Returns
        -------
        IdentifiedEstimand

        Raises
        ------
        NotIdentifiedError
            If one of our methods gives no set, whatever `proceed_when_unidentifiable` says.
        """
        learned = getattr(self, "learned_graph", None)
        options, (treatment, outcome) = design_of(self) | options, private.pair_of(self)
        outcome = getattr(self, "survival", None) or outcome
        if method_name not in IDENTIFIERS and learned is None:
            design = {option: options.pop(option) for option in DESIGN_OPTIONS if option in options}
            stock_arguments = (estimand_type, method_name, proceed_when_unidentifiable, optimize_backdoor)
            stock = STOCK["identify_effect"](self, *stock_arguments, **options)
            if not (StudyDesign(**design).named or isinstance(outcome, Survival)):
                return stock
            return StockIdentifier(**design).adopt(stock, *one_pair(treatment, outcome))
        if EstimandType(estimand_type or private.estimand_type_of(self)) is not EstimandType.NONPARAMETRIC_ATE:
            raise ValueError(f"{method_name!r} identifies the total effect. Use estimand_type='nonparametric-ate'.")
        if method_name in IDENTIFIERS:
            given = {"pretreatment": private.common_causes_of(self), "instruments": private.instruments_of(self)}
            options |= {name: (*names, *as_names(options.get(name))) for name, names in given.items() if names}
            self.identifier = IDENTIFIERS[method_name](private.rows_of(self), **options)
        elif method_name == "default":
            self.identifier = GraphIdentifier(**options)
        else:
            raise ValueError(f"DoWhy's {method_name!r} cannot read this kind of graph. Use 'default', 'ldp' or 'fas'.")
        return self.identifier.identify_effect(learned, treatment, outcome)

    def estimate_effect(self, identified_estimand: Any, *args: Any, **kwargs: Any) -> Any:
        """DoWhy's arguments. With one of our estimands the estimator is always fitted anew, on a copy of the data."""
        stock = STOCK["estimate_effect"]
        check_knows_design(self, identified_estimand)
        if not isinstance(identified_estimand, Estimand):
            return stock(self, identified_estimand, *args, **kwargs)
        options = signature(stock).bind(self, identified_estimand, *args, **kwargs).arguments
        for name in ("self", "identified_estimand", "fit_estimator"):
            options.pop(name, None)
        if options.get("effect_modifiers") is None:  # DoWhy would add those of a graph that the set does not rest on
            options["effect_modifiers"] = private.modifiers_of(self)
        method_name = options.pop("method_name", None)
        estimate = effects.estimate_effect(private.rows_of(self), identified_estimand, method_name, **options)
        private.remember(self, method_name, estimate)
        return estimate

    def refute_estimate(self, estimand: Any, estimate: Any, method_name: Any = None, *args: Any, **kwargs: Any) -> Any:
        """DoWhy's arguments. The method "audit" takes those of `adjplug.audit`, and any backdoor estimand."""
        if hasattr(estimate, "source"):
            return refuters.refute_estimate(estimate, method_name, *args, **kwargs)
        if method_name == "audit":
            return refuters.refute_audit(private.rows_of(self), estimand, estimate, **design_of(self) | kwargs)
        return STOCK["refute_estimate"](self, estimand, estimate, method_name, *args, **kwargs)


def design_of(model: Any) -> dict[str, Any]:
    """The design that the model was built with. DoWhy's own class keeps such keywords unread."""
    unread = {name: value for name, value in private.unread_options_of(model).items() if name in DESIGN_OPTIONS}
    return getattr(model, "design", unread)


def check_knows_design(model: Any, estimand: Any) -> None:
    """An estimand from elsewhere would leave the model's design or its censoring out of the estimate."""
    is_ours, remedy = isinstance(estimand, Estimand), "Use this model's identify_effect."
    known = {*estimand.design, *estimand.identifier.options} if is_ours else set()
    if lost := {option: name for option, name in StudyDesign(**design_of(model)).named.items() if option not in known}:
        raise DataError(f"This estimand was identified without the model's {in_words(lost)}. {remedy}")
    if getattr(model, "survival", None) and not (is_ours and isinstance(estimand.outcome, Survival)):
        raise DataError(f"This estimand is not about the model's time to an event. {remedy}")


def register() -> ExitStack:
    """Add "ldp", "fas" and the refuter "audit" to `dowhy.CausalModel` itself, until `unregister()`.

    Returns
    -------
    context manager
        Leaving a `with register():` block unregisters.

    Examples
    --------
    >>> from adjplug import simulate
    >>> data = simulate.linear_gaussian(simulate.ten_node_graph(), 5_000, rng=0)
    >>> import dowhy
    >>> with register():
    ...     dowhy.CausalModel(data, "X", "Y").identify_effect(method_name="ldp").adjustment_set
    ('Z1', 'Z4')
    """
    for name in STOCK:
        setattr(dowhy.CausalModel, name, vars(CausalModel)[name])
    undo = ExitStack()
    undo.callback(unregister)
    return undo


def unregister() -> None:
    """Give `dowhy.CausalModel` its own methods back."""
    for name, method in STOCK.items():
        setattr(dowhy.CausalModel, name, method)
