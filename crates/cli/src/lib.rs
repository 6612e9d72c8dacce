//! The electio command line. It only handles arguments and streams; the work is in the `electio` crate.

mod commands;
mod common;
mod terminal;

use std::ffi::OsString;
use std::io::Write;

use clap::Parser;
use electio::ErrorKind;

/// Discrete choice models: estimate, compare and search logit and regret specifications.
#[derive(Parser)]
#[command(name = "electio", bin_name = "electio", version, propagate_version = true)]
struct Arguments {
    #[command(subcommand)]
    command: commands::Command,

    /// The number of threads [default: one for each core]
    #[arg(long, global = true, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
}

/// Runs a command line, whose first word is the program, and returns the exit status.
pub fn run(arguments: impl IntoIterator<Item = impl Into<OsString> + Clone>) -> u8 {
    let Arguments { command, threads } = match Arguments::try_parse_from(arguments) {
        Ok(arguments) => arguments,
        Err(error) => {
            let _ = error.print();
            return if error.use_stderr() { 2 } else { 0 };
        }
    };
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads.map_or(0, usize::from)).build();
    let pool = pool.map_err(|cause| {
        electio::Error::input(format!("cannot start threads: {cause}")).with_help("lower --threads")
    });
    let Err(error) = pool.and_then(|pool| pool.install(|| command.run())) else { return 0 };
    // Nothing is left to tell if standard error is closed too.
    let _ = writeln!(std::io::stderr(), "{error}");
    match error.kind() {
        ErrorKind::Estimation => 1,
        ErrorKind::Interrupted => 130,
        _ => 2,
    }
}
