//! Undefined models are refused with the cause, the line and a remedy.

use super::{TRIPS, assert_refused, build, trips_model};

#[test]
fn a_misspelt_name_is_underlined() {
    let error =
        build(&trips_model("bus = \"b_time * t_bus + b_time * incme\"", "b_time = {}"), TRIPS).unwrap_err();
    let expected = r#"`incme` is neither a declared coefficient nor a column of trips.csv
  --> model.toml:9:34
  9 | bus = "b_time * t_bus + b_time * incme"
    |                                  ^^^^^
  help: did you mean `income`?"#;
    assert_eq!(error.to_string(), expected);
}

#[test]
fn independent_problems_are_reported_together() {
    let model =
        trips_model("bus = 'b * t_car'\nrail = 'b * speed'", "b = { lower = 1, upper = 0 }\nspare = {}");
    let problems = build(&model, TRIPS).unwrap_err().into_problems();
    let causes = ["`speed`", "`spare`", "no range", "`t_car` has no value"];
    assert_eq!(problems.len(), causes.len());
    assert!(problems.iter().zip(causes).all(|(problem, cause)| problem.message().contains(cause)));
}

#[test]
fn undefined_utilities_are_refused() {
    let cases = [
        ("t_bus > b", "cannot be estimated inside `t_bus > b`"),
        ("exp(t_bus * (b in [1, 2]))", "cannot be estimated inside"),
        ("exp(b * dummies(region, 'north'))", "outside any function"),
        ("b * dummies(region, 'north') + exp(b)", "with and without"),
        ("b * piecewise(t_bus, [60, 30])", "ascending order"),
        ("b * piecewise(t_bus, 30)", "a list of knots"),
        ("b * piecewise(b * t_bus, [30])", "takes data"),
        ("b * piecewise(t_bus, [30]) * effects(region, 'north')", "piecewise() cannot multiply effects()"),
        ("b * piecewise(t_bus, [30]) + b * piecewise(c_bus, [1, 2])", "different numbers of pieces"),
        ("boxcox(t_bus - 25, b)", "row 4: the Box-Cox transform of -5"),
        ("b * t_bus / has_car", "row 3: 50 / 0, from column `has_car`"),
        ("b * region", "holds \"north\""),
        ("b * 'income'", "used as a number"),
        ("b + dummies(region, 'north')", "coefficient of its own"),
        ("b + b * dummies(region, 'north')", "with and without"),
        ("b * dummies(region, 'nrth')", "did you mean `north`"),
        ("b * dummies(region, north)", "write 'north'"),
    ];
    for (utility, cause) in cases {
        assert_refused(build(&trips_model(&format!("bus = \"{utility}\""), "b = {}"), TRIPS), &[cause]);
    }
    assert_refused(
        build(&trips_model("buss = 'b'", "b = {}"), TRIPS),
        &["model.toml:9:1", "did you mean `bus`"],
    );
}

