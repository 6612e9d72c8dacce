"""The exceptions. Their messages are those of the command line."""

from typing import Any


class ElectioError(Exception):
    """The base of every error that electio raises."""


class InputError(ElectioError, ValueError):
    """A mistake in a model, the data or an argument, or a model or data file that cannot be read."""


class FileError(ElectioError, OSError):
    """A result that cannot be saved or loaded, or the data file of a fit that is no longer there."""


class EstimationError(ElectioError):
    """Unidentified coefficients, perfect prediction, or no maximum found.

    If the fit got as far as estimates, `result` holds them for diagnosis.
    """

    result: Any = None


class WorkerError(ElectioError):
    """An executor that is broken, or that failed to run the same job several times."""


class SearchInterrupted(KeyboardInterrupt):
    """Ctrl-C during a search. `result` holds the front so far, which is also saved in `out`."""

    result: Any = None
