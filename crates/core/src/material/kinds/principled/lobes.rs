//! Evaluates and samples the lobes of the principled material.

use std::f32::consts::{FRAC_1_PI, TAU};

use super::*;
use crate::bsdf::dielectric::RoughDielectric;
use crate::bsdf::ggx::{Ggx, MicrofacetReflection};
use crate::bsdf::sheen::Sheen;
use crate::sampling::warp;

#[derive(Clone, Copy, PartialEq)]
pub enum Lobe {
    Diffuse,
    Sheen,
    Gloss,
    ThinWall,
    Solid,
    Coat,
    DiffuseBehind,
}

pub const LOBE_COUNT: usize = 7;
const ALL_LOBES: [Lobe; LOBE_COUNT] =
    [Lobe::Diffuse, Lobe::Sheen, Lobe::Gloss, Lobe::ThinWall, Lobe::Solid, Lobe::Coat, Lobe::DiffuseBehind];

/// A GGX reflection with Schlick's Fresnel term.
#[derive(Clone, Copy)]
pub struct SchlickLobe<S: Simd> {
    pub ggx: Ggx<S>,
    pub f0: Color<S>,
    pub f90: Color<S>,
}

impl<S: Simd> SchlickLobe<S> {
    #[inline(always)]
    fn weight(&self, reflection: MicrofacetReflection<S>) -> Color<S> {
        self.f0.lerp(self.f90, fresnel::schlick(reflection.cos_microfacet)) * reflection.shadowing
    }

    #[inline(always)]
    fn eval(&self, wi: Vec3<S>) -> BsdfValue<S> {
        let reflection = self.ggx.reflection(wi);
        BsdfValue::from_weight(self.weight(reflection), reflection.pdf)
    }

    #[inline(always)]
    fn sample(&self, u: Float<S>, v: Float<S>) -> BsdfSample<S> {
        let reflection = self.ggx.sample_reflection(u, v);
        BsdfSample::new(reflection.wi, self.weight(reflection), reflection.pdf)
    }
}

pub struct PrincipledBsdf<S: Simd> {
    pub(super) frame: Basis<S>,
    /// For each lobe, the probability of sampling it, and the active lanes that have it.
    pmf: [Float<S>; LOBE_COUNT],
    present: [Mask<S>; LOBE_COUNT],
    pub(super) diffuse: Color<S>,
    pub(super) diffuse_behind: Color<S>,
    pub(super) sheen: Sheen<S>,
    pub(super) sheen_color: Color<S>,
    pub(super) gloss: SchlickLobe<S>,
    /// A reflection that is mirrored to the far side.
    pub(super) thin_wall: SchlickLobe<S>,
    /// With its weight.
    pub(super) solid: Option<(RoughDielectric<S>, Color<S>)>,
    pub(super) coat: SchlickLobe<S>,
    pub(super) coat_frame: Basis<S>,
    /// That of all the lobes together.
    pub(super) albedo: Color<S>,
    /// What passes straight through a smooth, thin wall. It is no lobe: rays are traced on through it.
    pub straight_transmittance: Color<S>,
}

/// The mirror image of a direction in the surface's frame, on the other side.
#[inline(always)]
fn beneath<S: Simd>(direction: Vec3<S>) -> Vec3<S> {
    Vec3 { z: -direction.z, ..direction }
}

impl<S: Simd> PrincipledBsdf<S> {
    /// It has no lobes yet.
    #[inline(always)]
    pub(super) fn black(frame: Basis<S>, ggx: Ggx<S>) -> Self {
        let simd = frame.z.simd;
        let black = Color::black(simd);
        let dull = SchlickLobe { ggx, f0: black, f90: black };
        Self {
            frame,
            pmf: [black.r; LOBE_COUNT],
            present: [no_lanes(simd); LOBE_COUNT],
            diffuse: black,
            diffuse_behind: black,
            sheen: Sheen::new(ggx.wo, black.r),
            sheen_color: black,
            gloss: dull,
            thin_wall: dull,
            solid: None,
            coat: dull,
            coat_frame: frame,
            albedo: black,
            straight_transmittance: black,
        }
    }

    /// Lobes are sampled in proportion to these weights.
    #[inline(always)]
    pub(super) fn set_pmf(&mut self, weights: [Float<S>; LOBE_COUNT], active: Mask<S>) {
        let mut total = float(self.frame.z.simd, TINY);
        for lobe in 0..LOBE_COUNT {
            total += weights[lobe];
        }
        for lobe in 0..LOBE_COUNT {
            self.pmf[lobe] = weights[lobe] / total;
            self.present[lobe] = active & self.pmf[lobe].simd_gt(0.0);
        }
    }

