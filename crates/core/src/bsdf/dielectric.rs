//! Boundaries that refract, smooth and rough (Walter et al. 2007, "Microfacet Models for Refraction through Rough Surfaces").

use std::f32::consts::FRAC_1_PI;

use super::ggx::Ggx;
use super::specular::Specular;
use super::{Bsdf, BsdfNumbers, BsdfSample, BsdfValue, albedo, fresnel};
use crate::sampling::warp;
use crate::simd::*;

/// The two ways on from a smooth boundary or a microfacet.
pub struct SmoothInterface<S: Simd> {
    pub reflected: Vec3<S>,
    pub refracted: Vec3<S>,
    pub reflectance: Float<S>,
}

impl<S: Simd> SmoothInterface<S> {
    #[inline(always)]
    pub fn new(wo: Vec3<S>, normal: Vec3<S>, eta: Float<S>) -> Self {
        let (reflectance, cos_refracted) = fresnel::dielectric(wo.dot(normal).saturate(), eta);
        let refracted = normal.fma(-cos_refracted, -wo.across(normal) / eta);
        Self { reflected: wo.reflect_about(normal), refracted, reflectance }
    }

    /// Reflects or refracts by the reflectance, and tells where it reflects.
    #[inline(always)]
    fn choose(&self, choice: Float<S>) -> (Vec3<S>, Mask<S>) {
        let reflects = choice.simd_lt(self.reflectance);
        (Vec3::select(reflects, self.reflected, self.refracted).normalize(), reflects)
    }
}

/// What crossing a boundary from one side does.
#[derive(Clone, Copy)]
pub struct Refraction<S: Simd> {
    /// The index beyond the surface over that on the side of `wo`.
    eta: Float<S>,
    /// The tint, times the 1 / eta² by which radiance changes.
    weight: Color<S>,
}

impl<S: Simd> Refraction<S> {
    /// `ior` is the back side's index over the front side's.
    #[inline(always)]
    pub fn new(tint: Color<S>, ior: Float<S>, front_face: Mask<S>) -> Self {
        let ior = ior.at_least(1e-3).at_most(1e3);
        let eta = front_face.select(ior, 1.0 / ior);
        Self { eta, weight: tint.saturate() / eta.squared() }
    }

    #[inline(always)]
    fn albedo(self, reflectance: Float<S>) -> Color<S> {
        (self.weight * self.eta.squared()).lerp(Color::white(self.eta.simd), reflectance)
    }

    #[inline(always)]
    fn weight_unless(self, reflects: Mask<S>) -> Color<S> {
        Color::select(reflects, Color::white(self.eta.simd), self.weight)
    }

    #[inline(always)]
    fn eta_unless(self, reflects: Mask<S>) -> Float<S> {
        self.eta.only_or(!reflects, 1.0)
    }
}

pub struct SmoothDielectric<S: Simd> {
    refraction: Refraction<S>,
    interface: SmoothInterface<S>,
}

impl<S: Simd> SmoothDielectric<S> {
    #[inline(always)]
    pub fn new(wo: Vec3<S>, normal: Vec3<S>, refraction: Refraction<S>) -> Self {
        Self { refraction, interface: SmoothInterface::new(wo, normal, refraction.eta) }
    }
}

impl<S: Simd> Bsdf<S> for SmoothDielectric<S> {
    #[inline(always)]
    fn albedo(&self) -> Color<S> {
        self.refraction.albedo(self.interface.reflectance)
    }

    #[inline(always)]
    fn eval(&self, wi: Vec3<S>) -> BsdfValue<S> {
        BsdfValue::zero(wi.simd)
    }

    #[inline(always)]
    fn sample(&self, numbers: BsdfNumbers<S>) -> BsdfSample<S> {
        // There is no direction to choose, so the choice takes the first number, which is the best stratified.
        let (wi, reflects) = self.interface.choose(numbers.u);
        let sample = BsdfSample::specular(wi, self.refraction.weight_unless(reflects));
        BsdfSample { eta: self.refraction.eta_unless(reflects), ..sample }
    }
}

/// The light that one microfacet does not send on leaves diffusely, as after more bounces it nearly would (Kulla and
/// Conty 2017, "Revisiting Physically Based Shading at Imageworks"). Scaling the lobe up instead would multiply
/// weights over the many bounces inside, without bound.
pub struct RoughDielectric<S: Simd> {
    frame: Basis<S>,
    ggx: Ggx<S>,
    refraction: Refraction<S>,
    /// The fraction of the light that leaves diffusely.
    diffused: Float<S>,
    /// The fraction of that which is reflected.
    mean_reflectance: Float<S>,
    specular: Option<Specular<S>>,
}

