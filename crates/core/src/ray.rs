//! Rays, and what they hit.

use crate::simd::*;

/// The `t_max` of a ray that nothing limits.
pub const UNLIMITED: f32 = 1e30;

/// In place of a primitive, where a ray has hit nothing.
pub const NO_PRIMITIVE: u32 = u32::MAX;

lanes! {
    /// The direction has unit length, except inside an instance.
    pub struct Ray<S> {
        pub origin: Vec3<S>,
        pub direction: Vec3<S>,
    }
}

impl<S: Simd> Ray<S> {
    #[inline(always)]
    pub fn at(self, distance: Float<S>) -> Vec3<S> {
        self.direction.fma(distance, self.origin)
    }
}

lanes! {
    pub struct Hit<S> {
        /// The ray's `t_max`, if it hit nothing.
        pub distance: Float<S>,
        pub primitive: Uint<S>,
        /// 0 is the world itself.
        pub instance: Uint<S>,
    }
}

impl<S: Simd> Hit<S> {
    /// In place of a primitive, where a medium has scattered a ray.
    const IN_MEDIUM: u32 = NO_PRIMITIVE - 1;

    #[inline(always)]
    pub fn in_medium(distance: Float<S>) -> Self {
        Self { distance, primitive: uint(distance.simd, Self::IN_MEDIUM), instance: uint(distance.simd, 0) }
    }

    #[inline(always)]
    pub fn select(mask: Mask<S>, yes: Self, no: Self) -> Self {
        Self {
            distance: mask.select(yes.distance, no.distance),
            primitive: mask.select(yes.primitive, no.primitive),
            instance: mask.select(yes.instance, no.instance),
        }
    }

    /// The lanes whose ray has ended on a surface or in a medium.
    #[inline(always)]
    pub fn found(self) -> Mask<S> {
        self.primitive.simd_ne(NO_PRIMITIVE)
    }

    #[inline(always)]
    pub fn is_on_surface(self) -> Mask<S> {
        self.primitive.simd_lt(Self::IN_MEDIUM)
    }

    #[inline(always)]
    pub fn is_in_medium(self) -> Mask<S> {
        self.primitive.simd_eq(Self::IN_MEDIUM)
    }
}
