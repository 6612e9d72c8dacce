"""Each kind of model, given as a dict: it is that of the model file, and a saved fit gives the same report again."""

import math
from pathlib import Path

import pytest

import electio

FILE = """
[data]
choice = "choice"
person = "person"
{data}
[alternatives]
train = {{}}
bus = {{}}
car = {{ available = "car_available" }}
[utility]
all = "{time} + b_cost * cost_{{alt}}"
car = "asc_car"
[coefficients]
asc_car = {{}}
b_cost = {{}}
{rest}
"""
LINEAR = "b_time * time_{alt}"
NORMAL = {"distribution": "normal"}
# The term of time, the further keys as a dict, and the same as TOML.
KINDS = {
    "a power": (
        "b_time * (time_{alt} / mean(time_{alt})) ^ power",
        {"coefficients": {"b_time": {}, "power": {}}},
        "b_time = {}\npower = {}",
    ),
    "piecewise and a scale": (
        "b_time * piecewise(time_{alt}, [30])",
        {"coefficients": {"b_time": {}, "s": {}}, "model": {"scale": "s ^ (age > 40)"}},
        'b_time = {}\ns = {}\n[model]\nscale = "s ^ (age > 40)"',
    ),
    "a bare draw": (
        LINEAR,
        {
            "coefficients": {"b": {}, "c": {"start": 0.3}, "z": NORMAL | {"fixed": {"mean": 0, "sd": 1}}},
            "variables": {"b_time": "-exp(b + c * z) / 20"},
        },
        'b = {}\nc = { start = 0.3 }\nz = { distribution = "normal", fixed = { mean = 0, sd = 1 } }\n'
        '[variables]\nb_time = "-exp(b + c * z) / 20"',
    ),
    "all correlated": (
        LINEAR + " + b_bus * ('{alt}' == 'bus')",
        {"coefficients": {"b_time": NORMAL, "b_bus": NORMAL}, "model": {"correlated": True}},
        'b_time = { distribution = "normal" }\nb_bus = { distribution = "normal" }\n[model]\ncorrelated = true',
    ),
    "cross-nesting": (
        LINEAR,
        {
            "coefficients": {"b_time": {}, "iv": {"fixed": 0.6}},
            "nests": {
                "public": {"members": ["train", "bus"], "lambda": "iv"},
                "road": {"members": ["bus", "car"], "lambda": "iv"},
            },
        },
        'b_time = {}\niv = { fixed = 0.6 }\n[nests]\npublic = { members = ["train", "bus"], lambda = "iv" }\n'
        'road = { members = ["bus", "car"], lambda = "iv" }',
    ),
    "nests within nests": (
        LINEAR,
        {
            "coefficients": {"b_time": {}, "any.lambda": {"fixed": 0.9}},
            "nests": {"public": ["train", "bus"], "any": ["public", "car"]},
        },
        'b_time = {}\n"any.lambda" = { fixed = 0.9 }\n[nests]\npublic = ["train", "bus"]\nany = ["public", "car"]',
    ),
}


def as_dict(kind, layout):
    time, keys, _ = KINDS[kind]
    utility = {"all": time + " + b_cost * cost_{alt}", "car": "asc_car"}
    return layout | keys | {"utility": utility, "coefficients": {"asc_car": {}, "b_cost": {}} | keys["coefficients"]}


@pytest.mark.parametrize("kind", KINDS)
def test_a_dict_is_the_model_file_and_its_saved_fit_opens_whole(kind, layout, frame):
    layout["data"]["weight"] = "1 + (age > 40) / 2"
    fit = electio.estimate(as_dict(kind, layout), frame, out="first")
    time, _, rest = KINDS[kind]
    from_file = electio.estimate(FILE.format(data='weight = "1 + (age > 40) / 2"', time=time, rest=rest), frame)
    assert fit.converged
    assert fit.parameters == from_file.parameters

    opened = electio.load("first")
    assert (str(opened), opened.report().html) == (str(fit), fit.report().html)
    opened.save("second")
    assert Path("second/report.html").read_bytes() == Path("first/report.html").read_bytes()


def test_a_variable_made_of_a_draw_has_its_distribution(layout, frame):
    fit = electio.estimate(as_dict("a bare draw", layout), frame)
    b, c = (fit.parameters[name].estimate for name in "bc")
    b_time = fit.random_coefficients["b_time"]
    assert b_time.distribution == "derived"
    assert b_time.mean == pytest.approx(-math.exp(b + c**2 / 2) / 20, rel=0.01)


def test_the_last_share_is_implied_and_the_nests_are_drawn(layout, frame):
    fit = electio.estimate(as_dict("cross-nesting", layout), frame)
    last = 1 - fit.parameters["public.bus"].estimate
    assert fit.implied["road.bus"].estimate == pytest.approx(last)
    assert list(fit.tables["implied"]["implied"]) == ["road.bus"]
    assert f">{last:.3f}</text>" in fit.report().html
