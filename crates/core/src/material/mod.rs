//! Materials: a table of their parameters, and a kernel for each kind.
//!
//! A new material is a module like `translucent`, with a [`Bsdf`] and a model, and a line in `kinds`.

mod albedo;
mod coated;
mod conductor;
mod diffuse;
mod fresnel;
mod ggx;
mod glass;
mod iridescence;
mod kinds;
mod medium;
mod metal;
mod pane;
mod principled;
mod sheen;
mod site;
mod specular;
mod table;
#[cfg(test)]
mod tests;
mod translucent;

pub use kinds::{Kind, MODELS, describe};
pub use medium::Volume;
pub use site::{Site, unmixed};
pub use table::*;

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

    /// About the share of light that it scatters, without noise.
    fn albedo(&self) -> Vec3<S>;

    /// Leaves out the sharp lobes.
    fn evaluate(&self, direction: Vec3<S>) -> Response<S>;

    fn sample(&self, point: [Float<S>; 3]) -> Scatter<S>;
}

/// Work on a [`Bsdf`] whose type is chosen at run time.
pub trait WithBsdf<S: Simd> {
    fn with<B: Bsdf<S>>(self, bsdf: B);
}
