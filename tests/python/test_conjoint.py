"""A conjoint study through the package."""

import pickle

import pandas as pd
import pytest

import electio


@pytest.fixture(scope="module")
def survey(root):
    return electio.simulate(root / "examples" / "migraine-truth.toml").data


@pytest.fixture(scope="module")
def fit(root, survey):
    return electio.estimate(root / "examples" / "migraine.toml", survey)


def test_partworths_have_tables_and_figures_and_can_be_kept(fit, tmp_path):
    partworths = fit.partworths()
    full = partworths.attributes["relief"].levels[2]
    assert full.willingness_to_pay == pytest.approx(-full.estimate / fit.parameters["cost"].estimate)
    assert partworths.tables["attributes"].importance.sum() == pytest.approx(1)
    # The levels are too wide for A4, and take two panels.
    assert partworths.format_table("latex").count(r"\begin{tabular}") == 3
    assert list(partworths.figures) == ["partworths.svg", "importance.svg"]
    assert partworths._repr_html_().count("<svg") == 2
    partworths.save(tmp_path)
    assert (tmp_path / "importance.svg").read_text(encoding="utf-8") == partworths.figures["importance.svg"]
    assert electio.load(tmp_path).to_dict() == partworths.to_dict()


def test_a_saved_fit_needs_no_frame_for_its_partworths(fit, tmp_path):
    assert "Part-worths" in fit.report().html
    fit.save(tmp_path)
    assert electio.load(tmp_path).partworths().to_dict() == fit.partworths().to_dict()
    with pytest.raises(electio.InputError, match="pass the frame"):
        pickle.loads(pickle.dumps(fit)).partworths()


def test_products_are_a_path_a_frame_or_rows(fit, root):
    path = root / "examples" / "migraine-products.csv"
    frame = pd.read_csv(path)
    shares = [dict(fit.predict(products=one).shares) for one in (path, frame, frame.to_dict("records"))]
    assert shares[0] == shares[1] == shares[2]
    swept = fit.predict(products=path, sweep={"cost": [30, 45]}, of="Spray")
    assert dict(swept.market.sweep.points[0].shares) == pytest.approx(shares[0])
    assert fit.predict().market is None
    with pytest.raises(electio.InputError, match="`sweep` cannot be used without `products`"):
        fit.predict(sweep="cost")


def test_groups_and_classes(root, survey):
    groups = electio.compare(root / "examples" / "migraine.toml", survey, by="sex")
    assert groups.best is None
    assert groups.swait_louviere.preferences.degrees_of_freedom == 10
    assert "Willingness to pay, with robust errors" in groups.report().html
    assert groups.models["sex = male"].persons == survey[survey.sex == "male"].id.nunique()
    classes = electio.compare(root / "examples" / "migraine-classes.toml", survey, classes=[1, 2])
    assert classes.best.criteria.classes == 2
    assert list(classes.best.profiles().table.column) == ["size", "chronic", "sex", "sex"]
