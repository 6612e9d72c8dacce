"""The table of R beside Python, each on a data frame in memory."""

from dataclasses import replace
from pathlib import Path
from statistics import median

from harness import HERE, ROOT, Bench, Rows, run, script
from workloads import Workload

HEADER = ["work", "Python, s", "R, s", "ratio"]
TURNS = 5


def side_by_side(job: str, model: Path, data: Path) -> list[object]:
    """The two take turns, so that a slow spell of the machine falls on both."""
    turns = [
        (script("in_python.py", job, model, data).result, run("Rscript", HERE / "in_r.R", job, model, data).result)
        for _ in range(TURNS)
    ]
    return [*(median(side) for side in zip(*turns, strict=True)), median(r / python for python, r in turns)]


def timed(bench: Bench) -> Rows:
    for case, data in {"swissmetro-mnl": "swissmetro", "electricity-halton": "electricity"}.items():
        yield [case, *side_by_side("estimate", bench.shared / f"cases/{case}.toml", bench.shared / f"data/{data}.csv")]
    usual, simulated = Workload(), bench.folder / "simulated.csv"
    model = usual.write(bench.folder)[1]
    for job in ("estimate", "report", "compare", "predict", "elasticities", "bootstrap"):
        yield [f"mixed logit: {job}", *side_by_side(job, model, simulated)]
    examples = ROOT / "examples"
    yield ["search, 200 models", *side_by_side("search", examples / "commute-search.toml", examples / "commute.csv")]
    model = replace(usual, persons=333_334, tasks=1, alternatives=3, random=0).write(bench.folder)[1]
    yield ["logit, a million rows", *side_by_side("estimate", model, simulated)]