impl<S: Simd> RoughDielectric<S> {
    #[inline(always)]
    pub fn new(frame: Basis<S>, wo: Vec3<S>, refraction: Refraction<S>, roughness: Float<S>) -> Self {
        let eta = refraction.eta;
        // Between equal indices there is no surface to be rough.
        let roughness = roughness.saturate().only((eta - 1.0).abs().simd_gt(1e-3));
        let ggx = Ggx::new(frame.to_local(wo), roughness);
        let diffused = (1.0 - albedo::glass(ggx.wo.z, roughness, eta)[0]).at_least(1e-6).only(ggx.rough);
        Self { frame, ggx, refraction, diffused, mean_reflectance: fresnel::mean_dielectric(eta), specular: None }
    }

    /// Gives some lanes other reflectances head-on and at the horizon than their index does.
    #[inline(always)]
    pub fn set_specular(&mut self, f0: Color<S>, f90: Float<S>, roughness: Float<S>, lanes: Mask<S>) {
        let eta = self.refraction.eta;
        let specular = Specular::new(eta, f0, f90, lanes);
        let rough = lanes & self.ggx.rough;
        if rough.any_true() {
            let albedo = specular.albedo(1.0 - self.diffused, self.ggx.wo.z, roughness, eta);
            self.diffused = rough.select((1.0 - albedo).at_least(1e-6), self.diffused);
        }
        self.mean_reflectance = specular.mean_reflectance(eta);
        self.specular = Some(specular);
    }

    #[inline(always)]
    fn reflectance(&self, fresnel: Float<S>) -> Float<S> {
        if let Some(specular) = self.specular { specular.reflectance(fresnel) } else { fresnel }
    }

    /// The weight of a reflection or a refraction, at a microfacet with this Fresnel term.
    #[inline(always)]
    fn weight(&self, reflects: Mask<S>, fresnel: Float<S>) -> Color<S> {
        match self.specular {
            Some(specular) => Color::select(reflects, specular.tint(fresnel), self.refraction.weight),
            None => self.refraction.weight_unless(reflects),
        }
    }

    /// For a direction in the surface's frame: its pdf, and the Fresnel term of the microfacet that leads there.
    #[inline(always)]
    fn pdf_and_fresnel(&self, wi: Vec3<S>) -> (Float<S>, Float<S>) {
        let Self { ggx, refraction: Refraction { eta, .. }, .. } = self;
        let reflects = wi.z.simd_gt(0.0);
        let normal = wi.fma(self.refraction.eta_unless(reflects), ggx.wo).normalize();
        let normal = normal.flip_unless(normal.z.simd_gt(0.0));
        let (cos_o, cos_i) = (ggx.wo.dot(normal), wi.dot(normal));
        let fresnel = fresnel::dielectric(cos_o.saturate(), *eta).0;
        let reflectance = self.reflectance(fresnel);
        let refracting = (1.0 - reflectance) * cos_o * -cos_i * eta.squared() / eta.fma(cos_i, cos_o).squared();
        let single = ggx.visible_normals(normal) * reflects.select(reflectance * 0.25, refracting) * ggx.shadowing(wi);
        let possible = cos_o.simd_gt(0.0) & (cos_i * wi.z).simd_gt(0.0) & ggx.rough;
        let side = reflects.select(self.mean_reflectance, 1.0 - self.mean_reflectance);
        ((self.diffused * side).fma(wi.z.abs() * FRAC_1_PI, single.only(possible)), fresnel)
    }
}

impl<S: Simd> Bsdf<S> for RoughDielectric<S> {
    #[inline(always)]
    fn albedo(&self) -> Color<S> {
        self.refraction.albedo(self.mean_reflectance)
    }

    #[inline(always)]
    fn eval(&self, wi: Vec3<S>) -> BsdfValue<S> {
        let wi = self.frame.to_local(wi);
        let (pdf, fresnel) = self.pdf_and_fresnel(wi);
        BsdfValue::from_weight(self.weight(wi.z.simd_gt(0.0), fresnel), pdf)
    }

    #[inline(always)]
    fn sample(&self, BsdfNumbers { u, v, choice, more, .. }: BsdfNumbers<S>) -> BsdfSample<S> {
        let interface = SmoothInterface::new(self.ggx.wo, self.ggx.sample_normal(u, v), self.refraction.eta);
        let (single, reflects) =
            SmoothInterface { reflectance: self.reflectance(interface.reflectance), ..interface }.choose(choice);
        let [shadow_choice, side_choice, diffuse_u, diffuse_v] = more;
        let wrong_side = single.z.simd_gt(0.0) ^ reflects;
        let blocked = (wrong_side | shadow_choice.simd_ge(self.ggx.shadowing(single))) & self.ggx.rough;
        let returns = side_choice.simd_lt(self.mean_reflectance);
        let wi = Vec3::select(blocked, warp::cosine_hemisphere(diffuse_u, diffuse_v).flip_unless(returns), single);
        let reflects = (blocked & returns) | (!blocked & reflects);
        let (pdf, fresnel) = self.pdf_and_fresnel(wi);
        BsdfSample {
            wi: self.frame.transform(wi),
            weight: self.weight(reflects, self.ggx.rough.select(fresnel, interface.reflectance)),
            pdf,
            eta: self.refraction.eta_unless(reflects),
        }
    }
}
