//! Names and finds the films that renders keep when no film is named.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use burnish_formats::film::{FilmFile, Label};

use crate::compatibility::{SceneMatch, check_subject};
use crate::sibling;

/// `NAME.FINGERPRINT.TAG.film`, beside `output`.
pub fn path(output: &Path, label: &Label, tag: &str) -> PathBuf {
    sibling(output, &format!("{}.{tag}.film", label.subject.fingerprint()))
}

/// The `NAME` of an automatic film. The first release wrote two tags.
fn name(path: &Path) -> Option<&str> {
    fn without_hex(text: &str, digits: usize) -> Option<&str> {
        let (rest, last) = text.rsplit_once('.')?;
        (last.len() == digits && last.bytes().all(|byte| byte.is_ascii_hexdigit())).then_some(rest)
    }
    let untagged = without_hex(path.file_name()?.to_str()?.strip_suffix(".film")?, 4)?;
    without_hex(without_hex(untagged, 4).unwrap_or(untagged), 16)
}

/// The automatic films that may be of the picture that `label` describes, in the current folder and beside these files.
/// Another version's, whose scene cannot be checked by its hash, must have the same `NAME` as `own`.
pub fn find<'a>(label: &Label, own: &Path, files: impl Iterator<Item = &'a Path>) -> Vec<(PathBuf, SceneMatch)> {
    let folders = files.map(|file| file.with_file_name("")).chain([PathBuf::new()]);
    let folders: BTreeMap<PathBuf, PathBuf> =
        folders.filter_map(|folder| Some((Path::new(".").join(&folder).canonicalize().ok()?, folder))).collect();
    let mut films = Vec::new();
    for (canonical, folder) in folders {
        for path in canonical.read_dir().into_iter().flatten().flatten().map(|entry| folder.join(entry.file_name())) {
            let Some(file) = name(&path).and_then(|_| FilmFile::open(&path).ok()) else { continue };
            match check_subject(&file.label, label, "") {
                Ok(SceneMatch::Unknown) if name(&path) != name(own) => {}
                Ok(scene_match) => films.push((path, scene_match)),
                Err(_) => {}
            }
        }
    }
    films.sort();
    films
}
