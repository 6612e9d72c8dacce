//! Networks of nests: their estimates, their limits, and those that are not identified.

use electio::fit::FindingKind;

use super::recovery::recover_in;
use super::*;

/// [`LAYOUT`] with two more alternatives.
fn nested(coefficients: &str, nests: &str) -> Spec {
    let layout = LAYOUT.replace("b = {}", "b = {}\nd = {}\ne = { available = 'stated' }");
    spec(&format!("{layout}[utility]\n{LINEAR}\n[coefficients]\n{coefficients}\n[nests]\n{nests}"))
}

fn with_starts(values: &[(&str, f64)], nests: &str) -> Spec {
    let starts: String =
        values.iter().map(|(name, value)| format!("\n'{name}' = {{ start = {value} }}")).collect();
    nested(&format!("{FIXED}{starts}"), nests)
}

const DEEP: &str = "top = ['middle', 'd']\ninner = ['c', 'e']\nmiddle = ['inner', 'b']";
const CROSSED: &str = "m = ['a', 'b']\nn = ['b', 'c', 'd']";

#[test]
fn nests_within_nests_are_recovered() {
    let spec = with_starts(&[("inner.lambda", 0.3), ("middle.lambda", 0.5), ("top.lambda", 0.75)], DEEP);
    recover_in(&spec, &simulate(&spec, 1500, 8));
}

#[test]
fn shares_are_recovered_and_the_last_is_what_the_others_leave() {
    let values = [("m.lambda", 0.4), ("n.lambda", 0.4), ("o.lambda", 0.3), ("m.a", 0.2), ("n.a", 0.5)];
    let spec = with_starts(&values, "m = ['a', 'b']\nn = ['a', 'c']\no = ['a', 'd']");
    let found = recover_in(&spec, &simulate(&spec, 2000, 8));
    let [last] = &found.implied[..] else { panic!("{found}") };
    assert_eq!(last.name, "o.a");
    assert_close(last.estimate + get(&found, "m.a").estimate + get(&found, "n.a").estimate, 1.0, 1e-12);
}

#[test]
fn cross_nesting_combines_with_mixing_and_regret() {
    let mixed = "p = { distribution = 'normal', start = { mean = -0.5, sd = 0.3 } }\nq = { start = 0.3 }";
    let nests = "m.lambda = { start = 0.4 }\nn.lambda = { start = 0.6 }\n'm.b' = { start = 0.4 }";
    let spec = nested(&format!("{mixed}\n{nests}\n[model]\nrule = 'rrm'"), CROSSED);
    recover_in(&spec, &simulate(&spec, 1000, 8));
}

#[test]
fn a_lambda_stops_at_its_parents_unless_it_has_an_upper_bound() {
    let nests = "inner = ['a', 'b']\nouter = ['inner', 'd']";
    let lifted = nested(
        &format!("{FIXED}\ninner.lambda = {{ upper = 1, start = 0.9 }}\nouter.lambda = {{ start = 0.4 }}"),
        nests,
    );
    let table = data(&lifted);
    let (free, bound) = (fit(&lifted, &table), fit(&nested(FIXED, nests), &table));
    assert!(get(&free, "inner.lambda").estimate > get(&free, "outer.lambda").estimate + 0.2);
    assert_eq!(free.findings[0].kind, FindingKind::HighLambda);
    assert!(
        get(&bound, "inner.lambda").at_bound && bound.findings[0].message.contains("nest above it"),
        "{bound}"
    );
    let flat = fit(&nested(FIXED, "outer = ['a', 'b', 'd']"), &table);
    assert_close(bound.log_likelihood, flat.log_likelihood, 1e-6);
    assert_close(
        get(&bound, "outer.lambda").std_error.unwrap(),
        get(&flat, "outer.lambda").std_error.unwrap(),
        1e-5,
    );
}

#[test]
fn a_share_at_either_end_is_the_nested_logit() {
    let truth = with_starts(&[("m.lambda", 0.3), ("n.lambda", 0.55)], "m = ['a', 'b']\nn = ['c', 'd']");
    let table = data(&truth);
    let plain = fit(&truth, &table).log_likelihood;
    for nests in [CROSSED, "n = ['b', 'c', 'd']\nm = ['a', 'b']"] {
        let gain = fit(&nested(FIXED, nests), &table).log_likelihood - plain;
        assert!((-0.01..3.0).contains(&gain), "{gain}");
    }
    assert_close(
        fit(&nested(&format!("{FIXED}\n'm.b' = {{ fixed = 1 }}"), CROSSED), &table).log_likelihood,
        plain,
        1e-6,
    );
}

#[test]
fn a_slack_bound_on_a_later_share_changes_nothing() {
    let values = [("m.lambda", 0.4), ("n.lambda", 0.4), ("o.lambda", 1.0), ("m.a", 0.5), ("n.a", 0.5)];
    let nests = "m = ['a', 'b']\nn = ['a', 'c']\no = ['a', 'd']";
    let table = data(&with_starts(&values, nests));
    let [free, bounded] = ["", "upper = 0.95"].map(|bound| {
        fit(&nested(&format!("{FIXED}\no.lambda = {{ fixed = 0.2 }}\n'n.a' = {{ {bound} }}"), nests), &table)
    });
    assert_close(bounded.log_likelihood, free.log_likelihood, 1e-3);
    assert!(bounded.implied[0].estimate >= 0.0, "{bounded}");
}

#[test]
fn a_structure_that_is_not_identified_is_named_before_the_fit() {
    let table = data(&nested(FIXED, ""));
    let cases = [
        (
            "all = ['a', 'b', 'c', 'd', 'e']",
            "`all.lambda` is not identified: every task lies within one nest",
        ),
        ("m = ['a', 'b']\nn = ['b', 'a']", "`m` and `n` are not identified"),
    ];
    for (nests, cause) in cases {
        let error = attempt(&nested(FIXED, nests), &table).unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
    }
    let mut apart = nested(FIXED, "m = ['c', 'e']");
    apart.data.keep = Some(electio::spec::Expr::parse("has_c != stated").unwrap());
    assert!(attempt(&apart, &table).unwrap_err().to_string().contains("no task offers two members of `m`"));
    // A fixed coefficient sets the scale, and the λ of everything is then its reciprocal.
    let scaled = fit(&nested("p = { fixed = -0.5 }\nq = {}", cases[0].0), &table);
    assert_close(scaled.log_likelihood, fit(&nested(FIXED, ""), &table).log_likelihood, 1e-6);
}
