//! Starts paths at the lights.
//!
//! A light path keeps its power in `radiance`, and its number within the batch in `owner`. Until it first scatters, its
//! `receiver_normal` and its `pdf` hold its [`Launch`].

use std::ops::Range;

use super::Setup;
use super::path::{History, Path};
use crate::batch::Batch;
use crate::interior::{Interior, InteriorId, InteriorIds, Interiors};
use crate::light::{DISTANT_GROUP, EmissionSample};
use crate::medium::MediumId;
use crate::plan::LightPlan;
use crate::sampling::{CameraOdds, Decision, PixelKeys, Sampler};
use crate::simd::*;

/// What a light path must remember of its light until its first vertex.
pub struct Launch<S: Simd> {
    odds: CameraOdds<S>,
    pub inverse_range: Float<S>,
    pub group: Uint<S>,
}

impl<S: Simd> Launch<S> {
    #[inline(always)]
    pub fn of(path: &Path<S>) -> Self {
        let Vec3 { x: by_hitting, y: by_sampling, z: inverse_range, .. } = path.receiver_normal;
        Self { odds: CameraOdds { by_hitting, by_sampling }, inverse_range, group: to_uint(path.pdf) }
    }

    /// For a first vertex at this distance.
    #[inline(always)]
    pub fn odds_at(&self, distance: Float<S>) -> CameraOdds<S> {
        let spreading = distance.squared().only_or(self.group.simd_ne(DISTANT_GROUP as u32), 1.0);
        CameraOdds { by_sampling: self.odds.by_sampling * spreading, ..self.odds }
    }
}

/// Adds paths with the `waiting` numbers until there are about `size`, or none are left.
#[inline(always)]
pub fn refill<S: Simd>(
    simd: S,
    (setup, plan): (Setup, &LightPlan),
    (batch, waiting): (&Batch, &mut Range<u64>),
    interiors: &mut Interiors,
    paths: &mut Queue<S, Path<S>>,
    size: usize,
) {
    let Setup { scene, shot, .. } = setup;
    let keys = PixelKeys::new(shot.settings.seed);
    let in_the_open = interiors.id_of(Interior::outside(MediumId::CLEAR));
    let zero = uint(simd, 0);
    while paths.len() + LANES <= size && !waiting.is_empty() {
        // A block never spans two runs of 2³² numbers, which have keys of their own. No pixel has these keys.
        let first = waiting.start;
        waiting.start = waiting.end.min((first + 1).next_multiple_of(LANES as u64));
        let active = lane_numbers(simd).simd_lt((waiting.start - first) as u32);
        let sampler =
            Sampler::new(uint(simd, keys.key((first >> 32) as u32, u32::MAX)), lane_numbers(simd) + first as u32);
        let EmissionSample { ray, weight, odds, group, source, inverse_range } = scene.emitter(&plan.aim).sample_le(
            sampler.draw(Decision::Camera, zero),
            sampler.draw(Decision::LocalLight, zero),
            active,
        );
        let is_lit = active & weight.is_lit();
        let mut interior = InteriorIds::splat(simd, InteriorId::START);
        if scene.has_interiors() {
            for lane in set_bits(is_lit.to_bitmask()) {
                let is_distant = group[lane] == DISTANT_GROUP as u32;
                interior.rows[lane] = if is_distant { in_the_open } else { interiors.around_lamp(&source, lane) }.0;
            }
        }
        let brightest = weight.max_component();
        let path = Path {
            ray,
            throughput: weight / brightest,
            radiance: Color::grey(brightest / plan.paths as f32),
            owner: lane_numbers(simd) + (first - batch.paths.start) as u32,
            sampler,
            depth: zero,
            pdf: to_float(group),
            receiver_normal: Vec3::new(odds.by_hitting, odds.by_sampling, inverse_range),
            eta: float(simd, 1.0),
            history: History::new(zero),
            meeting: float(simd, 0.0),
            interior,
        };
        paths.push(path, is_lit);
    }
}
