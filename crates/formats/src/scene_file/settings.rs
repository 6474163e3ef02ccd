//! The `[render]` table.

use burnish_core::scene::{Filter, Integrator, Settings, Shade, View};

use super::layout::{Form, Layout, LazyLayout, key};
use super::value::{POSITIVE, Result, Table, Value};

pub static LAYOUT: LazyLayout = LazyLayout::new(|| {
    let keys = [
        key("width", Form::Number, "In pixels"),
        key("height", Form::Number, "In pixels"),
        key("samples", Form::Number, "For each pixel"),
        key("max_bounces", Form::Number, "Scattering events on a path: 0 shows emitters only, 1 adds direct light"),
        key("seed", Form::Number, "Another seed gives independent noise"),
        key("filter", Form::named::<Filter>(), "The pixel filter"),
        key("filter_radius", Form::Number, "Stretches the filter to so many pixels"),
        key("shade", Form::named::<Shade>(), "What a hit shows"),
        key("integrator", Form::named::<Integrator>(), "Whether paths may start at the lights too"),
        key("transparent", Form::Flag, "Gives alpha in place of the environment behind the objects"),
        key("clamp", Form::Number, "Dims each brighter sample to this, which darkens the picture"),
        key("view", Form::named::<View>(), "How 8-bit images show radiance"),
        key("exposure", Form::Number, "Brightens 8-bit images by this many stops"),
    ];
    Layout::plain("render", keys)
});

/// The size that the table asks for, if any. Staging applies it, since an imported camera depends on it.
pub fn size(table: &Table) -> Result<Option<(u32, u32)>> {
    table.check(&LAYOUT)?;
    let usual = Settings::default();
    let side =
        |key, default: u32| table.or(key, default, |value| Ok(value.whole(1..=Settings::MAX_SIDE.into())? as u32));
    let size = (side("width", usual.width)?, side("height", usual.height)?);
    Ok(table.get("width").or(table.get("height")).map(|_| size))
}

/// All but the size. What the table does not give is as in `usual`.
pub fn read(table: &Table, usual: Settings) -> Result<Settings> {
    table.check(&LAYOUT)?;
    let whole = |key, default: u64, range| table.or(key, default, |value| value.whole(range));
    let most_stops = f64::from(Settings::MAX_EXPOSURE);
    Ok(Settings {
        width: usual.width,
        height: usual.height,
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
        integrator: table.or("integrator", usual.integrator, Value::named)?,
        transparent: table.or("transparent", usual.transparent, Value::flag)?,
        clamp: table.or("clamp", usual.clamp, |value| Ok(Some(value.number(POSITIVE)? as f32)))?,
        view: table.or("view", usual.view, Value::named)?,
        exposure: Settings::total_exposure(
            usual.automatic_exposure,
            table.number("exposure", 0.0, -most_stops..=most_stops)? as f32,
        ),
        automatic_exposure: usual.automatic_exposure,
    })
}
