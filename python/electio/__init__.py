"""Discrete choice modelling: logit and regret models, and a search for their specification.

>>> fit = electio.estimate("model.toml", data=frame)
>>> fit.parameters["b_time"].estimate
>>> fit.predict(set="cost_car = cost_car * 1.2").table

A model is the path of a model file, its text, or a dict of its shape. `data` is a pandas, Polars or Arrow
table, or the path of a file; it replaces the file that the model names. `Tables` holds several.
These keywords are common:

- `out`: a folder for the files that the command line's `--out` writes.
- `threads`: their number; by default one for each core. It does not change a result.
- `progress`: True to show it on standard error after a second, False not to, or a function of the message.
"""

from ._analyses import (
    Analysis,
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
from ._commands import check, compare, estimate, init, load, rank, search, simulate
from ._errors import ElectioError, EstimationError, FileError, InputError, SearchInterrupted, WorkerError
from ._fit import ComparedFit, Comparison, Fit, SearchResult
from ._frames import Tables
from ._native import VERSION
from ._records import Record, Records
from ._results import Audit, Draft, Report, Result, Simulated

__version__ = VERSION

__all__ = [
    "Analysis",
    "Audit",
    "Bootstrap",
    "ComparedFit",
    "Comparison",
    "Derived",
    "Draft",
    "Elasticities",
    "ElectioError",
    "EstimationError",
    "FileError",
    "Fit",
    "Individuals",
    "InputError",
    "PairTest",
    "Partworths",
    "Prediction",
    "Profiles",
    "Profundity",
    "Record",
    "Records",
    "Report",
    "Result",
    "SearchInterrupted",
    "SearchResult",
    "Simulated",
    "Tables",
    "Validation",
    "WorkerError",
    "Wtp",
    "check",
    "compare",
    "estimate",
    "init",
    "load",
    "rank",
    "search",
    "simulate",
]

# Tracebacks and pickles then name the public module, which stays when the private ones move.
for _name in __all__:
    globals()[_name].__module__ = __name__
