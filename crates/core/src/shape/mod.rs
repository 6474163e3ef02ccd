//! The three primitives. Each file has the ray test, the surface at a hit, and sampling as a light.
//!
//! A ray test serves both one ray against many primitives and many rays against one.

pub mod quad;
pub mod sphere;
pub mod triangle;

use crate::simd::*;

/// A point on a primitive.
#[derive(Clone, Copy, Debug)]
pub struct ShapePoint<S: Simd> {
    pub position: Vec3<S>,
    /// On the front side.
    pub normal: Vec3<S>,
    /// A ray that starts this far off the surface cannot hit it again through rounding.
    pub clearance: Float<S>,
}

impl<S: Simd> ShapePoint<S> {
    #[inline(always)]
    pub fn select(mask: Mask<S>, yes: Self, no: Self) -> Self {
        Self {
            position: Vec3::select(mask, yes.position, no.position),
            normal: Vec3::select(mask, yes.normal, no.normal),
            clearance: mask.select(yes.clearance, no.clearance),
        }
    }
}

/// Texture coordinates at a point, and the derivatives of the point by them.
#[derive(Clone, Copy, Debug)]
pub struct UvFrame<S: Simd> {
    pub u: Float<S>,
    pub v: Float<S>,
    pub dpdu: Vec3<S>,
    pub dpdv: Vec3<S>,
}

impl<S: Simd> UvFrame<S> {
    #[inline(always)]
    pub fn select(mask: Mask<S>, yes: Self, no: Self) -> Self {
        Self {
            u: mask.select(yes.u, no.u),
            v: mask.select(yes.v, no.v),
            dpdu: Vec3::select(mask, yes.dpdu, no.dpdu),
            dpdv: Vec3::select(mask, yes.dpdv, no.dpdv),
        }
    }
}

/// A direction towards a primitive that was sampled as a light.
#[derive(Clone, Copy, Debug)]
pub struct ShapeSample<S: Simd> {
    pub wi: Vec3<S>,
    pub distance: Float<S>,
    /// How far a shadow ray may go without meeting the primitive itself.
    pub t_max: Float<S>,
    /// By solid angle; 0 where there is no sample.
    pub pdf: Float<S>,
    pub front_face: Mask<S>,
}

impl<S: Simd> ShapeSample<S> {
    #[inline(always)]
    pub fn select(mask: Mask<S>, yes: Self, no: Self) -> Self {
        Self {
            wi: Vec3::select(mask, yes.wi, no.wi),
            distance: mask.select(yes.distance, no.distance),
            t_max: mask.select(yes.t_max, no.t_max),
            pdf: mask.select(yes.pdf, no.pdf),
            front_face: (mask & yes.front_face) | (!mask & no.front_face),
        }
    }

    /// A sample from `from` along `offset`, which ends on a plane. `extent` is as for [`plane_clearance`].
    #[inline(always)]
    fn at_plane(
        from: Vec3<S>,
        offset: Vec3<S>,
        normal: Vec3<S>,
        extent: Vec3<S>,
        area: Float<S>,
        position_error: Float<S>,
    ) -> Self {
        let distance = offset.length();
        let wi = offset / distance;
        let cos = wi.dot(normal);
        let clearance = plane_clearance(from + offset, normal, extent + offset.abs()) + position_error;
        let t_max = distance - 2.0 * clearance / cos.abs();
        let pdf = solid_angle_pdf(distance, cos, area).only(t_max.simd_gt(0.0));
        Self { wi, distance, t_max, pdf, front_face: cos.simd_lt(0.0) }
    }
}

/// The pdf by solid angle of a point that is uniform over `area`.
#[inline(always)]
fn solid_angle_pdf<S: Simd>(distance: Float<S>, cos: Float<S>, area: Float<S>) -> Float<S> {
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
