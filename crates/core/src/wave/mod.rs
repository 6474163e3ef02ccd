//! The bounce loop: one thread's wave of paths, one to a lane.
//!
//! Each turn takes every path one bounce further: refill, trace, group by material, shade, trace shadows, compact.
//! No lane affects another, so a sample's value does not depend on which paths share its wave.

mod generate;
mod passes;
mod shade;
mod sight;
mod tally;

use std::ops::Range;

use generate::Generator;
use shade::Shaded;
use sight::{Cargo, Purpose, Sight};
use tally::Tally;

use crate::World;
use crate::bvh::Hit;
use crate::film::{Layer, Pass, Tile, TileSums};
use crate::material::{Kind, is, unmixed};
use crate::sampling::Sampler;
use crate::scene::Settings;
use crate::shape::Ray;
use crate::simd::*;

/// A kind of material is shaded as soon as this many paths wait for it, while they are still in the nearest cache.
const BATCH: usize = 8 * LANES;

lanes! {
    struct Path<S> {
        ray: Ray<S>,
        throughput: Vec3<S>,
        /// What the sample has gathered so far.
        radiance: Vec3<S>,
        /// Its place in the tile.
        pixel: Uint<S>,
        sampler: Sampler<S>,
        /// How often it has scattered.
        depth: Uint<S>,
        /// The density of the ray's direction, or 0 if light sampling could not have chosen it.
        density: Float<S>,
        /// The normal with which lights were sampled at the ray's origin.
        receiver_normal: Vec3<S>,
        /// The index of refraction here over that at the camera.
        index_ratio: Float<S>,
        /// The handle of the medium that the ray is in.
        medium: Uint<S>,
    }
}

lanes! {
    /// Where a path has hit a surface, or been scattered by a medium.
    struct Arrival<S> {
        hit: Hit<S>,
        material: Uint<S>,
    }
}

/// The paths that have arrived at one kind of material.
struct Waiting<S: Simd> {
    kind: Kind,
    paths: Queue<S, Path<S>, { BATCH + LANES }>,
    hits: Queue<S, Arrival<S>, { BATCH + LANES }>,
}

/// Renders tiles on the calling thread, and keeps its buffers from one to the next.
pub struct Renderer<'a>(Box<dyn Render + Send + 'a>);

trait Render {
    fn render(&mut self, tile: Tile, samples: Range<u64>, give_up: &dyn Fn() -> bool) -> Option<TileSums>;
}

impl<'a> Renderer<'a> {
    /// Its sums fit [`World::film`].
    pub fn new(world: &'a World, level: SimdLevel) -> Result<Self, SimdUnavailable> {
        Self::with_passes(world, level, &[])
    }

    /// Its sums fit [`World::film_with`].
    pub fn with_passes(world: &'a World, level: SimdLevel, passes: &[Pass]) -> Result<Self, SimdUnavailable> {
        struct Start<'a>(&'a World, Vec<Layer>);
        impl<'a> Kernel for Start<'a> {
            type Output = Renderer<'a>;

            #[inline(always)]
            fn run<S: Simd>(self, simd: S) -> Renderer<'a> {
                Renderer(Box::new(Wave::new(simd, self.0, &self.1)))
            }
        }
        level.check().map(|()| level.run(Start(world, world.layers(passes))))
    }

    /// Traces these samples of each pixel of a tile.
    ///
    /// # Panics
    /// If `samples` goes past [`Settings::MAX_SAMPLES`].
    pub fn render(&mut self, tile: Tile, samples: Range<u64>) -> TileSums {
        self.render_unless(tile, samples, &|| false).expect("it never gives up")
    }

    /// Like [`render`](Self::render), but asks after each bounce whether to drop the work.
    pub fn render_unless(&mut self, tile: Tile, samples: Range<u64>, give_up: &dyn Fn() -> bool) -> Option<TileSums> {
        assert!(samples.end <= Settings::MAX_SAMPLES);
        self.0.render(tile, samples, give_up)
    }
}

struct Wave<'a, S: Simd> {
    simd: S,
    world: &'a World,
    generator: Generator<S>,
    paths: Queue<S, Path<S>>,
    sight: Sight<'a, S>,
    /// A queue for each kind of material in the world.
    arrivals: Vec<Waiting<S>>,
    shaded: Vec<Shaded<S>>,
    blocks_staged: usize,
    blocks_shaded: usize,
    /// For near lights and for distant ones.
    shadows: [Option<Sight<'a, S>>; 2],
    tally: Tally<'a, S>,
}

impl<S: Simd> Render for Wave<'_, S> {
    fn render(&mut self, tile: Tile, samples: Range<u64>, give_up: &dyn Fn() -> bool) -> Option<TileSums> {
        self.generator.start(self.world, tile, samples.clone());
        self.tally.start(tile, samples);
        self.tally.passes.survey(self.simd, &mut self.sight, tile);
        // Each kind's last block may be partly empty, and takes up a whole block's shadow rays all the same.
        let size = WAVE - LANES * self.arrivals.len();
        loop {
            outlined!(self.simd, self.generator.refill(self.world, &mut self.paths, size));
            if self.paths.is_empty() {
                return Some(self.tally.finish());
            }
            if give_up() {
                self.paths.clear();
                return None;
            }
            outlined!(self.simd, self.trace());
            outlined!(self.simd, self.group());
            (0..self.arrivals.len()).for_each(|kind| self.stage(kind));
            self.shade();
            outlined!(self.simd, self.compact());
            outlined!(self.simd, self.tally.add_up());
        }
    }
}

