"""JSON whose keys are attributes at every level."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, SupportsIndex, TypeVar, overload

from ._frames import pandas_module

if TYPE_CHECKING:
    import pandas

_Item = TypeVar("_Item")


class Record(dict[str, Any]):
    """A dict whose keys are also attributes."""

    def __getattribute__(self, name: str) -> Any:
        # Keys come before methods, since `values` is one.
        if not name.startswith("__") and name in self:
            return self[name]
        return super().__getattribute__(name)

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self]

    def __reduce__(self) -> tuple[Any, ...]:
        return Record, (list(dict.items(self)),)


class Records(list[_Item]):
    """A list of records, which can also be looked up by their `name`."""

    @overload
    def __getitem__(self, key: SupportsIndex | str) -> _Item: ...
    @overload
    def __getitem__(self, key: slice) -> list[_Item]: ...
    def __getitem__(self, key: Any) -> Any:
        if not isinstance(key, str):
            return super().__getitem__(key)
        names = [getattr(record, "name", None) for record in self]
        if key not in names:
            raise KeyError(f"{key} is not among {', '.join(filter(None, names)) or 'these records'}")
        return self[names.index(key)]

    def to_frame(self) -> pandas.DataFrame:
        """A row for each record and a column for each key, with dots between the keys of nested records."""
        return pandas_module().json_normalize(unwrap(self))


class Estimate(dict[str, Any]):
    """The keys of a parameter's record, for type checkers."""

    name: str
    estimate: float
    std_error: float | None
    robust_std_error: float | None
    t_ratio: float | None
    p_value: float | None
    t_ratio_against_one: float | None
    fixed: bool
    at_bound: bool
    limits: list[float | None]


class RandomCoefficient(dict[str, Any]):
    """The keys of a distribution's record. `distribution` is "derived" for a variable made of random coefficients."""

    name: str
    distribution: str
    mean: float | None
    median: float | None
    sd: float | None
    share_positive: float
    share_negative: float
    share_wrong_sign: float | None
    cumulative: list[list[float]]


class Finding(dict[str, Any]):
    """The keys of a note on a fit. `kind` is a word such as "at-bound" or "high-lambda"."""

    kind: str
    parameters: list[str]
    message: str
    remedy: str


def wrap(value: Any) -> Any:
    """JSON, with records in place of dicts."""
    if isinstance(value, dict):
        return Record((key, wrap(item)) for key, item in value.items())
    if isinstance(value, list):
        items = [wrap(item) for item in value]
        return Records(items) if not items or isinstance(items[0], Record) else items
    return value


def unwrap(value: Any) -> Any:
    """The inverse of `wrap`, also for the fits within a result."""
    if isinstance(value, dict):
        return {key: unwrap(item) for key, item in dict.items(value)}
    if isinstance(value, list):
        return [unwrap(item) for item in value]
    return value.to_dict() if hasattr(value, "to_dict") else value
