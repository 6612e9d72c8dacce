//! The tables and sentences that describe a fit, and its text for a terminal.

use std::collections::BTreeSet;
use std::fmt;

use super::grid::{Cell, Grid, significant};
use super::labels::Labels;
use crate::fit::{Calibration, Estimate, Fit};
use crate::spec::{BestWorst, DataSpec, Family, Keyword, RuleKind};

impl Estimate {
    /// Why it has no errors, if the reason is its own.
    pub(crate) fn note(&self) -> Option<&'static str> {
        self.fixed.then_some("fixed").or(self.at_bound.then_some("at bound"))
    }
}

/// The heading of figures that are not estimated, but follow from those that are.
pub(super) const IMPLIED: &str = "implied";

/// Estimates and their tests, with either their intervals or their classical errors.
pub(super) fn parameters_table<'a>(
    fit: &Fit,
    heading: &'static str,
    parameters: impl Iterator<Item = &'a Estimate>,
    has_intervals: bool,
) -> Grid {
    let labels = fit.labels();
    Grid::of_records(parameters.map(|parameter| {
        let interval = parameter.interval().filter(|_| has_intervals);
        [
            (heading, labels.cell(&parameter.name)),
            ("estimate", Cell::significant(parameter.estimate)),
            ("std. error", Cell::significant(parameter.std_error.filter(|_| !has_intervals))),
            ("robust error", Cell::significant(parameter.robust_std_error)),
            ("95% from", Cell::significant(interval.map(|[lower, _]| lower))),
            ("95% to", Cell::significant(interval.map(|[_, upper]| upper))),
            ("robust t", Cell::decimals(parameter.t_ratio, 2)),
            ("p", Cell::p_value(parameter.p_value)),
            ("t against 1", Cell::decimals(parameter.t_ratio_against_one, 2)),
            ("note", parameter.note().map_or(Cell::Empty, Cell::from)),
        ]
    }))
}

impl Fit {
    pub(super) fn labels(&self) -> Labels {
        Labels::new(&self.record.description)
    }

    /// The kind of model, in words.
    pub fn title(&self) -> String {
        let name = |rule| match rule {
            RuleKind::Rum => "logit",
            RuleKind::Rrm => "random regret (RRM)",
            RuleKind::MuRrm => "μ-regret (μ-RRM)",
            RuleKind::PRrm => "pure regret (P-RRM)",
            RuleKind::GRrm => "generalised regret (G-RRM)",
        };
        let rules: BTreeSet<_> = self.record.description.classes.iter().map(|class| class.rule).collect();
        let rules: Vec<&str> = rules.into_iter().map(name).collect();
        let nesting = match &self.record.description {
            description if description.is_cross_nested() => "cross-nested ",
            description if description.nests.is_empty() => "",
            _ => "nested ",
        };
        let mixing = match (self.mixed, self.persons < self.tasks) {
            (false, _) => "",
            (true, false) => "mixed ",
            (true, true) => "panel mixed ",
        };
        let count = self.record.description.classes.len();
        let classes = if count > 1 { format!(" with {count} latent classes") } else { String::new() };
        let mut title = format!("{mixing}{nesting}{}{classes}", rules.join(" and "));
        let description = &self.record.description;
        let (latent, outcomes) = (description.latent_variables(), description.outcomes.len());
        if description.lacks_choice {
            let families = BTreeSet::from_iter(description.outcomes.iter().map(|own| own.family));
            let name = |family| match family {
                Family::OrderedLogit => "ordered logit",
                Family::OrderedProbit => "ordered probit",
                Family::Normal => "normal regression",
            };
            title =
                format!("{mixing}{}{classes}", Vec::from_iter(families.into_iter().map(name)).join(" and "));
        } else if !latent.is_empty() {
            let has_tastes = (0..description.coefficients.len())
                .any(|k| description.coefficients[k].distribution.is_some() && !latent.contains(&k));
            title = format!("hybrid choice: {}", if has_tastes { &title } else { &title[mixing.len()..] });
        }
        if outcomes > usize::from(description.lacks_choice) {
            title += &format!(", with {outcomes} outcome{}", if outcomes == 1 { "" } else { "s" });
        }
        title += match self.record.spec() {
            Ok(spec) if spec.best_worst == BestWorst::Paired => " of best-worst pairs",
            Ok(spec) if spec.data.worst.is_some() => " of best and worst choices",
            Ok(spec) if spec.data.is_ranked() => " of rankings",
            _ => "",
        };
        if self.calibration.is_some() {
            title.insert_str(0, "calibrated ");
        }
        let first = title.chars().next().filter(char::is_ascii).map_or(0, char::len_utf8);
        title[..first].to_uppercase() + &title[first..]
    }

    /// Whether to trust the fit, in one line. [`Fit::findings`] has the details.
    pub fn verdict(&self) -> String {
        if !self.converged {
            return "NOT CONVERGED: do not use these estimates.".to_owned();
        }
        if let Some(calibration) = &self.calibration {
            return calibration.verdict(self);
        }
        let state = if self.findings.is_empty() {
            "a proper maximum, with every parameter identified"
        } else {
            "see the notes"
        };
        match self.starts.tried {
            1 => format!("Converged: {state}."),
            tried => format!("Converged: {state}; {} of {tried} starts agreed.", self.starts.agreed),
        }
    }

    /// The estimates, their errors and their tests.
    pub fn estimates_table(&self) -> Grid {
        parameters_table(self, "parameter", self.parameters.iter(), false)
    }

    /// The same for the figures that follow from them, such as the last share of a cross-nested alternative.
    pub fn implied_table(&self) -> Grid {
        parameters_table(self, IMPLIED, self.implied.iter(), false)
    }

