//! The commands, one in each file.

mod check;
mod compare;
mod completions;
mod estimate;
mod init;
mod simulate;

#[derive(clap::Subcommand)]
pub enum Command {
    Init(init::Init),
    Check(check::Check),
    Estimate(estimate::Estimate),
    Compare(compare::Compare),

    Simulate(simulate::Simulate),
    Completions(completions::Completions),
}

impl Command {
    pub fn run(self) -> electio::Result<()> {
        match self {
            Self::Init(command) => command.run(),
            Self::Check(command) => command.run(),
            Self::Completions(command) => command.run(),
            Self::Estimate(command) => command.run(),
            Self::Compare(command) => command.run(),

            Self::Simulate(command) => command.run(),
        }
    }
}
