"""A report keeps its content when it is mailed, printed, typeset or read on a phone."""

import base64
import csv
import io
import itertools
import re
import shutil
import struct
from xml.etree import ElementTree

import pytest
from browsing import boxes, find, point_at, texts, visit
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

PHONE = 390


@pytest.fixture
def download(browser, tmp_path):
    """Clicks a control, and gives the file that it saves."""
    folder = tmp_path / "downloads"
    browser.execute_cdp_cmd("Browser.setDownloadBehavior", {"behavior": "allow", "downloadPath": str(folder)})

    def download(selector, name):
        find(browser, selector).click()
        file = folder / name
        WebDriverWait(browser, 60, 0.05).until(lambda _: file.exists() and file.stat().st_size)
        return file.read_bytes()

    return download


@pytest.fixture
def printed(browser, program, run, tmp_path):
    """The text of the open page on A4 paper."""

    def printed():
        pdf = browser.execute_cdp_cmd("Page.printToPDF", {"paperWidth": 8.27, "paperHeight": 11.69})
        (tmp_path / "report.pdf").write_bytes(base64.b64decode(pdf["data"]))
        return " ".join(run(program("pdftotext"), "-layout", tmp_path / "report.pdf", "-").split())

    return printed


def copied(browser):
    """The cells that the first table's button puts on the clipboard."""
    browser.execute_cdp_cmd(
        "Browser.grantPermissions", {"permissions": ["clipboardReadWrite", "clipboardSanitizedWrite"]}
    )
    button = find(browser, ".table button[data-copy]")
    button.click()
    WebDriverWait(browser, 60, 0.05).until(lambda _: button.text != "Copy")
    text = browser.execute_script("return navigator.clipboard.readText()")
    return list(csv.reader(io.StringIO(text), delimiter="\t"))


def test_a_page_without_its_folder_saves_figures_and_tables(browser, studies, download, tmp_path):
    shutil.copy(studies / "mixed" / "report.html", tmp_path)
    visit(browser, tmp_path)
    for name in ["estimates.csv", "estimates.tex"]:
        assert download(f'a[download="{name}"]', name) == (studies / "mixed" / "tables" / name).read_bytes()
    svg = download('#shares [data-format="svg"]', "shares.svg").decode()
    original = ElementTree.canonicalize(from_file=studies / "mixed" / "figures" / "shares.svg", strip_text=True)
    assert ElementTree.canonicalize(svg, strip_text=True) == original
    png = download('#shares [data-format="png"]', "shares.png")
    assert png.startswith(b"\x89PNG")
    assert struct.unpack(">I", png[16:20])[0] >= 1600
    assert browser.get_log("browser") == []


@pytest.mark.parametrize("kind", ["mixed", "wide", "search"])
def test_every_figure_and_table_has_its_controls(browser, studies, kind):
    visit(browser, studies / kind)
    figures, tables = (len(list((studies / kind).glob(files))) for files in ["figures/*.svg", "tables/*.csv"])
    controls = texts(browser, ".saving > *")
    assert [controls.count(name) for name in ["SVG", "PNG", "Copy", "CSV", "LaTeX"]] == [figures] * 2 + [tables] * 3


def test_copied_numbers_are_numbers_and_labels_are_no_formulas(browser, studies):
    visit(browser, studies / "mixed")
    _, *rows = copied(browser)
    with open(studies / "mixed" / "tables" / "estimates.csv", encoding="utf-8") as file:
        saved = list(csv.DictReader(file))
    assert [float(row[1]) for row in rows] == pytest.approx([float(row["estimate"]) for row in saved], rel=1e-3)
    assert float(rows[0][1]) < 0
    guarded = ['\'=Car, "constant"', "'-Income 5% & $_#"]
    assert [row[0] for row in rows[:2]] == [row["label"] for row in saved[:2]] == guarded