    /// What the parameters of each random coefficient imply.
    pub fn distributions_table(&self) -> Grid {
        let labels = self.labels();
        Grid::of_records(self.random_coefficients.iter().map(|random| {
            [
                ("coefficient", labels.cell(&random.name)),
                ("distribution", Cell::from(&random.distribution)),
                ("mean", Cell::significant(random.mean)),
                ("median", Cell::significant(random.median)),
                ("sd", Cell::significant(random.sd)),
                ("above 0", Cell::percent(random.share_positive)),
                ("below 0", Cell::percent(random.share_negative)),
                ("wrong sign", Cell::percent(random.share_wrong_sign)),
            ]
        }))
    }

    /// The log-likelihood with its simulation error.
    pub(crate) fn log_likelihood_text(&self) -> String {
        self.with_error(self.log_likelihood, self.simulation_error)
    }

    fn with_error(&self, value: f64, error: f64) -> String {
        match error {
            _ if !self.mixed => format!("{value:.3}"),
            ..0.015 => format!("{value:.3} ± {:.3}", error.max(0.001)),
            _ => format!("{value:.2} ± {error:.2}"),
        }
    }

    /// The draws of a mixed model, in words.
    pub(super) fn draws_text(&self) -> Option<String> {
        let draws = self.draws.as_ref()?;
        let most = if draws.most_draws as f64 > draws.mean_draws {
            format!(" on average, at most {}", draws.most_draws)
        } else {
            String::new()
        };
        Some(format!("{}, {:.0} a person{most}, seed {}", draws.kind.name(), draws.mean_draws, draws.seed))
    }

    /// The measures of fit, and how they were found, as labels and values.
    pub fn statistics(&self) -> Vec<(&'static str, String)> {
        let remark = if self.mixed { " (simulation error)" } else { "" };
        let mut lines = vec![
            ("log-likelihood", self.log_likelihood_text() + remark),
            ("null log-likelihood", format!("{:.3}", self.null_log_likelihood)),
            ("adjusted ρ²", format!("{:.4}", self.adjusted_rho_squared)),
            ("AIC", format!("{:.2}", self.aic)),
            ("BIC", format!("{:.2}", self.bic)),
            ("parameters", self.estimated_parameters.to_string()),
        ];
        if self.calibration.is_some() {
            lines.truncate(usize::from(self.log_likelihood.is_finite()));
        }
        if let Some(own) = self.choices_alone {
            let text = self.with_error(own.log_likelihood, own.simulation_error);
            lines.insert(
                1,
                ("choices alone", format!("{text}; only this compares with a model without outcomes")),
            );
        }
        lines.extend(self.entropy.map(|entropy| ("entropy", format!("{entropy:.3}"))));
        lines.extend(self.draws_text().map(|draws| ("draws", draws)));
        if let Some(draws) = self.draws.as_ref().filter(|draws| draws.target_error.is_none()) {
            let gap = self.log_likelihood - draws.integral;
            let side = if gap < 0.0 { "below" } else { "above" };
            let integral = format!("{:.2} ± {:.2}", draws.integral, draws.integral_error);
            lines.push(("integral", format!("{integral}; these draws are {:.2} {side} it", gap.abs())));
        }
        if !self.compared.is_empty() {
            lines.push(("regret compares", self.compared.join(", ")));
        }
        if let Ok(DataSpec { weight: Some(column), counts, .. }) = self.record.spec().map(|spec| spec.data) {
            let use_made = if counts {
                "counts of people".to_owned()
            } else if self.weight_unit == 1.0 {
                "as given".to_owned()
            } else {
                format!(
                    "relative: ρ², AIC, BIC and errors divide them by their mean, {}",
                    significant(self.weight_unit)
                )
            };
            lines.push(("weights", format!("{}, {use_made}", column.replace(char::is_control, " "))));
        }
        if self.clustered {
            lines.push(("robust errors", "clustered by person".to_owned()));
        }
        lines.extend(self.calibration.is_none().then(|| ("time", format!("{:.3} s", self.seconds))));
        lines
    }

    /// The size of the sample, in words.
    pub(crate) fn sample_text(&self) -> String {
        let parts = [
            Some(format!("{} tasks", self.tasks)),
            self.clustered.then(|| format!(" of {} people", self.persons)),
            self.calibration.as_ref().map(|_| " in the estimation".to_owned()),
            self.sampled_alternatives.map(|size| format!(", each with a sample of {size} alternatives")),
            self.dropped_tasks.map(|count| format!(", without {count} that chose a dropped alternative")),
        ];
        parts.into_iter().flatten().collect()
    }
}

impl fmt::Display for Fit {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(out, "{}, on {}\n", self.title(), self.sample_text())?;
        let estimates = if self.classes.len() > 1 { self.by_class_table() } else { self.estimates_table() };
        let calibration =
            self.calibration.iter().flat_map(|own| [own.targets_table(), own.constants_table()]);
        for grid in
            [estimates, self.implied_table(), self.distributions_table()].into_iter().chain(calibration)
        {
            if !grid.rows.is_empty() {
                writeln!(out, "{}", grid.to_text())?;
            }
        }
        for (label, value) in self.statistics() {
            writeln!(out, "{label:<21}{value}")?;
        }
        writeln!(out, "\n{}", self.verdict())?;
        self.calibration
            .iter()
            .flat_map(Calibration::remarks)
            .try_for_each(|own| writeln!(out, "- {own}"))?;
        self.findings
            .iter()
            .try_for_each(|finding| writeln!(out, "- {}.\n  Advice: {}.", finding.message, finding.remedy))
    }
}
