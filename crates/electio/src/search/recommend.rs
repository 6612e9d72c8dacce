//! Which member of the front to use.
//!
//! Of hundreds of models, one will match the validation people by luck. So a gain in a hold-out objective counts
//! only if it exceeds twice its sampling error, and otherwise the information criterion decides. Shares say far less
//! than the log-likelihood, so a model that clearly loses in that cannot win on them.

use super::file::{Objective, Settings};
use super::refit::Refit;
use crate::design::Sample;

/// How far a model is behind another in a hold-out objective, and the sampling error of that.
fn gap(objective: Objective, model: &Refit, leader: &Refit, validation: Option<&Sample>) -> (f64, f64) {
    let (Some(own), Some(other), Some(people)) = (&model.validation, &leader.validation, validation) else {
        return (0.0, 0.0);
    };
    if objective == Objective::Mae {
        // The observed shares are the same for both, but their error can favour either by its whole size.
        let errors = &own.shares.errors;
        return (own.shares.mae - other.shares.mae, 100.0 * errors.iter().sum::<f64>() / errors.len() as f64);
    }
    let (sum, total) = (other.log_likelihood - own.log_likelihood, people.weights().iter().sum::<f64>());
    // A count stands for so many independent people, and a relative weight scales one.
    let (power, count) = if people.has_counts() { (1, total.max(2.0)) } else { (2, people.persons() as f64) };
    let gaps = other.persons.iter().zip(&own.persons).map(|(other, own)| other - own);
    let squares: f64 =
        gaps.zip(people.weights()).map(|(gap, w)| w.powi(power) * (gap - sum / total).powi(2)).sum();
    (sum, (squares * count / (count - 1.0)).sqrt())
}

/// The position of the recommended member of a front that is not empty, and the reason for it.
pub fn recommend(front: &[Refit], settings: &Settings, validation: Option<&Sample>) -> (usize, String) {
    let loss = |member: usize, objective: Objective| front[member].figures().loss(objective);
    let lowest = |among: &[usize], objective: Objective| {
        among.iter().copied().min_by(|&a, &b| loss(a, objective).total_cmp(&loss(b, objective))).unwrap_or(0)
    };
    let criterion = settings.criterion();
    let mut eligible: Vec<usize> = (0..front.len()).collect();
    let favourite = lowest(&eligible, criterion);
    let is_near = |objective: Objective, member: usize, leader: usize| {
        let (gap, error) = gap(objective, &front[member], &front[leader], validation);
        gap <= 2.0 * error
    };
    eligible.retain(|&member| is_near(Objective::ValidationLl, member, favourite));
    let (mut leaders, mut held_out) = (Vec::new(), settings.objectives.clone());
    held_out.retain(|objective| objective.is_held_out());
    held_out.sort_by_key(|&objective| objective == Objective::Mae);
    for objective in held_out {
        let leader = lowest(&eligible, objective);
        eligible.retain(|&member| is_near(objective, member, leader));
        leaders.push((objective, leader));
    }
    let (chosen, name) = (lowest(&eligible, criterion), criterion.label());
    let number = |member: usize| front[member].member.scored.number;
    let cost = |member: usize| loss(member, criterion) - loss(favourite, criterion);
    let mut reason = if chosen == favourite {
        format!("Model {} has the lowest {name} on the front.", number(chosen))
    } else {
        let (chosen, favourite, cost) = (number(chosen), number(favourite), cost(chosen));
        format!(
            "Model {chosen} has the lowest {name} among those that predict the validation people as well as any. \
             Model {favourite} is {cost:.1} lower in {name}, but predicts them worse by over twice the sampling error."
        )
    };
    for (objective, leader) in leaders.into_iter().filter(|&(_, leader)| leader != chosen) {
        let ((gap, error), cost) =
            (gap(objective, &front[chosen], &front[leader], validation), cost(leader) - cost(chosen));
        reason += &format!(
            " Model {} gains {gap:.2} in {} for {cost:.1} more in {name}, but that gain is within twice its sampling error of {error:.2}.",
            number(leader),
            objective.label(),
        );
    }
    let best_shares = lowest(&Vec::from_iter(0..front.len()), Objective::Mae);
    if settings.objectives.contains(&Objective::Mae)
        && !is_near(Objective::ValidationLl, best_shares, favourite)
    {
        let lost = gap(Objective::ValidationLl, &front[best_shares], &front[favourite], validation).0;
        reason += &format!(
            " Model {} has the lowest MAE, but clearly loses in validation log-likelihood, by {lost:.1}.",
            number(best_shares)
        );
    }
    (chosen, reason)
}
