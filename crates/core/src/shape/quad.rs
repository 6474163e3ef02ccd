//! Parallelograms. Each is larger than given by its own rounding errors, so that no ray slips between two.

use std::f32::consts::TAU;

use bytemuck::{Pod, Zeroable};
use glam::DVec3;

use super::{ShapePoint, ShapeSample, UvFrame, plane_clearance, solid_angle_pdf};
use crate::aabb::Aabb;
use crate::ray::Ray;
use crate::sampling::warp;
use crate::simd::math::{atan2, sin_cos_turns};
use crate::simd::*;

/// How many of a row's numbers the ray test reads.
pub const TESTED: usize = column_of!(QuadRow.skew);

/// A rectangle that fills less solid angle than this is sampled by area, which is as good there, and cheaper.
const LEAST_SOLID_ANGLE: f32 = 0.25;

/// How a quad is stored. The ray test reads all but the last two numbers.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
pub struct QuadRow {
    pub center: [f32; 3],
    pub normal: [f32; 3],
    /// Unit vectors in the plane, each at right angles to the other edge, and the half-widths along them.
    across_u: [f32; 3],
    across_v: [f32; 3],
    half_u: f32,
    half_v: f32,
    /// 1 over the sine of the angle between the edges. It is negative if the quad is mirrored.
    skew: f32,
    /// How far inside its edges a point must be to be clear of a neighbour.
    inset: f32,
}

impl QuadRow {
    /// The front faces along `u` × `v`, or against it if `mirrored`. A quad without area has no row.
    pub fn new(corner: DVec3, u: DVec3, v: DVec3, mirrored: bool) -> Option<Self> {
        let normal = u.cross(v).try_normalize()?;
        let center = corner + (u + v) / 2.0;
        let across = [v.cross(normal).normalize(), normal.cross(u).normalize()];
        let size = 2.0 * center.abs() + 3.0 * (u.abs() + v.abs());
        let margins = across.map(|axis| f64::from(ROUNDING) * axis.abs().dot(size));
        let halves = [u.dot(across[0]) / 2.0, v.dot(across[1]) / 2.0];
        let inset = (4.0 * margins[0].max(margins[1])).min(halves[0].min(halves[1]) / 64.0);
        let skew = u.length() * v.length() / u.cross(v).length();
        let is_rectangle = u.normalize().dot(v.normalize()).abs() < 1e-7;
        let skew = if is_rectangle { 1.0 } else { (skew as f32).max(1.0 + f32::EPSILON) };
        Some(Self {
            center: center.as_vec3().into(),
            normal: (if mirrored { -normal } else { normal }).as_vec3().into(),
            across_u: across[0].as_vec3().into(),
            across_v: across[1].as_vec3().into(),
            half_u: (halves[0] + margins[0]) as f32,
            half_v: (halves[1] + margins[1]) as f32,
            skew: if mirrored { -skew } else { skew },
            inset: inset as f32,
        })
    }

    /// Half of each edge.
    pub fn half_edges(&self) -> [glam::Vec3; 2] {
        let [normal, across_u, across_v] = [self.normal, self.across_u, self.across_v].map(glam::Vec3::from);
        [across_v.cross(normal) * (self.half_u * self.skew), normal.cross(across_u) * (self.half_v * self.skew)]
    }

    pub fn area(&self) -> f64 {
        4.0 * f64::from(self.half_u) * f64::from(self.half_v) * f64::from(self.skew.abs())
    }

    pub fn bounds(&self) -> Aabb {
        let center = glam::Vec3::from(self.center);
        let [half_u, half_v] = self.half_edges();
        let half_size = half_u.abs() + half_v.abs();
        Aabb::new((center - half_size).into(), (center + half_size).into())
    }
}

/// What the ray test needs.
#[derive(Clone, Copy)]
pub struct Slabs<S: Simd> {
    center: Vec3<S>,
    normal: Vec3<S>,
    across_u: Vec3<S>,
    across_v: Vec3<S>,
    half_u: Float<S>,
    half_v: Float<S>,
}

impl<S: Simd> Slabs<S> {
    #[inline(always)]
    pub fn from_columns(row: &[Float<S>]) -> Self {
        Self {
            center: Vec3::from_columns(row, column_of!(QuadRow.center)),
            normal: Vec3::from_columns(row, column_of!(QuadRow.normal)),
            across_u: Vec3::from_columns(row, column_of!(QuadRow.across_u)),
            across_v: Vec3::from_columns(row, column_of!(QuadRow.across_v)),
            half_u: row[column_of!(QuadRow.half_u)],
            half_v: row[column_of!(QuadRow.half_v)],
        }
    }

