//! Reads Burnish's own scene files. `docs/scenes.md` describes them.

mod camera;
mod changes;
mod import;
mod layout;
mod lighting;
mod material;
mod material_keys;
mod medium;
mod models;
mod objects;
mod pieces;
mod schema;
mod settings;
mod texture;
mod transform;
mod value;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use burnish_core::scene::{Camera, Image, Scene, Settings, Viewpoint};
use layout::{Form, Layout, LazyLayout, key};
pub use lighting::Adjustment;
use material::Palette;
use models::Models;
use pieces::{List, Piece};
pub use schema::schema;
use toml::Spanned;
use toml::de::{DeTable, DeValue};
use value::{Fault, Result, Table, Value};

use crate::assets::Assets;
use crate::error::suggestion;
use crate::images::Interpretation;
use crate::{Error, LoadOptions, files};

static LAYOUT: LazyLayout = LazyLayout::new(|| {
    let keys = [
        key("import", Form::Text.or(Form::Table(&import::LAYOUT)), "Another file's scene to build on"),
        key("render", Form::Table(&settings::LAYOUT), "How the scene is rendered"),
        key("camera", Form::Table(&camera::LAYOUT), "Without it, a camera frames the objects"),
        key("environment", Form::Table(&lighting::ENVIRONMENT), "The light from all round"),
        key("medium", Form::Table(&medium::LAYOUT), "Fog around the camera"),
        key("materials", Form::Map(Form::Table(&material_keys::LAYOUT).into()), "Materials by their names"),
        key("objects", Form::List(Form::Table(&objects::LAYOUT).into()), "Shapes and meshes"),
        key("lights", Form::List(Form::Table(&lighting::LIGHT).into()), "Suns, points and spots"),
    ];
    Layout::plain("scene's top", keys)
});

/// The file that is being read, and so the folder that its paths start from.
#[derive(Clone, Copy)]
struct Context<'a> {
    assets: &'a Assets,
    path: &'a Path,
    options: LoadOptions<'a>,
}

impl Context<'_> {
    fn file(self, value: Value) -> Result<PathBuf> {
        self.assets.resolve(self.path, value.text()?).map_err(|cause| value.failure(cause))
    }

    fn image(self, table: &Table, interpretation: Interpretation) -> Result<Arc<Image>> {
        let file = table.require("file")?;
        self.assets.image(&self.file(file)?, interpretation).map_err(|cause| file.failure(cause))
    }

    fn sky(self, table: &Table) -> Result<Arc<Image>> {
        let file = table.require("file")?;
        let sky = self.assets.sky(&self.file(file)?).map_err(|cause| file.failure(cause))?;
        Ok(sky.image(Interpretation::Stated))
    }

    /// The files that any table within `holder` names.
    fn files_in(self, holder: Option<Value>) -> Vec<PathBuf> {
        let mut files = Vec::new();
        let mut visit = |table: &Table| files.extend(table.get("file").and_then(|file| self.file(file).ok()));
        holder.into_iter().for_each(|holder| holder.visit_tables(&mut visit));
        files
    }
}

enum Failure {
    Here(Fault),
    /// It shows its own place, in another file.
    Imported(Error),
}

impl From<Fault> for Failure {
    fn from(fault: Fault) -> Self {
        Self::Here(fault)
    }
}

type Outcome<E> = std::result::Result<(Scene, Option<Adjustment>), E>;

/// Any other file than a scene file is read as one that only imports it, so that changes can be made to that.
pub fn read(assets: &Assets, path: &Path, options: LoadOptions) -> Outcome<Error> {
    let bytes = (files::extension(path) == "toml").then(|| assets.read(path)).transpose()?;
    let text = bytes.as_deref().map(files::text).unwrap_or_default();
    let import = bytes.is_none().then(|| path.file_name().unwrap_or_default().to_string_lossy());
    parse(&text, import.as_deref(), Context { assets, path, options }).map_err(|failure| match failure {
        Failure::Here(Fault { span, problem }) => match changes::source(&span) {
            Some(number) => {
                Error::new(path, format!("--set {}: {}", options.changes[number], problem.replace('\n', "; ")))
            }
            None if span.is_empty() && span.start == 0 && import.is_some() => Error::new(path, problem),
            None => Error::in_text(path, &text, span, &problem),
        },
        Failure::Imported(error) => error,
    })
}

fn parse(text: &str, import: Option<&str>, context: Context) -> Outcome<Failure> {
    let LoadOptions { changes, environment, camera, .. } = context.options;
    let changes: Vec<String> = changes.iter().map(|change| changes::with_toml_number(change)).collect();
    // A change may count its way along a list.
    let mut pieces = pieces::find(text);
    let subjects = Vec::from_iter(changes.iter().filter_map(|change| changes::subject(change)));
    pieces.retain(|piece| !subjects.iter().any(|subject| subject == piece.list));
    let rest = pieces::rest(text, &pieces);
    let mut entries = DeTable::parse(&rest).map_err(Fault::from)?.into_inner();
    entries.extend(
        import.map(|name| (Spanned::new(0..0, "import".into()), Spanned::new(0..0, DeValue::String(name.into())))),
    );
    mention_files(&Table::root(&entries), context);
    if environment.is_some() {
        // It is about to be replaced, and so is left unread.
        entries.remove("environment");
    }
    let mut document = Spanned::new(0..0, DeValue::Table(entries));
    changes.iter().enumerate().try_for_each(|(number, change)| changes::apply(&mut document, change, number))?;

    let root = Table::root(document.get_ref().as_table().expect("a change only sets what is in it"));
    if camera.is_some() && root.get("import").is_none() {
        let cause = "only glTF files have cameras to choose from, and this scene imports none";
        return Err(Failure::Imported(Error::new(context.path, cause)));
    }
    root.check(&LAYOUT)?;
    scene(&root, &pieces, context)
}

