//! Gathers a tile's passes beyond the radiance.

use super::Setup;
use super::path::Path;
use super::sample_sums::SampleSums;
use super::trace::WaveTracer;
use crate::film::{Layer, MOST_STEPS, Pass, Tile};
use crate::interior::Interiors;
use crate::shot::Shot;
use crate::simd::*;

pub struct Passes<'a> {
    setup: Setup<'a>,
    layers: Vec<Layer>,
    sums: Vec<Vec<i128>>,
}

impl<'a> Passes<'a> {
    pub fn new(setup: Setup<'a>, layers: &[Layer]) -> Self {
        Self { setup, layers: layers.into(), sums: Vec::new() }
    }

    pub fn start(&mut self, tile: Tile) {
        self.sums = self.layers.iter().map(|layer| vec![0; tile.pixels() * layer.pass.sums()]).collect();
    }

    pub fn finish(&mut self) -> Vec<Vec<i128>> {
        std::mem::take(&mut self.sums)
    }

    #[inline(always)]
    pub fn are_wanted(&self) -> bool {
        !self.layers.is_empty()
    }

    /// The steps in one unit, and the sums.
    fn layer(&mut self, pass: Pass) -> Option<(f64, &mut [i128])> {
        let number = self.layers.iter().position(|layer| layer.pass == pass)?;
        Some((libm::scalbn(1.0, -self.layers[number].step_exponent), &mut self.sums[number]))
    }

    /// Those of the `active` paths whose vertex the albedo and the normal may show, if there are any.
    #[inline(always)]
    pub fn in_view<S: Simd>(&self, path: &Path<S>, active: Mask<S>) -> Option<Mask<S>> {
        if !self.are_wanted() {
            return None;
        }
        let lanes = active & path.is_sharp();
        lanes.any_true().then_some(lanes)
    }

    /// Adds the first [`Pass::sums`] of `values`.
    #[inline(never)]
    pub fn add<S: Simd>(&mut self, pass: Pass, path: &Path<S>, mut values: [Float<S>; 3], lanes: Mask<S>) {
        let pixel = path.owner;
        let filter = &self.setup.shot.camera.filter;
        let Some((steps_per_unit, sums)) = self.layer(pass) else { return };
        outlined!(pixel.simd, {
            let mut weight = path.weight_in_sample();
            if filter.has_signs() {
                weight *= filter.signed_weight(path.sampler);
            }
            for value in &mut values {
                *value = *value * weight * steps_per_unit as f32;
            }
            let pixels = pixel.to_array();
            let steps = [values[0].to_array(), values[1].to_array(), values[2].to_array()];
            for lane in set_bits(lanes.to_bitmask()) {
                let sums = &mut sums[pixels[lane] as usize * pass.sums()..][..pass.sums()];
                sums.iter_mut().zip(&steps).for_each(|(sum, steps)| *sum += i128::from(steps[lane] as i64));
            }
        })
    }

    /// Adds the squares of finished samples. In double precision they are all but exact, so an even pixel has no variance.
    pub fn add_squares(&mut self, samples: &SampleSums) {
        let step = self.setup.shot.radiance_step();
        let Some((steps_per_unit, sums)) = self.layer(Pass::Variance) else { return };
        for (pixel, radiance) in samples.samples() {
            for (sum, value) in sums[pixel * 3..].iter_mut().zip(radiance.map(|steps| steps * step)) {
                let steps = value * value * steps_per_unit;
                // The conversion to 64 bits is much the faster.
                *sum +=
                    if steps < i64::MAX as f64 { (steps as i64).into() } else { steps.min(MOST_STEPS.into()) as i128 };
            }
        }
    }

    /// Finds the depth and the id by one ray through each pixel's centre, which no seed or sample count changes.
    #[inline(never)]
    pub fn find_depths_and_ids<S: Simd>(
        &mut self,
        simd: S,
        tracer: &mut WaveTracer<S>,
        interiors: &mut Interiors,
        tile: Tile,
    ) {
        let Shot { camera, settings, .. } = self.setup.shot;
        let count = tile.pixels();
        if self.layers.iter().all(|layer| layer.pass.adds_up()) {
            return;
        }
        let (left, top) = (settings.region().x + tile.x, settings.region().y + tile.y);
        for start in (0..count).step_by(LANES) {
            let pixels: [u32; LANES] = std::array::from_fn(|lane| (start + lane).min(count - 1) as u32);
            let columns = pixels.map(|pixel| (left + pixel % tile.width) as f32);
            let rows = pixels.map(|pixel| (top + pixel / tile.width) as f32);
            let (depths, hit) = outlined!(simd, {
                let ray = camera.central_ray(Float::simd_from(simd, columns), Float::simd_from(simd, rows));
                let hit = tracer.first_surfaces(interiors, ray, camera.t_max(ray.direction, all_lanes(simd)));
                (camera.depth(ray.direction, hit.distance).at_least(0.0).only_or(hit.found(), f32::INFINITY), hit)
            });
            let ids = std::array::from_fn(|lane| self.setup.scene.geometry.object_number(&hit, lane));
            for (pass, values) in [(Pass::Depth, depths.to_array().map(f32::to_bits)), (Pass::Id, ids)] {
                let sums = self.layer(pass).into_iter().flat_map(|(_, sums)| &mut sums[start..]);
                sums.zip(values).for_each(|(sum, value)| *sum = value.into());
            }
        }
    }
}
