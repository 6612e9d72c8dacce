"""Joined tables may be frames or files, in any mixture."""

import pickle
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pandas as pd
import polars as pl
import pytest

import electio

REGION = Path(__file__).parents[2] / "examples" / "region"
JOINS = [
    {"name": "households", "on": "household"},
    {"name": "zones", "alternative": "zone"},
    {"name": "skims", "on": "home", "alternative": "destination"},
]
MODEL = {
    "data": {"choice": "destination", "join": JOINS},
    "utility": {"all": "b * time_car + theta * log(shops + offices)"},
    "coefficients": {"b": {}, "theta": {}},
}


def tables(read, **others):
    joined = {join["name"]: read(REGION / f"{join['name']}.csv") for join in JOINS}
    return electio.Tables(read(REGION / "trips.csv"), **joined | others)


def test_frames_give_the_fit_of_the_files():
    fits = [electio.estimate(MODEL, data=tables(read)) for read in (str, pd.read_csv, pl.read_csv)]
    fits.append(electio.estimate(MODEL, data=tables(pd.read_csv, skims=REGION / "skims.csv")))
    assert len({(fit.log_likelihood, fit.record.data_fingerprint, fit.predict().to_json()) for fit in fits}) == 1


def test_a_scenario_replaces_a_frame():
    fit, skims = electio.estimate(MODEL, data=tables(pd.read_csv)), pd.read_csv(REGION / "skims.csv")
    replaced = fit.predict(replace={"skims": skims.assign(time_car=2 * skims.time_car)})
    pd.testing.assert_frame_equal(replaced.table, fit.predict(set="time_car = 2 * time_car").table)


def test_a_table_that_is_not_at_hand_is_named():
    with pytest.raises(electio.InputError, match="`zones`, which is not given"):
        electio.estimate(MODEL, data=tables(pd.read_csv, zones=None))
    fit = pickle.loads(pickle.dumps(electio.estimate(MODEL, data=tables(str, skims=pd.read_csv(REGION / "skims.csv")))))
    with pytest.raises(electio.InputError, match="`skims`, which is not given"):
        fit.predict()


def test_executors_carry_the_tables():
    fit = electio.estimate(MODEL, data=tables(pd.read_csv))
    with ThreadPoolExecutor(2) as executor:
        remote = fit.bootstrap(20, executor=executor)
    pd.testing.assert_frame_equal(remote.table, fit.bootstrap(20).table)
