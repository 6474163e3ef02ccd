//! Reads the scenes of pbrt-v4, and of version 3 where the meaning carries over. `docs/pbrt.md` describes what is read.
//!
//! The files are parsed ([`sources`]) and walked through ([`walk`]), which gives an [`Outline`](outline::Outline).
//! Then what the scene uses of that is built, with its meshes and images read in parallel.

mod camera;
mod color_space;
mod entity;
mod film;
mod lights;
mod materials;
mod media;
mod names;
mod objects;
mod outline;

mod report;
mod shapes;
mod sky;
mod sources;
mod spectrum;
mod statements;
mod tables;
mod tokens;
mod transform;
mod walk;

use std::path::Path;

use burnish_core::color::Rgb;
use burnish_core::scene::{Environment, Scene, Viewpoint};
use materials::Palette;
use report::{Result, Warnings};
use sources::Sources;

use crate::description::{CompleteScene, Description};
use crate::import::Import;
use crate::{Error, files};

/// What all the parts of a scene are read with.
struct Reader<'a> {
    import: &'a Import<'a>,
    sources: &'a Sources,
    warnings: &'a Warnings,
    is_version_3: bool,
}

pub fn description(import: &Import, path: &Path) -> std::result::Result<Description, Error> {
    let assets = import.assets;
    let mut sources = Sources::default();
    let warnings = Warnings::default();
    let parsed = sources.load(assets, path, &files::text(&assets.read(path)?));
    let reader = Reader { import, sources: &sources, warnings: &warnings, is_version_3: sources.is_version_3() };
    let complete = parsed.and_then(|()| build(&reader)).map_err(|fault| fault.into_error(assets, &sources.paths))?;
    sources.mention_all(assets);
    sources.warn_of_unread(&warnings);
    warnings.hand_over(assets, &sources.paths);
    let scene = &complete.scene;
    let glows = scene.objects.iter().any(|object| object.material.as_ref().is_none_or(|material| material.emits()));
    let has_sky = import.replaces_environment || scene.environment != Environment::Constant(Rgb::ZERO);
    if !glows && !has_sky && scene.lights.is_empty() {
        assets.warn(path, "it names no lights, so it is black; --env FILE gives it an environment");
    }
    Ok(Description::Complete(Box::new(complete)))
}

fn build<'a>(reader: &'a Reader<'a>) -> Result<CompleteScene> {
    let outline = walk::outline(reader)?;
    let film = film::read(&outline, reader)?;
    let (camera, screen_camera) = camera::read(outline.camera.as_ref(), &film)?;
    let lights = lights::read(&outline.lights, film.gain)?;
    let mut palette = Palette::new(&outline, reader, film.gain);
    // In pbrt the camera is in the medium that the file names, whatever encloses it.
    let medium = palette.medium(outline.camera_medium)?.or((!outline.media.entities.is_empty()).then(Default::default));
    let (objects, environment) =
        rayon::join(|| objects::build(&outline, &mut palette), || sky::read(&outline.lights, film.gain));
    let viewpoint = Viewpoint::Camera(camera);
    let settings = film.settings;
    let scene = Scene { settings, viewpoint, objects: objects?, environment: environment?, lights, medium };
    Ok(CompleteScene { scene, camera: screen_camera, crop: film.crop })
}
