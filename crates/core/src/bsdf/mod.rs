//! What all scattering has in common, and the parts that materials are built from. It knows no textures and no paths.
//!
//! As in the literature, both directions have unit length and point away from the surface: `wo` to where the light goes,
//! and `wi` to where it comes from.

pub mod albedo;
pub mod dielectric;
mod folded;
pub mod fresnel;
pub mod ggx;
mod incidence;
pub mod iridescence;
mod query;
pub mod sheen;
pub mod specular;
mod transport;

pub use incidence::{Incidence, LEAST_COSINE};
pub use query::{BsdfAnswer, BsdfQuery};
pub use transport::Importance;
pub use transport::{MOST_SHADING_GAIN, Radiance, TransportMode};

use crate::simd::*;

bitflags::bitflags! {
    /// The kinds of lobe that a BSDF may have.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Lobes: u32 {
        const DIFFUSE = 1;
        const GLOSSY = 1 << 1;
        /// A single direction, which light sampling cannot find.
        const SPECULAR = 1 << 2;
    }
}

impl Lobes {
    /// Whether sampling a light can find anything.
    pub fn are_non_specular(self) -> bool {
        self.intersects(Self::DIFFUSE | Self::GLOSSY)
    }
}

/// How a BSDF answers light from one direction.
#[derive(Clone, Copy, Debug)]
pub struct BsdfValue<S: Simd> {
    /// The BSDF times the cosine of `wi`.
    pub f_cos: Color<S>,
    /// By solid angle: that with which [`Bsdf::sample`] chooses `wi`.
    pub pdf: Float<S>,
}

impl<S: Simd> BsdfValue<S> {
    #[inline(always)]
    pub fn zero(simd: S) -> Self {
        Self { f_cos: Color::black(simd), pdf: float(simd, 0.0) }
    }

    /// The value of a lobe whose samples have this weight.
    #[inline(always)]
    pub fn from_weight(weight: Color<S>, pdf: Float<S>) -> Self {
        Self { f_cos: weight * pdf, pdf }
    }

    #[inline(always)]
    pub fn weight(self) -> Color<S> {
        self.f_cos / self.pdf.at_least(TINY)
    }
}

#[derive(Clone, Copy, Debug)]
pub struct BsdfSample<S: Simd> {
    pub wi: Vec3<S>,
    /// The BSDF times the cosine, over the pdf. It is zero if the path is absorbed.
    pub weight: Color<S>,
    /// It is zero for a specular lobe.
    pub pdf: Float<S>,
    /// The index of refraction on the side of `wi` over that on the side of `wo`.
    pub eta: Float<S>,
}

impl<S: Simd> BsdfSample<S> {
    /// A sample that stays in the same index of refraction.
    #[inline(always)]
    pub fn new(wi: Vec3<S>, weight: Color<S>, pdf: Float<S>) -> Self {
        Self { wi, weight, pdf, eta: float(pdf.simd, 1.0) }
    }

    #[inline(always)]
    pub fn specular(wi: Vec3<S>, weight: Color<S>) -> Self {
        Self::new(wi, weight, float(wi.simd, 0.0))
    }

    #[inline(always)]
    pub fn is_specular(&self) -> Mask<S> {
        !self.pdf.simd_gt(0.0)
    }

    #[inline(always)]
    pub fn select(mask: Mask<S>, yes: Self, no: Self) -> Self {
        Self {
            wi: Vec3::select(mask, yes.wi, no.wi),
            weight: Color::select(mask, yes.weight, no.weight),
            pdf: mask.select(yes.pdf, no.pdf),
            eta: mask.select(yes.eta, no.eta),
        }
    }
}

/// The uniform random numbers that one sample of a BSDF takes.
#[derive(Clone, Copy)]
pub struct BsdfNumbers<S: Simd> {
    /// These two choose a direction within a lobe.
    pub u: Float<S>,
    pub v: Float<S>,
    /// This one chooses among lobes.
    pub choice: Float<S>,
    /// Rough glass needs these to go on from a microfacet that is blocked.
    pub more: [Float<S>; 4],
    /// A light path needs these where a shading normal is tilted.
    pub wide: [Float<S>; 3],
}

/// Scattering at sixteen points, each with its `wo` fixed.
pub trait Bsdf<S: Simd> {
    /// About how much of the light it scatters. This has no noise.
    fn albedo(&self) -> Color<S>;

    /// Leaves out the specular lobes.
    fn eval(&self, wi: Vec3<S>) -> BsdfValue<S>;

    fn sample(&self, numbers: BsdfNumbers<S>) -> BsdfSample<S>;
}

/// A material's parameters at sixteen points. They hold for every direction.
pub trait BsdfParameters<S: Simd> {
    type Bsdf: Bsdf<S>;

    const LOBES: Lobes;

    /// Turns the material towards `wo`.
    fn orient(&self, incidence: &Incidence<S>) -> Self::Bsdf;
}
