"""An executor's cost for each task of a search, with one worker. Prints the rows of a table as JSON.

python benchmarks/executor_overhead.py
"""

import json
import os
import pickle
import statistics
import tempfile
import time
import timeit
from collections.abc import Callable
from concurrent.futures import Executor, Future, ProcessPoolExecutor
from typing import Any

from distributed import Client, LocalCluster
from harness import ROOT

import electio

MODELS = 200
WORKERS = 100


def timed(function: Callable[..., Any], *arguments: Any) -> tuple[Any, float, float]:
    """On a worker: the reply, and the process's CPU clock before and after."""
    began = time.process_time()
    return function(*arguments), began, time.process_time()


class Metered(Executor):
    """Notes the clocks of this process and of the only worker at each task."""

    def __init__(self, executor: Executor) -> None:
        self.executor = executor
        self.readings: list[tuple[float, float, float]] = []
        self.sizes: list[int] = []

    def submit(self, function: Callable[..., Any], /, *arguments: Any, **_: Any) -> Future[Any]:
        outer: Future[Any] = Future()
        outer.set_running_or_notify_cancel()

        def relay(inner: Future[Any]) -> None:
            reply, began, ended = inner.result()
            self.readings.append((time.process_time(), began, ended))
            outer.set_result(reply)

        self.sizes.append(len(pickle.dumps(arguments)))
        self.executor.submit(timed, function, *arguments).add_done_callback(relay)
        return outer


def measure_executor(executor: Executor) -> list[object]:
    metered = Metered(executor)
    electio.search(ROOT / "examples/commute-search.toml", models=MODELS, executor=metered, progress=False)
    # The first tasks bring the data, and the last overlap with the refits.
    ours, began, ended = zip(*metered.readings[20:-10], strict=True)
    fit = statistics.mean(end - start for start, end in zip(began, ended, strict=True))
    worker = statistics.mean(start - end for start, end in zip(began[1:], ended, strict=False))
    coordinator = (ours[-1] - ours[0]) / (len(ours) - 1)
    size = int(statistics.median(metered.sizes))
    trips = timeit.repeat(lambda: executor.submit(len, os.urandom(size)).result(), number=1, repeat=100)
    times = fit, worker, coordinator, statistics.median(trips)
    return [size, *(1e3 * seconds for seconds in times), WORKERS * coordinator]


def main() -> None:
    with ProcessPoolExecutor(1) as pool:
        rows = [["`ProcessPoolExecutor`", *measure_executor(pool)]]
    with tempfile.TemporaryDirectory() as folder:
        local = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_kwargs": {"dashboard": False}}
        cluster = LocalCluster(n_workers=1, threads_per_worker=1, local_directory=folder, **local)
        with cluster, Client(cluster) as client:
            rows.append(["Dask", *measure_executor(client.get_executor())])
    print(json.dumps(rows))


if __name__ == "__main__":
    main()
