//! The segments of the tasks, each with its targets, and whether availability lets those be reached.

use std::collections::BTreeMap;

use super::targets::{Target, Targets};
use crate::description::find_alternative;
use crate::design::{Design, Groups, Sample};
use crate::error::{Error, Result, listing};
use crate::spec::Expr;
use crate::spec::expression::Code;

/// How far from 1 rounded shares may sum.
const ROUNDING: f64 = 0.002_001;
/// A target this close to the most that availability allows would take an infinite constant.
const MARGIN: f64 = 1e-9;

/// Some tasks with their targets.
pub(super) struct Segment {
    pub label: Option<String>,
    /// The target of each alternative. It is 0 if, and only if, that is never on offer.
    pub targets: Vec<f64>,
    /// The words that say where a problem lies.
    within: String,
    /// The sum of its tasks' weights.
    weight: f64,
    /// Each set of available alternatives, with its share of the tasks.
    choice_sets: BTreeMap<Vec<u32>, f64>,
}

pub(super) struct Segments<'a> {
    pub all: Vec<Segment>,
    /// The segment of each task.
    of_task: Vec<usize>,
    names: &'a [String],
}

fn percent(share: f64) -> String {
    format!("{:.2}%", 100.0 * share)
}

impl<'a> Segments<'a> {
    /// Checks the targets against the tasks, as `by` divides them.
    pub fn new(
        sample: &'a Sample,
        by: Option<&Expr>,
        targets: &Targets,
        notes: &mut Vec<String>,
    ) -> Result<Self> {
        let Division { labels, of_task, of_target } = match by {
            Some(by) => Division::by(by, sample, targets)?,
            None => Division::whole(sample, targets)?,
        };
        let names = sample.alternatives();
        let segment = |label: Option<String>| Segment {
            within: by
                .zip(label.as_ref())
                .map(|(by, own)| format!(" where {by} is {own}"))
                .unwrap_or_default(),
            label,
            targets: Vec::new(),
            weight: 0.0,
            choice_sets: BTreeMap::new(),
        };
        let mut all: Vec<Segment> = labels.into_iter().map(segment).collect();
        for (person, &weight) in sample.weights().iter().enumerate().filter(|(_, weight)| **weight > 0.0) {
            for task in sample.tasks_of(person) {
                let segment = &mut all[of_task[task]];
                segment.weight += weight;
                *segment.choice_sets.entry(sample.available(task).to_vec()).or_default() += weight;
            }
        }
        for (index, segment) in all.iter_mut().enumerate() {
            segment.choice_sets.values_mut().for_each(|share| *share /= segment.weight);
            let own = targets.0.iter().zip(&of_target).filter(|(_, own)| **own == index);
            segment.set_targets(own.map(|(target, _)| target), names, notes)?;
            segment.check_links(names)?;
        }
        Ok(Self { all, of_task, names })
    }

    /// The share of each alternative in each segment in turn, given the probability of each of a design's cells.
    pub fn shares(&self, design: &Design, probabilities: &[f64]) -> Vec<f64> {
        let mut shares = vec![0.0; self.all.len() * self.names.len()];
        for (weight, tasks) in design.people() {
            for task in tasks {
                let segment = self.of_task[task];
                let (own, part) =
                    (&mut shares[segment * self.names.len()..], weight / self.all[segment].weight);
                for (j, probability) in design.available(task).zip(&probabilities[design.cells_of(task)]) {
                    own[j] += part * probability;
                }
            }
        }
        shares
    }

