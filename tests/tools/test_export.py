"""Exported scripts give electio's log-likelihood: in Biogeme itself, and in R with a stand-in for Apollo."""

import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

WIDE = """
[data]
path = "wide.csv"
choice = "CHOICE"
keep = "not missing(age) and age > 20 and region not in ['Abroad'] and lottery(id, 1) < 0.95"
{data}
[alternatives]
train = {{ code = 1 }}
bus = {{ code = "Bus" }}
car = {{ code = 3, available = "has_car" }}
[variables]
cost_car = "cost_car / 2"
old = "age >= 50 or region == 'south'"
{variables}
[utility]
all = "{time} + b_cost * cost_{{alt}}"
train = "asc_train"
car = "{car}"
[coefficients]
asc_train = {{}}
{coefficients}
{rest}
"""
LONG = """
[data]
path = "long.txt"
choice = "chosen"
person = "name"
task = "task"
alternative = "mode"
available = "mode != 'car' or has_car"
weight = "weight"
counts = false
[utility]
all = "b_time * time + b_cost * cost"
car = "lambda"
[coefficients]
lambda = {}
b_time = {}
b_cost = {}
[model]
rule = "rrm"
"""


def wide(time="b_time * time_{alt}", car="asc_car", data="", variables="", rest="", **coefficients):
    declared = {"asc_car": "", "b_time": "", "b_cost": ""} | coefficients
    lines = "\n".join(f"{name} = {{ {settings} }}" for name, settings in declared.items())
    return WIDE.format(time=time, car=car, data=data, variables=variables, rest=rest, coefficients=lines)


def four_modes(nests, coefficients):
    """Those over 45 who chose the car take a taxi, which is there for whoever has a car."""
    model = wide(variables=TAXI, rest=f"{coefficients}\n[nests]\n{nests}").replace('"CHOICE"', '"mode"')
    return model.replace("[variables]", 'taxi = { code = 4, available = "has_car" }\n[variables]')


