//! What has been learned about a shot before its samples are taken.

use std::sync::Arc;

use crate::guide::Guide;
use crate::light::Aim;
use crate::simd::math::{exp, log2};
use crate::simd::*;
use crate::splitting::Splitting;

/// The first sample merges photons within this many pixels.
const FIRST_RADIUS: f32 = 1.1;
/// The radius falls with this power of the sample's index, which balances noise and blur (Knaus and Zwicker 2011, "Progressive
/// Photon Mapping: A Probabilistic Approach").
const SHRINKING: f32 = 1.0 / 6.0;
/// A batch has at least this many paths, so that they fill a wave.
const LEAST_BATCH: u32 = 1 << 12;
/// A job holds the batches of about this many paths, unless one alone has more.
const PATHS_AT_ONCE: u32 = 1 << 18;

/// It decides where the work goes, and so the noise. With any plan, a render converges to the same picture, except that only
/// light paths find a light without size behind glass or in a mirror.
#[derive(Clone, Debug)]
pub struct Plan {
    /// Paths with less throughput than this play roulette, unless there is a guide. That of a path whose sample has
    /// several counts for its share.
    pub roulette_threshold: f32,
    pub light_paths: Option<LightPlan>,
    /// Without it, each sample has one path from the camera.
    pub splitting: Option<Arc<Splitting>>,
    pub guide: Option<Arc<Guide>>,
}

impl Plan {
    /// The plan for a shot of which nothing is known.
    pub const CAUTIOUS: Self = Self::untrained(0.05, None);

    pub const fn untrained(roulette_threshold: f32, light_paths: Option<LightPlan>) -> Self {
        Self { roulette_threshold, light_paths, splitting: None, guide: None }
    }
}

#[derive(Clone, Debug)]
pub struct LightPlan {
    /// How many there are for each sample index.
    pub paths: u32,
    pub aim: Aim,
    /// Merging takes no pixel to be wider than this, in render space.
    pub widest_footprint: f32,
}

impl LightPlan {
    /// This many sample indices in a row share one batch, although each has paths of its own.
    pub fn indices_per_batch(&self) -> u64 {
        LEAST_BATCH.div_ceil(self.paths).next_power_of_two().into()
    }

    /// The most sample indices that are rendered at once. It is a power of two.
    pub fn indices_at_once(&self) -> u64 {
        u64::from(1u32 << (PATHS_AT_ONCE / self.paths).max(1).ilog2()).max(self.indices_per_batch())
    }

    /// The radius within which a sample merges photons, where a pixel has this width.
    #[inline(always)]
    pub fn radius<S: Simd>(&self, footprint: Float<S>, index: Uint<S>) -> Float<S> {
        let number = to_float(index >> 1).fma(2.0, 1.0);
        footprint.at_most(self.widest_footprint)
            * FIRST_RADIUS
            * exp(log2(number) * (-SHRINKING * std::f32::consts::LN_2))
    }

    /// No sample from this index on has a larger one.
    pub fn largest_radius(&self, index: u64) -> f32 {
        1.01 * self.widest_footprint * FIRST_RADIUS * libm::powf((index | 1) as f32, -SHRINKING)
    }
}
