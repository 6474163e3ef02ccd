//! Keeps the batches that threads share.

use std::ops::Range;
use std::sync::{Arc, Mutex};

use super::{Batch, Canvas};
use crate::plan::LightPlan;

/// Beyond those in use, it keeps the batches of this many jobs, for the jobs of other tiles.
const JOBS_KEPT: usize = 2;

#[derive(Default)]
pub struct BatchCache {
    /// The one that was last asked for comes last.
    batches: Mutex<Vec<Arc<Batch>>>,
}

impl BatchCache {
    /// The batches of these sample indices. They may not be complete yet.
    pub fn get(&self, plan: &LightPlan, canvas: Canvas, indices: &Range<u64>) -> Vec<Arc<Batch>> {
        let each = plan.indices_per_batch();
        let mut batches = self.batches.lock().expect("nothing panics while it holds the lock");
        let mut find = |number: u64| match batches.iter().rposition(|batch| batch.indices.start == number * each) {
            Some(place) => batches.remove(place),
            None => Arc::new(Batch::new(plan, canvas, number)),
        };
        let wanted: Vec<_> = (indices.start / each..indices.end.div_ceil(each)).map(&mut find).collect();
        batches.extend(wanted.iter().cloned());
        let old = batches.len().saturating_sub(JOBS_KEPT * (plan.indices_at_once() / each) as usize);
        let unused: Vec<_> = batches.extract_if(..old, |batch| Arc::strong_count(batch) == 1).collect();
        // Freeing them takes a while, and no other thread need wait for that.
        drop(batches);
        drop(unused);
        wanted
    }
}
