//! Decides what lights a scene, and how its lights are exposed. glTF says neither.

use std::ops::RangeInclusive;

use burnish_core::Bounds;
use burnish_core::color::{Rgb, brightness};
use burnish_core::scene::{Environment, Finish, Lamp, Light, Material, Scene, Settings, View, Viewpoint};

use super::meter::{self, Levels};
use super::outline::{Outline, outlines};
use super::{File, framing, lights};
use crate::model;

/// Levels are the radiance that a surface would have if it were white. Lights that give these are left as they are.
const WELL_EXPOSED: RangeInclusive<f64> = 1.0 / 16.0..=4.0;
/// Lights are judged by the level that this share of the lit pixels is below.
const BRIGHT: f64 = 0.9;
/// Above this, highlights are rolled off. The neutral view is not used sooner, since it also crushes the shadows.
const CLIPPING: f64 = 1.5;
/// Glowing surfaces light a scene from this level on, and the studio reaches into a room.
const LEAST_LEVEL: f64 = 0.02;
/// What Blender's exporter multiplies watts by.
const LUMENS_PER_WATT: f64 = 683.0;
/// About the mean radiance of the studio.
const STUDIO: f32 = 0.5;

/// Gives the scene its environment, and scales or exposes its lights.
pub fn complete(file: &File, scene: &mut Scene) {
    let is_lit = if scene.lights.is_empty() { is_lit_by_surfaces(file, scene) } else { is_lit_by_lights(scene) };
    scene.environment = if is_lit { Environment::Constant(Rgb::ZERO) } else { model::studio() };
    match file.import.wishes.light_scale {
        _ if scene.lights.is_empty() && !is_lit && !file.import.replaces_environment => add_headlamp(file, scene),
        _ if scene.lights.is_empty() => {}
        Some(scale) => scale_lights(scene, scale),
        None => expose(file, scene, is_lit),
    }
}

fn materials(scene: &Scene) -> impl Iterator<Item = &Material> {
    scene.objects.iter().filter_map(|object| object.material.as_deref())
}

fn has_camera(scene: &Scene) -> bool {
    matches!(scene.viewpoint, Viewpoint::Camera(_))
}

/// The radiance of a surface that may be a lamp. Unlit ones and those with a texture are only pictures.
fn as_lamp(material: &Material) -> Option<f32> {
    let is_lamp = material.emits() && material.emission.texture.is_none() && !material.unsampled;
    is_lamp.then(|| brightness(material.emission.factor))
}

/// Whether all its colour is its own glow, which is meant to be shown as it is.
fn is_a_picture(material: &Material) -> bool {
    material.emits() && !matches!(&material.finish, Finish::Principled(surface) if !surface.color.is(0.0))
}

/// Lights without size show only a glint on polished metal and glass, so a model that is mostly those needs the studio.
fn is_lit_by_lights(scene: &Scene) -> bool {
    const POLISHED: f32 = 0.3;
    let only_glints = |material: &Material| {
        let Finish::Principled(surface) = &material.finish else { return false };
        let has_no_body = surface.metallic.is(1.0) || surface.transmission.is(1.0) || surface.color.is(0.0);
        has_no_body && surface.roughness.factor.x <= POLISHED
    };
    let areas = outlines(&scene.objects).zip(materials(scene));
    let shown = |(outline, material): (Outline, _)| if only_glints(material) { -outline.area } else { outline.area };
    has_camera(scene) || areas.map(shown).sum::<f64>() >= 0.0
}

/// A room that lights itself is also seen through its open side.
fn is_lit_by_surfaces(file: &File, scene: &mut Scene) -> bool {
    let is_settled = has_camera(scene) && file.import.replaces_environment;
    if is_settled || materials(scene).all(|material| as_lamp(material).is_none()) {
        return false;
    }
    let usual = scene.viewpoint.clone();
    // An author with a camera may have meant a pool of light in the dark. A bare model must be lit nearly all over.
    let dark_share = if has_camera(scene) { 0.75 } else { 0.25 };
    if !has_camera(scene) {
        scene.viewpoint = framing::through_opening(&scene.objects).unwrap_or(usual.clone());
    }
    let level = meter::read(scene, 0.0, &[], as_lamp).ambient.above(dark_share);
    let is_lit = level.is_some_and(|level| level >= LEAST_LEVEL);
    if !is_lit {
        scene.viewpoint = usual;
    }
    is_lit
}