    /// `local` is `wi` in the surface's frame.
    #[inline(always)]
    fn eval_lobe(&self, lobe: Lobe, wi: Vec3<S>, local: Vec3<S>) -> BsdfValue<S> {
        let above = local.z.simd_gt(0.0);
        match (lobe, &self.solid) {
            (Lobe::Diffuse, _) => BsdfValue::from_weight(self.diffuse, local.z.at_least(0.0) * FRAC_1_PI),
            (Lobe::DiffuseBehind, _) => {
                BsdfValue::from_weight(self.diffuse_behind, (-local.z).at_least(0.0) * FRAC_1_PI)
            }
            (Lobe::Sheen, _) => BsdfValue {
                f_cos: self.sheen_color * self.sheen.f_cos(local),
                pdf: float(wi.simd, 1.0 / TAU).only(above),
            },
            (Lobe::Solid, Some((glass, weight))) => {
                let value = glass.eval(wi);
                BsdfValue { f_cos: value.f_cos * *weight, ..value }
            }
            (Lobe::Coat, _) => {
                let BsdfValue { f_cos, pdf } = self.coat.eval(self.coat_frame.to_local(wi));
                BsdfValue { f_cos: f_cos.only(above), pdf: pdf.only(above) }
            }
            _ => self.base_microfacets(lobe).eval(if lobe == Lobe::ThinWall { beneath(local) } else { local }),
        }
    }

    #[inline(always)]
    fn base_microfacets(&self, lobe: Lobe) -> &SchlickLobe<S> {
        if lobe == Lobe::Gloss { &self.gloss } else { &self.thin_wall }
    }

    /// Only a specular lobe's weight is meant to be used. For the others, it tells whether the sample is valid.
    #[inline(always)]
    fn sample_lobe(&self, lobe: Lobe, numbers: BsdfNumbers<S>) -> BsdfSample<S> {
        let BsdfNumbers { u, v, .. } = numbers;
        let one = float(u.simd, 1.0);
        let white = Color::white(u.simd);
        let local = match (lobe, &self.solid) {
            (Lobe::Diffuse | Lobe::DiffuseBehind, _) => BsdfSample::new(warp::cosine_hemisphere(u, v), white, one),
            (Lobe::Sheen, _) => BsdfSample::new(warp::cone(one, u, v), white, one),
            (Lobe::Solid, Some((glass, weight))) => {
                let sample = glass.sample(numbers);
                return BsdfSample { weight: sample.weight * *weight, ..sample };
            }
            (Lobe::Coat, _) => {
                let sample = self.coat.sample(u, v);
                let wi = self.coat_frame.transform(sample.wi).normalize();
                // What goes below the base's horizon would be taken to pass through the surface.
                return BsdfSample { wi, weight: sample.weight.only(wi.dot(self.frame.z).simd_gt(0.0)), ..sample };
            }
            _ => self.base_microfacets(lobe).sample(u, v),
        };
        let wi = if matches!(lobe, Lobe::ThinWall | Lobe::DiffuseBehind) { beneath(local.wi) } else { local.wi };
        BsdfSample { wi: self.frame.transform(wi).normalize(), ..local }
    }
}

impl<S: Simd> Bsdf<S> for PrincipledBsdf<S> {
    #[inline(always)]
    fn albedo(&self) -> Color<S> {
        self.albedo
    }

    #[inline(always)]
    fn eval(&self, wi: Vec3<S>) -> BsdfValue<S> {
        outlined!(wi.simd, {
            let local = self.frame.to_local(wi);
            let mut sum = BsdfValue::zero(wi.simd);
            for index in 0..LOBE_COUNT {
                let present = self.present[index];
                if present.any_true() {
                    let value = self.eval_lobe(ALL_LOBES[index], wi, local);
                    sum.f_cos += value.f_cos.only(present);
                    sum.pdf += (value.pdf * self.pmf[index]).only(present);
                }
            }
            sum
        })
    }

    #[inline(always)]
    fn sample(&self, numbers: BsdfNumbers<S>) -> BsdfSample<S> {
        let choice = numbers.choice;
        let mut cdf = float(choice.simd, 0.0);
        let mut sample = BsdfSample::specular(self.frame.z, Color::black(choice.simd));
        for index in 0..LOBE_COUNT {
            let pmf = self.pmf[index];
            let chosen = self.present[index] & choice.simd_ge(cdf) & choice.simd_lt(cdf + pmf);
            if chosen.any_true() {
                let own = self
                    .sample_lobe(ALL_LOBES[index], BsdfNumbers { choice: warp::rescale(choice, cdf, pmf), ..numbers });
                sample = BsdfSample::select(chosen, BsdfSample { weight: own.weight / pmf, ..own }, sample);
            }
            cdf += pmf;
        }
        // A direction from one rough lobe could have come from any of them.
        let all = self.eval(sample.wi);
        let is_rough = !sample.is_specular() & sample.weight.is_lit();
        BsdfSample {
            weight: Color::select(is_rough, all.weight(), sample.weight),
            pdf: all.pdf.only(is_rough),
            ..sample
        }
    }
}
