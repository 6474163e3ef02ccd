//! The pilot: a few samples of a few pixels all over the frame.
//!
//! Roulette adds noise of its own, so it pays only where a picture is noisy anyway: the best threshold goes with the square
//! root of a sample's variance over its cost (Rath et al. 2022, "EARS: Efficiency-Aware Russian Roulette and
//! Splitting"). One threshold serves the whole picture.

use crate::compiled::CompiledScene;
use crate::film::{Tile, TileSums};
use crate::plan::Plan;
use crate::shot::Shot;
use crate::wave::{Setup, render_quickly};

const HIGHEST_THRESHOLD: f32 = 0.5;

/// The pilot renders this many pixels square, twice.
pub const SIDE: u32 = 24;
const SAMPLES: u64 = 16;
pub const MOST_BOUNCES: u32 = 12;
/// Noise is relative to a pixel's value, but not to less than this fraction of the mean.
pub const DARK: f64 = 0.25;

/// It has only the camera's share of the light. It does not depend on the shot's seed, crop, sample count, alpha or clamp.
pub struct Pilot {
    /// Two independent renders of the same pixels.
    pub halves: [TileSums; 2],
}

impl Pilot {
    pub fn render(scene: &CompiledScene, shot: &Shot, plan: &Plan) -> Self {
        let sparse = shot.sparse([SIDE; 2], u64::MAX, MOST_BOUNCES);
        let setup = Setup { scene, shot: &sparse, plan };
        let render =
            |first: u64| render_quickly(setup, Tile { x: 0, y: 0, width: SIDE, height: SIDE }, first..first + SAMPLES);
        // Samples this far apart are scrambled independently.
        Self { halves: rayon::join(|| render(0), || render(1 << 16)).into() }
    }

    pub fn rays_per_sample(&self) -> f64 {
        self.halves.iter().map(|half| half.rays).sum::<u64>() as f64 / (2 * SAMPLES * u64::from(SIDE * SIDE)) as f64
    }

    /// The mean over pixels and channels, in the film's steps.
    pub fn mean(&self) -> f64 {
        let sums = self.halves.iter().flat_map(|half| half.radiance.as_flattened());
        sums.map(|&sum| sum as f64).sum::<f64>() / (6 * SAMPLES * u64::from(SIDE * SIDE)) as f64
    }

    /// That of one sample, over the square of its pixel's value. `missing` has the light that the pilot lacks in each pixel, if any.
    pub fn relative_variance(&self, missing: &[f64]) -> f64 {
        let [first, second] = self.halves.each_ref().map(|half| half.radiance.as_flattened());
        let values = first.iter().zip(second).enumerate().map(|(index, (&a, &b))| {
            let missing = missing.get(index / 3).map_or(0.0, |steps| steps * SAMPLES as f64);
            ((a as f64 + b as f64) / 2.0 + missing, a as f64 - b as f64)
        });
        let count = values.len() as f64;
        let dark = DARK * values.clone().map(|(mean, _)| mean).sum::<f64>() / count + 1.0;
        let error: f64 =
            values.map(|(mean, difference)| difference * difference / 2.0 / (mean * mean + dark * dark)).sum();
        error / count * SAMPLES as f64
    }

    pub fn roulette_threshold(&self, relative_variance: f64) -> f32 {
        ((relative_variance / self.rays_per_sample()).sqrt() as f32)
            .clamp(Plan::CAUTIOUS.roulette_threshold, HIGHEST_THRESHOLD)
    }
}
