//! Brings a file's lights to a level that shows well. Exporters disagree on what that is in their units.

use std::ops::RangeInclusive;

use burnish_core::color::Rgb;
use burnish_core::scene::{Finish, Material, Scene, Settings, View};

use super::Stage;
use super::lighting::{has_studio, materials};
use super::meter::{self, BRIGHT, Levels, Reading};
use crate::description::BRIGHTEST;

/// Lights that give these levels are left as they are.
const WELL_EXPOSED: RangeInclusive<f64> = 1.0 / 16.0..=4.0;
/// Above this, highlights are rolled off. The neutral view is not used sooner, since it also crushes the shadows.
const CLIPPING: f64 = 1.5;

pub fn scale_lights(scene: &mut Scene, scale: f64) {
    for strength in scene.lights.iter_mut().map(meter::strength) {
        *strength = (strength.as_dvec3() * scale).as_vec3().min(Rgb::splat(BRIGHTEST as f32));
    }
}

/// Scales the lights, and their `reading`, to suit the other sources. Lights that are alone keep their units.
pub fn balance(stage: &mut Stage, reading: &mut Reading) {
    let scene = &stage.scene;
    if !has_studio(scene) && !stage.request.replaces_environment && !materials(scene).any(Material::emits) {
        return;
    }
    if let Some(gain) = gain(stage, reading) {
        scale_lights(&mut stage.scene, gain);
        reading.lights.scale(gain);
        stage.light_conversion = None;
        stage.note(format!("chose --light-scale {} to suit its lights; 1 leaves them as they are", gain as f32));
    }
}

/// Sets the exposure and the view, which leave the radiance as it is.
pub fn expose(stage: &mut Stage, reading: &Reading) {
    let gain = gain(stage, reading);
    let would_clip = reading.lights.above(BRIGHT).is_some_and(|level| level * gain.unwrap_or(1.0) > CLIPPING);
    if would_clip && !materials(&stage.scene).any(is_a_picture) {
        stage.scene.settings.view = View::Neutral;
    }
    let Some(gain) = gain else { return };
    let stops = (libm::log2(gain) as f32).clamp(-Settings::MAX_EXPOSURE, Settings::MAX_EXPOSURE);
    stage.scene.settings.exposure = stops;
    stage.scene.settings.automatic_exposure = stops;
    stage.note(format!(
        "chose an exposure of {stops:.1} to suit its lights; --exposure adds to it, and --light-scale 1 does without it"
    ));
}

/// Whether all its colour is its own glow, which is meant to be shown as it is.
fn is_a_picture(material: &Material) -> bool {
    material.emits() && !matches!(&material.finish, Finish::Principled(surface) if !surface.color.is(0.0))
}

/// What the lights should be multiplied by, if anything. Dim ones stay dim if something else lights the view.
fn gain(stage: &Stage, reading: &Reading) -> Option<f64> {
    let is_otherwise_lit =
        has_studio(&stage.scene) || reading.ambient.above(0.5).is_some_and(|level| level >= *WELL_EXPOSED.start());
    gain_for(&reading.lights, stage.light_conversion).filter(|&gain| gain < 1.0 || !is_otherwise_lit)
}

/// A small pool of light is not blown out for the dark around it.
fn gain_for(levels: &Levels, conversion: Option<f64>) -> Option<f64> {
    let bright = levels.above(BRIGHT)?;
    if let Some(conversion) = conversion.filter(|conversion| WELL_EXPOSED.contains(&(bright / conversion))) {
        return Some(1.0 / conversion);
    }
    let level = match levels.above(0.99)? {
        _ if bright > *WELL_EXPOSED.end() => bright,
        brightest if brightest < *WELL_EXPOSED.start() => brightest,
        _ => return None,
    };
    Some(libm::exp2(-libm::log2(level).round()))
}
