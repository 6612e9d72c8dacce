//! A model keeps its meaning on other data.

use electio::Result;
use electio::internals::{Choices, Design, Sample, SampleOptions};

use super::{TRIPS, assert_refused, build, spec, table, trips_model};

fn predict(model: &str, estimation: &str, new: &str) -> Result<(Design, Design)> {
    let (spec, fitted) = (spec(model), build(model, estimation)?);
    let options = SampleOptions {
        choices: Choices::IfPresent,
        alternatives: Some(fitted.vocabulary.alternatives.clone()),
    };
    let sample = Sample::new(&spec.data, &table(new), &options)?;
    Ok((Design::for_prediction(&spec, &sample, &fitted.vocabulary)?, fitted))
}

#[test]
fn new_data_may_lack_choices_categories_and_an_alternative() {
    let utility = "all = 'b * t_{alt}'\nrail = \"d * dummies(region, 'north')\"";
    let model = trips_model(utility, "b = {}\nd = {}\n[model]\nrule = 'rrm'");
    let new = "id,t_bus,t_rail,has_car,region\n9,30,30,0,SOUTH";
    let (design, fitted) = predict(&model, TRIPS, new).unwrap();
    assert_eq!((design.model, design.description.parameters), (fitted.model, fitted.description.parameters));
    assert_eq!((design.panel.levels, design.panel.differences), (vec![0.0, 0.0, 30.0], vec![0.0, 1.0, 0.0]));
    assert_refused(predict(&model, TRIPS, &new.replace("SOUTH", "west")), &["row 1", "\"west\"", "not seen"]);
}

#[test]
fn long_data_keep_the_alternatives_of_the_fit() {
    let model = "data = { choice = 'y', task = 't', alternative = 'a' }
                 utility = { all = 'b * x', car = 'asc' }
                 coefficients = { b = {}, asc = {} }";
    let estimation = "t,a,y,x\n1,bus,1,1\n1,car,0,2\n1,rail,0,4";
    let (design, _) = predict(model, estimation, "t,a,y,x\n1,Rail,,1\n1,bus,,3").unwrap();
    assert_eq!((design.panel.alternatives, design.panel.row_alternative), (3, vec![2]));
    assert_refused(predict(model, estimation, "t,a,x\n1,tram,1\n1,bus,3"), &["row 1", "\"tram\""]);
}
