//! A `medium`: the scene's own, or that inside a material.

use std::sync::Arc;

use burnish_core::color::Rgb;
use burnish_core::scene::Medium;

use super::layout::{Form, Layout, LazyLayout, key};
use super::value::{NOT_NEGATIVE, Result, Value};

pub static LAYOUT: LazyLayout = LazyLayout::new(|| {
    let keys = [
        key("absorption", Form::Color, "Per scene unit"),
        key("scattering", Form::Color, "Per scene unit"),
        key("anisotropy", Form::Number, "Above 0, light tends to go on, and below 0, to turn back"),
    ];
    Layout::plain("medium", keys)
});

pub fn read(value: Value) -> Result<Arc<Medium>> {
    let table = value.table()?;
    table.check(&LAYOUT)?;
    let coefficient = |key| table.or(key, Rgb::ZERO, |value| value.color(NOT_NEGATIVE));
    let absorption = coefficient("absorption")?;
    let scattering = coefficient("scattering")?;
    let anisotropy = table.number("anisotropy", 0.0, -0.999..=0.999)? as f32;
    Ok(Arc::new(Medium { absorption, scattering, anisotropy }))
}
