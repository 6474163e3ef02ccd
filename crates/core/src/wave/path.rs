//! The state of a path between bounces.

use crate::interior::InteriorIds;
use crate::ray::Ray;
use crate::sampling::Sampler;
use crate::simd::*;

lanes! {
    /// A few bits about a path's earlier vertices.
    pub struct History<S> {
        bits: Uint<S>,
    }
}

impl<S: Simd> History<S> {
    /// A camera path has scattered again since its meeting point.
    pub const IS_PAST_MEETING: u32 = 1;
    /// The path has scattered by a lobe that is not specular.
    pub const HAS_SPREAD: u32 = 2;
    /// Above the flags lie the doublings, and above those a count.
    const FLAG_BITS: u32 = 2;
    const LOW_BITS: u32 = Self::FLAG_BITS + 2;

    /// For a new path whose sample has 2 to the power of `doublings` of them.
    #[inline(always)]
    pub fn new(doublings: Uint<S>) -> Self {
        Self { bits: doublings << Self::FLAG_BITS }
    }

    #[inline(always)]
    fn doublings(self) -> Uint<S> {
        (self.bits & ((1 << Self::LOW_BITS) - 1)) >> Self::FLAG_BITS
    }

    #[inline(always)]
    pub fn has(self, flag: u32) -> Mask<S> {
        has_bits(self.bits, flag)
    }

    #[inline(always)]
    pub fn set(&mut self, flag: u32, lanes: Mask<S>) {
        self.bits = lanes.select(self.bits | flag, self.bits);
    }

    /// Notes whether a shading normal reflects the path totally here. Returns how often in a row one has.
    #[inline(always)]
    pub fn count_total_reflections(&mut self, here: Mask<S>) -> Uint<S> {
        self.bits = here.select(self.bits + (1 << Self::LOW_BITS), self.bits & ((1 << Self::LOW_BITS) - 1));
        self.bits >> Self::LOW_BITS
    }
}

lanes! {
    /// A light path gathers no light and samples none, so it has [other uses](super::emit) for some of these.
    pub struct Path<S> {
        pub ray: Ray<S>,
        pub throughput: Color<S>,
        /// What the path has gathered so far. It goes to the path's sample when the path ends.
        pub radiance: Color<S>,
        /// The place of its sample's pixel in the tile.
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
        pub history: History<S>,
        /// For a camera path, see [`meeting`](super::meeting). A light path keeps the [odds](crate::sampling::CameraOdds) here.
        pub meeting: Float<S>,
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

    /// Whether it has met nothing but mirrors and smooth glass so far.
    #[inline(always)]
    pub fn is_sharp(&self) -> Mask<S> {
        !self.history.has(History::<S>::HAS_SPREAD)
    }

    /// The index of a camera path's sample.
    #[inline(always)]
    pub fn sample_index(&self) -> Uint<S> {
        self.sampler.index >> self.history.doublings()
    }

    /// One over the number of paths in its sample.
    #[inline(always)]
    pub fn weight_in_sample(&self) -> Float<S> {
        ((uint(self.depth.simd, 127) - self.history.doublings()) << 23).bitcast()
    }

    /// The throughput without the dimming on entering glass, which is undone on leaving it.
    #[inline(always)]
    pub fn tint(&self) -> Color<S> {
        self.throughput * self.eta.squared()
    }

    /// The largest channel of the [`tint`](Self::tint).
    #[inline(always)]
    pub fn brightness(&self) -> Float<S> {
        self.throughput.max_component() * self.eta.squared()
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
