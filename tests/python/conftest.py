"""The commuting example as a frame, with a quick logit and a quick search on it."""

import json
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import electio

ROOT = Path(__file__).parents[2]


@pytest.fixture(autouse=True)
def _own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def root():
    return ROOT


@pytest.fixture(scope="session")
def csv():
    return ROOT / "examples" / "commute.csv"


@pytest.fixture
def frame(csv):
    return pd.read_csv(csv)


@pytest.fixture
def layout():
    return {
        "data": {"choice": "choice", "person": "person"},
        "alternatives": {"train": {}, "bus": {}, "car": {"available": "car_available"}},
    }


@pytest.fixture
def logit(layout):
    utility = {"all": "b_time * time_{alt} + b_cost * cost_{alt}", "car": "asc_car", "train": "asc_train"}
    coefficients = {name: {} for name in ["asc_car", "asc_train", "b_time", "b_cost"]}
    return {**layout, "utility": utility, "coefficients": coefficients}


@pytest.fixture
def space(layout):
    candidates = {name: {"values": name + "_{alt}", "required": True} for name in ["time", "cost"]}
    candidates |= {name: {"values": name} for name in ["income", "age", "noise"]}
    layout["data"]["keep"] = "person <= 120"
    return {**layout, "search": {"validation": 0.2}, "candidates": candidates}


@pytest.fixture
def fit(logit, frame):
    return electio.estimate(logit, frame)


@pytest.fixture(scope="session")
def program():
    """The `electio` command that pip installed."""
    return str(Path(sys.executable).with_name("electio"))


@pytest.fixture
def command_json(program):
    def run(*arguments):
        return json.loads(subprocess.check_output([program, *map(str, arguments), "--json"]))

    return run
