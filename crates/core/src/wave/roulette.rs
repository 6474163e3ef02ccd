//! Russian roulette: it ends some paths and brightens the others, so that paths end and the picture is no darker.

use super::Setup;
use super::path::Path;
use crate::medium::MediumIds;
use crate::sampling::Decision;
use crate::simd::*;

/// The scene's own medium may have no end, and then a path that it does not absorb wanders off for good. So past this many
/// bounces, its probability of being alive there falls as one over their number.
const WANDERING: f32 = 8.0;
/// Where nothing absorbs, roulette on the throughput ends no path. So from this depth on, paths are thinned out at each
/// power of two, which bounds their mean length.
const LONG_PATH: u32 = 1024;
/// The fraction that goes on then in a medium. Much of the light of milk has come a long way, so it is the most that keeps
/// the cost of each doubling the same: the probability of still being inside falls with the square root of the depth.
const SURVIVAL_IN_MEDIA: f32 = std::f32::consts::FRAC_1_SQRT_2;
/// The fraction that goes on elsewhere.
const SURVIVAL: f32 = 0.25;

/// Photons of about equal power make the least noise.
const LIGHT_THRESHOLD: f32 = 0.6;

pub struct Roulette<S: Simd> {
    /// This is nearly always 0.
    least_threshold: Float<S>,
    /// This is nearly always 1, since a lower cap would give a bright room unbounded variance.
    most_survival: Float<S>,
}

impl<S: Simd> Roulette<S> {
    #[inline(always)]
    pub fn on_surface(path: &Path<S>) -> Self {
        let simd = path.depth.simd;
        let most_survival = float(simd, SURVIVAL).only_or(is_thinned_out(path.depth), 1.0);
        Self { least_threshold: float(simd, 0.0), most_survival }
    }

    #[inline(always)]
    pub fn in_medium(setup: Setup, path: &Path<S>, medium: MediumIds<S>, position: Vec3<S>) -> Self {
        let mut roulette = Self::on_surface(path);
        if let Some(endless) = setup.scene.own_medium {
            let wanders = medium.are(endless) & path.depth.simd_gt(WANDERING as u32);
            roulette.least_threshold = (to_float(path.depth) * (1.0 / WANDERING)).only(wanders);
        }
        let thinned = is_thinned_out(path.depth);
        if thinned.any_true() {
            // A medium behind an open sheet has no end, and few paths come back from it.
            let is_near = position.abs().max_component().simd_le(2.0 * setup.scene.extent());
            roulette.most_survival = roulette.most_survival.only_or(!(thinned & is_near), SURVIVAL_IN_MEDIA);
        }
        roulette
    }

    /// For a light path, whose throughput starts at 1 wherever it goes.
    #[inline(always)]
    pub fn play_for_light(self, path: &mut Path<S>, active: Mask<S>) -> Mask<S> {
        self.play(path, float(active.token(), LIGHT_THRESHOLD), active)
    }

    /// A path with less throughput than `threshold` is ended, or raised to it. Returns the paths that go on.
    #[inline(always)]
    pub fn play(self, path: &mut Path<S>, threshold: Float<S>, active: Mask<S>) -> Mask<S> {
        let survival = (path.brightness() / threshold.at_least(self.least_threshold)).at_most(self.most_survival);
        if !(survival.simd_lt(1.0) & active).any_true() {
            return active;
        }
        let [u] = path.sampler.draw(Decision::Roulette, path.depth);
        path.throughput = path.throughput / survival;
        active & u.simd_lt(survival)
    }
}

#[inline(always)]
fn is_thinned_out<S: Simd>(depth: Uint<S>) -> Mask<S> {
    depth.simd_ge(LONG_PATH) & (depth & (depth - 1)).simd_eq(0)
}
