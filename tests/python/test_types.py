"""The attributes that each class declares are those of its results, and mypy holds a script to them."""

import subprocess
import sys
import types
import typing
from pathlib import Path

import electio
from electio._records import Estimate, Finding, RandomCoefficient

RECORDS = {kind.__name__: kind for kind in (Estimate, Finding, RandomCoefficient)}


def conforms(value, declared):
    kind = typing.get_origin(declared) or declared
    if kind is types.UnionType or kind is typing.Union:
        return any(conforms(value, one) for one in typing.get_args(declared))
    if kind in (list, electio.Records):
        return isinstance(value, list) and all(conforms(item, *typing.get_args(declared)) for item in value)
    if kind in RECORDS.values():
        return mismatches(kind, value) == set()
    return isinstance(value, kind)


def mismatches(kind, fields):
    declared = typing.get_type_hints(kind, vars(electio) | RECORDS)
    declared = {name: own for name, own in declared.items() if not name.startswith("_")}
    computed = {name for name in ("models", "fit") if name in vars(kind)}
    wrong = {name for name in declared if name in fields and not conforms(fields[name], declared[name])}
    return wrong | (set(declared) | computed) ^ set(fields)


def test_each_class_declares_the_keys_of_its_result(logit, space, frame, root):
    comparison = electio.compare(logit, frame, rules=["rum", "rrm"])
    fit = electio.estimate(logit | {"model": {"rule": "rrm"}}, frame)
    survey = electio.simulate(root / "examples" / "migraine-truth.toml").data
    classes = electio.estimate(root / "examples" / "migraine-classes.toml", survey)
    results = [
        *(classes, classes.partworths(), classes.profiles()),
        *(fit, comparison, comparison.best, electio.search(space, frame, models=2)),
        *(electio.init(frame), electio.check(logit, frame), electio.simulate(root / "examples" / "commute.toml")),
        *(fit.predict(), fit.validate(folds=2), fit.wtp("b_time", "b_cost"), fit.derive("b_time")),
        *(fit.elasticities("cost_car"), fit.individuals(), fit.profundity(), fit.bootstrap(3)),
        fit.test(comparison.models["rum"]),
    ]
    for result in results:
        assert mismatches(type(result), result._fields) == set(), type(result)
    classes = {kind for kind in vars(electio).values() if isinstance(kind, type) and issubclass(kind, electio.Result)}
    assert {type(result) for result in results} == classes - {electio.Result, electio.Analysis}


def test_distributions_and_findings_have_the_keys_that_are_declared(logit, frame):
    logit["coefficients"] |= {"b_time": {"distribution": "normal"}, "public.lambda": {"fixed": 1.5}}
    fit = electio.estimate(logit | {"nests": {"public": ["train", "bus"]}}, frame)
    assert "high-lambda" in [finding.kind for finding in fit.findings]
    assert conforms(fit.findings, list[Finding])
    assert mismatches(RandomCoefficient, fit.random_coefficients["b_time"]) == set()
    assert fit.implied == []


def test_mypy_rejects_a_typo(root, monkeypatch):
    typos = ["fit.bics", "fit.parameters['b'].estimat", "fit.wtp('a', 'b').willingness", "fit.predict().share"]
    right = ["fit.bic + fit.parameters['b'].estimate", "fit.wtp('a', 'b').estimate", "fit.predict().shares.car"]
    Path("script.py").write_text("\n".join(["import electio", "fit = electio.estimate('m.toml')", *typos, *right]))
    monkeypatch.setenv("MYPYPATH", str(root / "python"))
    command = [sys.executable, "-m", "mypy", "--config-file", root / "pyproject.toml", "script.py"]
    printed = subprocess.run(command, capture_output=True, text=True).stdout
    errors = [line for line in printed.splitlines() if ": error:" in line]
    assert [line.split(": ")[0] for line in errors] == [f"script.py:{line}" for line in range(3, 3 + len(typos))]
    assert all("has no attribute" in line for line in errors)
