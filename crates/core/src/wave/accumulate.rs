//! Clamps and rounds finished paths to the film's step, and adds them to their pixels.

use std::ops::Range;

use fearless_simd::i64x8;

use super::Setup;
use super::passes::Passes;
use super::path::Path;
use super::sample_sums::SampleSums;
use crate::film::{MOST_STEPS, Pass, SampleId, Tile, TileSums};
use crate::sampling::PixelFilter;
use crate::simd::*;

/// Up to here, a whole block is converted at once.
const FITS_I64: f32 = (1u64 << 62) as f32;

lanes! {
    struct Finished<S> {
        radiance: Color<S>,
        pixel: Uint<S>,
        index: Uint<S>,
    }
}

pub struct Accumulator<'a, S: Simd> {
    filter: &'a PixelFilter,
    finished: Queue<S, Finished<S>>,
    steps_per_unit: f32,
    clamp: Option<f32>,
    /// It is there if single samples are wanted.
    pub samples: Option<SampleSums>,
    pub passes: Passes<'a>,
    sums: TileSums,
}

impl<'a, S: Simd> Accumulator<'a, S> {
    pub fn new(simd: S, setup: Setup<'a>, passes: &[Pass]) -> Self {
        let layers = setup.shot.layers(passes);
        let steps_per_unit = libm::scalbnf(1.0, -layers[0].step_exponent);
        let sums = empty(Tile { x: 0, y: 0, width: 0, height: 0 }, 0..0);
        Self {
            filter: &setup.shot.camera.filter,
            finished: Queue::new(simd),
            steps_per_unit,
            samples: passes.contains(&Pass::Variance).then(SampleSums::default),
            clamp: setup.shot.settings.clamp,
            passes: Passes::new(setup, &layers[1..]),
            sums,
        }
    }

    pub fn start(&mut self, tile: Tile, samples: Range<u64>) {
        self.sums = empty(tile, samples);
        self.passes.start(tile);
    }

    pub fn finish(&mut self) -> TileSums {
        self.sums.dropped.sort_unstable();
        self.sums.dropped.dedup();
        TileSums {
            radiance: std::mem::take(&mut self.sums.radiance),
            passes: self.passes.finish(),
            ..self.sums.clone()
        }
    }

    #[inline(always)]
    pub fn count_rays(&mut self, rays: u64) {
        self.sums.rays += rays;
    }

    #[inline(always)]
    pub fn end_paths(&mut self, path: &Path<S>, ends: Mask<S>) {
        let mut radiance = path.radiance;
        if let Some(clamp) = self.clamp {
            let dimmed = radiance * (clamp / radiance.max_component().at_least(clamp));
            radiance = dimmed.map(
                #[inline(always)]
                |channel| channel.at_most(clamp),
            );
        }
        if self.filter.has_signs() {
            radiance = radiance * self.filter.signed_weight(path.sampler);
        }
        let radiance = radiance * path.weight_in_sample();
        self.finished.push(Finished { radiance, pixel: path.owner, index: path.sample_index() }, ends);
    }

    #[inline(always)]
    pub fn add_finished(&mut self) {
        for start in self.finished.starts() {
            let (Finished { radiance, pixel, index }, active) = self.finished.block(start);
            let mut steps = radiance.to_columns();
            let mut small = active;
            let mut whole = [[0; LANES]; 3];
            for channel in 0..3 {
                let (channel, whole) = (&mut steps[channel], &mut whole[channel]);
                *channel = (*channel * self.steps_per_unit).round_ties_even();
                small &= channel.abs().simd_lt(FITS_I64);
                let (low, high) = channel.only(small).widen();
                low.to_int::<i64x8<S>>().store_slice(&mut whole[..LANES / 2]);
                high.to_int::<i64x8<S>>().store_slice(&mut whole[LANES / 2..]);
            }
            let pixels = pixel.to_array();
            for lane in set_bits(small.to_bitmask()) {
                let sums = &mut self.sums.radiance[pixels[lane] as usize];
                for channel in 0..3 {
                    sums[channel] += i128::from(whole[channel][lane]);
                }
            }
            if let Some(samples) = &mut self.samples {
                for lane in set_bits(small.to_bitmask()) {
                    samples.add(pixels[lane], index[lane], [0, 1, 2].map(|channel| whole[channel][lane].into()));
                }
            }
            for lane in set_bits((active & !small).to_bitmask()) {
                self.add_large(pixels[lane], index[lane], [steps[0][lane], steps[1][lane], steps[2][lane]]);
            }
        }
        self.finished.clear();
    }

    #[cold]
    fn add_large(&mut self, pixel: u32, index: u32, steps: [f32; 3]) {
        if steps.iter().all(|channel| channel.abs() < MOST_STEPS) {
            let steps = steps.map(|channel| channel as i128);
            for (sum, channel) in self.sums.radiance[pixel as usize].iter_mut().zip(steps) {
                *sum += channel;
            }
            if let Some(samples) = &mut self.samples {
                samples.add(pixel, index, steps);
            }
        } else {
            let Tile { x, y, width, .. } = self.sums.tile;
            self.sums.dropped.push(SampleId { x: x + pixel % width, y: y + pixel / width, index });
        }
    }
}

fn empty(tile: Tile, samples: Range<u64>) -> TileSums {
    TileSums { tile, samples, radiance: vec![[0; 3]; tile.pixels()], passes: Vec::new(), rays: 0, dropped: Vec::new() }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::compiled::CompiledScene;
    use crate::plan::Plan;
    use crate::shot::Shot;

    #[test]
    fn samples_that_do_not_fit_are_dropped_and_named() {
        let simd = test_simd();
        let scene = CompiledScene::new(&Default::default()).unwrap();
        let shot = Shot::new(&scene, &Default::default(), &Default::default()).unwrap();
        let plan = &Plan::CAUTIOUS;
        let mut accumulator = Accumulator::new(simd, Setup { scene: &scene, shot: &shot, plan }, &[]);
        accumulator.steps_per_unit = 4.0;
        accumulator.start(Tile { x: 8, y: 16, width: 2, height: 1 }, 0..16);
        let mut values = [-0.5; LANES];
        values[1] = libm::scalbnf(1.0, 80);
        values[3] = f32::NAN;
        values[5] = f32::INFINITY;
        values[7] = 1e30;
        let radiance = Color::new(float(simd, 1.0), Float::simd_from(simd, values), float(simd, 0.0));

        accumulator
            .finished
            .push_first(Finished { radiance, pixel: lane_numbers(simd) & 1, index: lane_numbers(simd) }, LANES);
        accumulator.add_finished();
        let sums = accumulator.finish();
        assert_eq!(sums.radiance, [[32, -16, 0], [20, (1 << 82) - 8, 0]]);
        assert_eq!(sums.dropped, [3, 5, 7].map(|index| SampleId { x: 9, y: 16, index }));
    }
}
