"""Running and timing programs, and printing what was measured."""

import json
import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent


@dataclass(frozen=True)
class Run:
    """One run of a program."""

    seconds: float
    megabytes: float
    output: str

    @property
    def result(self) -> Any:
        """The output as JSON."""
        return json.loads(self.output)


def program() -> str:
    """The electio to measure: $ELECTIO, else the checkout's release build, else the one on the path."""
    built = ROOT / "target" / "release" / "electio"
    found = os.environ.get("ELECTIO") or (str(built) if built.exists() else shutil.which("electio"))
    if found is None:
        raise SystemExit("electio was not found: run `cargo build --release`, or set ELECTIO")
    return found


def run(*command: object, statuses: Sequence[int] = (0,)) -> Run:
    """Runs a whole process, and measures its wall time and peak memory."""
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        began = time.perf_counter()
        process = subprocess.Popen([str(word) for word in command], stdout=output, stderr=errors)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - began
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        errors.seek(0)
        if process.returncode not in statuses:
            raise SystemExit(f"{' '.join(map(str, command))} failed:\n{errors.read()}")
        return Run(seconds, usage.ru_maxrss / 1024, output.read())


def electio(*arguments: object, repeats: int = 1, statuses: Sequence[int] = (0,)) -> Run:
    """The run of median time among up to `repeats`, which stop after five seconds."""
    runs: list[Run] = []
    while len(runs) < repeats and sum(run.seconds for run in runs) < 5:
        runs.append(run(program(), *arguments, statuses=statuses))
    return sorted(runs, key=lambda run: run.seconds)[len(runs) // 2]


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Prints a Markdown table, each row as soon as it is measured."""

    def cell(value: object) -> str:
        if isinstance(value, float):
            return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.3g}"
        return str(value)

    print(f"\n## {title}\n\n| {' | '.join(header)} |\n|{'---|' * len(header)}", flush=True)
    for row in rows:
        print(f"| {' | '.join(map(cell, row))} |", flush=True)