#[test]
fn undefined_settings_are_refused() {
    let (normal, block) = ("distribution = 'normal'", "[model]\ncorrelated = [['b', 'c']]");
    let classes = "[[classes]]\n[[classes]]";
    let cases = [
        ("distribution = 'uniform'", block, "cannot be correlated"),
        ("", block, "not random"),
        ("distribution = 'normal', fixed = { sd = 0 }", block, "has no spread"),
        ("distribution = 'normal', start = { cholesky = [1, 2] }", block, "must have length 1"),
        ("distribution = 'normal', shared = true", &format!("{block}\n{classes}"), "same latent classes"),
        (normal, "[model]\ncorrelated = [['b', 'c'], ['b']]", "listed twice"),
        ("distribution = 'censored-normal'", "", "needs the sign"),
        ("distribution = 'lognormal', sign = 'negative'", "", "negative-lognormal"),
        ("distribution = 'lognormal', start = { mean = 1 }", "", "log_mean, log_sd"),
        ("sign = 'negative', start = 1", "", "outside [-inf, 0]"),
        ("start = [1, 2, 3]", classes, "lists 3 values"),
        ("covariates = ['t_bus']", "", "constant within a person"),
        ("covariates = ['c']", "", "only data can stand here"),
        ("", "mu = { distribution = 'normal' }\n[model]\nrule = 'mu-rrm'", "above 0 for everyone"),
        ("", "mu = { fixed = 0 }\n[model]\nrule = 'mu-rrm'", "p-rrm"),
        ("", "mu = { fixed = 2 }\n[model]\nrule = 'rrm'", "belongs to rule = \"mu-rrm\""),
        ("", "[model]\nlinear = ['cost']", "not a coefficient"),
        ("", "[nests]\na = ['bus', 'rail', 'bus']", "listed twice in one nest"),
        ("", "[nests]\na = ['bus', 'z']\nz = ['a', 'car']", "a is in z is in a"),
        ("", "[nests]\na = ['bus', 'a']", "a is in a"),
        ("", "[nests]\na = ['bus', 'rail']\ny = ['a', 'car']\nz = ['a', 'car']", "within one nest at most"),
        ("", "[nests]\nbus = ['bus', 'rail']\nz = ['bus', 'car']", "both an alternative and a nest"),
        ("", "[nests]\na = { members = ['bus', 'rail'], lambda = 'iv' }", "not a declared coefficient"),
        ("", "[nests]\na = { members = ['bus', 'rail'], lambda = 'b' }", "is both"),
        ("", "a.bus = {}\nz.bus = {}\n[nests]\na = ['bus', 'rail']\nz = ['bus', 'car']", "must sum to 1"),
        (
            "",
            "a.bus = { upper = 0.6 }\ny.bus = { upper = 0.6 }\n[nests]\na = ['bus', 'rail']\ny = ['bus', 'car']\nz = ['bus']",
            "a sum above 1",
        ),
        ("", "a.lambda = { start = 2 }\n[nests]\na = ['bus', 'rail']", "outside [0, 1]"),
        ("", "[variables]\nt_bus = 't_bus * exp(b)'", "another name"),
        ("", "[variables]\nx = 'y * b'\ny = 'x'", "in a circle"),
        ("", &format!("g = {{}}\n{classes}\nmembership = 'exp(g)'"), "outside any function"),
        ("", "[variables]\nb = 'income'", "both a coefficient and a variable"),
        ("covariates = ['x']", "[variables]\nx = 'y'\ny = 'x'", "x -> y -> x"),
        ("", &format!("{classes}\nmembership = 'b'"), "is both"),
        ("", &format!("g = {{}}\n{classes}\nmembership = 'g + income'"), "exactly one coefficient"),
    ];
    for (settings, rest, cause) in cases {
        let coefficients = format!("b = {{ {settings} }}\nc = {{ {normal} }}\n{rest}");
        let model = trips_model("all = 'b * t_{alt} + c * c_{alt}'", &coefficients);
        assert_refused(build(&model, TRIPS), &[cause, "model.toml:"]);
    }
}

#[test]
fn explosive_models_are_refused() {
    let product = format!("bus = '{}'", ["(b + t_bus)"; 40].join(" * "));
    assert_refused(build(&trips_model(&product, "b = {}"), TRIPS), &["too many terms"]);
    let doubling: String = (1..60).map(|n| format!("v{n} = 'v{0} + v{0}'\n", n - 1)).collect();
    let model = trips_model("bus = 'b * v59'", &format!("b = {{}}\n[variables]\nv0 = 'income'\n{doubling}"));
    assert_refused(build(&model, TRIPS), &["too many operations"]);
    let terms: Vec<_> = (0..65).map(|n| format!("b{n} * t_bus")).collect();
    let random: String = (0..65).map(|n| format!("b{n} = {{ distribution = 'normal' }}\n")).collect();
    let model = trips_model(&format!("bus = '{}'", terms.join(" + ")), &random);
    assert_refused(build(&model, TRIPS), &["too many random coefficients: the limit is 64"]);
}
