//! Reads the scenes of pbrt-v4, and of version 3 where the meaning carries over.

use std::path::Path;

use burnish_core::scene::Scene;

use crate::Error;
use crate::import::Import;

pub fn scene(_: &Import, path: &Path) -> Result<Scene, Error> {
    Err(Error::new(path, "pbrt cannot be read yet"))
}
