"""Any executor gives the local result, gets the data about once for each worker, and may lose workers."""

import multiprocessing
import os
import signal
from concurrent.futures import Executor, Future, ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path

import pytest
from distributed import Client, LocalCluster

import electio

MODELS = 40


class Observed(Executor):
    """Counts the jobs that carry data, and calls `midway` at the twentieth outcome."""

    def __init__(self, executor, midway=lambda: None):
        self.executor, self.midway = executor, midway
        self.carriers, self.workers = 0, []

    def submit(self, function, *arguments):
        if self.midway and len(self.workers) >= 20:
            self.midway()
            self.midway = None
        self.carriers += arguments[-1] is not None
        future = self.executor.submit(function, *arguments)
        future.add_done_callback(self.note)
        return future

    def note(self, future):
        if not future.cancelled() and not future.exception() and future.result()[2]:
            self.workers.append(future.result()[0])


class Failing(ThreadPoolExecutor):
    """Loses every `period`th job."""

    def __init__(self, period):
        super().__init__(2)
        self.period, self.count = period, 0

    def submit(self, *arguments):
        self.count += 1
        if self.count % self.period:
            return super().submit(*arguments)
        future = Future()
        future.set_exception(ConnectionError("the worker has gone"))
        return future


def found(result):
    return result.front, result.history, result.recommended


@pytest.fixture
def local(space, frame):
    return found(electio.search(space, frame, models=MODELS))


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    settings = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_kwargs": {"dashboard": False}}
    folder = tmp_path_factory.mktemp("dask")
    cluster = LocalCluster(n_workers=2, threads_per_worker=1, local_directory=folder, **settings)
    with cluster, Client(cluster) as client:
        yield client


def test_threads_get_the_data_once(space, frame, local):
    with ThreadPoolExecutor(3) as pool:
        observed = Observed(pool)
        assert found(electio.search(space, frame, models=MODELS, executor=observed)) == local
    assert observed.carriers == 1


def test_forked_processes_give_the_local_search_and_bootstrap(space, frame, local, fit):
    with ProcessPoolExecutor(2, multiprocessing.get_context("fork")) as pool:
        observed = Observed(pool)
        assert found(electio.search(space, frame, models=MODELS, executor=observed)) == local
        assert fit.bootstrap(30, executor=pool).parameters == fit.bootstrap(30).parameters
    # The executor may hand a carrier to a worker that has the data already.
    assert observed.carriers <= 2 * len(set(observed.workers))


def test_dask_gives_the_local_search_and_bootstrap(client, space, frame, local, fit):
    assert found(electio.search(space, frame, models=MODELS, executor=client.get_executor())) == local
    assert fit.bootstrap(30, executor=client).parameters == fit.bootstrap(30).parameters


def test_a_killed_dask_worker_changes_nothing(client, space, frame, local):
    victim = min(client.run(os.getpid).values())
    observed = Observed(client.get_executor(), lambda: os.kill(victim, signal.SIGKILL))
    assert found(electio.search(space, frame, models=MODELS, executor=observed, out="out")) == local
    assert observed.midway is None
    assert observed.carriers < len(observed.workers) / 4
    # The journal is the ordinary one.
    assert electio.search(space, frame, models=MODELS, out="out").models_resumed >= MODELS


def test_a_worker_that_joins_late_gets_the_data(space, frame, local):
    fork = multiprocessing.get_context("fork")
    with ProcessPoolExecutor(1, fork) as first, ProcessPoolExecutor(1, fork) as second:
        second.submit(int).result()
        observed = Observed(first, lambda: setattr(observed, "executor", second))
        assert found(electio.search(space, frame, models=MODELS, executor=observed)) == local
    assert observed.carriers == len(set(observed.workers)) == 2


def test_lost_jobs_are_sent_again(space, frame, local, fit):
    with Failing(period=9) as pool:
        assert found(electio.search(space, frame, models=MODELS, executor=pool)) == local
        assert fit.bootstrap(30, executor=pool).parameters == fit.bootstrap(30).parameters


def test_an_executor_that_always_fails_is_an_error(fit):
    with Failing(period=1) as pool, pytest.raises(electio.WorkerError, match="the worker has gone"):
        fit.bootstrap(5, executor=pool)


def test_a_search_resumes_after_its_pool_broke(space, frame, local):
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as pool:
        victim = pool.submit(os.getpid).result()
        observed = Observed(pool, lambda: os.kill(victim, signal.SIGKILL))
        with pytest.raises(electio.WorkerError, match="BrokenProcessPool"):
            electio.search(space, frame, models=MODELS, executor=observed, out="out")
    assert any(Path("out").iterdir())
    resumed = electio.search(space, frame, models=MODELS, out="out")
    assert resumed.models_resumed > 0
    assert found(resumed) == local