    /// Whether the ray is within the edges at the plane, and the distance to that.
    #[inline(always)]
    pub fn intersect(self, ray: Ray<S>) -> (Mask<S>, Float<S>) {
        let to_center = self.center - ray.origin;
        let distance = to_center.dot(self.normal) / ray.direction.dot(self.normal);
        let offset = ray.direction.fma(distance, -to_center);
        let within_u = offset.dot(self.across_u).abs().simd_le(distance.fma(8.0 * ROUNDING, self.half_u));
        let within_v = offset.dot(self.across_v).abs().simd_le(distance.fma(8.0 * ROUNDING, self.half_v));
        (within_u & within_v, distance)
    }
}

#[derive(Clone, Copy)]
pub struct Quad<S: Simd> {
    slabs: Slabs<S>,
    skew: Float<S>,
    inset: Float<S>,
}

impl<S: Simd> Quad<S> {
    #[inline(always)]
    pub fn from_columns(row: &[Float<S>; 16]) -> Self {
        Self {
            slabs: Slabs::from_columns(row),
            skew: row[column_of!(QuadRow.skew)],
            inset: row[column_of!(QuadRow.inset)],
        }
    }

    #[inline(always)]
    fn edges(self) -> (Vec3<S>, Vec3<S>) {
        let Slabs { normal, across_u, across_v, half_u, half_v, .. } = self.slabs;
        (across_v.cross(normal) * (2.0 * half_u * self.skew), normal.cross(across_u) * (2.0 * half_v * self.skew))
    }

    #[inline(always)]
    pub fn area(self) -> Float<S> {
        4.0 * self.slabs.half_u * self.slabs.half_v * self.skew.abs()
    }

    /// Moves a point that is about on the quad onto it, and up to `max_shift` inside its edges, so that it is not behind
    /// a neighbour.
    #[inline(always)]
    pub fn snap(self, point: Vec3<S>, max_shift: Float<S>) -> ShapePoint<S> {
        let Slabs { center, normal, across_u, across_v, half_u, half_v } = self.slabs;
        let offset = point - center;
        let mut position = normal.fma(-offset.dot(normal), point);
        for (axis, half) in [(across_u, half_u), (across_v, half_v)] {
            let place = offset.dot(axis);
            position = axis
                .fma((place.abs() - (half - self.inset)).at_least(0.0).at_most(max_shift).copysign(-place), position);
        }
        let extent = (position - center).abs() + (position - point).abs();
        ShapePoint { position, normal, clearance: plane_clearance(position, normal, extent) }
    }

    /// (0, 0) at the corner and (1, 1) opposite it.
    #[inline(always)]
    pub fn uv_frame(self, position: Vec3<S>) -> UvFrame<S> {
        let Slabs { center, across_u, across_v, half_u, half_v, .. } = self.slabs;
        let (dpdu, dpdv) = self.edges();
        let u = ((position - center).dot(across_u) / half_u).fma(0.5, 0.5);
        let v = ((position - center).dot(across_v) / half_v).fma(0.5, 0.5);
        UvFrame { u, v, dpdu, dpdv }
    }

    /// A point that is uniform by area, and its normal.
    #[inline(always)]
    pub fn sample_area(self, u: Float<S>, v: Float<S>) -> (Vec3<S>, Vec3<S>) {
        let (dpdu, dpdv) = self.edges();
        (dpdu.fma(u - 0.5, dpdv.fma(v - 0.5, self.slabs.center)), self.slabs.normal)
    }

    /// A direction to a point that is uniform by solid angle if the quad is a large rectangle, and otherwise by area.
    #[inline(always)]
    pub fn sample_direction(self, from: Vec3<S>, u: Float<S>, v: Float<S>, position_error: Float<S>) -> ShapeSample<S> {
        let Slabs { center, normal, .. } = self.slabs;
        let seen = SphericalRectangle::new(self, from);
        let (mut u, mut v) = (u, v);
        if seen.large.any_true() {
            let (near_u, near_v) = seen.sample(u, v);
            (u, v) = (seen.large.select(near_u, u), seen.large.select(near_v, v));
        }
        let (dpdu, dpdv) = self.edges();
        let offset = dpdu.fma(u - 0.5, dpdv.fma(v - 0.5, center - from));
        let sample = ShapeSample::at_plane(from, offset, normal, dpdu.abs() + dpdv.abs(), self.area(), position_error);
        let by_angle = seen.large & sample.pdf.simd_gt(0.0);
        ShapeSample { pdf: by_angle.select(1.0 / seen.solid_angle, sample.pdf), ..sample }
    }

