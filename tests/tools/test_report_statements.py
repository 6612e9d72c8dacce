"""What a report says is true, and says whom or what it is of."""

import csv
import json
import math
import re
from pathlib import Path
from statistics import NormalDist, fmean

import pytest
from browsing import boxes, find, texts, visit

EXAMPLES = Path(__file__).parents[2] / "examples"


def stored(folder, name="fit"):
    return json.loads((folder / f"{name}.json").read_text(encoding="utf-8"))


def table(folder, name):
    with open(folder / "tables" / f"{name}.csv", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def prose(browser):
    return " ".join(texts(browser, "p, li, figcaption, dt, dd"))


def test_equations_are_whole_and_each_coefficient_has_its_own_draw(browser, studies):
    visit(browser, studies / "mixed")
    common = "b_time · time_{0} + b_cost · cost_{0} + b_wait · wait_{0}".format
    assert texts(browser, ".formula")[:6] == [
        f"Utrain = {common('train')}",
        f"Ubus = {common('bus')}",
        f"Ucar = asc_car + b_income · income + {common('car')}",
        "b_time = b_time.mean + b_time.sd · zb_time",
        "b_wait = b_wait.mean + b_wait.sd · zb_wait",
        "b_cost = −exp(b_cost.log_mean + b_cost.log_sd · zb_cost)",
    ]
    assert "The draws are independent." in prose(browser)


def test_attributes_enter_every_equation_but_that_of_the_opt_out(browser, studies):
    visit(browser, studies / "long")
    first, second, none = texts(browser, ".formula")[:3]
    for name in ["relief", "form", "risk", "cost"]:
        assert f"{name}_A" in first
        assert f"{name}_B" in second
    assert none == "Unone = asc_none"


def test_classes_come_with_their_sizes_first_and_say_how_they_differ(browser, studies):
    visit(browser, studies / "classes")
    assert texts(browser, "h2")[0] == "Latent classes"
    sizes = [f"{own['share']:.1%}" for own in stored(studies / "classes")["classes"]]
    assert texts(browser, "td:nth-child(3)")[:2] == sizes
    assert "Each class has its own b_x, b_y. The classes share b_z." in prose(browser)


def test_the_classes_of_a_coefficient_share_an_axis(browser, studies):
    visit(browser, studies / "classes")
    labels = texts(browser, '[id^="estimates-"] text')
    assert [labels.count(name) for name in ["Comfort (mean)", "b_y", "b_z"]] == [1, 1, 1]
    assert len(texts(browser, 'figure[id^="density-"]')) == 1
    assert {"thrifty", "keen"} <= set(texts(browser, "#density-1 text"))


def test_a_share_above_zero_is_of_the_people_in_its_class(browser, studies):
    value = {own["name"]: own["estimate"] for own in stored(studies / "classes")["parameters"]}
    with open(studies / "classes.csv", encoding="utf-8") as file:
        ages = list({row["person"]: float(row["old"]) for row in csv.DictReader(file)}.values())
    keen = [1 / (1 + math.exp(-value["keen.g"] - value["keen.g_old"] * old)) for old in ages]
    visit(browser, studies / "classes")
    for name, weights in [("thrifty", [1 - prior for prior in keen]), ("keen", keen)]:
        mean, shift, sd = (value[f"{name}.b_x.{part}"] for part in ["mean", "old", "sd"])
        share = fmean([NormalDist().cdf((mean + shift * old) / sd) for old in ages], weights)
        assert f"above 0 for {share:.1%} of the people in the class {name}" in prose(browser)


def test_only_constants_are_said_to_make_shares_agree(browser, results, studies):
    for folder, has_all in [(results / "fit", True), (studies / "mixed", False), (studies / "classes", False)]:
        visit(browser, folder)
        assert ("Constants make these agree" in prose(browser)) == has_all


def test_a_negative_lognormal_is_drawn_below_zero(browser, studies):
    value = {own["name"]: own["estimate"] for own in stored(studies / "mixed")["parameters"]}
    assert value["b_cost.log_mean"] > 0
    visit(browser, studies / "mixed")
    assert not any("log-mean" in label for label in texts(browser, "svg text"))
    labels = dict(zip(texts(browser, "#estimates-1 text"), boxes(browser, "#estimates-1 text"), strict=True))
    row, zero = labels["Fare (median)"], labels["0"]
    marks = [
        box for box in boxes(browser, "#estimates-1 path") if row["top"] < box["top"] <= box["bottom"] < row["bottom"]
    ]
    assert marks
    assert all(mark["right"] < zero["left"] for mark in marks)


def test_a_banner_says_how_close_the_best_model_is(browser, studies):
    best, second = table(studies / "close", "ranking")[:2]
    [vuong] = [
        row for row in table(studies / "close", "tests") if (row["test"], row["against"]) == ("Vuong", second["model"])
    ]
    gap, p = float(second["BIC"]) - float(best["BIC"]), float(vuong["p-value"])
    assert p > 0.05
    visit(browser, studies / "close")
    banner = find(browser, ".verdict").text
    assert f"{best['model']}, {gap:.1f} below {second['model']}. It does not clearly beat {second['model']}." in banner
    assert f"cannot tell the two apart (p = {p:.3f})" in banner


def test_a_banner_weighs_the_rule_against_mixing(browser, results):
    fit = table(results / "comparison", "comparison")[0]
    mixing = sorted(float(fit[f"mixed {rule}"]) - float(fit[rule]) for rule in ["rum", "mu-rrm"])
    rule = sorted(float(fit[f"{kind}mu-rrm"]) - float(fit[f"{kind}rum"]) for kind in ["", "mixed "])
    visit(browser, results / "comparison")
    banner = find(browser, ".verdict").text
    assert "Mixing matters more than the rule" in banner
    assert all(f"{low:.1f} to {high:.1f}" in banner for low, high in [mixing, rule])
    assert "does not clearly beat" not in banner


def test_a_search_names_its_front_and_explains_its_figures(browser, studies):
    visit(browser, studies / "search")
    front = stored(studies / "search", "search")["front"]
    assert len(front) > 1
    assert {str(model["number"]) for model in front} <= set(texts(browser, "#front text"))
    assert {"first front, screened", "final front, refitted"} <= set(texts(browser, "#front text"))
    for figure in ["models", "progress-bic"]:
        assert "as screened" in find(browser, f"#{figure} figcaption").text
    assert "validation MAE ± its standard error (points)" in texts(browser, "dt")
    assert {"x[bus+rail]", "x~normal"} <= set(texts(browser, "dt"))


def test_decisions_are_drawn_only_where_enough_models_differ(browser, results, studies):
    assert stored(results / "search", "search")["near_best"] < 5
    visit(browser, results / "search")
    assert texts(browser, 'figure[id^="decisions-"]') == []
    assert "too few to say how firm" in prose(browser)

    visit(browser, studies / "search")
    drawn = texts(browser, "#decisions-1 text")
    assert "Pain relief: included" in prose(browser)
    assert "Pain relief: included" not in drawn
    assert any(label.startswith("Nausea, %: ") for label in drawn)


def test_a_search_gives_one_share_with_the_wrong_sign_or_says_whose_it_is(browser, electio, tmp_path):
    electio("search", EXAMPLES / "commute-search.toml", "--models", "60", "--out", tmp_path)
    shares = {row["coefficient"]: float(row["wrong sign"]) for row in table(tmp_path, "distributions")}
    visit(browser, tmp_path)
    notes = re.findall(r"The mean of (\w+) has its declared sign, but (\d+%) of (.*?) lie", prose(browser))
    assert notes
    for name, share, whom in notes:
        assert "training" in whom or share == f"{shares[name]:.0%}"


@pytest.mark.parametrize(
    ("kind", "labels"),
    [
        ("mixed", ['=Car, "constant"', "Travel time (sd)"]),
        ("classes", ["Comfort (shift by old)"]),
        ("long", ["Form: spray"]),
        ("search", ["Cost a month", "Pain relief: good (mean)"]),
    ],
)
def test_tables_and_figures_use_labels(browser, studies, kind, labels):
    visit(browser, studies / kind)
    for label in labels:
        assert any(cell.startswith(label) for cell in texts(browser, "td"))
        assert label in " ".join(texts(browser, "svg text"))


def test_a_comparison_uses_labels_and_keeps_the_names_beside_them(browser, studies):
    visit(browser, studies / "close")
    assert "Travel time (sd) b_time.sd" in texts(browser, "td")
