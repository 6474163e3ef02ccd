//! Paper or a leaf: a Lambertian lobe on each side.

use std::f32::consts::FRAC_1_PI;

use super::*;
use crate::sampling::warp;

parameters! {
    struct Slots { color, transmittance }
}

pub fn compile<'a>(color: &'a Input, transmittance: &'a Input) -> CompiledFinish<'a> {
    let rows = Slots { color, transmittance }.rows();
    CompiledFinish { flags: MaterialFlags::TRANSMITS, ..CompiledFinish::new(MaterialKind::Translucent, rows) }
}

#[derive(Clone, Copy)]
pub struct Translucent<S: Simd> {
    reflectance: Color<S>,
    transmittance: Color<S>,
}

impl<S: Simd> Fetch<S> for Translucent<S> {
    #[inline(always)]
    fn fetch(point: &ShadingPoint<S>, first: Slot) -> Self {
        let slots = Slots::at(first);
        let reflectance = point.color(slots.color).saturate();
        let transmittance = point.color(slots.transmittance).saturate();
        // Where the two add up to more than all the light, they share it.
        let scale = (reflectance + transmittance).map(
            #[inline(always)]
            |sum| 1.0 / sum.at_least(1.0),
        );
        Self { reflectance: reflectance * scale, transmittance: transmittance * scale }
    }
}

impl<S: Simd> BsdfParameters<S> for Translucent<S> {
    type Bsdf = TranslucentBsdf<S>;

    const LOBES: Lobes = Lobes::DIFFUSE;

    #[inline(always)]
    fn orient(&self, incidence: &Incidence<S>) -> Self::Bsdf {
        let (reflected, transmitted) = (self.reflectance.max_component(), self.transmittance.max_component());
        let reflection_pmf = reflected / (reflected + transmitted).at_least(TINY);
        TranslucentBsdf { material: *self, normal: incidence.normal, reflection_pmf }
    }
}

pub struct TranslucentBsdf<S: Simd> {
    material: Translucent<S>,
    normal: Vec3<S>,
    reflection_pmf: Float<S>,
}

impl<S: Simd> Bsdf<S> for TranslucentBsdf<S> {
    #[inline(always)]
    fn albedo(&self) -> Color<S> {
        self.material.reflectance + self.material.transmittance
    }

    #[inline(always)]
    fn eval(&self, wi: Vec3<S>) -> BsdfValue<S> {
        let cos = wi.dot(self.normal);
        let reflects = cos.simd_gt(0.0);
        let lambert = cos.abs() * FRAC_1_PI;
        BsdfValue {
            f_cos: Color::select(reflects, self.material.reflectance, self.material.transmittance) * lambert,
            pdf: reflects.select(self.reflection_pmf, 1.0 - self.reflection_pmf) * lambert,
        }
    }

    #[inline(always)]
    fn sample(&self, BsdfNumbers { u, v, choice, .. }: BsdfNumbers<S>) -> BsdfSample<S> {
        let side = self.normal.flip_unless(choice.simd_lt(self.reflection_pmf));
        let wi = Basis::around(side).transform(warp::cosine_hemisphere(u, v));
        let value = self.eval(wi);
        BsdfSample::new(wi, value.weight(), value.pdf)
    }
}
