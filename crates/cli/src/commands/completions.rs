//! `electio completions`.

use clap::CommandFactory;
use clap_complete::Shell;
use electio::Result;

use crate::terminal::print_with;

/// Print a script that completes commands and options in your shell
#[derive(clap::Args)]
#[command(after_help = "Example:\n  source <(electio completions bash)")]
pub struct Completions {
    /// The shell
    shell: Shell,
}

impl Completions {
    pub fn run(self) -> Result<()> {
        // The generator would panic on a closed pipe.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut crate::Arguments::command(), "electio", &mut script);
        print_with(|out| out.write_all(&script))
    }
}
