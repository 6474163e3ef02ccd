//! The `burnish` command.

mod arguments;
mod info;
mod progress;
mod render;
mod words;

use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;

use anyhow::{Context, Result};
use arguments::Command;
use burnish_scenes::{Example, FILES};
use clap::Parser;

fn main() -> ExitCode {
    let outcome = match Command::parse() {
        Command::Render(arguments) => render::run(&arguments),
        Command::Info(arguments) => info::run(&arguments).map(|()| ExitCode::SUCCESS),
        Command::Scenes { export: Some(folder), .. } => {
            export(&folder).with_context(|| folder.display().to_string()).map(|()| ExitCode::SUCCESS)
        }
        Command::Scenes { name, .. } => scenes(name.as_deref()).map(|()| ExitCode::SUCCESS),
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

/// Starts the threads that load, build and render, and returns how many there are.
fn start_threads(asked: Option<u16>) -> Result<usize> {
    // Both heed affinity and cgroup quotas, but only the standard library sees a quota on a parent group.
    let granted = || num_cpus::get().min(std::thread::available_parallelism().map_or(usize::MAX, usize::from));
    let threads = asked.map_or_else(granted, usize::from);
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
