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
//! | Shade | `surface`, `media`, `scatter`, `guiding` | Adds emission, samples the lights, and turns the paths |
//! | Shadow | `direct` | Traces the shadow rays, and adds the light that they find |
//! | Accumulate | `accumulate`, `sample_sums`, `passes` | Adds finished samples to the tile's sums |
//!
//! Light paths take the same turns (`light_paths`). They start in `emit`, and leave their light in `deposit`. Camera paths find it
//! in `generate` and `merge`, with the weights of `meeting`.
//!
//! No lane affects another, so a sample's value does not depend on which paths share its wave.

mod accumulate;
mod crossing;
mod deposit;
mod direct;
mod emit;
mod endings;
mod escape;
mod generate;
mod guiding;
mod journal;
mod junction;
mod light_paths;
mod media;
mod meeting;
mod merge;
mod passes;
mod path;
mod roulette;
mod sample_sums;
mod scatter;
mod sort;
mod surface;
mod trace;
mod training_log;

use std::ops::Range;
use std::sync::Arc;

pub use journal::{Contribution, Journal};
pub use training_log::TrainingLog;

use accumulate::Accumulator;
use deposit::Chunk;
use direct::ShadowRays;
use endings::EndingSlots;
use generate::Generator;
use path::Path;
use sample_sums::SampleSums;
use scatter::{Scratch, Shading};
use sort::{Scatterer, Sorter};
use trace::{RayPurpose, WaveTracer};

use crate::batch::{Batch, BatchCache};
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
pub trait TileRenderer<'a> {
    /// It asks after each bounce whether to give up. Each of the `later` plans takes over at a sample index, in order. They must
    /// have the light paths of the first.
    fn render(
        &mut self,
        tile: Tile,
        samples: Range<u64>,
        later: &[(u64, &'a Plan)],
        give_up: &dyn Fn() -> bool,
    ) -> Option<TileSums>;

    /// If there is one, the renders write in it. A training log needs the variance pass.
    fn journal(&mut self) -> &mut Option<Journal>;
}

/// The processor must have that `level`. Without `batches`, samples lack the share of their light that light paths would bring.
pub fn tile_renderer<'a>(
    setup: Setup<'a>,
    level: SimdLevel,
    passes: &[Pass],
    batches: Option<Arc<BatchCache>>,
) -> Box<dyn TileRenderer<'a> + Send + 'a> {
    struct Start<'a, 'p>(Setup<'a>, &'p [Pass], Option<Arc<BatchCache>>);
    impl<'a> Kernel for Start<'a, '_> {
        type Output = Box<dyn TileRenderer<'a> + Send + 'a>;

        #[inline(always)]
        fn run<S: Simd>(self, simd: S) -> Self::Output {
            Box::new(Wave::new(simd, self.0, self.1, self.2))
        }
    }
    level.run(Start(setup, passes, batches))
}

/// Renders one tile without optional passes or light paths, at the best level.
pub fn render_quickly(setup: Setup, tile: Tile, samples: Range<u64>) -> TileSums {
    tile_renderer(setup, SimdLevel::best(), &[], None).render(tile, samples, &[], &|| false).expect("it never gives up")
}

struct Wave<'a, S: Simd> {
    simd: S,
    setup: Setup<'a>,
    first_plan: &'a Plan,
    generator: Generator<S>,
    paths: Queue<S, Path<S>>,
    interiors: Interiors<'a>,
    tracer: WaveTracer<'a, S>,
    sorter: Sorter<S>,
    point: ShadingPoint<'a, S>,
    scratch: Scratch<S>,
    shadow_rays: ShadowRays<'a, S>,
    accumulator: Accumulator<'a, S>,
    cache: Option<Arc<BatchCache>>,
    /// Those of the samples that are under way.
    batches: Vec<Arc<Batch>>,
    journal: Option<Journal>,
}

