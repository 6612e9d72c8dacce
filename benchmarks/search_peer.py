"""SearchLibrium's harmony search on Swissmetro's training people. `search_runs.py` runs it, and ends it on time.

Each converged model is logged with its BIC for N = tasks, since SearchLibrium counts people in a mixed model.
"""

import json
import math
import random
import sys
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from SearchLibrium import Parameters, call_harmony
from SearchLibrium.harmony import HarmonySearch

ATTRIBUTES = ["time", "cost", "headway", "seats"]
CHARACTERISTICS = ["LUGGAGE", "GA", "FIRST", "AGE", "MALE", "INCOME", "WHO"]
MODES = ["TRAIN", "SM", "CAR"]


def long_data(path: str) -> Any:
    """One row for each alternative, with times and costs in hundreds, which its optimiser needs."""
    wide = pd.read_csv(path).query("TRAINING == 1")
    parts = [
        wide[["ID", *CHARACTERISTICS]].assign(
            task=wide.index,
            mode=mode,
            chosen=(wide["CHOICE"] == code).astype(int),
            available=wide[f"{mode}_AV"],
            time=wide[f"{mode}_TT"] / 100,
            cost=wide[f"{mode}_CO"] * ((wide["GA"] == 0) | (mode == "CAR")) / 100,
            headway=wide.get(f"{mode}_HE", 0) / 100,
            seats=wide.get(f"{mode}_SEATS", 0),
        )
        for code, mode in enumerate(MODES, start=1)
    ]
    return pd.concat(parts).sort_values(["task", "mode"]).reset_index(drop=True)


def log_models(log: Path, tasks: int) -> None:
    """Makes every fit of the search append a line to `log`."""
    evaluate = HarmonySearch.evaluate_model

    def logged(solver: Any, *arguments: Any, **keywords: Any) -> Any:
        result = evaluate(solver, *arguments, **keywords)
        aic, _, log_likelihood, *_, converged, _ = result
        if converged and math.isfinite(aic):
            bic = (aic / 2 + log_likelihood) * math.log(tasks) - 2 * log_likelihood
            with log.open("a", encoding="utf-8") as file:
                file.write(json.dumps({"bic": float(bic)}) + "\n")
        return result

    HarmonySearch.evaluate_model = logged


def main(path: str, log: str, seed: str) -> None:
    random.seed(int(seed))
    np.random.seed(int(seed))
    data = long_data(path)
    log_models(Path(log), data["task"].nunique())
    parameters = Parameters(
        criterions=[("bic", -1)],
        df=data,
        varnames=ATTRIBUTES + CHARACTERISTICS,
        asvarnames=ATTRIBUTES,
        isvarnames=CHARACTERISTICS,
        choice_set=sorted(MODES),
        choices=data["chosen"].to_numpy(),
        alt_var=data["mode"].to_numpy(),
        choice_id=data["task"].to_numpy(),
        ind_id=data["ID"].to_numpy(),
        avail=data["available"].to_numpy(),
        base_alt="SM",
        models=["multinomial", "mixed_logit"],
        allow_random=True,
        allow_bcvars=True,
        allow_corvars=True,
        n_draws=200,
    )
    call_harmony(parameters)


if __name__ == "__main__":
    main(*sys.argv[1:])