TAXI = 'time_taxi = "time_car * 0.9"\ncost_taxi = "cost_car + age / 50"'
PANEL = 'person = "id"'
NUMBERED = (
    LONG.replace('alternative = "mode"\navailable', "keep")
    .replace("long.txt", "numbered.csv")
    .replace('"name"', '"dotted"')
    .replace('car = "lambda"', '''3 = "lambda * (dotted != '1.10')"''')
)
OPT_OUT = """
data = { path = "long.txt", choice = "chosen", person = "name", task = "task", alternative = "mode", keep = "KEEP" }
alternatives.train = { opt_out = true }
attributes.time = {}
attributes.hi = { values = "(cost > 2) + (cost > 3)", levels = { 0 = "no", 1 = "so", 2 = "very" }, coding = "effects" }
utility.train = "asc * has_car"
coefficients.asc = {}
model = { rule = "g-rrm", size_correction = true }
""".replace("KEEP", "mode != 'car' or has_car")
NORMAL = 'distribution = "normal"'
MODELS = {
    "logit": wide(car="asc_car + b_region * dummies(region, 'north') + b_old * old * log(age)", b_region="", b_old=""),
    "regret": wide(rest='[model]\nrule = "rrm"'),
    "regret, long and weighted": LONG,
    "mu-regret": wide(rest='[model]\nrule = "mu-rrm"\nsize_correction = true'),
    "regret with a large mu": wide(rest='[model]\nrule = "mu-rrm"', mu="fixed = 1e5"),
    "attributes and an opt-out": OPT_OUT,
    "an opt-out without rows": OPT_OUT.replace(
        "mode != 'car' or has_car", "mode == 'bus' or mode == 'car' and has_car"
    ),
    "counts": LONG.replace("counts = false", "counts = true"),
    "numbered rows and dotted ids": NUMBERED,
    "generalised regret": wide(rest='[model]\nrule = "g-rrm"\nlinear = ["b_cost"]', gamma="fixed = 0.6"),
    "mixed logit": wide(data=PANEL, b_time=NORMAL),
    "correlation": wide(
        data=PANEL,
        b_time=NORMAL,
        b_cost='distribution = "negative-lognormal", covariates = ["old"]',
        rest='[model]\ncorrelated = [["b_time", "b_cost"]]',
    ),
    "bounded distributions": wide(
        b_time='distribution = "censored-normal", sign = "negative", fixed = { sd = 0.6 }',
        b_cost='distribution = "triangular", fixed = { spread = 1 }',
        asc_car='distribution = "uniform", fixed = { spread = 2 }',
    ),
    "nests, Box-Cox and a product": wide(
        time="b_cost * b_time * boxcox(time_{alt}, power)", power="", rest='[nests]\nroad = ["bus", "car"]'
    ),
    "classes": wide(
        data=PANEL,
        car="asc_car",
        asc_car="shared = true",
        g="",
        g_old="",
        rest='[[classes]]\n[[classes]]\nrule = "p-rrm"\nmembership = "g + g_old * old"',
    ),
    # The bases of the powers are often 0. The logarithms have no value without a car, and one none for the young.
    "functions": wide(
        time="b_time * max(time_{alt} - 1, 0) ^ power - sqrt(exp(g) * max(cost_{alt} - 2, 0))",
        car="asc_car + log(time_car + exp(g) * cost_car) + (age > 30) * log(exp(g) * (age - 30)) / 20",
        power="start = 1",
        g="start = -3",
    ),
    "more functions under regret": wide(
        time="slope * time_{alt} - min(k * cost_{alt}, time_{alt}, 2) - abs(time_{alt} - k) / 4 + 2 ^ (k * cost_{alt})",
        car="asc_car + boxcox(time_car + k, 0.5) + boxcox(time_car * old, k - 0.3) + k * time_car ^ 2",
        variables='slope = "-exp(b_time) / (1 + k) ^ -2"',
        k="fixed = 0.3",
        rest='[model]\nrule = "rrm"\nscale = "s ^ old"',
        s="",
    ),
    "draws inside functions": wide(
        time="slope * time_{alt} ^ exp(z / 5) + max(0, z) * cost_{alt} / 4",
        data=PANEL,
        variables='slope = "b_time + spread * z + 0.1 * z ^ 2"',
        spread="start = 0.5",
        z=NORMAL + ", fixed = { mean = 0, sd = 1 }",
    ),
    "levels, means and a weight": wide(
        time="b_time * piecewise(time_{alt}, [1.5, 3])",
        car="asc_car + b_region * effects(region, 'north') + b_age * (age - mean(age))",
        data='weight = "weight / mean(weight) * (1 + old)"\ncounts = false',
        b_region="",
        b_age="",
    ),
    "a scale in classes": wide(
        data=PANEL,
        rest='[model]\nscale = "exp(s * old)"\n[[classes]]\n[[classes]]',
        s="fixed = [0.3, -0.2]",
        **dict.fromkeys(["asc_car", "b_cost"], "shared = true"),
    ),
    "a shared lambda above 1": four_modes(
        'a = { members = ["train", "bus"], lambda = "iv" }\nb = { members = ["car", "taxi"], lambda = "iv" }',
        "iv = { lower = 1.2, upper = 3, start = 1.5 }",
    ),
    # One nest is at times empty, and the train is in none.
    "cross-nesting": four_modes(
        'road = ["bus", "car"]\nprivate = ["car", "taxi"]',
        '"road.lambda" = { fixed = 0.5 }\n"private.lambda" = { fixed = 0.7 }',
    ),
    "a share under the root": four_modes(
        'road = ["bus", "car"]\nalone = ["bus"]', '"road.lambda" = { fixed = 0.5 }\n"road.bus" = { fixed = 0.2 }'
    ),
}
ESTIMATED = ["logit", "regret, long and weighted", "mixed logit", "functions", "cross-nesting"]
LEVELS = 'private = ["car", "taxi"]\nroad = ["bus", "private"]'
LAMBDAS = '"road.lambda" = { fixed = 0.8 }\n"private.lambda" = { fixed = 0.5 }'
ONLY_APOLLO = {
    "truncated": wide(data=PANEL, b_time='distribution = "truncated-normal", sign = "negative"'),
    "nests within nests": four_modes(LEVELS, LAMBDAS),
}


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    """Simulated choices in an unbalanced panel, saved untidily in both layouts."""
    folder, chance, modes = tmp_path_factory.mktemp("data"), np.random.default_rng(1), ["train", "bus", "car"]
    people = pd.DataFrame({"id": range(400), "age": chance.integers(18, 70, 400).astype(float)})
    people["region"] = chance.choice(["north", "South", "SOUTH", "east", "abroad"], 400)
    people["weight"], people["has_car"] = chance.uniform(100, 400, 400).round(2), chance.random(400) < 0.8
    tasks = people.loc[people.index.repeat(chance.integers(2, 4, 400))].reset_index(drop=True)
    time, cost = chance.uniform(0.5, 4, (2, len(tasks), 3)).round(2)
    tastes = np.array([chance.normal(-1, 0.8, 400), -chance.lognormal(-0.5, 0.7, 400)])[:, tasks.id, None]
    utility = tastes[0] * time + tastes[1] * cost + chance.gumbel(size=time.shape)
    utility[~tasks.has_car, 2], time[~tasks.has_car, 2] = -np.inf, np.nan
    tasks["task"], tasks["name"] = tasks.groupby("id").cumcount(), "person " + tasks.id.astype(str)
    tasks.loc[tasks.id == 7, "age"] = np.nan

    best = utility.argmax(axis=1)
    rows = [tasks.assign(mode=m, time=time[:, j], cost=cost[:, j], chosen=best == j) for j, m in enumerate(modes)]
    long = pd.concat(rows).sample(frac=1, random_state=1).to_csv(sep=";", decimal=",", index=False)
    (folder / "long.txt").write_text("A title\n\n" + long + "Total" + ";1" * 10 + "\n", encoding="utf-16")
    numbered = pd.concat(rows[::-1]).assign(dotted=lambda table: "1." + table.id.astype(str))
    numbered.to_csv(folder / "numbered.csv")
    tasks[[f"time_{mode}" for mode in modes]], tasks[[f"cost_{mode}" for mode in modes]] = time, cost * [1, 1, 2]
    tasks["mode"] = np.array(["1", "bus", "car", "taxi"])[best + (best == 2) * (tasks.age > 45)]
    tasks.assign(choice=np.array(["1", "bus", "car"])[best]).sample(frac=1, random_state=2).to_csv(folder / "wide.csv")
    return folder


