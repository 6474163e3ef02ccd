//! A pane of glass without thickness. Only its reflection is a lobe: rays are traced on through it for the rest.

use super::*;

parameters! {
    struct Slots { ior }
}

pub fn compile(ior: &Input) -> CompiledFinish<'_> {
    CompiledFinish {
        flags: MaterialFlags::TRANSPARENT,
        ..CompiledFinish::new(MaterialKind::ThinGlass, Slots { ior }.rows())
    }
}

pub struct ThinGlass<S: Simd> {
    ior: Float<S>,
}

impl<S: Simd> Fetch<S> for ThinGlass<S> {
    #[inline(always)]
    fn fetch(point: &ShadingPoint<S>, first: Slot) -> Self {
        Self { ior: point.scalar(Slots::at(first).ior).at_least(1e-3).at_most(1e3) }
    }
}

impl<S: Simd> BsdfParameters<S> for ThinGlass<S> {
    type Bsdf = ThinGlassBsdf<S>;

    const LOBES: Lobes = Lobes::SPECULAR;

    #[inline(always)]
    fn orient(&self, &Incidence { wo, normal, .. }: &Incidence<S>) -> Self::Bsdf {
        let one_face = fresnel::dielectric(wo.dot(normal).saturate(), self.ior).0;
        ThinGlassBsdf { mirrored: wo.reflect_about(normal).normalize(), reflectance: 2.0 * one_face / (1.0 + one_face) }
    }
}

pub struct ThinGlassBsdf<S: Simd> {
    mirrored: Vec3<S>,
    /// That of both faces, with all the bounces between them.
    pub reflectance: Float<S>,
}

impl<S: Simd> Bsdf<S> for ThinGlassBsdf<S> {
    #[inline(always)]
    fn albedo(&self) -> Color<S> {
        Color::grey(self.reflectance)
    }

    #[inline(always)]
    fn eval(&self, wi: Vec3<S>) -> BsdfValue<S> {
        BsdfValue::zero(wi.simd)
    }

    #[inline(always)]
    fn sample(&self, _: BsdfNumbers<S>) -> BsdfSample<S> {
        BsdfSample::specular(self.mirrored, self.albedo())
    }
}
