//! Lights. Each kind can be sampled from a point (`sample_li`) and can emit a ray (`sample_le`), and gives the pdf of both.
//!
//! Local lights and distant ones are sampled apart. Whether a room is open to the sky cannot be told cheaply, so one
//! sample shared between them would often go to the wrong kind.

mod aim;
mod cluster;
mod distant;
mod distribution;
mod emission;
mod emitters;
mod environment_map;
mod hierarchy;
mod local;
#[cfg(test)]
mod tests;
mod tree;

pub use aim::{Aim, DISTANT_GROUP, GROUPS, TARGETS, Target};
pub use distant::{DistantLights, distant_odds};
pub use emission::{EmissionSample, Emitter};
pub use hierarchy::LightHierarchy;
pub use local::LocalLights;
pub use tree::Receivers;

use crate::ray::Hit;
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
    /// The point on a local light.
    pub source: Hit<S>,
}
