//! Triangles.

use bytemuck::{Pod, Zeroable};

use super::{ShapePoint, ShapeSample, UvFrame, plane_clearance, solid_angle_pdf};
use crate::ray::Ray;
use crate::sampling::warp;
use crate::simd::*;

/// How a corner of triangles is stored.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Vertex {
    pub position: [f32; 3],
    /// A unit vector, or zero.
    pub normal: [f32; 3],
    pub u: f32,
    pub v: f32,
}

const POSITION: usize = column_of!(Vertex.position);
const NORMAL: usize = column_of!(Vertex.normal);
const U: usize = column_of!(Vertex.u);
const V: usize = column_of!(Vertex.v);

/// The unit normal, or `None` for a triangle without area. It starts from the rounded edges, as [`Triangle`] does.
pub fn normal([a, b, c]: [glam::Vec3; 3]) -> Option<glam::Vec3> {
    let cross = (b - a).as_dvec3().cross((c - a).as_dvec3());
    (cross.abs().max_element() > f64::from(TINY)).then(|| cross.normalize().as_vec3())
}

/// Whether a line passes through the triangle, whose corners are given from the line's origin.
///
/// The axes must be turned so that z is the direction's largest, and `shear` is the direction over its z. Two
/// triangles then get the very same numbers for an edge that they share, so no ray slips between them (Woop, Benthin
/// and Wald 2013, "Watertight Ray/Triangle Intersection").
#[inline(always)]
pub fn is_crossed<S: Simd>([a, b, c]: [Vec3<S>; 3], [shear_x, shear_y]: [Float<S>; 2]) -> Mask<S> {
    let (ax, ay) = ((-a.z).fma(shear_x, a.x), (-a.z).fma(shear_y, a.y));
    let (bx, by) = ((-b.z).fma(shear_x, b.x), (-b.z).fma(shear_y, b.y));
    let (cx, cy) = ((-c.z).fma(shear_x, c.x), (-c.z).fma(shear_y, c.y));
    // Not fused: rounding both products keeps the sign of their difference, or makes it zero.
    let (u, v, w) = (bx * cy - by * cx, cx * ay - cy * ax, ax * by - ay * bx);
    let (least, most) = (u.at_most(v).at_most(w), u.at_least(v).at_least(w));
    // No two have opposite signs, and not all are zero.
    (least.at_least(-most)).simd_ge(0.0) & least.abs().at_least(most.abs()).simd_gt(0.0)
}

/// The distance to the triangle's plane. Unlike a blend of the corners' depths, it is exact for a level floor of any size.
#[inline(always)]
pub fn distance<S: Simd>(ray: Ray<S>, corner: Vec3<S>, normal: Vec3<S>) -> Float<S> {
    (corner - ray.origin).dot(normal) / ray.direction.dot(normal)
}

/// How far below zero a barycentric coordinate may be.
const OVERHANG: f32 = 1.0 / 16.0;

/// The weight of each corner in a point.
pub type Barycentrics<S> = [Float<S>; 3];

#[inline(always)]
fn blend<S: Simd>(values: [Vec3<S>; 3], barycentrics: Barycentrics<S>) -> Vec3<S> {
    values[0].fma(barycentrics[0], values[1].fma(barycentrics[1], values[2] * barycentrics[2]))
}

#[derive(Clone, Copy)]
pub struct Triangle<S: Simd> {
    vertices: [[Float<S>; 8]; 3],
    corner: Vec3<S>,
    to_second: Vec3<S>,
    to_third: Vec3<S>,
    normal: Vec3<S>,
    double_area: Float<S>,
}

impl<S: Simd> Triangle<S> {
    #[inline(always)]
    pub fn from_columns(vertices: [[Float<S>; 8]; 3]) -> Self {
        let corner = Vec3::from_columns(&vertices[0], POSITION);
        let to_second = Vec3::from_columns(&vertices[1], POSITION) - corner;
        let to_third = Vec3::from_columns(&vertices[2], POSITION) - corner;
        let cross = to_second.precise_cross(to_third);
        let normal = cross.normalize_any();
        Self { vertices, corner, to_second, to_third, normal, double_area: cross.dot(normal) }
    }

    #[inline(always)]
    fn extent(&self) -> Vec3<S> {
        self.to_second.abs() + self.to_third.abs()
    }

