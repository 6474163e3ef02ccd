//! Dielectrics, smooth and rough (Walter et al. 2007, "Microfacet Models for Refraction through Rough Surfaces").

use std::f32::consts::FRAC_1_PI;

use super::ggx::Ggx;
use super::specular::Specular;
use super::{Bsdf, Response, Scatter, Site, albedo, fresnel};
use crate::sampling::{hash, unit_interval, warp};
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

    /// Reflects or refracts by the Fresnel term, and tells where it reflects.
    #[inline(always)]
    fn choose(&self, choice: Float<S>) -> (Vec3<S>, Mask<S>) {
        let reflects = choice.simd_lt(self.reflectance);
        (Vec3::select(reflects, self.reflected, self.refracted).normalize(), reflects)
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
    fn albedo(self, reflectance: Float<S>) -> Vec3<S> {
        (self.crossing * self.eta.squared()).lerp(Vec3::one(self.eta.simd), reflectance)
    }

    #[inline(always)]
    fn tint(self, reflects: Mask<S>) -> Vec3<S> {
        Vec3::select(reflects, Vec3::one(self.eta.simd), self.crossing)
    }

    #[inline(always)]
    fn scatter(self, direction: Vec3<S>, reflects: Mask<S>) -> Scatter<S> {
        let (density, index_ratio) = (float(direction.simd, 0.0), self.eta.only_or(!reflects, 1.0));
        Scatter { direction, weight: self.tint(reflects), density, index_ratio }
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
    fn albedo(&self) -> Vec3<S> {
        self.medium.albedo(self.interface.reflectance)
    }

    #[inline(always)]
    fn evaluate(&self, direction: Vec3<S>) -> Response<S> {
        Response::none(direction.simd)
    }

    #[inline(always)]
    fn sample(&self, [choice, ..]: [Float<S>; 3]) -> Scatter<S> {
        let (direction, reflects) = self.interface.choose(choice);
        self.medium.scatter(direction, reflects)
    }
}

/// The light that one microfacet does not send on leaves diffusely, as after more bounces it nearly would (Kulla and
/// Conty 2017, "Revisiting Physically Based Shading at Imageworks"). Scaling the lobe up instead would multiply
/// weights over the many bounces inside, without bound.
pub struct Rough<S: Simd> {
    frame: Basis<S>,
    ggx: Ggx<S>,
    medium: Medium<S>,
    /// The share of the light that leaves diffusely, and the share of that which is reflected.
    diffused: Float<S>,
    mean_reflectance: Float<S>,
    specular: Option<Specular<S>>,
}

impl<S: Simd> Rough<S> {
    #[inline(always)]
    pub fn new(frame: Basis<S>, outgoing: Vec3<S>, medium: Medium<S>, roughness: Float<S>) -> Self {
        // Between equal indices there is no surface to be rough.
        let roughness = roughness.saturate().only((medium.eta - 1.0).abs().simd_gt(1e-3));
        let ggx = Ggx::new(frame.to_local(outgoing), roughness);
        let diffused = (1.0 - albedo::glass(ggx.outgoing.z, roughness, medium.eta)[0]).at_least(1e-6).only(ggx.rough);
        Self { frame, ggx, medium, diffused, mean_reflectance: fresnel::mean_dielectric(medium.eta), specular: None }
    }

    /// Gives some lanes other reflectances head-on and at the horizon than their index does.
    #[inline(always)]
    pub fn set_specular(&mut self, f0: Vec3<S>, f90: Float<S>, roughness: Float<S>, lanes: Mask<S>) {
        let eta = self.medium.eta;
        let specular = Specular::new(eta, f0, f90, lanes);
        let rough = lanes & self.ggx.rough;
        if rough.any_true() {
            let albedo = specular.albedo(1.0 - self.diffused, self.ggx.outgoing.z, roughness, eta);
            self.diffused = rough.select((1.0 - albedo).at_least(1e-6), self.diffused);
        }
        self.mean_reflectance = specular.mean_reflectance(eta);
        self.specular = Some(specular);
    }

    #[inline(always)]
    fn reflectance(&self, fresnel: Float<S>) -> Float<S> {
        if let Some(specular) = self.specular { specular.reflectance(fresnel) } else { fresnel }
    }

    /// The weight of a reflection or a crossing, at a microfacet with this Fresnel term.
    #[inline(always)]
    fn tint(&self, reflects: Mask<S>, fresnel: Float<S>) -> Vec3<S> {
        match self.specular {
            Some(specular) => Vec3::select(reflects, specular.tint(fresnel), self.medium.crossing),
            None => self.medium.tint(reflects),
        }
    }

    /// For a direction in the surface's frame: its density, and the Fresnel term of the microfacet that leads there.
    #[inline(always)]
    fn density(&self, direction: Vec3<S>) -> (Float<S>, Float<S>) {
        let (reflects, outgoing, eta) = (direction.z.simd_gt(0.0), self.ggx.outgoing, self.medium.eta);
        let normal = direction.fma(eta.only_or(!reflects, 1.0), outgoing).normalize();
        let normal = normal.flip_unless(normal.z.simd_gt(0.0));
        let (cos_out, cos_in) = (outgoing.dot(normal), direction.dot(normal));
        let fresnel = fresnel::dielectric(cos_out.saturate(), eta).0;
        let reflectance = self.reflectance(fresnel);
        let refracting = (1.0 - reflectance) * cos_out * -cos_in * eta.squared() / eta.fma(cos_in, cos_out).squared();
        let direct =
            self.ggx.visible(normal) * reflects.select(reflectance * 0.25, refracting) * self.ggx.unmasked(direction);
        let possible = cos_out.simd_gt(0.0) & (cos_in * direction.z).simd_gt(0.0) & self.ggx.rough;
        let side = reflects.select(self.mean_reflectance, 1.0 - self.mean_reflectance);
        ((self.diffused * side).fma(direction.z.abs() * FRAC_1_PI, direct.only(possible)), fresnel)
    }
}

impl<S: Simd> Bsdf<S> for Rough<S> {
    #[inline(always)]
    fn load(site: &Site<S>) -> Self {
        let medium = Medium::new(site.color(0), site.scalar(1), site.surface.front);
        Self::new(Basis::around(site.surface.normal), site.outgoing, medium, site.scalar(2))
    }

    #[inline(always)]
    fn albedo(&self) -> Vec3<S> {
        self.medium.albedo(self.mean_reflectance)
    }

    #[inline(always)]
    fn evaluate(&self, direction: Vec3<S>) -> Response<S> {
        let direction = self.frame.to_local(direction);
        let (density, fresnel) = self.density(direction);
        Response::weighted(self.tint(direction.z.simd_gt(0.0), fresnel), density)
    }

    #[inline(always)]
    fn sample(&self, [u, v, choice]: [Float<S>; 3]) -> Scatter<S> {
        let interface = Interface::new(self.ggx.outgoing, self.ggx.sample_normal(u, v), self.medium.eta);
        let (direct, reflects) =
            Interface { reflectance: self.reflectance(interface.reflectance), ..interface }.choose(choice);
        // Whether a ray is blocked depends on all three numbers, so what follows needs new ones.
        let (mut bits, mut fresh) = (hash(hash(u.to_bits()) ^ v.to_bits()) ^ choice.to_bits(), [u; 4]);
        for number in &mut fresh {
            bits = hash(bits);
            *number = unit_interval(bits);
        }
        let astray = direct.z.simd_gt(0.0) ^ reflects;
        let blocked = (astray | fresh[0].simd_ge(self.ggx.unmasked(direct))) & self.ggx.rough;
        let returns = fresh[1].simd_lt(self.mean_reflectance);
        let direction = Vec3::select(blocked, warp::cosine_hemisphere(fresh[2], fresh[3]).flip_unless(returns), direct);
        let reflects = (blocked & returns) | (!blocked & reflects);
        let (density, fresnel) = self.density(direction);
        let weight = self.tint(reflects, self.ggx.rough.select(fresnel, interface.reflectance));
        Scatter { weight, density, ..self.medium.scatter(self.frame.to_outer(direction), reflects) }
    }
}
