"""The reported simulation error against the error seen over seeds.

python benchmarks/simulation_error.py MODEL.toml... [--seeds 20]

The error seen is the root-mean-square distance from a fit whose target error is ten times smaller, so it holds
any bias too.
"""

import argparse
import tempfile
from pathlib import Path
from statistics import fmean

from harness import electio, print_table


def errors(model: Path, seeds: int) -> tuple[float, float, float]:
    """The precise log-likelihood, and the reported and the seen error of default fits."""
    with tempfile.TemporaryDirectory() as folder:
        fits = [electio("estimate", model, "--seed", seed, "--json").result for seed in range(1, seeds + 1)]
        reported = fmean(fit["simulation_error"] ** 2 for fit in fits) ** 0.5
        precise = Path(folder) / "precise.toml"
        precise.write_text(f"{model.read_text()}\n[draws]\nseed = 0\ntarget_error = {reported / 10}\n")
        truth = electio("estimate", precise, "--data", fits[0]["record"]["data_path"], "--json").result
    seen = fmean((fit["log_likelihood"] - truth["log_likelihood"]) ** 2 for fit in fits) ** 0.5
    return truth["log_likelihood"], reported, seen


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="+", type=Path, help="mixed models without a [draws] section")
    parser.add_argument("--seeds", type=int, default=20)
    arguments = parser.parse_args()
    results = {model.stem: errors(model, arguments.seeds) for model in arguments.models}
    print_table(
        f"Simulation error over {arguments.seeds} seeds",
        ["model", "log-likelihood", "reported", "seen"],
        ([name, f"{truth:.2f}", reported, seen] for name, (truth, reported, seen) in results.items()),
    )
    if not all(0.5 <= reported / seen <= 2 for _, reported, seen in results.values()):
        raise SystemExit("a reported error is not within a factor of two of the error seen")


if __name__ == "__main__":
    main()
