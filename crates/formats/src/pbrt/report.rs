//! Places in a scene's files, and what there is to say about them.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use super::tokens;
use crate::assets::Assets;
use crate::{Error, files};

pub type Result<T> = std::result::Result<T, Fault>;

/// The start of a token.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place {
    pub file: u32,
    pub line: u32,
    pub start: usize,
}

impl Place {
    #[cold]
    pub fn fault(self, problem: impl Display) -> Fault {
        Fault { place: self, problem: problem.to_string() }
    }
}

pub struct Fault {
    place: Place,
    /// A second line is a hint.
    problem: String,
}

impl Fault {
    /// Reads the file again, since keeping the text of a large scene would double its memory.
    pub fn into_error(self, assets: &Assets, paths: &[PathBuf]) -> Error {
        let path = &paths[self.place.file as usize];
        let start = self.place.start;
        let bytes = assets.read(path).unwrap_or_default();
        let text = files::text(&bytes);
        match text.get(start..) {
            Some(rest) => Error::in_text(path, &text, start..start + tokens::length(rest), &self.problem),
            None => Error::new(path, self.problem),
        }
    }
}

/// Each warning is given once, with the first place that it is true of and how many there are.
#[derive(Default)]
pub struct Warnings(Mutex<BTreeMap<String, (Place, usize)>>);

impl Warnings {
    pub fn add(&self, place: Place, warning: impl Display) {
        let mut warnings = self.0.lock().expect("nothing panics while it holds the lock");
        let (first, count) = warnings.entry(warning.to_string()).or_insert((place, 0));
        *first = place.min(*first);
        *count += 1;
    }

    pub fn hand_over(self, assets: &Assets, paths: &[PathBuf]) {
        for (warning, (place, count)) in self.0.into_inner().expect("nothing panics while it holds the lock") {
            let more = if count > 1 { format!(" (and {} more like it)", count - 1) } else { String::new() };
            assets.warn(Path::new(&label(place, paths)), format!("{warning}{more}"));
        }
    }
}

/// Such as `hall.pbrt:12`.
pub fn label(place: Place, paths: &[PathBuf]) -> String {
    format!("{}:{}", paths[place.file as usize].display(), place.line)
}
