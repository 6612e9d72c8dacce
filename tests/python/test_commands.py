"""Python offers what the command line does, with the same figures."""

import html
import json
import pickle
import re
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import electio

ANALYSES = {
    "predict": (
        lambda fit: fit.predict(set={"cost_car": "2 * cost_car"}, withdraw="bus", keep="choice != 'bus'"),
        ["--set", "cost_car = 2 * cost_car", "--withdraw", "bus", "--keep", "choice != 'bus'"],
    ),
    "validate": (lambda fit: fit.validate(folds=3, seed=2), ["--folds", 3, "--seed", 2]),
    "wtp": (lambda fit: fit.wtp("b_time", "b_cost", scale=60), ["b_time", "b_cost", "--scale", 60]),
    "derive": (lambda fit: fit.derive("b_time / b_cost"), ["b_time / b_cost"]),
    "elasticities": (lambda fit: fit.elasticities("cost_car"), ["cost_car"]),
    "individuals": (lambda fit: fit.individuals(worst=3), ["--worst", 3]),
    "profundity": (lambda fit: fit.profundity(), []),
    "bootstrap": (
        lambda fit: fit.bootstrap(5, derive="2 * b_time"),
        ["--replicates", 5, "--derive", "2 * b_time"],
    ),
}


def without(fields, *keys):
    return {key: value for key, value in fields.items() if key not in ("format_version", *keys)}


def test_every_command_has_a_function_or_method(program):
    listing = subprocess.check_output([program, "--help"], text=True).split("Commands:")[1].split("Options:")[0]
    commands = set(re.findall(r"^  (\w+)", listing, re.MULTILINE)) - {"help", "completions"}
    assert "estimate" in commands
    assert commands <= {*dir(electio), *dir(electio.Fit)}


def test_a_mixed_fit_is_that_of_the_command_line(root, frame, command_json):
    model = root / "examples" / "commute.toml"
    fit, expected = (
        electio.estimate(model, data=frame, seed=3, threads=1),
        command_json("estimate", model, "--seed", 3),
    )
    assert without(fit.to_dict(), "seconds", "record") == without(expected, "seconds", "record")


@pytest.mark.parametrize("command", ANALYSES)
def test_an_analysis_is_that_of_the_command_line(command, logit, frame, csv, command_json):
    method, arguments = ANALYSES[command]
    fit = electio.estimate(logit | {"model": {"rule": "rrm"}}, frame, out="fit")
    result = method(fit)
    assert without(result.to_dict()) == without(command_json(command, "fit", "--data", csv, *arguments))
    assert len(result.table) > 0
    assert "\\begin{tabular}" in result.format_table("latex")
    assert html.escape(str(result).splitlines()[0]) in result._repr_html_()
    result.save("saved")
    for copy in electio.load("saved"), pickle.loads(pickle.dumps(result)):
        assert (type(copy), str(copy), copy.to_dict()) == (type(result), str(result), result.to_dict())


def test_keys_are_attributes_at_every_level(fit):
    assert fit.parameters[2].estimate == fit.parameters["b_time"]["estimate"] == fit.solution.values[2]
    assert list(fit.parameters.to_frame().estimate) == list(fit.table.estimate) == fit.solution.values
    assert np.sqrt(fit.covariance().loc["b_time", "b_time"]) == pytest.approx(fit.parameters[2].robust_std_error)
    assert "bic" in dir(fit)
    assert pickle.loads(pickle.dumps(fit.solution)).values == fit.solution.values
    assert json.loads(json.dumps(fit.parameters)) == fit.to_dict()["parameters"]
    assert not hasattr(fit, "bics")


def test_probabilities_add_up_to_the_shares(fit):
    prediction = pickle.loads(pickle.dumps(fit.predict()))
    assert prediction.probabilities["p_car"].mean() == pytest.approx(prediction.shares.car)
    prediction.save("forecast")
    assert Path("forecast/probabilities.csv").exists()


def test_a_fit_has_its_shares_whether_or_not_it_is_saved(logit, frame):
    fit, saved = electio.estimate(logit, frame), electio.estimate(logit, frame, out="fit")
    assert without(fit.to_dict(), "seconds") == without(saved.to_dict(), "seconds")
    assert fit.shares == electio.load("fit").shares
    assert [share.predicted for share in fit.shares] == pytest.approx(list(dict.values(fit.predict().shares)))


def test_a_fit_survives_saving_and_pickling(logit, csv):
    fit = electio.estimate(logit, csv)
    fit.save("fit")
    assert "b_time" in Path("fit/report.html").read_text(encoding="utf-8")
    for copy in electio.load("fit"), pickle.loads(pickle.dumps(fit)):
        assert copy.parameters == fit.parameters
        assert copy.predict().shares == fit.predict().shares
    assert "<svg" in fit.report()._repr_html_()
    assert "commute.csv" in fit.export("biogeme")