def test_a_copied_t_ratio_has_no_brackets_to_turn_its_sign(browser, studies):
    visit(browser, studies / "close")
    rows = copied(browser)
    pairs = [(float(above[1]), float(row[1])) for above, row in itertools.pairwise(rows) if not row[0] and row[1]]
    assert {estimate > 0 for estimate, _ in pairs} == {True, False}
    assert all(estimate * ratio > 0 for estimate, ratio in pairs)


def test_a_printed_fit_has_its_closed_sections_and_no_controls(browser, studies, printed):
    visit(browser, studies / "mixed")
    text = printed()
    for part in ["rows kept income > 20", "null log-likelihood", 'keep = "income > 20"']:
        assert part in text
    assert "LaTeX" not in text
    assert browser.find_elements(By.CSS_SELECTOR, "details[open]") == []


def test_a_printed_comparison_has_its_tests_and_every_column(browser, studies, printed):
    visit(browser, studies / "wide")
    rows = [texts(browser, f".table .scroll tbody tr:nth-child({row}) td") for row in [1, 4]]
    assert [len(row) for row in rows] == [11, 11]
    text = printed()
    assert "Ben-Akiva and Swait" in text
    side_by_side = text[text.index("Side by side") : text.index("Every estimate with its errors")]
    assert all(cell in side_by_side for row in rows for cell in row)


@pytest.mark.parametrize("size", ["10pt", "12pt"])
def test_latex_tables_stay_on_a4(results, studies, program, run, tmp_path, size):
    tables = sorted([*results.glob("*/tables/*.tex"), *studies.glob("*/tables/*.tex")])
    body = "\\clearpage\n".join(table.read_text(encoding="utf-8") for table in tables)
    preamble = rf"\documentclass[a4paper,{size}]{{article}}\usepackage{{booktabs}}\begin{{document}}"
    (tmp_path / "paper.tex").write_text(f"{preamble}\n{body}\n\\end{{document}}\n", encoding="utf-8")
    log = run(program("pdflatex"), "-halt-on-error", "-interaction=nonstopmode", "paper.tex", folder=tmp_path)
    assert re.findall("Overfull.*", log) == []
    assert "-Income5%&$" in run(program("pdftotext"), "paper.pdf", "-", folder=tmp_path).replace(" ", "")


@pytest.mark.parametrize("figure", ["estimates-2", "partworths", "importance"])
def test_long_labels_are_whole_and_inside_their_figure(browser, studies, figure):
    visit(browser, studies / "long")
    labels = [text.replace(" ", "") for text in texts(browser, f"#{figure} text")]
    for risk in ["nausea", "a bill"]:
        label = f"Risk in the first month of treatment of {risk} that keeps one from working, %"
        assert label.replace(" ", "") in "".join(labels)
    paper, *words = boxes(browser, f"#{figure} :is(svg, text)")
    assert all(paper["left"] <= box["left"] < box["right"] <= paper["right"] for box in words)


def test_long_labels_keep_several_words_to_a_line_on_a_phone(browser, studies):
    visit(browser, studies / "long", PHONE)
    assert browser.execute_script("return document.documentElement.scrollWidth") <= PHONE
    cells = zip(texts(browser, ".scroll td"), boxes(browser, ".scroll td"), strict=True)
    assert min(box["width"] for text, box in cells if len(text) > 60) >= 120


@pytest.mark.parametrize("width", [1280, PHONE])
def test_the_box_of_a_model_is_whole_and_beside_its_point(browser, studies, width):
    visit(browser, studies / "search", width)
    marks = browser.find_elements(By.CSS_SELECTOR, "#front path[aria-label]")
    assert len(marks) >= 3
    for mark in marks:
        point_at(browser, mark)
        [point], [tip] = boxes(browser, "#front path.shown"), boxes(browser, "#front .tip")
        assert 0 <= tip["left"] <= point["left"] < tip["right"] <= width
        assert 0 <= tip["top"] < tip["bottom"] <= 900
        assert 0 < max(tip["top"] - point["bottom"], point["top"] - tip["bottom"]) < 30
        assert browser.execute_script("return arguments[0].scrollHeight", find(browser, "#front .tip")) <= tip["height"]
