//! Analyses of models with coefficients inside functions, a scale or a network of nests, against formulas written out.

use electio::analysis::{
    ElasticityOptions, PredictOptions, Scenario, Wtp, derive, elasticities, individuals, predict, wtp,
};
use serde_json::{Value, json};

use super::rates::{MODES, assert_rates, ratio, time, with_utility};
use super::{Case, assert_close, case, mean, model, setting};

fn start(value: f64) -> Value {
    json!({ "start": value })
}

pub(super) fn draw() -> Value {
    json!({ "distribution": "normal", "fixed": { "mean": 0, "sd": 1 } })
}

/// The logit with a variable in place of the coefficient of the cost.
fn with_cost(definition: &str, mut coefficients: Value) -> Case {
    coefficients["b_cost"] = Value::Null;
    Case::new(json!({ "variables": { "b_cost": definition }, "coefficients": coefficients }))
}

fn pays(case: &Case, pair: [&str; 2]) -> f64 {
    let Wtp { willingness_to_pay, sentence, .. } = ratio(case, pair).unwrap();
    assert!(sentence.is_some());
    willingness_to_pay.unwrap()
}

fn surplus(case: &Case, price: &str, scenario: Scenario) -> electio::Result<f64> {
    let options = options!(PredictOptions { scenario, surplus: Some(price.into()) });
    Ok(predict(&case.fit, &case.table, &options)?.surplus.unwrap().level.estimate)
}

fn cost(case: &Case, row: usize, mode: &str) -> f64 {
    case.column(&format!("cost_{mode}"))[row]
}

#[test]
fn another_form_of_the_same_logit_has_the_same_figures_in_money() {
    let (plain, pair) = (case("rum"), ["b_time", "b_cost"]);
    let coefficients = json!({ "b_cost": null, "c": start(-1.0) });
    let named = Case::on(
        &plain.table,
        model(json!({ "variables": { "b_cost": "-exp(c)" }, "coefficients": coefficients })),
    );
    let utility = json!({ "all": "b_time * time_{alt} - exp(c) * cost_{alt}" });
    let unnamed = Case::on(&plain.table, model(json!({ "utility": utility, "coefficients": coefficients })));
    for (case, price) in [(&named, "b_cost"), (&named, "c"), (&unnamed, "exp(c)"), (&unnamed, "c")] {
        assert_close(pays(case, ["b_time", price]), pays(plain, pair), 1e-5);
        let ends = |case, pair| ratio(case, pair).unwrap().willingness_to_pay_interval.unwrap();
        assert_close(ends(case, ["b_time", price])[0], ends(plain, pair)[0], 1e-4);
    }
    let expected = surplus(plain, "b_cost", Scenario::default()).unwrap();
    assert_close(surplus(&named, "b_cost", Scenario::default()).unwrap(), expected, 1e-4);
    assert_close(surplus(&unnamed, "exp(c)", Scenario::default()).unwrap(), expected, 1e-4);
    assert!(surplus(&named, "c", Scenario::default()).unwrap_err().help().unwrap().contains("`b_cost`"));
    let derived = derive(&named.fit, &["b_cost".into()], 1).unwrap().values[0].value;
    assert_close(derived.std_error.unwrap(), plain.fit.parameter("b_cost").unwrap().std_error.unwrap(), 1e-4);
    assert!(
        predict(&named.fit, &named.table, &setting("b_cost = 0"))
            .unwrap_err()
            .message()
            .contains("not one parameter")
    );
}

#[test]
fn a_lognormal_made_by_hand_has_the_figures_of_a_lognormal() {
    let case = with_cost("-exp(m + s * z)", json!({ "m": start(-1.2), "s": start(0.6), "z": draw() }));
    let (median, s) = (-case.value("b_time") / case.value("m").exp(), case.value("s").abs());
    let found = ratio(&case, ["b_time", "b_cost"]).unwrap();
    assert_close(found.value.estimate, median, 1e-3);
    assert_close(found.quantiles[4].value.estimate, median * (1.644_854 * s).exp(), 1e-3);
    let expected = derive(&case.fit, &["-b_time * exp(s ^ 2 / 2 - m)".into()], 1).unwrap().values[0].value;
    assert_close(found.mean.unwrap().estimate, expected.estimate, 1e-3);
    assert_close(found.mean.unwrap().std_error.unwrap(), expected.std_error.unwrap(), 1e-2);

    let dearer =
        options!(Scenario { set: MODES.map(|mode| format!("cost_{mode} = cost_{mode} + 1")).to_vec() });
    let [before, after] = [Scenario::default(), dearer].map(|own| surplus(&case, "b_cost", own).unwrap());
    assert_close(after - before, -1.0, 1e-9);
    // Conditional means average to the mean, but for the sampling of people.
    let people = individuals(&case.fit, &case.table, &Default::default()).unwrap().people;
    let average = mean(people.iter().map(|person| person.means["b_cost"].as_f64().unwrap()));
    assert_close(average, -(case.value("m") + s * s / 2.0).exp(), 0.01);
}

