//! Starts paths at the camera: all the samples of one pixel, and then those of the next.

use std::ops::Range;

use super::Path;
use crate::film::Tile;
use crate::interior::{InteriorId, InteriorIds};
use crate::sampling::{Decision, PixelKeys, Sampler};
use crate::shot::Shot;
use crate::simd::*;

lanes! {
    struct CameraSample<S> {
        column: Float<S>,
        row: Float<S>,
        pixel: Uint<S>,
        key: Uint<S>,
        index: Uint<S>,
    }
}

pub struct Generator<S: Simd> {
    simd: S,
    waiting: Queue<S, CameraSample<S>>,
    keys: PixelKeys,
    tile: Tile,
    samples: Range<u64>,
    /// What comes next: a column and a row within the tile, and a sample.
    next: (u32, u32, u64),
}

impl<S: Simd> Generator<S> {
    pub fn new(simd: S) -> Self {
        let tile = Tile { x: 0, y: 0, width: 0, height: 0 };
        Self { simd, waiting: Queue::new(simd), keys: PixelKeys::new(0), tile, samples: 0..0, next: (0, 0, 0) }
    }

    pub fn start(&mut self, shot: &Shot, tile: Tile, samples: Range<u64>) {
        let region = shot.settings.region();
        let tile = Tile { x: region.x + tile.x, y: region.y + tile.y, ..tile };
        let first_row = if samples.is_empty() || tile.width == 0 { tile.height } else { 0 };
        self.keys = PixelKeys::new(shot.settings.seed);
        self.tile = tile;
        self.next = (0, first_row, samples.start);
        self.samples = samples;
    }

    /// Adds paths until there are about `size`, or no samples are left.
    #[inline(always)]
    pub fn refill(&mut self, shot: &Shot, paths: &mut Queue<S, Path<S>>, size: usize) {
        let simd = self.simd;
        self.list_samples((size - paths.len()) / LANES * LANES);
        let zero = float(simd, 0.0);
        let one = float(simd, 1.0);
        let depth = uint(simd, 0);
        for start in self.waiting.starts() {
            let (CameraSample { column, row, pixel, key, index }, _) = self.waiting.block(start);
            let sampler = Sampler::new(key, index);
            let numbers = if shot.camera.has_aperture() {
                sampler.draw(Decision::Camera, depth)
            } else {
                let [u, v] = sampler.draw(Decision::Camera, depth);
                [u, v, zero, zero]
            };
            let path = Path {
                ray: shot.camera.generate_ray(column, row, numbers),
                throughput: Color::white(simd),
                radiance: Color::black(simd),
                owner: pixel,
                sampler,
                depth,
                pdf: zero,
                receiver_normal: Vec3::zero(simd),
                eta: one,
                total_reflections: depth,
                interior: InteriorIds::splat(simd, InteriorId::START),
            };
            paths.push_first(path, LANES.min(self.waiting.len() - start));
        }
        self.waiting.clear();
    }

    #[inline(always)]
    fn list_samples(&mut self, count: usize) {
        let simd = self.simd;
        let tile = self.tile;
        let (mut x, mut y, mut sample) = self.next;
        while y < tile.height && self.waiting.len() < count {
            let (column, row) = (float(simd, (tile.x + x) as f32), float(simd, (tile.y + y) as f32));
            let pixel = uint(simd, y * tile.width + x);
            let key = uint(simd, self.keys.key(tile.x + x, tile.y + y));
            let end = self.samples.end.min(sample + (count - self.waiting.len()) as u64);
            for first in (sample..end).step_by(LANES) {
                let camera_sample = CameraSample { column, row, pixel, key, index: lane_numbers(simd) + first as u32 };
                self.waiting.push_first(camera_sample, LANES.min((end - first) as usize));
            }
            sample = end;
            if sample == self.samples.end {
                (x, y) = if x + 1 < tile.width { (x + 1, y) } else { (0, y + 1) };
                sample = self.samples.start;
            }
        }
        self.next = (x, y, sample);
    }
}
