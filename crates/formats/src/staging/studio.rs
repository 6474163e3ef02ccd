//! The environment of a model that has no lighting of its own.

use std::f64::consts::{PI, TAU};
use std::sync::Arc;

use burnish_core::scene::{Environment, Image, Pixels};
use glam::DVec3;

use super::survey::Survey;

/// Roughly.
pub const MEAN_RADIANCE: f32 = 0.5;

/// A grey dome, dark below, with a large soft light above the camera's left shoulder.
pub fn environment(model: &Survey) -> Environment {
    const WIDTH: u32 = 128;
    const HEIGHT: u32 = 64;
    let key = DVec3::new(-0.5, 0.8, 0.65).normalize();
    let radiance = |pixel: u32| {
        let (sin, y) = libm::sincos(PI * (f64::from(pixel / WIDTH) + 0.5) / f64::from(HEIGHT));
        let (x, ahead) = libm::sincos(TAU * ((f64::from(pixel % WIDTH) + 0.5) / f64::from(WIDTH) - 0.5));
        let direction = DVec3::new(x * sin, y, -ahead * sin);
        let dome = 0.06 + 0.85 * libm::pow(0.5 + y / 2.0, 3.0);
        // An upright mirror would vanish before a dome that is the same all round.
        let sideways = if model.is_mostly_mirror { libm::exp2(direction.x + direction.z) } else { 1.0 };
        (dome * sideways + 9.0 * libm::exp(24.0 * (direction.dot(key) - 1.0))) as f32
    };
    let image = Image {
        width: WIDTH,
        height: HEIGHT,
        channels: 1,
        pixels: Pixels::F32((0..WIDTH * HEIGHT).map(radiance).collect()),
    };
    Environment::Image { image: Arc::new(image), strength: 1.0, rotate: 0.0 }
}
