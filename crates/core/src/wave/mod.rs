//! The bounce loop: one thread's wave of paths, one to a lane.
//!
//! Each turn takes every path one bounce further, through these stages:
//!
//! | Stage | File | Does |
//! | --- | --- | --- |
//! | Generate | `generate` | Fills the wave up with paths from the camera |
//! | Trace | `trace`, `crossing`, `junction`, `media`, `endings` | Finds where each ray ends, through clear surfaces and media |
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
mod endings;
mod escape;
mod generate;
mod junction;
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
use endings::EndingSlots;
use generate::Generator;
use path::Path;
use scatter::{Scratch, Shading};
use sort::{Scatterer, Sorter};
use trace::{RayPurpose, WaveTracer};

use crate::bvh::RayQuery;
use crate::compiled::CompiledScene;
use crate::film::{Pass, Tile, TileSums};
use crate::interior::Interiors;
use crate::material::ShadingPoint;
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
    interiors: Interiors<'a>,
    tracer: WaveTracer<'a, S>,
    sorter: Sorter<S>,
    point: ShadingPoint<'a, S>,
    scratch: Scratch<S>,
    shadow_rays: ShadowRays<'a, S>,
    accumulator: Accumulator<'a, S>,
}

impl<S: Simd> TileRenderer for Wave<'_, S> {
    fn render(&mut self, tile: Tile, samples: Range<u64>, give_up: &dyn Fn() -> bool) -> Option<TileSums> {
        self.generator.start(self.setup.shot, tile, samples.clone());
        self.accumulator.start(tile, samples);
        self.interiors.trim();
        self.accumulator.passes.find_depths_and_ids(self.simd, &mut self.tracer, &mut self.interiors, tile);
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
            interiors: Interiors::new(setup.scene, setup.shot.interior.clone()),
            tracer: WaveTracer::new(simd, setup, RayPurpose::Path),
            sorter: Sorter::new(simd, setup.scene),
            point: ShadingPoint::blank(simd, &setup.scene.materials),
            scratch: Scratch::new(simd),
            shadow_rays: ShadowRays::new(simd, setup),
            accumulator: Accumulator::new(simd, setup, passes),
        }
    }

    #[inline(always)]
    fn trace(&mut self) {
        for start in self.paths.starts() {
            let (path, active) = self.paths.block(start);
            self.tracer.submit(start, self.query(&path), path.is_from_camera(), active);
        }
        self.accumulator.count_rays(self.paths.len() as u32);
        if self.tracer.find_first_hits() {
            for start in self.paths.starts() {
                let (path, active) = self.paths.block(start);
                self.tracer.review(&self.interiors, start, self.query(&path), path.payload(path.throughput), active);
            }
            self.tracer.finish(&mut self.interiors);
        }
    }

    #[inline(always)]
    fn query(&self, path: &Path<S>) -> RayQuery<S> {
        RayQuery::new(path.ray, self.setup.shot.camera.t_max(path.ray.direction, path.is_from_camera()))
    }

    /// Takes each block through the stages that follow tracing, while it is still in the nearest cache.
    #[inline(always)]
    fn sort(&mut self) {
        for start in self.paths.starts() {
            let (mut path, active) = self.paths.block(start);
            let hit = self.tracer.hits(start);
            let mut ending = EndingSlots::none(self.simd);
            if let Some(slots) = self.tracer.endings.slots_from(self.simd, start) {
                self.tracer.endings.update(slots, &mut path.throughput, &mut path.interior);
                ending = slots;
            }
            escape::end_escaped(self.setup, &path, hit, active, &mut self.accumulator);
            if (active & hit.found()).any_true() {
                self.sorter.add(self.setup.scene, &path, (&self.paths, start), hit, ending, active);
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
            let mut shading = Shading {
                setup: self.setup,
                interiors: &self.interiors,
                endings: &self.tracer.endings,
                shadow_rays: &mut self.shadow_rays,
                passes: &mut self.accumulator.passes,
                scratch: &mut self.scratch,
            };
            for block in self.sorter.take_unshaded() {
                match block.scatterer {
                    Scatterer::Surface(kind) => surface::shade(&mut shading, kind, &mut self.point, block),
                    Scatterer::Medium => media::shade(&mut shading, block),
                }
            }
        })
    }

    /// Adds the light that the shadow rays found, and packs the paths that go on.
    #[inline(always)]
    fn compact(&mut self) {
        self.shadow_rays.finish(&mut self.interiors);
        for block in self.sorter.take_all() {
            let rays = self.shadow_rays.add_unoccluded(block.first_slot, &block.direct_light, &mut block.path);
            self.accumulator.count_rays(rays);
            let ends = block.active & !block.continues;
            if ends.any_true() {
                self.accumulator.end_paths(&block.path, ends);
            }
            self.paths.push(block.path, block.continues);
        }
    }
}
