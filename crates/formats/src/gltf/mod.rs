//! Reads glTF 2.0.

use std::path::Path;

use burnish_core::scene::{Object, Scene};

use crate::Error;
use crate::import::Import;

pub fn scene(_: &Import, path: &Path) -> Result<Scene, Error> {
    Err(Error::new(path, "glTF cannot be read yet"))
}

/// The surfaces of the file's default scene. Without `with_materials`, the files that only they name need not exist.
pub fn objects(import: &Import, path: &Path, _with_materials: bool) -> Result<Vec<Object>, Error> {
    scene(import, path).map(|scene| scene.objects)
}
