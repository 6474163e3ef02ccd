//! Rough metal: GGX, with the light of later bounces restored.

use super::albedo::Gloss;
use super::ggx::{Ggx, Reflection};
use super::{Bsdf, Response, Scatter, Site, fresnel};
use crate::simd::*;

/// With `EXACT`, the Fresnel term comes from a complex index of refraction; without, from Schlick's approximation.
pub struct Conductor<S: Simd, const EXACT: bool> {
    frame: Basis<S>,
    ggx: Ggx<S>,
    color_or_eta: Vec3<S>,
    k: Vec3<S>,
    restoring: Vec3<S>,
}

impl<S: Simd, const EXACT: bool> Conductor<S, EXACT> {
    #[inline(always)]
    fn fresnel(&self, cos: Float<S>) -> Vec3<S> {
        if !EXACT {
            return self.color_or_eta.saturate().lerp(Vec3::one(cos.simd), fresnel::schlick(cos));
        }
        let (cos, eta, k) = (cos.saturate(), self.color_or_eta, self.k);
        Vec3::new(
            fresnel::conductor(cos, eta.x, k.x),
            fresnel::conductor(cos, eta.y, k.y),
            fresnel::conductor(cos, eta.z, k.z),
        )
    }

    #[inline(always)]
    fn weight(&self, reflection: Reflection<S>) -> Vec3<S> {
        self.fresnel(reflection.cos) * self.restoring * reflection.unmasked
    }
}

impl<S: Simd, const EXACT: bool> Bsdf<S> for Conductor<S, EXACT> {
    #[inline(always)]
    fn load(site: &Site<S>) -> Self {
        let (frame, roughness, color_or_eta) =
            (Basis::around(site.surface.normal), site.scalar(0).saturate(), site.color(1));
        let ggx = Ggx::new(frame.to_local(site.outgoing), roughness);
        let k = if EXACT { site.color(2) } else { color_or_eta };
        let metal = Self { frame, ggx, color_or_eta, k, restoring: k };
        Self { restoring: Gloss::new(&ggx, roughness).restoring(metal.albedo()), ..metal }
    }

    #[inline(always)]
    fn albedo(&self) -> Vec3<S> {
        self.fresnel(float(self.k.simd, 1.0))
    }

    #[inline(always)]
    fn evaluate(&self, direction: Vec3<S>) -> Response<S> {
        let reflection = self.ggx.reflection(self.frame.to_local(direction));
        Response::weighted(self.weight(reflection), reflection.density)
    }

    #[inline(always)]
    fn sample(&self, [u, v, _]: [Float<S>; 3]) -> Scatter<S> {
        let reflection = self.ggx.sample_reflection(u, v);
        Scatter::new(self.frame.to_outer(reflection.direction).normalize(), self.weight(reflection), reflection.density)
    }
}