@pytest.fixture
def export(electio, data, tmp_path):
    def export(model, target):
        (data / "model.toml").write_text(model, encoding="utf-8")
        fit = json.loads(electio("estimate", data / "model.toml", "--out", tmp_path, "--json"))
        electio("export", tmp_path, "--to", target, "--draws", "500", "--out", data)
        return fit

    return export


def tolerance(fit):
    # With 500 Latin hypercube draws, the log-likelihood of these models has an error of up to 0.3.
    return 3 * np.hypot(0.3, fit["simulation_error"]) if fit["mixed"] else 0.002


def run_biogeme(folder, monkeypatch, until="# End"):
    """The script's variables. It runs in this process, since importing Biogeme takes longer than most fits."""
    monkeypatch.chdir(folder)
    monkeypatch.setattr("sys.argv", ["model_biogeme.py"])
    variables = {}
    exec((folder / "model_biogeme.py").read_text(encoding="ascii").split(until)[0], variables)  # noqa: S102
    return variables


def biogeme_at_start(folder, monkeypatch):
    """The log-likelihood without a fit, most of whose time goes into compiling second derivatives."""
    variables = run_biogeme(folder, monkeypatch, until="results = biogeme.estimate()")
    biogeme = variables["biogeme"]
    biogeme.use_flatten_database = biogeme.database.is_panel()
    return biogeme.calculate_init_likelihood() * variables.get("WEIGHT_UNIT", 1)


def run_r(folder, program, run):
    printed = run(program("Rscript"), Path(__file__).with_name("apollo_stand_in.R"), folder=folder)
    return float(re.search(r"its own maximum: (\S+)", printed)[1])


@pytest.mark.parametrize("name", ESTIMATED)
def test_biogeme_finds_the_same_maximum(name, export, data, monkeypatch, capsys):
    fit = export(MODELS[name], "biogeme")
    run_biogeme(data, monkeypatch)
    printed = capsys.readouterr().out
    at_both_ends = [float(value) for value in re.findall(r"Biogeme's at .*: (\S+)", printed)]
    assert at_both_ends == pytest.approx([fit["log_likelihood"]] * 2, abs=tolerance(fit))
    assert re.search(r"b_cost +-0\.\d+", printed)


