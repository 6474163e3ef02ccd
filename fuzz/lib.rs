//! What the fuzz targets share. `docs/architecture.md` says how to run them.

use std::path::PathBuf;
use std::sync::LazyLock;

use burnish_formats::{Files, LoadOptions};

/// Has an image and a mesh for scenes to name.
static FOLDER: LazyLock<tempfile::TempDir> = LazyLock::new(|| {
    rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global().unwrap();
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("a.ppm"), b"P6 2 2 255 abcdefghijkl").unwrap();
    std::fs::write(folder.path().join("a.obj"), b"v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n").unwrap();
    folder
});

pub fn written(name: &str, bytes: &[u8]) -> PathBuf {
    let path = FOLDER.path().join(name);
    std::fs::write(&path, bytes).unwrap();
    path
}

/// Any error is fine. A panic, a hang or running out of memory is not.
pub fn load(name: &str, bytes: &[u8], changes: &[String]) {
    let options = LoadOptions { approximate: true, changes, ..LoadOptions::default() };
    let _ = burnish_formats::load_with(Files::Disk, &written(name, bytes), options);
}

/// The bytes before the first zero, and those after it.
pub fn halves(bytes: &[u8]) -> (&[u8], &[u8]) {
    bytes.iter().position(|&byte| byte == 0).map_or((bytes, &[]), |at| (&bytes[..at], &bytes[at + 1..]))
}
