//! The commands, one in each file.

mod compare;
mod estimate;
mod simulate;

#[derive(clap::Subcommand)]
pub enum Command {
    Estimate(estimate::Estimate),
    Compare(compare::Compare),

    Simulate(simulate::Simulate),
}

impl Command {
    pub fn run(self) -> electio::Result<()> {
        match self {
            Self::Estimate(command) => command.run(),
            Self::Compare(command) => command.run(),

            Self::Simulate(command) => command.run(),
        }
    }
}