fn scene(root: &Table, pieces: &[Piece], context: Context) -> Outcome<Failure> {
    let render = root.get("render").map(Value::table).transpose()?;
    let own_settings =
        |usual: Settings| render.as_ref().map_or(Ok(usual.clone()), |table| settings::read(table, usual));
    let own_size = render.as_ref().map_or(Ok(None), settings::size)?;
    // A mistake in the table is reported before any large file is read.
    own_settings(Settings::default())?;
    let own_medium = root.get("medium").map(medium::read).transpose()?;
    let options = LoadOptions { size: context.options.size.or(own_size), ..context.options };
    let context = Context { options, ..context };
    let lights = List::new(root, "lights", pieces)?
        .read(|table, lights| lighting::light(table).map(|light| lights.push(light)))?;
    let objects = List::new(root, "objects", pieces)?;
    let models = preload(root, &objects, context)?;

    let (environment, adjustment) = match root.get("environment") {
        None => (None, None),
        Some(value) => {
            let table = value.table()?;
            let adjustment = lighting::adjustment(&table);
            if options.environment.is_some() || value.is_implied() && adjustment.is_ok() {
                (None, Some(adjustment?))
            } else {
                (Some(lighting::environment(&table, context)?), None)
            }
        }
    };
    let palette = Palette::read(root.get("materials"), context)?;
    let replaces_environment = options.environment.is_some() || environment.is_some();
    let is_restaged = root.get("camera").is_some_and(|camera| !camera.is_implied()) || !lights.is_empty();
    let imported =
        root.get("import").map(|value| import::read(value, replaces_environment, is_restaged, &palette, context));
    let (mut scene, imported_names) =
        imported.transpose()?.unwrap_or_else(|| (crate::staging::empty_scene(options.size), Default::default()));
    let mut objects = objects.read(|table, made| objects::read(table, &palette, &models, context, made))?;
    objects.splice(..0, std::mem::take(&mut scene.objects));
    warn_of_unused(root, &palette, &imported_names, context);
    scene.lights.extend(lights);
    let mut scene = Scene {
        settings: own_settings(scene.settings)?,
        environment: environment.unwrap_or(scene.environment),
        medium: own_medium.or(scene.medium),
        objects,
        ..scene
    };

    if let Some(value) = root.get("camera") {
        let own = camera::read(&value.table()?, if value.is_implied() { scene.camera() } else { Camera::default() })?;
        // A camera that was asked for by name wins over the file's, as flags do.
        if value.is_a_change() || options.camera.is_none() {
            scene.viewpoint = Viewpoint::Camera(own);
        }
    }
    Ok((scene, adjustment))
}

/// Reads all meshes and images in parallel.
fn preload(root: &Table, objects: &List, context: Context) -> Result<Models> {
    let may_name_a_file = |text: &str| text.contains("file") || text.contains('\\');
    let files = objects.read_if(may_name_a_file, |object, files| {
        let model = object.get("file").and_then(|file| file.text().ok());
        let material = object.get("material");
        files.push((model.map(String::from), material.is_none(), context.files_in(material)));
        Ok(())
    })?;
    let uses = files.iter().filter_map(|(model, with_materials, _)| Some((model.as_deref()?, *with_materials)));
    let images = files.iter().flat_map(|(.., images)| images).cloned();
    let images = images.chain(context.files_in(root.get("materials")));
    let skies = context.files_in(root.get("environment"));
    let read_skies = || skies.iter().for_each(|sky| drop(context.assets.sky(sky)));
    let read_images = || rayon::join(|| context.assets.preload(images), read_skies);
    Ok(rayon::join(|| Models::load(uses, context), read_images).0)
}

/// Keeps outputs from replacing the files that the text names, even those that the command line leaves unread.
fn mention_files(root: &Table, context: Context) {
    let objects = root.get("objects").and_then(|objects| objects.list().ok()).into_iter().flatten();
    let named = root.values().chain(objects).flat_map(|holder| context.files_in(Some(holder)));
    let imported = root.get("import").and_then(|file| context.file(file).ok());
    named.chain(imported).for_each(|file| context.assets.mention(&file));
}

/// A material that is meant to replace another would otherwise replace nothing, in silence, if its name is misspelt.
fn warn_of_unused(root: &Table, palette: &Palette, imported: &BTreeSet<String>, context: Context) {
    // Each hint compares a name with all the others.
    const MOST_HINTS: usize = 16;
    let Some(materials) = root.get("materials").and_then(|materials| materials.table().ok()) else { return };
    let may_replace = |name| root.get("import").is_some() || materials.get(name).is_some_and(Value::is_a_change);
    let unused: BTreeSet<&str> =
        palette.unused().filter(|&name| !imported.contains(name) && may_replace(name)).collect();
    for (index, name) in unused.iter().enumerate() {
        let mut warning = format!("nothing uses the material {name:?}, and it replaces none");
        if index < MOST_HINTS {
            let others = palette.0.keys().copied().filter(|other| !unused.contains(other));
            warning += &format!("; {}", suggestion(name, imported.iter().map(String::as_str).chain(others)));
        }
        context.assets.warn(context.path, warning);
    }
}
