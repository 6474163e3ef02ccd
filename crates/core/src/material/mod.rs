//! Materials: a table of their parameters, and a kernel for each kind.
//!
//! A new material is a file with a [`Bsdf`], a [`Kind`], and a line in each of `describe` and [`Kind::apply`].

mod albedo;
mod coated;
mod conductor;
mod diffuse;
mod fresnel;
mod ggx;
mod glass;
mod iridescence;
mod medium;
mod metal;
mod principled;
mod sheen;
mod sheet;
mod site;
mod table;
#[cfg(test)]
mod tests;

pub use medium::Volume;
pub use site::{Site, unmixed};
pub use table::*;

use crate::scene::{Coated, CoatedBase, Finish, Input, Lobe, Reflectance};
use crate::simd::*;

/// How a surface answers light from one direction.
#[derive(Clone, Copy, Debug)]
pub struct Response<S: Simd> {
    /// The BSDF times the cosine.
    pub value: Vec3<S>,
    /// The density by solid angle with which [`Bsdf::sample`] chooses that direction.
    pub density: Float<S>,
}

impl<S: Simd> Response<S> {
    #[inline(always)]
    pub fn none(simd: S) -> Self {
        Self { value: Vec3::zero(simd), density: float(simd, 0.0) }
    }

    /// Of a lobe that is sampled exactly, with this weight.
    #[inline(always)]
    fn weighted(weight: Vec3<S>, density: Float<S>) -> Self {
        Self { value: weight * density, density }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Scatter<S: Simd> {
    pub direction: Vec3<S>,
    /// Zero if the path is absorbed.
    pub weight: Vec3<S>,
    /// Zero for a sharp lobe, which light sampling cannot find.
    pub density: Float<S>,
    /// The index of refraction ahead over that behind.
    pub index_ratio: Float<S>,
}

impl<S: Simd> Scatter<S> {
    #[inline(always)]
    fn new(direction: Vec3<S>, weight: Vec3<S>, density: Float<S>) -> Self {
        Self { direction, weight, density, index_ratio: float(density.simd, 1.0) }
    }
}

/// Scattering at sixteen points, each seen from a fixed direction. Directions have unit length and point away.
pub trait Bsdf<S: Simd> {
    fn load(site: &Site<S>) -> Self;

    /// Leaves out the sharp lobes.
    fn evaluate(&self, direction: Vec3<S>) -> Response<S>;

    fn sample(&self, point: [Float<S>; 3]) -> Scatter<S>;
}

/// Work on a [`Bsdf`] whose type is chosen at run time.
pub trait WithBsdf<S: Simd> {
    fn with<B: Bsdf<S>>(self, bsdf: B);
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// Not a material: the ray hit nothing.
    Sky,
    Light,
    Lambert,
    Ball,
    Cube,
    Mirror,
    FuzzyMetal,
    ScaledMetal,
    SmoothGlass,
    RoughGlass,
    Conductor,
    ExactConductor,
    Principled,
    CoatedDiffuse,
    CoatedConductor,
    CoatedExactConductor,
    ThinGlass,
    Translucent,
    /// Not a surface: the ray is scattered on its way.
    Medium,
    /// Gives way to one of two others before it is shaded.
    Mix,
}

impl Kind {
    /// Does nothing for a kind that scatters nothing.
    #[inline(always)]
    pub fn apply<S: Simd, W: WithBsdf<S>>(self, site: &Site<S>, work: W) {
        #[inline(always)]
        fn run<S: Simd, B: Bsdf<S>, W: WithBsdf<S>>(site: &Site<S>, work: W) {
            outlined!(site.simd(), work.with(B::load(site)));
        }
        match self {
            Self::Sky | Self::Light | Self::Mix => {}
            Self::Lambert => run::<S, diffuse::Lambert<S>, W>(site, work),
            Self::Ball => run::<S, diffuse::Ball<S>, W>(site, work),
            Self::Cube => run::<S, diffuse::Cube<S>, W>(site, work),
            Self::Mirror => run::<S, metal::Mirror<S>, W>(site, work),
            Self::FuzzyMetal => run::<S, metal::Fuzzy<S>, W>(site, work),
            Self::ScaledMetal => run::<S, metal::Scaled<S>, W>(site, work),
            Self::SmoothGlass => run::<S, glass::Smooth<S>, W>(site, work),
            Self::RoughGlass => run::<S, glass::Rough<S>, W>(site, work),
            Self::Conductor => run::<S, conductor::Conductor<S, false>, W>(site, work),
            Self::ExactConductor => run::<S, conductor::Conductor<S, true>, W>(site, work),
            Self::Principled => run::<S, principled::Principled<S>, W>(site, work),
            Self::CoatedDiffuse => run::<S, coated::Coated<S, diffuse::Lambert<S>>, W>(site, work),
            Self::CoatedConductor => run::<S, coated::Coated<S, conductor::Conductor<S, false>>, W>(site, work),
            Self::CoatedExactConductor => run::<S, coated::Coated<S, conductor::Conductor<S, true>>, W>(site, work),
            Self::ThinGlass => run::<S, sheet::Pane<S>, W>(site, work),
            Self::Translucent => run::<S, sheet::Translucent<S>, W>(site, work),
            Self::Medium => run::<S, medium::Phase<S>, W>(site, work),
        }
    }

    /// Whether it has a lobe that light sampling can find.
    pub fn takes_light_samples(self) -> bool {
        !matches!(
            self,
            Self::Sky | Self::Light | Self::Mirror | Self::ScaledMetal | Self::SmoothGlass | Self::ThinGlass
        )
    }

    pub fn is_diffuse(self) -> bool {
        matches!(self, Self::Lambert | Self::Ball | Self::Cube | Self::Translucent | Self::Medium)
    }
}

/// A finish's kind, and its parameters in the order in which that kind's [`Bsdf::load`] reads them.
pub fn describe(finish: &Finish) -> (Kind, Vec<Input>) {
    let (kind, inputs): (Kind, &[&Input]) = match finish {
        Finish::Light => (Kind::Light, &[]),
        Finish::Diffuse { color, lobe: Lobe::Lambert } => (Kind::Lambert, &[color]),
        Finish::Diffuse { color, lobe: Lobe::Ball } => (Kind::Ball, &[color]),
        Finish::Diffuse { color, lobe: Lobe::Cube } => (Kind::Cube, &[color]),
        Finish::Metal { color, fuzz } if fuzz.is(0.0) => (Kind::Mirror, &[color]),
        Finish::Metal { color, fuzz } => (Kind::FuzzyMetal, &[color, fuzz]),
        Finish::ScaledMetal { color, fuzz, scales } => (Kind::ScaledMetal, &[color, fuzz, scales]),
        Finish::Glass { color, ior, roughness } if roughness.is(0.0) => (Kind::SmoothGlass, &[color, ior]),
        Finish::Glass { color, ior, roughness } => (Kind::RoughGlass, &[color, ior, roughness]),
        Finish::Conductor { reflectance: Reflectance::Color(color), roughness } => {
            (Kind::Conductor, &[roughness, color])
        }
        Finish::Conductor { reflectance: Reflectance::Index { eta, k }, roughness } => {
            (Kind::ExactConductor, &[roughness, eta, k])
        }
        Finish::Principled(principled) => return (Kind::Principled, principled::inputs(principled)),
        Finish::Coated(coated) => return describe_coated(coated),
        Finish::ThinGlass { ior } => (Kind::ThinGlass, &[ior]),
        Finish::Translucent { reflectance, transmittance } => (Kind::Translucent, &[reflectance, transmittance]),
        Finish::Mix { amount, .. } => (Kind::Mix, &[amount]),
    };
    (kind, inputs.iter().copied().cloned().collect())
}

fn describe_coated(Coated { base, ior, roughness, thickness }: &Coated) -> (Kind, Vec<Input>) {
    let (kind, mut inputs) = match base.clone() {
        CoatedBase::Diffuse(color) => (Kind::CoatedDiffuse, vec![color]),
        CoatedBase::Conductor { reflectance, roughness } => {
            match describe(&Finish::Conductor { reflectance, roughness }) {
                (Kind::Conductor, inputs) => (Kind::CoatedConductor, inputs),
                (_, inputs) => (Kind::CoatedExactConductor, inputs),
            }
        }
    };
    inputs.resize(coated::BASE_INPUTS, 0.0.into());
    (kind, inputs.into_iter().chain([ior, roughness, thickness].map(Input::clone)).collect())
}
