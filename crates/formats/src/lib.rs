//! Scene, mesh and image files in; image and film files out. Every reader yields `burnish_core`'s one scene description.

mod assets;
mod color_space;
mod description;
mod error;
mod files;
pub mod film;
mod gltf;
mod images;
mod import;
mod mesh;
mod output;
mod pbrt;
mod readers;
mod scene_file;
mod staging;

use std::path::{Path, PathBuf};

use assets::{Assets, Findings};
use burnish_core::scene::{Environment, Scene};
pub use error::{Error, suggestion};
pub use files::Files;
use images::Interpretation;
pub use images::Stored;
use import::Import;
pub use import::LoadOptions;
pub use output::{Format, Output, Picture, Placement, Recipe, read_recipe};
pub use scene_file::schema;

/// A scene, and what there is to tell about reading it.
#[derive(Debug)]
pub struct Loaded {
    pub scene: Scene,
    /// What was chosen for the user, such as an exposure.
    pub notes: Vec<String>,
    /// What makes the picture wrong or incomplete: all that was skipped or replaced.
    pub warnings: Vec<String>,
    /// The files on disk that it came from or names, by their canonical paths.
    pub sources: Vec<PathBuf>,
}

/// A text file on disk, read as scene files are.
pub fn read_text(path: &Path) -> std::io::Result<String> {
    Ok(files::text(&Files::Disk.read(path)?).into())
}

/// Reads a scene file, or makes a scene of a mesh file. An `environment` map on disk replaces the scene's own.
///
/// Files load in parallel, on rayon's current pool.
pub fn load(files: Files, path: &Path, environment: Option<&Path>) -> Result<Loaded, Error> {
    load_with(files, path, LoadOptions { environment, ..LoadOptions::default() })
}

/// Like [`load`], with a say in how other programs' scenes are read.
pub fn load_with(files: Files, path: &Path, options: LoadOptions) -> Result<Loaded, Error> {
    let assets = Assets::new(files, options.allowed_folders)?;
    let on_disk = Assets::new(Files::Disk, &[])?;
    let read_scene = || match files::extension(path) == "toml" || !options.changes.is_empty() {
        true => scene_file::read(&assets, path, options),
        false => {
            let assets = assets.confined_to(path);
            let no_replacements = Default::default();
            let import = Import::new(&assets, options, options.environment.is_some(), &no_replacements);
            Ok((readers::read(&import, path)?, None))
        }
    };
    let read_map = |file| on_disk.sky(file).map(|sky| sky.image(Interpretation::Stated));
    let (scene, map) = rayon::join(read_scene, || options.environment.map(read_map).transpose());
    let (mut scene, adjustment) = scene?;
    if let Some(image) = map? {
        scene.environment = Environment::Image { image, strength: 1.0, rotate: 0.0 };
    }
    if let Some(adjustment) = adjustment {
        let Environment::Image { strength, rotate, .. } = &mut scene.environment else {
            return Err(Error::new(path, "--set cannot turn or scale its environment, which is no image"));
        };
        *strength *= adjustment.strength.unwrap_or(1.0);
        *rotate += adjustment.rotate.unwrap_or(0.0);
    }
    let Findings { notes, warnings, mut sources } = assets.finish(path, options.approximate)?;
    sources.extend(on_disk.finish(path, true)?.sources);
    Ok(Loaded { scene, notes, warnings, sources })
}
