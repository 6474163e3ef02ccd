//! Makes a whole scene of a mesh file: the model, framed, in a neutral studio unless it is lit by lamps of its own.

use std::f64::consts::{PI, TAU};
use std::path::Path;
use std::sync::Arc;

use burnish_core::color::{Rgb, brightness};
use burnish_core::scene::{Environment, Image, Mesh, Object, Pixels, Scene, Shape, Viewpoint};
use glam::{DAffine3, DVec3};

use crate::assets::Assets;
use crate::{Error, mesh};

/// Lamps light a model if this share of their light falls on it. That of a glowing detail mostly goes out into space.
const LEAST_CAUGHT: f64 = 0.3;
/// They must also give its surface this mean radiance, if it were white.
const LEAST_LEVEL: f64 = 0.02;
/// How many glowing triangles are asked where their light goes.
const PROBES: usize = 8;

pub fn scene(assets: &Assets, path: &Path) -> Result<Scene, Error> {
    let mesh = Arc::new(mesh::read(assets, path, true)?);
    let (environment, viewpoint) = if lights_itself(&mesh) {
        (Environment::Constant(Rgb::ZERO), through_opening(corners(&mesh)).unwrap_or_default())
    } else {
        (studio(), Viewpoint::default())
    };
    let object = Object { shape: Shape::Mesh { mesh, smooth: None }, transform: DAffine3::IDENTITY, material: None };
    Ok(Scene { viewpoint, environment, objects: vec![object], ..Scene::default() })
}

/// A grey dome, dark below, with a large soft light above the camera's left shoulder.
pub fn studio() -> Environment {
    const WIDTH: u32 = 128;
    const HEIGHT: u32 = 64;
    let key = DVec3::new(-0.5, 0.8, 0.65).normalize();
    let radiance = |pixel: u32| {
        let (sin, y) = libm::sincos(PI * (f64::from(pixel / WIDTH) + 0.5) / f64::from(HEIGHT));
        let (x, ahead) = libm::sincos(TAU * ((f64::from(pixel % WIDTH) + 0.5) / f64::from(WIDTH) - 0.5));
        let nearness = DVec3::new(x * sin, y, -ahead * sin).dot(key);
        (0.06 + 0.85 * libm::pow(0.5 + y / 2.0, 3.0) + 9.0 * libm::exp(24.0 * (nearness - 1.0))) as f32
    };
    let image = Image {
        width: WIDTH,
        height: HEIGHT,
        channels: 1,
        pixels: Pixels::F32((0..WIDTH * HEIGHT).map(radiance).collect()),
    };
    Environment::Image { image: Arc::new(image), strength: 1.0, rotate: 0.0 }
}

pub fn corners(mesh: &Mesh) -> impl Iterator<Item = [DVec3; 3]> + Clone {
    mesh.triangles
        .iter()
        .map(|triangle| triangle.map(|vertex| glam::Vec3::from(mesh.positions[vertex as usize]).as_dvec3()))
}

/// Along the normal, and as long as the triangle is large.
pub fn area_vector([a, b, c]: [DVec3; 3]) -> DVec3 {
    (b - a).cross(c - a) / 2.0
}

fn lights_itself(mesh: &Mesh) -> bool {
    if !mesh.materials.iter().any(|material| material.emits()) {
        return false;
    }
    let radiance = |triangle: usize| {
        let emission =
            &mesh.materials[mesh.triangle_materials.get(triangle).map_or(0, |&index| index as usize)].emission;
        if emission.texture.is_some() { 0.0 } else { f64::from(brightness(emission.factor)) }
    };
    let powers =
        corners(mesh).enumerate().map(|(index, triangle)| (area_vector(triangle).length() * radiance(index), triangle));
    let lamps: Vec<(f64, [DVec3; 3])> = powers.filter(|&(power, _)| power > 0.0).collect();
    let (total, mut so_far, mut caught) = (lamps.iter().map(|(power, _)| power).sum::<f64>(), 0.0, 0.0);
    for &(power, lamp) in &lamps {
        // The probes are evenly spaced by power.
        let probes_before = |power: f64| (power / total * PROBES as f64).round();
        let probes = probes_before(so_far + power) - probes_before(so_far);
        so_far += power;
        if probes > 0.0 {
            let lit = corners(mesh).enumerate().filter(|&(index, _)| radiance(index) == 0.0);
            caught +=
                lit.map(|(_, triangle)| form_factor(lamp, triangle)).sum::<f64>().min(1.0) * probes / PROBES as f64;
        }
    }
    let area: f64 = corners(mesh).map(|triangle| area_vector(triangle).length()).sum();
    caught >= LEAST_CAUGHT && caught * total >= LEAST_LEVEL * area
}

/// Roughly the share of a small lamp's light that goes towards a triangle, by the solid angle of Van Oosterom and
/// Strackee 1983.
fn form_factor(lamp: [DVec3; 3], triangle: [DVec3; 3]) -> f64 {
    let center = lamp.iter().sum::<DVec3>() / 3.0;
    let [a, b, c] = triangle.map(|corner| (corner - center).normalize_or_zero());
    let solid_angle = 2.0 * libm::atan2(a.dot(b.cross(c)).abs(), 1.0 + a.dot(b) + b.dot(c) + c.dot(a));
    solid_angle * (a + b + c).normalize_or_zero().dot(area_vector(lamp).normalize()).max(0.0) / PI
}

/// The faces of a closed room cancel out, so those of a room with a side missing add up to point at the gap.
pub fn through_opening(faces: impl Iterator<Item = [DVec3; 3]> + Clone) -> Option<Viewpoint> {
    let area: f64 = faces.clone().map(|triangle| area_vector(triangle).length()).sum();
    let side = faces.clone().map(area_vector).sum::<DVec3>().with_y(0.0);
    // Stray faces turn that sum a little, and rooms are nearly always built along the axes.
    let squared = |side: DVec3| DVec3::select(side.abs().cmplt(DVec3::splat(0.3 * side.length())), DVec3::ZERO, side);
    // Faces that were wound outwards point away from the gap, and also from the middle of the room.
    let middle = faces.clone().map(|triangle| triangle[0] * area_vector(triangle).length()).sum::<DVec3>() / area;
    let inwards: f64 = faces.map(|triangle| area_vector(triangle).dot(middle - triangle[0])).sum();
    (side.length() > 0.05 * area).then(|| Viewpoint::Framing { side: squared(side * inwards.signum()) })
}
