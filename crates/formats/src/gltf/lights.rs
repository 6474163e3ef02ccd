//! The lights of `KHR_lights_punctual`, in the file's own units: candela and lux.

use std::f64::consts::{FRAC_PI_4, PI};

use burnish_core::color::Rgb;
use burnish_core::scene::{Lamp, Light, Spot, Sun};
use glam::{DAffine3, DVec3};

use super::{At, File, Result, schema};
use crate::description::BRIGHTEST;
use crate::error::quoted;

const LIST: &str = "KHR_lights_punctual.lights";

/// Those that are off are left out.
pub fn read(file: &File) -> Result<Vec<Light>> {
    let mut lights = Vec::new();
    for node in file.tree.shown() {
        let Some(index) = file.document.nodes[node].extensions.punctual.light else { continue };
        let own = index.of(LIST, &file.document.extensions.punctual.lights).at("nodes", node)?;
        lights.extend(light(own, file.tree.transforms[node]).at(LIST, index)?);
    }
    Ok(lights)
}

fn light(light: &schema::Light, transform: DAffine3) -> Result<Option<Light>> {
    let strength = light.color.map_or(DVec3::ONE, DVec3::from) * light.intensity.unwrap_or(1.0);
    if strength.min_element() < 0.0 || strength.max_element() > BRIGHTEST {
        return Err(format!("its colour times its intensity must be from 0 to {BRIGHTEST:e}"));
    }
    // A scale of 0 is how files hide a part.
    let strength = strength.as_vec3();
    let direction = (-transform.matrix3.z_axis).try_normalize();
    let position = transform.translation;
    let range = light.range.filter(|&range| range > 0.0);
    let lamp = |spot| Light::Lamp(Lamp { position, intensity: strength, radius: 0.0, spot, range });
    let made = match light.kind.as_str() {
        "directional" => direction.map(|direction| Light::Sun(Sun { direction, irradiance: strength, angle: 0.0 })),
        "point" => Some(lamp(None)),
        "spot" => direction.map(|direction| {
            let outer = light.spot.outer_cone_angle.unwrap_or(FRAC_PI_4).clamp(0.0, PI).to_degrees();
            let inner = light.spot.inner_cone_angle.unwrap_or(0.0).to_degrees().clamp(0.0, outer);
            lamp(Some(Spot { direction, inner, outer, smoothstep: false }))
        }),
        other => return Err(format!("its type is {}, and not directional, point or spot", quoted(other))),
    };
    Ok(made.filter(|_| strength != Rgb::ZERO))
}
