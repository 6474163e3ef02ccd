//! What the readers of other programs' scenes are given.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use burnish_core::scene::Material;

use crate::assets::Assets;

/// Instances of instances can multiply without bound, so each reader counts them before it makes them.
pub const MOST_OBJECTS: usize = 1 << 25;

/// What a user asks for beyond a scene's own text.
#[derive(Clone, Copy, Debug, Default)]
pub struct LoadOptions<'a> {
    /// An equirectangular image on disk that replaces the scene's environment.
    pub environment: Option<&'a Path>,
    /// The name or the index of a glTF camera.
    pub camera: Option<&'a str>,
    /// The picture's size, on which an imported camera's field of view and crop depend.
    pub size: Option<(u32, u32)>,
    /// What one candela or lux of a glTF light is worth.
    pub light_scale: Option<f64>,
    /// Whether stand-ins are taken for what cannot be rendered faithfully.
    pub approximate: bool,
    /// Each is `KEY=VALUE`, and is set as if it stood in the scene file.
    pub changes: &'a [String],
    /// An imported file may read what lies in these folders, beside what lies in its own.
    pub allowed_folders: &'a [PathBuf],
}

pub struct Import<'a> {
    /// [Confined](Assets::confined_to) to the file that is read.
    pub assets: &'a Assets,
    pub options: LoadOptions<'a>,
    /// Whether the file's environment is about to be replaced, and so need not be read.
    pub replaces_environment: bool,
    /// Whether a scene file adds its own camera or lights.
    pub is_restaged: bool,
    replacements: &'a BTreeMap<&'a str, Arc<Material>>,
    names: Mutex<BTreeSet<String>>,
}

impl<'a> Import<'a> {
    pub fn new(
        assets: &'a Assets,
        options: LoadOptions<'a>,
        replaces_environment: bool,
        replacements: &'a BTreeMap<&'a str, Arc<Material>>,
    ) -> Self {
        Self { assets, options, replaces_environment, is_restaged: false, replacements, names: Mutex::default() }
    }

    /// Readers ask this of every material with a name, before they read it or anything that it names.
    pub fn replacement(&self, name: &str) -> Option<Arc<Material>> {
        self.names.lock().expect("nothing panics while it holds the lock").insert(name.into());
        self.replacements.get(name).cloned()
    }

    /// All that were asked about.
    pub fn into_material_names(self) -> BTreeSet<String> {
        self.names.into_inner().expect("nothing panics while it holds the lock")
    }
}
