//! The `[environment]` table and the `[[lights]]` list.

use burnish_core::color::Rgb;
use burnish_core::scene::{Environment, Lamp, Light, Spot, Sun};
use glam::DVec3;

use super::Context;
use super::layout::{Form, Layout, LazyLayout, key, kind, required};
use super::value::{ANY, NOT_NEGATIVE, Result, Table, Value};

pub static ENVIRONMENT: LazyLayout = LazyLayout::new(|| {
    let ends =
        [key("bottom", Form::Color, "The radiance from below"), key("top", Form::Color, "The radiance from above")];
    let file = required("file", Form::Text, "An equirectangular image");
    let kinds = vec![
        kind("gradient", "A blend by the height of the direction", ends),
        kind("constant", "The same all round", [key("color", Form::Color, "The radiance")]),
        kind("image", "An environment map", [&[file], &ADJUSTMENT.keys[..]].concat()),
    ];
    Layout { name: "environment", keys: Vec::new(), kinds, default_kind: Some("gradient") }
});

static ADJUSTMENT: LazyLayout = LazyLayout::new(|| {
    let rotate = key("rotate", Form::Number, "Degrees counter-clockwise, seen from above");
    Layout::plain("environment map's", [key("strength", Form::Number, "A factor on the image"), rotate])
});

pub static LIGHT: LazyLayout = LazyLayout::new(|| {
    let direction = key("direction", Form::vector(), "The way that the light travels");
    let sun = [
        direction.clone(),
        key("irradiance", Form::Color, "On a surface that faces it"),
        key("angle", Form::Number, "The width of its disc, in degrees"),
    ];
    let point = [
        required("position", Form::vector(), "Where it is"),
        key("intensity", Form::Color, "The irradiance at a distance of 1"),
        key("radius", Form::Number, "Makes it a glowing sphere of the same intensity"),
    ];
    let cone = [
        direction,
        key("inner", Form::Number, "The half-angle at which it starts to fade"),
        key("outer", Form::Number, "The half-angle at which it ends"),
    ];
    let kinds = vec![
        kind("sun", "Light from far away", sun),
        kind("point", "A lamp that shines all round", point.clone()),
        kind("spot", "A lamp with a cone", [point, cone].concat()),
    ];
    Layout { name: "light", keys: Vec::new(), kinds, default_kind: None }
});

/// What the command line changes of an environment map that is not named in the scene file.
#[derive(Clone, Copy)]
pub struct Adjustment {
    pub strength: Option<f32>,
    pub rotate: Option<f64>,
}

pub fn adjustment(table: &Table) -> Result<Adjustment> {
    let number = |key, range| table.get(key).map(|value| value.number(range)).transpose();
    table.check(&ADJUSTMENT)?;
    Ok(Adjustment {
        strength: number("strength", NOT_NEGATIVE)?.map(|strength| strength as f32),
        rotate: number("rotate", ANY)?,
    })
}

fn color<'a>(table: &Table<'a>, key: &'a str, default: Rgb) -> Result<Rgb> {
    table.or(key, default, |value| value.color(NOT_NEGATIVE))
}

pub fn environment(table: &Table, context: Context) -> Result<Environment> {
    Ok(match table.kind(&ENVIRONMENT)? {
        "gradient" => Environment::Gradient {
            bottom: color(table, "bottom", Environment::BOTTOM)?,
            top: color(table, "top", Environment::TOP)?,
        },
        "constant" => Environment::Constant(color(table, "color", Rgb::ZERO)?),
        _ => Environment::Image {
            strength: table.number("strength", 1.0, NOT_NEGATIVE)? as f32,
            rotate: table.number("rotate", 0.0, ANY)?,
            image: context.sky(table)?,
        },
    })
}

pub fn light(table: &Table) -> Result<Light> {
    let kind = table.kind(&LIGHT)?;
    let direction = table.or("direction", DVec3::NEG_Y, Value::direction)?;
    if kind == "sun" {
        let irradiance = color(table, "irradiance", Rgb::splat(3.0))?;
        let angle = table.number("angle", 0.53, 0.0..=180.0)?;
        return Ok(Light::Sun(Sun { direction, irradiance, angle }));
    }
    let outer = table.number("outer", 45.0, 0.1..=180.0)?;
    let inner = table.number("inner", 0.0, 0.0..=180.0)?;
    if inner > outer {
        return Err(table.require("inner")?.fault(format!("must not be above `outer`, which is {outer}")));
    }
    Ok(Light::Lamp(Lamp {
        position: table.require("position")?.vector()?,
        intensity: color(table, "intensity", Rgb::ONE)?,
        radius: table.number("radius", 0.0, NOT_NEGATIVE)?,
        spot: (kind == "spot").then_some(Spot { direction, inner, outer, smoothstep: false }),
        range: None,
    }))
}
