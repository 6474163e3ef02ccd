//! Reads glTF 2.0. `docs/gltf.md` describes what becomes of each part.
//!
//! Only what the default scene shows is read and checked. The `gltf` crate is not used, since it turns away extensions
//! that it does not know, misreads quantised data, and panics on some damaged files.

mod accessor;
mod buffers;
mod camera;
mod container;
mod draco;
mod extensions;
mod layout;
mod lights;
mod material;
mod meshopt;
mod nodes;
mod palette;
mod pose;
mod primitive;
mod schema;
mod tangents;
mod textures;
mod uri;
mod vertices;

use std::fmt::Display;
use std::path::Path;

use buffers::Buffers;
use burnish_core::scene::Object;
use layout::Layout;
use nodes::Tree;
use palette::Palette;
use schema::Document;

use crate::Error;
use crate::description::{Description, Model};
use crate::import::Import;

/// What Blender's exporter multiplies watts by.
const LUMENS_PER_WATT: f64 = 683.0;

/// An error is the place in the file and the cause.
type Result<T, E = String> = std::result::Result<T, E>;

trait At {
    /// Puts a place such as `meshes[2]` before an error.
    fn at(self, list: &str, index: impl Display) -> Self;
}

impl<T> At for Result<T> {
    fn at(self, list: &str, index: impl Display) -> Self {
        self.map_err(|cause| format!("{list}[{index}]: {cause}"))
    }
}

/// The file that is being read.
struct File<'a> {
    import: &'a Import<'a>,
    path: &'a Path,
    document: &'a Document,
    buffers: Buffers<'a>,
    tree: Tree,
    /// In bytes, with its buffers.
    size: usize,
}

impl File<'_> {
    fn warn(&self, warning: impl Display) {
        self.import.assets.warn(self.path, warning);
    }

    fn unfaithful(&self, place: impl Display, what: impl Display, stand_in: &str) {
        self.import.assets.unfaithful(format!("{}: {place}", self.path.display()), what, stand_in);
    }
}

pub fn description(import: &Import, path: &Path) -> Result<Description, Error> {
    read(import, path, |file| {
        let is_from_blender = file.document.asset.generator.as_ref().is_some_and(|name| name.contains("Blender"));
        Ok(Description::Model(Model {
            cameras: Some(camera::read(file)),
            lights: lights::read(file)?,
            objects: surfaces(file, true)?,
            is_z_up: false,
            has_reliable_winding: true,
            light_conversion: is_from_blender.then_some(LUMENS_PER_WATT),
        }))
    })
}

/// The surfaces of the file's default scene. Without `with_materials`, the files that only they name need not exist.
pub fn objects(import: &Import, path: &Path, with_materials: bool) -> Result<Vec<Object>, Error> {
    read(import, path, |file| surfaces(file, with_materials))
}

fn read<T>(import: &Import, path: &Path, make: impl FnOnce(&File) -> Result<T>) -> Result<T, Error> {
    let bytes = import.assets.read(path)?;
    let (document, binary) = container::open(&bytes).map_err(|cause| Error::new(path, cause))?;
    uri::mention_all(import.assets, path, &document);
    let made = Tree::new(&document).and_then(|tree| {
        let buffers = Buffers::read(import.assets, path, &document, binary)?;
        let file = File { import, path, document: &document, size: bytes.len() + buffers.bytes(), buffers, tree };
        extensions::report_unknown(&file);
        make(&file)
    });
    made.map_err(|cause| Error::new(path, extensions::blame(&document, cause)))
}

fn surfaces(file: &File, with_materials: bool) -> Result<Vec<Object>> {
    let mut palette = Palette::new(file, with_materials);
    let layout = Layout::new(file, &mut palette)?;
    let (meshes, textures) = rayon::join(|| layout.read_meshes(), || palette.read_textures());
    let meshes = meshes?;
    let mut textures = textures?;
    layout.objects(&meshes, |index, mesh| palette.material(index, mesh, &mut textures))
}
