"""A fit, what can be asked of it, and the results that hold several."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

from ._analyses import (
    Bootstrap,
    Derived,
    Elasticities,
    Individuals,
    PairTest,
    Partworths,
    Prediction,
    Profiles,
    Profundity,
    Validation,
    Wtp,
)
from ._errors import InputError
from ._frames import Data, Frame, Source, Tables, as_data, as_source, pandas_module
from ._native import Table
from ._records import Estimate, Finding, RandomCoefficient, Record, Records
from ._results import Reported
from ._tasks import Path, Progress, listed, run, thread_count

if TYPE_CHECKING:
    from concurrent.futures import Executor

    import pandas


def _is_labelled(shares: Any) -> bool:
    """Whether targets are a dict or a series, and not a table."""
    return isinstance(shares, Mapping) or (hasattr(shares, "items") and getattr(shares, "ndim", 0) == 1)


def _with_text_keys(shares: Any) -> Any:
    return {str(key): _with_text_keys(own) for key, own in shares.items()} if _is_labelled(shares) else shares


class _Estimated(Reported):
    """A result that remembers the frame it came from, though not when it is saved or pickled."""

    def __init__(self, answer: dict[str, Any], table: Table | None = None, source: object = None) -> None:
        super().__init__(answer, table)
        self._frame = source if isinstance(source, Frame | Tables) else None

    def _data(self, data: Any, threads: int | None) -> Data:
        source = self._frame if data is None else as_source(data)
        return as_data(source, thread_count(threads), is_own=data is None)

    def _data_to_save(self) -> list[Data]:
        return [self._data(None, None)]

    def _inner_fit(self, fields: dict[str, Any]) -> tuple[dict[str, Any], None, Source]:
        text = json.dumps({"format_version": self.format_version, **fields})
        return {"kind": "estimate", "json": text}, None, self._frame


class Fit(_Estimated, command="estimate"):
    """An estimated model.

    Its methods are the commands on a saved fit, with their options as keywords. Without `data` they use the
    data of the estimation; `keep` replaces the model's own.
    """

    converged: bool
    rule: str
    mixed: bool
    log_likelihood: float
    simulation_error: float
    choices_alone: Record | None
    bic: float
    aic: float
    tasks: int
    persons: int
    seconds: float
    null_log_likelihood: float
    adjusted_rho_squared: float
    weight_unit: float
    clustered: bool
    estimated_parameters: int
    parameters: Records[Estimate]
    implied: Records[Estimate]
    random_coefficients: Records[RandomCoefficient]
    classes: Records[Record]
    entropy: float | None
    compared: list[str]
    shares: Records[Record] | None
    answers: Records[Record]
    calibration: Record | None
    findings: Records[Finding]
    starts: Record
    draws: Record | None
    solution: Record
    record: Record
    _optional: tuple[str, ...] = ("entropy", "choices_alone", "shares", "calibration")
    _lists = ("implied", "answers")

    def _analyse(
        self,
        command: str,
        data: Any,
        threads: int | None,
        progress: Progress,
        executor: Executor | None = None,
        products: Any = None,
        **options: Any,
    ) -> tuple[dict[str, Any], Table | None]:
        options["results"] = [self.to_json()]
        tables = [self._data(data, threads)]
        products = None if products is None else self._data(products, threads)
        return run(command, options, tables, threads=threads, progress=progress, executor=executor, products=products)

    def covariance(self, robust: bool = True) -> pandas.DataFrame:
        """The covariance of `solution.values`. Correlated coefficients appear as their Cholesky factor."""
        matrix = self.solution.robust_covariance if robust else self.solution.covariance
        return pandas_module().DataFrame(matrix or None, self.solution.names, self.solution.names, float)

    def predict(
        self,
        data: Any = None,
        *,
        keep: str | None = None,
        set: str | Iterable[str] | Mapping[str, str | float] = (),
        withdraw: str | Iterable[str] = (),
        replace: Mapping[str, Any] | None = None,
        surplus: str | None = None,
        conditional: bool = False,
        draws: int | None = None,
        shares_only: bool = False,
        ids: str | Iterable[str] = (),
        logsums: bool = False,
        draw_choices: bool = False,
        seed: int | None = None,
        products: Any = None,
        first_choice: bool = False,
        by: str | None = None,
        sweep: str | Mapping[str, Iterable[str | float]] | None = None,
        of: str | None = None,
        out: Path | None = None,
        threads: int | None = None,
        progress: Progress = True,
    ) -> Prediction:
        """Forecast market shares, and each task's probabilities and logsum.

        Args:
            set: Changes to columns, variables or parameters, each "NAME = EXPRESSION [where CONDITION]"; or a dict.
            withdraw: Alternatives to make unavailable.
            replace: Frames or paths in the scenario, by the name of a joined table, or "data" for the main one.
            surplus: The coefficient of the price in whose units to give consumer surplus.
            conditional: Predict each task given the person's earlier choices.
            draws: The draws for each person in a mixed model.
            shares_only: Leave out the intervals and the measures of fit, which is faster.
            ids: Columns of the data for `probabilities` to start with, such as an origin and a destination.
            logsums: Fail if the model has no logsums. Otherwise `probabilities` has them if they exist.
            draw_choices: Add a choice for each task to `probabilities`, drawn from `seed`, which is 1 by default.
            products: A path, a table or a list of dicts, with a row for each product and a column for each attribute.
                The shares are then theirs, and `conditional` takes all of a person's choices.
            first_choice: Let each person take the product that they like best.
            by: A column or expression that divides the people into groups.
            sweep: An attribute to vary in the product `of`, or else the first: "price", "price=1..3" or
                {"price": [1, 2, 4]}.
        """
        if isinstance(sweep, Mapping):
            if len(sweep) != 1:
                raise InputError("argument `sweep`: name one attribute")
            sweep = "".join(f"{name}={','.join(map(str, values))}" for name, values in sweep.items())
        if isinstance(set, Mapping):
            set = [f"{name} = {value}" for name, value in set.items()]
        options: dict[str, Any] = {"keep": keep, "set": listed(set), "withdraw": listed(withdraw), "out": out}
        options.update(surplus=surplus, conditional=conditional, draws=draws, shares_only=shares_only)
        options.update(ids=listed(ids), logsums=logsums, draw_choices=draw_choices, seed=seed)
        if replace:
            if products is not None:
                raise InputError("`replace` cannot be used with `products`")
            products = Tables(None, **replace)
        options.update(products=products, first_choice=first_choice, by=by, sweep=sweep, of=of)
        return Prediction(*self._analyse("predict", data, threads, progress, **options))

    def calibrate(
        self,
        shares: Any,
        data: Any = None,
        *,
        by: str | None = None,
        keep: str | None = None,
        out: Path | None = None,
        threads: int | None = None,
        progress: Progress = True,
    ) -> Fit:
        """A fit whose constants give target shares. Its data are those that it is calibrated on.

        Args:
            shares: Fractions or percentages: {"car": 0.6, "bus": 0.4}, a series, or "car=60%,bus=40%". With `by`,
                such a dict for each segment, or a path or frame with a row for each.
            by: A column or expression that divides the tasks into segments.
        """
        is_text = isinstance(shares, str) and "=" in shares and not os.path.isfile(shares)
        is_table = not is_text and not _is_labelled(shares)
        options: dict[str, Any] = {"results": [self.to_json()], "by": by, "keep": keep, "out": out}
        options["shares"] = None if is_table else _with_text_keys(shares)
        table = self._data(shares, threads) if is_table and shares is not None else None
        source = self._frame if data is None else as_source(data)
        tables = [self._data(data, threads)]
        return Fit(*run("calibrate", options, tables, threads=threads, progress=progress, products=table), source)

    def validate(
        self,
        data: Any = None,
        *,
        keep: str | None = None,
        folds: int | None = None,
        holdout: float | None = None,
        seed: int = 1,
        out: Path | None = None,
        threads: int | None = None,
        progress: Progress = True,
    ) -> Validation:
        """Measure how well the model predicts people whom it did not see.

        If `keep` or `data` select other people, the estimates are applied as they are. On the fit's own
        people the model is fitted again without each of `folds` folds, or without a share `holdout`.
        """
        options: dict[str, Any] = {"keep": keep, "folds": folds, "holdout": holdout, "seed": seed, "out": out}
        return Validation(*self._analyse("validate", data, threads, progress, **options))

    def wtp(
        self,
        a: str,
        b: str,
        *,
        scale: float = 1.0,
        data: Any = None,
        keep: str | None = None,
        seed: int = 1,
        out: Path | None = None,
        threads: int | None = None,
    ) -> Wtp:
        """Willingness to pay for the attribute of `a`, in the money of the price's coefficient `b`.

        `willingness_to_pay` is what a person pays for `scale` units more, and is below 0 for what people avoid.
        `estimate` is `scale` × `a` / `b`. Both are medians over people if either coefficient is random. Under regret,
        and where utility is not linear in an attribute, the willingness to pay comes from `substitution`.
        """
        return Wtp(*self._analyse("wtp", data, threads, True, a=a, b=b, scale=scale, keep=keep, seed=seed, out=out))

    def partworths(
        self,
        data: Any = None,
        *,
        against: str | None = None,
        keep: str | None = None,
        seed: int = 1,
        out: Path | None = None,
        threads: int | None = None,
    ) -> Partworths:
        """Each level's part-worth and willingness to pay, and each attribute's importance and joint test.

        `against` gives rates in another amount than the price, such as the most risk that people accept.
        """
        options: dict[str, Any] = {"against": against, "keep": keep, "seed": seed, "out": out}
        return Partworths(*self._analyse("partworths", data, threads, True, **options))

    def profiles(
        self,
        columns: str | Iterable[str] = (),
        *,
        data: Any = None,
        keep: str | None = None,
        out: Path | None = None,
        threads: int | None = None,
    ) -> Profiles:
        """Describe the people in each latent class, by default by every column that describes people."""
        return Profiles(*self._analyse("profiles", data, threads, True, columns=listed(columns), keep=keep, out=out))

    def derive(self, expressions: str | Iterable[str], *, seed: int = 1, out: Path | None = None) -> Derived:
        """Evaluate functions of the parameters, with their errors and intervals."""
        return Derived(self._ask("derive", expressions=listed(expressions), seed=seed, out=out))

    def elasticities(
        self,
        columns: str | Iterable[str] = (),
        *,
        of: str | Iterable[str] = (),
        data: Any = None,
        keep: str | None = None,
        draws: int | None = None,
        out: Path | None = None,
        threads: int | None = None,
        progress: Progress = True,
    ) -> Elasticities:
        """Elasticities of the market shares, by default to every column in which the model has a slope.

        In long data, `of` names the alternatives whose rows change.
        """
        options: dict[str, Any] = {"columns": listed(columns), "of": listed(of), "keep": keep, "draws": draws}
        return Elasticities(*self._analyse("elasticities", data, threads, progress, out=out, **options))

    def individuals(
        self,
        data: Any = None,
        *,
        keep: str | None = None,
        worst: int = 10,
        out: Path | None = None,
        threads: int | None = None,
    ) -> Individuals:
        """Each person's conditional coefficients, class probabilities and fit; the text shows the `worst`."""
        return Individuals(*self._analyse("individuals", data, threads, True, keep=keep, worst=worst, out=out))

    def profundity(
        self,
        data: Any = None,
        *,
        keep: str | None = None,
        out: Path | None = None,
        threads: int | None = None,
    ) -> Profundity:
        """The profundity of regret in each attribute: from 0, as under utility, to 1."""
        return Profundity(*self._analyse("profundity", data, threads, True, keep=keep, out=out))

    def test(
        self,
        other: Fit,
        *,
        nested: bool = False,
        names: tuple[str, str] = ("first", "second"),
        data: Any = None,
        out: Path | None = None,
        threads: int | None = None,
    ) -> PairTest:
        """Test this fit against another on the same choices.

        Nested models get the likelihood-ratio test, and others those of Ben-Akiva and Swait and of Vuong.
        `nested` takes the smaller model for a special case of the larger.
        """
        options = {"results": [self.to_json(), other.to_json()], "nested": nested, "names": names, "out": out}
        own = self._data(data, threads)
        tables = [own, other._data(None, threads) if data is None else own]
        return PairTest(*run("test", options, tables, threads=threads, progress=True))

    def bootstrap(
        self,
        replicates: int = 200,
        *,
        derive: str | Iterable[str] = (),
        seed: int = 1,
        executor: Executor | None = None,
        data: Any = None,
        out: Path | None = None,
        threads: int | None = None,
        progress: Progress = True,
    ) -> Bootstrap:
        """Errors and intervals from fits to resamples of the people, also for the functions in `derive`.

        `executor` fits the resamples elsewhere, with the same result.
        """
        options: dict[str, Any] = {"replicates": replicates, "derive": listed(derive), "seed": seed}
        return Bootstrap(*self._analyse("bootstrap", data, threads, progress, executor, out=out, **options))

    def export(
        self,
        to: Literal["biogeme", "apollo"],
        *,
        data: Path | None = None,
        draws: int | None = None,
        out: Path | None = None,
    ) -> str:
        """A script for another program, started at the estimates. It reads `data`, or the fit's data file."""
        return str(self._ask("export", file=data, to=to, draws=draws, out=out)["text"])


