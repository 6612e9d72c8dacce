"""Times one job of the Python package on a data frame that is already in memory. Prints the seconds.

python benchmarks/in_python.py JOB MODEL.toml DATA.csv
"""

import sys
import tempfile
import time
from collections.abc import Callable
from functools import cache

import pandas

import electio


def main() -> None:
    job, model, path = sys.argv[1:]
    frame = pandas.read_csv(path)
    fit = cache(lambda: electio.estimate(model, frame, progress=False))

    def report() -> None:
        with tempfile.TemporaryDirectory() as folder:
            electio.estimate(model, frame, out=folder, progress=False)

    jobs: dict[str, Callable[[], object]] = {
        "estimate": lambda: electio.estimate(model, frame, progress=False),
        "compare": lambda: electio.compare(model, frame, progress=False),
        "report": report,
        "check": lambda: electio.check(model, frame),
        "predict": lambda: fit().predict(frame),
        "probabilities": lambda: fit().predict(frame, shares_only=True).probabilities,
        "elasticities": lambda: fit().elasticities(progress=False),
        "bootstrap": lambda: fit().bootstrap(50, progress=False),
        "search": lambda: electio.search(model, frame, models=200, progress=False),
        "read_csv": lambda: pandas.read_csv(path),
    }
    if job in ("predict", "probabilities", "elasticities", "bootstrap"):
        fit()
    times: list[float] = []
    while len(times) < 7 and sum(times) < 3:
        began = time.perf_counter()
        jobs[job]()
        times.append(time.perf_counter() - began)
    print(sorted(times)[len(times) // 2])


if __name__ == "__main__":
    main()
