//! One ray, prepared to meet the sixteen boxes of a node or the eight primitives of a leaf.

use fearless_simd::f32x4;

use super::{LEAF_SIZE, Leaf, LeafFloat, Node};
use crate::shape::quad::{self, Slabs};
use crate::shape::sphere::{self, Sphere};
use crate::shape::{Ray, triangle};
use crate::simd::*;

/// Stretches a box's far side past the rounding errors of the test (Ize 2013, "Robust BVH Ray Traversal").
pub const STRETCH: f32 = 1.0 + 16.0 * ROUNDING;

/// An index that the compiler knows to be below 3.
#[derive(Clone, Copy, Default)]
enum Axis {
    #[default]
    X,
    Y,
    Z,
}

#[derive(Clone, Copy, Default)]
#[repr(C, align(64))]
pub struct Line {
    origin: [f32; 4],
    direction: [f32; 4],
    inverse: [f32; 4],
    shear: [f32; 2],
    /// Turned so that the direction is largest along the last.
    axes: [Axis; 4],
    backwards: [bool; 4],
}

/// 1 / x, but finite, so that no product with it is NaN.
#[inline(always)]
pub fn finite_inverse<S: Simd, F: Real<S>>(x: F) -> F {
    (F::splat(x.token(), 1.0) / x).at_least(f32::MIN).at_most(f32::MAX)
}

impl Line {
    /// The fourth lanes are ignored.
    #[inline(always)]
    pub fn new<S: Simd>(origin: f32x4<S>, direction: f32x4<S>) -> Self {
        use Axis::{X, Y, Z};
        const TURNS: [[Axis; 4]; 4] = [[Y, Z, X, X], [Z, X, Y, X], [X, Y, Z, X], [X, Y, Z, X]];
        let (inverse, size) = (finite_inverse(direction).to_array(), direction.abs().to_array());
        let axes = TURNS[usize::from(size[1] > size[0]) | usize::from((size[2] > size[0]) & (size[2] > size[1])) << 1];
        let direction = direction.to_array();
        let shear = [0, 1].map(|axis| direction[axes[axis] as usize] * inverse[axes[2] as usize]);
        Self { origin: origin.to_array(), direction, inverse, shear, axes, backwards: inverse.map(|x| x < 0.0) }
    }

    /// The same ray inside an instance, with the same distances.
    #[inline(always)]
    pub fn enter<S: Simd>(&self, simd: S, Row(to_object): &Row) -> Self {
        #[inline(always)]
        fn turn<S: Simd>(matrix: &[f32; 16], vector: f32x4<S>) -> f32x4<S> {
            let x = f32x4::from_slice(vector.simd, &matrix[..4]);
            let y = f32x4::from_slice(vector.simd, &matrix[4..8]);
            let z = f32x4::from_slice(vector.simd, &matrix[8..12]);
            x.fma(vector[0], y.fma(vector[1], z * vector[2]))
        }
        let offset = f32x4::simd_from(simd, self.origin) - f32x4::from_slice(simd, &to_object[12..]);
        Self::new(turn(to_object, offset), turn(to_object, f32x4::simd_from(simd, self.direction)))
    }

    /// The distance at which the ray enters each child, and which it enters before `limit`.
    #[inline(always)]
    pub fn meet_node<S: Simd>(&self, simd: S, node: &Node, limit: f32) -> (Float<S>, Mask<S>) {
        let (mut enter, mut leave) = (float(simd, 0.0), float(simd, limit));
        for axis in 0..3 {
            let (planes, backwards) = (&node.planes[axis], usize::from(self.backwards[axis]));
            let (near, far) =
                (Float::simd_from(simd, planes[backwards]), Float::simd_from(simd, planes[1 - backwards]));
            enter = ((near - self.origin[axis]) * self.inverse[axis]).at_least(enter);
            leave = ((far - self.origin[axis]) * self.inverse[axis]).at_most(leave);
        }
        (enter, enter.simd_le(leave * STRETCH))
    }

    /// The distance to each triangle, or NaN.
    #[inline(always)]
    pub fn meet_triangles<S: Simd>(&self, simd: S, leaf: &Leaf<12>) -> LeafFloat<S> {
        let [x, y, z, _] = self.axes.map(|axis| axis as usize);
        let columns: &[[_; 4]] = leaf.columns.as_chunks().0;
        let mut vectors = [Vec3::zero(simd); 4];
        for (part, vector) in vectors.iter_mut().enumerate() {
            *vector = Vec3::from_columns(&load(simd, &[columns[x][part], columns[y][part], columns[z][part]]));
        }
        let [a, b, c, normal] = vectors;
        let ray = Ray {
            origin: Vec3::splat(simd, [self.origin[x], self.origin[y], self.origin[z]]),
            direction: Vec3::splat(simd, [self.direction[x], self.direction[y], self.direction[z]]),
        };
        let shear = [LeafFloat::splat(simd, self.shear[0]), LeafFloat::splat(simd, self.shear[1])];
        let (distance, within) = triangle::intersect([a, b, c], normal, ray, shear);
        distance.only_or(within, f32::NAN)
    }

    /// The distances into and out of each sphere, or NaN.
    #[inline(always)]
    pub fn meet_spheres<S: Simd>(&self, simd: S, leaf: &Leaf<{ sphere::TESTED }>) -> (LeafFloat<S>, LeafFloat<S>) {
        let ray = self.ray(simd);
        Sphere::from_columns(&load(simd, &leaf.columns)).intersect(ray, 1.0 / ray.direction.length_squared())
    }

    /// The distance to each quad, or NaN.
    #[inline(always)]
    pub fn meet_quads<S: Simd>(&self, simd: S, leaf: &Leaf<{ quad::TESTED }>) -> LeafFloat<S> {
        let (distance, within) = Slabs::from_columns(&load(simd, &leaf.columns)).intersect(self.ray(simd));
        distance.only_or(within, f32::NAN)
    }

    #[inline(always)]
    fn ray<S: Simd>(&self, simd: S) -> Ray<S, LeafFloat<S>> {
        Ray { origin: Vec3::splat(simd, self.origin), direction: Vec3::splat(simd, self.direction) }
    }
}

#[inline(always)]
fn load<S: Simd, const N: usize>(simd: S, columns: &[[f32; LEAF_SIZE]; N]) -> [LeafFloat<S>; N] {
    let mut vectors = [LeafFloat::splat(simd, 0.0); N];
    for column in 0..N {
        vectors[column] = LeafFloat::simd_from(simd, columns[column]);
    }
    vectors
}
