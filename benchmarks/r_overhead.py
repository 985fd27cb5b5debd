"""Time ldp and fas from R, through reticulate and through rpy2, beside the same call in Python.

python benchmarks/r_overhead.py     (needs R, reticulate and rpy2)
"""

import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import adjplug
from adjplug.r import session

ROOT = Path(__file__).parents[1]

# Each R session makes its own data. The bare Python call is timed inside the bridge, on the frame that R sent.
R_CODE = """
make <- function(rows, columns, mixed) {
  set.seed(1)
  data <- as.data.frame(matrix(rnorm(rows * columns), rows))
  data$x <- as.integer(data$V1 + data$V2 + rnorm(rows) > 0)
  data$y <- as.integer(data$x + data$V1 + data$V3 + rnorm(rows) > 0)
  if (mixed) for (j in 4:columns) {
    v <- replace(data[[j]], seq(j, rows, 100), NA)
    data[[j]] <- switch(j %% 4 + 1, v, v > 0, cut(v, 4), c("low", "high")[1 + (v > 0)])
  }
  data
}
counts <- trial(rbind(`0` = c(`0` = 250, `1` = 250), `1` = c(`0` = 140, `1` = 360)))
for (case in list(list(1e3, 10, FALSE), list(1e4, 35, TRUE), list(1e6, 30, FALSE), list(1e6, 30, TRUE))) {
  data <- do.call(make, case)
  for (method in c("ldp", "fas")) {
    run <- if (method == "ldp") function() ldp(data, "x", "y") else function() fas(data, "x", "y", counts)
    times <- replicate(3, {
      total <- sum(system.time(run())[1:2])
      c(total = total, python = as.numeric(readLines(Sys.getenv("SECONDS_FILE"))))
    })
    best <- 1000 * times[, which.min(times["total", ])]
    cat(sprintf("%s %7d x %2d %-7s Python %6.0f ms, R adds %4.0f ms\\n", method, case[[1]], case[[2]],
                if (case[[3]]) "mixed" else "numbers", best[["python"]], best[["total"]] - best[["python"]]))
  }
}
"""

TIME_THE_METHODS = """
import os, pathlib, time
from adjplug.r import bridge

def timed(method):
    def call(**arguments):
        started = time.process_time()
        found = method(**arguments)
        pathlib.Path(os.environ["SECONDS_FILE"]).write_text(f"{time.process_time() - started}\\n")
        return found
    return call

bridge.ldp, bridge.fas = timed(bridge.ldp), timed(bridge.fas)
"""


def main() -> None:
    with TemporaryDirectory() as folder:
        os.environ |= {"SECONDS_FILE": f"{folder}/seconds", "RETICULATE_PYTHON": sys.executable, "R_LIBS": folder}
        subprocess.run(["R", "CMD", "INSTALL", "-l", folder, ROOT / "r_bridge"], check=True, capture_output=True)
        script = Path(folder, "overhead.R")
        script.write_text(f'library(adjplug)\nreticulate::py_run_string(r"---({TIME_THE_METHODS})---")\n{R_CODE}')
        print("Milliseconds of CPU, best of three.\nreticulate", flush=True)
        subprocess.run(["Rscript", script], check=True, cwd=folder)

        print("rpy2")
        exec(TIME_THE_METHODS, {})
        adjplug.r.expose()
        session.rinterface().evalr(R_CODE)


if __name__ == "__main__":
    main()
