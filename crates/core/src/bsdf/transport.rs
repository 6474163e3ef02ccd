//! The two ways in which a path can use a BSDF (Veach 1997, "Robust Monte Carlo Methods for Light Transport Simulation",
//! chapter 5).

use super::folded::Folded;
use super::{Bsdf, BsdfAnswer, BsdfNumbers, BsdfParameters, BsdfQuery, BsdfSample, BsdfValue, Incidence};
use crate::simd::*;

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

/// The path comes from a light, and light flows with it.
#[cfg_attr(not(test), allow(dead_code))]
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
#[cfg_attr(not(test), allow(dead_code))]
struct Adjoint<'a, S: Simd, P: BsdfParameters<S>> {
    parameters: &'a P,
    /// Its `wo` points to where the light comes from.
    incidence: &'a Incidence<S>,
    /// This only chooses directions.
    forward: Folded<'a, S, P::Bsdf>,
}

#[cfg_attr(not(test), allow(dead_code))]
impl<S: Simd, P: BsdfParameters<S>> Adjoint<'_, S, P> {
    /// A light path carries power, which spreads by the geometric cosines and not by the shading ones.
    #[inline(always)]
    fn geometric_ratio(&self, onward: Vec3<S>) -> Float<S> {
        let Incidence { wo: to_light, geometric_normal, .. } = *self.incidence;
        onward.dot(geometric_normal).abs() / to_light.dot(geometric_normal).abs().at_least(1e-7)
    }

    #[inline(never)]
    fn f_cos(&self, onward: Vec3<S>) -> Color<S> {
        outlined!(onward.simd, {
            let reversed = self.incidence.seen_from(onward).fitted_to(P::LOBES);
            Folded { bsdf: &self.parameters.orient(&reversed), incidence: &reversed }.eval(self.incidence.wo).f_cos
                * self.geometric_ratio(onward)
        })
    }
}

impl<S: Simd, P: BsdfParameters<S>> Bsdf<S> for Adjoint<'_, S, P> {
    #[inline(always)]
    fn albedo(&self) -> Color<S> {
        self.forward.albedo()
    }

    #[inline(always)]
    fn eval(&self, onward: Vec3<S>) -> BsdfValue<S> {
        BsdfValue { f_cos: self.f_cos(onward), pdf: self.forward.eval(onward).pdf }
    }

    #[inline(always)]
    fn sample(&self, numbers: BsdfNumbers<S>) -> BsdfSample<S> {
        let sample = self.forward.sample(numbers);
        let Incidence { wo: to_light, normal, .. } = *self.incidence;
        // Radiance is divided by eta² on refraction, and power is not.
        let shading_ratio = to_light.dot(normal).abs() / sample.wi.dot(normal).abs().at_least(1e-7);
        let specular = sample.weight * (sample.eta.squared() * shading_ratio * self.geometric_ratio(sample.wi));
        let rough = BsdfValue { f_cos: self.f_cos(sample.wi), pdf: sample.pdf }.weight();
        BsdfSample { weight: Color::select(sample.is_specular(), specular, rough), ..sample }
    }
}
