"""Times Larch on a destination model or a nested logit, with standard errors and without compilation. Prints JSON.

python benchmarks/larch_peer.py exampville-destination|mtc-22 GALLERY_DATA
"""

import json
import sys
import time
from pathlib import Path
from statistics import median
from typing import Any

import larch
import pandas
from larch import P, X

RUNS = 3
MODES = {2: "shared2", 3: "shared3", 4: "transit", 5: "bike", 6: "walk"}


def destination_data(folder: Path) -> Any:
    """The joined table, which the peer is given for free."""
    tours, households, zones, skims = (
        pandas.read_csv(folder / f"exampville/{name}.csv") for name in ("tours", "households", "zones", "skims")
    )
    rows = tours.merge(households, on="HHID").merge(skims, left_on="HOMETAZ", right_on="otaz")
    rows = rows.merge(zones, left_on="dtaz", right_on="TAZ").set_index(["TOURID", "TAZ"]).sort_index()
    columns = {"chosen": rows.dtaz == rows.DTAZ, "distance": rows.AUTO_DIST, "retail": rows.RETAIL_EMP}
    columns |= {"high": rows.NONRETAIL_EMP * (rows.INCOME > 50000), "low": rows.NONRETAIL_EMP * (rows.INCOME <= 50000)}
    return larch.Dataset.construct.from_idca(pandas.DataFrame(columns).astype(float), crack=False)


def destination(data: Any) -> Any:
    model = larch.Model(data, compute_engine="numba")
    model.utility_ca = P.b_distance * X.distance
    model.quantity_ca = P.g_retail * X.retail + P.g_high * X.high + P.g_low * X.low
    model.quantity_scale = P.theta
    model.choice_ca_var = "chosen"
    model.availability_any = True
    model.lock_value("g_retail", 0)
    return model


def mode_data(folder: Path) -> Any:
    rows = pandas.read_csv(folder / "mtc.csv").set_index(["casenum", "altnum"])
    return larch.Dataset.construct.from_idca(rows.astype(float), fill_missing=0)


def mode(data: Any) -> Any:
    model = larch.Model(data, compute_engine="numba")
    model.utility_ca = (
        P.b_cost * X("totcost / hhinc")
        + P.b_time_motorised * X("tottime * (altnum <= 4)")
        + P.b_outside * X("ovtt / dist * (altnum <= 4)")
        + P.b_time_slow * X("tottime * (altnum > 4)")
    )
    for code, name in MODES.items():
        own = P(f"asc_{name}") + P(f"b_cbd_{name}") * X("wkccbd + wknccbd") + P(f"b_density_{name}") * X.wkempden
        if code > 3:
            model.utility_co[code] = own + P(f"b_cars_{name}") * X.vehbywrk + P(f"b_income_{name}") * X.hhinc
        else:
            model.utility_co[code] = own + P.b_cars_shared * X.vehbywrk
    model.graph.new_node(parameter="motor", children=[1, 2, 3, 4], name="motor")
    model.graph.new_node(parameter="slow", children=[5, 6], name="slow")
    model.choice_ca_var = "chose"
    model.availability_ca_var = "_avail_"
    return model


def main() -> None:
    case, folder = sys.argv[1:]
    read, build = {"exampville-destination": (destination_data, destination), "mtc-22": (mode_data, mode)}[case]
    data, times = read(Path(folder)), []
    for _ in range(1 + RUNS):
        model = build(data)
        model.set_cap(25)
        # The first evaluation compiles the model's expressions.
        model.loglike()
        began = time.perf_counter()
        result = model.maximize_loglike(quiet=True)
        model.calculate_parameter_covariance()
        times.append(time.perf_counter() - began)
    print(json.dumps({"seconds": median(times[1:]), "log_likelihood": float(result["loglike"])}))


if __name__ == "__main__":
    main()
