//! Reads Burnish's own scene files. `docs/scenes.md` describes them.

mod camera;
mod lighting;
mod material;
mod objects;
mod texture;
mod value;

use std::path::{Path, PathBuf};

use burnish_core::scene::{Scene, Settings, Viewpoint};
use toml::de::DeTable;
use value::{Result, Table, Value};

use crate::assets::Assets;
use crate::{Error, files};

/// The file that is being read, and so the folder that its paths start from.
#[derive(Clone, Copy)]
struct Context<'a> {
    assets: &'a Assets,
    path: &'a Path,
}

impl Context<'_> {
    fn file(self, value: Value) -> Result<PathBuf> {
        self.assets.files.resolve(self.path, value.text()?).map_err(|cause| value.failure(cause))
    }

    fn image(self, table: &Table) -> Result<std::sync::Arc<burnish_core::scene::Image>> {
        let file = table.require("file")?;
        self.assets.image(&self.file(file)?).map_err(|cause| file.failure(cause))
    }
}

/// Without `with_environment`, that table is about to be replaced, and is left unread.
pub fn read(assets: &Assets, path: &Path, with_environment: bool) -> std::result::Result<Scene, Error> {
    let bytes = assets.read(path)?;
    let text = files::text(&bytes);
    let document = DeTable::parse(&text)
        .map_err(|error| Error::in_text(path, &text, error.span().unwrap_or(0..0), error.message()))?;
    let scene = scene(&Table::root(&document), Context { assets, path }, with_environment);
    scene.map_err(|fault| Error::in_text(path, &text, fault.span, &fault.problem))
}

fn scene(root: &Table, context: Context, with_environment: bool) -> Result<Scene> {
    root.allow("the scene", &[&["render", "camera", "environment", "materials", "objects", "lights"]])?;
    let list = |key| root.or(key, Vec::new(), |value| value.list()?.map(Value::table).collect());
    let settings = root.or("render", Settings::default(), |value| settings(&value.table()?))?;
    let viewpoint =
        root.or("camera", Viewpoint::default(), |value| camera::read(&value.table()?).map(Viewpoint::Camera))?;
    let lights = list("lights")?.iter().map(lighting::light).collect::<Result<_>>()?;
    let (objects, environment) = (list("objects")?, root.get("environment").filter(|_| with_environment));

    let mut images = Vec::new();
    let holders =
        objects.iter().filter_map(|object| object.get("material")).chain(root.get("materials")).chain(environment);
    holders.for_each(|holder| {
        holder.visit_tables(&mut |table| images.extend(table.get("file").and_then(|file| context.file(file).ok())))
    });
    let (meshes, ()) = rayon::join(|| objects::Meshes::load(&objects, context), || context.assets.preload(images));

    let environment =
        environment.map(|value| lighting::environment(&value.table()?, context)).transpose()?.unwrap_or_default();
    let palette = material::Palette::read(root.get("materials"), context)?;
    let objects =
        objects.iter().map(|table| objects::read(table, &palette, &meshes, context)).collect::<Result<_>>()?;
    Ok(Scene { settings, viewpoint, environment, objects, lights })
}

fn settings(table: &Table) -> Result<Settings> {
    table.allow(
        "[render]",
        &[&["width", "height", "samples", "max_bounces", "seed", "filter", "shade", "view", "exposure"]],
    )?;
    let usual = Settings::default();
    let whole = |key, default: u64, range| table.or(key, default, |value| value.whole(range));
    let side = |key, default: u32| Ok(whole(key, default.into(), 1..=Settings::MAX_SIDE.into())? as u32);
    let (width, height) = (side("width", usual.width)?, side("height", usual.height)?);
    let most_stops = f64::from(Settings::MAX_EXPOSURE);
    Ok(Settings {
        width,
        height,
        crop: None,
        samples: whole("samples", usual.samples, 1..=Settings::MAX_SAMPLES)?,
        max_bounces: whole("max_bounces", usual.max_bounces.into(), 0..=Settings::MAX_BOUNCES.into())? as u32,
        seed: whole("seed", usual.seed, 0..=u64::MAX)?,
        filter: table.or("filter", usual.filter, Value::named)?,
        shade: table.or("shade", usual.shade, Value::named)?,
        view: table.or("view", usual.view, Value::named)?,
        exposure: table.number("exposure", usual.exposure.into(), -most_stops..=most_stops)? as f32,
    })
}
