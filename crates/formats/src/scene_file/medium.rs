//! A `medium`: the scene's own, or that inside a material.

use std::sync::Arc;

use burnish_core::color::Rgb;
use burnish_core::scene::Medium;

use super::value::{NOT_NEGATIVE, Result, Value};

pub fn read(value: Value) -> Result<Option<Arc<Medium>>> {
    let table = value.table()?;
    table.allow("this medium", &[&["absorption", "scattering", "anisotropy"]])?;
    let coefficient = |key| table.or(key, Rgb::ZERO, |value| value.color(NOT_NEGATIVE));
    let (absorption, scattering) = (coefficient("absorption")?, coefficient("scattering")?);
    let medium = Medium { absorption, scattering, anisotropy: table.number("anisotropy", 0.0, -0.999..=0.999)? as f32 };
    Ok((absorption + scattering != Rgb::ZERO).then(|| Arc::new(medium)))
}
