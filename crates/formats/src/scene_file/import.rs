//! The `import` key: a whole glTF or pbrt scene to build on.

use burnish_core::scene::Scene;

use super::material::Palette;
use super::value::{POSITIVE, Table, Value};
use super::{Context, Failure};
use crate::error::suggestion;
use crate::import::Import;

pub fn read(value: Value, root: &Table, palette: &Palette, context: Context) -> Result<Scene, Failure> {
    let index;
    let (mut file, mut wishes) = (value, context.wishes);
    if value.is_table() {
        let table = value.table()?;
        table.allow("`import`", &[&["file", "camera", "light_scale"]])?;
        file = table.require("file")?;
        if let Some(camera) = table.get("camera").filter(|_| wishes.camera.is_none()) {
            index = camera
                .text()
                .map(String::from)
                .or_else(|_| camera.whole(0..=u32::MAX.into()).map(|index| index.to_string()))?;
            wishes.camera = Some(&index);
        }
        wishes.light_scale =
            wishes.light_scale.or(table.get("light_scale").map(|scale| scale.number(POSITIVE)).transpose()?);
    }
    let path = context.file(file)?;
    if !path.exists() {
        return Err(file.fault("cannot be found").into());
    }
    let import = Import::new(
        context.assets,
        wishes,
        wishes.environment.is_some() || root.get("environment").is_some(),
        &palette.0,
    );
    let scene = import.read(&path).map_err(Failure::Imported)?;

    // A misspelt name would otherwise replace nothing, in silence.
    let known = import.into_material_names();
    let objects = root.get("objects").and_then(|objects| objects.list().ok()).into_iter().flatten();
    let used: std::collections::HashSet<&str> =
        objects.filter_map(|object| object.table().ok()?.get("material")?.text().ok()).collect();
    for name in palette.0.keys().filter(|&&name| !known.contains(name) && !used.contains(&name)) {
        let hint = suggestion(name, known.iter().map(String::as_str));
        context.assets.note(
            context.path,
            format!("no object uses the material {name:?}, and the import has none of that name; {hint}"),
        );
    }
    Ok(scene)
}
