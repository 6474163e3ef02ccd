//! One ray that stands for a packet of rays: it meets all that any of them may, and a little more.

use super::prepared_ray::{meet_boxes, prepare};
use super::{Leaf, Node};
use crate::ray::Ray;
use crate::shape::sphere::Sphere;
use crate::simd::*;

/// It is wider than the rays by this share of their coordinates, which covers all rounding.
pub const MARGIN: f32 = 1e-5;

/// A ray, and how far the rays may be from it: `width` + `growth` · distance, along each axis.
pub struct BoundingRay<S: Simd> {
    prepared: [Float<S>; 16],
    origin: [f32; 3],
    heading: [f32; 3],
    width: [f32; 3],
    growth: [f32; 3],
    /// The axis along which all the rays go fastest, and 1 over the least of those speeds.
    main_axis: usize,
    slowness: f32,
}

/// The middle of the values in these lanes, and their largest distance from it.
#[inline(always)]
fn spread<S: Simd>(values: Float<S>, lanes: Mask<S>) -> (f32, f32) {
    let low = values.only_or(lanes, f32::MAX).reduce_min();
    let high = values.only_or(lanes, f32::MIN).reduce_max();
    ((low + high) * 0.5, (high - low) * 0.5)
}

impl<S: Simd> BoundingRay<S> {
    #[inline(always)]
    pub fn around(Ray { origin, direction }: Ray<S>, lanes: Mask<S>, main_axis: usize) -> Self {
        let origins = [origin.x, origin.y, origin.z];
        let directions = [direction.x, direction.y, direction.z];
        let [mut middle, mut width, mut heading, mut growth] = [[0.0; 3]; 4];
        for axis in 0..3 {
            (middle[axis], width[axis]) = spread(origins[axis], lanes);
            (heading[axis], growth[axis]) = spread(directions[axis], lanes);
        }
        let speed = heading[main_axis].abs();
        for axis in 0..3 {
            width[axis] += middle[axis].abs() * MARGIN;
            growth[axis] += speed * MARGIN;
        }
        let prepared =
            prepare(Ray { origin: Vec3::splat(origin.simd, middle), direction: Vec3::splat(origin.simd, heading) });
        Self {
            prepared,
            origin: middle,
            heading,
            width,
            growth,
            main_axis,
            slowness: 1.0 / (speed - growth[main_axis]).max(TINY),
        }
    }

    /// No ray enters a child before this distance, which is infinite if none does.
    #[inline(always)]
    pub fn meet(&self, simd: S, node: &Node, limit: f32) -> Float<S> {
        let [centers, mut halves] = node.boxes(simd);
        let main = self.main_axis % 3;
        let far_side = (Float::simd_from(simd, node.centers[main]) - self.origin[main]).abs()
            + Float::simd_from(simd, node.halves[main]);
        let farthest = ((far_side + self.width[main]) * self.slowness).at_most(limit);
        for axis in 0..3 {
            halves[axis] += farthest.fma(self.growth[axis], self.width[axis]);
        }
        let (distances, entered) = meet_boxes(&self.prepared, [centers, halves], float(simd, limit));
        distances.only_or(entered, f32::INFINITY)
    }

    /// The triangles that are not wholly to one side of all the rays' rays.
    #[inline(always)]
    pub fn may_cross(&self, simd: S, leaf: &Leaf<12>, axes: [usize; 3]) -> Mask<S> {
        let (columns, main): (&[[_; 3]], _) = (leaf.columns.as_chunks().0, axes[2]);
        let mut distances = [float(simd, 0.0); 3];
        for corner in 0..3 {
            distances[corner] =
                (Float::simd_from(simd, columns[main][corner]) - self.origin[main]) * (1.0 / self.heading[main]);
        }
        let farthest = distances[0].abs().at_least(distances[1].abs()).at_least(distances[2].abs());
        let along = farthest.fma(self.growth[main], self.width[main]) * self.slowness;
        let mut overlaps = all_lanes(simd);
        for axis in [axes[0], axes[1]] {
            let speed = self.heading[axis];
            let mut aside = distances;
            for corner in 0..3 {
                aside[corner] =
                    (-distances[corner]).fma(speed, Float::simd_from(simd, columns[axis][corner]) - self.origin[axis]);
            }
            let radius = (farthest + along).fma(self.growth[axis], along.fma(speed.abs(), self.width[axis]));
            let low = aside[0].at_most(aside[1]).at_most(aside[2]);
            let high = aside[0].at_least(aside[1]).at_least(aside[2]);
            overlaps &= low.at_least(-high).simd_le(radius);
        }
        overlaps
    }

    /// The spheres that are not too far from all the rays' rays.
    #[inline(always)]
    pub fn may_touch(&self, spheres: Sphere<S>) -> Mask<S> {
        let (center, radius) = spheres.center_and_radius();
        let [width, growth] = [self.width, self.growth].map(|[x, y, z]| x + y + z);
        let offset = center - Vec3::splat(radius.simd, self.origin);
        let heading = Vec3::splat(radius.simd, self.heading);
        let farthest = (offset.abs().max_component() + radius + width) * self.slowness;
        let max_distance = farthest.fma(growth, radius.fma(1.0 + MARGIN, width));
        offset.cross(heading).length_squared().simd_le(max_distance.squared() * heading.length_squared())
    }
}