impl<'a, S: Simd> TileRenderer<'a> for Wave<'a, S> {
    fn render(
        &mut self,
        tile: Tile,
        samples: Range<u64>,
        later: &[(u64, &'a Plan)],
        give_up: &dyn Fn() -> bool,
    ) -> Option<TileSums> {
        self.accumulator.start(tile, samples.clone());
        self.interiors.trim();
        self.accumulator.passes.find_depths_and_ids(self.simd, &mut self.tracer, &mut self.interiors, tile);
        let mut at_once = self.setup.plan.light_paths.as_ref().map_or(u64::MAX, |plan| plan.indices_at_once());
        if self.accumulator.samples.is_some() {
            at_once = at_once.min(1 << (SampleSums::ROOM / tile.pixels().max(1) as u64).max(1).ilog2());
        }
        let mut start = samples.start;
        while start < samples.end {
            let (begun, coming) = later.split_at(later.partition_point(|&(first, _)| first <= start));
            self.setup.plan = begun.last().map_or(self.first_plan, |&(_, plan)| plan);
            let end = coming.first().map_or(samples.end, |&(first, _)| first.min(samples.end));
            let round = start..end.min((start / at_once + 1) * at_once);
            start = round.end;
            self.batches = self.complete_batches(tile, &round, give_up)?;
            let is_done = self.render_camera_paths(tile, round, give_up);
            self.batches.clear();
            is_done?;
        }
        Some(self.accumulator.finish())
    }

    fn journal(&mut self) -> &mut Option<Journal> {
        &mut self.journal
    }
}

impl<'a, S: Simd> Wave<'a, S> {
    fn new(simd: S, setup: Setup<'a>, passes: &[Pass], cache: Option<Arc<BatchCache>>) -> Self {
        Self {
            simd,
            setup,
            first_plan: setup.plan,
            generator: Generator::new(simd),
            paths: Queue::new(simd),
            interiors: Interiors::new(setup.scene, setup.shot.interior.clone()),
            tracer: WaveTracer::new(simd, setup, RayPurpose::Path),
            sorter: Sorter::new(simd, setup.scene),
            point: ShadingPoint::blank(simd, &setup.scene.materials),
            scratch: Scratch::new(simd),
            shadow_rays: ShadowRays::new(simd, setup),
            accumulator: Accumulator::new(simd, setup, passes),
            cache,
            batches: Vec::new(),
            journal: None,
        }
    }

    fn render_camera_paths(&mut self, tile: Tile, samples: Range<u64>, give_up: &dyn Fn() -> bool) -> Option<()> {
        if let Some(sums) = &mut self.accumulator.samples {
            sums.start(tile.pixels(), &samples);
        }
        self.generator.start(self.setup, tile, samples, &self.batches);
        loop {
            outlined!(self.simd, self.generator.refill(self.setup.shot, &mut self.paths, self.sorter.capacity()));
            if self.paths.is_empty() {
                self.hand_on_samples();
                return Some(());
            }
            if give_up() {
                self.paths.clear();
                return None;
            }
            self.accumulator.count_rays(self.paths.len() as u64);
            self.bounce(None);
            outlined!(self.simd, self.compact());
            outlined!(self.simd, self.accumulator.add_finished());
        }
    }

    /// Gives the single samples to those who want them.
    fn hand_on_samples(&mut self) {
        let Some(sums) = &self.accumulator.samples else { return };
        if let Some(Journal { training: Some(training), .. }) = &mut self.journal {
            let scale = self.setup.shot.radiance_step() / 3.0;
            training.samples.extend(sums.samples().map(|(_, [r, g, b])| ((r + g + b) * scale) as f32));
        } else {
            self.accumulator.passes.add_squares(sums);
        }
    }

    /// Traces and shades all paths, and traces their shadow rays. They are light paths if there is a `chunk`.
    #[inline(never)]
    fn bounce(&mut self, mut chunk: Option<&mut Chunk>) {
        self.tracer.crosser.purpose = if chunk.is_some() { RayPurpose::LightPath } else { RayPurpose::Path };
        outlined!(self.simd, self.trace());
        outlined!(self.simd, self.sort(chunk.as_deref_mut()));
        self.sorter.flush();
        self.shade(chunk);
        outlined!(self.simd, self.shadow_rays.finish(&mut self.interiors));
    }

    #[inline(always)]
    fn trace(&mut self) {
        for start in self.paths.starts() {
            let (path, active) = self.paths.block(start);
            self.tracer.submit(start, self.query(&path), self.tracer.crosser.purpose.touch_camera(path.depth), active);
        }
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
        RayQuery::new(
            path.ray,
            self.setup.shot.camera.t_max(path.ray.direction, self.tracer.crosser.purpose.touch_camera(path.depth)),
        )
    }

    /// Takes each block through the stages that follow tracing, while it is still in the nearest cache.
    #[inline(always)]
    fn sort(&mut self, mut chunk: Option<&mut Chunk>) {
        for start in self.paths.starts() {
            let (mut path, active) = self.paths.block(start);
            let hit = self.tracer.hits(start);
            let mut ending = EndingSlots::none(self.simd);
            if let Some(slots) = self.tracer.endings.slots_from(self.simd, start) {
                self.tracer.endings.update(slots, &mut path.throughput, &mut path.interior);
                ending = slots;
            }
            if chunk.is_none() {
                escape::end_escaped(self.setup, &path, hit, active, &mut self.accumulator);
            }
            if (active & hit.found()).any_true() {
                self.sorter.add(self.setup.scene, &path, (&self.paths, start), hit, ending, active);
            }
            if self.sorter.has_a_batch() {
                self.shade(chunk.as_deref_mut());
            }
        }
        self.paths.clear();
    }

    #[inline(never)]
    fn shade(&mut self, mut chunk: Option<&mut Chunk>) {
        outlined!(self.simd, {
            let mut shading = Shading {
                setup: self.setup,
                interiors: &self.interiors,
                endings: &self.tracer.endings,
                shadow_rays: &mut self.shadow_rays,
                passes: &mut self.accumulator.passes,
                scratch: &mut self.scratch,
                batches: &self.batches,
                journal: &mut self.journal,
            };
            for block in self.sorter.take_unshaded() {
                match (block.scatterer, chunk.as_deref_mut()) {
                    (Scatterer::Surface(kind), None) => surface::shade(&mut shading, kind, &mut self.point, block),
                    (Scatterer::Surface(kind), Some(chunk)) => {
                        surface::shade_for_light(&mut shading, chunk, kind, &mut self.point, block)
                    }
                    (Scatterer::Medium, chunk) => media::shade(&mut shading, chunk, block),
                }
            }
        })
    }

    /// Adds the light that the shadow rays found, and packs the paths that go on.
    #[inline(always)]
    fn compact(&mut self) {
        for block in self.sorter.take_all() {
            let rays = self.shadow_rays.add_unoccluded(block, &mut self.journal);
            self.accumulator.count_rays(rays.into());
            if let Some(Journal { training: Some(training), .. }) = &mut self.journal {
                training.note_light(&block.path, block.continues);
            }
            let ends = block.active & !block.continues;
            if ends.any_true() {
                self.accumulator.end_paths(&block.path, ends);
            }
            self.paths.push(block.path, block.continues);
        }
    }
}