    /// Moves a point that is about on the triangle onto it, and up to `max_shift` inside its edges, so that it is not
    /// behind a neighbour.
    #[inline(always)]
    pub fn snap(&self, point: Vec3<S>, max_shift: Float<S>) -> (ShapePoint<S>, Barycentrics<S>) {
        let Self { corner, to_second, to_third, normal, double_area, .. } = *self;
        let offset = point - corner;
        let turned = normal.cross(offset);
        let scale = 1.0 / double_area;
        let (second, third) = (turned.dot(to_third) * scale, -turned.dot(to_second) * scale);
        let barycentrics = [1.0 - second - third, second, third];
        let extent = self.extent();
        let mut position = normal.fma(-offset.dot(normal), point);
        let near_edge = (barycentrics[0].at_most(second).at_most(third) * double_area)
            .simd_lt(2.0 * max_shift * extent.max_component());
        if near_edge.any_true() {
            let mut inner = position;
            for (weight, edge) in [(barycentrics[0], to_third - to_second), (second, -to_third), (third, to_second)] {
                let along = edge.normalize_any();
                let height = double_area / edge.dot(along);
                let lack = (-weight).fma(height, (max_shift * 0.5).at_most(height * 0.25));
                inner = normal.cross(along).fma(lack.at_least(0.0).at_most(max_shift), inner);
            }
            position = Vec3::select(near_edge, inner, position);
        }
        let clearance = plane_clearance(position, normal, extent + (position - point).abs());
        // Rounding may leave the point many widths beside a sliver, and what is blended must stay in bounds.
        let bounded = [barycentrics[0].at_least(-OVERHANG), second.at_least(-OVERHANG), third.at_least(-OVERHANG)];
        let scale = 1.0 / (bounded[0] + bounded[1] + bounded[2]);
        (ShapePoint { position, normal, clearance }, [bounded[0] * scale, bounded[1] * scale, bounded[2] * scale])
    }

    /// The interpolated normal on the side of `geometric_normal`, and the offset from `position` to the curved surface that
    /// the normals describe, where that bulges (Hanika 2021, "Hacking the Shadow Terminator").
    #[inline(always)]
    pub fn smooth_normal(
        &self,
        position: Vec3<S>,
        geometric_normal: Vec3<S>,
        barycentrics: Barycentrics<S>,
    ) -> (Vec3<S>, Vec3<S>) {
        let [a, b, c] = &self.vertices;
        let normals = [Vec3::from_columns(a, NORMAL), Vec3::from_columns(b, NORMAL), Vec3::from_columns(c, NORMAL)];
        let blended = blend(normals, barycentrics);
        let agrees = blended.dot(geometric_normal).simd_ge(0.0);
        let mut offset = Vec3::zero(position.simd);
        for corner in 0..3 {
            let normal = normals[corner].flip_unless(agrees);
            let depth = (Vec3::from_columns(&self.vertices[corner], POSITION) - position).dot(normal).at_least(0.0);
            offset = normal.fma(depth * barycentrics[corner], offset);
        }
        let usable = blended.dot(geometric_normal).abs().simd_gt(1e-4);
        (Vec3::select(usable, blended.flip_unless(agrees).normalize(), geometric_normal), offset.only(usable))
    }

    #[inline(always)]
    pub fn uv_frame(&self, barycentrics: Barycentrics<S>) -> UvFrame<S> {
        let [a, b, c] = &self.vertices;
        let (u1, v1) = (b[U] - a[U], b[V] - a[V]);
        let (u2, v2) = (c[U] - a[U], c[V] - a[V]);
        let determinant = u1 * v2 - u2 * v1;
        let scale = (1.0 / determinant).only(determinant.abs().simd_gt(1e-20));
        UvFrame {
            u: u1.fma(barycentrics[1], u2.fma(barycentrics[2], a[U])),
            v: v1.fma(barycentrics[1], v2.fma(barycentrics[2], a[V])),
            dpdu: (self.to_second * v2 - self.to_third * v1) * scale,
            dpdv: (self.to_third * u1 - self.to_second * u2) * scale,
        }
    }

    #[inline(always)]
    pub fn area(&self) -> Float<S> {
        self.double_area * 0.5
    }

    /// A point that is uniform by area, and its normal.
    #[inline(always)]
    pub fn sample_area(&self, u: Float<S>, v: Float<S>) -> (Vec3<S>, Vec3<S>) {
        let (second, third) = warp::triangle(u, v);
        (self.to_second.fma(second, self.to_third.fma(third, self.corner)), self.normal)
    }

    /// A direction to a point that is uniform by area.
    #[inline(always)]
    pub fn sample_direction(
        &self,
        from: Vec3<S>,
        u: Float<S>,
        v: Float<S>,
        position_error: Float<S>,
    ) -> ShapeSample<S> {
        let (second, third) = warp::triangle(u, v);
        let offset = self.to_second.fma(second, self.to_third.fma(third, self.corner - from));
        ShapeSample::at_plane(from, offset, self.normal, self.extent(), self.area(), position_error)
    }

    /// The pdf of [`sample_direction`](Self::sample_direction) along a ray that meets the triangle at `distance`.
    #[inline(always)]
    pub fn direction_pdf(&self, ray: Ray<S>, distance: Float<S>) -> Float<S> {
        solid_angle_pdf(distance, ray.direction.dot(self.normal), self.area())
    }
}
