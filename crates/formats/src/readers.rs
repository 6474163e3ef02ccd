//! Reads another program's file with the reader for its format, and then stages it.

use std::path::Path;

use burnish_core::scene::Scene;

use crate::description::Description;
use crate::import::{Import, LoadOptions};
use crate::{Error, files, gltf, mesh, pbrt, staging};

type Reader = fn(&Import, &Path) -> Result<Description, Error>;

const READERS: [(&str, Reader); 3] =
    [("gltf", gltf::description), ("glb", gltf::description), ("pbrt", pbrt::description)];

pub fn read(import: &Import, path: &Path) -> Result<Scene, Error> {
    let Import { assets, options, replaces_environment, is_restaged, .. } = *import;
    let LoadOptions { camera, size, light_scale, .. } = options;
    let request = staging::Request { assets, path, camera, size, light_scale, replaces_environment, is_restaged };
    staging::stage(describe(import, path)?, request)
}

fn describe(import: &Import, path: &Path) -> Result<Description, Error> {
    match READERS.iter().find(|(extension, _)| *extension == files::extension(path)) {
        Some((_, reader)) => reader(import, path),
        None if mesh::is_known(path) => mesh::description(import.assets, path),
        None => Err(Error::new(
            path,
            format!("a scene must be a .toml or .pbrt file, or a model: {}", mesh::known_extensions()),
        )),
    }
}
