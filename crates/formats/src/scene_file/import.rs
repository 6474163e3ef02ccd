//! The `import` key: another file's whole scene to build on.

use std::collections::BTreeSet;

use burnish_core::scene::Scene;

use super::layout::{Form, Layout, LazyLayout, key, required};
use super::material::Palette;
use super::value::{POSITIVE, Value};
use super::{Context, Failure};
use crate::import::Import;
use crate::readers;

pub static LAYOUT: LazyLayout = LazyLayout::new(|| {
    let keys = [
        required("file", Form::Text, "A glTF or pbrt scene, or a mesh"),
        key("camera", Form::Text.or(Form::Number), "The name or the index of a glTF camera"),
        key("light_scale", Form::Number, "What one candela or lux of a glTF light is worth"),
    ];
    Layout::plain("import", keys)
});

/// Also gives the names of its materials.
pub fn read(
    value: Value,
    replaces_environment: bool,
    is_restaged: bool,
    palette: &Palette,
    context: Context,
) -> Result<(Scene, BTreeSet<String>), Failure> {
    let index;
    let mut file = value;
    let mut options = context.options;
    if value.is_table() {
        let table = value.table()?;
        table.check(&LAYOUT)?;
        file = table.require("file")?;
        if let Some(camera) = table.get("camera").filter(|_| options.camera.is_none()) {
            index = camera
                .text()
                .map(String::from)
                .or_else(|_| camera.whole(0..=u32::MAX.into()).map(|index| index.to_string()))?;
            options.camera = Some(&index);
        }
        options.light_scale =
            options.light_scale.or(table.get("light_scale").map(|scale| scale.number(POSITIVE)).transpose()?);
    }
    let path = context.file(file)?;
    if !path.exists() {
        return Err(file.fault("cannot be found").into());
    }
    if crate::files::extension(&path) == "toml" {
        return Err(file.fault("cannot be another scene file, only a glTF or pbrt scene or a mesh").into());
    }
    let assets = context.assets.confined_to(&path);
    let mut import = Import::new(&assets, options, replaces_environment, &palette.0);
    import.is_restaged = is_restaged;
    Ok((readers::read(&import, &path).map_err(Failure::Imported)?, import.into_material_names()))
}
