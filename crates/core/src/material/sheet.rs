//! Surfaces without thickness that let light through: a pane of glass, and a leaf.

use std::f32::consts::FRAC_1_PI;

use super::{Bsdf, Response, Scatter, Site, fresnel};
use crate::sampling::warp;
use crate::simd::*;

/// Only its reflection is a lobe. Rays are traced on through it for the rest.
pub struct Pane<S: Simd> {
    mirrored: Vec3<S>,
    /// Of both faces, with all the bounces between them.
    pub reflectance: Float<S>,
}

impl<S: Simd> Bsdf<S> for Pane<S> {
    #[inline(always)]
    fn load(site: &Site<S>) -> Self {
        let (normal, ior) = (site.surface.normal, site.scalar(0).at_least(1e-3).at_most(1e3));
        let one_face = fresnel::dielectric(site.outgoing.dot(normal).saturate(), ior).0;
        Self {
            mirrored: site.outgoing.reflect_about(normal).normalize(),
            reflectance: 2.0 * one_face / (1.0 + one_face),
        }
    }

    #[inline(always)]
    fn evaluate(&self, direction: Vec3<S>) -> Response<S> {
        Response::none(direction.simd)
    }

    #[inline(always)]
    fn sample(&self, [u, ..]: [Float<S>; 3]) -> Scatter<S> {
        Scatter::new(self.mirrored, Vec3::grey(self.reflectance), float(u.simd, 0.0))
    }
}

/// A Lambertian lobe on each side.
pub struct Translucent<S: Simd> {
    normal: Vec3<S>,
    reflectance: Vec3<S>,
    transmittance: Vec3<S>,
    /// The chance of the near side.
    chance: Float<S>,
}

impl<S: Simd> Bsdf<S> for Translucent<S> {
    #[inline(always)]
    fn load(site: &Site<S>) -> Self {
        let (reflectance, transmittance) = (site.color(0).saturate(), site.color(1).saturate());
        let chance = reflectance.largest() / (reflectance.largest() + transmittance.largest()).at_least(TINY);
        Self { normal: site.surface.normal, reflectance, transmittance, chance }
    }

    #[inline(always)]
    fn evaluate(&self, direction: Vec3<S>) -> Response<S> {
        let cos = direction.dot(self.normal);
        let (near, lambert) = (cos.simd_gt(0.0), cos.abs() * FRAC_1_PI);
        Response {
            value: Vec3::select(near, self.reflectance, self.transmittance) * lambert,
            density: near.select(self.chance, 1.0 - self.chance) * lambert,
        }
    }

    #[inline(always)]
    fn sample(&self, [u, v, choice]: [Float<S>; 3]) -> Scatter<S> {
        let side = self.normal.flip_unless(choice.simd_lt(self.chance));
        let direction = Basis::around(side).to_outer(warp::cosine_hemisphere(u, v));
        let Response { value, density } = self.evaluate(direction);
        Scatter::new(direction, value / density.at_least(TINY), density)
    }
}
