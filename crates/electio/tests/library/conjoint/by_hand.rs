//! Importance, willingness to pay and shares, against calculations that use nothing but the estimates and the table.

use electio::analysis::MarketOptions;
use electio::fit::AttributeWorth;
use serde_json::json;

use super::{PRODUCTS, Study, assert_all_within, classes, mixed, shares};
use crate::analysis::assert_close;

/// The coefficients of Bolt, Crest, Wi-Fi, the price and the opt-out.
type Taste = [f64; 5];
/// The same columns for each of [`PRODUCTS`], and for the opt-out.
const OFFERS: [Taste; 4] = [
    [1.0, 0.0, 1.0, 3.0, 0.0],
    [0.0, 1.0, 0.0, 1.5, 0.0],
    [0.0, 0.0, 0.0, 1.0, 0.0],
    [0.0, 0.0, 0.0, 0.0, 1.0],
];
const TASKS: usize = 8;

fn logit(taste: &Taste, offers: &[Taste]) -> Vec<f64> {
    let weights: Vec<f64> =
        offers.iter().map(|x| x.iter().zip(taste).map(|(x, b)| x * b).sum::<f64>().exp()).collect();
    weights.iter().map(|own| own / weights.iter().sum::<f64>()).collect()
}

fn first_choice(taste: &Taste) -> Vec<f64> {
    let all = logit(taste, &OFFERS);
    all.iter().map(|own| f64::from(all.iter().all(|other| other <= own))).collect()
}

/// A standard normal on a grid.
fn grid(points: usize) -> impl Iterator<Item = (f64, f64)> {
    let step = 12.0 / points as f64;
    let at = move |i: usize| (i as f64 + 0.5) * step - 6.0;
    (0..points).map(at).map(move |z| (z, step * (-z * z / 2.0).exp() / std::f64::consts::TAU.sqrt()))
}

/// The weighted mean of some vectors.
fn average(parts: impl IntoIterator<Item = (f64, Vec<f64>)>) -> Vec<f64> {
    let parts: Vec<_> = parts.into_iter().collect();
    let total: f64 = parts.iter().map(|(weight, _)| weight).sum();
    (0..parts[0].1.len())
        .map(|i| parts.iter().map(|(weight, own)| weight * own[i]).sum::<f64>() / total)
        .collect()
}

/// A person: the first of their rows, their weight, and the tastes that they may have, each with its chance.
struct Person {
    row: usize,
    weight: f64,
    tastes: Vec<(f64, Taste)>,
}

impl Study {
    fn taste(&self, prefix: &str) -> Taste {
        ["brand.Bolt", "brand.Crest", "wifi.yes", "price", "asc_none"].map(|name| {
            let name = format!("{prefix}{name}");
            self.fit
                .parameter(&name)
                .or(self.fit.parameter(&format!("{name}.mean")))
                .map_or(f64::NAN, |own| own.estimate)
        })
    }

    /// `tastes` takes whether a person is young.
    fn people(&self, is_weighted: bool, tastes: impl Fn(f64) -> Vec<(f64, Taste)>) -> Vec<Person> {
        let weight = |row: usize| if is_weighted { self.column("weight").numbers()[row] } else { 1.0 };
        let person =
            |row| Person { row, weight: weight(row), tastes: tastes(self.column("young").numbers()[row]) };
        (0..self.table.rows()).step_by(TASKS).map(person).collect()
    }

    /// The chance of a person's choices.
    fn likelihood(&self, person: &Person, taste: &Taste) -> f64 {
        let of_task = |row: usize| {
            let offer = |alt: &str| {
                let [brand, wifi, price] =
                    ["brand", "wifi", "price"].map(|name| self.column(&format!("{name}_{alt}")));
                let is = |level: &str| f64::from(brand.text(row) == Some(level));
                [is("Bolt"), is("Crest"), wifi.numbers()[row], price.numbers()[row], 0.0]
            };
            let chosen =
                ["a", "b", "none"].iter().position(|own| self.column("choice").text(row) == Some(own));
            logit(taste, &[offer("a"), offer("b"), OFFERS[3]])[chosen.unwrap()]
        };
        (person.row..person.row + TASKS).map(of_task).product()
    }

    fn given_choices(&self, person: &Person) -> Person {
        let tastes =
            person.tastes.iter().map(|(chance, taste)| (chance * self.likelihood(person, taste), *taste));
        Person { tastes: tastes.collect(), ..*person }
    }
}

