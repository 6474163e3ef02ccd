//! Lights. Each kind can be sampled from a point (`sample_li`) and can emit a ray (`sample_le`), and gives the pdf of both.
//!
//! Local lights and distant ones are sampled apart. Whether a room is open to the sky cannot be told cheaply, so one
//! sample shared between them would often go to the wrong kind.

mod cluster;
mod distant;
mod distribution;
mod emitters;
mod environment_map;
mod hierarchy;
mod local;
#[cfg(test)]
mod tests;
mod tree;

pub use distant::DistantLights;
pub use hierarchy::LightHierarchy;
pub use local::LocalLights;
pub use tree::Receivers;

use crate::ray::Ray;
use crate::simd::*;

/// Light that arrives at a point, unless something is in its way.
#[derive(Clone, Copy, Debug)]
pub struct LightSample<S: Simd> {
    pub wi: Vec3<S>,
    /// The length of the shadow ray.
    pub t_max: Float<S>,
    /// The radiance over the pdf. It is zero where there is no sample.
    pub weight: Color<S>,
    /// By solid angle, times the probability of the light. It is infinite for a light that scattered rays cannot find.
    pub pdf: Float<S>,
}

/// Light that leaves a source.
#[cfg_attr(not(test), allow(dead_code))]
pub struct EmissionSample<S: Simd> {
    pub ray: Ray<S>,
    /// The mean of this over all samples is the lights' power, in render space. It is zero where there is no sample.
    pub weight: Color<S>,
    pub pdf: EmissionPdf<S>,
}

/// The probability of the light is a factor of `position` for a local light, and of `direction` for a distant one.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(not(test), allow(dead_code))]
pub struct EmissionPdf<S: Simd> {
    /// By area. For a point light, it is just the probability of the light.
    pub position: Float<S>,
    /// By solid angle. It is infinite for a sun without size.
    pub direction: Float<S>,
}
