//! All that the command says to people. Messages may hold text from files, so a terminal must not act on any of it.

use std::fmt::Display;
use std::io::{self, Write};
use std::sync::{Mutex, MutexGuard};

use anyhow::{Result, ensure};
use burnish_core::World;
use burnish_core::film::{Film, SampleId};
use burnish_formats::Error;

use crate::words;

/// Shows notes unless it is quiet, and warnings always.
pub struct Console {
    is_quiet: bool,
    warnings: Mutex<Vec<String>>,
}

impl Console {
    pub fn new(is_quiet: bool) -> Self {
        Self { is_quiet, warnings: Mutex::default() }
    }

    /// Tells what was done.
    pub fn summary(&self, text: impl Display) {
        if !self.is_quiet {
            tell(text);
        }
    }

    /// Tells what was chosen for the user.
    pub fn note(&self, text: impl Display) {
        self.summary(format_args!("note: {text}"));
    }

    /// Tells that the picture is wrong or incomplete, or that work is at risk.
    pub fn warn(&self, text: impl Display) {
        tell(format_args!("warning: {text}"));
        self.warnings().push(printable(&text.to_string()));
    }

    /// All so far.
    pub fn warnings(&self) -> MutexGuard<'_, Vec<String>> {
        self.warnings.lock().expect("a panic ends the command")
    }

    pub fn tell_of_scene(&self, notes: &[String], warnings: &[String], world: &World) {
        notes.iter().for_each(|text| self.note(text));
        scene_warnings(warnings, world).for_each(|text| self.warn(text));
    }

    pub fn warn_of_dropped(&self, film: &Film) {
        let dropped = film.dropped();
        if let Some(SampleId { x, y, index }) = dropped.first {
            let count = words::count(dropped.count, "sample");
            self.warn(format_args!(
                "dropped {count} as too bright or not a number, first sample {index} of pixel ({x}, {y})"
            ));
        }
    }
}

/// Those of reading a scene, and then those of the world that was compiled from it.
pub fn scene_warnings(of_reading: &[String], world: &World) -> impl Iterator<Item = String> {
    let diagnosis = world.diagnosis().map(|diagnosis| diagnosis.to_string());
    of_reading.iter().cloned().chain(words::hidden_lights(world.summary()).map(String::from)).chain(diagnosis)
}

/// Writes a line to standard error. A terminal that has gone away must not end a render, as `eprintln!` would.
pub fn tell(message: impl Display) {
    let _ = io::stderr().write_all(printable(&format!("{message}\n")).as_bytes());
}

/// Writes to standard output.
pub fn print(text: &str) -> io::Result<()> {
    io::stdout().write_all(printable(text).as_bytes())
}

/// All of them as one error, if there are any.
pub fn fail_if_any(failures: &[Error]) -> Result<()> {
    ensure!(failures.is_empty(), failures.iter().map(Error::to_string).collect::<Vec<_>>().join("\n"));
    Ok(())
}

/// Spells out each control character but the line feed, and those that reverse the text after them.
fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        let sets_direction = matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        if sets_direction || character.is_control() && character != '\n' {
            shown.extend(character.escape_default());
        } else {
            shown.push(character);
        }
    }
    shown
}
