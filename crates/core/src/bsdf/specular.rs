//! `KHR_materials_specular` on a solid: Fresnel's curve, stretched to run between another two ends.

use super::{albedo, fresnel};
use crate::simd::*;

/// The reflectance is `offset` + `slope` · Fresnel's. Total reflection stays total, since that light has no way through.
#[derive(Clone, Copy)]
pub struct Specular<S: Simd> {
    /// The other lanes keep Fresnel's own.
    lanes: Mask<S>,
    offset: Color<S>,
    slope: Color<S>,
}

impl<S: Simd> Specular<S> {
    /// `f0` and `f90` are the reflectances head-on and at the horizon.
    #[inline(always)]
    pub fn new(eta: Float<S>, f0: Color<S>, f90: Float<S>, lanes: Mask<S>) -> Self {
        let own_f0 = ((eta - 1.0) / (eta + 1.0)).squared();
        let slope = (Color::grey(f90) - f0) / (1.0 - own_f0);
        Self { lanes, offset: slope.fma(-own_f0, f0), slope }
    }

    #[inline(always)]
    fn color(self, fresnel: Float<S>) -> (Color<S>, Mask<S>) {
        (self.slope.fma(fresnel, self.offset).saturate(), self.lanes & fresnel.simd_lt(1.0))
    }

    /// That of the brightest channel, which the extension takes from all channels of the transmitted light.
    #[inline(always)]
    pub fn reflectance(self, fresnel: Float<S>) -> Float<S> {
        let (color, changed) = self.color(fresnel);
        changed.select(color.max_component(), fresnel)
    }

    /// Each channel's reflectance over that of the brightest.
    #[inline(always)]
    pub fn tint(self, fresnel: Float<S>) -> Color<S> {
        let (color, changed) = self.color(fresnel);
        let brightest = color.max_component();
        Color::select(changed & brightest.simd_gt(TINY), color / brightest, Color::white(fresnel.simd))
    }

    /// Like [`fresnel::mean_dielectric`].
    #[inline(always)]
    pub fn mean_reflectance(self, eta: Float<S>) -> Float<S> {
        fresnel::mean_from_entering(self.reflectance(fresnel::mean_entering(eta)), eta)
    }

    /// What one bounce on rough glass sends on, given that it is `plain` with Fresnel's own curve. It is linear in the
    /// reflectance, so two more integrals serve for any offset and slope.
    #[inline(always)]
    pub fn albedo(self, plain: Float<S>, cos: Float<S>, roughness: Float<S>, eta: Float<S>) -> Float<S> {
        let [unreflected, gain] = albedo::unreflecting_glass(cos, roughness, eta);
        let least_slope = -(-self.slope).max_component();
        let own = (plain - unreflected).fma(least_slope, gain.fma(self.offset.max_component(), unreflected));
        self.lanes.select(own, plain)
    }
}
