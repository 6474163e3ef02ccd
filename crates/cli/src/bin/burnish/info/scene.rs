//! What is in a scene.

use anyhow::{Context, Result};
use burnish_core::glam::DVec3;
use burnish_core::scene::{Camera, Environment, Light, Projection, Scene, Viewpoint};
use burnish_core::{Summary, World};
use burnish_formats::Loaded;
use indicatif::DecimalBytes;

use super::Rows;
use crate::arguments::Source;
use crate::console::scene_warnings;
use crate::words::count;

pub fn rows(source: &Source) -> Result<Rows> {
    let Loaded { scene, notes, warnings, .. } = source.load(None)?;
    let world = World::new(&scene).with_context(|| source.scene.display().to_string())?;
    let summary = world.summary();
    let settings = world.settings();
    let Summary { objects, spheres, quads, boxes, meshes, distinct_triangles, triangles, instances, images, .. } =
        *summary;
    let shapes = [(spheres, "sphere"), (quads, "quad"), (boxes, "box"), (objects - spheres - quads - boxes, "mesh")];
    let rows = [
        ("picture", format!("{}x{}, {}", settings.width, settings.height, count(settings.samples, "sample"))),
        ("objects", listed(&shapes.map(|(number, thing)| (number as u64, thing)))),
        ("triangles", format!("{triangles} ({distinct_triangles} stored, in {})", count(meshes, "mesh"))),
        ("instances", instances.to_string()),
        ("images", images.to_string()),
        ("bounds", summary.bounds.map_or("none".into(), |bounds| points(bounds.min, bounds.max).join(" to "))),
        ("lights", lights(&scene, summary)),
        ("environment", environment(&scene.environment)),
        ("camera", camera(&summary.camera, &scene.viewpoint)),
        (
            "light paths",
            world.light_paths().map_or("none".into(), |paths| format!("{} for each sample", paths.per_sample)),
        ),
        ("memory", DecimalBytes(summary.memory.iter().map(|&(_, bytes)| bytes as u64).sum()).to_string()),
    ];
    let parts = summary
        .memory
        .iter()
        .map(|&(part, bytes)| ("", format!("{:>10}  {part}", DecimalBytes(bytes as u64).to_string())));
    let warnings = scene_warnings(&warnings, &world).map(|text| ("warning", text));
    let notes = notes.into_iter().map(|text| ("note", text));
    Ok(rows.into_iter().chain(parts).chain(notes).chain(warnings).collect())
}

/// The counts that are not zero.
fn listed(counts: &[(u64, &str)]) -> String {
    let parts: Vec<_> =
        counts.iter().filter(|&&(number, _)| number > 0).map(|&(number, thing)| count(number, thing)).collect();
    if parts.is_empty() { "none".into() } else { parts.join(", ") }
}

/// As a scene file would have them, to a millionth of the distance between them.
fn points(first: DVec3, second: DVec3) -> [String; 2] {
    let step = libm::exp10(6.0 - libm::log10(first.distance(second).max(1e-30)).floor());
    [first, second].map(|point| ((point * step).round() / step + 0.0).to_string())
}

fn lights(scene: &Scene, summary: &Summary) -> String {
    let tally = |wanted: fn(&Light) -> bool| scene.lights.iter().filter(|light| wanted(light)).count() as u64;
    let suns = tally(|light| matches!(light, Light::Sun(_)));
    let spots = tally(|light| matches!(light, Light::Lamp(lamp) if lamp.spot.is_some()));
    let lamps = scene.lights.len() as u64 - suns;
    let glowing = summary.local_lights.saturating_sub(lamps);
    listed(&[(suns, "sun"), (lamps - spots, "point light"), (spots, "spot light"), (glowing, "glowing primitive")])
}

fn environment(environment: &Environment) -> String {
    match environment {
        Environment::Constant(color) => format!("constant {color}"),
        Environment::Gradient { bottom, top } => format!("gradient from {bottom} to {top}"),
        Environment::Image { image, .. } => format!("image of {}x{}", image.width, image.height),
    }
}

fn camera(camera: &Camera, viewpoint: &Viewpoint) -> String {
    let projection = match camera.projection {
        Projection::Perspective { fov } => format!("perspective, fov = {fov}"),
        Projection::Orthographic { height } => format!("orthographic, height = {height}"),
        Projection::Panorama => "panorama".into(),
    };
    let projection = if camera.mirror { projection + ", mirror = true" } else { projection };
    let origin = if matches!(viewpoint, Viewpoint::Framing { .. }) { " (framed automatically)" } else { "" };
    let [from, at] = points(camera.from, camera.at);
    let up = if camera.up == DVec3::Y { String::new() } else { format!(", up = {:.6}", camera.up) };
    format!("{projection}, from = {from}, at = {at}{up}{origin}")
}
