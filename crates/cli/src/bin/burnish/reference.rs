//! The commands that print what is built in: scenes, their schema, completions and manual pages.

use std::io::{self, Write};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use burnish_formats::suggestion;
use burnish_scenes::{Example, FILES};
use clap::CommandFactory;

use crate::arguments::Command;
use crate::console::tell;

pub fn scenes(name: Option<&str>) -> Result<()> {
    let mut out = io::stdout().lock();
    match name.and_then(Example::named) {
        Some(example) => {
            out.write_all(example.text.as_bytes())?;
            if example.text.contains("\"assets/") {
                tell(
                    "note: this scene needs files from `assets`; `burnish scenes --export FOLDER` copies it with them",
                );
            }
        }
        None => {
            Example::all().try_for_each(|example| writeln!(out, "{:<17}{}", example.name, example.description()))?
        }
    }
    Ok(())
}

/// The folder must be new, so that no edited copy is lost.
pub fn export_scenes(folder: &Path) -> Result<()> {
    ensure!(!folder.exists(), "{} is there already; name a new folder", folder.display());
    let made = std::fs::create_dir(folder).and_then(|()| std::fs::create_dir(folder.join("assets")));
    made.and_then(|()| FILES.iter().try_for_each(|(path, bytes)| std::fs::write(folder.join(path), bytes)))
        .with_context(|| folder.display().to_string())
}

pub fn schema() -> Result<()> {
    Ok(writeln!(io::stdout(), "{:#}", burnish_formats::schema())?)
}

pub fn completions(shell: clap_complete::Shell) -> Result<()> {
    // The generator would panic on a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Command::command(), "burnish", &mut script);
    Ok(io::stdout().write_all(&script)?)
}

pub fn man_page(name: Option<&str>) -> Result<()> {
    let mut all = Command::command().disable_help_subcommand(true).propagate_version(true).disable_version_flag(true);
    all.build();
    let unknown = |name| {
        format!(
            "there is no command `{name}`; {}",
            suggestion(name, all.get_subcommands().map(clap::Command::get_name))
        )
    };
    let command = name.map_or(Ok(&all), |name| all.find_subcommand(name).with_context(|| unknown(name)))?;
    Ok(clap_mangen::Man::new(command.clone()).render(&mut io::stdout())?)
}

pub fn export_man_pages(folder: &Path) -> Result<()> {
    let written = std::fs::create_dir_all(folder).and_then(|()| {
        clap_mangen::generate_to(Command::command().propagate_version(true).disable_version_flag(true), folder)
    });
    written.with_context(|| folder.display().to_string())
}
