//! Reads meshes. A new format is a file with a `read` function, and a line in [`READERS`].

mod builder;
mod colors;
pub mod measures;
mod mtl;
mod obj;
mod ply;
mod ply_file;
mod polygon;
mod statements;
mod stl;
mod stl_colors;
mod textures;

use std::path::Path;
use std::sync::Arc;

pub use builder::{Builder, position, single_precision, skipped};
use burnish_core::scene::{Mesh, Object, Shape};
use glam::DAffine3;
pub use statements::number;

use crate::assets::Assets;
use crate::description::{Description, Model};
use crate::{Error, files};

/// A mesh file that is being read.
#[derive(Clone, Copy)]
struct Source<'a> {
    assets: &'a Assets,
    path: &'a Path,
    bytes: &'a [u8],
    /// Whether the file's own materials will be seen. If not, the files that they name need not exist.
    with_materials: bool,
}

impl Source<'_> {
    /// Keeps outputs from replacing a file that this one names. One that cannot be found needs no such care.
    fn mention(&self, name: &str) {
        if let Ok(path) = self.assets.resolve_exported(self.path, name) {
            self.assets.mention(&path);
        }
    }
}

/// A reader's error is the cause alone.
type Reader = fn(Source) -> Result<builder::Builder, String>;

const READERS: [(&str, Reader); 3] = [("obj", obj::read), ("ply", ply::read), ("stl", stl::read)];

fn reader(path: &Path) -> Option<Reader> {
    READERS.iter().find(|(extension, _)| *extension == files::extension(path)).map(|&(_, reader)| reader)
}

pub fn is_known(path: &Path) -> bool {
    reader(path).is_some()
}

pub fn known_extensions() -> String {
    READERS.map(|(extension, _)| format!(".{extension}")).join(", ") + ", .gltf, .glb"
}

pub fn description(assets: &Assets, path: &Path) -> Result<Description, Error> {
    // STL names no axis, but slicers and CAD programs all stand a part on the plane z = 0.
    let is_z_up = files::extension(path) == "stl";
    Ok(Description::Model(Model { objects: vec![object(assets, path, true)?], is_z_up, ..Model::default() }))
}

/// In the file's own coordinates.
pub fn object(assets: &Assets, path: &Path, with_materials: bool) -> Result<Object, Error> {
    let reader =
        reader(path).ok_or_else(|| Error::new(path, format!("a mesh must be one of {}", known_extensions())))?;
    let builder = reader(Source { assets, path, bytes: &assets.read(path)?, with_materials });
    let (mesh, skipped) = builder.and_then(builder::Builder::finish).map_err(|cause| Error::new(path, cause))?;
    if let Some(skipped) = skipped {
        assets.warn(path, skipped);
    }
    let shape = Shape::Mesh { mesh: Arc::new(mesh), smooth: None };
    Ok(Object { shape, transform: DAffine3::IDENTITY, material: None })
}

/// The shape alone of a PLY file of any name, or `None` if it has no area.
pub fn read_ply(assets: &Assets, path: &Path) -> Result<Option<Mesh>, Error> {
    let builder = ply::read(Source { assets, path, bytes: &assets.read(path)?, with_materials: false });
    let mesh = builder.and_then(|builder| surface(Builder { colors: Vec::new(), ..builder }));
    mesh.map_err(|cause| Error::new(path, cause))
}

/// `None` if no face has any area, which is harmless in one part of a larger scene.
pub fn surface(builder: Builder) -> Result<Option<Mesh>, String> {
    match builder.finish() {
        Err(cause) if cause.starts_with(builder::NO_SURFACE) => Ok(None),
        finished => finished.map(|(mesh, _)| Some(mesh)),
    }
}
