//! The `[environment]` table and the `[[lights]]` list.

use burnish_core::color::Rgb;
use burnish_core::scene::{Environment, Lamp, Light, Spot, Sun};
use glam::DVec3;

use super::Context;
use super::value::{ANY, NOT_NEGATIVE, Result, Table, Value};

const ENVIRONMENTS: &[(&str, &[&str])] =
    &[("gradient", &["bottom", "top"]), ("constant", &["color"]), ("image", &["file", "strength", "rotate"])];

const LIGHTS: &[(&str, &[&str])] = &[
    ("sun", &["direction", "irradiance", "angle"]),
    ("point", &["position", "intensity", "radius"]),
    ("spot", &["position", "intensity", "radius", "direction", "inner", "outer"]),
];

fn color<'a>(table: &Table<'a>, key: &'a str, default: Rgb) -> Result<Rgb> {
    table.or(key, default, |value| value.color(NOT_NEGATIVE))
}

pub fn environment(table: &Table, context: Context) -> Result<Environment> {
    Ok(match table.kind("environment", Some("gradient"), ENVIRONMENTS, &[])? {
        "gradient" => Environment::Gradient {
            bottom: color(table, "bottom", Environment::BOTTOM)?,
            top: color(table, "top", Environment::TOP)?,
        },
        "constant" => Environment::Constant(color(table, "color", Rgb::ZERO)?),
        _ => Environment::Image {
            strength: table.number("strength", 1.0, NOT_NEGATIVE)? as f32,
            rotate: table.number("rotate", 0.0, ANY)?,
            image: context.image(table)?,
        },
    })
}

pub fn light(table: &Table) -> Result<Light> {
    let kind = table.kind("light", None, LIGHTS, &[])?;
    let direction = table.or("direction", DVec3::NEG_Y, Value::direction)?;
    if kind == "sun" {
        let (irradiance, angle) =
            (color(table, "irradiance", Rgb::splat(3.0))?, table.number("angle", 0.53, 0.0..=180.0)?);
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
