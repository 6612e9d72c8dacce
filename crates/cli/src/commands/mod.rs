//! The commands and their options.

mod analyses;
mod init;
mod models;
mod results;

use clap::CommandFactory;
use clap_complete::Shell;

#[derive(clap::Subcommand)]
pub enum Command {
    Init(init::Init),
    #[command(flatten)]
    OnModel(models::OnModel),
    #[command(flatten)]
    Analysis(analyses::Analysis),
    Report(results::WriteReport),
    Export(results::Export),
    Simulate(models::Simulate),
    /// Print a script that completes commands and options in your shell
    #[command(after_help = "Example:\n  source <(electio completions bash)")]
    Completions {
        /// The shell
        shell: Shell,
    },
}

impl Command {
    pub fn run(self) -> electio::Result<()> {
        match self {
            Self::Init(command) => command.run(),
            Self::OnModel(command) => command.run(),
            Self::Analysis(command) => command.run(),
            Self::Report(command) => command.run(),
            Self::Export(command) => command.run(),
            Self::Simulate(command) => command.run(),
            Self::Completions { shell } => {
                // The generator would panic on a closed pipe.
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut crate::Arguments::command(), "electio", &mut script);
                crate::terminal::print_with(|out| out.write_all(&script))
            }
        }
    }
}
