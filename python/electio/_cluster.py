"""Jobs on any `concurrent.futures.Executor`, which cannot be told which worker to use.

A job goes out without the data. A worker that lacks them says so and gives its name, and the job goes out
again as a *carrier*, with the data. Each such worker has one carrier at a time; its other jobs are parked
until that is back. So the data travel about once for each worker, also for one that joins or restarts.
"""

from __future__ import annotations

import os
import threading
from collections import OrderedDict, deque
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from ._errors import ElectioError, InputError, WorkerError
from ._native import VERSION, Task, Worker

if TYPE_CHECKING:
    from concurrent.futures import Executor, Future

# The process, its thread, and the outcome unless the process lacks the data.
Reply = tuple[str, int, str | None]

_MOST_FAILURES = 5
# The searches and bootstraps whose data a worker keeps.
_MOST_KEPT = 4


class _Process:
    """What one worker process holds."""

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self.name = os.urandom(8).hex()
        self.lock = threading.Lock()
        self.workers: OrderedDict[str, Worker] = OrderedDict()

    def worker(self, key: str, shared: bytes | None) -> Worker | None:
        with self.lock:
            if key not in self.workers:
                if shared is None:
                    return None
                self.workers[key] = Worker(shared)
            self.workers.move_to_end(key)
            if len(self.workers) > _MOST_KEPT:
                self.workers.popitem(last=False)
            return self.workers[key]


_PROCESS = _Process()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_PROCESS.reset)


def fit_job(version: str, key: str, ticket: int, job: bytes, shared: bytes | None) -> Reply:
    """What a worker runs. `ticket` makes each call distinct, since Dask answers equal calls from a cache."""
    if version != VERSION:
        raise InputError(f"a worker has electio {VERSION}, not {version}\n  help: install the same on all")
    worker = _PROCESS.worker(key, shared)
    return _PROCESS.name, threading.get_ident(), worker.run(job) if worker else None


def as_executor(executor: Any) -> Executor:
    """The `executor` argument, which may also be a Dask client."""
    found: Executor = executor.get_executor() if hasattr(executor, "get_executor") else executor
    if not hasattr(found, "submit"):
        raise InputError("argument `executor`: expected a concurrent.futures.Executor")
    return found


@dataclass
class _Job:
    message: bytes
    failures: int = 0
    # The worker for which it carries the data.
    carries_for: str | None = None


class Dispatcher:
    """Joins one native task to an executor. Only the thread that calls `step` submits."""

    def __init__(self, executor: Executor, task: Task) -> None:
        self._executor, self._task = executor, task
        self._key, self._shared, self._tickets = os.urandom(16).hex(), b"", 0
        self._waiting: deque[_Job] = deque()
        self._parked: dict[str, list[_Job]] = {}
        self._flying: dict[Future[Reply], _Job] = {}
        self._landed: deque[Future[Reply]] = deque()
        self._threads: set[tuple[str, int]] = set()

    def step(self) -> None:
        """Take the task's orders and the workers' replies, and submit what there is room for."""
        for order, content in self._task.orders():
            if order == "share":
                self._shared = content
            elif order == "job":
                self._waiting.append(_Job(content))
            else:
                self._cancel()
        while self._landed:
            future = self._landed.popleft()
            if future in self._flying:
                self._receive(future, self._flying.pop(future))
        # The queue grows with the workers that have been heard of, so that a long one is not bounced whole.
        room = 8 + 3 * len(self._threads) - len(self._flying) - sum(map(len, self._parked.values()))
        for _ in range(min(room, len(self._waiting))):
            self._submit(self._waiting.popleft())

    def close(self) -> None:
        """Withdraw the jobs that have not started, and free the data if the workers are our own threads."""
        self._cancel()
        with _PROCESS.lock:
            _PROCESS.workers.pop(self._key, None)

    def _cancel(self) -> None:
        for future in self._flying:
            future.cancel()
        self._flying.clear()
        self._waiting.clear()
        self._parked.clear()

    def _submit(self, job: _Job) -> None:
        self._tickets += 1
        shared = self._shared if job.carries_for else None
        try:
            future = self._executor.submit(fit_job, VERSION, self._key, self._tickets, job.message, shared)
        except Exception as error:
            raise _worker_error("the executor takes no more jobs", error) from error
        self._flying[future] = job
        future.add_done_callback(self._land)

    def _land(self, future: Future[Reply]) -> None:
        self._landed.append(future)
        self._task.wake()

    def _receive(self, future: Future[Reply], job: _Job) -> None:
        if job.carries_for:
            self._waiting.extendleft(reversed(self._parked.pop(job.carries_for)))
            job.carries_for = None
        if future.cancelled() or future.exception():
            self._retry(job, None if future.cancelled() else future.exception())
            return
        process, thread, outcome = future.result()
        self._threads.add((process, thread))
        if outcome is not None:
            self._task.deliver(outcome)
        elif process in self._parked:
            self._parked[process].append(job)
        else:
            self._parked[process], job.carries_for = [], process
            self._submit(job)

    def _retry(self, job: _Job, error: BaseException | None) -> None:
        if isinstance(error, ElectioError):
            raise error
        job.failures += 1
        if job.failures >= _MOST_FAILURES:
            raise _worker_error(f"the workers failed {job.failures} times at one job", error) from error
        self._waiting.appendleft(job)


def _worker_error(problem: str, cause: BaseException | None) -> WorkerError:
    reason = f"{type(cause).__name__}: {cause}" if cause else "it was cancelled"
    remedy = "check that the workers have electio and enough memory; a search resumes from its `out` folder"
    return WorkerError(f"{problem} ({reason})\n  help: {remedy}")