    /// The pdf of [`sample_direction`](Self::sample_direction) along a ray that meets the quad at `distance`.
    #[inline(always)]
    pub fn direction_pdf(self, ray: Ray<S>, distance: Float<S>) -> Float<S> {
        let seen = SphericalRectangle::new(self, ray.origin);
        seen.large.select(
            1.0 / seen.solid_angle,
            solid_angle_pdf(distance, ray.direction.dot(self.slabs.normal), self.area()),
        )
    }
}

/// A rectangle as seen from a point: it spans x0..x1 and y0..y1 at a height of 1.
/// Ureña, Fajardo and King 2013, "An Area-Preserving Parametrization for Spherical Rectangles".
#[derive(Clone, Copy)]
struct SphericalRectangle<S: Simd> {
    x: [Float<S>; 2],
    y: [Float<S>; 2],
    solid_angle: Float<S>,
    large: Mask<S>,
}

impl<S: Simd> SphericalRectangle<S> {
    #[inline(always)]
    fn new(quad: Quad<S>, from: Vec3<S>) -> Self {
        let Slabs { center, normal, across_u, across_v, half_u, half_v } = quad.slabs;
        let to_center = center - from;
        let height = to_center.dot(normal).abs();
        let middle_x = to_center.dot(across_u);
        let middle_y = to_center.dot(across_v);
        let scale = 1.0 / height;
        let x = [(middle_x - half_u) * scale, (middle_x + half_u) * scale];
        let y = [(middle_y - half_v) * scale, (middle_y + half_v) * scale];
        // Area · cos / distance² is largest at the nearest point. The second test keeps fourth powers in range.
        let gap = Vec3::new((middle_x.abs() - half_u).at_least(0.0), (middle_y.abs() - half_v).at_least(0.0), height);
        let may_be_large = (quad.area() * height).simd_gt(LEAST_SOLID_ANGLE * gap.length_squared() * gap.length())
            & (half_u + half_v).simd_lt(height * 1e4)
            & quad.skew.abs().simd_eq(1.0);
        let mut seen = Self { x, y, solid_angle: float(from.simd, 0.0), large: may_be_large };
        if may_be_large.any_true() {
            let (right, left) = (seen.strip(x[1]), seen.strip(x[0]));
            seen.solid_angle = right - left;
            seen.large &= seen.solid_angle.simd_gt(LEAST_SOLID_ANGLE);
        }
        seen
    }

    /// The solid angle of the part from 0 to `x`: a difference of two corners' atan(x y / √(1 + x² + y²)).
    #[inline(always)]
    fn strip(self, x: Float<S>) -> Float<S> {
        let [y0, y1] = self.y;
        let base = x.fma(x, 1.0);
        let (r0, r1) = (y0.fma(y0, base).sqrt(), y1.fma(y1, base).sqrt());
        atan2(x * (y1 * r0 - y0 * r1), (x * x).fma(y0 * y1, r0 * r1))
    }

    /// A place on the rectangle, from 0 to 1 along each edge.
    #[inline(always)]
    fn sample(self, u: Float<S>, v: Float<S>) -> (Float<S>, Float<S>) {
        let [x0, x1] = self.x;
        let [y0, y1] = self.y;
        // With s = sin atan x, a corner's solid angle is asin(s b), and their difference can be solved for s.
        let (b0, b1) = (y0 / y0.fma(y0, 1.0).sqrt(), y1 / y1.fma(y1, 1.0).sqrt());
        let (sin, cos) = sin_cos_turns(u.fma(self.solid_angle, self.strip(x0)) * (1.0 / TAU));
        let lean = (-b0).fma(cos, b1);
        let x = sin / (-sin * sin).fma(b0.one_minus_squared(), lean * lean).at_least(TINY).sqrt();
        let x = x.at_least(x0).at_most(x1);
        let base = x.fma(x, 1.0);
        let rise = (y0 / y0.fma(y0, base).sqrt()).lerp(y1 / y1.fma(y1, base).sqrt(), v);
        let y = rise * (base / rise.one_minus_squared().at_least(TINY)).sqrt();
        (warp::rescale(x, x0, x1 - x0), warp::rescale(y, y0, y1 - y0))
    }
}
