"""Runs a native command, and meanwhile shows progress, feeds the executor and listens for Ctrl-C."""

from __future__ import annotations

import contextlib
import json
import numbers
import os
import sys
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

from ._cluster import Dispatcher, as_executor
from ._errors import ElectioError, InputError, SearchInterrupted
from ._frames import Data
from ._native import Table, Task

if TYPE_CHECKING:
    from concurrent.futures import Executor

Path: TypeAlias = str | os.PathLike[str]
Progress: TypeAlias = bool | Callable[[str], object]

_TICK_MILLISECONDS = 50
_MOST_THREADS = 1024


def encode(options: Mapping[str, Any]) -> str:
    """Arguments as JSON."""
    try:
        return json.dumps(options, default=_plain, allow_nan=False)
    except (TypeError, ValueError) as error:
        raise InputError(f"an argument or a value of the model cannot be used: {error}") from None


def _plain(value: Any) -> Any:
    if isinstance(value, os.PathLike):
        return os.fsdecode(value)
    if isinstance(value, Mapping):
        return dict(value)
    if hasattr(value, "tolist"):  # numpy and pandas
        return value.tolist()
    raise TypeError(f"it is of type {type(value).__name__}")


def listed(words: str | Iterable[str]) -> list[str]:
    """One word or several."""
    return [words] if isinstance(words, str) else list(words)


def thread_count(threads: object) -> int | None:
    """The `threads` argument, checked."""
    if threads is None:
        return None
    if isinstance(threads, numbers.Integral) and 1 <= int(threads) <= _MOST_THREADS:
        return int(threads)
    raise InputError(f"argument `threads`: expected a whole number from 1 to {_MOST_THREADS}")


class _Status:
    """Progress after a second: one changing line in a terminal or notebook, else a line now and then."""

    def __init__(self) -> None:
        self._began = time.monotonic()
        self._due = 1.0
        self._width = 0

    def __call__(self, message: str) -> None:
        elapsed = time.monotonic() - self._began
        if elapsed < self._due or sys.stderr is None:
            return
        line = f"{elapsed:.0f} s  {message}"
        if sys.stderr.isatty() or "ipykernel" in sys.modules:
            line = line[:79]
            print(f"\r{line:<{self._width}}", end="", file=sys.stderr, flush=True)
            self._due, self._width = elapsed + 0.2, len(line)
        else:
            print(line, file=sys.stderr, flush=True)
            self._due = elapsed + 5

    def clear(self) -> None:
        if self._width:
            print(f"\r{'':{self._width}}\r", end="", file=sys.stderr, flush=True)


def _watch(task: Task, progress: Progress, dispatcher: Dispatcher | None) -> None:
    status, last = _Status(), ""
    try:
        while not task.wait(_TICK_MILLISECONDS):
            if dispatcher:
                dispatcher.step()
            message = task.message()
            if not callable(progress):
                if progress:
                    status(message)
            elif message != last:
                progress(last := message)
    finally:
        status.clear()


def run(
    command: str,
    options: Mapping[str, Any],
    data: Sequence[Data] = (),
    *,
    threads: int | None = None,
    progress: Progress = False,
    executor: Executor | None = None,
    products: Data = None,
) -> tuple[dict[str, Any], Table | None]:
    """The answer of a command, and its table if it has one. Any exception cancels the work."""
    executor = None if executor is None else as_executor(executor)
    arguments = encode({**options, "remote": executor is not None})
    task = Task(command, arguments, list(data), products, thread_count(threads))
    dispatcher = None if executor is None else Dispatcher(executor, task)
    try:
        _watch(task, progress, dispatcher)
    except BaseException as error:
        task.cancel()
        if command == "search":
            _conclude(task, error)
        raise
    finally:
        if dispatcher:
            dispatcher.close()
    answer, table = task.answer()
    return json.loads(answer), table


def _conclude(task: Task, cause: BaseException) -> None:
    """Wait until a cancelled search has let go of its folder, and give its front so far after a Ctrl-C."""
    _watch(task, False, None)
    if isinstance(cause, KeyboardInterrupt):
        interruption = SearchInterrupted()
        # It may not have got as far as a first model.
        with contextlib.suppress(ElectioError):
            interruption.result = json.loads(task.answer()[0])
            raise interruption from None
