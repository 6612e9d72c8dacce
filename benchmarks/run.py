"""Times every feature through the command line and Python, beside the peers, and prints Markdown.

    python benchmarks/run.py SHARED [--only peers,cases,...]

SHARED holds the real data in data/ and their model files in cases/. It needs `cargo build --release`, GNU time, and a
Python with electio, distributed, xlogit, biogeme, larch, SearchLibrium and lightgbm, and R with electio.
"""

import argparse
import json
import os
import tempfile
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from statistics import median
from typing import Any

import answers
import languages
import regions
import search_runs
import search_trees
from harness import HERE, ROOT, Bench, Rows, Run, electio, peer, print_table, program, run, script
from workloads import FEATURES, Workload

ELECTRICITY = ["pf", "cl", "loc", "wk", "tod", "seas"]
XLOGIT_CODES = {"lognormal": "ln", "uniform": "u", "triangular": "t", "censored normal": "tn"}
MILLION = Workload(persons=1_000_000, tasks=1, alternatives=3, random=0)
# Biogeme takes minutes over all the cases, so it gets one for each feature that the table of peers lacks.
BIOGEME_CASES = [
    "swissmetro-mnl",
    "swissmetro-mu-rrm",
    "swissmetro-nested",
    "swissmetro-boxcox",
    "vot-g-rrm",
    "cars-wtp-weighted",
    "shopping-2-classes",
    "electricity-correlated",
]
PREDICTIONS = [
    ("its prediction", "probabilities", ["--shares-only"]),
    ("with intervals and measures of fit, which the peer lacks", "predict", []),
]
# The seconds after which a process is ended.
PEER_LIMIT = 180
CASE_LIMIT = 20
SIZE_LIMIT = 30
TURNS = 7


def estimate(model: Path, *options: object) -> Run:
    return electio("estimate", model, "--json", *options, repeats=7)


def with_memory(model: Path) -> Run:
    """A fit with its peak memory. A short one is timed again, without the programs that measure and limit it."""
    first = run(program(), "estimate", model, "--json", memory=True, limit=SIZE_LIMIT)
    return first if first.seconds > 2 else replace(estimate(model), megabytes=first.megabytes)


def in_python(job: str, model: Path, data: Path) -> float:
    return float(script("in_python.py", job, model, data).result)


def xlogit(data: Path, columns: list[str], task: str, random: dict[str, str], draws: int, **more: bool) -> Run:
    settings = {"columns": columns, "task": task, "random": random, "draws": draws, **more}
    return peer(HERE / "peers.py", "xlogit", data, json.dumps(settings), limit=PEER_LIMIT)


def with_draws(model: Path, folder: Path, kind: str, count: int) -> Path:
    """A copy of a model file on fixed draws. Its data must be given with --data."""
    copy = folder / f"{model.stem}-{kind}-{count}.toml"
    copy.write_text(f'{model.read_text()}\n[draws]\nkind = "{kind}"\ncount = {count}\n')
    return copy


def beside(ours: tuple[float, float], theirs: Run, key: str) -> list[object]:
    """Our two times, the peer's, and the two ratios."""
    if theirs.unfinished:
        return [*ours, theirs.time, "", ""]
    seconds = theirs.last_line[key]
    return [*ours, seconds, *(seconds / time for time in ours)]


