"""What every result can do, and the results that do no more."""

from __future__ import annotations

import html
import json
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

from ._frames import Data, pandas_module, to_pandas
from ._native import Table
from ._records import Record, Records, wrap
from ._tasks import Path, run

if TYPE_CHECKING:
    import pandas

# Notebooks would otherwise typeset whatever lies between two dollar signs.
_FRAME = '<div class="tex2jax_ignore mathjax_ignore">{}</div>'
_STYLE = """<style>
div.electio-result table { margin: 0.8em 0 }
div.electio-result th, div.electio-result td { padding: 0.2em 0.6em; text-align: right }
div.electio-result tr > :first-child { text-align: left }
</style>"""
_PROSE = '<pre style="white-space: pre-wrap">{}</pre>'

# The class of each command's stored result.
KINDS: dict[str, Any] = {}


class Result:
    """The keys of the command's `--json` as attributes, its text as `str`, and its tables as data frames."""

    # The keys that the JSON leaves out where they are None, and where they are empty.
    _optional: tuple[str, ...] = ()
    _lists: tuple[str, ...] = ()

    def __init__(self, answer: dict[str, Any], table: Table | None = None) -> None:
        self._answer, self._table = answer, table

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._answer, self._table)

    @cached_property
    def _fields(self) -> Record:
        fields: Record = wrap(dict.fromkeys(self._optional) | {name: [] for name in self._lists} | self.to_dict())
        return fields

    @property
    def _view(self) -> dict[str, Any]:
        """The answer with its text and tables, which a fit within another result gets on first use."""
        if "text" not in self._answer:
            self._answer = {**self._ask("restore"), "json": self.to_json()}
        return self._answer

    def _ask(self, command: str, data: Sequence[Data] = (), **options: Any) -> dict[str, Any]:
        return run(command, {"kind": self._answer["kind"], "results": [self.to_json()], **options}, data)[0]

    # A type checker that saw this would accept any name.
    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any:
            if name.startswith("_") or name not in self._fields:
                raise AttributeError(f"{type(self).__name__} has no attribute {name!r}", name=name, obj=self)
            return self._fields[name]

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self._fields]

    def __repr__(self) -> str:
        return str(self._view["text"]).rstrip("\n")

    def _repr_html_(self) -> str:
        text = str(self._view["text"])
        shown = dict(grid["shown"] for grid in self._view["tables"] if grid["shown"])
        parts = []
        for table in sorted(shown, key=text.find):
            before, _, text = text.partition(table)
            parts += [_prose(before), shown[table]]
        return _FRAME.format(f'{_STYLE}<div class="electio-result">{"".join(parts)}{_prose(text)}</div>')

    def to_json(self) -> str:
        """The result as JSON."""
        return str(self._answer["json"])

    def to_dict(self) -> dict[str, Any]:
        """The result as plain dicts and lists."""
        return dict(json.loads(self.to_json()))

    @property
    def tables(self) -> dict[str, pandas.DataFrame]:
        """The result's tables by name, with numbers in full."""
        frame = pandas_module().DataFrame
        return {grid["name"]: frame(grid["rows"], columns=grid["header"]) for grid in self._view["tables"]}


def _prose(text: str) -> str:
    return _PROSE.format(html.escape(text.strip("\n"))) if text.strip() else ""


class Stored(Result):
    """A result with one main table, which `electio.load` reads back."""

    format_version: int

    def __init_subclass__(cls, command: str = "") -> None:
        if command:
            KINDS[command] = cls

    @property
    def table(self) -> pandas.DataFrame:
        """The main table."""
        return self.tables["main"]

    def format_table(self, format: Literal["latex", "markdown", "csv"]) -> str:
        """The main table as text for a paper."""
        return str(self._ask("format", format=format)["text"])

    def _data_to_save(self) -> list[Data]:
        return [self._table]

    def save(self, out: Path) -> None:
        """Write into a folder what the command line's `--out` writes."""
        self._ask("restore", self._data_to_save(), out=out)


class Report:
    """A report with its figures, which a notebook displays. `html` is its markup, for use inside a page."""

    def __init__(self, html: str) -> None:
        self.html = html

    def _repr_html_(self) -> str:
        return _FRAME.format(self.html)


class Reported(Stored):
    """A result that has a report."""

    def report(self) -> Report:
        """The contents of the `report.html` that `save` writes."""
        return Report(self._ask("report", self._data_to_save())["text"])


class Simulated(Result):
    """The result of `simulate`."""

    persons: int
    tasks: int
    shares: Record
    parameters: Record

    @cached_property
    def data(self) -> pandas.DataFrame:
        """The rows that the model keeps, with the drawn choices; without dates and other unusable columns."""
        assert self._table is not None
        return to_pandas(self._table)

    def save(self, out: Path) -> None:
        """Write `simulated.csv` in a folder."""
        self._ask("write", [self._table], out=out)


class Audit(Result):
    """The result of `check`. `problems` lists what `estimate` would refuse."""

    rows: int
    persons: int
    tasks: int
    tasks_per_person: list[int]
    parameters: int | None
    alternatives: Records[Record]
    columns: Records[Record]
    problems: list[str]
    warnings: list[str]

    def save(self, out: Path) -> None:
        """Write `check.json` in a folder."""
        self._ask("write", audit=self.to_json(), out=out)


class Draft(Result):
    """The result of `init`. `model` and `search` are the texts of the files, as the functions take them."""

    persons: int
    tasks: int
    doubts: list[str]
    assumptions: list[str]
    attributes: list[str]
    characteristics: list[str]
    left_out: Records[Record]
    model: str
    search: str

    def save(self, out: Path) -> None:
        """Write `model.toml` and `search.toml` in a folder, unless one exists."""
        self._ask("write", drafts=[self.model, self.search], out=out)
