//! Reads Burnish's own scene files. `docs/scenes.md` describes them.

mod camera;
mod import;
mod lighting;
mod material;
mod medium;
mod objects;
mod texture;
mod value;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use burnish_core::scene::{Image, Medium, Scene, Settings, Viewpoint};
use toml::de::DeTable;
use value::{Fault, Result, Table, Value};

use crate::assets::Assets;
use crate::{Error, Wishes, files};

/// The file that is being read, and so the folder that its paths start from.
#[derive(Clone, Copy)]
struct Context<'a> {
    assets: &'a Assets,
    path: &'a Path,
    wishes: Wishes<'a>,
    /// The scene's own medium, which is outside every material's.
    air: Option<&'a Arc<Medium>>,
}

impl Context<'_> {
    fn file(self, value: Value) -> Result<PathBuf> {
        self.assets.files.resolve(self.path, value.text()?).map_err(|cause| value.failure(cause))
    }

    fn image(self, table: &Table) -> Result<Arc<Image>> {
        let file = table.require("file")?;
        self.assets.image(&self.file(file)?).map_err(|cause| file.failure(cause))
    }
}

pub fn read(assets: &Assets, path: &Path, wishes: Wishes) -> std::result::Result<Scene, Error> {
    let bytes = assets.read(path)?;
    let text = files::text(&bytes);
    let document = DeTable::parse(&text)
        .map_err(|error| Error::in_text(path, &text, error.span().unwrap_or(0..0), error.message()))?;
    if wishes.camera.is_some() && !document.get_ref().contains_key("import") {
        return Err(Error::new(path, "only glTF files have cameras to choose from, and this scene imports none"));
    }
    let scene = scene(&Table::root(&document), Context { assets, path, wishes, air: None });
    scene.map_err(|fault| match fault {
        Failure::Here(fault) => Error::in_text(path, &text, fault.span, &fault.problem),
        Failure::Imported(error) => error,
    })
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

fn scene(root: &Table, context: Context) -> std::result::Result<Scene, Failure> {
    root.allow(
        "the scene",
        &[&["import", "render", "camera", "environment", "medium", "materials", "objects", "lights"]],
    )?;
    let list = |key| root.or(key, Vec::new(), |value| value.list()?.map(Value::table).collect());
    let (render, camera) = (root.get("render").map(Value::table).transpose()?, root.get("camera"));
    let own_settings = |usual: Settings| render.as_ref().map_or(Ok(usual.clone()), |table| settings(table, usual));
    let Settings { width, height, .. } = own_settings(Settings::default())?;
    let camera = camera.map(|value| camera::read(&value.table()?).map(Viewpoint::Camera)).transpose()?;
    let lights: Vec<_> = list("lights")?.iter().map(lighting::light).collect::<Result<_>>()?;
    let air = root.or("medium", None, medium::read)?;
    let context = Context { air: air.as_ref(), ..context };
    // An environment that is about to be replaced is left unread.
    let (objects, environment) =
        (list("objects")?, root.get("environment").filter(|_| context.wishes.environment.is_none()));

    let mut images = Vec::new();
    let holders =
        objects.iter().filter_map(|object| object.get("material")).chain(root.get("materials")).chain(environment);
    holders.for_each(|holder| {
        holder.visit_tables(&mut |table| images.extend(table.get("file").and_then(|file| context.file(file).ok())))
    });
    let (models, ()) = rayon::join(|| objects::Models::load(&objects, context), || context.assets.preload(images));

    let environment = environment.map(|value| lighting::environment(&value.table()?, context)).transpose()?;
    let palette = material::Palette::read(root.get("materials"), context)?;
    let has_size = render.as_ref().is_some_and(|table| table.get("width").or(table.get("height")).is_some());
    let mut scene = match root.get("import") {
        None => Scene::default(),
        Some(value) => {
            let wishes = Wishes { size: context.wishes.size.or(has_size.then_some((width, height))), ..context.wishes };
            import::read(value, root, &palette, Context { wishes, ..context })?
        }
    };
    for table in &objects {
        objects::read(table, &palette, &models, context, &mut scene.objects)?;
    }
    scene.lights.extend(lights);
    Ok(Scene {
        settings: own_settings(scene.settings)?,
        // A camera that was asked for by name wins, as flags do.
        viewpoint: camera.filter(|_| context.wishes.camera.is_none()).unwrap_or(scene.viewpoint),
        environment: environment.unwrap_or(scene.environment),
        medium: if root.get("medium").is_some() { air.clone() } else { scene.medium },
        ..scene
    })
}

fn settings(table: &Table, usual: Settings) -> Result<Settings> {
    let keys =
        ["width", "height", "samples", "max_bounces", "seed", "filter", "filter_radius", "shade", "view", "exposure"];
    table.allow("[render]", &[&keys])?;
    let whole = |key, default: u64, range| table.or(key, default, |value| value.whole(range));
    let side = |key, default: u32| Ok(whole(key, default.into(), 1..=Settings::MAX_SIDE.into())? as u32);
    let (width, height) = (side("width", usual.width)?, side("height", usual.height)?);
    let most_stops = f64::from(Settings::MAX_EXPOSURE);
    Ok(Settings {
        width,
        height,
        crop: usual.crop,
        samples: whole("samples", usual.samples, 1..=Settings::MAX_SAMPLES)?,
        max_bounces: whole("max_bounces", usual.max_bounces.into(), 0..=Settings::MAX_BOUNCES.into())? as u32,
        seed: whole("seed", usual.seed, 0..=u64::MAX)?,
        filter: table.or("filter", usual.filter, Value::named)?,
        filter_radius: table.or(
            "filter_radius",
            usual.filter_radius.filter(|_| table.get("filter").is_none()),
            |value| Ok(Some(value.number(0.0..=Settings::MAX_FILTER_RADIUS.into())? as f32)),
        )?,
        shade: table.or("shade", usual.shade, Value::named)?,
        view: table.or("view", usual.view, Value::named)?,
        exposure: table.number("exposure", usual.exposure.into(), -most_stops..=most_stops)? as f32,
    })
}
