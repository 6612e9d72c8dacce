//! Mistakes in a search file get a message that names the line and the cause.

use electio::{SearchOptions, SearchSpec};

use super::data;

#[test]
fn each_mistake_is_named_with_its_line() {
    let cases = [
        ("validaton = 0.2", "", "did you mean `validation`"),
        ("validation = 20", "", "a share of the people below 1"),
        ("validation = '20'", "", "a share of the people below 1"),
        ("validation = 0", "", "`mae` needs validation people"),
        ("validation = 'person > 999'", "", "holds out 0 of 40 people"),
        ("validation = 'time_bus > 30'", "", "must be constant within a person"),
        ("test = 'person < 9'\nvalidation = 'person < 5'", "", "in both"),
        ("objectives = []", "", "at least one"),
        ("rules = ['rmm']", "", "unknown rule"),
        ("hmcr = [0.5, 1.5]", "", "from 0 to 1"),
        ("", "sign = 'negative'", "has no `values`"),
        ("", "values = 'incme'", "did you mean `income`"),
        ("", "values = { buss = 'time_bus' }", "did you mean `bus`"),
        ("", "values = 'noise_k'\ntransforms = ['log']", "has negative values"),
        ("", "values = 'region'\ntransforms = ['linear']", "not a finite number"),
        ("", "values = 'time_bus'\ntransforms = ['dummies']", "dummies allow 50 categories"),
        ("", "values = 'person'\ntransforms = ['dummies']", "no training person"),
        ("", "values = 'income'\nrequired = ['bus', 'car', 'rail']", "leave one out"),
        ("", "values = 'income'\nsign = 'positive'\ndistributions = 'negative-lognormal'", "with its `sign`"),
        ("", "values = 'income'\ncorrelated = true\ndistributions = 'uniform'", "can be correlated"),
        ("", "values = 'cost_{alt}'\ninteractions = ['tim']", "did you mean `time`"),
        ("", "values = 'cost_{alt}'\ninteractions = ['time']", "cannot interact"),
        ("objectives = ['bic']\nsplit_seed = 2", "", "`split_seed` has no effect"),
        ("method = 'random'\nhmcr = 0.5", "", "`hmcr` has no effect"),
        ("distributions = 'fixed'\nmax_random = 3", "", "`max_random` has no effect"),
        ("distributions = 'uniform'\ncorrelated = true", "", "`correlated` has no effect"),
        ("distributions = 'lognormal'", "", "`distributions` has no effect"),
        ("transforms = 'dummies'", "values = 'noise_k'", "`transforms` has no effect"),
        ("coefficients = 'specific'\nrules = 'rrm'", "", "`rules` has no effect"),
        ("", "values = 'income'\nalternatives = []\nrequired = true", "`required` has no effect"),
        ("groups.all = ['bus', 'car', 'rail']", "", "but not all"),
        ("groups.public = ['bus', 'rial']", "", "did you mean `rail`"),
        ("required_nests = ['public']", "", "there is no group `public`"),
        ("classes = [0]", "", "1 or more"),
        ("divisors = ['incme']", "", "names the unknown `incme`"),
        ("", "values = 'cost_{alt}'\ndivisors = ['time']", "cannot be divided by `time`"),
        ("", "values = 'cost_{alt}'\nknots = [5, 3]", "ascending order"),
        ("", "values = 'cost_{alt}'\nknots = [5]\ntransforms = 'linear'", "`knots` has no effect"),
        ("", "values = 'region'\ndistributions = ['fixed', 'normal']", "`distributions` has no effect"),
    ];
    let table = data("logit", 40);
    for (search, candidate, expected) in cases {
        let candidate = if candidate.is_empty() { "values = 'income'" } else { candidate };
        let text = format!(
            "data = {{ choice = 'choice', person = 'person' }}\nalternatives = {{ bus = {{}}, car = {{}}, rail = {{}} }}\n\
             [search]\n{search}\n[candidates.time]\nvalues = 'time_{{alt}}'\n[candidates.x]\n{candidate}\n"
        );
        let options = options!(SearchOptions { models: Some(1) });
        let searched =
            SearchSpec::parse(&text, "s.toml", "").and_then(|spec| electio::search(&spec, &table, options));
        let message = searched.expect_err(expected).to_string();
        assert!(message.contains(expected), "{message}");
        assert!(message.contains("s.toml:") || message.contains("row "), "{message}");
    }
}
