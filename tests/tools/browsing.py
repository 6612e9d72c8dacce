"""Ways to read a report in the browser."""

import json

from selenium.webdriver import ActionChains
from selenium.webdriver.common.by import By


def visit(browser, folder, width=1280):
    """Opens a report, which must ask for nothing else."""
    metrics = {"width": width, "height": 900, "deviceScaleFactor": 1, "mobile": False}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)
    browser.get("about:blank")
    browser.get_log("performance")
    page = (folder / "report.html").as_uri()
    browser.get(page)
    events = [json.loads(entry["message"])["message"] for entry in browser.get_log("performance")]
    requests = {e["params"]["request"]["url"] for e in events if e["method"] == "Network.requestWillBeSent"}
    assert requests - {"data:,"} == {page}


def find(browser, selector):
    return browser.find_element(By.CSS_SELECTOR, selector)


def point_at(browser, mark):
    browser.execute_script("arguments[0].scrollIntoView({block: 'center'})", mark)
    ActionChains(browser, duration=0).move_to_element(mark).perform()


def texts(browser, selector):
    """The text of each match, even in a closed section, with plain spaces."""
    script = "return [...document.querySelectorAll(arguments[0])].map(it => it.textContent)"
    return [" ".join(text.split()) for text in browser.execute_script(script, selector)]


def boxes(browser, selector):
    script = "return [...document.querySelectorAll(arguments[0])].map(it => it.getBoundingClientRect())"
    return browser.execute_script(script, selector)
