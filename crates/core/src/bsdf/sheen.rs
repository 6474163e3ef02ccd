//! The soft rim of cloth (Estevez and Kulla 2017, "Production Friendly Microfacet Sheen BRDF"), with the visibility
//! term of Neubelt and Pettineo 2013, as `KHR_materials_sheen` allows.

use std::f32::consts::TAU;

use crate::simd::math::pow;
use crate::simd::*;

/// Below this the lobe is a sliver at the horizon, which adds only noise.
const LEAST_ROUGHNESS: f32 = 0.15;

/// In a frame whose z is the normal.
#[derive(Clone, Copy)]
pub struct Sheen<S: Simd> {
    wo: Vec3<S>,
    exponent: Float<S>,
}

impl<S: Simd> Sheen<S> {
    #[inline(always)]
    pub fn new(wo: Vec3<S>, roughness: Float<S>) -> Self {
        Self { wo, exponent: 1.0 / roughness.at_least(LEAST_ROUGHNESS).squared() }
    }

    /// The BSDF times the cosine.
    #[inline(always)]
    pub fn f_cos(&self, wi: Vec3<S>) -> Float<S> {
        let cos_in = wi.z.at_least(0.0);
        let cos_out = self.wo.z;
        let sin_squared = (self.wo + wi).normalize().z.one_minus_squared();
        let fibres = (2.0 + self.exponent) * pow(sin_squared, self.exponent * 0.5) * (1.0 / TAU);
        fibres * cos_in / (4.0 * (-cos_in).fma(cos_out, cos_in + cos_out))
    }
}
