//! A random choice study, and its plainest table and model.

use rand::RngExt;
use rand::seq::IndexedRandom;
use rand_chacha::ChaCha8Rng as Random;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Cost,
    Time,
    Amount,
    Dummy,
    /// Three levels, from 1.
    Levels,
}

pub struct Task {
    pub person: usize,
    pub number: usize,
    /// For each alternative that is no opt-out, the value of each attribute.
    pub values: Vec<Vec<f64>>,
    pub is_available: Vec<bool>,
    /// The opt-out comes last.
    pub chosen: usize,
}

pub struct Study {
    pub products: usize,
    pub has_opt_out: bool,
    pub is_panel: bool,
    /// Whether the second alternative is unavailable at times.
    pub is_restricted: bool,
    pub kinds: Vec<Kind>,
    pub tasks: Vec<Task>,
}

impl Kind {
    /// A value, and its utility.
    fn draw(self, random: &mut Random) -> (f64, f64) {
        let (values, effects): (&[f64], [f64; 2]) = match self {
            Self::Cost => (&[1.5, 2.0, 3.5, 5.0, 6.5, 8.0], [-0.3, 0.0]),
            Self::Time => (&[10.0, 15.0, 25.0, 30.0, 45.0, 60.0], [-0.035, 0.0]),
            Self::Amount => (&[20.0, 40.0, 60.0, 80.0], [0.015, 0.0]),
            Self::Dummy => (&[0.0, 1.0], [0.6, 0.0]),
            Self::Levels => (&[1.0, 2.0, 3.0], [1.9, -0.42]),
        };
        let value = *values.choose(random).unwrap();
        let mean =
            values.iter().map(|x| effects[0] * x + effects[1] * x * x).sum::<f64>() / values.len() as f64;
        (value, effects[0] * value + effects[1] * value * value - mean)
    }
}

impl Study {
    pub fn new(random: &mut Random) -> Self {
        let (products, has_opt_out) =
            (*[2, 2, 3, 3, 3, 4, 5].choose(random).unwrap(), random.random_bool(0.3));
        let (is_panel, is_restricted) = (random.random_bool(0.75), products > 2 && random.random_bool(0.3));
        let chances = [(Kind::Cost, 0.85), (Kind::Time, 0.6), (Kind::Dummy, 0.4), (Kind::Levels, 0.5)];
        let mut kinds: Vec<Kind> =
            chances.iter().filter(|own| random.random_bool(own.1)).map(|own| own.0).collect();
        kinds.extend((kinds.len() < 2 || random.random_bool(0.3)).then_some(Kind::Amount));
        let (strength, is_balanced) = (random.random_range(0.5..1.5), random.random_bool(0.7));
        let constants: Vec<f64> = (0..=products).map(|_| random.random_range(-0.6..0.6)).collect();
        let mut tasks = Vec::new();
        for person in 0..if is_panel { random.random_range(40..90) } else { random.random_range(250..500) } {
            let count = if is_balanced { 6 } else { random.random_range(3..10) };
            for number in 1..=if is_panel { count } else { 1 } {
                let drawn: Vec<Vec<_>> =
                    (0..products).map(|_| kinds.iter().map(|kind| kind.draw(random)).collect()).collect();
                let is_available: Vec<bool> =
                    (0..products).map(|own| own != 1 || !is_restricted || random.random_bool(0.7)).collect();
                let offered = (0..products + usize::from(has_opt_out))
                    .filter(|&own| is_available.get(own) != Some(&false));
                let utilities = offered.map(|own| {
                    let known: f64 = drawn.get(own).into_iter().flatten().map(|(_, utility)| utility).sum();
                    (own, constants[own] + strength * known - (-random.random::<f64>().ln()).ln())
                });
                let chosen = utilities.max_by(|a, b| a.1.total_cmp(&b.1)).unwrap().0;
                let values = drawn.iter().map(|own| own.iter().map(|(value, _)| *value).collect()).collect();
                tasks.push(Task { person, number, values, is_available, chosen });
            }
        }
        Self { products, has_opt_out, is_panel, is_restricted, kinds, tasks }
    }

    pub fn plain_table(&self) -> String {
        let names: String = (0..self.kinds.len()).map(|index| format!(",x{index}")).collect();
        let mut text = format!("person,task,alt,choice{names}\n");
        for task in &self.tasks {
            for own in (0..self.products).filter(|&own| task.is_available[own]) {
                let values: String = task.values[own].iter().map(|value| format!(",{value}")).collect();
                text += &format!(
                    "{},{},{own},{}{values}\n",
                    task.person,
                    task.number,
                    u8::from(task.chosen == own)
                );
            }
        }
        text
    }

    pub fn plain_model(&self, has_constants: bool) -> String {
        let owners = (1..self.products).filter(|_| has_constants).map(|own| own.to_string());
        let owners: Vec<String> = owners.chain(self.has_opt_out.then(|| "none".to_owned())).collect();
        let levels = |kind| if kind == Kind::Levels { "levels = [1, 2, 3]" } else { "" };
        let attributes: String = self
            .kinds
            .iter()
            .zip(0..)
            .map(|(&kind, index)| format!("x{index} = {{ {} }}\n", levels(kind)))
            .collect();
        let utilities: String = owners.iter().map(|own| format!("{own} = 'asc_{own}'\n")).collect();
        let coefficients: String = owners.iter().map(|own| format!("asc_{own} = {{}}\n")).collect();
        let opt_out = if self.has_opt_out { "alternatives.none.opt_out = true" } else { "" };
        format!(
            "data = {{ path = 'plain.csv', person = 'person', task = 'task', alternative = 'alt', choice = 'choice' }}\n\
             {opt_out}\n[attributes]\n{attributes}[utility]\n{utilities}[coefficients]\n{coefficients}"
        )
    }
}
