"""Real engines, and a sample so small that modest tables outgrow it."""

import os
import sys
from pathlib import Path

import duckdb
import polars as pl
import pyarrow as pa
import pytest

from adjplug.data.lazy import tables


@pytest.fixture(autouse=True)
def small_sample(monkeypatch):
    monkeypatch.setattr(tables, "SAMPLE_ROWS", 8_000)


@pytest.fixture(scope="session")
def spark(tmp_path_factory):
    sql = pytest.importorskip("pyspark.sql")
    settings = {
        "driver.bindAddress": "127.0.0.1",
        "driver.host": "127.0.0.1",
        "driver.extraJavaOptions": "-XX:TieredStopAtLevel=1",
        "ui.enabled": "false",
        "ui.showConsoleProgress": "false",
        "sql.shuffle.partitions": "2",
        "sql.warehouse.dir": str(tmp_path_factory.mktemp("warehouse")),
    }
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        patch.setenv("PYSPARK_PYTHON", sys.executable)
        patch.setenv("PYTHONPATH", str(Path(__file__).parents[2]), prepend=os.pathsep)
        builder = sql.SparkSession.builder.master("local[2]")
        session = builder.config(map={f"spark.{name}": value for name, value in settings.items()}).getOrCreate()
        yield session
        session.stop()


@pytest.fixture
def lazily(request):
    """Puts a pandas frame or an Arrow table in an engine: DuckDB, unless the test names another."""
    engine = getattr(request, "param", "duckdb")

    def put(frame):
        table = frame if isinstance(frame, pa.Table) else pa.Table.from_pandas(frame, preserve_index=False)
        if engine == "spark":
            return request.getfixturevalue("spark").createDataFrame(table).repartition(3).localCheckpoint()
        return pl.from_arrow(table).lazy() if engine == "polars" else duckdb.connect().from_arrow(table)

    return put
