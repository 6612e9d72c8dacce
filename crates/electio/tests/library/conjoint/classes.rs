//! The order, the sizes and the number of latent classes.

use electio::analysis::derive;
use electio::fit::FindingKind;
use electio::{Contender, FitOptions, compare_classes};
use serde_json::json;

use super::{Study, assert_all_within, both, classes, model, simulated};
use crate::analysis::assert_close;
use crate::design::assert_refused;

#[test]
fn classes_that_the_file_does_not_tell_apart_come_by_size() {
    let membership = json!({ "membership": "g + g_young * young" });
    let truth = json!({
        "attributes": { "wifi": { "start": [0.2, 2.5, -2] }, "price": { "start": [-1.5, -0.3, -0.4] } },
        "coefficients": { "g": { "start": [1, 0.3] }, "g_young": { "start": [0.5, 0.6] } },
        "classes": [{}, membership, membership],
        "simulate": { "persons": 500 },
    });
    // Their start values keep these in their places.
    let placed = Study::new(truth.clone());
    let sizes = |study: &Study| study.fit.classes.iter().map(|own| own.share).collect::<Vec<_>>();
    let old = sizes(&placed);
    assert!(old[1] > old[2] && old[2] > old[0], "{old:?}");

    let open = json!({ "start": null });
    let alike = both(
        truth,
        json!({ "attributes": { "wifi": open, "price": open }, "coefficients": { "g": open, "g_young": open } }),
    );
    for seed in 1..4 {
        let sorted =
            Study::on(placed.table.clone(), both(alike.clone(), json!({ "draws": { "seed": seed } })));
        assert_all_within(&sizes(&sorted), &[old[1], old[2], old[0]], 1e-4);
        for (new, old) in [
            ("class1.price", "class2.price"),
            ("class3.wifi.yes", "class1.wifi.yes"),
            ("class2.g_young", "class3.g_young - class2.g_young"),
        ] {
            let (found, expected) = (
                sorted.fit.parameter(new).unwrap(),
                derive(&placed.fit, &[old.to_owned()], 1).unwrap().values[0].value,
            );
            let found = [Some(found.estimate), found.std_error, found.robust_std_error].map(Option::unwrap);
            assert_all_within(
                &found,
                &[Some(expected.estimate), expected.std_error, expected.robust_std_error].map(Option::unwrap),
                1e-3,
            );
        }
    }
}

#[test]
fn a_size_has_the_error_of_its_formula() {
    let study = Study::new(both(
        classes(),
        json!({ "coefficients": { "g": null, "g_young": null }, "classes": [{}, {}] }),
    ));
    let expected =
        derive(&study.fit, &["1 / (1 + exp(class2.constant))".to_owned()], 1).unwrap().values[0].value;
    assert_close(study.fit.classes[0].robust_std_error.unwrap(), expected.robust_std_error.unwrap(), 1e-6);
}

#[test]
fn the_true_number_of_classes_has_the_lowest_bic() {
    let contender =
        Contender { name: String::new(), spec: model(classes()).unwrap(), table: simulated(classes()) };
    let comparison =
        compare_classes(&contender, &[3, 1, 2], &[], options!(FitOptions { starts: Some(12) })).unwrap();
    let best = comparison.best().unwrap();
    assert_eq!((&*best.name, best.fit.estimated_parameters), ("2 classes", 12));
    assert_close(best.fit.log_likelihood, Study::new(classes()).fit.log_likelihood, 1e-8);
    let (criteria, deviance) = (best.criteria.unwrap(), -2.0 * best.fit.log_likelihood);
    assert_close(criteria.bic_on_people, deviance + 12.0 * 400f64.ln(), 1e-12);
    assert_close(criteria.caic, criteria.bic_on_people + 12.0, 1e-12);
    assert_eq!(criteria.smallest_class, best.fit.classes[1].share);
    assert_eq!(
        Vec::from_iter(comparison.table().rows.iter().map(|row| row[0].text())),
        ["1 class", "2 classes", "3 classes"]
    );
    assert_refused(compare_classes(&contender, &[0, 1], &[], Default::default()), &["one class or more"]);
}

#[test]
fn a_maximum_that_few_starts_reach_is_not_called_confirmed() {
    let (spec, table) = (model(classes()).unwrap(), simulated(classes()));
    let is_unconfirmed = |starts| {
        let fit = electio::estimate(&spec, &table, options!(FitOptions { starts })).unwrap();
        fit.findings.iter().any(|finding| finding.kind == FindingKind::Unconfirmed)
    };
    assert_eq!([Some(2), None].map(is_unconfirmed), [true, false]);
}
