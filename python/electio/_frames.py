"""Data frames to and from the native tables. pandas and pyarrow are imported only when needed."""

from __future__ import annotations

import importlib
import os
import sys
from collections.abc import Callable, Mapping
from itertools import compress
from typing import TYPE_CHECKING, Any, TypeAlias

from ._errors import InputError
from ._native import Table

if TYPE_CHECKING:
    import pandas


def pandas_module() -> Any:
    """pandas, which takes longer to import than most models take to fit."""
    return importlib.import_module("pandas")


def _is_frame_of(library: str, data: object) -> bool:
    return library in sys.modules and isinstance(data, sys.modules[library].DataFrame)


class Frame:
    """The user's table. Columns that are added to it, dropped or replaced later do not show here."""

    def __init__(self, data: Any) -> None:
        if isinstance(data, list) and data and all(isinstance(row, Mapping) for row in data):
            data = pandas_module().DataFrame(data)
        if isinstance(data, Mapping):
            data = _from_columns(data)
        if _is_frame_of("pandas", data):
            self._data, self._select = _with_index(data), _select_pandas
            self._names = [str(name) for name in self._data.columns]
        elif _is_frame_of("polars", data):
            self._data, self._select = data.clone(), _select_polars
            self._names = data.columns
        else:
            self._data = _as_arrow(data)
            self._select = type(self._data).select
            self._names = self._data.column_names

    def convert(self, threads: int | None, wanted: Wanted = None) -> Table:
        """Copy the columns that `wanted` marks, or all of them."""
        marks = wanted(self._names) if wanted else [True] * len(self._names)
        # Without a column there would be no rows, and that would hide the real mistake.
        marks = marks if any(marks) else [True] * len(marks)
        selected = self._select(self._data, list(compress(range(len(marks)), marks)))
        unread = [name for name, is_wanted in zip(self._names, marks, strict=True) if not is_wanted]
        return Table.from_arrow(selected.__arrow_c_stream__(), unread, threads)


class Tables:
    """The `data` of a model with `[[data.join]]`: its main table, and joined ones by name.

    Each is a frame or a path. One that is left out is read from the file that the model names.

    >>> electio.estimate("destination.toml", data=electio.Tables(trips, zones=zones, skims="skims.parquet"))
    """

    def __init__(self, main: Any = None, /, **joined: Any) -> None:
        self._main = as_source(main)
        self._joined = {name: as_source(table) for name, table in joined.items() if table is not None}


Source: TypeAlias = Frame | Tables | str | None
Wanted: TypeAlias = Callable[[list[str]], list[bool]] | None
# A table in a tuple is a fit's own, and is checked against the fit. A list holds the parts of `Tables`.
Data: TypeAlias = Table | tuple[Table] | str | list[Any] | None


def as_source(data: Any) -> Source:
    """The `data` argument as frames or paths."""
    if data is None or isinstance(data, Tables):
        return data
    return os.fsdecode(data) if isinstance(data, str | os.PathLike) else Frame(data)


def as_data(source: Source, threads: int | None, wanted: Wanted = None, *, is_own: bool = False) -> Data:
    """Paths as they are, and of frames the wanted columns. A fit knows its own paths, so those are left out."""
    if isinstance(source, Tables):
        joined = [(name, as_data(part, threads, wanted, is_own=is_own)) for name, part in source._joined.items()]
        return [as_data(source._main, threads, wanted, is_own=is_own), [pair for pair in joined if pair[1] is not None]]
    if not isinstance(source, Frame):
        return None if is_own else source
    table = source.convert(threads, wanted)
    return (table,) if is_own else table


def _from_columns(columns: Mapping[str, Any]) -> Any:
    try:
        return pandas_module().DataFrame(dict(columns))
    except ValueError as error:
        remedy = "for several tables, pass electio.Tables(main, name=frame)"
        raise InputError(f"`data` is not a dict of columns: {error}\n  help: {remedy}") from error


def _as_arrow(data: Any) -> Any:
    import pyarrow

    kind = type(data).__name__
    if not hasattr(data, "__arrow_c_stream__"):
        remedy = "call .collect() first" if kind == "LazyFrame" else "pass a pandas, Polars or Arrow table"
        raise InputError(f"`data` is of type {kind}, and not a table or a path\n  help: {remedy}")
    try:
        # A stream may be readable only once, and a fit needs its data again.
        return pyarrow.RecordBatchReader.from_stream(data).read_all()
    except pyarrow.ArrowException as error:
        raise InputError(f"`data`, of type {kind}, cannot be read as a table: {error}") from error


def _select_polars(frame: Any, positions: list[int]) -> Any:
    selected = frame[:, positions]
    # Polars exports these types in forms of its own, which would spoil the whole stream.
    odd = [name for name, dtype in selected.schema.items() if str(dtype) in ("Null", "Int128", "UInt128")]
    return selected.cast(dict.fromkeys(odd, str)) if odd else selected


def _with_index(frame: Any) -> Any:
    """A shallow copy in which the named levels of the index are columns, unless a column has the name."""
    frame = frame.copy(deep=False)
    for level, name in enumerate(frame.index.names):
        if name is not None and name not in frame.columns:
            frame[name] = frame.index.get_level_values(level)
    return frame


def _select_pandas(frame: Any, positions: list[int]) -> Any:
    import pyarrow

    labels = frame.columns
    # By label is several times quicker, but labels may repeat.
    columns = [frame[labels[i]] if labels.is_unique else frame.iloc[:, i] for i in positions]
    names = [str(labels[i]) for i in positions]
    return pyarrow.Table.from_arrays([_arrow_array(column) for column in columns], names=names)


def _arrow_array(column: Any) -> Any:
    """A pandas column. One of mixed types becomes text, whose cells are then read as those of a CSV file."""
    import numpy
    import pyarrow

    if isinstance(column.dtype, numpy.dtype) and column.dtype.name in ("float64", "int64") and column.dtype.isnative:
        # Several times quicker than by way of the series, and NaN counts as missing anyway.
        return pyarrow.array(column.to_numpy())
    is_binned = column.dtype.name == "category" and column.cat.categories.dtype.name.startswith("interval")
    if not is_binned:
        try:
            return pyarrow.array(column, from_pandas=True)
        except (pyarrow.ArrowException, OverflowError, TypeError, ValueError):
            pass
    cells = zip(column.tolist(), column.isna().tolist(), strict=True)
    texts = [None if is_missing else str(cell).encode(errors="backslashreplace") for cell, is_missing in cells]
    return pyarrow.array(texts, pyarrow.string())


def to_pandas(table: Table) -> pandas.DataFrame:
    """A native table as a frame, with the types that `read_csv` would give it."""
    columns = {name: labels or _numbers(doubles) for name, doubles, labels in table.columns()}
    return pandas_module().DataFrame(columns, copy=False)


def _numbers(doubles: bytearray) -> Any:
    import numpy

    values = numpy.frombuffer(doubles)
    are_whole = (values == values.round()).all() and (abs(values) < 2**53).all()
    return values.astype("int64") if are_whole else values