def peers(bench: Bench) -> Rows:
    shared, folder = bench.shared, bench.folder

    def row(work: str, model: Path, data: Path, rival: str, theirs: Run, key: str = "seconds") -> list[object]:
        ours = estimate(model, "--data", data)
        times = beside((ours.seconds, in_python("estimate", model, data)), theirs, key)
        their_fit = "" if theirs.unfinished else f"{theirs.last_line['log_likelihood']:.2f}"
        return [work, rival, *times, f"{ours.result['log_likelihood']:.2f}", their_fit]

    def prediction(model: Path, data: Path, theirs: Run) -> Rows:
        electio("estimate", model, "--data", data, "--out", folder / "fit")
        for work, job, options in PREDICTIONS:
            ours = electio("predict", folder / "fit", *options, repeats=7).seconds
            yield [work, "xlogit", *beside((ours, in_python(job, model, data)), theirs, "predict"), "", ""]

    data, halton = shared / "data/electricity.csv", shared / "cases/electricity-halton.toml"
    theirs = xlogit(data, ELECTRICITY, "chid", dict.fromkeys(ELECTRICITY, "n"), 600, predict=True)
    yield row("electricity, 600 Halton draws", halton, data, "xlogit", theirs)
    yield row("electricity, default draws", shared / "cases/electricity-mixed.toml", data, "the same fit", theirs)
    yield from prediction(halton, data, theirs)

    columns = [f"x{k}" for k in range(6)]
    model, data = MILLION.write(folder)[1], folder / "simulated.csv"
    theirs = xlogit(data, columns, "task", {}, 0)
    yield row("logit, a million tasks", model, data, "xlogit", theirs)
    yield row("the same, where the peer reads the file too", model, data, "pandas and xlogit", theirs, "with reading")
    model = with_draws(Workload(persons=2000).write(folder)[1], folder, "halton", 1000)
    theirs = xlogit(data, columns, "task", dict.fromkeys(columns[:3], "n"), 1000, predict=True)
    yield row("simulated normal, 2,000 people, 1,000 Halton draws", model, data, "xlogit", theirs)
    yield from prediction(model, data, theirs)
    for name, code in XLOGIT_CODES.items():
        model = with_draws(FEATURES[name].write(folder)[1], folder, "halton", 250)
        theirs = xlogit(data, columns, "task", dict.fromkeys(columns[:3], code), 250)
        yield row(f"simulated {name}, 250 Halton draws", model, data, "xlogit", theirs)

    data = shared / "data/swissmetro.csv"
    for rule in ("rrm", "mu-rrm"):
        model = with_draws(shared / f"cases/swissmetro-mixed-{rule}.toml", folder, "mlhs", 250)
        theirs = peer(HERE / "peers.py", "biogeme", data, rule, limit=PEER_LIMIT)
        yield row(f"Swissmetro mixed {rule}, 250 MLHS draws", model, data, "Biogeme", theirs)
    theirs = peer(HERE / "peers.py", "biogeme", data, "cross-nested", limit=PEER_LIMIT)
    yield row("Swissmetro cross-nested", shared / "gallery/swissmetro-cross-nested.toml", data, "Biogeme", theirs)


def cases(bench: Bench) -> Rows:
    shared, folder = bench.shared, bench.folder
    for name in json.loads((shared / "cases/expected.json").read_text()):
        model = shared / f"cases/{name}.toml"
        ours = estimate(model)
        data = ours.result["record"]["data_path"]
        theirs: object = ""
        if name in BIOGEME_CASES:
            electio("estimate", model, "--out", folder / "fit")
            electio("export", folder / "fit", "--to", "biogeme", "--out", folder)
            theirs = peer(folder / "model_biogeme.py", data, limit=CASE_LIMIT).time
        yield [name, ours.seconds, in_python("estimate", model, data), theirs]


def evaluations(*models: Path) -> list[Any]:
    command = ["cargo", "bench", "--quiet", "--manifest-path", ROOT / "Cargo.toml", "-p", "electio"]
    command += ["--bench", "evaluation", "--"]
    return [json.loads(line) for line in run(*command, *models).output.splitlines()]


def features(bench: Bench) -> Rows:
    files = {name: workload.write(bench.folder / str(i)) for i, (name, workload) in enumerate(FEATURES.items())}
    *each, peak = evaluations(*(truth for truth, _ in files.values()))
    for (name, (_, model)), one in zip(files.items(), each, strict=True):
        times = estimate(model).seconds, in_python("estimate", model, model.with_name("simulated.csv"))
        yield [name, one["value"], one["hessian"], one["hessian"] / each[0]["hessian"], *times]
    share = logit_operations(FEATURES["mixed logit"]) / each[0]["hessian"] / peak["peak_gflops"]
    yield [f"(the mixed logit's Hessian runs at {share:.0%} of a core's peak of {peak['peak_gflops']:.0f} GFLOP/s)"]


