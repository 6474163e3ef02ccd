//! A short pre-pass that learns how early paths should play roulette.
//!
//! Roulette adds noise of its own, so it pays only where a picture is noisy anyway: the best level goes with the square
//! root of a sample's variance over its cost (Rath et al. 2022, "EARS: Efficiency-Aware Russian Roulette and
//! Splitting"). One level serves the whole picture. Whatever it is, the render converges to the same answer.

use crate::film::{Tile, TileSums};
use crate::scene::Settings;
use crate::{Renderer, SimdLevel, World};

/// The level during the pre-pass, and the lowest after it.
pub const CAUTIOUS: f32 = 0.05;
const BOLDEST: f32 = 0.5;

/// The pre-pass renders this many pixels square, twice.
const SIDE: u32 = 24;
const SAMPLES: u64 = 16;
const MOST_BOUNCES: u32 = 12;
/// Noise is relative to a pixel's value, but not to less than this share of the mean.
const DARK: f64 = 0.25;

/// Two sets of samples of a few pixels all over the frame. They do not depend on the seed, the crop, the sample count,
/// alpha or a clamp. `world` is left as it was.
pub fn pilot(world: &mut World) -> [TileSums; 2] {
    let max_bounces = world.settings.max_bounces.min(MOST_BOUNCES);
    let settings =
        Settings { seed: u64::MAX, crop: None, max_bounces, transparent: false, clamp: None, ..world.settings };
    world.with_view(settings, world.lens.sparse(SIDE), |world| {
        let render = |samples| {
            let mut renderer = Renderer::new(world, SimdLevel::best()).expect("the best level is available");
            renderer.render(Tile { x: 0, y: 0, width: SIDE, height: SIDE }, samples)
        };
        // Samples this far apart are scrambled independently.
        rayon::join(|| render(0..SAMPLES), || render(1 << 16..(1 << 16) + SAMPLES)).into()
    })
}

/// The throughput below which paths play roulette.
pub fn level([first, second]: &[TileSums; 2]) -> f32 {
    let values =
        first.radiance.as_flattened().iter().zip(second.radiance.as_flattened()).map(|(&a, &b)| (a as f64, b as f64));
    let count = values.len() as f64;
    let dark = DARK * values.clone().map(|(a, b)| (a + b) / 2.0).sum::<f64>() / count + 1.0;
    let error: f64 = values.map(|(a, b)| (a - b) * (a - b) / 2.0 / ((a + b) * (a + b) / 4.0 + dark * dark)).sum();
    let variance = error / count * SAMPLES as f64;
    let cost = (first.rays + second.rays) as f64 / (2 * SAMPLES * u64::from(SIDE * SIDE)) as f64;
    ((variance / cost).sqrt() as f32).clamp(CAUTIOUS, BOLDEST)
}
