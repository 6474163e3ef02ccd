//! Rough metal: GGX, with the light of later bounces restored.

use super::*;
use crate::bsdf::albedo::GgxAlbedo;
use crate::bsdf::ggx::{Ggx, MicrofacetReflection};
use crate::scene::Reflectance;

parameters! {
    struct Slots { roughness, color_or_eta, k }
}

pub fn compile<'a>(reflectance: &'a Reflectance, roughness: &'a Input) -> CompiledFinish<'a> {
    let (kind, color_or_eta, k) = match reflectance {
        Reflectance::Color(color) => (MaterialKind::Conductor, color, &UNUSED),
        Reflectance::Index { eta, k } => (MaterialKind::ExactConductor, eta, k),
    };
    CompiledFinish::new(kind, Slots { roughness, color_or_eta, k }.rows())
}

/// With `EXACT`, the Fresnel term comes from a complex index of refraction; without, from Schlick's approximation.
#[derive(Clone, Copy)]
pub struct Conductor<S: Simd, const EXACT: bool> {
    roughness: Float<S>,
    color_or_eta: Color<S>,
    k: Color<S>,
}

impl<S: Simd, const EXACT: bool> Conductor<S, EXACT> {
    #[inline(always)]
    fn fresnel(&self, cos: Float<S>) -> Color<S> {
        if !EXACT {
            return self.color_or_eta.saturate().lerp(Color::white(cos.simd), fresnel::schlick(cos));
        }
        let Self { color_or_eta: eta, k, .. } = *self;
        let cos = cos.saturate();
        Color::new(
            fresnel::conductor(cos, eta.r, k.r),
            fresnel::conductor(cos, eta.g, k.g),
            fresnel::conductor(cos, eta.b, k.b),
        )
    }
}

impl<S: Simd, const EXACT: bool> Fetch<S> for Conductor<S, EXACT> {
    #[inline(always)]
    fn fetch(point: &ShadingPoint<S>, first: Slot) -> Self {
        let slots = Slots::at(first);
        let k = if EXACT { point.color(slots.k) } else { Color::black(point.simd()) };
        Self { roughness: point.fraction(slots.roughness), color_or_eta: point.color(slots.color_or_eta), k }
    }
}

impl<S: Simd, const EXACT: bool> BsdfParameters<S> for Conductor<S, EXACT> {
    type Bsdf = ConductorBsdf<S, EXACT>;

    const LOBES: Lobes = Lobes::GLOSSY.union(Lobes::SPECULAR);

    #[inline(always)]
    fn orient(&self, incidence: &Incidence<S>) -> Self::Bsdf {
        let frame = Basis::around(incidence.normal);
        let ggx = Ggx::new(frame.to_local(incidence.wo), self.roughness);
        let f0 = self.fresnel(float(self.k.simd, 1.0));
        let energy_compensation = GgxAlbedo::new(&ggx, self.roughness).energy_compensation(f0);
        ConductorBsdf { material: *self, frame, ggx, f0, energy_compensation }
    }
}

pub struct ConductorBsdf<S: Simd, const EXACT: bool> {
    material: Conductor<S, EXACT>,
    frame: Basis<S>,
    ggx: Ggx<S>,
    /// The reflectance head-on.
    f0: Color<S>,
    energy_compensation: Color<S>,
}

impl<S: Simd, const EXACT: bool> ConductorBsdf<S, EXACT> {
    #[inline(always)]
    fn weight(&self, reflection: MicrofacetReflection<S>) -> Color<S> {
        self.material.fresnel(reflection.cos_microfacet) * self.energy_compensation * reflection.shadowing
    }
}

impl<S: Simd, const EXACT: bool> Bsdf<S> for ConductorBsdf<S, EXACT> {
    #[inline(always)]
    fn albedo(&self) -> Color<S> {
        self.f0
    }

    #[inline(always)]
    fn eval(&self, wi: Vec3<S>) -> BsdfValue<S> {
        let reflection = self.ggx.reflection(self.frame.to_local(wi));
        BsdfValue::from_weight(self.weight(reflection), reflection.pdf)
    }

    #[inline(always)]
    fn sample(&self, BsdfNumbers { u, v, .. }: BsdfNumbers<S>) -> BsdfSample<S> {
        let reflection = self.ggx.sample_reflection(u, v);
        BsdfSample::new(self.frame.transform(reflection.wi).normalize(), self.weight(reflection), reflection.pdf)
    }
}
