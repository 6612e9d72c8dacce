"""The results of the methods of `Fit`. Their attributes are the keys of the commands' `--json`."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ._frames import to_pandas
from ._records import Record, Records
from ._results import Stored

if TYPE_CHECKING:
    import pandas


class Analysis(Stored):
    """The result of a method of `Fit`."""

    notes: list[str]

    @property
    def figures(self) -> dict[str, str]:
        """The text of each SVG file that `save` writes, by its name. A notebook shows them with the result."""
        return dict(self._view.get("figures", ()))

    def _repr_html_(self) -> str:
        return super()._repr_html_() + "".join(self.figures.values())


class _Scored(Analysis):
    """How well choices are predicted. A forecast without choices has only `persons` and `tasks` of these."""

    persons: int
    tasks: int
    log_likelihood: float
    simulation_error: float
    log_likelihood_per_task: float
    mae: float | None
    mae_std_error: float | None
    mae_from_noise: float | None
    hit_rate: float | None
    answers: Records[Record]
    _lists: tuple[str, ...] = ("answers",)


class Prediction(_Scored, command="predict"):
    """The result of `Fit.predict`."""

    shares: Record
    alternatives: Records[Record]
    outcomes: Records[Record]
    scenario: Record | None
    surplus: Record | None
    conditional: bool
    draws: int | None
    market: Record | None
    _optional = ("market",)
    _lists = ("answers", "outcomes")

    @property
    def probabilities(self) -> pandas.DataFrame | None:
        """Each task's probabilities, logsum and drawn choice; None for products, and for a loaded result."""
        return None if self._table is None else to_pandas(self._table)


class Validation(_Scored, command="validate"):
    """The result of `Fit.validate`."""

    method: str
    folds: Records[Record]
    estimation_log_likelihood_per_task: float | None


class Wtp(Analysis, command="wtp"):
    """The result of `Fit.wtp`."""

    willingness_to_pay: float | None
    willingness_to_pay_interval: list[float] | None
    sentence: str | None
    expression: str
    statistic: str
    estimate: float
    std_error: float | None
    robust_std_error: float | None
    lower: float | None
    upper: float | None
    krinsky_robb: list[float] | None
    mean: Record | None
    quantiles: Records[Record]
    share_negative: float | None
    classes: Records[Record]
    substitution: Records[Record]


class Partworths(Analysis, command="partworths"):
    """The result of `Fit.partworths`. `tables` has those of the `levels` and of the `attributes`."""

    attributes: Records[Record]
    classes: Records[Record]
    against: str | None
    is_against_price: bool


class Profiles(Analysis, command="profiles"):
    """The result of `Fit.profiles`."""

    sizes: Record
    rows: Records[Record]


class Derived(Analysis, command="derive"):
    """The result of `Fit.derive`."""

    values: Records[Record]


class Elasticities(Analysis, command="elasticities"):
    """The result of `Fit.elasticities`."""

    effects: Records[Record]


class Individuals(Analysis, command="individuals"):
    """The result of `Fit.individuals`."""

    log_likelihood: float
    simulation_error: float
    worst: Records[Record]
    people: Records[Record]


class PairTest(Analysis, command="test"):
    """The result of `Fit.test`."""

    first: str
    second: str
    likelihood_ratio: Record | None
    ben_akiva_swait: Record | None
    vuong: Record | None


class Profundity(Analysis, command="profundity"):
    """The result of `Fit.profundity`."""

    attributes: Records[Record]


class Bootstrap(Analysis, command="bootstrap"):
    """The result of `Fit.bootstrap`."""

    replicates: int
    failed: int
    seed: int
    parameters: Records[Record]
