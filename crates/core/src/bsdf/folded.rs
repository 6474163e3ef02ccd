//! Keeps the energy of a BSDF whose normal a map has tilted.
//!
//! Such a BSDF reflects some light into the surface, and transmits some out of it. Those directions are mirrored back about the
//! untilted surface. A direction can then be reached in two ways, so its value and its pdf are the sums of both. That makes one
//! function of the two directions, whichever strategy asks.

use super::{Bsdf, BsdfNumbers, BsdfSample, BsdfValue, Incidence};
use crate::simd::*;

pub struct Folded<'a, S: Simd, B> {
    pub bsdf: &'a B,
    pub incidence: &'a Incidence<S>,
}

impl<S: Simd, B: Bsdf<S>> Folded<'_, S, B> {
    #[inline(always)]
    fn mirrored(&self, direction: Vec3<S>) -> Vec3<S> {
        let normal = self.incidence.unperturbed_normal;
        normal.fma(direction.dot(normal) * -2.0, direction)
    }

    /// The lanes in which the tilted normal and the untilted one disagree on the side of a direction.
    #[inline(always)]
    fn is_on_wrong_side(&self, direction: Vec3<S>) -> Mask<S> {
        let Incidence { normal, unperturbed_normal, is_perturbed, .. } = *self.incidence;
        is_perturbed & (direction.dot(normal).simd_gt(0.0) ^ direction.dot(unperturbed_normal).simd_gt(0.0))
    }

    /// Adds the unfolded value of another direction, in these lanes.
    #[inline(never)]
    fn add(bsdf: &B, value: &mut BsdfValue<S>, other: &Vec3<S>, lanes: Mask<S>) {
        outlined!(other.simd, {
            let BsdfValue { f_cos, pdf } = bsdf.eval(*other);
            value.f_cos = Color::select(lanes, value.f_cos + f_cos, value.f_cos);
            value.pdf = lanes.select(value.pdf + pdf, value.pdf);
        })
    }
}

impl<S: Simd, B: Bsdf<S>> Bsdf<S> for Folded<'_, S, B> {
    #[inline(always)]
    fn albedo(&self) -> Color<S> {
        self.bsdf.albedo()
    }

    #[inline(always)]
    fn eval(&self, wi: Vec3<S>) -> BsdfValue<S> {
        let direct = self.bsdf.eval(wi);
        if !self.incidence.is_perturbed.any_true() {
            return direct;
        }
        let stays = !self.is_on_wrong_side(wi);
        let mut value = BsdfValue { f_cos: direct.f_cos.only(stays), pdf: direct.pdf.only(stays) };
        let mirrored = self.mirrored(wi);
        let is_folded_here = self.is_on_wrong_side(mirrored);
        if is_folded_here.any_true() {
            Self::add(self.bsdf, &mut value, &mirrored, is_folded_here);
        }
        value
    }

    /// A specular sample is left as it is. It has no pdf to keep, so the wave folds it about the true surface.
    #[inline(always)]
    fn sample(&self, numbers: BsdfNumbers<S>) -> BsdfSample<S> {
        let sample = self.bsdf.sample(numbers);
        if !self.incidence.is_perturbed.any_true() {
            return sample;
        }
        let is_rough = !sample.is_specular() & sample.weight.is_lit();
        let mirrored = self.mirrored(sample.wi);
        let folds = self.is_on_wrong_side(sample.wi) & is_rough;
        let has_two_ways = (self.is_on_wrong_side(mirrored) & is_rough) ^ folds;
        let wi = Vec3::select(folds, mirrored, sample.wi);
        if !has_two_ways.any_true() {
            return BsdfSample { wi, ..sample };
        }
        let mut value = BsdfValue::from_weight(sample.weight, sample.pdf);
        Self::add(self.bsdf, &mut value, &mirrored, has_two_ways);
        BsdfSample { wi, weight: Color::select(has_two_ways, value.weight(), sample.weight), pdf: value.pdf, ..sample }
    }
}
