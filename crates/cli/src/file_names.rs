//! The names of files that go with an output.

use std::path::{Path, PathBuf};

/// A file beside this one, with another ending in place of its extension.
pub fn sibling(path: &Path, ending: &str) -> PathBuf {
    // With the endings, the name stays within the usual limit of 255 bytes.
    const LONGEST_STEM: usize = 170;
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    path.with_file_name(format!("{}.{ending}", &stem[..stem.floor_char_boundary(LONGEST_STEM)]))
}

/// Four hexadecimal digits that stand for a value in a file's name.
pub fn tag(value: impl serde::Serialize) -> String {
    blake3::hash(&serde_json::to_vec(&value).unwrap_or_default()).to_hex()[..4].into()
}
