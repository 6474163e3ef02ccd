//! Turns OpenEXR's cube maps into equirectangular images.

use std::f32::consts::{PI, TAU};

use burnish_core::color::Rgb;
use burnish_core::scene::Image;
use glam::{UVec2, Vec2, Vec3};

use super::raster::bilinear;
use super::{Result, computed};

const FEWEST_ROWS: u32 = 128;
const MOST_ROWS: u32 = 8192;
/// Along each side of a pixel, so that a small sun keeps its energy.
const SAMPLES: u32 = 3;

/// The axis of each face from the top, with the directions of its right and of its bottom.
const FACES: [[Vec3; 3]; 6] = [
    [Vec3::X, Vec3::Z, Vec3::NEG_Y],
    [Vec3::NEG_X, Vec3::NEG_Z, Vec3::NEG_Y],
    [Vec3::Y, Vec3::X, Vec3::NEG_Z],
    [Vec3::NEG_Y, Vec3::X, Vec3::Z],
    [Vec3::Z, Vec3::NEG_X, Vec3::NEG_Y],
    [Vec3::NEG_Z, Vec3::X, Vec3::NEG_Y],
];

pub fn equirectangular(cube: &Image) -> Result<Image> {
    let side = cube.width.min(cube.height / FACES.len() as u32);
    if side == 0 {
        return Err(format!("a cube map needs six faces above each other, but this has {} rows", cube.height));
    }
    let height = (2 * side).clamp(FEWEST_ROWS, MOST_ROWS);
    let width = 2 * height;
    let shares = |pixels: u32| (0..pixels * SAMPLES).map(move |index| (index as f32 + 0.5) / (pixels * SAMPLES) as f32);
    let across: Vec<_> = shares(width).map(|share| libm::sincosf(TAU * (share - 0.5))).collect();
    let down: Vec<_> = shares(height).map(|share| libm::sincosf(PI * share)).collect();
    let within = |pixel: u32| (pixel * SAMPLES) as usize..((pixel + 1) * SAMPLES) as usize;
    Ok(computed(width, height, 3, |x, y| {
        let mut sum = Rgb::ZERO;
        for &(ring, up) in &down[within(y)] {
            for &(right, ahead) in &across[within(x)] {
                sum += color(cube, side, Vec3::new(ring * right, up, -ring * ahead));
            }
        }
        (sum / (SAMPLES * SAMPLES) as f32).extend(1.0)
    }))
}

fn color(cube: &Image, side: u32, direction: Vec3) -> Rgb {
    let longest = direction.abs().max_position();
    let face = 2 * longest + usize::from(direction[longest] < 0.0);
    let [axis, right, bottom] = FACES[face];
    let on_face = Vec2::new(direction.dot(right), direction.dot(bottom)) / direction.dot(axis);
    // The centres of a face's outer pixels lie on the cube's edges.
    let first = UVec2::new(0, face as u32 * side);
    bilinear(cube, first.as_vec2() + (on_face + 1.0) / 2.0 * (side - 1) as f32, first, first + (side - 1))
}
