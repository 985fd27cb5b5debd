"""Tables that stay in their engine: python benchmarks/warehouse.py {engines,scale} [--rows N] [--folder PATH].

`engines` holds DuckDB, Polars and Spark against the same rows in memory. `scale` times DuckDB on a tenth of the rows
and on all, each in a process of its own. The Parquet files take about 75 bytes a row, and are deleted afterwards.
"""

import argparse
import os
import resource
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from time import perf_counter

import duckdb
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from report import Row, print_tables
from scipy.special import expit

import adjplug

duckdb.execute("SET enable_progress_bar = false")  # it would be printed among the figures

PART_ROWS = 1_000_000
EFFECT = 0.5
REGIONS, PLANS = ["north", "south", "east", "west", "centre"], ["basic", "plus", "full"]


def claims(rows: int, seed: int, rare: bool) -> pa.Table:
    """30 columns. Age, severity, smoking and the region confound, and the distance is an instrument."""
    rng = np.random.default_rng(seed)

    def normal():
        return rng.standard_normal(rows, np.float32)

    def flag(chance):
        return rng.random(rows, np.float32) < chance

    def labels(codes, words):
        return pa.DictionaryArray.from_arrays(codes.astype(np.int8), words).cast(pa.string())

    age, region, smoker = rng.integers(20, 90, rows, np.int32), rng.integers(5, size=rows), flag(0.25)
    severity, distance, frailty, old = normal(), normal(), normal(), (age - 55) / 20
    by_region = np.array([0, 0.4, -0.3, 0.2, -0.5])[region]
    treated = flag(expit(0.4 * old + 0.5 * severity + 0.5 * smoker + by_region + 0.9 * distance - 0.6))
    risk = 0.4 * old + 0.5 * severity + 0.4 * smoker + by_region + 0.4 * frailty + EFFECT * treated
    outcome = flag(expit(risk - 10.05)) if rare else (risk + normal()).astype(np.float32)
    columns = {"treated": treated, "outcome": outcome, "age": age, "severity": severity, "smoker": smoker}
    columns |= {"region": labels(region, REGIONS), "distance": distance, "frailty": frailty}
    columns |= {"refills": rng.poisson(3 + 2 * treated).astype(np.int32), "later cost": normal() + treated + outcome}
    columns |= {f"lab {number}": normal() for number in range(10)}
    columns |= {f"visits {number}": rng.poisson(4 + number, rows).astype(np.int32) for number in range(3)}
    columns |= {f"flag {number}": flag(0.1 + 0.1 * number) for number in range(4)}
    columns |= {"plan": labels(rng.integers(3, size=rows), PLANS), "bmi": pa.array(27 + 4 * normal(), mask=flag(0.02))}
    return pa.table(columns | {"enrolled": pa.array(rng.integers(15_000, 19_000, rows, np.int32), pa.date32())})


def write(folder: Path, rows: int, rare: bool = False) -> list[str]:
    paths = [str(folder / f"{'rare' if rare else 'usual'} {part}.parquet") for part in range(-(-rows // PART_ROWS))]
    for part, path in enumerate(paths):
        table = claims(min(PART_ROWS, rows - part * PART_ROWS), part, rare)
        repeating = [field.name for field in table.schema if not pa.types.is_floating(field.type)]
        pq.write_table(table, path, row_group_size=125_000, use_dictionary=repeating)
    return paths


def answer(data, rare: bool = False):
    baseline = [name for name in claims(1, 0, rare).column_names[2:] if name not in ("refills", "later cost")]
    start = perf_counter()
    found = adjplug.ldp(data, "treated", "outcome", pretreatment=baseline, assume_no_hidden_confounders=True)
    return found, found.effect(data), perf_counter() - start


def engines(folder: Path, rows: int) -> Iterator[Row]:
    import polars
    from pyspark.sql import SparkSession

    os.environ.update(PYSPARK_PYTHON=sys.executable, SPARK_LOCAL_IP="127.0.0.1")
    settings = {"driver.bindAddress": "127.0.0.1", "driver.host": "127.0.0.1", "driver.memory": "3g"}
    settings |= {"ui.enabled": "false", "ui.showConsoleProgress": "false", "sql.shuffle.partitions": "4"}
    spark = SparkSession.builder.master("local[*]").config(map={f"spark.{k}": v for k, v in settings.items()})
    readers = {
        "memory": lambda paths: pd.concat([pq.read_table(one).to_pandas(date_as_object=False) for one in paths]),
        "DuckDB": duckdb.read_parquet,
        "Polars": polars.scan_parquet,
        "Spark": lambda paths: spark.getOrCreate().read.parquet(*paths),
    }
    for rare in (False, True):
        paths, first = write(folder, rows, rare), None
        for name, read in readers.items():
            found, effect, seconds = answer(read(paths), rare)
            first = first or (found.adjustment_set, effect.upper - effect.lower)
            same = found.adjustment_set == first[0] and name != "memory"
            yield {
                "Outcome": "1 in 10,000" if rare else "An amount",
                "Rows in": name,
                "Set": "the same" if same else ", ".join(found.adjustment_set),
                "Verdict": found.verdict,
                "Effect": f"{effect.estimate:.4g} ({effect.lower:.4g} to {effect.upper:.4g})",
                "Width": f"{(effect.upper - effect.lower) / first[1]:.2f}",
                "Seconds": f"{seconds:.0f}",
            }


def measure(paths: list[str]) -> Row:
    relation = duckdb.read_parquet(paths)
    amounts = {"VARCHAR": 'length("{}")', "DATE": "\"{}\" - DATE '1970-01-01'", "BOOLEAN": '"{}"::INTEGER'}
    kinds = zip(relation.columns, map(str, relation.types), strict=True)
    sums = ", ".join("sum(" + amounts.get(kind, '"{}"').format(name) + ")" for name, kind in kinds)

    def summing() -> float:
        start = perf_counter()
        relation.aggregate(sums).fetchall()
        return perf_counter() - start

    summing()  # so that the files are in the system's cache for everything that is timed
    before, (found, effect, seconds), after = summing(), answer(relation), summing()
    return {
        "Rows": f"{relation.shape[0]:,}",
        "Set": ", ".join(found.adjustment_set),
        f"Effect (true: {EFFECT})": f"{effect.estimate:.4f} ± {effect.standard_error:.4f}",
        "Seconds": f"{seconds:.0f}",
        "One sum": f"{(before + after) / 2:.1f}",
        "Ratio": f"{2 * seconds / (before + after):.1f}",
        "Peak memory": f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6:.2f} GB",
    }


def scale(folder: Path, rows: int) -> Iterator[Row]:
    paths = write(folder, rows)
    for some in (paths[: max(len(paths) // 10, 1)], paths):
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:
            yield pool.submit(measure, some).result()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["engines", "scale"])
    parser.add_argument("--rows", type=int)
    parser.add_argument("--folder", help="where the temporary files go")
    options = parser.parse_args()
    run, rows = (engines, 5_000_000) if options.part == "engines" else (scale, 100_000_000)
    with tempfile.TemporaryDirectory(dir=options.folder) as folder:
        print_tables(run(Path(folder), options.rows or rows))
