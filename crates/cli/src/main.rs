//! The `electio` program.

fn main() -> std::process::ExitCode {
    electio_cli::run(std::env::args_os()).into()
}