def logit_operations(workload: Workload) -> float:
    """Floating-point operations for a task and draw: values, exponentials, mean slopes and their covariance."""
    rows, columns = workload.alternatives - 1, workload.attributes
    return rows * (2 * columns + 33 + 4 * columns + columns * (columns + 1))


def ratios(bench: Bench) -> Rows:
    shared, folder = bench.shared, bench.folder

    def row(what: str, before: list[object], after: list[object]) -> list[object]:
        """The two fits take turns, so that a slow spell of the machine falls on both."""
        lines = [["estimate", *line, "--json"] for line in (before, after)]
        turns = [[electio(*line) for line in lines] for _ in range(TURNS)]
        times = [median(runs[side].seconds for runs in turns) for side in (0, 1)]
        whole = median(second.seconds / first.seconds for first, second in turns)
        of_fits = median(second.result["seconds"] / first.result["seconds"] for first, second in turns)
        return [what, *times, whole, of_fits, run(program(), *lines[1], memory=True).megabytes]

    def swissmetro(rule: str) -> list[object]:
        model = with_draws(shared / f"cases/swissmetro-mixed-{rule}.toml", folder, "mlhs", 250)
        return [model, "--data", shared / "data/swissmetro.csv"]

    def simulated(persons: int, alternatives: int = 4) -> Path:
        return Workload(persons, 4, alternatives).write(folder / f"{persons}-{alternatives}")[1]

    yield row("Swissmetro mixed logit → regret, 250 draws", swissmetro("rum"), swissmetro("rrm"))
    yield row("Swissmetro mixed logit → μ-regret, 250 draws", swissmetro("rum"), swissmetro("mu-rrm"))
    model = simulated(10_000)
    yield row("two threads → one, 10,000 people", [model, "--threads", 2], [model, "--threads", 1])
    few, many = (with_draws(model, model.parent, "sobol", count) for count in (256, 2560))
    yield row("256 → 2,560 draws", [few], [many])
    megabytes = Workload(100_000, 4).megabytes
    yield row(f"10,000 → 100,000 people ({megabytes:.0f} MB of data)", [model], [simulated(100_000)])
    yield row("20 → 200 alternatives", [simulated(1000, 20)], [simulated(1000, 200)])


CONSTANTS = Workload(tasks=4, alternatives=200, has_constants=True)
SIZES = {
    "200 people, 2 alternatives, 4 parameters": Workload(persons=200, alternatives=2, attributes=3, random=1),
    "20,000 people with one task": Workload(persons=20_000, tasks=1),
    "200 people with 200 tasks": Workload(persons=200, tasks=200),
    "15 random coefficients": Workload(persons=500, tasks=12, attributes=15, random=15),
    "20 random coefficients": Workload(tasks=12, attributes=20, random=20),
    "logit with 200 parameters": Workload(persons=4000, tasks=5, attributes=200, random=0),
    "mixed logit with 200 parameters": Workload(attributes=195, random=5),
    "mixed regret with 30 alternatives": Workload(persons=500, tasks=4, alternatives=30, rule="rrm"),
    "regret with 200 alternatives": Workload(persons=500, tasks=4, alternatives=200, random=0, rule="rrm"),
    "logit, 200 alternatives with a constant each": replace(CONSTANTS, random=0),
    "mixed logit, 200 alternatives with a constant each": CONSTANTS,
}


def sizes(bench: Bench) -> Rows:
    for name, workload in SIZES.items():
        model = workload.write(bench.folder)[1]
        ours = with_memory(model)
        if ours.unfinished:
            yield [name, ours.time, "", ours.megabytes, ""]
        else:
            python = in_python("estimate", model, bench.folder / "simulated.csv")
            yield [name, ours.seconds, python, ours.megabytes, f"{ours.result['simulation_error']:.2f}"]


