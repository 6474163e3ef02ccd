//! Point, spot, distant and area lights.

use std::f64::consts::{PI, TAU};
use std::path::PathBuf;

use burnish_core::color::Rgb;
use burnish_core::scene::{Encoding, ImageTexture, Input, Lamp, Light, Spot, Sun, Texture, Wrap};
use glam::DVec3;

use super::color_space::luminance;
use super::entity::Entity;
use super::report::Result;
use super::sky::colors;
use super::spectrum::Role;
use super::statements::LARGEST;
use crate::images::Interpretation;

const KINDS: [&str; 6] = ["point", "spot", "distant", "infinite", "goniometric", "projection"];

/// What an `AreaLightSource` gives each of its shapes.
#[derive(Clone)]
pub struct AreaLight {
    pub emission: Input,
    pub two_sided: bool,
    /// Whether `emission` is for an area of 1, and a larger shape is dimmer.
    pub has_power: bool,
}

/// All but the infinite ones.
pub fn read(entities: &[Entity], gain: Rgb) -> Result<Vec<Light>> {
    let lights = entities.iter().map(|entity| match entity.kind()? {
        "infinite" => Ok(None),
        "distant" => {
            let irradiance = emitted(entity, "L", gain * amount(entity, "illuminance")?.unwrap_or(1.0) as f32)?;
            Ok(Some(Light::Sun(Sun { direction: direction(entity)?, irradiance, angle: 0.0 })))
        }
        kind => lamp(entity, kind, gain).map(|lamp| Some(Light::Lamp(lamp))),
    });
    lights.filter_map(Result::transpose).collect()
}

fn lamp(entity: &Entity, kind: &str, gain: Rgb) -> Result<Lamp> {
    let beam = |outer: f64, fade: f64| {
        let inner = (outer - fade).max(0.0);
        let smoothstep = !entity.is_version_3();
        Ok(Some(Spot { direction: direction(entity)?, inner, outer, smoothstep }))
    };
    let spot = match kind {
        "point" => None,
        "spot" => {
            beam(entity.within("coneangle", 30.0, 0.0..=180.0)?, entity.within("conedeltaangle", 5.0, 0.0..=180.0)?)?
        }
        "goniometric" => {
            entity.unfaithful("a \"goniometric\" light", "a point light");
            entity.ignore_all();
            None
        }
        "projection" => {
            entity.unfaithful("a \"projection\" light", "a spot light");
            entity.ignore_all();
            beam(entity.within("fov", 90.0, 0.0..=180.0)? / 2.0, 0.0)?
        }
        other => return Err(entity.unknown("light", other, &KINDS)),
    };
    // The fade is even about its middle, by the cosine.
    let cos = |degrees: f64| libm::cos(degrees.to_radians());
    let solid_angle = spot.map_or(2.0 * TAU, |spot| TAU * (1.0 - (cos(spot.inner) + cos(spot.outer)) / 2.0));
    let strength = amount(entity, "power")?.map_or(1.0, |power| power / solid_angle);
    let position = entity.placement()?.transform_point3(entity.point("from", DVec3::ZERO)?);
    Ok(Lamp { position, intensity: emitted(entity, "I", gain * strength as f32)?, radius: 0.0, range: None, spot })
}

pub fn glow(entity: &Entity, gain: Rgb) -> Result<AreaLight> {
    let kind = entity.kind()?;
    if !matches!(kind, "diffuse" | "area") {
        return Err(entity.unknown("area light", kind, &["diffuse"]));
    }
    let two_sided = entity.flag("twosided", false)?;
    let power = amount(entity, "power")?;
    let mut emission = Input::from(1.0);
    let mut level = 1.0;
    let read = |(path, _): (PathBuf, _)| entity.reader.import.assets.image(&path, Interpretation::StatedForFloats);
    if let Some(image) = entity.file("filename")?.and_then(|file| entity.readable(read(file), "an even glow")) {
        if power.is_some() {
            let colors = colors(&image, Encoding::Srgb);
            level = colors.iter().map(|color| luminance(color.as_dvec3())).sum::<f64>() / colors.len() as f64;
        }
        emission =
            Texture::Image(ImageTexture { wrap: [Wrap::Clamp; 2], ..ImageTexture::new(image, Encoding::Srgb) }).into();
    }
    let sides = if two_sided { 2.0 } else { 1.0 };
    let strength = power.filter(|_| level > 0.0).map_or(1.0, |power| power / (sides * PI * level));
    emission.factor = emitted(entity, "L", gain * strength as f32)?;
    Ok(AreaLight { emission, two_sided, has_power: power.is_some() })
}

/// A light's spectrum times its `scale`, which is a colour in version 3, and times `factor`.
pub fn emitted(entity: &Entity, name: &str, factor: Rgb) -> Result<Rgb> {
    entity.ignore(&["samples", "nsamples"]);
    let scale = entity.color("scale", Role::Factor)?.unwrap_or(Rgb::ONE);
    checked(entity, entity.color(name, Role::Light)?.unwrap_or(Rgb::ONE) * scale * factor)
}

pub fn checked(entity: &Entity, light: Rgb) -> Result<Rgb> {
    if light.abs().cmple(Rgb::splat(LARGEST as f32)).all() {
        Ok(light.max(Rgb::ZERO))
    } else {
        Err(entity.fault(format!("this light is brighter than the limit of {LARGEST:e}")))
    }
}

/// A `power` or an `illuminance`. One that is not above 0 is not given.
pub fn amount(entity: &Entity, name: &str) -> Result<Option<f64>> {
    Ok(Some(entity.number(name, 0.0)?).filter(|&amount| amount > 0.0))
}

fn direction(entity: &Entity) -> Result<DVec3> {
    let along = entity.point("to", DVec3::Z)? - entity.point("from", DVec3::ZERO)?;
    let direction = entity.placement()?.transform_vector3(along).try_normalize();
    direction.ok_or_else(|| entity.fault("this light's `from` and `to` are the same point"))
}
