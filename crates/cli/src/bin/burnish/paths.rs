//! The names of files that go with an output, and the guard against replacing the wrong one.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use burnish_formats::Output;
use burnish_formats::film::FilmFile;

/// The role of an output that may replace a film.
pub const FILM: &str = "the film";

/// No output may replace one with another role, a film, or one of the `sources`, which are the canonical paths of `what`.
pub fn check_apart<'a>(
    outputs: impl Iterator<Item = (&'a Output, &'a str)>,
    (sources, what): (&[PathBuf], &str),
) -> Result<()> {
    let all: Vec<_> = outputs.filter(|(output, _)| output.is_replaceable()).collect();
    for &(output, role) in &all {
        let (path, target) = (output.path().display(), output.target());
        if let Some((_, other)) = all.iter().find(|&&(other, as_what)| other.target() == target && as_what != role) {
            bail!("{path} cannot be both {role} and {other}");
        }
        ensure!(!sources.iter().any(|source| source == target), "{path} is one of {what}; name another output");
        ensure!(
            role == FILM || !(target.exists() && FilmFile::is_one(target)),
            "{path} is a film; name another file for {role}"
        );
    }
    Ok(())
}

/// A file beside this one, with another ending in place of its extension.
pub fn sibling(path: &Path, ending: &str) -> PathBuf {
    // With the endings and a temporary file's additions, the name stays within the usual limit of 255 bytes.
    const LONGEST_STEM: usize = 170;
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    path.with_file_name(format!("{}.{ending}", &stem[..stem.floor_char_boundary(LONGEST_STEM)]))
}

/// Four hexadecimal digits that stand for a value in a file's name.
pub fn tag(value: impl serde::Serialize) -> String {
    blake3::hash(&serde_json::to_vec(&value).expect("it is plain data")).to_hex()[..4].into()
}
