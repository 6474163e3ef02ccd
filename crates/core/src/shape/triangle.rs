//! Triangles.

use super::{Aim, Chart, Contact, Ray, area_density, plane_clearance};
use crate::sampling::warp;
use crate::simd::*;

/// A position, a unit normal or zero, and texture coordinates.
pub type Vertex = [f32; 8];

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

/// How far below zero a corner's share may be.
const OVERHANG: f32 = 1.0 / 16.0;

/// The share of each corner in a point.
pub type Weights<S> = [Float<S>; 3];

#[inline(always)]
fn blend<S: Simd>(values: [Vec3<S>; 3], weights: Weights<S>) -> Vec3<S> {
    values[0].fma(weights[0], values[1].fma(weights[1], values[2] * weights[2]))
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
        let corner = Vec3::from_columns(&vertices[0]);
        let (to_second, to_third) =
            (Vec3::from_columns(&vertices[1]) - corner, Vec3::from_columns(&vertices[2]) - corner);
        let cross = to_second.precise_cross(to_third);
        let normal = cross.normalize_any();
        Self { vertices, corner, to_second, to_third, normal, double_area: cross.dot(normal) }
    }

    #[inline(always)]
    fn extent(&self) -> Vec3<S> {
        self.to_second.abs() + self.to_third.abs()
    }

    /// Moves a point that is about on the triangle onto it, and up to `leeway` inside its edges, so that it is not
    /// behind a neighbour.
    #[inline(always)]
    pub fn contact(&self, point: Vec3<S>, leeway: Float<S>) -> (Contact<S>, Weights<S>) {
        let Self { corner, to_second, to_third, normal, double_area, .. } = *self;
        let offset = point - corner;
        let (turned, scale) = (normal.cross(offset), 1.0 / double_area);
        let (second, third) = (turned.dot(to_third) * scale, -turned.dot(to_second) * scale);
        let (weights, extent) = ([1.0 - second - third, second, third], self.extent());
        let mut position = normal.fma(-offset.dot(normal), point);
        let near_edge =
            (weights[0].at_most(second).at_most(third) * double_area).simd_lt(2.0 * leeway * extent.largest());
        if near_edge.any_true() {
            let mut inner = position;
            for (weight, edge) in [(weights[0], to_third - to_second), (second, -to_third), (third, to_second)] {
                let along = edge.normalize_any();
                let height = double_area / edge.dot(along);
                let lack = (-weight).fma(height, (leeway * 0.5).at_most(height * 0.25));
                inner = normal.cross(along).fma(lack.at_least(0.0).at_most(leeway), inner);
            }
            position = Vec3::select(near_edge, inner, position);
        }
        let clearance = plane_clearance(position, normal, extent + (position - point).abs());
        // Rounding may leave the point many widths beside a sliver, and what is blended must stay in bounds.
        let bounded = [weights[0].at_least(-OVERHANG), second.at_least(-OVERHANG), third.at_least(-OVERHANG)];
        let share = 1.0 / (bounded[0] + bounded[1] + bounded[2]);
        (Contact { position, normal, clearance }, [bounded[0] * share, bounded[1] * share, bounded[2] * share])
    }

    /// The interpolated normal on the side that `facing` is on, and the way from `position` to the curved surface that
    /// the normals describe, where that bulges (Hanika 2021, "Hacking the Shadow Terminator").
    #[inline(always)]
    pub fn curve(&self, position: Vec3<S>, facing: Vec3<S>, weights: Weights<S>) -> (Vec3<S>, Vec3<S>) {
        let [a, b, c] = &self.vertices;
        let normals = [Vec3::from_columns(&a[3..]), Vec3::from_columns(&b[3..]), Vec3::from_columns(&c[3..])];
        let blended = blend(normals, weights);
        let agrees = blended.dot(facing).simd_ge(0.0);
        let mut bulge = Vec3::zero(position.simd);
        for corner in 0..3 {
            let normal = normals[corner].flip_unless(agrees);
            let depth = (Vec3::from_columns(&self.vertices[corner]) - position).dot(normal).at_least(0.0);
            bulge = normal.fma(depth * weights[corner], bulge);
        }
        let usable = blended.dot(facing).abs().simd_gt(1e-4);
        (Vec3::select(usable, blended.flip_unless(agrees).normalize(), facing), bulge.only(usable))
    }

    #[inline(always)]
    pub fn chart(&self, weights: Weights<S>) -> Chart<S> {
        let [a, b, c] = &self.vertices;
        let (u1, v1, u2, v2) = (b[6] - a[6], b[7] - a[7], c[6] - a[6], c[7] - a[7]);
        let determinant = u1 * v2 - u2 * v1;
        let scale = (1.0 / determinant).only(determinant.abs().simd_gt(1e-20));
        Chart {
            u: u1.fma(weights[1], u2.fma(weights[2], a[6])),
            v: v1.fma(weights[1], v2.fma(weights[2], a[7])),
            along_u: (self.to_second * v2 - self.to_third * v1) * scale,
            along_v: (self.to_third * u1 - self.to_second * u2) * scale,
        }
    }

    /// Towards a point that is uniform by area.
    #[inline(always)]
    pub fn aim(&self, from: Vec3<S>, u: Float<S>, v: Float<S>, slack: Float<S>) -> Aim<S> {
        let (second, third) = warp::triangle(u, v);
        let offset = self.to_second.fma(second, self.to_third.fma(third, self.corner - from));
        Aim::at_plane(from, offset, self.normal, self.extent(), self.double_area * 0.5, slack)
    }

    /// The density of [`aim`](Self::aim) along a ray that meets the triangle at `distance`.
    #[inline(always)]
    pub fn density(&self, ray: Ray<S>, distance: Float<S>) -> Float<S> {
        area_density(distance, ray.direction.dot(self.normal), self.double_area * 0.5)
    }
}
