"""How often 95% intervals cover the truth, on simulated panels fitted with default settings.

python benchmarks/interval_coverage.py [--panels 300]
"""

import argparse
import tempfile
from pathlib import Path

from harness import electio, print_table
from workloads import HYBRID, WITHIN, Workload

MODELS = {
    "mixed logit": Workload(persons=400, tasks=8, alternatives=3, attributes=4, random=2),
    "mixed regret": Workload(persons=400, tasks=8, alternatives=3, attributes=4, random=2, rule="rrm"),
    "two latent variables and two random coefficients": HYBRID,
    "three coefficients between people and two within": WITHIN,
}
ACCEPTED = (0.92, 0.98)


def coverage(workload: Workload, panels: int, folder: Path) -> tuple[float, float]:
    """The shares of classical and of robust intervals that cover, pooled over parameters."""
    covered: dict[str, list[bool]] = {"std_error": [], "robust_std_error": []}
    for seed in range(1, panels + 1):
        truth, model = workload.write(folder, seed)
        values = electio("simulate", truth, "--json").result["parameters"]
        parameters = electio("estimate", model, "--seed", seed, "--json").result["parameters"]
        for found in (own for own in parameters if not own["fixed"]):
            for kind, hits in covered.items():
                # A parameter at a bound has no interval, which counts as a miss.
                hits.append(abs(found["estimate"] - values[found["name"]]) <= 1.959964 * (found[kind] or 0))
    classical, robust = (sum(hits) / len(hits) for hits in covered.values())
    return classical, robust


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--panels", type=int, default=300)
    panels = parser.parse_args().panels
    with tempfile.TemporaryDirectory() as folder:
        shares = {name: coverage(workload, panels, Path(folder)) for name, workload in MODELS.items()}
    rows = ([name, *(f"{share:.1%}" for share in both)] for name, both in shares.items())
    print_table(f"Coverage of 95% intervals on {panels} panels", ["model", "classical", "robust"], rows)
    if not all(ACCEPTED[0] <= share <= ACCEPTED[1] for both in shares.values() for share in both):
        raise SystemExit("a coverage lies outside 92% to 98%")


if __name__ == "__main__":
    main()
