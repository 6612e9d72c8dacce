"""What Python adds: a fit from a data frame against the command line, and an executor's cost for each task.

Prints the tables of docs/python.md and docs/clusters.md. Needs the wheel installed, and `distributed`.
"""

import argparse
import os
import pickle
import resource
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import Executor, Future, ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import pandas
from distributed import Client, LocalCluster

import electio

EXAMPLES = Path(__file__).parents[1] / "examples"
MIXED = (EXAMPLES / "commute.toml").read_text(encoding="utf-8")
LOGIT = """
data = { choice = "choice", person = "person" }
alternatives = { train = {}, bus = {}, car = { available = "car_available" } }
utility = { all = "b_time * time_{alt} + b_cost * cost_{alt}", car = "asc_car", train = "asc_train" }
coefficients = { b_time = {}, b_cost = {}, asc_car = {}, asc_train = {} }
"""
WORKERS = 100


def clocks(work: Callable[[], object]) -> tuple[float, float]:
    """The wall and CPU seconds of some work, with those of its child processes."""

    def cpu() -> float:
        return time.process_time() + sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    began = time.perf_counter(), cpu()
    work()
    return time.perf_counter() - began[0], cpu() - began[1]


def compare_with_command(program: str, folder: Path, repeats: int) -> None:
    print("| model | tasks | command line, ms | data frame, ms | ratio | ratio of CPU time |")
    print("|---|--:|--:|--:|--:|--:|")
    model, data = folder / "model.toml", folder / "data.csv"
    for name, text, persons in [
        ("logit", LOGIT, 500),
        ("logit", LOGIT, 50_000),
        ("mixed regret", MIXED, 500),
    ]:
        electio.simulate(MIXED.replace("persons = 500", f"persons = {persons}"), out=folder)
        (folder / "simulated.csv").replace(data)
        model.write_text(text, encoding="utf-8")
        frame = pandas.read_csv(data)
        line = [program, "estimate", str(model), "--data", str(data), "--json"]
        command = partial(subprocess.run, line, capture_output=True, check=True)
        function = partial(electio.estimate, model, frame, progress=False)
        # Taking turns spreads a change in the machine's load over both.
        runs = [(*clocks(command), *clocks(function)) for _ in range(repeats)]
        wall, cpu, our_wall, our_cpu = (statistics.median(column) for column in zip(*runs, strict=True))
        print(f"| {name} | {len(frame):,} | {1e3 * wall:.1f} | {1e3 * our_wall:.1f} ", end="")
        print(f"| {our_wall / wall:.2f} | {our_cpu / cpu:.2f} |")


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


def measure_executor(name: str, executor: Executor, models: int) -> None:
    metered = Metered(executor)
    electio.search(EXAMPLES / "commute-search.toml", models=models, executor=metered, progress=False)
    # The first tasks bring the data, and the last overlap with the refits.
    ours, began, ended = zip(*metered.readings[20:-10], strict=True)
    fit = statistics.mean(end - start for start, end in zip(began, ended, strict=True))
    worker = statistics.mean(start - end for start, end in zip(began[1:], ended, strict=False))
    coordinator = (ours[-1] - ours[0]) / (len(ours) - 1)
    size = int(statistics.median(metered.sizes))
    trips = [clocks(lambda: executor.submit(len, os.urandom(size)).result())[0] for _ in range(100)]
    cells = [f"{1e3 * seconds:.1f}" for seconds in (fit, worker, coordinator, statistics.median(trips))]
    print(f"| {name} | {size:,} | {' | '.join(cells)} | {WORKERS * coordinator:.2f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", help="the electio program that cargo built, with the wheel's profile")
    parser.add_argument("--repeats", type=int, default=11)
    parser.add_argument("--models", type=int, default=300, help="of each search; at least 50")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        compare_with_command(arguments.program, Path(folder), arguments.repeats)
        print("\n| executor | task, bytes | fit, ms | worker's overhead, ms | coordinator, ms ", end="")
        print(f"| round trip, ms | shortest fit for {WORKERS} workers, s |\n|---|--:|--:|--:|--:|--:|--:|")
        with ProcessPoolExecutor(1) as pool:
            measure_executor("`ProcessPoolExecutor`", pool, arguments.models)
        local = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_kwargs": {"dashboard": False}}
        cluster = LocalCluster(n_workers=1, threads_per_worker=1, local_directory=folder, **local)
        with cluster, Client(cluster) as client:
            measure_executor("Dask", client.get_executor(), arguments.models)


if __name__ == "__main__":
    main()