fn over<'a>(people: impl IntoIterator<Item = &'a Person>, figure: impl Fn(&Taste) -> Vec<f64>) -> Vec<f64> {
    let of = |person: &Person| average(person.tastes.iter().map(|(chance, taste)| (*chance, figure(taste))));
    average(people.into_iter().map(|person| (person.weight, of(person))))
}

#[track_caller]
fn assert_table(found: &[AttributeWorth], people: &[Person]) {
    let [bolt, crest, wifi, price, _] = over(people, |taste| taste.to_vec())[..] else { unreachable!() };
    let levels = || found.iter().flat_map(|own| &own.levels);
    assert_all_within(
        &Vec::from_iter(levels().map(|own| own.value.estimate)),
        &[0.0, bolt, crest, 0.0, wifi, price],
        1e-7,
    );
    // Prices run from 1 to 5.
    let ranges = [bolt.max(crest).max(0.0) - bolt.min(crest).min(0.0), wifi.abs(), 4.0 * price.abs()];
    let importance = ranges.map(|range| range / ranges.iter().sum::<f64>());
    assert_all_within(&Vec::from_iter(found.iter().map(|own| own.importance)), &importance, 1e-7);
    let paid = over(people, |&[bolt, crest, wifi, price, _]| {
        [0.0, bolt, crest, 0.0, wifi, price].map(|own| -own / price).to_vec()
    });
    assert_all_within(&Vec::from_iter(levels().map(|own| own.willingness_to_pay.unwrap())), &paid, 1e-6);
}

#[track_caller]
fn assert_markets(study: &Study, people: &[Person], tolerance: f64) {
    let given: Vec<Person> = people.iter().map(|person| study.given_choices(person)).collect();
    for (conditional, people) in [(false, people), (true, &given[..])] {
        let found = study
            .shares(PRODUCTS, options!(MarketOptions { conditional, first_choice: true, shares_only: true }));
        assert_all_within(&found, &over(people, first_choice), 10.0 * tolerance);

        let (by, sweep) = (Some("young".to_owned()), Some("price=2,4.5".to_owned()));
        let options =
            options!(MarketOptions { conditional, by, sweep, of: Some("theirs".into()), shares_only: true });
        let found = study.try_market(PRODUCTS, options).unwrap();
        assert_all_within(&shares(&found.shares), &over(people, |taste| logit(taste, &OFFERS)), tolerance);
        let market = found.market.unwrap();
        let young = || people.iter().filter(|person| study.column("young").numbers()[person.row] == 1.0);
        assert_eq!(
            (market.groups[1].group.as_deref(), market.groups[1].persons),
            (Some("1"), young().count())
        );
        assert_all_within(
            &shares(&market.groups[1].shares),
            &over(young(), |taste| logit(taste, &OFFERS)),
            tolerance,
        );
        let (last, mut dearer) = (market.sweep.unwrap().points.pop().unwrap(), OFFERS);
        dearer[1][3] = 4.5;
        assert_eq!((last.value.as_deref(), last.group.as_deref()), (Some("4.5"), Some("1")));
        assert_all_within(&shares(&last.shares), &over(young(), |taste| logit(taste, &dearer)), tolerance);
    }
}

#[test]
fn a_logit() {
    let study = Study::new(json!({}));
    let people = study.people(false, |_| vec![(1.0, study.taste(""))]);
    assert_close(
        people.iter().map(|own| study.likelihood(own, &own.tastes[0].1).ln()).sum(),
        study.fit.log_likelihood,
        1e-12,
    );
    assert_table(&study.partworths().attributes, &people);
    assert_all_within(&study.shares(PRODUCTS, Default::default()), &logit(&study.taste(""), &OFFERS), 1e-12);
    let forced = study.shares(PRODUCTS, options!(MarketOptions { withdraw: vec!["none".into()] }));
    assert_all_within(&forced, &logit(&study.taste(""), &OFFERS[..3]), 1e-12);
}

