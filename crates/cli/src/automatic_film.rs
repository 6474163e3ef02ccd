//! Names and finds the films that renders keep when no film is named.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use burnish_formats::Output;
use burnish_formats::film::{FilmFile, Label};

use crate::compatibility::{SceneMatch, check_subject};
use crate::sibling;

/// In the current folder, this lists the other folders in which renders that were started here have automatic films.
const FOLDER_LIST: &str = ".burnish-film-folders";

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

/// Those in a folder. The empty path is the current one.
fn all_in(folder: &Path) -> impl Iterator<Item = PathBuf> {
    let entries = Path::new(".").join(folder).read_dir().into_iter().flatten().flatten();
    entries.map(|entry| folder.join(entry.file_name())).filter(|path| name(path).is_some())
}

fn canonical(folder: &Path) -> Option<PathBuf> {
    Path::new(".").join(folder).canonicalize().ok()
}

fn listed_folders() -> BTreeSet<PathBuf> {
    let text = burnish_formats::read_text(FOLDER_LIST.as_ref()).ok();
    text.and_then(|text| serde_json::from_str(&text).ok()).unwrap_or_default()
}

/// Brings the list of folders up to date after a film was saved or removed here, as far as it can.
pub fn update_folder_list(film: &Path) {
    let old = listed_folders();
    let is_elsewhere = |folder: &PathBuf| canonical(folder) != canonical("".as_ref());
    let folders = old.iter().cloned().chain([film.with_file_name("")]).filter(is_elsewhere);
    let new: BTreeSet<PathBuf> = folders.filter(|folder| all_in(folder).next().is_some()).collect();
    if new == old {
        return;
    }
    if new.is_empty() {
        let _ = std::fs::remove_file(FOLDER_LIST);
    } else {
        let write = |output: Output| output.write(|file| Ok(serde_json::to_writer(file, &new)?));
        let _ = Output::prepare(FOLDER_LIST.as_ref()).and_then(write);
    }
}

/// The automatic films that may be of the picture that `label` describes: in the current folder, in those that it
/// lists, and beside these files. Another version's, whose scene cannot be checked by its hash, must have the same
/// `NAME` as `own`.
pub fn find<'a>(label: &Label, own: &Path, files: impl Iterator<Item = &'a Path>) -> Vec<(PathBuf, SceneMatch)> {
    let folders = listed_folders().into_iter().chain(files.map(|file| file.with_file_name(""))).chain([PathBuf::new()]);
    let distinct: BTreeMap<PathBuf, PathBuf> =
        folders.filter_map(|folder| Some((canonical(&folder)?, folder))).collect();
    let with_match = |path: PathBuf| {
        let scene_match = check_subject(&FilmFile::open(&path).ok()?.label, label, "").ok()?;
        (scene_match == SceneMatch::Same || name(&path) == name(own)).then_some((path, scene_match))
    };
    distinct.values().flat_map(|folder| all_in(folder)).filter_map(with_match).collect()
}
