//! Starts paths at the camera: all those of one pixel, and then those of the next.

use std::ops::Range;
use std::sync::Arc;

use super::Setup;
use super::path::{History, Path};
use crate::batch::Batch;
use crate::film::Tile;
use crate::interior::{InteriorId, InteriorIds};
use crate::sampling::{Decision, PixelKeys, Sampler};
use crate::shot::Shot;
use crate::simd::*;
use crate::splitting::Splitting;

lanes! {
    struct CameraSample<S> {
        column: Float<S>,
        row: Float<S>,
        pixel: Uint<S>,
        key: Uint<S>,
        index: Uint<S>,
        doublings: Uint<S>,
    }
}

pub struct Generator<S: Simd> {
    simd: S,
    waiting: Queue<S, CameraSample<S>>,
    keys: PixelKeys,
    tile: Tile,
    samples: Range<u64>,
    /// For each sample of each pixel, the light of the connections. It is empty without any.
    splats: Vec<[f32; 4]>,
    splitting: Option<Arc<Splitting>>,
    frame: (u32, u32),
    /// What comes next: a column and a row within the tile, and a path of that pixel.
    next: (u32, u32, u64),
}

impl<S: Simd> Generator<S> {
    pub fn new(simd: S) -> Self {
        let tile = Tile { x: 0, y: 0, width: 0, height: 0 };
        Self {
            simd,
            waiting: Queue::new(simd),
            keys: PixelKeys::new(0),
            tile,
            samples: 0..0,
            splats: Vec::new(),
            splitting: None,
            frame: (0, 0),
            next: (0, 0, 0),
        }
    }

    pub fn start(&mut self, Setup { shot, plan, .. }: Setup, tile: Tile, samples: Range<u64>, batches: &[Arc<Batch>]) {
        self.gather_splats(shot, tile, &samples, batches);
        let region = shot.settings.region();
        let tile = Tile { x: region.x + tile.x, y: region.y + tile.y, ..tile };
        let first_row = if samples.is_empty() || tile.width == 0 { tile.height } else { 0 };
        self.keys = PixelKeys::new(shot.settings.seed);
        self.tile = tile;
        self.next = (0, first_row, 0);
        self.samples = samples;
        self.splitting.clone_from(&plan.splitting);
        self.frame = (shot.settings.width, shot.settings.height);
    }

    fn gather_splats(&mut self, shot: &Shot, tile: Tile, samples: &Range<u64>, batches: &[Arc<Batch>]) {
        self.splats.clear();
        if batches.is_empty() || !shot.camera.takes_connections() {
            return;
        }
        let count = (samples.end - samples.start) as usize;
        self.splats.resize(tile.pixels() * count, [0.0; 4]);
        for batch in batches {
            for index in batch.indices.start.max(samples.start)..batch.indices.end.min(samples.end) {
                let keys = batch.canvas.keys_around(tile, (index - batch.indices.start) as u32);
                for splat in keys.flat_map(|key| batch.splats(key)) {
                    batch.canvas.spread(splat, &shot.camera.filter, tile, |pixel, light| {
                        let sum = &mut self.splats[pixel * count + (index - samples.start) as usize];
                        *sum = (glam::Vec4::from(*sum) + light.extend(0.0)).into();
                    });
                }
            }
        }
    }

    /// What each path of a sample starts with.
    #[inline(always)]
    fn splatted(&self, shot: &Shot, pixel: Uint<S>, sampler: Sampler<S>, doublings: Uint<S>) -> Color<S> {
        if self.splats.is_empty() {
            return Color::black(self.simd);
        }
        let place = pixel * (self.samples.end - self.samples.start) as u32
            + ((sampler.index >> doublings) - self.samples.start as u32);
        let light = Color::from_columns(&gather_rows::<S, 4>(&self.splats, place), 0);
        // The whole sample will be multiplied by the weight of the camera's ray, but these have had their own.
        if shot.camera.filter.has_signs() { light / shot.camera.filter.signed_weight(sampler) } else { light }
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
            let (CameraSample { column, row, pixel, key, index, doublings }, _) = self.waiting.block(start);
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
                radiance: self.splatted(shot, pixel, sampler, doublings),
                owner: pixel,
                sampler,
                depth,
                pdf: zero,
                receiver_normal: Vec3::zero(simd),
                eta: one,
                history: History::new(doublings),
                meeting: zero,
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
        let (mut x, mut y, mut listed) = self.next;
        while y < tile.height && self.waiting.len() < count {
            let (column, row) = (float(simd, (tile.x + x) as f32), float(simd, (tile.y + y) as f32));
            let pixel = y * tile.width + x;
            let key = uint(simd, self.keys.key(tile.x + x, tile.y + y));
            let doublings =
                self.splitting.as_ref().map_or(0, |map| map.doublings_at((tile.x + x, tile.y + y), self.frame));
            let paths = self.samples.start << doublings..self.samples.end << doublings;
            let (pixel, doublings) = (uint(simd, pixel), uint(simd, doublings));
            let end = paths.end.min(paths.start + listed + (count - self.waiting.len()) as u64);
            for first in (paths.start + listed..end).step_by(LANES) {
                let index = lane_numbers(simd) + first as u32;
                let camera_sample = CameraSample { column, row, pixel, key, index, doublings };
                self.waiting.push_first(camera_sample, LANES.min((end - first) as usize));
            }
            listed = end - paths.start;
            if end == paths.end {
                (x, y) = if x + 1 < tile.width { (x + 1, y) } else { (0, y + 1) };
                listed = 0;
            }
        }
        self.next = (x, y, listed);
    }
}
