//! The meaning and the spelling of expressions.

use electio::internals::Scope;
use electio::spec::{DataSpec, Expr};

use crate::design::{assert_refused, table};

#[test]
fn operators_bind_as_in_arithmetic() {
    let cases = [
        ("1 + 2 * 3 - 4 - 1", 2.0),
        ("8 / 4 / 2", 1.0),
        ("-2 ^ 2", -4.0),
        ("2 ^ 3 ^ 2", 512.0),
        ("2 ^ -1 * 4", 2.0),
        ("1 or 1 AND 0", 1.0),
        ("not 1 + 1 == 3", 1.0),
        ("x not in [1, -3] and x in [3]", 1.0),
        ("max(1, x, 2) + min(.5, 1e-1) * 10", 4.0),
        ("boxcox(0, -1) + boxcox(1, 0) + sqrt(abs(-4))", 2.0),
    ];
    for (text, expected) in cases {
        let value = Expr::parse(text).unwrap().value(&|name| (name == "x").then_some(3.0));
        assert_eq!(value, Ok(expected), "{text}");
    }
}

#[test]
fn missing_values_stay_missing_unless_they_cannot_matter() {
    let (table, data) = (table("x,word\n,Bus"), DataSpec::default());
    let value =
        |text: &str| Scope::new(&table, &data).bind(&Expr::parse(text).unwrap(), "").unwrap().column()[0];
    let missing =
        ["x > 1", "x != 1", "not x", "0 * x", "x ^ 0", "max(x, 1)", "x in [1]", "x == 'a'", "word > 1"];
    for text in missing.into_iter().chain(["true and x", "false or x"]) {
        assert!(value(text).is_nan(), "{text}");
    }
    for text in
        ["x or true", "not (x and false)", "missing(x)", "not missing(word)", "WORD in ['car', 'bus']"]
    {
        assert_eq!(value(text), 1.0, "{text}");
    }
}

#[test]
fn syntax_errors_give_a_remedy() {
    let cases = [
        ("a = 1", "write `==`"),
        ("a && b", "write `and`"),
        ("a ** 2", "write `^`"),
        ("ln(a)", "did you mean `log`"),
        ("b time", "needs `*`"),
        ("2x", "backticks"),
        ("1 < a < 3", "cannot be chained"),
        ("(a + b", "`)`"),
        ("a +", "the expression ends"),
        ("a == 'bus", "never closed"),
        ("log(a, 10)", "takes one value"),
    ];
    for (text, remedy) in cases {
        assert_refused(Expr::parse(text), &[remedy]);
    }
}

#[test]
fn depth_is_limited_but_long_sums_are_not() {
    for text in ["(".repeat(50_000), "-".repeat(50_000), "x * ".repeat(20_000), "x ^ ".repeat(20_000)] {
        assert_refused(Expr::parse(&format!("{text}x")), &["levels of nesting"]);
    }
    assert_eq!(Expr::parse(&["1"; 20_000].join(" + ")).unwrap().value(&|_| None), Ok(20_000.0));
}
