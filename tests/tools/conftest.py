"""Fixtures for the tests that hand electio's output to other programs. A missing program fails its tests."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
from selenium import webdriver

EXAMPLES = Path(__file__).parents[2] / "examples"

# Names that would be markup, a macro, a formula or code if they were ever anything but text.
AWKWARD = [
    "</script><img src=x onerror=alert(1)>&amp;",
    '[a] \\input{x} 50% $_#^~ "q" -- |*',
    "=1+1'); stop(中 μ é Þ",
]

FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-dev-shm-usage",
]


@pytest.fixture(scope="session")
def program():
    def find(name):
        path = shutil.which(name)
        assert path, f"{name} is not on PATH"
        return os.path.abspath(path)

    return find


@pytest.fixture(scope="session")
def run():
    def run(*command, folder=None):
        done = subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8", errors="replace", check=False)
        assert done.returncode == 0, done.stdout[-2000:] + done.stderr[-2000:]
        return done.stdout

    return run


@pytest.fixture(scope="session")
def electio(program, run):
    binary = program(os.environ.get("ELECTIO", "electio"))
    return lambda *arguments, folder=None: run(binary, *arguments, folder=folder)


@pytest.fixture(scope="module")
def browser(program):
    options = webdriver.ChromeOptions()
    options.binary_location = program("chromium")
    is_root = hasattr(os, "geteuid") and os.geteuid() == 0
    for flag in FLAGS + ["--no-sandbox"] * is_root:
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    with webdriver.Chrome(options, webdriver.ChromeService(program("chromedriver"))) as driver:
        yield driver


@pytest.fixture(scope="session")
def awkward_names():
    return AWKWARD


@pytest.fixture(scope="session")
def results(electio, tmp_path_factory):
    """A folder with the results `fit`, `comparison`, `search`, `awkward`, `nested` and `conjoint`."""
    folder = tmp_path_factory.mktemp("results")
    electio("estimate", EXAMPLES / "commute.toml", "--out", folder / "fit")
    electio("compare", EXAMPLES / "commute.toml", "--rules", "rum,mu-rrm", "--out", folder / "comparison")
    electio("search", EXAMPLES / "commute-search.toml", "--models", "30", "--out", folder / "search")

    first, second, third = AWKWARD
    (folder / "awkward.toml").write_text(
        f"""
        data = {{ path = "simulated.csv", choice = "choice", person = "person" }}
        alternatives.{toml(first)} = {{ code = 1 }}
        alternatives.{toml(second)} = {{ code = 2 }}
        utility.{toml(first)} = {toml(f"`{second}` + `{first}` * x + `{third}` * y")}
        coefficients.{toml(first)} = {{ distribution = "normal", start = {{ mean = 1, sd = 1 }} }}
        coefficients.{toml(second)} = {{ start = 0.3 }}
        coefficients.{toml(third)} = {{ start = -1 }}
        simulate = {{ persons = 150, tasks = 3, columns = {{ x = "normal(0, 1)", y = "normal(0, 1)" }} }}
        """,
        encoding="utf-8",
    )
    electio("simulate", "awkward.toml", "--out", ".", folder=folder)
    electio("estimate", "awkward.toml", "--out", "awkward", folder=folder)

    (folder / "nested.toml").write_text(
        f"""
        data = {{ path = {toml(str(EXAMPLES / "commute.csv"))}, choice = "choice" }}
        alternatives = {{ train = {{}}, bus = {{}}, car = {{ available = "car_available" }} }}
        utility.all = "b_time * time_{{alt}} + b_cost * cost_{{alt}}"
        coefficients = {{ b_time = {{}}, b_cost = {{}}, iv = {{ fixed = 0.6 }} }}
        nests.{toml(first)} = {{ members = ["train", "bus"], lambda = "iv" }}
        nests.{toml(second)} = {{ members = ["bus", "car"], lambda = "iv" }}
        """,
        encoding="utf-8",
    )
    electio("estimate", "nested.toml", "--out", "nested", folder=folder)

    levels = ", ".join(f"{code} = {toml(name)}" for code, name in enumerate(AWKWARD, 1))
    model = (EXAMPLES / "migraine-classes.toml").read_text(encoding="utf-8").replace('"Form"', toml(first))
    (folder / "conjoint.toml").write_text(model.replace('1 = "mild", 2 = "good", 3 = "full"', levels), encoding="utf-8")
    (folder / "survey.csv").write_text(electio("simulate", EXAMPLES / "migraine-truth.toml"), encoding="utf-8")
    electio("estimate", "conjoint.toml", "--data", "survey.csv", "--out", "conjoint", folder=folder)
    return folder


@pytest.fixture(scope="session")
def studies(electio, results, tmp_path_factory):
    """A folder with a result for each file in `models`, and the comparisons `wide` and `close`."""
    folder = tmp_path_factory.mktemp("studies")
    shutil.copytree(Path(__file__).parent / "models", folder, dirs_exist_ok=True)
    for name in ["mixed", "classes"]:
        (folder / f"{name}.csv").write_text(electio("simulate", f"{name}.toml", folder=folder), encoding="utf-8")
        electio("estimate", f"{name}.toml", "--out", name, folder=folder)
    electio("compare", "mixed.toml", "--rules", "rum,rrm,mu-rrm,g-rrm,p-rrm", "--out", "wide", folder=folder)
    electio("compare", "mixed.toml", "--rules", "rum,rrm", "--out", "close", folder=folder)
    electio("estimate", "long.toml", "--data", results / "survey.csv", "--out", "long", folder=folder)
    electio(
        "search", "search.toml", "--data", results / "survey.csv", "--models", "120", "--out", "search", folder=folder
    )
    return folder


def toml(text):
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'
