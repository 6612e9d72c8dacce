"""The tables of regional models: beside Larch, and with many zones."""

from pathlib import Path

import numpy
import pandas
from harness import HERE, Bench, Rows, electio, peer, program, run

PEER_HEADER = ["case", "command line, s", "Larch, s", "ratio", "our LL", "Larch's LL"]
SIZE_HEADER = ["trips", "alternatives", "command line, s", "MB", "largest miss of the truth, in standard errors"]
ZONES = 1500
TRUTH = {"b_distance": -0.15, "theta": 0.8, "g_offices": -0.7}
MODEL = """
[data]
path = "trips.csv"
choice = "destination"
{sample}

[[data.join]]
path = "zones.csv"
alternative = "zone"

[[data.join]]
path = "skims.csv"
on = {{ origin = "home" }}
alternative = "to"

[utility]
all = "b_distance * distance + theta * log(shops + exp(g_offices) * offices)"

[coefficients]
b_distance = {{}}
theta = {{}}
g_offices = {{}}
"""
SAMPLES = {
    "all": "",
    "50": "sample = 50",
    "50 by a weight": 'sample = { size = 50, weight = "(shops + offices) / (1 + distance)" }',
}


def beside_larch(bench: Bench) -> Rows:
    for case in ("exampville-destination", "mtc-22"):
        theirs = peer(HERE / "larch_peer.py", case, bench.shared / "gallery/data", limit=900)
        ours = electio("estimate", bench.shared / f"gallery/{case}.toml", "--json", repeats=7)
        found = f"{ours.result['log_likelihood']:.3f}"
        if theirs.unfinished:
            yield [case, ours.seconds, theirs.time, "", found, ""]
        else:
            seconds, log_likelihood = theirs.last_line["seconds"], theirs.last_line["log_likelihood"]
            yield [case, ours.seconds, seconds, seconds / ours.seconds, found, f"{log_likelihood:.3f}"]


def write_region(folder: Path, trips: int) -> None:
    """Zones on a square of 60 km, and trips that follow the model."""
    random, codes = numpy.random.default_rng(1), numpy.arange(1, ZONES + 1)
    places, (shops, offices) = random.uniform(0, 60, (ZONES, 2)), random.lognormal(4, 1, (2, ZONES)).round() + 1
    distances = numpy.linalg.norm(places[:, None] - places, axis=2).round(2)
    sizes = shops + numpy.exp(TRUTH["g_offices"]) * offices
    chances = numpy.exp(TRUTH["b_distance"] * distances) * sizes ** TRUTH["theta"]
    homes, chosen = random.integers(ZONES, size=trips), numpy.zeros(trips, int)
    for home, own in enumerate(chances):
        chosen[homes == home] = random.choice(codes, (homes == home).sum(), p=own / own.sum())
    tables = {
        "trips": {"home": codes[homes], "destination": chosen},
        "zones": {"zone": codes, "shops": shops, "offices": offices},
        "skims": {"origin": codes.repeat(ZONES), "to": numpy.tile(codes, ZONES), "distance": distances.ravel()},
    }
    for name, columns in tables.items():
        pandas.DataFrame(columns).to_csv(folder / f"{name}.csv", index=False)


def many_zones(bench: Bench) -> Rows:
    for trips, samples in {10_000: ["all", "50"], 100_000: ["50"], 1_000_000: ["50", "50 by a weight"]}.items():
        write_region(bench.folder, trips)
        for sample in samples:
            (bench.folder / "model.toml").write_text(MODEL.format(sample=SAMPLES[sample]))
            fit = run(program(), "estimate", bench.folder / "model.toml", "--json", memory=True)
            misses = [abs(own["estimate"] - TRUTH[own["name"]]) / own["std_error"] for own in fit.result["parameters"]]
            yield [f"{trips:,}", sample, fit.seconds, fit.megabytes, max(misses)]