class ComparedFit(Fit):
    """A fit within a comparison."""

    name: str
    bic_difference: float | None
    bic_difference_error: float | None
    within_error: bool
    relative_time: float
    criteria: Record | None
    _optional = (*Fit._optional, "criteria")


class Comparison(_Estimated, command="compare"):
    """Fits side by side."""

    tests: Records[Record]
    are_variants: bool | None
    swait_louviere: Record | None
    _optional = ("swait_louviere",)

    @cached_property
    def models(self) -> Records[ComparedFit]:
        """The fit of each model."""
        return Records(ComparedFit(*self._inner_fit(fields)) for fields in self.to_dict()["models"])

    @property
    def best(self) -> ComparedFit | None:
        """The converged model with the lowest BIC; None among fits of different choices."""
        return next((fit for fit in self.models if fit.bic_difference == 0), None)


class SearchResult(_Estimated, command="search"):
    """The result of `search`. Each member of the front has its model file as `model_text`."""

    models_estimated: int
    models_failed: int
    seconds: float
    ending: str
    recommended: Record
    reason: str
    models_dropped: Record
    models_resumed: int
    method: str
    seed: int
    objectives: list[str]
    persons: Record
    front: Records[Record]
    rules: Records[Record]
    rule_comparison: Record | None
    refit: Record | None
    effects: Records[Record]
    shapes: Records[Record]
    benchmarks: Records[Record]
    first_front: list[int]
    near_best: int
    decisions: Records[Record]
    notes: list[str]
    history: Records[Record]

    @cached_property
    def fit(self) -> Fit:
        """The fit of the recommended model, on everyone but the test people."""
        return Fit(*self._inner_fit(self.to_dict()["fit"]))
