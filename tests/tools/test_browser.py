"""Reports in headless Chromium."""

import itertools
import json
import random
from xml.etree import ElementTree

import pytest
from browsing import find, point_at, visit
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.by import By


@pytest.mark.parametrize("width", [1280, 375])
@pytest.mark.parametrize("kind", ["fit", "comparison", "search", "awkward", "nested", "conjoint"])
def test_a_report_opens_cleanly_and_fits_the_window(browser, results, kind, width):
    visit(browser, results / kind, width)
    assert browser.get_log("browser") == []
    assert browser.execute_script("return document.documentElement.scrollWidth") <= width
    files = list((results / kind / "figures").glob("*.svg"))
    assert len(browser.find_elements(By.TAG_NAME, "svg")) == len(files) >= 3
    assert {ElementTree.parse(file).getroot().tag for file in files} == {"{http://www.w3.org/2000/svg}svg"}


def test_labels_stay_text(browser, results, awkward_names):
    visit(browser, results / "conjoint")
    assert browser.find_elements(By.TAG_NAME, "img") == []
    assert set(awkward_names) <= {cell.text for cell in browser.find_elements(By.TAG_NAME, "td")}


def test_names_stay_text(browser, results, awkward_names):
    visit(browser, results / "awkward")
    assert browser.find_elements(By.TAG_NAME, "img") == []
    cells = [cell.text for cell in browser.find_elements(By.CSS_SELECTOR, "td:first-child")]
    assert {f"{awkward_names[0]}.mean", *awkward_names[1:]} <= set(cells)


def test_the_labels_of_nests_stay_text_and_apart_within_their_figure(browser, results, awkward_names):
    visit(browser, results / "nested")
    assert browser.find_elements(By.TAG_NAME, "img") == []
    tips = [tip.get_attribute("textContent") for tip in browser.find_elements(By.CSS_SELECTOR, "#nests-1 title")]
    assert tips == [*awkward_names[:2], "train", "bus", "car"]
    script = "return [...document.querySelectorAll('#nests-1 :is(svg, text)')].map(it => it.getBoundingClientRect())"
    paper, *labels = browser.execute_script(script)
    assert len(labels) == 10
    for label in labels:
        assert paper["left"] <= label["left"] < label["right"] <= paper["right"]
        assert paper["top"] <= label["top"] < label["bottom"] <= paper["bottom"]
    for a, b in itertools.combinations(labels, 2):
        assert any(min(a[to], b[to]) <= max(a[start], b[start]) for start, to in [("left", "right"), ("top", "bottom")])


def test_pointing_at_a_model_shows_its_specification(browser, results):
    best = json.loads((results / "search" / "search.json").read_text())["front"][0]
    visit(browser, results / "search")
    point_at(browser, find(browser, f'#front path[aria-label^="Model {best["number"]}:"]'))
    tip = find(browser, "#front .tip").text
    # Another model may lie on the same spot.
    assert tip == find(browser, "#front path.shown").get_attribute("aria-label")
    history = json.loads((results / "search" / "search.json").read_text())["history"]
    assert tip.splitlines()[1] in {model["specification"] for model in [best, *history]}
    assert browser.get_log("browser") == []


def test_ten_thousand_models_answer_to_the_keyboard_and_the_pointer(browser, results, electio, tmp_path):
    search, chance = json.loads((results / "search" / "search.json").read_text()), random.Random(1)
    model = search["history"][0]
    search["history"] = [
        model | {"number": n, "bic": 5000 + n / 10, "mae": chance.uniform(1, 3), "specification": f"terms of {n}"}
        for n in range(1, 10_001)
    ]
    search["history"][0]["bic"], search["history"][-1]["bic"] = 4900, 6100
    search["objectives"] = ["bic", "mae"]
    (tmp_path / "search.json").write_text(json.dumps(search))
    electio("report", tmp_path)
    assert (tmp_path / "report.html").stat().st_size < 5_000_000

    visit(browser, tmp_path)
    figure, tip = find(browser, "#models svg"), find(browser, "#models .tip")
    browser.execute_script("arguments[0].focus()", figure)
    assert tip.text.endswith("terms of 1")
    ActionChains(browser).send_keys(Keys.END).perform()
    assert tip.text.endswith("terms of 10000")
    ActionChains(browser).send_keys(Keys.ARROW_LEFT).perform()
    assert "terms of 999" in tip.text
    point_at(browser, find(browser, '#models path[aria-label^="Model 1:"]'))
    assert tip.text.endswith("terms of 1")
    assert browser.get_log("browser") == []
