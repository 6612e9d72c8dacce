//! The commands and their options.

mod analyses;
mod completions;
mod init;
mod models;
mod results;

#[derive(clap::Subcommand)]
pub enum Command {
    Init(init::Init),
    Check(models::Check),
    Estimate(models::Estimate),
    Compare(models::Compare),
    Search(models::Search),
    #[command(flatten)]
    Analysis(analyses::Analysis),
    Report(results::WriteReport),
    Export(results::Export),
    Simulate(models::Simulate),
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
            Self::Search(command) => command.run(),
            Self::Analysis(command) => command.run(),
            Self::Report(command) => command.run(),
            Self::Export(command) => command.run(),
            Self::Simulate(command) => command.run(),
        }
    }
}