#[test]
fn a_price_coefficient_that_reaches_zero_gives_no_mean() {
    let case = with_cost("m + s * z", json!({ "m": start(-0.5), "s": start(0.1), "z": draw() }));
    let found = ratio(&case, ["b_time", "b_cost"]).unwrap();
    assert!(found.mean.is_none() && found.notes[0].contains("not known to exist"), "{found}");
    assert!(surplus(&case, "b_cost", Scenario::default()).unwrap_err().message().contains("may be 0"));
    let inverse = ratio(&case, ["b_cost", "b_time"]).unwrap();
    assert_close(inverse.mean.unwrap().estimate, case.value("m") / case.value("b_time"), 1e-3);
}

#[test]
fn a_derived_coefficient_follows_covariates() {
    let shifted = json!({ "covariates": ["income"], "start": { "value": -0.5, "income": -0.2 } });
    let case = with_cost("-exp(c)", json!({ "c": shifted }));
    let of = |income: &f64| -case.value("b_time") / (case.value("c") + case.value("c.income") * income).exp();
    assert_close(-pays(&case, ["b_time", "b_cost"]), mean(case.column("income").iter().map(of)), 1e-10);
}

#[test]
fn rates_pass_through_curves() {
    let utility = "b_time * time_{alt} ^ p - b_cost * cost_{alt} * (income / mean(income)) ^ e";
    let starts = json!({ "b_time": start(-0.3), "b_cost": start(0.3), "p": start(0.6), "e": start(-0.5) });
    let case = with_utility(utility, starts);
    let (incomes, [b, c, p, e]) =
        (case.column("income"), ["b_time", "b_cost", "p", "e"].map(|name| case.value(name)));
    let typical = mean(incomes.iter().copied());
    let found = assert_rates(&case, |row, mode| {
        b * p * time(&case, row, mode).powf(p - 1.0) / (-c * (incomes[row] / typical).powf(e))
    });
    assert!(found.sentence.unwrap().contains("to avoid"));
    assert!(surplus(&case, "b_cost", Scenario::default()).is_err());

    // Twice the income must not double its mean, so it is the same as dearer or cheaper trips.
    let shares = |set: Vec<String>| {
        let scenario = options!(Scenario { set });
        case.predict(options!(PredictOptions { scenario })).alternatives[2].share.estimate
    };
    let costs = MODES.map(|mode| format!("cost_{mode} = cost_{mode} * {}", 2f64.powf(e)));
    assert_close(shares(vec!["income = 2 * income".into()]), shares(costs.to_vec()), 1e-10);
    let error = predict(&case.fit, &case.table, &setting("income = -1")).unwrap_err();
    assert!(error.message().contains("row") && error.message().contains("income = -1"), "{error}");
}

#[test]
fn a_curve_needs_no_coefficient_before_it() {
    let utility = "b_time * time_{alt} - 2 * log(1 + b_cost * cost_{alt})";
    let case = with_utility(utility, json!({ "b_cost": start(0.5) }));
    let [b, c] = ["b_time", "b_cost"].map(|name| case.value(name));
    let found = assert_rates(&case, |row, mode| b * (1.0 + c * cost(&case, row, mode)) / (-2.0 * c));
    assert!(found.sentence.unwrap().contains("to avoid"));
}

#[test]
fn the_sign_of_a_price_is_that_of_its_slope() {
    let utility = "b_time * time_{alt} + b_cost * cost_{alt} ^ p";
    let case = with_utility(utility, json!({ "b_cost": start(4.0), "p": start(-0.7) }));
    assert!(case.value("b_cost") > 0.0 && pays(&case, ["b_time", "b_cost"]) < 0.0);
}

#[test]
fn a_level_says_what_it_stands_for() {
    let case = Case::new(json!({
        "utility": {
            "all": "b_time * piecewise(time_{alt}, [20, 45]) + b_cost * cost_{alt}",
            "car": "asc_car + b_region * effects(region, 'north')",
        },
        "coefficients": { "b_region": start(0.3) },
    }));
    for (level, note) in [("b_time.2", "above 20 and below 45"), ("b_region.south", "mean of all levels")] {
        let found = wtp(&case.fit, None, [level, "b_cost"], &Default::default()).unwrap();
        assert_close(found.willingness_to_pay.unwrap(), -case.value(level) / case.value("b_cost"), 1e-12);
        assert!(found.notes.iter().any(|own| own.contains(note)), "{found}");
    }
    let effects = elasticities(&case.fit, &case.table, &Default::default()).unwrap().effects;
    assert!(effects.iter().all(|effect| effect.column != "region"));

    // Trips on a knot belong to neither piece.
    let utility = "b_time * piecewise(time_{alt}, [20, 45]) + b_cost * cost_{alt} / income";
    let case = with_utility(utility, json!({ "b_cost": start(-1.0) }));
    assert_close(
        -pays(&case, ["b_time.2", "b_cost"]),
        3.0 * case.value("b_time.2") / case.value("b_cost"),
        1e-6,
    );
}

