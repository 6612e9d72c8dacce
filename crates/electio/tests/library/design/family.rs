//! Each feature of the model family gives the right structure and parameters.

use electio::internals::Design;
use electio::spec::RuleKind;
use electio_likelihood::{Formula, Loading, Nest, Rule, Setting};

use super::{TRIPS, build, column, names, spec, trips, trips_model};

const TIME_AND_COST: &str = "all = 'b * t_{alt} + c * c_{alt}'";

fn loadings(pairs: &[(usize, usize)]) -> Vec<Loading> {
    pairs.iter().map(|&(parameter, on)| Loading { parameter, on }).collect()
}

fn starts(design: &Design) -> Vec<Option<f64>> {
    design.description.parameters.iter().map(|parameter| parameter.start).collect()
}

#[test]
fn brackets_are_multiplied_out() {
    let design =
        trips("all = '-s * (c_{alt} - w * t_{alt}) / 2 + c_{alt} + t_{alt} * w * s'", "s = {}\nw = {}");
    assert_eq!(design.model.terms, [vec![0], vec![0, 1], vec![]]);
    assert_eq!(design.panel.differences[..3], [-0.5, -15.0, 1.0]);
}

#[test]
fn a_coefficient_hides_a_column_and_a_variable_may_redefine_one() {
    let design = trips("bus = 'income * t_bus'", "income = {}\n[variables]\nt_bus = 't_bus / 10'");
    assert_eq!(column(&design, 0)[..2], [-3.0, -3.0]);
}

#[test]
fn an_estimated_power_takes_three_columns_for_each_transform_of_an_alternative() {
    let design = trips("bus = '2 * b * boxcox(t_bus, p) + b * boxcox(c_bus - 1, p)'", "p = {}\nb = {}");
    assert_eq!(design.model.terms[..3], [vec![1], vec![1, 2], vec![1, 2, 2]]);
    assert_eq!(design.model.derived, [Formula::Offset(0)]);
    assert!(design.panel.differences.iter().all(|&value| value == 0.0));
    let [time, cost] = &design.panel.curves[..] else { panic!("two transforms") };
    assert_eq!([time.columns.clone(), cost.columns.clone()], [0..3, 3..6]);
    let [time, cost] = [time, cost].map(|curve| curve.data_in(&design.panel, 0..design.panel.tasks()));
    assert_eq!(time.data[0][..6], [30_f64.ln(), 0.0, 0.0, 0.0, 40_f64.ln(), 0.0]);
    assert_eq!(time.factor[..6], [2.0, 0.0, 0.0, 0.0, 2.0, 0.0]);
    assert_eq!(cost.data[0][0], 0.0);
}

#[test]
fn a_fixed_power_is_plain_data() {
    let fixed = trips("all = 'b * boxcox(t_{alt}, p)'", "b = {}\np = { fixed = 0 }");
    assert_eq!(fixed.panel, trips("all = 'b * log(t_{alt})'", "b = {}").panel);
    assert_eq!(fixed.description.parameters[1].fixed, Some(0.0));
}

#[test]
fn correlated_coefficients_load_on_dimensions_in_the_order_of_declaration() {
    let design = trips(
        &format!("{TIME_AND_COST}\ncar = 'asc'"),
        "b = { distribution = 'Normal', sign = 'negative', covariates = ['income', 'income > 15'] }
         asc = { distribution = 'uniform', fixed = 0, start = { spread = 2 } }
         c = { distribution = 'negative-lognormal', start = { log_mean = -1, cholesky = [-0.3, 0.4] } }
         [model]
         correlated = [['c', 'b']]",
    );
    let expected = "b.mean;b.income;b.income > 15;b.sd;asc.mean;asc.spread;c.log_mean;chol(c, b);c.log_sd";
    assert_eq!(names(&design).join(";"), expected);
    assert_eq!(starts(&design)[5..], [Some(2.0), Some(-1.0), Some(-0.3), Some(0.4)]);
    let coefficients = &design.model.classes[0].coefficients;
    assert_eq!(coefficients[0].shifts, loadings(&[(1, 0), (2, 1)]));
    assert_eq!(coefficients[2].spread, loadings(&[(7, 0), (8, 2)]));
    assert_eq!(design.panel.characteristics, [[10.0, 20.0, 30.0], [0.0, 1.0, 1.0]]);
    let bounds = |index: usize| {
        (design.description.parameters[index].lower, design.description.parameters[index].upper)
    };
    let far = f64::INFINITY;
    assert_eq!([0, 3, 6, 7].map(bounds), [(-far, 0.0), (0.0, far), (-far, far), (-far, far)]);
    assert_eq!(design.description.parameters[4].fixed, Some(0.0));
}

