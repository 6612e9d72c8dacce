"""Searches on real data: the paper's Swissmetro experiment, its rivals, and two other data sets.

    python benchmarks/search_runs.py DATA_FOLDER timed          five seeds of 50 s
    python benchmarks/search_runs.py DATA_FOLDER methods        guided, harmony and random at equal numbers of models
    python benchmarks/search_runs.py DATA_FOLDER others         electricity (long data) and shopping (five alternatives)
    python benchmarks/search_runs.py DATA_FOLDER searchlibrium  SearchLibrium's harmony search on the same people

The folder holds swissmetro_split.csv, electricity.csv and shopping.csv.
"""

import argparse
import contextlib
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
DATA = {"swissmetro": "swissmetro_split.csv", "electricity": "electricity.csv", "shopping": "shopping.csv"}


def search(options: argparse.Namespace, case: str, method: str, seed: int, budget: list[str]) -> None:
    """Runs one search in a fresh folder, and prints a line about it."""
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "search.toml")
        text = (HERE / "searches" / f"{case}.toml").read_text(encoding="utf-8")
        file.write_text(text.replace("[search]", f'[search]\nmethod = "{method}"'), encoding="utf-8")
        command = [options.electio, "search", str(file), "--data", str(options.data / DATA[case])]
        command += ["--out", folder, "--seed", str(seed), "--threads", str(options.threads), "--json"]
        began = time.perf_counter()
        output = subprocess.run([*command, *budget], check=True, capture_output=True, text=True).stdout
        seconds = time.perf_counter() - began
    result: dict[str, Any] = json.loads(output)
    best, models = result["front"][0], result["models_estimated"]
    print(
        f"{case} {method} seed {seed}: BIC {best['bic']:.1f}, MAE {best['mae']:.2f}, {models} models, "
        f"{result['models_failed']} failed, {seconds:.1f} s, {60 * models / seconds:.0f} a minute\n"
        f"    {best['rule']}: {best['specification']}",
        flush=True,
    )


def searchlibrium(options: argparse.Namespace, seed: int) -> None:
    """SearchLibrium has no time limit, so its process is ended, and the models that it has logged count."""
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder, "models.jsonl")
        log.touch()
        data = (options.data / DATA["swissmetro"]).resolve()
        command = [sys.executable, str(HERE / "search_peer.py"), str(data), str(log), str(seed)]
        with contextlib.suppress(subprocess.TimeoutExpired):
            subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL, timeout=options.time)
        criteria = [json.loads(line)["bic"] for line in log.read_text(encoding="utf-8").splitlines()]
    best = f"{min(criteria):.1f}" if criteria else "none"
    print(f"SearchLibrium seed {seed}: BIC {best}, {len(criteria)} models in {options.time:g} s", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("study", choices=["timed", "methods", "others", "searchlibrium"])
    parser.add_argument("--electio", default=str(HERE.parent / "target" / "release" / "electio"))
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--time", type=float, default=50.0, help="seconds for each search")
    parser.add_argument("--models", type=int, default=300, help="models for each search of `methods`")
    parser.add_argument("--threads", type=int, default=2)
    options = parser.parse_args()
    timed = ["--time", str(options.time)]
    for seed in range(1, options.seeds + 1):
        if options.study == "timed":
            search(options, "swissmetro", "guided", seed, timed)
        elif options.study == "methods":
            for method in ("guided", "harmony", "random"):
                search(options, "swissmetro", method, seed, ["--models", str(options.models)])
        elif options.study == "others":
            for case in ("electricity", "shopping"):
                search(options, case, "guided", seed, timed)
        else:
            searchlibrium(options, seed)


if __name__ == "__main__":
    main()
