"""Times a peer in a process of its own, without its imports and with the reading of data apart. Prints JSON.

python benchmarks/peers.py xlogit DATA '{"choice": ..., "columns": [...], "random": {...}, ...}'
python benchmarks/peers.py biogeme swissmetro.csv rrm|mu-rrm
"""

import json
import sys
import time
from typing import Any

import pandas

DRAWS = 250


def xlogit(data: pandas.DataFrame, settings: dict[str, Any]) -> dict[str, float]:
    """A logit or, if `random` maps columns to distributions, a panel mixed logit on Halton draws."""
    from xlogit import MixedLogit, MultinomialLogit

    columns = settings["columns"]
    arguments = {"X": data[columns], "varnames": columns, "alts": data["alt"], "ids": data[settings["task"]]}
    model, mixing = MultinomialLogit(), {}
    if settings["random"]:
        model, mixing = MixedLogit(), {"randvars": settings["random"]}
        arguments |= {"panels": data["id"], "n_draws": settings["draws"]}
    began = time.perf_counter()
    model.fit(y=data["choice"], verbose=0, **arguments, **mixing)
    result = {"seconds": time.perf_counter() - began, "log_likelihood": float(model.loglikelihood)}
    predictions = []
    for _ in range(5 if settings.get("predict") else 0):
        began = time.perf_counter()
        model.predict(verbose=0, return_proba=True, **arguments)
        predictions.append(time.perf_counter() - began)
    return result | ({"predict": sorted(predictions)[2]} if predictions else {})


def biogeme(data: pandas.DataFrame, rule: str) -> dict[str, float]:
    """The Swissmetro panel under regret, with normal time and cost, on MLHS draws."""
    from biogeme import expressions, models
    from biogeme.biogeme import BIOGEME
    from biogeme.database import Database
    from biogeme.parameters import Parameters

    def beta(name: str, start: float = 0, lower: float | None = None) -> Any:
        return expressions.Beta(name, start, lower, None, 0)

    def normal(name: str) -> Any:
        return beta(name) + beta(f"{name}_sd", 1) * expressions.Draws(f"z_{name}", "NORMAL_MLHS")

    data = data[(data["CHOICE"] != 0) & data["PURPOSE"].isin([1, 3])].copy()
    data[["TRAIN_CO", "SM_CO"]] = data[["TRAIN_CO", "SM_CO"]].mul(data["GA"] == 0, axis=0)
    column, modes = expressions.Variable, {1: "TRAIN", 2: "SM", 3: "CAR"}
    slopes = {"TT": normal("b_time"), "CO": normal("b_cost")}
    mu = beta("mu", 1, 0.01) if rule == "mu-rrm" else 1
    values = {1: beta("asc_train"), 2: 0, 3: beta("asc_car")}
    for code, mode in modes.items():
        for rival in sorted(set(modes.values()) - {mode}):
            for suffix, slope in slopes.items():
                z = slope * (column(f"{rival}_{suffix}") - column(f"{mode}_{suffix}")) / 100 / mu
                values[code] = values[code] - column(f"{rival}_AV") * mu * expressions.log(1 + expressions.exp(z))
    available = {code: column(f"{mode}_AV") for code, mode in modes.items()}
    choices = expressions.PanelLikelihoodTrajectory(models.logit(values, available, column("CHOICE")))
    database = Database("swissmetro", data)
    database.panel("ID")
    began = time.perf_counter()
    quiet = {"save_iterations": False, "generate_html": False, "generate_yaml": False, "parameters": Parameters()}
    model = BIOGEME(database, expressions.log(expressions.MonteCarlo(choices)), number_of_draws=DRAWS, seed=1, **quiet)
    model.model_name = "swissmetro"
    log_likelihood = float(model.estimate().final_log_likelihood)
    return {"seconds": time.perf_counter() - began, "log_likelihood": log_likelihood}


def biogeme_cross_nested(data: pandas.DataFrame) -> dict[str, float]:
    """Swissmetro with the train in two nests, from neutral starts."""
    from biogeme import models
    from biogeme.biogeme import BIOGEME
    from biogeme.database import Database
    from biogeme.expressions import Beta, Variable
    from biogeme.nests import NestsForCrossNestedLogit, OneNestForCrossNestedLogit
    from biogeme.parameters import Parameters

    data = data[(data["CHOICE"] != 0) & data["PURPOSE"].isin([1, 3])].copy()
    data[["TRAIN_CO", "SM_CO"]] = data[["TRAIN_CO", "SM_CO"]].mul(data["GA"] == 0, axis=0)
    modes = {1: "TRAIN", 2: "SM", 3: "CAR"}
    b_time, b_cost, asc_train, asc_car = (Beta(name, 0, None, None, 0) for name in ("time", "cost", "train", "car"))
    values = {
        code: constant + (b_time * Variable(f"{mode}_TT") + b_cost * Variable(f"{mode}_CO")) / 100
        for (code, mode), constant in zip(modes.items(), (asc_train, 0, asc_car), strict=True)
    }
    share = Beta("share", 0.5, 0, 1, 0)
    members = {"existing": {1: share, 3: 1}, "public": {1: 1 - share, 2: 1}}
    nests = [OneNestForCrossNestedLogit(Beta(name, 1, 1, 5, 0), shares, name) for name, shares in members.items()]
    available = {code: Variable(f"{mode}_AV") for code, mode in modes.items()}
    choices = models.logcnl(values, available, NestsForCrossNestedLogit(list(modes), tuple(nests)), Variable("CHOICE"))
    quiet = {"save_iterations": False, "generate_html": False, "generate_yaml": False, "parameters": Parameters()}
    model = BIOGEME(Database("swissmetro", data), choices, **quiet)
    model.model_name = "swissmetro"
    began = time.perf_counter()
    log_likelihood = float(model.estimate().final_log_likelihood)
    return {"seconds": time.perf_counter() - began, "log_likelihood": log_likelihood}


def main() -> None:
    peer, path, settings = sys.argv[1:]
    began = time.perf_counter()
    data = pandas.read_csv(path)
    reading = time.perf_counter() - began
    if peer == "xlogit":
        result = xlogit(data, json.loads(settings))
    else:
        result = biogeme_cross_nested(data) if settings == "cross-nested" else biogeme(data, settings)
    print(json.dumps(result | {"with reading": reading + result["seconds"]}))


if __name__ == "__main__":
    main()
