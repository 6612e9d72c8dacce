"""Calibration, logsums, drawn choices and changed parameters through the package."""

import pickle

import numpy as np
import pandas as pd
import pytest

import electio

TARGETS = {"train": 0.1, "bus": 0.3, "car": 0.6}


def test_targets_are_a_dict_a_series_text_or_a_table(fit, tmp_path):
    row = pd.DataFrame([TARGETS])
    row.to_csv("targets.csv", index=False)
    for shares in (TARGETS, 100 * pd.Series(TARGETS), "train=10%,bus=30%,car=60%", row, tmp_path / "targets.csv"):
        assert dict(fit.calibrate(shares).predict().shares) == pytest.approx(TARGETS)
    with pytest.raises(electio.InputError, match="no target for `train`"):
        fit.calibrate({"car": 0.6, "bus": 0.4})


def test_segments_are_keys_or_rows(fit, frame):
    nested = {np.int64(0): {"train": 0.5, "bus": 0.5}, 1: TARGETS}
    table = pd.DataFrame.from_dict(nested, orient="index").rename_axis("car_available")
    for shares in (nested, table):
        calibrated = fit.calibrate(shares, by="car_available")
        assert dict(calibrated.predict(keep="car_available").shares) == pytest.approx(TARGETS)
        assert calibrated.tables["targets"].target.sum() == pytest.approx(2)
    observed = frame.groupby("region").choice.value_counts(normalize=True).unstack()
    assert fit.calibrate(observed, by="region").log_likelihood > fit.log_likelihood


def test_a_calibrated_fit_keeps_its_data_and_can_be_saved(fit, frame):
    people = frame.head(800).drop(columns="choice")
    calibrated = fit.calibrate(TARGETS, people)
    assert fit.calibration is None
    assert (calibrated.calibration.tasks, calibrated.bic) == (800, None)
    assert calibrated.predict().tasks == 800
    calibrated.save("base")
    for kept in (electio.load("base"), pickle.loads(pickle.dumps(calibrated))):
        assert dict(kept.predict(people).shares) == pytest.approx(TARGETS)
    fit.save("fit")
    with pytest.raises(electio.InputError, match="holds an estimated fit"):
        calibrated.save("fit")
    with pytest.raises(electio.InputError, match="is calibrated"):
        electio.rank({"estimated": fit, "calibrated": calibrated})


def test_logsums_and_drawn_choices_join_their_data(fit, frame):
    pairs = frame.drop(columns=["choice", "person"]).assign(pair=[f"p{row}" for row in range(len(frame))])
    table = fit.predict(pairs, ids="pair", logsums=True, draw_choices=True, seed=3).probabilities
    joined = pairs.merge(table, on="pair", validate="one_to_one")
    b_time, b_cost = (fit.parameters[name].estimate for name in ("b_time", "b_cost"))
    assert np.allclose(joined.logsum, b_time * joined.time_bus + b_cost * joined.cost_bus - np.log(joined.p_bus))
    assert set(joined.drawn[joined.car_available == 0]) == {"train", "bus"}
    assert list(fit.predict(pairs, draw_choices=True, seed=3, threads=1).probabilities.drawn) == list(table.drawn)


def test_a_scenario_changes_a_parameter(fit):
    faster = fit.predict(set={f"time_{mode}": f"0.8 * time_{mode}" for mode in TARGETS})
    assert dict(fit.predict(set={"b_time": "0.8 * b_time"}).shares) == pytest.approx(dict(faster.shares))
