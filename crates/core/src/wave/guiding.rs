//! Lets the guide turn some of the paths, and set the odds of roulette for all.
//!
//! The pdf that a path carries stays the BSDF's. Weights need only add up to one, so light sampling and light paths need not know
//! of the guide, and it is asked once at each vertex.

use crate::bsdf::{BsdfNumbers, BsdfSample, BsdfValue};
use crate::guide::{Guide, Mixture, Regions};
use crate::sampling::warp;
use crate::simd::*;

/// What the guide says about a block of vertices.
pub struct Guidance<'a, S: Simd> {
    guide: &'a Guide,
    position: Vec3<S>,
    regions: Regions<S>,
    /// The lanes whose region has a mixture, and those of them that follow it.
    has_mixture: Mask<S>,
    follows: Mask<S>,
    wi: Vec3<S>,
}

impl<'a, S: Simd> Guidance<'a, S> {
    /// It uses the `numbers` of the BSDF, and leaves them uniform for the lanes that do not follow the guide.
    #[inline(always)]
    pub fn new(
        guide: &'a Guide,
        position: Vec3<S>,
        class: Uint<S>,
        numbers: &mut BsdfNumbers<S>,
        active: Mask<S>,
    ) -> Self {
        let regions = guide.regions_at(position, class);
        let share = regions.guided_share;
        let has_mixture = active & share.simd_gt(0.0);
        let follows = has_mixture & numbers.choice.simd_lt(share);
        let mut wi = Vec3::zero(position.simd);
        if has_mixture.any_true() {
            let choice = warp::rescale(numbers.choice, float(position.simd, 0.0), share);
            wi = Mixture::sample(&guide.mixtures, regions.number, &position, [numbers.u, numbers.v, choice], follows);
            numbers.choice = warp::rescale(numbers.choice, share, 1.0 - share);
        }
        Self { guide, position, regions, has_mixture, follows, wi }
    }

    /// That for which the BSDF must be evaluated.
    #[inline(always)]
    pub fn direction(&self) -> Option<&Vec3<S>> {
        self.follows.any_true().then_some(&self.wi)
    }

    /// Turns the BSDF's `sample` into one of both. `along_guide` is the BSDF's value for the [`direction`](Self::direction).
    /// Returns the factor by which the guide has changed each weight.
    #[inline(always)]
    pub fn steer(&self, along_guide: &BsdfValue<S>, sample: &mut BsdfSample<S>) -> Float<S> {
        let Self { guide, position, regions, has_mixture, follows, wi } = self;
        if !has_mixture.any_true() {
            return float(wi.simd, 1.0);
        }
        let guided = BsdfSample::new(*wi, along_guide.weight(), along_guide.pdf.at_least(TINY));
        *sample = BsdfSample::select(*follows, guided, *sample);
        let is_spread = *has_mixture & !sample.is_specular() & sample.weight.is_lit();
        let guide_pdf = Mixture::pdf(&guide.mixtures, regions.number, position, &sample.wi, is_spread);
        let pdf_ratio = (guide_pdf / sample.pdf).only(is_spread);
        let factor = (1.0 / regions.guided_share.fma(pdf_ratio - 1.0, 1.0)).only_or(*has_mixture, 1.0);
        sample.weight = sample.weight * factor;
        factor
    }

    /// The threshold of roulette for a path that is alone in its sample. `factor` is that of [`steer`](Self::steer), which lowers a weight
    /// just where there is more light, and so does not count against a path.
    #[inline(always)]
    pub fn threshold(&self, factor: Float<S>) -> Float<S> {
        self.regions.threshold * factor
    }
}
