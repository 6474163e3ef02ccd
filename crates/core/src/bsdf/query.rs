//! All that one bounce asks of a BSDF, in one call, so that each material's kernel holds nothing but the material.

use super::{Bsdf, BsdfNumbers, BsdfSample, BsdfValue};
use crate::simd::*;

const DIRECTIONS: usize = 4;

pub struct BsdfQuery<'a, S: Simd> {
    /// The directions to evaluate, which lead to lights, back along a photon, to the camera, or where a guide says.
    pub directions: [Option<&'a Vec3<S>>; DIRECTIONS],
    pub numbers: &'a BsdfNumbers<S>,
    pub wants_albedo: bool,
}

/// The parts that a query does not ask for are left as they were.
pub struct BsdfAnswer<S: Simd> {
    pub values: [BsdfValue<S>; DIRECTIONS],
    pub sample: BsdfSample<S>,
    pub albedo: Color<S>,
}

impl<S: Simd> BsdfAnswer<S> {
    /// That of a surface that absorbs everything.
    #[inline(always)]
    pub fn black(simd: S) -> Self {
        let black = Color::black(simd);
        Self {
            values: [BsdfValue::zero(simd); DIRECTIONS],
            sample: BsdfSample::specular(Vec3::zero(simd), black),
            albedo: black,
        }
    }
}

impl<S: Simd> BsdfQuery<'_, S> {
    #[inline(always)]
    pub fn ask(&self, bsdf: &impl Bsdf<S>, answer: &mut BsdfAnswer<S>) {
        if self.wants_albedo {
            answer.albedo = bsdf.albedo();
        }
        for index in 0..DIRECTIONS {
            if let Some(&wi) = self.directions[index] {
                answer.values[index] = bsdf.eval(wi);
            }
        }
        answer.sample = bsdf.sample(*self.numbers);
    }
}