#[test]
fn surplus_is_the_logsum_of_the_network_over_the_scale() {
    let fixed = |value: f64| json!({ "fixed": value });
    let case = Case::new(json!({
        "model": { "scale": "exp(g * (income - 3))" },
        "utility": { "all": "b_time * time_{alt} ^ p + b_cost * cost_{alt}" },
        "nests": { "public": ["train", "bus"], "fast": ["train", "car"], "road": ["public", "car"] },
        "coefficients": {
            "g": start(0.1), "p": start(0.8), "public.lambda": fixed(0.5), "fast.lambda": fixed(0.6),
            "road.lambda": fixed(0.8), "public.train": fixed(0.3), "fast.car": fixed(0.4),
        },
    }));
    let [b, c, p, g, asc] = ["b_time", "b_cost", "p", "g", "asc_car"].map(|name| case.value(name));
    let logsum = |row: usize, has_public: f64| {
        let scale = (g * (case.column("income")[row] - 3.0)).exp();
        let [train, bus, car] = MODES
            .map(|mode| (scale * (b * time(&case, row, mode).powf(p) + c * cost(&case, row, mode))).exp());
        let [train, bus, car] =
            [train * has_public, bus * has_public, car * (scale * asc).exp() * case.column("owns")[row]];
        let nest = |lambda: f64, members: [f64; 2]| {
            members.iter().map(|own| own.powf(1.0 / lambda)).sum::<f64>().powf(lambda)
        };
        let road = nest(0.8, [nest(0.5, [0.3 * train, bus]), 0.6 * car]);
        (road + nest(0.6, [0.7 * train, 0.4 * car])).ln() / scale / -c
    };
    let rows = 0..case.table.rows();
    let expected = mean(rows.clone().map(|row| logsum(row, 1.0)));
    assert_close(surplus(&case, "b_cost", Scenario::default()).unwrap(), expected, 1e-10);

    let scenario = options!(Scenario { withdraw: vec!["train".into(), "bus".into()] });
    let emptied = case.predict(options!(PredictOptions {
        scenario,
        surplus: Some("b_cost".into()),
        keep: Some("owns".into())
    }));
    let expected = mean(rows.filter(|&row| case.column("owns")[row] == 1.0).map(|row| logsum(row, 0.0)));
    assert_close(emptied.surplus.unwrap().level.estimate, expected, 1e-10);

    for column in ["income", "time_bus"] {
        let share = |factor: f64| {
            case.predict(setting(&format!("{column} = {column} * {factor}"))).alternatives[1].share.estimate
        };
        let found = elasticities(
            &case.fit,
            &case.table,
            &options!(ElasticityOptions { columns: vec![column.into()] }),
        );
        assert_close(
            found.unwrap().effects[1].elasticity.estimate,
            (share(1.001) - share(0.999)) / 0.002 / share(1.0),
            1e-4,
        );
    }
}

#[test]
fn surplus_is_refused_where_the_price_is_in_a_function_too() {
    let curve = json!({ "car": "asc_car + exp(g * cost_car / 10)" });
    for (patch, cause) in [
        (
            json!({ "model": { "scale": "exp(g * cost_car)" }, "coefficients": { "g": start(0.02) } }),
            "in the scale",
        ),
        (json!({ "utility": curve, "coefficients": { "g": start(1.0) } }), "in a term with"),
    ] {
        let error = surplus(&Case::new(patch), "b_cost", Scenario::default()).unwrap_err();
        assert!(error.message().contains(cause), "{error}");
    }
    let case = Case::new(
        json!({ "model": { "scale": "1 + g * (income - 3)" }, "coefficients": { "g": start(0.2) } }),
    );
    let error = surplus(&case, "b_cost", setting("income = -100").scenario).unwrap_err();
    assert!(error.message().contains("the scale is not above 0"), "{error}");
    let error = surplus(&case, "b_cost", setting("income = income + 1").scenario).unwrap_err();
    assert!(error.message().contains("the scenario changes the scale"), "{error}");
}

#[test]
fn a_power_has_no_slope_at_zero_and_no_value_below() {
    for utility in ["b_time * time_{alt} ^ p", "b_time * boxcox(time_{alt}, p)"] {
        let case = Case::new(json!({
            "utility": { "all": format!("{utility} + b_cost * cost_{{alt}}") },
            "coefficients": { "b_time": start(-0.3), "p": start(0.6) },
            "simulate": { "columns": { "time_{alt}": "levels(0, 10, 30, 60)" } },
        }));
        let found = elasticities(
            &case.fit,
            &case.table,
            &options!(ElasticityOptions { columns: vec!["time_bus".into()] }),
        )
        .unwrap();
        let share = |factor: f64| {
            case.predict(setting(&format!("time_bus = time_bus * {factor}"))).alternatives[1].share.estimate
        };
        assert_close(
            found.effects[1].elasticity.estimate,
            (share(1.001) - share(0.999)) / 0.002 / share(1.0),
            1e-4,
        );
        let error = predict(&case.fit, &case.table, &setting("time_bus = -1")).unwrap_err();
        assert!(error.message().contains("row"), "{error}");
    }
}
