"""Times Biogeme on the hybrid choice model of the Optima survey, without its imports. Prints JSON.

python benchmarks/hybrid_peer.py optima.csv DRAWS
"""

import json
import sys
import time
from typing import Any

import pandas
from biogeme import expressions, models
from biogeme.biogeme import BIOGEME
from biogeme.database import Database
from biogeme.expressions import Variable
from biogeme.parameters import Parameters

KEEP = (
    "Choice != -1 and not (CarAvail == 3 and Choice == 1) and OccupStat in [1, 2] and NbTrajects != 1 "
    "and TimePT != 0 and TimeCar != 0 and distance_km != 0 and NbCar != -1"
)
# Each item with the sign that its loading starts with. From other signs the peer may end at a false maximum.
ITEMS = {"Envir02": -1, "Envir06": -1, "Mobil03": -1, "Mobil05": -1, "Mobil08": 1, "Mobil09": -1, "Mobil10": 1}
ITEMS |= {"LifSty07": 1}


def beta(name: str, start: float = 0, lower: float | None = None) -> Any:
    return expressions.Beta(name, start, lower, None, 0)


def attitude() -> Any:
    covariates = {
        "manager": Variable("SocioProfCat") == 1,
        "parents_drove": Variable("FreqCarPar") == 4,
        "educated": Variable("Education") >= 6,
        "unschooled": Variable("Education") <= 3,
        "driven_to_school": Variable("ModeToSchool") == 1,
    }
    mean = sum((beta(name) * value for name, value in covariates.items()), beta("mean"))
    return mean + beta("sd", 1, 0) * expressions.Draws("z", "NORMAL_MLHS")


def answer(item: str, mean: Any, spread: Any, thresholds: list[Any]) -> Any:
    """The probability of an ordered answer from 1 to 5, and 1 for any other code."""
    below = [0, *(1 / (1 + expressions.exp((mean - threshold) / spread)) for threshold in thresholds), 1]
    levels = {level: below[level] - below[level - 1] for level in range(1, 6)}
    return expressions.Elem(levels | dict.fromkeys([-2, -1, 6], 1), Variable(item))


def choice(latent: Any) -> Any:
    b_cost, to_work = beta("b_cost"), Variable("TripPurpose") == 1
    public = beta("asc_public") + beta("b_time_public") * Variable("TimePT") / 60 + b_cost * Variable("MarginalCostPT")
    car = beta("asc_car") + beta("b_time_car") * Variable("TimeCar") / 60 + b_cost * Variable("CostCarCHF")
    slow = (beta("b_distance_work") * to_work + beta("b_distance_other") * (1 - to_work)) * Variable("distance_km")
    values = {0: public, 1: car + beta("b_attitude") * latent, 2: slow}
    return models.logit(values, {0: 1, 1: Variable("CarAvail") != 3, 2: 1}, Variable("Choice"))


def main() -> None:
    path, draws = sys.argv[1:]
    database = Database("optima", pandas.read_csv(path).query(KEEP))
    latent, inner, outer = attitude(), beta("d1", 0.5, 1e-3), beta("d2", 1.5, 1e-3)
    thresholds = [-inner - outer, -inner, inner, inner + outer]
    joint = choice(latent) * answer("Envir01", -latent, 1, thresholds)
    for item, sign in ITEMS.items():
        mean = beta(f"a_{item}") + beta(f"l_{item}", 0.5 * sign) * latent
        joint = joint * answer(item, mean, beta(f"s_{item}", 1, 0.1), thresholds)
    quiet = {"save_iterations": False, "generate_html": False, "generate_yaml": False, "parameters": Parameters()}
    # With 1,000 draws the peer's Hessian needs 88 GB, so it is spared its standard errors.
    quiet["calculating_second_derivatives"] = "never"
    began = time.perf_counter()
    model = BIOGEME(
        database, expressions.log(expressions.MonteCarlo(joint)), number_of_draws=int(draws), seed=1, **quiet
    )
    model.model_name = "optima"
    log_likelihood = float(model.estimate().final_log_likelihood)
    print(json.dumps({"seconds": time.perf_counter() - began, "log_likelihood": log_likelihood}))


if __name__ == "__main__":
    main()
