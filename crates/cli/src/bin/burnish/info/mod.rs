//! `burnish info`.

mod film;
mod image;
mod scene;

use anyhow::Result;
use burnish_formats::Format;
use burnish_formats::film::FilmFile;

use crate::arguments::Source;
use crate::console;
use crate::process::start_threads;

/// Labels and texts.
type Rows = Vec<(&'static str, String)>;

pub fn run(source: &Source) -> Result<()> {
    start_threads(None)?;
    let rows = match &source.scene {
        path if FilmFile::is_one(path) => film::rows(path)?,
        path if Format::of(path).is_ok() && path.is_file() => image::rows(path)?,
        _ => scene::rows(source)?,
    };
    Ok(rows.into_iter().try_for_each(|(label, text)| console::print(&format!("{label:<13}{text}\n")))?)
}
