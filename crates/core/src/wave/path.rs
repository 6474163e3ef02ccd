//! The state of a path between bounces.

use crate::interior::InteriorIds;
use crate::ray::Ray;
use crate::sampling::Sampler;
use crate::simd::*;

lanes! {
    pub struct Path<S> {
        pub ray: Ray<S>,
        pub throughput: Color<S>,
        /// What the path has gathered so far. It goes to the path's sample when the path ends.
        pub radiance: Color<S>,
        /// The place of its sample's pixel in the tile, unless that sample has [split](super::split_samples).
        pub owner: Uint<S>,
        pub sampler: Sampler<S>,
        /// How often it has scattered.
        pub depth: Uint<S>,
        /// The pdf of the ray's direction, or 0 if light sampling could not have chosen it.
        pub pdf: Float<S>,
        /// The normal with which lights were sampled at the ray's origin.
        pub receiver_normal: Vec3<S>,
        /// The index of refraction here, over that at the camera.
        pub eta: Float<S>,
        /// How often in a row a shading normal has reflected it totally.
        pub total_reflections: Uint<S>,
        /// What the ray starts in.
        pub interior: InteriorIds<S>,
    }
}

lanes! {
    /// What a ray needs to pass clear surfaces and media.
    pub struct RayPayload<S> {
        /// A path's throughput, or what a shadow ray would add.
        pub light: Color<S>,
        pub sampler: Sampler<S>,
        pub depth: Uint<S>,
        pub interior: InteriorIds<S>,
    }
}

impl<S: Simd> Path<S> {
    #[inline(always)]
    pub fn is_from_camera(&self) -> Mask<S> {
        self.depth.simd_eq(0)
    }

    /// All light reaches a sample through this. `light` has the throughput and the MIS weight in it.
    #[inline(always)]
    pub fn add_light(&mut self, light: Color<S>, lanes: Mask<S>) {
        self.radiance += light.only(lanes);
    }

    #[inline(always)]
    pub fn payload(&self, light: Color<S>) -> RayPayload<S> {
        RayPayload { light, sampler: self.sampler, depth: self.depth, interior: self.interior }
    }
}
