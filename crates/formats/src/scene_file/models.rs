//! The mesh and glTF files that objects name.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use burnish_core::scene::Object;
use rayon::prelude::*;

use super::Context;
use super::value::{Result, Value};
use crate::import::{Import, MOST_OBJECTS};
use crate::{Error, LoadOptions, files, gltf, mesh};

/// A glTF file may have many, and other files have one mesh.
type Model = Arc<[Object]>;

/// Each file's objects, or why it cannot be read, by every name that the scene gives it.
pub struct Models {
    by_name: HashMap<String, std::result::Result<Model, Error>>,
    /// How many objects have been made of them.
    placed: AtomicUsize,
}

fn read_model(context: Context, path: &Path, with_materials: bool) -> std::result::Result<Model, Error> {
    let assets = &context.assets.confined_to(path);
    if matches!(files::extension(path).as_str(), "gltf" | "glb") {
        let options = LoadOptions { camera: None, ..context.options };
        let replacements = Default::default();
        return Ok(gltf::objects(&Import::new(assets, options, true, &replacements), path, with_materials)?.into());
    }
    Ok([mesh::object(assets, path, with_materials)?].into())
}

impl Models {
    /// Reads each file once, in parallel. `uses` has their names, and whether their own materials are to show.
    /// Faults are left for [`take`](Self::take) to report, in order.
    pub fn load<'a>(uses: impl Iterator<Item = (&'a str, bool)>, context: Context) -> Self {
        let mut names: HashMap<&str, bool> = HashMap::new();
        uses.for_each(|(name, with_materials)| *names.entry(name).or_default() |= with_materials);
        let mut files: HashMap<PathBuf, (PathBuf, bool, Vec<&str>)> = HashMap::new();
        for (name, with_materials) in names {
            if let Ok(path) = context.assets.resolve(context.path, name) {
                let entry = files.entry(context.assets.files.identity(&path)).or_insert((path, false, Vec::new()));
                entry.1 |= with_materials;
                entry.2.push(name);
            }
        }
        let meshes = files.into_par_iter().flat_map_iter(|(_, (path, with_materials, names))| {
            let mesh = read_model(context, &path, with_materials);
            names.into_iter().map(move |name| (name.to_string(), mesh.clone()))
        });
        Self { by_name: meshes.collect(), placed: AtomicUsize::new(0) }
    }

    /// The objects of a file, for one more use of it.
    pub fn take(&self, file: Value, context: Context) -> Result<Model> {
        let model = match self.by_name.get(file.text()?) {
            Some(model) => model.clone().map_err(|cause| file.failure(cause))?,
            None => return context.file(file).and(Err(file.fault("cannot be found"))),
        };
        if self.placed.fetch_add(model.len(), Ordering::Relaxed) + model.len() > MOST_OBJECTS {
            return Err(file.fault(format!("takes the scene past the limit of {MOST_OBJECTS} objects")));
        }
        Ok(model)
    }
}
