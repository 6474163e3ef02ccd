//! Spheres.
//!
//! A sphere is stored from an *anchor*, the point on it that is nearest to the origin. Errors then grow with the
//! distance from the origin and not with the radius, so a ground sphere of any size is as exact as a small one.

use std::f32::consts::{PI, TAU};

use bytemuck::{Pod, Zeroable};
use glam::{DMat3, DVec3};

use super::{LEAST_CLEARANCE, ShapePoint, ShapeSample, UvFrame};
use crate::aabb::Aabb;
use crate::ray::Ray;
use crate::sampling::warp;
use crate::simd::math::atan2;
use crate::simd::*;

/// How many of a row's numbers the ray test reads.
pub const TESTED: usize = column_of!(SphereRow.axes);

/// How a sphere is stored. The ray test reads all but the axes.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
pub struct SphereRow {
    anchor: [f32; 3],
    to_center: [f32; 3],
    /// A radius of 0 makes a point, which can only be a light.
    pub radius: f32,
    /// They orient the texture.
    axes: [f32; 9],
}

impl SphereRow {
    pub fn new(center: DVec3, radius: f64, axes: DMat3) -> Self {
        let anchor = (center - center.normalize_or(DVec3::Y) * radius).as_vec3();
        let to_center = (center - anchor.as_dvec3()).normalize_or(center.normalize_or(DVec3::Y)) * radius;
        Self {
            anchor: anchor.into(),
            to_center: to_center.as_vec3().into(),
            radius: radius as f32,
            axes: axes.as_mat3().to_cols_array(),
        }
    }

    pub fn center(&self) -> glam::Vec3 {
        glam::Vec3::from(self.anchor) + glam::Vec3::from(self.to_center)
    }

    pub fn bounds(&self) -> Aabb {
        Aabb::new((self.center() - self.radius).into(), (self.center() + self.radius).into())
    }
}

#[derive(Clone, Copy)]
pub struct Sphere<S: Simd> {
    anchor: Vec3<S>,
    to_center: Vec3<S>,
    radius: Float<S>,
}

impl<S: Simd> Sphere<S> {
    #[inline(always)]
    pub fn from_columns(row: &[Float<S>]) -> Self {
        Self {
            anchor: Vec3::from_columns(row, column_of!(SphereRow.anchor)),
            to_center: Vec3::from_columns(row, column_of!(SphereRow.to_center)),
            radius: row[column_of!(SphereRow.radius)],
        }
    }

    /// The offset of `point` from the centre, and its squared length less the squared radius, without cancellation.
    #[inline(always)]
    fn locate(self, point: Vec3<S>) -> (Vec3<S>, Float<S>) {
        let from_anchor = point - self.anchor;
        let from_center = from_anchor - self.to_center;
        (from_center, from_anchor.dot(from_center - self.to_center))
    }

    /// Whether the ray passes through before `limit`, and the distances at which it enters and leaves.
    /// `scale` is 1 over the direction's squared length.
    #[inline(always)]
    pub fn intersect(self, ray: Ray<S>, scale: Float<S>, limit: Float<S>) -> (Mask<S>, [Float<S>; 2]) {
        let (from_center, power) = self.locate(ray.origin);
        let middle = -from_center.dot(ray.direction) * scale;
        let radius_squared = self.radius.squared();
        // From afar, b² - c cancels (Haines et al. 2019, "Precision Improvements for Ray/Sphere Intersection").
        let from_afar = (radius_squared - ray.direction.fma(middle, from_center).length_squared()) * scale;
        let product = power * scale;
        let discriminant = power.simd_lt(radius_squared).select(middle.fma(middle, -product), from_afar);
        let root = middle + discriminant.sqrt().copysign(middle);
        let other = product / root;
        let beyond = (middle - limit).at_least(0.0);
        (
            discriminant.simd_ge(beyond * beyond) & middle.at_least(-power).simd_gt(0.0),
            [other.at_most(root), other.at_least(root)],
        )
    }

    #[inline(always)]
    pub fn center_and_radius(self) -> (Vec3<S>, Float<S>) {
        (self.anchor + self.to_center, self.radius)
    }

    #[inline(always)]
    pub fn is_point(self) -> Mask<S> {
        self.radius.simd_eq(0.0)
    }

