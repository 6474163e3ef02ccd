//! `burnish info`.

mod film;
mod scene;

use std::io::{self, Write};

use anyhow::Result;
use burnish_formats::film::FilmFile;

use crate::arguments::Source;
use crate::start_threads;

/// Labels and texts.
type Rows = Vec<(&'static str, String)>;

pub fn run(source: &Source) -> Result<()> {
    start_threads(None)?;
    let rows = if FilmFile::is_one(&source.scene) { film::rows(&source.scene)? } else { scene::rows(source)? };
    let mut out = io::stdout().lock();
    Ok(rows.into_iter().try_for_each(|(label, text)| writeln!(out, "{label:<13}{text}"))?)
}
