"""Rankings, outcomes and draws for each task, from frames."""

import pytest

import electio

ITEM = {"family": "ordered-probit", "levels": [1, 2, 3], "thresholds": ["-t", "t"], "per": "person"}
HYBRID = {
    "data": {"choice": ["first", "second"], "person": "id"},
    "alternatives": {"a": {}, "b": {}, "c": {}},
    "utility": {"all": "b_x * x_{alt}", "a": "b_liking * liking"},
    "outcomes": {name: ITEM | {"mean": f"l_{name} * liking"} for name in ("i", "j")},
    "coefficients": {
        "liking": {"distribution": "normal", "fixed": {"mean": 0, "sd": 1}},
        "b_x": {"distribution": "normal", "per": "task", "start": {"mean": -1, "sd": 0.7}},
        **{name: {"start": value} for name, value in {"b_liking": 0.8, "l_i": 1, "l_j": -1, "t": 0.6}.items()},
    },
    "simulate": {"persons": 300, "tasks": 4, "columns": {"x_{alt}": "normal(0, 1)"}},
}


def test_a_hybrid_model_of_rankings_is_fitted_and_applied():
    simulated = electio.simulate(HYBRID)
    frame = simulated.data
    frame.loc[frame["id"] % 5 == 0, "j"] = None
    fit = electio.estimate(HYBRID, frame)
    for own in (own for own in fit.parameters if not own.fixed):
        assert own.estimate == pytest.approx(simulated.parameters[own.name], abs=3.5 * own.std_error)
    assert fit.log_likelihood < fit.choices_alone.log_likelihood
    assert len(fit.answers) == 6
    assert list(fit.individuals().people[0].means) == ["liking"]

    forecast = fit.predict(frame.drop(columns=["first", "second", "i", "j"]))
    assert sum(own.predicted.estimate for own in forecast.outcomes) == pytest.approx(2)
    assert list(forecast.probabilities)[2:6] == ["p_a", "p_b", "p_c", "p_i.1"]
