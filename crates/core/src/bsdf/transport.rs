//! The two ways in which a path can use a BSDF (Veach 1997, "Robust Monte Carlo Methods for Light Transport Simulation",
//! chapter 5).

use super::folded::Folded;
use super::{Bsdf, BsdfAnswer, BsdfNumbers, BsdfParameters, BsdfQuery, BsdfSample, BsdfValue, Incidence};
use crate::sampling::warp;
use crate::simd::*;

/// A shading normal can make a light path at most this many times as strong. Without a limit its variance would be infinite.
pub const MOST_SHADING_GAIN: f32 = 50.0;
/// See [`Adjoint::sample_widely`].
const MOST_WIDE: f32 = 0.3;

/// Which way light flows along a path. In either, `incidence.wo` points back along the path.
pub trait TransportMode {
    fn answer<S: Simd, P: BsdfParameters<S>>(
        parameters: &P,
        incidence: &Incidence<S>,
        query: &BsdfQuery<S>,
        answer: &mut BsdfAnswer<S>,
    );
}

/// The path comes from the camera, and light flows against it.
pub struct Radiance;

impl TransportMode for Radiance {
    #[inline(always)]
    fn answer<S: Simd, P: BsdfParameters<S>>(
        parameters: &P,
        incidence: &Incidence<S>,
        query: &BsdfQuery<S>,
        answer: &mut BsdfAnswer<S>,
    ) {
        query.ask(&Folded { bsdf: &parameters.orient(incidence), incidence }, answer);
    }
}

/// The path comes from a light, and light flows with it. Each `pdf` in the answer is that with which a camera path would have
/// scattered the other way, since that is what the weights need.
pub struct Importance;

impl TransportMode for Importance {
    #[inline(always)]
    fn answer<S: Simd, P: BsdfParameters<S>>(
        parameters: &P,
        incidence: &Incidence<S>,
        query: &BsdfQuery<S>,
        answer: &mut BsdfAnswer<S>,
    ) {
        let forward = Folded { bsdf: &parameters.orient(incidence), incidence };
        query.ask(&Adjoint { parameters, incidence, forward }, answer);
    }
}

/// Most of the materials are not reciprocal. So a light path evaluates the very function that a camera path would, with the
/// directions swapped, and the two then agree whatever that function is.
struct Adjoint<'a, S: Simd, P: BsdfParameters<S>> {
    parameters: &'a P,
    /// Its `wo` points to where the light comes from.
    incidence: &'a Incidence<S>,
    /// This only chooses directions.
    forward: Folded<'a, S, P::Bsdf>,
}

impl<S: Simd, P: BsdfParameters<S>> Adjoint<'_, S, P> {
    /// A light path carries power, which spreads by the geometric cosines and not by the shading ones.
    #[inline(always)]
    fn geometric_ratio(&self, onward: Vec3<S>) -> Float<S> {
        let Incidence { wo: to_light, normal, geometric_normal, .. } = *self.incidence;
        let least = to_light.dot(normal).abs().fma(1.0 / MOST_SHADING_GAIN, 1e-7);
        onward.dot(geometric_normal).abs() / to_light.dot(geometric_normal).abs().at_least(least)
    }

    /// A tilted normal sends nothing towards part of the true sky, although a camera there would see the surface. So tilted lanes
    /// take some directions about the geometric normal. This puts the pdf and the weight of that mixture in the sample.
    #[inline(never)]
    fn sample_widely(&self, sample: &mut BsdfSample<S>, chance: Float<S>, [choice, u, v]: [Float<S>; 3]) {
        outlined!(chance.simd, {
            let normal = self.incidence.geometric_normal;
            let is_wide = choice.simd_lt(chance);
            let wi = Basis::around(normal).transform(warp::cosine_hemisphere(u, v));
            if is_wide.any_true() {
                let own = BsdfSample::new(wi, Color::white(u.simd), self.forward.eval(wi).pdf.at_least(TINY));
                *sample = BsdfSample::select(is_wide, own, *sample);
            }
            let wide_pdf = sample.wi.dot(normal).at_least(0.0) * std::f32::consts::FRAC_1_PI;
            sample.pdf = sample.pdf.lerp(wide_pdf, chance).only(!sample.is_specular());
            sample.weight = sample.weight / (1.0 - chance);
        })
    }
}

impl<S: Simd, P: BsdfParameters<S>> Bsdf<S> for Adjoint<'_, S, P> {
    #[inline(always)]
    fn albedo(&self) -> Color<S> {
        self.forward.albedo()
    }

    #[inline(never)]
    fn eval(&self, onward: Vec3<S>) -> BsdfValue<S> {
        outlined!(onward.simd, {
            let reversed = self.incidence.seen_from(onward).fitted_to(P::LOBES);
            let value =
                Folded { bsdf: &self.parameters.orient(&reversed), incidence: &reversed }.eval(self.incidence.wo);
            BsdfValue { f_cos: value.f_cos * self.geometric_ratio(onward), ..value }
        })
    }

    #[inline(always)]
    fn sample(&self, numbers: BsdfNumbers<S>) -> BsdfSample<S> {
        let Incidence { wo: to_light, normal, shading_normal, geometric_normal, active, .. } = *self.incidence;
        let mut sample = self.forward.sample(numbers);
        if P::LOBES.are_non_specular() {
            let tilt = (shading_normal - geometric_normal).length();
            let chance = (tilt * 0.5).at_most(MOST_WIDE).only(active & tilt.simd_gt(1e-3));
            if chance.simd_gt(0.0).any_true() {
                self.sample_widely(&mut sample, chance, numbers.wide);
            }
        }
        // Radiance is divided by eta² on refraction, and power is not.
        let shading_ratio = to_light.dot(normal).abs() / sample.wi.dot(normal).abs().at_least(1e-7);
        let specular = sample.weight * (sample.eta.squared() * shading_ratio * self.geometric_ratio(sample.wi));
        let is_rough = !sample.is_specular() & sample.weight.is_lit();
        if !P::LOBES.are_non_specular() || !(is_rough & active).any_true() {
            return BsdfSample::specular(sample.wi, specular);
        }
        let BsdfValue { f_cos, pdf } = self.eval(sample.wi);
        let rough = BsdfValue { f_cos, pdf: sample.pdf }.weight();
        BsdfSample::new(sample.wi, Color::select(is_rough, rough, specular), pdf.at_least(TINY).only(is_rough))
    }
}
