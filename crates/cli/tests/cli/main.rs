//! Tests of the program as users run it.

mod analysis;
mod conjoint;
mod desk;
mod example;
mod first_steps;
mod folders;
mod forecasting;
mod layouts;
#[cfg(unix)]
mod manual;
mod nothing_lost;
mod program;
mod reports;
mod search;
mod statuses;
mod stored;
#[cfg(target_os = "linux")]
mod streams;
mod tables;
