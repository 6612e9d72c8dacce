"""The tables of searches on real data: the paper's Swissmetro experiment, its rivals, and other data sets."""

import json
import tempfile
from pathlib import Path
from typing import Any

from harness import HERE, Bench, Rows, electio, peer, script

DATA = {
    "swissmetro": "data/swissmetro_split.csv",
    "electricity": "data/electricity.csv",
    "shopping": "data/shopping.csv",
    "mtc": "gallery/data/mtc.csv",
}
HEADER = ["search", "seed", "best BIC", "models", "failed", "seconds", "models a second"]
MODELS_FOR_EACH_METHOD = 150


def files(bench: Bench, case: str, keys: str = "") -> tuple[Path, Path]:
    """A search file in a fresh folder, with more keys under [search], and its data."""
    file = Path(tempfile.mkdtemp(dir=bench.folder), "search.toml")
    text = (HERE / "searches" / f"{case}.toml").read_text(encoding="utf-8")
    file.write_text(text.replace("[search]", f"[search]\n{keys}"), encoding="utf-8")
    return file, bench.shared / DATA[case]


def figures(result: Any, seconds: float) -> list[object]:
    best, models = min(member["bic"] for member in result["front"]), result["models_estimated"]
    return [f"{best:,.1f}", models, result["models_failed"], seconds, models / seconds]


def by_command(file: Path, data: Path, seed: int, *budget: object) -> list[object]:
    ours = electio("search", file, "--data", data, "--out", file.parent, "--seed", seed, "--json", *budget)
    return figures(ours.result, ours.seconds)


def by_searchlibrium(bench: Bench, seed: int) -> list[object]:
    """SearchLibrium has no time limit, so its process is ended, and the models that it has logged count."""
    file, data = files(bench, "swissmetro")
    log = file.with_name("models.jsonl")
    log.touch()
    theirs = peer(HERE / "search_peer.py", data, log, seed, limit=bench.search_seconds)
    criteria = [json.loads(line)["bic"] for line in log.read_text(encoding="utf-8").splitlines()]
    best = f"{min(criteria):,.1f}" if criteria else "none"
    return [best, len(criteria), "", theirs.time, len(criteria) / theirs.seconds]


def timed(bench: Bench) -> Rows:
    """The Swissmetro search for each seed, and for the first seed from Python and in SearchLibrium too."""
    for seed in range(1, bench.seeds + 1):
        yield ["command line", seed, *by_command(*files(bench, "swissmetro"), seed, "--time", bench.search_seconds)]
    python = script("in_python.py", "timed-search", *files(bench, "swissmetro"), bench.search_seconds).result
    yield ["Python", 1, *figures(python, python["seconds"])]
    yield ["SearchLibrium", 1, *by_searchlibrium(bench, 1)]


def methods(bench: Bench) -> Rows:
    for seed in range(1, bench.seeds + 1):
        for method in ("guided", "harmony", "random"):
            budget = "--models", MODELS_FOR_EACH_METHOD
            yield [method, seed, *by_command(*files(bench, "swissmetro", f'method = "{method}"'), seed, *budget)]


def other_data(bench: Bench) -> Rows:
    for seed in range(1, bench.seeds + 1):
        for case in ("electricity", "shopping"):
            yield [case, seed, *by_command(*files(bench, case), seed, "--time", bench.search_seconds)]


def revealed(bench: Bench) -> Rows:
    """The search on mtc as it is, and among closed forms alone."""
    for seed in range(1, bench.seeds + 1):
        for name, keys in [("default", ""), ("closed forms", 'distributions = ["fixed"]')]:
            yield [name, seed, *by_command(*files(bench, "mtc", keys), seed, "--time", bench.search_seconds)]
