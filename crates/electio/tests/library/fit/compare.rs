//! Several fits side by side.

use electio::spec::{Expr, RuleKind};
use electio::{Comparison, Contender};

use super::*;
use crate::design::assert_refused;

fn compare(models: &[(&str, &Spec)], table: &Table, rules: &[RuleKind]) -> Result<Comparison> {
    let contender = |&(name, spec): &(&str, &Spec)| Contender {
        name: name.into(),
        spec: spec.clone(),
        table: table.clone(),
    };
    electio::compare(&models.iter().map(contender).collect::<Vec<_>>(), rules, Default::default())
}

fn names(comparison: &Comparison) -> Vec<&str> {
    comparison.models.iter().map(|model| model.name.as_str()).collect()
}

#[test]
fn one_model_is_fitted_fixed_and_mixed_under_each_rule() {
    let table = data(&under("p-rrm", MIXED));
    let plain = model(&format!("{LINEAR}\nb = 'asc'"), &format!("{FIXED}\nasc = {{}}"));
    let comparison = compare(&[("plain", &plain)], &table, &[RuleKind::Rum, RuleKind::PRrm]).unwrap();
    assert_eq!(names(&comparison), ["rum", "p-rrm", "mixed rum", "mixed p-rrm"]);
    let best = &comparison.models[3];
    assert!(best.fit.parameter("q.sd").is_some() && best.fit.parameter("asc.sd").is_none());
    for model in &comparison.models {
        assert_close(model.bic_difference.unwrap(), model.fit.bic - best.fit.bic, 1e-9);
    }
    assert_same(&comparison.models[0].fit, &fit(&plain, &table));
}

#[test]
fn several_models_are_fitted_as_they_are_or_under_each_rule() {
    let (full, short) = (under("rrm", FIXED), model("all = 'p * x_{alt}'", "p = {}"));
    let (models, table) = ([("short", &short), ("full", &full)], data(&full));
    let comparison = compare(&models, &table, &[]).unwrap();
    assert_eq!(names(&comparison), ["short", "full"]);
    assert_eq!(
        (comparison.models[1].fit.rule.as_str(), comparison.models[1].bic_difference),
        ("rrm", Some(0.0))
    );
    let comparison = compare(&models, &table, &[RuleKind::Rum, RuleKind::Rrm]).unwrap();
    assert_eq!(names(&comparison), ["short rum", "short rrm", "full rum", "full rrm"]);
}

#[test]
fn fits_on_different_observations_are_not_ranked() {
    let all = model(LINEAR, FIXED);
    let table = data(&all);
    let keeping = |rows: &str| {
        let mut spec = all.clone();
        spec.data.keep = Some(Expr::parse(rows).unwrap());
        spec
    };
    let mut weighted = all.clone();
    weighted.data.weight = Some("w".into());
    let mut unrestricted = all.clone();
    unrestricted.data.alternatives[2].available = None;
    let halves = (keeping("id <= 150"), keeping("id > 150"));
    for (first, second) in
        [(&all, &halves.0), (&halves.0, &halves.1), (&all, &weighted), (&all, &unrestricted)]
    {
        assert_refused(
            compare(&[("one", first), ("two", second)], &table, &[]),
            &["one", "two", "different observations"],
        );
    }
}
