"""The functions that start from a model, a search file, a table or a folder."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

from . import _native
from ._errors import EstimationError, SearchInterrupted
from ._fit import Comparison, Fit, SearchResult
from ._frames import Data, Source, as_data, as_source
from ._results import KINDS, Audit, Draft, Result, Simulated
from ._tasks import Path, Progress, encode, listed, run, thread_count

if TYPE_CHECKING:
    from concurrent.futures import Executor

Model: TypeAlias = Path | Mapping[str, Any]
_Checked = TypeVar("_Checked", bound=Result)


def _data_for(command: str, model: Model, source: Source, threads: int | None) -> Data:
    """A path as it is, and of a frame the columns that the model reads."""
    return as_data(
        source, thread_count(threads), lambda names: _native.wanted(command, encode({"specs": [model]}), names)
    )


def _whole(data: Any, threads: int | None) -> Data:
    return as_data(as_source(data), thread_count(threads))


def _converged(result: _Checked) -> _Checked:
    if result._answer["failure"] is None:
        return result
    error = EstimationError(result._answer["failure"])
    error.result = result
    raise error


def estimate(
    model: Model,
    data: Any = None,
    *,
    seed: int | None = None,
    starts: int | None = None,
    out: Path | None = None,
    threads: int | None = None,
    progress: Progress = True,
) -> Fit:
    """Fit one model.

    Args:
        model: The path of a model file, its text, or a dict of its shape.
        data: A pandas, Polars or Arrow table or a path, in place of the file that the model names.
        seed: The seed of the draws and of random starts; by default the model's, else 1.
        starts: The number of starts; by default several where local optima are known.
        out: A folder for the fit and its report.

    Raises:
        InputError: If the model or the data are at fault.
        EstimationError: If there is no proper maximum.
    """
    source = as_source(data)
    options = {"specs": [model], "seed": seed, "starts": starts, "out": out}
    tables = [_data_for("estimate", model, source, threads)]
    return _converged(Fit(*run("estimate", options, tables, threads=threads, progress=progress), source))


def compare(
    model: Model | Sequence[Model],
    data: Any = None,
    *,
    rules: str | Iterable[str] = (),
    classes: int | str | Iterable[int] | None = None,
    by: str | None = None,
    names: Sequence[str] | None = None,
    seed: int | None = None,
    starts: int | None = None,
    out: Path | None = None,
    threads: int | None = None,
    progress: Progress = True,
) -> Comparison:
    """Fit a model under each decision rule, with fixed and with random coefficients; or rank several models.

    Args:
        model: One model, or a list of them.
        rules: From rum, rrm, mu-rrm, p-rrm and g-rrm; for one model, by default the first three.
        classes: Fit one model with each of these numbers of latent classes instead, such as `range(1, 7)`.
        by: Fit it to each group that this column or expression makes instead, with the Swait-Louviere test.
        names: What to call the models of a list; by default their files' names.

    The other arguments and the errors are those of `estimate`.
    """
    models: list[Any] = list(model) if isinstance(model, list | tuple) else [model]
    names = None if names is None else listed(names)
    source = as_source(data)
    options: dict[str, Any] = {"specs": models, "names": names, "rules": listed(rules), "seed": seed, "starts": starts}
    if classes is not None:
        options["classes"] = ",".join(map(str, [classes] if isinstance(classes, int | str) else classes))
    options["by"] = by
    tables = [_whole(data, threads) if by else _data_for("compare", model, source, threads) for model in models]
    answer = run("compare", {**options, "out": out}, tables, threads=threads, progress=progress)
    return _converged(Comparison(*answer, source))


def search(
    search: Model,
    data: Any = None,
    *,
    out: Path | None = None,
    models: int | None = None,
    time: float | None = None,
    seed: int | None = None,
    executor: Executor | None = None,
    threads: int | None = None,
    progress: Progress = True,
) -> SearchResult:
    """Search for the specification that fits and predicts best.

    Without `models` or `time`, the search ends when its front no longer improves.

    Args:
        search: The path of a search file, its text, or a dict of its shape.
        out: A folder for the journal and the results. A search that was cut short resumes from it.
        models: End when this many models have been estimated.
        time: End after this many seconds, the final refits included.
        seed: The seed of the search; by default the file's, else 1.
        executor: A `concurrent.futures.Executor` or Dask client that fits the models, with the same result.

    Raises:
        SearchInterrupted: After Ctrl-C, with the front so far.
        WorkerError: If the executor breaks.
    """
    source = as_source(data)
    options = {"specs": [search], "out": out, "models": models, "time": time, "seed": seed}
    tables = [_data_for("search", search, source, threads)]
    try:
        answer = run("search", options, tables, threads=threads, progress=progress, executor=executor)
    except SearchInterrupted as interruption:
        interruption.result = SearchResult(interruption.result, source=source)
        raise
    return SearchResult(*answer, source)


def simulate(
    model: Model,
    data: Any = None,
    *,
    seed: int | None = None,
    out: Path | None = None,
    threads: int | None = None,
) -> Simulated:
    """Draw choices from a model whose `start` and `fixed` values are the truth.

    The attributes come from `data` or else from the model's [simulate] section. See `Simulated.data`.
    """
    options = {"specs": [model], "seed": seed, "out": out}
    return Simulated(*run("simulate", options, [_whole(data, threads)], threads=threads))


def check(model: Model, data: Any = None, *, out: Path | None = None, threads: int | None = None) -> Audit:
    """Describe a model's data, and list everything that `estimate` would refuse, without fitting."""
    tables = [_data_for("check", model, as_source(data), threads)]
    return Audit(*run("check", {"specs": [model], "out": out}, tables, threads=threads))


def init(
    data: Any,
    *,
    choice: str | None = None,
    chosen: object = None,
    person: str | None = None,
    no_person: bool = False,
    task: str | None = None,
    alternative: str | None = None,
    wide: bool = False,
    alternatives: Mapping[str, object] | Iterable[str] = (),
    keep: str | None = None,
    sheet: str | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    header_row: int | None = None,
    out: Path | None = None,
    threads: int | None = None,
    progress: Progress = True,
) -> Draft:
    """Draft a first model and search for a table.

    Each reading that the table allows is tried. If none clearly wins, the error lists the options of `electio init`
    for each, which are the keywords here. `alternatives` maps each name to its code in the column of choices.
    """
    codes = alternatives if isinstance(alternatives, Mapping) else {x: x for x in listed(alternatives)}
    options: dict[str, Any] = {
        "alternatives": [(name, str(code)) for name, code in codes.items()],
        "chosen": None if chosen is None else str(chosen),
        "out": out,
    }
    options.update(choice=choice, person=person, no_person=no_person, task=task, alternative=alternative)
    options.update(wide=wide, keep=keep, sheet=sheet, separator=separator, decimal=decimal)
    options.update(encoding=encoding, header_row=header_row)
    return Draft(*run("init", options, [_whole(data, threads)], threads=threads, progress=progress))


def rank(fits: Mapping[str, Fit]) -> Comparison:
    """Put finished fits side by side, by name, and rank them if they explain the same choices."""
    return Comparison(*run("rank", {"names": list(fits), "results": [fit.to_json() for fit in fits.values()]}))


def load(path: Path) -> Any:
    """Read the result that `save`, `out=` or the command line's `--out` wrote, from its folder or file."""
    answer, _ = run("load", {"path": path})
    return KINDS[answer["kind"]](answer)
