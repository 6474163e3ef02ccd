//! Solid glass, smooth and rough.

use super::*;
use crate::bsdf::dielectric::{Refraction, RoughDielectric, SmoothDielectric};

parameters! {
    struct Slots { color, ior, roughness }
}

pub fn compile<'a>(color: &'a Input, ior: &'a Input, roughness: &'a Input) -> CompiledFinish<'a> {
    let rows = Slots { color, ior, roughness }.rows();
    let mut finish = if roughness.is(0.0) {
        CompiledFinish::new(MaterialKind::SmoothGlass, rows)
    } else {
        let finish = CompiledFinish::new(MaterialKind::RoughGlass, rows);
        CompiledFinish { flags: MaterialFlags::TRANSMITS, rare_flags: RareFlags::ROUGH_SOLID, ..finish }
    };
    finish.rare_flags.set(RareFlags::TINTED, !color.is(1.0));
    finish
}

/// The colour of the light that it refracts.
pub const TINT: Slot = Slots::at(FIRST_OWN).color;
pub const IOR: Slot = Slots::at(FIRST_OWN).ior;

pub struct SmoothGlass<S: Simd> {
    tint: Color<S>,
    ior: Float<S>,
}

impl<S: Simd> SmoothGlass<S> {
    #[inline(always)]
    fn refraction(&self, incidence: &Incidence<S>) -> Refraction<S> {
        Refraction::new(self.tint, self.ior, incidence.front_face)
    }
}

impl<S: Simd> Fetch<S> for SmoothGlass<S> {
    #[inline(always)]
    fn fetch(point: &ShadingPoint<S>, first: Slot) -> Self {
        let slots = Slots::at(first);
        Self { tint: point.color(slots.color), ior: point.scalar(slots.ior) * point.ior_scale }
    }
}

impl<S: Simd> BsdfParameters<S> for SmoothGlass<S> {
    type Bsdf = SmoothDielectric<S>;

    const LOBES: Lobes = Lobes::SPECULAR;

    #[inline(always)]
    fn orient(&self, incidence: &Incidence<S>) -> Self::Bsdf {
        SmoothDielectric::new(incidence.wo, incidence.normal, self.refraction(incidence))
    }
}

pub struct RoughGlass<S: Simd> {
    glass: SmoothGlass<S>,
    roughness: Float<S>,
}

impl<S: Simd> Fetch<S> for RoughGlass<S> {
    #[inline(always)]
    fn fetch(point: &ShadingPoint<S>, first: Slot) -> Self {
        Self { glass: SmoothGlass::fetch(point, first), roughness: point.scalar(Slots::at(first).roughness) }
    }
}

impl<S: Simd> BsdfParameters<S> for RoughGlass<S> {
    type Bsdf = RoughDielectric<S>;

    const LOBES: Lobes = Lobes::GLOSSY.union(Lobes::SPECULAR);

    #[inline(always)]
    fn orient(&self, incidence: &Incidence<S>) -> Self::Bsdf {
        RoughDielectric::new(
            Basis::around(incidence.normal),
            incidence.wo,
            self.glass.refraction(incidence),
            self.roughness,
        )
    }
}