def test_the_models_of_a_comparison_are_fits(logit, frame):
    regret = logit | {"model": {"rule": "rrm"}}
    comparison = electio.compare([logit, regret], frame, names=["utility", "regret"])
    first, second = comparison.models
    assert (first.rule, second.rule, first.mixed) == ("rum", "rrm", False)
    assert comparison.best.bic == min(first.bic, second.bic)
    assert second.predict().log_likelihood == pytest.approx(second.log_likelihood)
    assert "b_time" in str(second)
    assert second.name == "regret"
    assert first.test(second, names=("utility", "regret")).vuong == comparison.tests[0].vuong
    assert electio.rank({"a": first, "b": second}).models["b"].bic_difference == second.bic_difference
    assert list(comparison.models.to_frame().name) == ["utility", "regret"]


def test_a_search_gives_models_that_refit(space, frame):
    result = electio.search(space, data=frame, out="found", models=10, seed=2)
    assert result.models_estimated == 10
    member = result.front[0]
    assert electio.estimate(Path("found", member.model), frame).bic == pytest.approx(member.bic)
    assert result.fit.predict().persons == result.persons.training + result.persons.validation
    assert electio.load("found").front == pickle.loads(pickle.dumps(result)).front == result.front
    result.save("copy")
    assert Path("copy/report.html").exists()


def test_a_search_s_benchmarks_use_the_frame(space, root, frame):
    space["search"]["benchmarks"] = [root / "examples" / "commute.toml"]
    result = electio.search(space, frame, models=2)
    assert "headway" in result.benchmarks[0].model_text
    assert "commute.csv" not in result.benchmarks[0].model_text


def test_simulation_gives_the_example(root, frame):
    simulated = electio.simulate(root / "examples" / "commute.toml")
    pd.testing.assert_frame_equal(simulated.data, frame)
    simulated.save("out")
    assert Path("out/simulated.csv").read_text().count("\n") == simulated.tasks + 1


def test_a_draft_can_be_estimated_and_is_never_overwritten(frame):
    draft = electio.init(frame)
    assert electio.estimate(draft.model, frame).persons == 500
    draft.save(".")
    with pytest.raises(electio.FileError, match="not overwritten"):
        draft.save(".")


def test_saving_loses_nothing(logit, space, frame):
    found = electio.search(space, frame, models=3, out="found")
    with pytest.raises(electio.FileError, match="electio search"):
        electio.estimate(logit, frame, out="found")
    with pytest.raises(electio.FileError, match="electio search"):
        found.fit.save("found")
    found.save("found")
    Path("found/recommended.toml").write_text("mine")
    with pytest.raises(electio.FileError, match="has changed"):
        found.save("found")
    assert Path("found/recommended.toml").read_text() == "mine"


def test_a_saved_draft_names_its_data_from_its_own_folder(frame):
    frame.to_csv("trips.csv", index=False)
    electio.init("trips.csv", out="first").save("second/deeper")
    assert 'path = "../trips.csv"' in Path("first/model.toml").read_text()
    assert 'path = "../../trips.csv"' in Path("second/deeper/search.toml").read_text()


def test_an_audit_lists_problems(logit, frame):
    assert electio.check(logit, frame).problems == []
    frame.loc[3, "choice"] = "boat"
    audit = electio.check(logit, frame)
    assert "boat" in audit.problems[0]
    assert "boat" in str(audit)


def test_names_stay_text_in_a_notebook(logit, frame):
    logit["utility"]["car"] += " + b_region * dummies(region, 'city')"
    logit["coefficients"]["b_region"] = {}
    fit = electio.estimate(logit, frame.replace({"region": {"rural": "<img src=x>"}}))
    for page in fit._repr_html_(), fit.report()._repr_html_():
        assert "<table" in page
        assert "&lt;img" in page
        assert "<img" not in page


def test_an_error_has_the_command_line_s_message(program):
    Path("model.toml").write_text('[data]\nchoise = "mode"\n')
    printed = subprocess.run([program, "estimate", "model.toml"], capture_output=True, text=True)
    with pytest.raises(electio.InputError) as caught:
        electio.estimate("model.toml")
    assert (printed.returncode, printed.stderr) == (2, f"{caught.value}\n")


def test_errors_have_types(logit, frame):
    Path("taken").touch()
    with pytest.raises(electio.FileError, match="taken"):
        electio.estimate(logit, frame, out="taken")
    logit["utility"]["bus"], logit["coefficients"]["asc_bus"] = "asc_bus", {}
    with pytest.raises(electio.EstimationError, match="asc_bus") as caught:
        electio.estimate(logit, frame)
    assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)


@pytest.mark.parametrize("argument", [{"seed": -1}, {"seed": "1"}, {"starts": 1.5}, {"threads": 0}, {"out": 3}])
def test_a_bad_argument_is_named(argument, logit, frame):
    with pytest.raises(electio.InputError, match=f"`{next(iter(argument))}`"):
        electio.estimate(logit, frame, **argument)


def test_numpy_values_are_numbers(logit, frame):
    logit["coefficients"]["b_cost"] = {"fixed": np.float32(-0.25)}
    assert electio.estimate(logit, frame, seed=np.int64(2)).parameters["b_cost"].estimate == -0.25