impl<'a, S: Simd> Wave<'a, S> {
    fn new(simd: S, world: &'a World, layers: &[Layer]) -> Self {
        let paths = Queue::new(simd);
        let blank = Shaded::new(paths.load(0));
        let sampled = [world.local.is_sampled(), world.distant.is_sampled()];
        Self {
            simd,
            world,
            generator: Generator::new(simd),
            paths,
            sight: Sight::new(simd, world, Purpose::Path),
            arrivals: world
                .materials
                .kinds
                .iter()
                .map(|&kind| Waiting { kind, paths: Queue::new(simd), hits: Queue::new(simd) })
                .collect(),
            shaded: vec![blank; WAVE / LANES],
            blocks_staged: 0,
            blocks_shaded: 0,
            shadows: sampled.map(|sampled| sampled.then(|| Sight::new(simd, world, Purpose::Shadow))),
            tally: Tally::new(simd, world, layers),
        }
    }

    #[inline(always)]
    fn trace(&mut self) {
        for start in self.paths.starts() {
            let (path, active) = self.paths.block(start);
            let cargo = Cargo { light: path.throughput, sampler: path.sampler, depth: path.depth, medium: path.medium };
            let reach = self.world.lens.reach(path.ray.direction, path.depth.simd_eq(0));
            self.sight.submit(start, path.ray, reach, cargo, active);
        }
        self.sight.finish();
        self.tally.count_rays(self.paths.len() as u32);
    }

    /// Ends the paths that have left the scene, and queues the others by material.
    #[inline(always)]
    fn group(&mut self) {
        let World { geometry, materials, distant, settings, .. } = self.world;
        for start in self.paths.starts() {
            let (mut path, active) = self.paths.block(start);
            let (hit, mut is_full) = (self.sight.hits(start), false);
            path.throughput = self.sight.arriving(start, path.throughput);
            let escaped = active & !hit.found();
            if settings.transparent {
                let clear = path.throughput.mean().only(escaped);
                self.tally.passes.add(
                    Pass::Alpha,
                    &self.paths.load(start),
                    &Vec3::new(1.0 - clear, clear, clear),
                    active,
                );
                path.throughput = path.throughput.only(!(escaped & path.depth.simd_eq(0)));
            }
            if escaped.any_true() {
                let mut radiance = path.radiance;
                if !distant.is_black() {
                    radiance += path.throughput * distant.escape(path.ray.direction, path.density, escaped);
                }
                self.tally.push(&Path { radiance, ..path }, escaped);
            }
            if (active & hit.found()).any_true() {
                let mut material = unmixed(geometry, materials, path.ray, hit, active & hit.is_on_surface());
                if let Some(medium) = self.sight.media(start) {
                    (material, path.medium) = ((hit.found() & !hit.is_on_surface()).select(medium, material), medium);
                }
                for Waiting { kind, paths, hits } in &mut self.arrivals {
                    let matching = active & is(material, *kind);
                    if matching.all_true() {
                        // Most blocks from the camera are of one kind, and need no packing.
                        let block = &mut self.shaded[self.blocks_staged];
                        self.paths.load_into(start, &mut block.path);
                        (block.path.throughput, block.path.medium) = (path.throughput, path.medium);
                        block.start(*kind, Arrival { hit, material }, matching);
                        self.blocks_staged += 1;
                    } else if matching.any_true() {
                        paths.push(path, matching);
                        hits.push(Arrival { hit, material }, matching);
                        is_full |= paths.len() >= BATCH;
                    }
                }
            }
            if is_full {
                for index in 0..self.arrivals.len() {
                    if self.arrivals[index].paths.len() >= BATCH {
                        self.stage(index);
                    }
                }
            }
            if self.blocks_staged >= self.blocks_shaded + BATCH / LANES {
                self.shade();
            }
        }
        self.paths.clear();
    }

    /// Readies a batch of the paths that wait for one kind of material, or all if there are fewer.
    #[inline(never)]
    fn stage(&mut self, index: usize) {
        outlined!(self.simd, {
            let Waiting { kind, paths, hits } = &mut self.arrivals[index];
            for start in paths.starts().take(BATCH / LANES) {
                let block = &mut self.shaded[self.blocks_staged];
                paths.load_into(start, &mut block.path);
                block.start(*kind, hits.load(start), paths.existing(start));
                self.blocks_staged += 1;
            }
            paths.keep_from(BATCH);
            hits.keep_from(BATCH);
        })
    }

    #[inline(never)]
    fn shade(&mut self) {
        outlined!(self.simd, {
            for block in self.blocks_shaded..self.blocks_staged {
                shade::shade(
                    self.world,
                    &mut self.shaded[block],
                    (&mut self.shadows, block * LANES),
                    &mut self.tally.passes,
                );
            }
            self.blocks_shaded = self.blocks_staged;
        })
    }

    /// Adds the light that the shadow rays found, and packs the paths that go on.
    #[inline(always)]
    fn compact(&mut self) {
        for shadows in self.shadows.iter_mut().flatten() {
            shadows.finish();
        }
        for (block, shaded) in self.shaded[..self.blocks_shaded].iter_mut().enumerate() {
            let (start, path) = (block * LANES, &mut shaded.path);
            for (shadows, (light, asked)) in self.shadows.iter().zip(&shaded.lights) {
                if let Some(shadows) = shadows {
                    path.radiance += shadows.arriving(start, *light).only(*asked & !shadows.hits(start).found());
                    self.tally.count_rays(asked.to_bitmask().count_ones());
                }
            }
            if shaded.ends.any_true() {
                self.tally.push(path, shaded.ends);
            }
            self.paths.push(*path, shaded.goes_on);
        }
        (self.blocks_staged, self.blocks_shaded) = (0, 0);
    }
}