    /// Refuses targets that some alternatives cannot reach together. The sets are too many to try, but the `shifts` of
    /// such a set run off above all others, so only the leading sets in that order are.
    pub fn check_reach(&self, shifts: &[f64]) -> Result<()> {
        for (segment, shifts) in self.all.iter().zip(shifts.chunks(self.names.len())) {
            let mut order: Vec<usize> = segment.offered().collect();
            order.sort_by(|&a, &b| shifts[b].total_cmp(&shifts[a]));
            let (mut ranks, mut led) = (vec![0; shifts.len()], vec![0.0; order.len()]);
            order.iter().enumerate().for_each(|(rank, &j)| ranks[j] = rank);
            for (set, share) in &segment.choice_sets {
                led[set.iter().map(|&j| ranks[j as usize]).min().unwrap_or(0)] += share;
            }
            let (mut reach, mut target) = (0.0, 0.0);
            for count in 1..order.len() {
                (reach, target) = (reach + led[count - 1], target + segment.targets[order[count - 1]]);
                if target >= reach - MARGIN {
                    return Err(segment.too_high(&order[..count], reach, self.names));
                }
            }
        }
        Ok(())
    }
}

impl Segment {
    /// The alternatives that are on offer in some task.
    pub fn offered(&self) -> impl Iterator<Item = usize> {
        (0..self.targets.len()).filter(|&j| self.targets[j] > 0.0)
    }

    fn set_targets<'t>(
        &mut self,
        given: impl Iterator<Item = &'t Target>,
        names: &[String],
        notes: &mut Vec<String>,
    ) -> Result<()> {
        let (within, mut shares) = (&self.within, vec![None; names.len()]);
        if self.weight == 0.0 {
            return Err(Error::input(format!("every weight is 0{within}, so there are no shares"))
                .with_help("leave such rows out with --keep"));
        }
        for target in given {
            let j = find_alternative(&target.alternative, names).map_err(|error| target.locate(error))?;
            if shares[j].replace(target.share).is_some() {
                let error = Error::input(format!("`{}` has two targets{within}", names[j]));
                return Err(
                    target.locate(error.with_help("give one, or name their segments' column with --by"))
                );
            }
        }
        // For each alternative, the share of the tasks that offer it, and that offer nothing else.
        let (mut offering, mut alone) = (vec![0.0; names.len()], vec![0.0; names.len()]);
        for (set, share) in &self.choice_sets {
            set.iter().for_each(|&j| offering[j as usize] += share);
            alone[set[0] as usize] += if set.len() == 1 { *share } else { 0.0 };
        }
        let total: f64 = shares.iter().flatten().sum();
        let lacking = (0..names.len()).filter(|&j| shares[j].is_none() && offering[j] > 0.0);
        let lacking = listing(lacking.map(|j| format!("`{}`", names[j])));
        let unit = [1.0, 100.0].into_iter().find(|unit| (total / unit - 1.0).abs() <= ROUNDING);
        if !lacking.is_empty() {
            return Err(Error::input(format!("there is no target for {lacking}{within}")).with_help(
                "give every alternative that is on offer a share, so that they sum to 1 or 100%",
            ));
        }
        let Some(unit) = unit else {
            let total = (total * 1e6).round() / 1e6;
            return Err(Error::input(format!("the targets sum to {total}{within}, and not to 1 or 100%"))
                .with_help("correct them; divide counts by their total"));
        };
        if (total / unit - 1.0).abs() > 1e-6 {
            notes.push(format!(
                "The targets sum to {}{within}, and were scaled to 100%.",
                percent(total / unit)
            ));
        }
        self.targets = shares.iter().map(|share| share.unwrap_or(0.0) / total).collect();
        let has_rivals = offering.iter().filter(|&&own| own > 0.0).count() > 1;
        for (j, &target) in self.targets.iter().enumerate() {
            let name = &names[j];
            if target == 0.0 && offering[j] > 0.0 {
                return Err(Error::input(format!(
                    "the target of `{name}` is 0{within}, which no finite constant gives"
                ))
                .with_help("give it a small share such as 0.01%, or make it unavailable in the data"));
            }
            let can_fall_short = has_rivals || offering[j] == 0.0;
            if target > 0.0 && can_fall_short && target >= offering[j] - MARGIN {
                return Err(self.too_high(&[j], offering[j], names));
            }
            if has_rivals && target > 0.0 && target <= alone[j] + MARGIN {
                return Err(Error::input(format!(
                    "the target of `{name}` is {}{within}, but it is the only alternative in {} of the tasks",
                    percent(target),
                    percent(alone[j])
                ))
                .with_help("give it more than that, or check its rivals' availability"));
            }
        }
        Ok(())
    }

    /// Some alternatives have a target that is not below their `reach`.
    fn too_high(&self, set: &[usize], reach: f64, names: &[String]) -> Error {
        let target = percent(set.iter().map(|&j| self.targets[j]).sum());
        let (list, within) = (listing(set.iter().map(|&j| format!("`{}`", names[j]))), &self.within);
        let claim = match set {
            [_] => format!("the target of {list} is {target}{within}, but it is"),
            _ => format!("the targets of {list} sum to {target}{within}, but any of them is"),
        };
        Error::input(format!("{claim} available in only {} of the tasks", percent(reach))).with_help(
            "a share must stay below that; lower it, or check availability and weights in the data",
        )
    }

    /// Refuses alternatives that never meet, even through others. No constant moves a share between those.
    fn check_links(&self, names: &[String]) -> Result<()> {
        let mut is_linked = vec![false; names.len()];
        let mut apart: Vec<&Vec<u32>> = self.choice_sets.keys().collect();
        let mut next = Some(apart[0]);
        while let Some(set) = next {
            set.iter().for_each(|&j| is_linked[j as usize] = true);
            apart.retain(|set| !set.iter().all(|&j| is_linked[j as usize]));
            next = apart.iter().copied().find(|set| set.iter().any(|&j| is_linked[j as usize]));
        }
        if apart.is_empty() {
            return Ok(());
        }
        let [some, others] = [true, false].map(|side| {
            listing(self.offered().filter(|&j| is_linked[j] == side).map(|j| format!("`{}`", names[j])))
        });
        Err(Error::input(format!(
            "no task{} offers any of {some} beside any of {others}, so constants cannot move a share between them",
            self.within
        ))
        .with_help("give each kind of task its own targets with --by, or select one with --keep"))
    }
}

