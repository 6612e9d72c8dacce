//! The commands, one in each file.

mod bootstrap;
mod check;
mod compare;
mod completions;
mod derive;
mod elasticities;
mod estimate;
mod export;
mod individuals;
mod init;
mod predict;
mod profundity;
mod report;
mod search;
mod simulate;
mod test;
mod validate;
mod wtp;

#[derive(clap::Subcommand)]
pub enum Command {
    Init(init::Init),
    Check(check::Check),
    Estimate(estimate::Estimate),
    Compare(compare::Compare),
    Search(search::Search),

    Predict(predict::Predict),
    Validate(validate::Validate),
    Wtp(wtp::Wtp),
    Derive(derive::Derive),
    Elasticities(elasticities::Elasticities),
    Individuals(individuals::Individuals),
    Test(test::Test),
    Profundity(profundity::Profundity),
    Bootstrap(bootstrap::Bootstrap),
    Report(report::WriteReport),
    Export(export::Export),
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
            Self::Search(command) => command.run(),

            Self::Predict(command) => command.run(),
            Self::Validate(command) => command.run(),
            Self::Wtp(command) => command.run(),
            Self::Derive(command) => command.run(),
            Self::Elasticities(command) => command.run(),
            Self::Individuals(command) => command.run(),
            Self::Test(command) => command.run(),
            Self::Profundity(command) => command.run(),
            Self::Bootstrap(command) => command.run(),
            Self::Report(command) => command.run(),
            Self::Export(command) => command.run(),
            Self::Simulate(command) => command.run(),
        }
    }
}