    /// Moves a point that is about on the surface onto it.
    #[inline(always)]
    pub fn snap(self, point: Vec3<S>) -> ShapePoint<S> {
        let (from_center, power) = self.locate(point);
        let distance = from_center.length();
        let normal =
            Vec3::select(distance.simd_gt(0.0), from_center / distance, Vec3::splat(point.simd, [0.0, 1.0, 0.0]));
        let height = power / (distance + self.radius);
        let position = normal.fma(-height, point);
        let size =
            ((position - self.anchor).abs().max_component() + height.abs()).fma(4.0, normal.abs().dot(position.abs()));
        ShapePoint { position, normal, clearance: size.fma(3.0 * ROUNDING, LEAST_CLEARANCE) }
    }

    /// Longitude and latitude. The middle of an image faces +Z and its top +Y, in the axes of the sphere's `row`.
    #[inline(always)]
    pub fn uv_frame(row: &[Float<S>; 16], normal: Vec3<S>) -> UvFrame<S> {
        let axes = Basis::from_columns(row, column_of!(SphereRow.axes));
        let local = axes.to_local(normal);
        let radius = row[column_of!(SphereRow.radius)];
        let ring = local.x.fma(local.x, local.z * local.z).sqrt();
        let east = Vec3::new(local.z, float(normal.simd, 0.0), -local.x);
        UvFrame {
            u: atan2(local.x, local.z).fma(1.0 / TAU, 0.5),
            v: atan2(local.y, ring).fma(1.0 / PI, 0.5),
            dpdu: axes.transform(east) * (radius * TAU),
            dpdv: axes.transform(local.cross(east)) * (radius * PI / ring.at_least(TINY)),
        }
    }

    /// 1 for a point, whose emission is an intensity and not a radiance.
    #[inline(always)]
    pub fn area(self) -> Float<S> {
        (self.radius.squared() * (4.0 * PI)).only_or(!self.is_point(), 1.0)
    }

    /// A point that is uniform by area, and its normal.
    #[inline(always)]
    pub fn sample_area(self, u: Float<S>, v: Float<S>) -> (Vec3<S>, Vec3<S>) {
        let normal = warp::sphere(u, v);
        (normal.fma(self.radius, self.to_center) + self.anchor, normal)
    }

    /// 1 - cos θ for the cone that the sphere fills, given what [`locate`](Self::locate) says of its apex.
    #[inline(always)]
    fn cone_height(self, from_center: Vec3<S>, power: Float<S>) -> Float<S> {
        let inverse = 1.0 / from_center.length_squared();
        self.radius.squared() * inverse / (1.0 + (power * inverse).safe_sqrt())
    }

    /// A uniform direction among those that meet the sphere; none from inside it. For a point, the pdf is the
    /// squared distance, which turns intensity into irradiance.
    #[inline(always)]
    pub fn sample_direction(self, from: Vec3<S>, u: Float<S>, v: Float<S>, position_error: Float<S>) -> ShapeSample<S> {
        let (from_center, power) = self.locate(from);
        let height = self.cone_height(from_center, power);
        let local = warp::cone(height, u, v);
        let span = from_center.length();
        let wi = Basis::around(-from_center / span).transform(local);
        let middle = span * local.z;
        let half_chord_squared = self.radius.squared() - span.squared() * local.x.fma(local.x, local.y * local.y);
        let distance = power / (middle + half_chord_squared.safe_sqrt());
        // The shadow ray ends on a sphere that is larger by the worst rounding error.
        let error = ((from.abs() + (from - self.anchor).abs()).max_component() + distance.abs())
            .fma(24.0 * ROUNDING, position_error);
        let growth = error * self.radius.fma(2.0, error);
        let t_max = (power - growth) / (middle + (half_chord_squared + growth).safe_sqrt());
        let pdf = self.is_point().select(power, 1.0 / (TAU * height).at_least(TINY)).only(t_max.simd_gt(0.0));
        ShapeSample { wi, distance, t_max, pdf, front_face: all_lanes(from.simd) }
    }

    /// The pdf of [`sample_direction`](Self::sample_direction) along any direction that meets the sphere.
    #[inline(always)]
    pub fn direction_pdf(self, from: Vec3<S>) -> Float<S> {
        let (from_center, power) = self.locate(from);
        (1.0 / (TAU * self.cone_height(from_center, power)).at_least(TINY)).only(power.simd_gt(0.0))
    }
}