#[test]
fn a_mixed_logit_with_a_covariate_and_weights() {
    let study = Study::new(mixed());
    let people = study.people(true, |young| {
        let at = |(z, chance): (f64, f64)| {
            let mut taste = study.taste("");
            taste[2] += study.value("wifi.yes.young") * young + study.value("wifi.yes.sd") * z;
            (chance, taste)
        };
        grid(400).map(at).collect()
    });
    let found = study.partworths().attributes;
    assert_table(&found, &people);
    let [mean, square] = over(&people, |taste| vec![taste[2], taste[2] * taste[2]])[..] else {
        unreachable!()
    };
    assert_close(found[1].levels[1].sd.unwrap().estimate, (square - mean * mean).sqrt(), 1e-6);
    assert_markets(&study, &people, 5e-4);
}

#[test]
fn latent_classes() {
    let study = Study::new(classes());
    let odds = |young: f64| (study.value("class2.g") + study.value("class2.g_young") * young).exp();
    let people = study
        .people(false, |young| vec![(1.0, study.taste("class1.")), (odds(young), study.taste("class2."))]);
    let found = study.partworths();
    assert_table(&found.attributes, &people);
    for (index, class) in found.classes.iter().enumerate() {
        assert_table(
            &class.attributes,
            &study.people(false, |_| vec![(1.0, study.taste(&format!("{}.", class.name)))]),
        );
        assert_close(
            class.share,
            over(&people, |taste| vec![f64::from(*taste == people[0].tastes[index].1)])[0],
            1e-12,
        );
    }
    assert_markets(&study, &people, 1e-12);

    let second = |person: &Person| {
        over([&study.given_choices(person)], |taste| vec![f64::from(*taste == person.tastes[1].1)])[0]
    };
    let doubt: f64 = people.iter().map(second).map(|p| -p * p.ln() - (1.0 - p) * (1.0 - p).ln()).sum();
    assert_close(study.fit.entropy.unwrap(), 1.0 - doubt / (people.len() as f64 * 2f64.ln()), 1e-9);
    let profiles = electio::analysis::profiles(&study.fit, &study.table, &["region".into()], None).unwrap();
    let in_east = |person: &Person| vec![f64::from(study.column("region").text(person.row) == Some("east"))];
    assert_eq!(profiles.rows[0].category.as_deref(), Some("east"));
    assert_close(
        shares(&profiles.rows[0].classes)[1],
        average(people.iter().map(|own| (second(own), in_east(own))))[0],
        1e-9,
    );
}

#[test]
fn over_a_random_price_willingness_to_pay_is_the_median() {
    let price = json!({ "distribution": "negative-lognormal", "start": { "log_mean": -0.5, "log_sd": 0.6 } });
    let study = Study::new(
        json!({ "attributes": { "price": price, "wifi": { "distribution": "normal", "start": { "mean": 0.9, "sd": 1 } } } }),
    );
    let [log_mean, log_sd, mean, sd] =
        ["price.log_mean", "price.log_sd", "wifi.yes.mean", "wifi.yes.sd"].map(|name| study.value(name));
    let found = study.partworths().attributes;
    assert_close(
        found[0].levels[1].willingness_to_pay.unwrap(),
        study.value("brand.Bolt") / log_mean.exp(),
        1e-3,
    );
    let median = found[1].levels[1].willingness_to_pay.unwrap();
    let below = grid(300).map(|(z, chance)| {
        chance * electio_numerics::normal::cdf((median * (log_mean + log_sd * z).exp() - mean) / sd)
    });
    assert_close(below.sum(), 0.5, 2e-3);
    let price = &found[2].levels[0];
    assert_close(price.value.estimate, -(log_mean + log_sd * log_sd / 2.0).exp(), 1e-12);
    assert_close(price.sd.unwrap().estimate, -price.value.estimate * (log_sd * log_sd).exp_m1().sqrt(), 1e-9);
}

#[test]
fn regret_leaves_the_opt_out_out() {
    let study = Study::new(json!({ "model": { "rule": "rrm" } }));
    let taste = study.taste("");
    let regret = |own: &Taste| {
        let pairs = OFFERS[..3].iter().flat_map(|rival| (0..4).map(move |k| taste[k] * (rival[k] - own[k])));
        pairs.map(|lead| ((1.0 + lead.exp()) / 2.0).ln()).sum::<f64>()
    };
    let weights: Vec<f64> =
        OFFERS[..3].iter().map(|own| -regret(own)).chain([taste[4]]).map(f64::exp).collect();
    let expected: Vec<f64> = weights.iter().map(|own| own / weights.iter().sum::<f64>()).collect();
    assert_all_within(&study.shares(PRODUCTS, Default::default()), &expected, 1e-12);
}
