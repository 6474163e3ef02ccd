//! Starts paths at the camera: all the samples of one pixel, and then those of the next.

use std::ops::Range;

use super::Path;
use crate::World;
use crate::film::Tile;
use crate::sampling::{Decision, PixelKeys, Sampler};
use crate::simd::*;

lanes! {
    struct Seed<S> {
        column: Float<S>,
        row: Float<S>,
        pixel: Uint<S>,
        key: Uint<S>,
        index: Uint<S>,
    }
}

pub struct Generator<S: Simd> {
    simd: S,
    seeds: Queue<S, Seed<S>>,
    keys: PixelKeys,
    tile: Tile,
    samples: Range<u64>,
    /// What comes next: a column and a row within the tile, and a sample.
    next: (u32, u32, u64),
}

impl<S: Simd> Generator<S> {
    pub fn new(simd: S) -> Self {
        let tile = Tile { x: 0, y: 0, width: 0, height: 0 };
        Self { simd, seeds: Queue::new(simd), keys: PixelKeys::new(0), tile, samples: 0..0, next: (0, 0, 0) }
    }

    pub fn start(&mut self, world: &World, tile: Tile, samples: Range<u64>) {
        let region = world.settings.region();
        let tile = Tile { x: region.x + tile.x, y: region.y + tile.y, ..tile };
        let first_row = if samples.is_empty() || tile.width == 0 { tile.height } else { 0 };
        (self.keys, self.tile, self.next) = (PixelKeys::new(world.settings.seed), tile, (0, first_row, samples.start));
        self.samples = samples;
    }

    /// Adds paths until there are about `size`, or no samples are left.
    #[inline(always)]
    pub fn refill(&mut self, world: &World, paths: &mut Queue<S, Path<S>>, size: usize) {
        let simd = self.simd;
        self.sow((size - paths.len()) / LANES * LANES);
        let (zero, one, depth) = (float(simd, 0.0), float(simd, 1.0), uint(simd, 0));
        for start in self.seeds.starts() {
            let (Seed { column, row, pixel, key, index }, _) = self.seeds.block(start);
            let sampler = Sampler::new(key, index);
            let point = if world.lens.has_aperture() {
                sampler.draw(Decision::Camera, depth)
            } else {
                let [u, v] = sampler.draw(Decision::Camera, depth);
                [u, v, zero, zero]
            };
            let path = Path {
                ray: world.lens.ray(column, row, point),
                throughput: Vec3::one(simd),
                radiance: Vec3::zero(simd),
                pixel,
                sampler,
                depth,
                density: zero,
                receiver_normal: Vec3::zero(simd),
                index_ratio: one,
                medium: uint(simd, world.camera_medium),
            };
            paths.push_first(path, LANES.min(self.seeds.len() - start));
        }
        self.seeds.clear();
    }

    #[inline(always)]
    fn sow(&mut self, count: usize) {
        let (simd, tile, (mut x, mut y, mut sample)) = (self.simd, self.tile, self.next);
        while y < tile.height && self.seeds.len() < count {
            let (column, row) = (float(simd, (tile.x + x) as f32), float(simd, (tile.y + y) as f32));
            let (pixel, key) = (uint(simd, y * tile.width + x), uint(simd, self.keys.key(tile.x + x, tile.y + y)));
            let end = self.samples.end.min(sample + (count - self.seeds.len()) as u64);
            for first in (sample..end).step_by(LANES) {
                let seed = Seed { column, row, pixel, key, index: lane_numbers(simd) + first as u32 };
                self.seeds.push_first(seed, LANES.min((end - first) as usize));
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
