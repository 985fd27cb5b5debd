"""Time adjplug beside its baselines, and at scale: python benchmarks/speed.py [PATTERN ...].

With no pattern every row runs. A pattern picks the rows whose "section: name" contains it, such as "ldp:",
"Gaussian" or "scale: 5,000 columns". Times are CPU time, the best of a few calls after one to warm up. Memory is the
peak that a call allocates, by tracemalloc, in a call of its own.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
import tracemalloc
import warnings
from collections.abc import Callable, Iterator
from functools import partial

import ldp_baseline
import numpy as np
import pandas as pd
import worlds
from report import Row, print_tables

import adjplug
from adjplug import simulate

STUDIES = 5  # random graphs for each row of the LDP table


def seconds(call: Callable[[], object], patience: float = 1.0) -> float:
    """The best of up to seven calls. It stops early once `patience` seconds are spent."""
    times: list[float] = []
    while len(times) < 7 and sum(times) < patience:
        started = time.process_time()
        call()
        times.append(time.process_time() - started)
    return min(times)


def peak_megabytes(call: Callable[[], object]) -> float:
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def shown(duration: float) -> str:
    return f"{duration:.3g} s" if duration >= 1 else f"{duration * 1e3:.3g} ms"


def times(ratio: float) -> str:
    return f"{ratio:,.0f}x" if ratio >= 10 else f"{ratio:.2f}x"


def versus(ours: list[Callable], baseline: list[float]) -> Row:
    """Mean times over the studies, their ratio, and the ratio on the study where we do worst."""
    ours[0]()
    spent = np.array([seconds(call) for call in ours])
    memory = max(map(peak_megabytes, ours))
    ratio = sum(baseline) / spent.sum()
    return {
        "adjplug": shown(spent.mean()),
        "baseline": shown(float(np.mean(baseline))),
        "faster": times(ratio),
        "worst study": times(min(baseline / spent)),
        "peak": f"{memory:,.1f} MB",
    }


def positions(study: worlds.Study) -> tuple[np.ndarray, int, int]:
    """The study as causal-learn wants it. The conversion is not timed."""
    array = np.column_stack([np.asarray(column) for _, column in study.data.items()])
    return array, list(study.data).index(study.x), list(study.data).index(study.y)


def studies(world: str, rows: int, columns: int, count: int, seed: int) -> list[worlds.Study]:
    rng = np.random.default_rng([seed, rows, columns])
    return [worlds.study(rng, world, columns, 0, rows) for _ in range(count)]


def ldp_rows(world: str, rows: int, columns: int, seed: int) -> Iterator[Row]:
    cases = studies(world, rows, columns, STUDIES, seed)
    test = "chisq" if world == "discrete" else "fisherz"
    baseline = [seconds(partial(ldp_baseline.partition, *positions(case), test)) for case in cases]
    for method in (adjplug.partition, adjplug.ldp):
        calls = [partial(method, case.data, case.x, case.y) for case in cases]
        yield {"work": method.__name__} | versus(calls, baseline)


def mildew_rows(seed: int) -> Iterator[Row]:
    from causallearn.search.ConstraintBased.PC import pc

    rng = np.random.default_rng(seed)
    cases = [worlds.network_study(rng, "mildew", rows=10_000, pair=worlds.MILDEW_PAIR) for _ in range(STUDIES)]
    baseline = [seconds(partial(pc, positions(case)[0], 0.005, "chisq", show_progress=False)) for case in cases]
    yield {"work": "partition"} | versus([partial(adjplug.partition, c.data, c.x, c.y) for c in cases], baseline)


def fas_rows(seed: int) -> Iterator[Row]:
    """The paper's size: six covariates, four hidden variables, 10,000 rows. Both sides learn their network."""
    from fas_baseline import printed_fas
    from fas_worlds import trial_study

    rng = np.random.default_rng(seed)
    cases = [trial_study(rng, i % 2 == 0, "none", 200) for i in range(4 * STUDIES)]
    baseline = [seconds(partial(printed_fas, case.data, "x", "y", case.counts), patience=0.3) for case in cases]
    yield {"work": "fas"} | versus([partial(adjplug.fas, c.data, "x", "y", c.trial) for c in cases], baseline)


def messy(data: pd.DataFrame, kind: str, rng: np.random.Generator) -> pd.DataFrame:
    if kind == "missing values":
        return data.assign(**{name: data[name].mask(rng.random(len(data)) < 0.02) for name in data.columns[::3]})
    if kind == "string categories":
        categories = data.select_dtypes("category")
        return data.assign(**{name: "level " + categories[name].astype(str) for name in categories})
    return data


