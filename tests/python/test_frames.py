"""Every kind of table gives the fit of the file."""

import datetime

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import electio


def with_junk(frame):
    junk = [[1, "a", None, object(), datetime.date.today(), {"x": 1}][row % 6] for row in range(len(frame))]
    frame = frame.assign(junk=junk, day=pd.Timestamp("2020-01-01"), wave=1j, bins=pd.cut(frame.age, 3))
    frame["odd"] = pd.Series("\ud800", frame.index, object)
    frame[7] = 0
    return pd.concat([frame, frame[["age"]]], axis=1)


def with_mixed_cells(frame):
    cells = [str(cell) if row % 2 else cell for row, cell in enumerate(frame.cost_bus)]
    return frame.assign(cost_bus=pd.Series(cells, dtype=object))


def as_stream(frame):
    return pa.Table.from_pandas(frame).to_reader(max_chunksize=700)


FORMS = {
    "pandas": lambda frame: frame,
    "unused junk": with_junk,
    "numbers and text in one column": with_mixed_cells,
    "categoricals": lambda frame: frame.astype({"choice": "category", "time_car": "category"}),
    "nullable": lambda frame: frame.convert_dtypes(),
    "arrow-backed": lambda frame: frame.convert_dtypes(dtype_backend="pyarrow"),
    "sparse": lambda frame: frame.astype({"car_available": pd.SparseDtype(int, 1)}),
    "person as index": lambda frame: frame.set_index(["person", "region"]),
    "person as index and column": lambda frame: frame.set_index("person", drop=False),
    "repeated index": lambda frame: frame.set_axis([5] * len(frame)),
    "upper case": lambda frame: frame.rename(columns=str.upper),
    "missing when unavailable": lambda frame: frame.assign(time_car=frame.time_car.where(frame.car_available == 1)),
    "polars": pl.from_pandas,
    "polars categoricals": lambda frame: pl.from_pandas(frame).cast({"choice": pl.Categorical}),
    "polars junk": lambda frame: pl.from_pandas(frame).cast({"person": pl.Int128}).with_columns(a=None, b=[1]),
    "arrow": pa.Table.from_pandas,
    "arrow stream": as_stream,
    "dict": lambda frame: frame.to_dict("list"),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_frame_gives_the_fit_of_the_file(form, logit, frame, csv):
    expected, fit = electio.estimate(logit, csv), electio.estimate(logit, FORMS[form](frame))
    assert fit.parameters == expected.parameters
    assert fit.predict().shares == expected.predict().shares


def test_a_frame_is_left_as_it_was(logit, frame):
    indexed = frame.set_index("person")
    electio.estimate(logit, indexed)
    pd.testing.assert_frame_equal(indexed, frame.set_index("person"))


def test_only_the_model_s_columns_are_converted(logit, frame):
    class Untouchable:
        def __str__(self):
            raise AssertionError("converted")

    assert electio.estimate(logit, frame.assign(other=Untouchable())).converged


def test_binned_columns_are_categories(logit, frame):
    frame["band"] = pd.cut(frame.income, [0, 45, 200])
    logit["utility"]["car"] += " + b_band * dummies(band, '(0, 45]')"
    logit["coefficients"]["b_band"] = {}
    assert electio.estimate(logit, frame).parameters["b_band.(45, 200]"].estimate > 0


def test_long_ids_stay_distinct(logit, frame):
    assert electio.estimate(logit, frame.assign(person=frame.person + 2**60)).persons == 500


def test_a_frame_is_never_recorded_as_the_model_s_file(logit, space, frame, csv, tmp_path):
    logit["data"]["path"] = csv
    electio.estimate(logit, frame.head(400), out="fit")
    electio.compare([logit, logit], frame.head(400), out="comparison")
    electio.search(space, frame, models=3, out="search")
    assert electio.load("fit").record.data_path is None
    assert not [path for path in tmp_path.rglob("*.*") if csv.name in path.read_text(encoding="utf-8")]
    with pytest.raises(electio.InputError, match="pass the frame as `data`"):
        electio.load("fit").predict()


def test_a_fit_can_use_columns_that_the_model_does_not(fit, frame):
    assert fit.predict(keep="age > 40").tasks == (frame.age > 40).sum()


def test_a_changed_frame_is_not_taken_for_the_fitted_one(logit, frame):
    costs = frame.cost_car.to_numpy(dtype=float)
    fit = electio.estimate(
        logit, pa.Table.from_pandas(frame.drop(columns="cost_car")).append_column("cost_car", [costs])
    )
    costs *= 2
    with pytest.raises(electio.InputError, match="has changed since the fit"):
        fit.predict()


def test_a_missing_value_names_its_row_and_column(logit, frame):
    frame.loc[16, "cost_bus"] = np.nan
    with pytest.raises(electio.InputError, match=r"(?s)(?=.*row 17)(?=.*cost_bus)"):
        electio.estimate(logit, frame)


def test_a_misspelt_column_gets_a_suggestion_from_the_unconverted(logit, frame):
    logit["utility"]["car"] = "asc_car * incme"
    with pytest.raises(electio.InputError, match="did you mean `income`"):
        electio.estimate(logit, frame)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda frame: frame.to_numpy(), "of type ndarray"),
        (lambda frame: frame.choice, "of type Series"),
        (lambda frame: pl.from_pandas(frame).lazy(), "collect"),
        (lambda frame: frame.head(0), "no rows|no data|no tasks"),
        (lambda frame: frame[["age"]], "choice"),
        (lambda frame: pd.concat([frame, frame[["cost_bus"]]], axis=1), "both named `cost_bus`"),
        (lambda frame: frame.assign(cost_bus=pd.Timestamp("2020-01-01")), "convert the column"),
    ],
)
def test_unusable_data_are_refused(spoil, message, logit, frame):
    with pytest.raises(electio.InputError, match=message):
        electio.estimate(logit, spoil(frame))
