"""Running and timing programs, and printing what was measured."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent
TIMED_OUT = 124
"""The exit status of `timeout`."""

Rows = Iterator[list[object]]


@dataclass(frozen=True)
class Bench:
    """What a table is made with."""

    shared: Path
    folder: Path
    """An empty folder for the table's files."""
    seeds: int
    search_seconds: float


@dataclass(frozen=True)
class Run:
    """One run of a program."""

    seconds: float
    output: str
    megabytes: float | None
    unfinished: str | None
    """What a table shows if the program passed its time limit, or if it is a peer and failed."""

    @property
    def result(self) -> Any:
        """The output as JSON."""
        return json.loads(self.output)

    @property
    def last_line(self) -> Any:
        """The last line as JSON, for a peer that prints more."""
        return json.loads(self.output.splitlines()[-1])

    @property
    def time(self) -> float | str:
        """The seconds as a table shows them."""
        return self.unfinished or self.seconds


def program() -> str:
    """The electio to measure: $ELECTIO, else the checkout's release build, else the one on the path."""
    built = ROOT / "target" / "release" / "electio"
    found = os.environ.get("ELECTIO") or (str(built) if built.exists() else shutil.which("electio"))
    if found is None:
        raise SystemExit("electio was not found: run `cargo build --release`, or set ELECTIO")
    return found


def run(
    *command: object,
    limit: float | None = None,
    memory: bool = False,
    folder: Path | None = None,
    may_fail: bool = False,
) -> Run:
    """Runs a whole process and measures its wall time. A limit or the peak memory adds about a millisecond."""
    words = [str(word) for word in command]
    if limit is not None:
        words = ["timeout", "--foreground", str(limit), *words]
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        # A child of this process would inherit Python's own peak, so GNU time starts it.
        meter = ["time", "--format", "\n%M"] if memory else []
        began = time.perf_counter()
        status = subprocess.call([*meter, *words], stdout=output, stderr=errors, cwd=folder)
        seconds = time.perf_counter() - began
        output.seek(0)
        errors.seek(0)
        unfinished = {0: None, TIMED_OUT: f"> {limit or 0:g} s"}.get(status, "failed")
        if unfinished == "failed":
            print(f"{' '.join(words)} failed:\n{errors.read()}", file=sys.stderr)
            if not may_fail:
                raise SystemExit(1)
        megabytes = int(errors.read().split()[-1]) / 1024 if memory else None
        return Run(seconds, output.read(), megabytes, unfinished)


def electio(*arguments: object, repeats: int = 1) -> Run:
    """The run of median time among up to `repeats`, which stop after three seconds."""
    runs: list[Run] = []
    while len(runs) < repeats and sum(run.seconds for run in runs) < 3:
        runs.append(run(program(), *arguments))
    return sorted(runs, key=lambda run: run.seconds)[len(runs) // 2]


def script(name: str, *arguments: object) -> Run:
    """Runs one of the scripts of this folder in a Python of its own."""
    return run(sys.executable, HERE / name, *arguments)


def peer(path: Path, *arguments: object, limit: float) -> Run:
    """Runs a peer's script in a scratch folder. If it fails, the other measurements go on."""
    with tempfile.TemporaryDirectory() as folder:
        return run(sys.executable, path, *arguments, limit=limit, folder=Path(folder), may_fail=True)


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Prints a Markdown table, each row as soon as it is measured."""

    def cell(value: object) -> str:
        if isinstance(value, float):
            return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.3g}"
        return str(value)

    print(f"\n## {title}\n\n| {' | '.join(header)} |\n|{'---|' * len(header)}", flush=True)
    for row in rows:
        print(f"| {' | '.join(map(cell, row))} |", flush=True)