def scale_rows(world: str, rows: int, columns: int, kind: str, tenth: bool, seed: int) -> Iterator[Row]:
    """One call of `ldp` on a large table, after one on a `tenth` of its rows."""
    (case,) = studies(world, rows, columns, 1, seed)
    data, x, y = messy(case.data, kind, np.random.default_rng(seed)), case.x, case.y
    del case
    adjplug.ldp(data.head(2_000), x, y)
    for part in [data.head(rows // 10), data] if tenth else [data]:
        call, size = partial(adjplug.ldp, part, x, y), part.memory_usage(deep=True).sum() / 1e6
        spent, extra = seconds(call), peak_megabytes(call)
        yield {
            "rows": f"{len(part):,}",
            "ldp": shown(spent),
            "input": f"{size:,.0f} MB",
            "peak": f"{extra:,.0f} MB, {times(extra / size)}",
        }


def in_new_python(timed: str, setup: str = "", **environment: str) -> float:
    script = f"import time\n{setup}\nstarted = time.process_time()\n{timed}\nprint(time.process_time() - started)"
    return float(subprocess.check_output([sys.executable, "-c", script], env=os.environ | environment))


def import_rows(seed: int) -> Iterator[Row]:
    statements = ("import adjplug", "import pandas, scipy.special")
    spent, baseline = np.min([[in_new_python(statement) for statement in statements] for _ in range(5)], axis=0)
    yield {
        "adjplug": shown(spent),
        "pandas and scipy.special": shown(baseline),
        "ratio": times(spent / baseline),
    }


def first_call_rows(seed: int) -> Iterator[Row]:
    """With numba's cache empty, as after an install, and then filled."""
    setup = f"from adjplug import simulate; import adjplug; graph = simulate.ten_node_graph(); rng = {seed}"
    trial = "adjplug.Trial({1: {0: 30, 1: 70}, 0: {0: 60, 1: 40}})"
    calls = {
        "ldp, Gaussian": "adjplug.ldp(simulate.linear_gaussian(graph, 10_000, rng=rng), 'X', 'Y')",
        "ldp, discrete": "adjplug.ldp(simulate.linear_bernoulli(graph, 10_000, rng=rng), 'X', 'Y')",
        "fas": f"adjplug.fas(simulate.mixed(graph, 10_000, dict.fromkeys(graph, 2), rng=rng), 'X', 'Y', {trial})",
    }
    for work, call in calls.items():
        with tempfile.TemporaryDirectory() as cache:
            first, later = (in_new_python(call, setup, NUMBA_CACHE_DIR=cache) for _ in range(2))
        yield {
            "work": work,
            "after install": shown(first),
            "later sessions": shown(later),
        }


def layer_rows(rows: int, columns: int, seed: int) -> Iterator[Row]:
    """Each adapter's call beside the one that it wraps, on the ten-node graph among unrelated columns."""
    import dowhy

    from adjplug import causallearn
    from adjplug.dowhy import CausalModel

    dag = simulate.ten_node_graph()
    dag.add_nodes_from(f"noise{i}" for i in range(columns - len(dag)))
    data = simulate.linear_gaussian(dag, rows, rng=seed)
    array, x, y = np.ascontiguousarray(data), list(data).index("X"), list(data).index("Y")
    model = CausalModel(data, "X", "Y")
    estimand = model.identify_effect(method_name="ldp")
    stock = dowhy.CausalModel(data, "X", "Y", common_causes=list(estimand.adjustment_set))
    direct, regression = partial(adjplug.ldp, data, "X", "Y"), "backdoor.linear_regression"
    pairs = {
        "DoWhy: model and identify_effect": (lambda: CausalModel(data, "X", "Y").identify_effect(None, "ldp"), direct),
        "DoWhy: estimate_effect, against DoWhy's own": (
            partial(model.estimate_effect, estimand, regression),
            partial(stock.estimate_effect, stock.identify_effect(), regression),
        ),
        "causal-learn: ldp on a row-major array": (partial(causallearn.ldp, array, x, y), direct),
    }
    for work, calls in pairs.items():
        layered, plain = (seconds(call, patience=3) for call in calls)
        yield {
            "work": work,
            "through the layer": shown(layered),
            "without": shown(plain),
            "ratio": times(layered / plain),
        }


BENCHMARKS: dict[str, Callable[[int], Iterator[Row]]] = {
    "ldp: discrete, 10,000 x 35": partial(ldp_rows, "discrete", 10_000, 35),
    "ldp: discrete, 100,000 x 200": partial(ldp_rows, "discrete", 100_000, 200),
    "ldp: Gaussian, 10,000 x 35": partial(ldp_rows, "gaussian", 10_000, 35),
    "ldp: Gaussian, 20,000 x 500": partial(ldp_rows, "gaussian", 20_000, 500),
    "pc: MILDEW, 10,000 rows": mildew_rows,
    "fas: 10,000 x 8, and 200 in each arm": fas_rows,
    "scale: 600 columns": partial(scale_rows, "gaussian", 750_000, 600, "", True),
    "scale: 30 columns": partial(scale_rows, "gaussian", 10_000_000, 30, "", True),
    "scale: 5,000 columns": partial(scale_rows, "gaussian", 10_000, 5_000, "", False),
    "scale: discrete, 100 columns": partial(scale_rows, "discrete", 1_000_000, 100, "", False),
    "scale: mixed, 100 columns": partial(scale_rows, "mixed", 1_000_000, 100, "", False),
    "scale: missing values, 100 columns": partial(scale_rows, "mixed", 1_000_000, 100, "missing values", False),
    "scale: string categories, 100 columns": partial(scale_rows, "mixed", 1_000_000, 100, "string categories", False),
    "start: import": import_rows,
    "start: first call": first_call_rows,
    "layers: 5,000 x 10": partial(layer_rows, 5_000, 10),
    "layers: 500,000 x 100": partial(layer_rows, 500_000, 100),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("patterns", nargs="*", default=[""], help=f"parts of: {'; '.join(BENCHMARKS)}")
    parser.add_argument("--seed", type=int, default=0, help="another seed gives other graphs and data")
    arguments = parser.parse_args()
    chosen = [name for name in BENCHMARKS if any(pattern in name for pattern in arguments.patterns)]
    if not chosen:
        parser.error("No row has such a name. See --help.")
    warnings.simplefilter("ignore")
    print_tables({"case": name.partition(": ")[2]} | row for name in chosen for row in BENCHMARKS[name](arguments.seed))


if __name__ == "__main__":
    main()
