//! Finds a scene: a file, or else one that is built in.

use std::path::Path;

use burnish_formats::{Files, LoadOptions, Loaded, suggestion};
use burnish_scenes::{Example, FILES};

/// Why a scene cannot be loaded.
#[derive(Debug, thiserror::Error)]
pub enum LoadError {
    #[error(transparent)]
    File(#[from] burnish_formats::Error),
    #[error("there is no file or built-in scene named `{name}`; {hint}")]
    Unknown { name: String, hint: String },
}

/// Reads a scene or model file, or a built-in scene by its name. An `environment` map replaces the scene's own.
pub fn load(scene: &Path, environment: Option<&Path>) -> Result<Loaded, LoadError> {
    load_with(scene, LoadOptions { environment, ..LoadOptions::default() })
}

/// Like [`load`], with a say in how other programs' scenes are read.
pub fn load_with(scene: &Path, options: LoadOptions) -> Result<Loaded, LoadError> {
    // A scene file has an extension, so a bare name is never one, even if a folder has that name.
    if scene.extension().is_some() || scene.components().count() > 1 {
        return Ok(burnish_formats::load_with(Files::Disk, scene, options)?);
    }
    let name = scene.to_string_lossy();
    let Some(example) = Example::named(&name) else {
        let file = scene.with_extension("toml");
        let hint = match file.to_str().filter(|_| file.is_file()) {
            Some(file) => format!("did you mean `{file}`?"),
            None => suggestion(&name, Example::all().map(|example| example.name)),
        };
        return Err(LoadError::Unknown { name: name.into(), hint });
    };
    Ok(burnish_formats::load_with(Files::Memory(FILES), example.path.as_ref(), options)?)
}