fn scale_lights(scene: &mut Scene, scale: f64) {
    for strength in scene.lights.iter_mut().map(lights::strength) {
        *strength = (strength.as_dvec3() * scale).as_vec3().min(Rgb::splat(lights::BRIGHTEST as f32));
    }
}

/// Where the lights are alone, an exposure does it, and EXR output keeps their units. Otherwise they must be balanced
/// against the other sources.
fn expose(file: &File, scene: &mut Scene, is_without_studio: bool) {
    let reading = meter::read(scene, 0.0, &scene.lights, as_lamp);
    let is_otherwise_lit =
        !is_without_studio || reading.ambient.above(0.5).is_some_and(|level| level >= *WELL_EXPOSED.start());
    let from_blender = file.document.asset.generator.as_ref().is_some_and(|name| name.contains("Blender"));
    let gain = gain(&reading.lights, from_blender).filter(|&gain| gain < 1.0 || !is_otherwise_lit);
    let would_clip = reading.lights.above(BRIGHT).is_some_and(|level| level * gain.unwrap_or(1.0) > CLIPPING);
    if would_clip && !materials(scene).any(is_a_picture) {
        scene.settings.view = View::Neutral;
    }
    let Some(gain) = gain else { return };
    let is_alone = is_without_studio && !file.import.replaces_environment && !materials(scene).any(Material::emits);
    if is_alone {
        let stops = (libm::log2(gain) as f32).clamp(-Settings::MAX_EXPOSURE, Settings::MAX_EXPOSURE);
        scene.settings.exposure = stops;
        scene.settings.automatic_exposure = stops;
        file.note(format!("chose an exposure of {stops:.1} to suit its lights; --exposure adds to it, and --light-scale 1 turns it off"));
    } else {
        scale_lights(scene, gain);
        file.note(format!("chose --light-scale {} to suit its lights; 1 leaves them as they are", gain as f32));
    }
}

/// What the lights should be multiplied by, if anything. A small pool of light is not blown out for the dark around it.
fn gain(levels: &Levels, from_blender: bool) -> Option<f64> {
    let level = match (levels.above(BRIGHT)?, levels.above(0.99)?) {
        (bright, _) if from_blender && WELL_EXPOSED.contains(&(bright / LUMENS_PER_WATT)) => {
            return Some(1.0 / LUMENS_PER_WATT);
        }
        (bright, _) if bright > *WELL_EXPOSED.end() => bright,
        (_, brightest) if brightest < *WELL_EXPOSED.start() => brightest,
        _ => return None,
    };
    Some(libm::exp2(-libm::log2(level).round()))
}

/// The studio cannot light a camera's view of a closed room, so that gets a lamp at the camera.
fn add_headlamp(file: &File, scene: &mut Scene) {
    let Viewpoint::Camera(camera) = &scene.viewpoint else { return };
    let position = camera.from;
    let bounds = outlines(&scene.objects).map(|outline| outline.bounds).reduce(Bounds::union);
    if !bounds.is_some_and(|Bounds { min, max }| position.cmpgt(min).all() && position.cmplt(max).all()) {
        return;
    }
    let lamp = |intensity| {
        Light::Lamp(Lamp { position, intensity: Rgb::splat(intensity), radius: 0.0, spot: None, range: None })
    };
    let role = |material: &Material| as_lamp(material).or(material.emits().then_some(0.0));
    let reading = meter::read(scene, STUDIO, &[lamp(1.0)], role);
    if let (Some(..LEAST_LEVEL), Some(level)) = (reading.ambient.above(0.5), reading.lights.above(BRIGHT)) {
        scene.lights.push(lamp((1.0 / level).min(lights::BRIGHTEST) as f32));
        file.note("added a lamp at the camera, since the file has no lights and little light gets in from outside");
    }
}
