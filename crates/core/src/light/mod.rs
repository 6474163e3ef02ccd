//! Chooses lights and points on them, for next-event estimation.
//!
//! Near lights and distant ones are sampled apart. Whether a room is open to the sky cannot be told cheaply, so one
//! sample shared between them would often go to the wrong kind.

mod cluster;
mod distant;
mod distribution;
mod emitters;
mod local;
mod map;
#[cfg(test)]
mod tests;
mod tree;

pub use distant::Distant;
pub use local::Local;

use crate::simd::*;

/// The reach of a ray that nothing limits.
pub const FAR: f32 = 1e30;

#[derive(Clone, Copy, Debug)]
pub struct LightSample<S: Simd> {
    pub direction: Vec3<S>,
    /// The length of the shadow ray.
    pub reach: Float<S>,
    /// The radiance over the density; zero where there is no sample.
    pub weight: Vec3<S>,
    /// By solid angle, the choice of the light included; infinite for a light that scattering cannot find.
    pub density: Float<S>,
}

/// The share of one of two ways to sample a direction, by the power heuristic (Veach and Guibas 1995). A density of
/// 0 for the way that was taken stands for a sharp lobe, which keeps everything.
#[inline(always)]
pub fn share<S: Simd>(taken: Float<S>, other: Float<S>) -> Float<S> {
    let ratio = (other / taken).only(taken.simd_gt(0.0)).at_most(1e15);
    1.0 / ratio.fma(ratio, 1.0)
}