def commands(bench: Bench) -> Rows:
    folder = bench.folder
    model, data, fit = Workload().write(folder)[1], folder / "simulated.csv", folder / "fit"
    lines: dict[str, list[object]] = {
        "report": ["estimate", model, "--out", fit],
        "compare": ["compare", model],
        "predict": ["predict", fit],
        "elasticities": ["elasticities", fit],
        "bootstrap": ["bootstrap", fit, "--replicates", 50],
    }
    for job, line in lines.items():
        yield [job, electio(*line, repeats=5).seconds, in_python(job, model, data)]
    search, data = ROOT / "examples/commute-search.toml", ROOT / "examples/commute.csv"
    ours = electio("search", search, "--models", 200, "--out", folder / "search")
    yield ["search, 200 models", ours.seconds, in_python("search", search, data)]
    model, data = replace(MILLION, persons=333_334).write(folder)[1], folder / "simulated.csv"
    yield ["check, a million rows", electio("check", model, repeats=5).seconds, in_python("check", model, data)]
    yield ["`pandas.read_csv` of the same", "", in_python("read_csv", model, data)]


def executors(_: Bench) -> Rows:
    yield from script("executor_overhead.py").last_line


BOTH = ["command line, s", "Python, s"]
OVERHEADS = ["fit, ms", "worker's overhead, ms", "coordinator, ms", "round trip, ms"]
TABLES: dict[str, tuple[Callable[[Bench], Rows], list[str]]] = {
    "peers": (peers, ["work", "peer", *BOTH, "peer, s", "ratio", "ratio in Python", "our LL", "peer's LL"]),
    "ratios": (ratios, ["change", "before, s", "after, s", "ratio", "ratio of the fits alone", "MB after"]),
    "features": (features, ["feature", "value, ns", "Hessian, ns", "ratio", *BOTH]),
    "sizes": (sizes, ["size", *BOTH, "MB", "simulation error"]),
    "commands": (commands, ["command", *BOTH]),
    "cases": (cases, ["case", *BOTH, "Biogeme's process from our estimates, s"]),
    "answers": (answers.timed, answers.HEADER),
    "r": (languages.timed, languages.HEADER),
    "larch": (regions.beside_larch, regions.PEER_HEADER),
    "zones": (regions.many_zones, regions.SIZE_HEADER),
    "search": (search_runs.timed, search_runs.HEADER),
    "executors": (executors, ["executor", "task, bytes", *OVERHEADS, "shortest fit for 100 workers, s"]),
    "search-methods": (search_runs.methods, search_runs.HEADER),
    "search-data": (search_runs.other_data, search_runs.HEADER),
    "search-mtc": (search_runs.revealed, search_runs.HEADER),
    "search-trees": (search_trees.predictions, search_trees.HEADER),
}
ON_REQUEST = ["search-methods", "search-data", "search-mtc", "search-trees"]


def table_names(text: str) -> list[str]:
    if unknown := [name for name in text.split(",") if name not in TABLES]:
        raise argparse.ArgumentTypeError(f"there is no table {unknown[0]}; choose from {', '.join(TABLES)}")
    return text.split(",")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("shared", type=Path)
    usual = [name for name in TABLES if name not in ON_REQUEST]
    tables = f"the tables to make: by default {', '.join(usual)}; also {', '.join(ON_REQUEST)}"
    parser.add_argument("--only", type=table_names, default=usual, help=tables)
    parser.add_argument("--seeds", type=int, default=1, help="the number of seeds for each search")
    parser.add_argument("--search-seconds", type=float, default=50, help="the time for each search")
    arguments = parser.parse_args()
    # A forced BLAS kernel would slow the peers.
    for name in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):
        os.environ.pop(name, None)
    for name in arguments.only:
        rows, header = TABLES[name]
        with tempfile.TemporaryDirectory() as folder:
            bench = Bench(arguments.shared.resolve(), Path(folder), arguments.seeds, arguments.search_seconds)
            print_table(name.capitalize(), header, rows(bench))


if __name__ == "__main__":
    main()
