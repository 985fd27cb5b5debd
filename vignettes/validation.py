"""Checking a set against a graph, with second opinions from dagitty and pcalg.

Needs R with dagitty, and adjplug's extra `r`. pcalg is asked too where it is installed.
"""

# %% A graph, as dagitty.net writes it. Frailty is not measured.
import adjplug
from adjplug.simulate import linear_gaussian

graph = adjplug.Graph.from_dagitty("""dag {
bb="0,0,1,1"
dose [exposure,pos="0.2,0.6"]
recovery [outcome,pos="0.8,0.6"]
frailty [latent,pos="0.6,0.2"]
"clinic distance" -> dose
frailty -> { "walking speed" recovery }
"walking speed" -> dose
dose -> "blood pressure" -> recovery
genes -> recovery
}""")

# %% What the graph itself recommends. This part needs no R.
print("Minimal sets:", list(adjplug.adjustment_sets(graph, "dose", "recovery")))
print("Optimal set:", adjplug.optimal_adjustment_set(graph, "dose", "recovery"))

# %% LDP sees only simulated rows, without frailty. Does the graph agree with its answer?
data = linear_gaussian(graph.to_networkx(), 20_000, rng=0).drop(columns="frailty")
found = adjplug.ldp(data, "dose", "recovery")
print(found, adjplug.r.validate(found, graph), sep="\n\n")

# %% A plain set is checked for the exposure and outcome that the graph marks. An invalid one comes with its reason.
for mistake in (["genes"], ["walking speed", "blood pressure"]):
    print(adjplug.r.validate(mistake, graph))

# %% dagitty would accept the unmeasured column, so it is not asked. "Not checked" never counts as agreement.
print(adjplug.r.validate(["frailty"], graph).verdicts)

# %% Without the graph's directions, can the effect still be identified? Ask its equivalence class.
print(adjplug.r.validate(found, graph.cpdag()))

# %% The set is valid in the graph, so here is the effect, with its interval.
print(found.effect(data))
