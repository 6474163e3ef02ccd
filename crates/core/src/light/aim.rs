//! Where light paths are sent: which lights they leave, and which places they head for.
//!
//! A path is aimed at one of a few balls. Those stand in the scene and not in a light's own directions, so they serve lights of
//! any size and at any distance. Some paths always leave as the light itself shines, so that none of it is left out.

use std::f32::consts::{PI, TAU};

use bytemuck::{Pod, Zeroable};

use crate::aabb::Aabb;
use crate::ray::Ray;
use crate::sampling::warp;
use crate::simd::*;

/// The branches of the local lights, and then all distant lights.
pub const GROUPS: usize = LANES + 1;
pub const DISTANT_GROUP: usize = LANES;
/// The first stands for no aim at all.
pub const TARGETS: usize = 16;

#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Target {
    pub center: [f32; 3],
    pub radius: f32,
}

impl Target {
    pub fn around(bounds: Aabb) -> Self {
        Self { center: bounds.center().into(), radius: bounds.diagonal().length() / 2.0 }
    }
}

#[derive(Clone, Debug)]
pub struct Aim {
    /// Distant light starts outside this.
    pub scene_bounds: Aabb,
    /// The first is the ball around the scene. One without a radius is not used.
    pub targets: [Target; TARGETS],
    pub group_pmfs: [f32; GROUPS],
    /// For each group.
    pub target_pmfs: [[f32; TARGETS]; GROUPS],
}

/// Which group a path leaves, and which target it heads for.
#[derive(Clone, Copy)]
pub struct Heading<S: Simd> {
    pub group: Uint<S>,
    pub target: Uint<S>,
    center: Vec3<S>,
    radius: Float<S>,
}

/// The entry in which `u` falls, and `u` made uniform again.
#[inline(always)]
fn choose<S: Simd, const N: usize>(pmfs: &[Float<S>; N], u: Float<S>) -> (Uint<S>, Float<S>) {
    let mut sum = float(u.simd, 0.0);
    let (mut entry, mut start, mut width) = (uint(u.simd, 0), sum, sum);
    for index in 0..N {
        let reached = sum.simd_le(u) & pmfs[index].simd_gt(0.0);
        entry = reached.select(uint(u.simd, index as u32), entry);
        start = reached.select(sum, start);
        width = reached.select(pmfs[index], width);
        sum += pmfs[index];
    }
    (entry, warp::rescale(u, start, width))
}

/// 1 - cos of the angular radius of a ball, from outside it.
#[inline(always)]
fn cone_height<S: Simd>(distance_squared: Float<S>, radius_squared: Float<S>) -> Float<S> {
    let sin_squared = radius_squared / distance_squared;
    sin_squared / (1.0 + (1.0 - sin_squared).safe_sqrt())
}

impl Aim {
    #[inline(always)]
    pub fn choose<S: Simd>(&self, u: Float<S>) -> Heading<S> {
        let mut group_pmfs = [u; GROUPS];
        for group in 0..GROUPS {
            group_pmfs[group] = float(u.simd, self.group_pmfs[group]);
        }
        let (group, rest) = choose(&group_pmfs, u);
        let (target, _) = choose(&gather_rows::<S, TARGETS>(&self.target_pmfs, group), rest);
        let row = gather_rows::<S, 4>(&self.targets, target);
        Heading {
            group,
            target,
            center: Vec3::from_columns(&row, column_of!(Target.center)),
            radius: row[column_of!(Target.radius)],
        }
    }

    /// The pdf by solid angle with which a ray leaves a light of this group. `natural_pdf` is that of the light's own way to
    /// shine. A ray counts as within the target that it was `chosen` for, whatever rounding says.
    #[inline(always)]
    pub fn direction_pdf<S: Simd>(
        &self,
        group: Uint<S>,
        ray: Ray<S>,
        natural_pdf: Float<S>,
        chosen: Uint<S>,
    ) -> Float<S> {
        let pmfs = gather_rows::<S, TARGETS>(&self.target_pmfs, group);
        let mut pdf = natural_pdf * pmfs[0];
        for index in 1..TARGETS {
            let Target { center, radius } = self.targets[index];
            let to_center = Vec3::splat(pdf.simd, center) - ray.origin;
            let distance_squared = to_center.length_squared();
            let is_near = to_center.across(ray.direction).length_squared().simd_lt(radius * radius);
            let is_inside = distance_squared.simd_le(radius * radius);
            let is_ahead = to_center.dot(ray.direction).simd_gt(0.0);
            let meets = (is_near & is_ahead) | is_inside | chosen.simd_eq(index as u32);
            if meets.any_true() {
                let cone_pdf = 1.0 / (cone_height(distance_squared, float(pdf.simd, radius * radius)) * TAU);
                pdf += (pmfs[index] * is_inside.select(natural_pdf, cone_pdf)).only(meets);
            }
        }
        pdf
    }

    /// The pdf by area with which a ray of distant light lies on this line.
    #[inline(always)]
    pub fn line_pdf<S: Simd>(&self, line: Ray<S>, chosen: Uint<S>) -> Float<S> {
        let mut pdf = float(chosen.simd, 0.0);
        for index in 0..TARGETS {
            let Target { center, radius } = self.targets[index];
            if radius > 0.0 {
                let miss = (Vec3::splat(pdf.simd, center) - line.origin).across(line.direction);
                let meets = miss.length_squared().simd_lt(radius * radius) | chosen.simd_eq(index as u32);
                pdf += float(pdf.simd, self.target_pmfs[DISTANT_GROUP][index] / (PI * radius * radius)).only(meets);
            }
        }
        pdf
    }

    /// A ray along `direction` through the target, which starts outside the scene.
    #[inline(always)]
    pub fn ray_from_afar<S: Simd>(&self, heading: &Heading<S>, direction: Vec3<S>, [u, v]: [Float<S>; 2]) -> Ray<S> {
        let simd = u.simd;
        let (x, y) = warp::disc(u, v);
        let through =
            Basis::around(direction).transform(Vec3::new(x, y, float(simd, 0.0))).fma(heading.radius, heading.center);
        // It starts no farther away than it must, since rounding grows with the length of a ray.
        let Aabb { min, max } = self.scene_bounds.grown(1e-3 * self.scene_bounds.diagonal().max_element());
        let (places, steps) = (through.to_columns(), direction.to_columns());
        let mut entry = float(simd, f32::MIN);
        for axis in 0..3 {
            let near_side = steps[axis].simd_gt(0.0).select(float(simd, min[axis]), float(simd, max[axis]));
            let distance = (near_side - places[axis]) / steps[axis];
            entry = entry.at_least(distance.only_or(steps[axis].abs().simd_gt(1e-3), f32::MIN));
        }
        Ray { origin: direction.fma(entry, through), direction }
    }
}

impl<S: Simd> Heading<S> {
    /// Whether a path from this point is aimed at all. A light inside its target shines its own way, since every ray meets that.
    #[inline(always)]
    pub fn aims_from(&self, point: Vec3<S>) -> Mask<S> {
        self.target.simd_ne(0) & (self.center - point).length_squared().simd_gt(self.radius.squared())
    }

    /// A direction from a point to the target.
    #[inline(always)]
    pub fn direction_from(&self, point: Vec3<S>, [u, v]: [Float<S>; 2]) -> Vec3<S> {
        let to_center = self.center - point;
        let distance_squared = to_center.length_squared();
        Basis::around(to_center.normalize()).transform(warp::cone(
            cone_height(distance_squared, self.radius.squared()),
            u,
            v,
        ))
    }
}
