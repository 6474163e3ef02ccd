//! The `burnish` command.

mod arguments;
mod destinations;
mod info;
mod keeper;
mod merge;
mod progress;
mod render;
mod scaling;
mod signals;
mod slurm;
mod values;
mod words;

use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use arguments::Command;
use burnish_scenes::{Example, FILES};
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
        Command::Info(arguments) => done(info::run(&arguments)),
        Command::Scenes { export: Some(folder), .. } => {
            done(export(&folder).with_context(|| folder.display().to_string()))
        }
        Command::Scenes { name, .. } => done(scenes(name.as_deref())),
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

/// The folder must be new, so that no edited copy is lost.
fn export(folder: &Path) -> io::Result<()> {
    std::fs::create_dir(folder)?;
    std::fs::create_dir(folder.join("assets"))?;
    FILES.iter().try_for_each(|(path, bytes)| std::fs::write(folder.join(path), bytes))
}

fn scenes(name: Option<&str>) -> Result<()> {
    let mut out = io::stdout().lock();
    match name.and_then(Example::named) {
        Some(example) => out.write_all(example.text.as_bytes())?,
        None => {
            Example::all().try_for_each(|example| writeln!(out, "{:<17}{}", example.name, example.description()))?
        }
    }
    Ok(())
}
