//! The three primitives. Each file has the ray test, the surface at a hit, and sampling as a light.
//!
//! A ray test serves both one ray against many primitives and many rays against one.

pub mod quad;
pub mod sphere;
pub mod triangle;

use crate::simd::*;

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

/// A point on a primitive.
#[derive(Clone, Copy, Debug)]
pub struct Contact<S: Simd> {
    pub position: Vec3<S>,
    /// On the front side.
    pub normal: Vec3<S>,
    /// A ray that starts this far off the surface cannot hit it again through rounding.
    pub clearance: Float<S>,
}

impl<S: Simd> Contact<S> {
    #[inline(always)]
    pub fn select(mask: Mask<S>, yes: Self, no: Self) -> Self {
        Self {
            position: Vec3::select(mask, yes.position, no.position),
            normal: Vec3::select(mask, yes.normal, no.normal),
            clearance: mask.select(yes.clearance, no.clearance),
        }
    }
}

/// Texture coordinates at a point, and how the point moves with them.
#[derive(Clone, Copy, Debug)]
pub struct Chart<S: Simd> {
    pub u: Float<S>,
    pub v: Float<S>,
    pub along_u: Vec3<S>,
    pub along_v: Vec3<S>,
}

impl<S: Simd> Chart<S> {
    #[inline(always)]
    pub fn select(mask: Mask<S>, yes: Self, no: Self) -> Self {
        Self {
            u: mask.select(yes.u, no.u),
            v: mask.select(yes.v, no.v),
            along_u: Vec3::select(mask, yes.along_u, no.along_u),
            along_v: Vec3::select(mask, yes.along_v, no.along_v),
        }
    }
}

/// A direction towards a primitive that was sampled as a light.
#[derive(Clone, Copy, Debug)]
pub struct Aim<S: Simd> {
    pub direction: Vec3<S>,
    pub distance: Float<S>,
    /// How far a shadow ray may go without meeting the primitive itself.
    pub reach: Float<S>,
    /// By solid angle; 0 where there is no sample.
    pub density: Float<S>,
    pub front: Mask<S>,
}

impl<S: Simd> Aim<S> {
    #[inline(always)]
    pub fn select(mask: Mask<S>, yes: Self, no: Self) -> Self {
        Self {
            direction: Vec3::select(mask, yes.direction, no.direction),
            distance: mask.select(yes.distance, no.distance),
            reach: mask.select(yes.reach, no.reach),
            density: mask.select(yes.density, no.density),
            front: (mask & yes.front) | (!mask & no.front),
        }
    }

    /// Aims from `from` along `offset`, which ends on a plane. `extent` is as for [`plane_clearance`].
    #[inline(always)]
    fn at_plane(
        from: Vec3<S>,
        offset: Vec3<S>,
        normal: Vec3<S>,
        extent: Vec3<S>,
        area: Float<S>,
        slack: Float<S>,
    ) -> Self {
        let distance = offset.length();
        let direction = offset / distance;
        let cos = direction.dot(normal);
        let clearance = plane_clearance(from + offset, normal, extent + offset.abs()) + slack;
        let reach = distance - 2.0 * clearance / cos.abs();
        let density = area_density(distance, cos, area).only(reach.simd_gt(0.0));
        Self { direction, distance, reach, density, front: cos.simd_lt(0.0) }
    }
}

/// The density by solid angle of a point that is uniform over `area`.
#[inline(always)]
fn area_density<S: Simd>(distance: Float<S>, cos: Float<S>, area: Float<S>) -> Float<S> {
    distance * distance / (cos.abs() * area).at_least(TINY)
}

/// Bounds the error across a plane from rounding `position`, and from a ray test whose terms are as large as
/// `extent`. Only components along the normal count, so a level floor of any size needs almost none.
#[inline(always)]
fn plane_clearance<S: Simd>(position: Vec3<S>, normal: Vec3<S>, extent: Vec3<S>) -> Float<S> {
    let size = extent.fma(float(extent.simd, 2.5), position.abs());
    normal.abs().dot(size).fma(3.0 * ROUNDING, LEAST_CLEARANCE)
}

/// Even a surface that rounds exactly has two sides. Render space makes a typical object about 1 across.
const LEAST_CLEARANCE: f32 = 1e-15;