/// The segments, and that of each task and each target.
struct Division {
    labels: Vec<Option<String>>,
    of_task: Vec<usize>,
    of_target: Vec<usize>,
}

impl Division {
    fn whole(sample: &Sample, Targets(targets): &Targets) -> Result<Self> {
        if let Some(segment) = targets.iter().find_map(|target| target.segment.as_ref()) {
            return Err(Error::input(format!(
                "there are targets for the segment \"{segment}\", but no segments"
            ))
            .with_help("name their column with --by"));
        }
        Ok(Self { labels: vec![None], of_task: vec![0; sample.tasks()], of_target: vec![0; targets.len()] })
    }

    fn by(by: &Expr, sample: &Sample, Targets(targets): &Targets) -> Result<Self> {
        let cells = sample.task_cells(by)?;
        let Groups { labels, of_cell } = Groups::new(&cells)?;
        let mut examples = vec![cells[0]; labels.len()];
        for (task, segment) in of_cell.iter().enumerate() {
            let Some(segment) = *segment else {
                let place = sample.table().locate(sample.rows(task)[0] as usize);
                return Err(Error::input(format!("{place}: `{by}` is empty, so the task is in no segment"))
                    .with_help("fill it in, or leave such rows out with --keep"));
            };
            examples[segment] = cells[task];
        }
        let segment_of = |target: &Target| {
            let Some(label) = &target.segment else {
                let error = Error::input(format!("the target of `{}` names no segment", target.alternative));
                return Err(target.locate(error.with_help(format!(
                    "write \"{}: {}=0.6, ...; ...\", or give a table with a row for each segment",
                    labels[0], target.alternative
                ))));
            };
            let code = Code::new(label);
            examples.iter().position(|cell| code.matches(cell)).ok_or_else(|| {
                let error = Error::input(format!("`{by}` is never \"{label}\" in the data"))
                    .with_help(format!("its segments are {}", listing(&labels)));
                target.locate(error.with_suggestion(label, &labels))
            })
        };
        let of_target = targets.iter().map(segment_of).collect::<Result<_>>()?;
        Ok(Self {
            labels: labels.into_iter().map(Some).collect(),
            of_task: of_cell.into_iter().flatten().collect(),
            of_target,
        })
    }
}
