"""What the write-up's summaries add to an effect's time and size, on long and on wide tables."""

import pickle
import time
from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy.special import expit

import adjplug
from adjplug.effects.estimation import Request

SHAPES = [(2_000, 20), (20_000, 200), (2_000, 3_000), (1_000_000, 20), (300_000, 200)]
CONFOUNDERS = 10


def study(rows: int, columns: int) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    data = pd.DataFrame(rng.standard_normal((rows, columns)), columns=[f"z{number}" for number in range(columns)])
    push = 0.3 * data.iloc[:, :CONFOUNDERS].sum(axis=1)
    x = (rng.random(rows) < expit(push)).astype(int)
    return pd.concat([data, pd.DataFrame({"x": x, "y": x + push + rng.standard_normal(rows)})], axis=1)


def fastest(call: Callable[..., object], *arguments: object, **options: object) -> tuple[float, object]:
    times = []
    for _ in range(3):
        start = time.process_time()
        value = call(*arguments, **options)
        times.append(time.process_time() - start)
    return min(times), value


def main() -> None:
    print("| rows | columns | search, s | estimate, s | with summaries, s | summaries, kB | effect, kB | report, s |")
    print("|---" * 8 + "|")
    for rows, columns in SHAPES:
        data = study(rows, columns)
        options = {"pretreatment": data.columns[:columns], "assume_no_hidden_confounders": True, "progress": False}
        start = time.process_time()
        found = adjplug.ldp(data, "x", "y", **options)
        search = time.process_time() - start
        bare, _ = fastest(found._effect, data, None, Request())
        whole, effect = fastest(found.effect, data, progress=False)
        kept, size = (len(pickle.dumps(part)) / 1e3 for part in (effect.kept(), effect))
        page, _ = fastest(effect.report)
        times = f"{search:.2f} | {bare:.2f} | {whole:.2f}"
        print(f"| {rows:,} | {columns:,} | {times} | {kept:,.0f} | {size:,.0f} | {page:.1f} |")


if __name__ == "__main__":
    main()
