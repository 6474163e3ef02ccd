//! The part that a wave takes in making the batches of light paths that its samples need.

use std::ops::Range;
use std::sync::Arc;

use super::deposit::{Chunk, record_connections};
use super::direct::MEETING;
use super::{Wave, emit};
use crate::batch::{Batch, Canvas, Deposits};
use crate::film::Tile;
use crate::plan::LightPlan;
use crate::simd::*;

impl<S: Simd> Wave<'_, S> {
    /// The batches of these samples, which it helps to make. It is `None` if it has given up.
    pub(super) fn complete_batches(
        &mut self,
        tile: Tile,
        samples: &Range<u64>,
        give_up: &dyn Fn() -> bool,
    ) -> Option<Vec<Arc<Batch>>> {
        let (Some(plan), Some(cache)) = (&self.setup.plan.light_paths, &self.cache) else { return Some(Vec::new()) };
        let canvas = Canvas::new(self.setup.shot.settings.region(), &self.setup.shot.camera.filter);
        let batches = cache.get(plan, canvas, samples);
        let trace = &mut |batch: &Batch, paths, deposits: &mut Deposits| self.trace_chunk(plan, batch, paths, deposits);
        // It takes all work that is free before it waits for any, so that no thread idles while another has work left.
        for help in [Batch::help_to_trace, Batch::help_to_sort] {
            for batch in &batches {
                while help(batch, trace) {
                    if give_up() {
                        return None;
                    }
                }
            }
        }
        batches.iter().for_each(|batch| batch.complete(trace));
        // The first tile counts each batch's rays, whoever has traced them.
        let counted =
            batches.iter().filter(|batch| (tile.x, tile.y) == (0, 0) && samples.contains(&batch.indices.start));
        self.accumulator.count_rays(counted.map(|batch| batch.rays()).sum());
        Some(batches)
    }

    fn trace_chunk(&mut self, plan: &LightPlan, batch: &Batch, mut waiting: Range<u64>, deposits: &mut Deposits) {
        let mut chunk = Chunk { plan, batch, deposits };
        loop {
            let size = self.sorter.capacity();
            outlined!(
                self.simd,
                emit::refill(
                    self.simd,
                    (self.setup, plan),
                    (batch, &mut waiting),
                    &mut self.interiors,
                    &mut self.paths,
                    size
                )
            );
            if self.paths.is_empty() {
                break;
            }
            chunk.deposits.rays += self.paths.len() as u64;
            self.bounce(Some(&mut chunk));
            outlined!(self.simd, self.compact_light_paths(&mut chunk));
        }
        if let Some(journal) = &mut self.journal {
            journal.light_rays += chunk.deposits.rays;
        }
    }

    /// Keeps the connections that have got through, and packs the paths that go on.
    #[inline(always)]
    fn compact_light_paths(&mut self, chunk: &mut Chunk) {
        let settings = &self.setup.shot.settings;
        for block in self.sorter.take_all() {
            let has_ray = block.direct_light[MEETING].has_ray;
            if has_ray.any_true() {
                let (light, arrives) = self.shadow_rays.connected(block);
                chunk.leave_splats(block, light, arrives);
                chunk.deposits.rays += u64::from(count_lanes(has_ray));
                if let Some(journal) = &mut self.journal {
                    record_connections(journal, (settings.width, settings.height), block, light, arrives);
                }
            }
            self.paths.push(block.path, block.continues);
        }
    }
}
