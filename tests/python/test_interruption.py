"""Long calls report progress, let other threads run, and stop on Ctrl-C."""

import multiprocessing
import signal
import subprocess
import threading
from concurrent.futures import ProcessPoolExecutor

import pytest

import electio


@pytest.fixture(autouse=True)
def heeds_ctrl_c():
    """A shell starts its background jobs with the signal ignored, and children inherit that."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


def press_ctrl_c(when):
    """A progress function that has another thread raise the signal, once."""
    pressed = threading.Event()

    def watch(message):
        if when(message) and not pressed.is_set():
            pressed.set()
            threading.Timer(0.1, signal.raise_signal, [signal.SIGINT]).start()

    return watch


def test_ctrl_c_stops_a_bootstrap(fit):
    with pytest.raises(KeyboardInterrupt):
        fit.bootstrap(100_000, progress=press_ctrl_c(lambda message: "of 100000 resamples" in message))
    assert fit.bootstrap(2).replicates == 2


def test_ctrl_c_leaves_a_search_with_its_front_so_far(space, frame):
    with pytest.raises(electio.SearchInterrupted) as caught:
        electio.search(space, frame, out="out", time=600, progress=press_ctrl_c(lambda text: "best" in text))
    result = caught.value.result
    assert result.ending == "interrupted"
    assert electio.load("out").front == result.front != []
    assert electio.search(space, frame, out="out", models=result.models_estimated + 1).models_resumed > 0


def interrupt(*command):
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        process.stderr.readline()
        process.send_signal(signal.SIGINT)
        try:
            return process.communicate(timeout=60)[0], process.returncode
        finally:
            process.kill()


def test_ctrl_c_stops_the_command(program, logit, csv):
    electio.estimate(logit, csv, out="fit")
    assert interrupt(program, "bootstrap", "fit", "--replicates", "100000") == ("", -signal.SIGINT)


def test_ctrl_c_concludes_the_command_s_search(program, root):
    printed, _ = interrupt(
        program,
        "search",
        root / "examples" / "commute-search.toml",
        "--out",
        "out",
        "--time",
        "600",
        "--json",
    )
    assert '"ending": "interrupted"' in printed


def test_a_forked_child_can_estimate_after_its_parent(fit, logit, frame):
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as pool:
        assert pool.submit(electio.estimate, logit, frame).result(timeout=60).parameters == fit.parameters
