//! The `burnish` command.

mod arguments;
mod destinations;
mod diff;
mod info;
mod keeper;
mod merge;
mod paths;
mod progress;
mod reference;
mod render;
mod scaling;
mod signals;
mod slurm;
mod tev;
mod words;

use std::io::{self, Write};
use std::process::ExitCode;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use arguments::Command;
use clap::error::ErrorKind;
use clap::{CommandFactory, FromArgMatches};

fn main() -> ExitCode {
    let matches = Command::command().get_matches();
    let command = Command::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    if let Some(conflict) = command.conflict() {
        clap::Error::raw(ErrorKind::ArgumentConflict, conflict + "\n").exit();
    }
    let done = |outcome: Result<()>| outcome.map(|()| ExitCode::SUCCESS);
    let outcome = match command {
        Command::Render(arguments) => render::run(&arguments),
        Command::Merge(arguments) => done(merge::run(&arguments)),
        Command::Slurm(arguments) => {
            done(slurm::run(&arguments, matches.subcommand().map_or(&matches, |(_, own)| own)))
        }
        Command::Scaling(arguments) => done(scaling::run(&arguments)),
        Command::Diff(arguments) => diff::run(&arguments),
        Command::Info(arguments) => done(info::run(&arguments)),
        Command::Scenes { export: Some(folder), .. } => done(reference::export_scenes(&folder)),
        Command::Scenes { name, .. } => done(reference::scenes(name.as_deref())),
        Command::Schema => done(reference::schema()),
        Command::Completions { shell } => done(reference::completions(shell)),
        Command::Man { export: Some(folder), .. } => done(reference::export_man_pages(&folder)),
        Command::Man { command, .. } => done(reference::man_page(command.as_deref())),
    };
    outcome.unwrap_or_else(|error| {
        if error.downcast_ref::<io::Error>().is_some_and(|cause| cause.kind() == io::ErrorKind::BrokenPipe) {
            return ExitCode::SUCCESS;
        }
        tell(format_args!("error: {error:#}"));
        ExitCode::FAILURE
    })
}

/// Writes a line to standard error. A terminal that has gone away must not end a render, as `eprintln!` would.
fn tell(message: impl std::fmt::Display) {
    let _ = writeln!(io::stderr(), "{message}");
}

fn timed<T>(work: impl FnOnce() -> T) -> (T, Duration) {
    let start = Instant::now();
    (work(), start.elapsed())
}

/// Starts the threads that load, build and render, and returns how many there are.
fn start_threads(asked: Option<u16>) -> Result<usize> {
    let threads = asked.map_or_else(burnish_cli::granted_cores, usize::from);
    rayon::ThreadPoolBuilder::new()
        .num_threads(threads)
        .build_global()
        .with_context(|| format!("cannot start {threads} threads"))?;
    Ok(threads)
}