@pytest.mark.parametrize("name", [name for name in MODELS if name not in ESTIMATED])
def test_biogeme_has_the_same_likelihood(name, export, data, monkeypatch):
    fit = export(MODELS[name], "biogeme")
    assert biogeme_at_start(data, monkeypatch) == pytest.approx(fit["log_likelihood"], abs=tolerance(fit))


@pytest.mark.parametrize("name", [*MODELS, *ONLY_APOLLO])
def test_the_apollo_script_has_the_same_likelihood(name, export, data, program, run):
    fit = export((MODELS | ONLY_APOLLO)[name], "apollo")
    assert run_r(data, program, run) == pytest.approx(fit["log_likelihood"], abs=tolerance(fit))


def test_nests_that_a_target_lacks_are_refused(export):
    with pytest.raises(AssertionError, match=r"(?s)nests within nests.*export to Apollo"):
        export(ONLY_APOLLO["nests within nests"], "biogeme")
    crossed = four_modes(LEVELS + '\npublic = ["train", "bus"]', LAMBDAS + '\n"public.lambda" = { fixed = 0.6 }')
    with pytest.raises(AssertionError, match="both nests within nests and alternatives in several nests"):
        export(crossed, "apollo")
    twice = four_modes('road = ["bus", "car", "inner"]\ninner = ["bus"]', '"road.bus" = { fixed = 0.2 }')
    with pytest.raises(AssertionError, match="`bus` has two shares in the same nest"):
        export(twice, "apollo")


def test_names_stay_text_in_scripts(export, data, awkward_names, program, run, monkeypatch):
    first, second, third = awkward_names
    table = pd.read_csv(data / "wide.csv").rename(columns={"age": first})
    table.assign(region=table.region.replace({"east": second})).to_csv(data / 'it\'s "odd".csv', index=False)
    model = MODELS["logit"].replace('"wide.csv"', json.dumps('it\'s "odd".csv'))
    model = re.sub(r"\bage\b", lambda _: f"`{first}`", model)
    model = model.replace("b_old *", f"`{third}` *").replace("b_old =", f'"{third}" =')
    fit = export(model, "biogeme")
    assert biogeme_at_start(data, monkeypatch) == pytest.approx(fit["log_likelihood"], abs=0.002)
    export(model, "apollo")
    assert run_r(data, program, run) == pytest.approx(fit["log_likelihood"], abs=0.002)


def saved_as(extension, data):
    """The logit on the wide table in another format, with dates and labels where that has them."""
    table, path = pd.read_csv(data / "wide.csv", index_col=0), data / f"wide.{extension}"
    model = MODELS["logit"].replace("wide.csv", path.name)
    day = pd.Timestamp("2020-01-01") + pd.to_timedelta(table.id % 9, "D")
    if extension == "parquet":
        table.astype({"cost_bus": "float32"}).to_parquet(path)
        return model
    if extension == "dta":
        table = table.assign(day=day, moment=day + pd.to_timedelta(table.id % 7, "h"), has_car=table.has_car + 1)
        dates, labels = {"day": "td", "moment": "tc"}, {"has_car": {1: "No", 2: "Yes"}}
        table.astype({"region": "category"}).to_stata(path, convert_dates=dates, value_labels=labels)
        model = model.replace('"has_car"', "\"has_car == 'Yes'\"")
        return model.replace('keep = "', 'keep = "day > 21915 and moment < 1894150000000 and ')
    table.assign(day=day).to_excel(str(path), startrow=2, index=False)
    separator = "T" if extension == "ods" else " "
    return model.replace('keep = "', f"keep = \"day != '2020-01-02{separator}00:00:00' and ")


@pytest.mark.parametrize("extension", ["xlsx", "ods", "parquet", "dta"])
def test_biogeme_reads_other_formats(extension, export, data, monkeypatch):
    fit = export(saved_as(extension, data), "biogeme")
    assert biogeme_at_start(data, monkeypatch) == pytest.approx(fit["log_likelihood"], abs=0.002)


@pytest.mark.parametrize("extension", ["xlsx", "dta"])
def test_the_apollo_script_reads_other_formats(extension, export, data, program, run):
    fit = export(saved_as(extension, data), "apollo")
    assert run_r(data, program, run) == pytest.approx(fit["log_likelihood"], abs=0.002)


def test_a_workbook_that_r_cannot_read_is_refused(export, data):
    with pytest.raises(AssertionError, match=r"cannot read \.ods files"):
        export(saved_as("ods", data), "apollo")
