//! The `burnish` command.

mod arguments;
mod console;
mod diff;
mod info;
mod merge;
mod process;
mod progress;
mod reference;
mod render;
mod scaling;
mod signals;
mod slurm;
mod tev;
mod words;

use std::io;
use std::process::ExitCode;

use anyhow::Result;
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
        console::tell(format_args!("error: {error:#}"));
        ExitCode::FAILURE
    })
}
