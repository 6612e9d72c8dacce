"""Times one job of the Python package on a data frame that is already in memory. Prints JSON.

python benchmarks/in_python.py JOB MODEL.toml DATA.csv
python benchmarks/in_python.py timed-search SEARCH.toml DATA.csv SECONDS
"""

import json
import sys
import tempfile
import time
from collections.abc import Callable
from functools import cache

import pandas

import electio


def timed_search(search: str, path: str, seconds: str) -> dict[str, object]:
    frame = pandas.read_csv(path)
    began = time.perf_counter()
    found = electio.search(search, frame, time=float(seconds), seed=1, progress=False)
    return {
        "seconds": time.perf_counter() - began,
        "models_estimated": found.models_estimated,
        "models_failed": found.models_failed,
        "front": [{"bic": member.bic} for member in found.front],
    }


def median_seconds(job: str, model: str, path: str) -> float:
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
    return sorted(times)[len(times) // 2]


if __name__ == "__main__":
    print(json.dumps(timed_search(*sys.argv[2:]) if sys.argv[1] == "timed-search" else median_seconds(*sys.argv[1:])))