#[test]
fn regret_compares_what_differs_between_alternatives_that_have_it() {
    let utility = format!(
        "{TIME_AND_COST}\nbus = 'g * income + a * t_bus'\nrail = 'g * income + asc'\ncar = '-asc + t_car'"
    );
    let regret = |model: &str| {
        trips(&utility, &format!("b = {{}}\nc = {{}}\ng = {{}}\na = {{}}\nasc = {{}}\n{model}"))
    };
    assert_eq!(regret("[model]\nrule = 'rrm'").vocabulary.compared, ["b", "c"]);
    assert!(regret("").vocabulary.compared.is_empty());
    let hybrid = regret("[model]\nrule = 'g-rrm'\nlinear = ['b']\nsize_correction = true");
    let Rule::Regret(rule) = &hybrid.model.classes[0].rule else { panic!("a regret rule") };
    let cost = hybrid.model.terms.iter().position(|term| *term == [1]).unwrap();
    assert_eq!((&rule.attributes, rule.size_correction), (&vec![vec![cost]], Some(3.0)));
    assert_eq!((rule.mu, rule.gamma), (Setting::Constant(1.0), Setting::Coefficient(5)));
    assert_eq!((hybrid.description.parameters[5].lower, hybrid.description.parameters[5].upper), (0.0, 1.0));
}

#[test]
fn a_dummy_of_the_alternative_is_a_constant() {
    let utility = "all = \"b * t_{alt} + asc * ('{alt}' == 'CAR')\"";
    let design = trips(utility, "b = {}\nasc = {}\n[model]\nrule = 'rrm'");
    assert_eq!((design.constants, design.vocabulary.compared), (vec![1], vec!["b".to_owned()]));
}

#[test]
fn regret_with_nothing_to_compare_can_be_recognised() {
    let error = build(&trips_model("car = 'asc'", "asc = {}\n[model]\nrule = 'rrm'"), TRIPS).unwrap_err();
    assert!(error.is_nothing_compared());
}

#[test]
fn dummies_give_a_coefficient_to_each_level_but_the_base() {
    let utility = "bus = \"s * (d * t_bus * dummies(region, 'NORTH'))\"";
    let design = trips(utility, "d = { start = { south = 2, value = 1 } }\ns = {}");
    assert_eq!(names(&design), ["d.east", "d.South", "s"]);
    assert_eq!(starts(&design), [Some(1.0), Some(2.0), None]);
    assert_eq!(design.model.terms, [[0, 2], [1, 2]]);
    assert_eq!(column(&design, 1), [0.0, 0.0, 0.0, 0.0, 50.0, 0.0, 0.0]);
    assert_eq!(names(&trips("bus = 'dummies(income / 2, 15) * d'", "d = {}")), ["d.5", "d.10"]);
}

#[test]
fn classes_copy_what_is_not_shared() {
    let design = trips(
        TIME_AND_COST,
        "mu = { distribution = 'triangular' }
         b = { start = [-1, -2, -3] }
         c = { distribution = 'normal', shared = true }
         g = {}
         class3.constant = { start = 0.5 }
         [[classes]]
         [[classes]]
         name = 'regret'
         rule = 'mu-rrm'
         membership = 'g * income / 10'
         [[classes]]",
    );
    let expected =
        "class1.b regret.b class3.b c.mean c.sd regret.mu.mean regret.mu.spread class3.constant regret.g";
    assert_eq!(names(&design).join(" "), expected);
    assert_eq!(starts(&design)[..3], [Some(-1.0), Some(-2.0), Some(-3.0)]);
    assert_eq!(starts(&design)[7], Some(0.5));
    let coefficients = design.description.coefficients.iter().map(|own| own.name.as_str());
    assert_eq!(coefficients.take(3).collect::<Vec<_>>(), ["b", "c", "mu"]);
    let classes = &design.model.classes;
    assert_eq!([0, 1].map(|class| classes[class].coefficients[1].spread[0].on), [0, 1]);
    assert_eq!([0, 1, 2].map(|class| classes[class].dimensions()), [1, 2, 1]);
    assert_eq!(
        [1, 2].map(|class| classes[class].membership.clone()),
        [loadings(&[(8, 0)]), loadings(&[(7, 1)])]
    );
    assert_eq!(design.panel.characteristics, [[1.0, 2.0, 3.0], [1.0, 1.0, 1.0]]);
}

#[test]
fn only_nests_of_several_alternatives_have_a_lambda() {
    let nests =
        "b = {}\nc = {}\npublic.lambda = { start = 0.5 }\n[nests]\nown = ['car']\npublic = ['Bus', 'rail']";
    let design = trips(TIME_AND_COST, nests);
    assert_eq!((names(&design), starts(&design)[2]), (vec!["b", "c", "public.lambda"], Some(0.5)));
    let nests = design.model.nests.unwrap();
    let places: Vec<_> = nests.links.iter().flatten().map(|link| link.nest).collect();
    assert_eq!((places, nests.nests), (vec![Some(0), Some(0), None], vec![Nest { lambda: 2, parent: None }]));
}

#[test]
fn a_model_can_change_rule_and_lose_its_distributions() {
    let mixed = "b = { distribution = 'negative-lognormal', start = { log_mean = 0, log_sd = 2 } }
         c = { distribution = 'normal' }
         mu = { fixed = 2 }
         [model]
         rule = 'mu-rrm'
         correlated = [['b', 'c']]";
    let plain = spec(&trips_model(TIME_AND_COST, mixed)).with_rule(RuleKind::Rum).without_mixing();
    assert_eq!(plain, spec(&trips_model(TIME_AND_COST, "b = { sign = 'negative', start = -1 }\nc = {}")));
}
