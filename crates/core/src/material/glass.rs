//! Dielectrics, smooth and rough (Walter et al. 2007, "Microfacet Models for Refraction through Rough Surfaces").

use super::ggx::Ggx;
use super::{Bsdf, Response, Scatter, Site, albedo, fresnel};
use crate::simd::*;

/// The two ways on from a smooth boundary.
pub struct Interface<S: Simd> {
    pub reflected: Vec3<S>,
    pub refracted: Vec3<S>,
    pub reflectance: Float<S>,
}

impl<S: Simd> Interface<S> {
    #[inline(always)]
    pub fn new(outgoing: Vec3<S>, normal: Vec3<S>, eta: Float<S>) -> Self {
        let (reflectance, cos_beyond) = fresnel::dielectric(outgoing.dot(normal).saturate(), eta);
        let refracted = normal.fma(-cos_beyond, -outgoing.across(normal) / eta);
        Self { reflected: outgoing.reflect_about(normal), refracted, reflectance }
    }
}

/// What both kinds of glass know.
#[derive(Clone, Copy)]
pub struct Medium<S: Simd> {
    /// The index beyond the surface over that before it.
    eta: Float<S>,
    /// The tint, and the 1 / eta² by which radiance changes on crossing.
    crossing: Vec3<S>,
}

impl<S: Simd> Medium<S> {
    #[inline(always)]
    pub fn new(color: Vec3<S>, ior: Float<S>, front: Mask<S>) -> Self {
        let ior = ior.at_least(1e-3).at_most(1e3);
        let eta = front.select(ior, 1.0 / ior);
        Self { eta, crossing: color.saturate() / eta.squared() }
    }

    #[inline(always)]
    fn tint(self, reflects: Mask<S>) -> Vec3<S> {
        Vec3::select(reflects, Vec3::one(self.eta.simd), self.crossing)
    }

    /// Reflects or refracts by the Fresnel term, and tells which.
    #[inline(always)]
    fn choose(self, interface: &Interface<S>, choice: Float<S>) -> (Scatter<S>, Mask<S>) {
        let reflects = choice.simd_lt(interface.reflectance);
        let direction = Vec3::select(reflects, interface.reflected, interface.refracted).normalize();
        let (density, index_ratio) = (float(choice.simd, 0.0), self.eta.only_or(!reflects, 1.0));
        (Scatter { direction, weight: self.tint(reflects), density, index_ratio }, reflects)
    }
}

pub struct Smooth<S: Simd> {
    medium: Medium<S>,
    interface: Interface<S>,
}

impl<S: Simd> Bsdf<S> for Smooth<S> {
    #[inline(always)]
    fn load(site: &Site<S>) -> Self {
        let medium = Medium::new(site.color(0), site.scalar(1), site.surface.front);
        Self { medium, interface: Interface::new(site.outgoing, site.surface.normal, medium.eta) }
    }

    #[inline(always)]
    fn evaluate(&self, direction: Vec3<S>) -> Response<S> {
        Response::none(direction.simd)
    }

    #[inline(always)]
    fn sample(&self, [choice, ..]: [Float<S>; 3]) -> Scatter<S> {
        self.medium.choose(&self.interface, choice).0
    }
}

pub struct Rough<S: Simd> {
    frame: Basis<S>,
    ggx: Ggx<S>,
    medium: Medium<S>,
    restoring: Float<S>,
}

impl<S: Simd> Rough<S> {
    #[inline(always)]
    pub fn new(frame: Basis<S>, outgoing: Vec3<S>, medium: Medium<S>, roughness: Float<S>) -> Self {
        // Between equal indices there is no surface to be rough.
        let roughness = roughness.saturate().only((medium.eta - 1.0).abs().simd_gt(1e-3));
        let ggx = Ggx::new(frame.to_local(outgoing), roughness);
        let restoring = (1.0 / albedo::glass(ggx.outgoing.z, roughness, medium.eta)).only_or(ggx.rough, 1.0);
        Self { frame, ggx, medium, restoring }
    }

    /// The density of going along `direction` by way of the microfacet `normal`.
    #[inline(always)]
    fn density(&self, normal: Vec3<S>, direction: Vec3<S>, reflectance: Float<S>) -> Float<S> {
        let (cos_out, cos_in, eta) = (self.ggx.outgoing.dot(normal), direction.dot(normal), self.medium.eta);
        let refracting = (1.0 - reflectance) * cos_out * -cos_in * eta.squared() / eta.fma(cos_in, cos_out).squared();
        let possible = cos_out.simd_gt(0.0) & (cos_in * direction.z).simd_gt(0.0) & self.ggx.rough;
        (self.ggx.visible(normal) * direction.z.simd_gt(0.0).select(reflectance * 0.25, refracting)).only(possible)
    }
}

impl<S: Simd> Bsdf<S> for Rough<S> {
    #[inline(always)]
    fn load(site: &Site<S>) -> Self {
        let medium = Medium::new(site.color(0), site.scalar(1), site.surface.front);
        Self::new(Basis::around(site.surface.normal), site.outgoing, medium, site.scalar(2))
    }

    #[inline(always)]
    fn evaluate(&self, direction: Vec3<S>) -> Response<S> {
        let (direction, outgoing, eta) = (self.frame.to_local(direction), self.ggx.outgoing, self.medium.eta);
        let reflects = direction.z.simd_gt(0.0);
        let normal = direction.fma(eta.only_or(!reflects, 1.0), outgoing).normalize();
        let normal = normal.flip_unless(normal.z.simd_gt(0.0));
        let density = self.density(normal, direction, fresnel::dielectric(outgoing.dot(normal).saturate(), eta).0);
        Response::weighted(self.medium.tint(reflects) * (self.ggx.unmasked(direction) * self.restoring), density)
    }

    #[inline(always)]
    fn sample(&self, [u, v, choice]: [Float<S>; 3]) -> Scatter<S> {
        let normal = self.ggx.sample_normal(u, v);
        let interface = Interface::new(self.ggx.outgoing, normal, self.medium.eta);
        let (local, reflects) = self.medium.choose(&interface, choice);
        let astray = local.direction.z.simd_gt(0.0) ^ reflects;
        Scatter {
            direction: self.frame.to_outer(local.direction),
            weight: local.weight * (self.ggx.unmasked(local.direction) * self.restoring).only(!astray),
            density: self.density(normal, local.direction, interface.reflectance),
            index_ratio: local.index_ratio,
        }
    }
}
