"""The manual's `python` blocks run as they are written, in order, beside a copy of the examples."""

import re
import shutil

import pytest

PAGES = ["studies/notebook", "studies/conjoint", "recipes/clusters", "recipes/migrating", "recipes/forecasting"]


@pytest.mark.parametrize("page", [*PAGES, "reference/python"])
def test_the_page_s_examples_run(page, root):
    shutil.copytree(root / "examples", "examples")
    text = (root / "docs" / f"{page}.md").read_text(encoding="utf-8")
    blocks = list(re.finditer(r"^```python\n(.*?)^```", text, re.MULTILINE | re.DOTALL))
    assert blocks
    names = {}
    for block in blocks:
        # Blank lines in front make a traceback name the line of the page.
        exec(compile("\n" * text.count("\n", 0, block.start(1)) + block[1], page, "exec"), names)  # noqa: S102
