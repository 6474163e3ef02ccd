//! Decides what lights a scene, and how its lights are exposed. glTF says neither.

use std::collections::HashMap;
use std::ops::RangeInclusive;
use std::sync::Arc;

use burnish_core::Bounds;
use burnish_core::color::{Rgb, brightness};
use burnish_core::scene::{Environment, Finish, Lamp, Light, Material, Object, Scene, Settings, Shape, Viewpoint};
use glam::DVec3;

use super::meter::{self, Levels};
use super::{File, framing, lights};
use crate::model;

/// Levels are the radiance that a surface would have if it were white. Lights that give these are left as they are.
const WELL_EXPOSED: RangeInclusive<f64> = 1.0 / 16.0..=4.0;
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
    let is_alone = is_lit && !file.import.replaces_environment && !materials(scene).any(Material::emits);
    match file.import.wishes.light_scale {
        _ if scene.lights.is_empty() && !is_lit && !file.import.replaces_environment => add_headlamp(file, scene),
        _ if scene.lights.is_empty() => {}
        Some(scale) => scale_lights(scene, scale),
        None => expose(file, scene, is_alone),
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

/// Lights without size show only a glint on polished metal and glass, so a model of nothing else needs the studio too.
fn is_lit_by_lights(scene: &Scene) -> bool {
    const POLISHED: f32 = 0.3;
    let only_glints = |material: &Material| {
        let Finish::Principled(surface) = &material.finish else { return false };
        let has_no_body = surface.metallic.is(1.0) || surface.transmission.is(1.0) || surface.color.is(0.0);
        has_no_body && surface.roughness.factor.x <= POLISHED
    };
    has_camera(scene) || !materials(scene).all(only_glints)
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
fn expose(file: &File, scene: &mut Scene, is_alone: bool) {
    let reading = meter::read(scene, 0.0, &scene.lights, as_lamp);
    let is_otherwise_lit = reading.ambient.above(0.5).is_some_and(|level| level >= *WELL_EXPOSED.start());
    let from_blender = file.document.asset.generator.as_ref().is_some_and(|name| name.contains("Blender"));
    let Some(gain) = gain(&reading.lights, from_blender).filter(|&gain| gain < 1.0 || !is_otherwise_lit) else {
        return;
    };
    if is_alone {
        let stops = (libm::log2(gain) as f32).clamp(-Settings::MAX_EXPOSURE, Settings::MAX_EXPOSURE);
        scene.settings.exposure = stops;
        file.note(format!("chose --exposure {stops:.1} to suit its lights; --light-scale 1 leaves them as they are"));
    } else {
        scale_lights(scene, gain);
        file.note(format!("chose --light-scale {} to suit its lights; 1 leaves them as they are", gain as f32));
    }
}

/// What the lights should be multiplied by, if anything. A small pool of light is not blown out for the dark around it.
fn gain(levels: &Levels, from_blender: bool) -> Option<f64> {
    let level = match (levels.above(0.9)?, levels.above(0.99)?) {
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
    if !bounds(&scene.objects).is_some_and(|box_| position.cmpgt(box_.min).all() && position.cmplt(box_.max).all()) {
        return;
    }
    let lamp = |intensity| Light::Lamp(Lamp { position, intensity: Rgb::splat(intensity), radius: 0.0, spot: None });
    let role = |material: &Material| as_lamp(material).or(material.emits().then_some(0.0));
    let reading = meter::read(scene, STUDIO, &[lamp(1.0)], role);
    if let (Some(..LEAST_LEVEL), Some(level)) = (reading.ambient.above(0.5), reading.lights.above(0.9)) {
        scene.lights.push(lamp((1.0 / level).min(lights::BRIGHTEST) as f32));
        file.note("added a lamp at the camera, since the file has no lights and little light gets in from outside");
    }
}

fn bounds(objects: &[Object]) -> Option<Bounds> {
    let mut by_mesh = HashMap::new();
    let of_object = |Object { shape, transform, .. }: &Object| {
        let Shape::Mesh { mesh, .. } = shape else { return None };
        let point = |&position: &[f32; 3]| Bounds::point(mesh.origin + DVec3::from(position.map(f64::from)));
        let own =
            by_mesh.entry(Arc::as_ptr(mesh)).or_insert_with(|| mesh.positions.iter().map(point).reduce(Bounds::union));
        Some((*own)?.transformed(*transform))
    };
    objects.iter().filter_map(of_object).reduce(Bounds::union)
}
