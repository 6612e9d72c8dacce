"""The `electio` command."""

import signal
import sys

from ._native import run_command


def main() -> None:
    """Run the command line, and exit with its status."""
    # Python's own handler would only note a Ctrl-C until the command has finished.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    sys.exit(run_command(sys.argv))


if __name__ == "__main__":
    main()
