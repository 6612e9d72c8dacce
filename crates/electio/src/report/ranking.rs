//! How close the runners-up of a comparison are to the model with the lowest BIC.

use super::grid::Cell;
use crate::analysis::PairTest;
use crate::compare::{ComparedFit, Comparison, ComparisonKind};

/// The level at which a test tells two models apart.
const LEVEL: f64 = 0.05;
/// Where no test applies, a lead in BIC is clear from here on.
const CLEAR_LEAD: f64 = 10.0;

/// What the data say of one model against the best.
struct Rival<'a> {
    name: &'a str,
    gap: f64,
    /// Whether it may well be the better one.
    is_close: bool,
    evidence: Vec<String>,
}

impl Comparison {
    /// The best model with its lead, and then the evidence on the runner-up and on any other that is close.
    pub(super) fn lead_notes(&self) -> Vec<String> {
        let Some(best) = self.best() else { return Vec::new() };
        let others = self.models.iter().filter(|&model| !std::ptr::eq(model, best));
        let mut rivals: Vec<Rival> = others.filter_map(|model| self.rival(best, model)).collect();
        rivals.sort_by(|a, b| a.gap.total_cmp(&b.gap));
        let on_tasks = if self.kind == ComparisonKind::Classes { " on tasks" } else { "" };
        let lead = rivals.first().map(|own| format!(", {:.1} below {}", own.gap, own.name));
        let mut verdict = format!("Lowest BIC{on_tasks}: {}{}.", best.name, lead.unwrap_or_default());
        let close: Vec<&str> = rivals.iter().filter(|own| own.is_close).map(|own| own.name).collect();
        if !close.is_empty() {
            verdict += &format!(" It does not clearly beat {}.", close.join(" or "));
        }
        let told = rivals
            .iter()
            .enumerate()
            .filter(|(rank, own)| (*rank == 0 || own.is_close) && !own.evidence.is_empty());
        let note = |(_, own): (_, &Rival)| {
            format!("{} is {:.1} higher in BIC: {}.", own.name, own.gap, own.evidence.join("; "))
        };
        [verdict].into_iter().chain(told.map(note)).collect()
    }

    fn rival<'a>(&self, best: &ComparedFit, model: &'a ComparedFit) -> Option<Rival<'a>> {
        let (name, gap) = (&*model.name, model.bic_difference?);
        let is_theirs = |test: &&PairTest| {
            [&best.name, name].iter().all(|own| [&*test.first, &*test.second].contains(own))
        };
        let tested = self.tests.iter().find(is_theirs).and_then(|test| judge(test, &best.name));
        let untested = || {
            (gap < CLEAR_LEAD)
                .then(|| (true, format!("that is under {CLEAR_LEAD}, and there is no test between the two")))
        };
        let noise =
            model.within_error.then(|| (true, "that is within twice its simulation error".to_owned()));
        let (doubts, evidence): (Vec<bool>, _) = noise.into_iter().chain(tested.or_else(untested)).unzip();
        Some(Rival { name, gap, is_close: doubts.contains(&true), evidence })
    }
}

/// Whether a test leaves the lead of the best model in doubt, and what it finds.
fn judge(test: &PairTest, best: &str) -> Option<(bool, String)> {
    let finding = |favoured: &str, p: f64| {
        let found =
            if p < LEVEL { format!("favours {favoured}") } else { "cannot tell the two apart".to_owned() };
        format!("{found} ({})", p_text(p))
    };
    if let Some(ratio) = &test.likelihood_ratio {
        let (is_larger, is_significant) = (ratio.general == best, ratio.p_value < LEVEL);
        let found = match is_larger || is_significant {
            true => finding(&ratio.general, ratio.p_value),
            false => format!("finds no gain from its further parameters ({})", p_text(ratio.p_value)),
        };
        return Some((is_larger != is_significant, format!("the likelihood-ratio test {found}")));
    }
    let vuong = test.vuong.as_ref()?;
    let mut found = format!("Vuong's test {}", finding(&vuong.favours, vuong.p_value));
    if vuong.corrected_statistic != vuong.statistic {
        found += &format!(", and with BIC's penalty it {}", finding(best, vuong.corrected_p_value));
    }
    let is_contradicted = vuong.p_value < LEVEL && vuong.favours != best;
    Some((vuong.corrected_p_value >= LEVEL || is_contradicted, found))
}

fn p_text(p: f64) -> String {
    let cell = Cell::p_value(p);
    cell.text()
        .strip_prefix('<')
        .map_or_else(|| format!("p = {}", cell.text()), |bound| format!("p < {bound}"))
}
