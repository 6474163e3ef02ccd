//! The bounce loop: one thread's wave of paths, one to a lane.
//!
//! Each turn takes every path one bounce further, through these stages:
//!
//! | Stage | File | Does |
//! | --- | --- | --- |
//! | Generate | `generate` | Fills the wave up with paths from the camera |
//! | Trace | `trace`, `crossing`, `media` | Finds where each ray ends, through clear surfaces and media |
//! | Escape | `escape` | Ends the paths that have left the scene |
//! | Sort | `sort` | Packs the others into blocks that one kernel can shade |
//! | Shade | `surface`, `media`, `scatter` | Adds emission, samples the lights, and turns the paths |
//! | Shadow | `direct` | Traces the shadow rays, and adds the light that they find |
//! | Accumulate | `accumulate`, `split_samples`, `passes` | Adds finished samples to the tile's sums |
//!
//! No lane affects another, so a sample's value does not depend on which paths share its wave.

mod accumulate;
mod crossing;
mod direct;
mod escape;
mod generate;
mod media;
mod passes;
mod path;
mod roulette;
mod scatter;
mod sort;
mod split_samples;
mod surface;
mod trace;

use std::ops::Range;

use accumulate::Accumulator;
use direct::ShadowRays;
use generate::Generator;
use path::Path;
use sort::{Scatterer, Sorter};
use trace::{RayPurpose, WaveTracer};

use crate::compiled::CompiledScene;
use crate::film::{Pass, Tile, TileSums};
use crate::plan::Plan;
use crate::shot::Shot;
use crate::simd::*;

/// All that decides the values of samples.
#[derive(Clone, Copy)]
pub struct Setup<'a> {
    pub scene: &'a CompiledScene,
    pub shot: &'a Shot,
    pub plan: &'a Plan,
}

/// A wave of any SIMD level.
pub trait TileRenderer {
    /// It asks after each bounce whether to give up.
    fn render(&mut self, tile: Tile, samples: Range<u64>, give_up: &dyn Fn() -> bool) -> Option<TileSums>;
}

/// The processor must have that `level`.
pub fn tile_renderer<'a>(setup: Setup<'a>, level: SimdLevel, passes: &[Pass]) -> Box<dyn TileRenderer + Send + 'a> {
    struct Start<'a, 'p>(Setup<'a>, &'p [Pass]);
    impl<'a> Kernel for Start<'a, '_> {
        type Output = Box<dyn TileRenderer + Send + 'a>;

        #[inline(always)]
        fn run<S: Simd>(self, simd: S) -> Self::Output {
            Box::new(Wave::new(simd, self.0, self.1))
        }
    }
    level.run(Start(setup, passes))
}

/// Renders one tile without optional passes, at the best level.
pub fn render_quickly(setup: Setup, tile: Tile, samples: Range<u64>) -> TileSums {
    tile_renderer(setup, SimdLevel::best(), &[]).render(tile, samples, &|| false).expect("it never gives up")
}

struct Wave<'a, S: Simd> {
    simd: S,
    setup: Setup<'a>,
    generator: Generator<S>,
    paths: Queue<S, Path<S>>,
    tracer: WaveTracer<'a, S>,
    sorter: Sorter<S>,
    shadow_rays: ShadowRays<'a, S>,
    accumulator: Accumulator<'a, S>,
}

impl<S: Simd> TileRenderer for Wave<'_, S> {
    fn render(&mut self, tile: Tile, samples: Range<u64>, give_up: &dyn Fn() -> bool) -> Option<TileSums> {
        self.generator.start(self.setup.shot, tile, samples.clone());
        self.accumulator.start(tile, samples);
        self.accumulator.passes.find_depths_and_ids(self.simd, &mut self.tracer, tile);
        loop {
            outlined!(self.simd, self.generator.refill(self.setup.shot, &mut self.paths, self.sorter.capacity()));
            if self.paths.is_empty() {
                return Some(self.accumulator.finish());
            }
            if give_up() {
                self.paths.clear();
                return None;
            }
            outlined!(self.simd, self.trace());
            outlined!(self.simd, self.sort());
            self.sorter.flush();
            self.shade();
            outlined!(self.simd, self.compact());
            outlined!(self.simd, self.accumulator.add_finished());
        }
    }
}

impl<'a, S: Simd> Wave<'a, S> {
    fn new(simd: S, setup: Setup<'a>, passes: &[Pass]) -> Self {
        Self {
            simd,
            setup,
            generator: Generator::new(simd),
            paths: Queue::new(simd),
            tracer: WaveTracer::new(simd, setup, RayPurpose::Path),
            sorter: Sorter::new(simd, setup.scene),
            shadow_rays: ShadowRays::new(simd, setup),
            accumulator: Accumulator::new(simd, setup, passes),
        }
    }

    #[inline(always)]
    fn trace(&mut self) {
        for start in self.paths.starts() {
            let (path, active) = self.paths.block(start);
            let t_max = self.setup.shot.camera.t_max(path.ray.direction, path.is_from_camera());
            self.tracer.submit(start, path.ray, t_max, path.payload(path.throughput), active);
        }
        self.tracer.finish();
        self.accumulator.count_rays(self.paths.len() as u32);
    }

    /// Takes each block through the stages that follow tracing, while it is still in the nearest cache.
    #[inline(always)]
    fn sort(&mut self) {
        for start in self.paths.starts() {
            let (mut path, active) = self.paths.block(start);
            let hit = self.tracer.hits(start);
            path.throughput = self.tracer.light_at_end(start, path.throughput);
            path.medium = self.tracer.medium_at_end(start, path.medium);
            escape::end_escaped(self.setup, &path, hit, active, &mut self.accumulator);
            if (active & hit.found()).any_true() {
                self.sorter.add(self.setup.scene, &path, (&self.paths, start), hit, active);
            }
            if self.sorter.has_a_batch() {
                self.shade();
            }
        }
        self.paths.clear();
    }

    #[inline(never)]
    fn shade(&mut self) {
        outlined!(self.simd, {
            for (first_slot, block) in self.sorter.take_unshaded() {
                let shadow_rays = self.shadow_rays.slots_from(first_slot);
                let passes = &mut self.accumulator.passes;
                match block.scatterer {
                    Scatterer::Surface(kind) => surface::shade(self.setup, kind, block, shadow_rays, passes),
                    Scatterer::Medium => media::shade(self.setup, block, shadow_rays, passes),
                }
            }
        })
    }

    /// Adds the light that the shadow rays found, and packs the paths that go on.
    #[inline(always)]
    fn compact(&mut self) {
        self.shadow_rays.finish();
        for (first_slot, block) in self.sorter.take_all() {
            let rays = self.shadow_rays.add_unoccluded(first_slot, &block.direct_light, &mut block.path);
            self.accumulator.count_rays(rays);
            let ends = block.active & !block.continues;
            if ends.any_true() {
                self.accumulator.end_paths(&block.path, ends);
            }
            self.paths.push(block.path, block.continues);
        }
    }
}
