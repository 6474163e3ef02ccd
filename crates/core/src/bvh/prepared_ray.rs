//! One ray, prepared to meet the sixteen boxes of a node or the sixteen primitives of a leaf.

use bytemuck::{Pod, Zeroable};

use super::{Leaf, Node};
use crate::geometry::{TransformRow, ray_in_instance};
use crate::ray::Ray;
use crate::shape::quad::{self, Slabs};
use crate::shape::sphere::{self, Sphere};
use crate::shape::triangle;
use crate::simd::*;

/// Stretches a box's far side past the rounding errors of the test (Ize 2013, "Robust BVH Ray Traversal").
pub const STRETCH: f32 = 1.0 + 16.0 * ROUNDING;

/// A direction counts as having at least this share of its length along each axis, which keeps distances finite.
const LEAST_SLOPE: f32 = 1e-18;

// The layout of a ray. An axis is below 3, but any two bits may index these, so that nothing needs checking.
const ORIGIN: usize = 0;
const DIRECTION: usize = 3;
/// Along each axis, the distance to a coordinate x is x · inverse + start.
const INVERSE: usize = 6;
const START: usize = 9;
/// The direction's x and y over its z, along the turned axes.
const SHEAR: usize = 12;
/// The axes, in a byte each, turned so that the direction is largest along the last.
const TURN: usize = 14;
/// 1 over the direction's squared length.
const SCALE: usize = 15;

#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C, align(64))]
pub struct PreparedRay(pub [f32; 16]);

/// The numbers of a ray for each ray.
#[inline(always)]
pub fn prepare<S: Simd>(Ray { origin, direction: d }: Ray<S>) -> [Float<S>; 16] {
    #[inline(always)]
    fn bytes<S: Simd>(simd: S, [a, b, c]: [u8; 3]) -> Float<S> {
        float(simd, f32::from_ne_bytes([a, b, c, 0]))
    }
    let simd = d.simd;
    let size = d.abs();
    let one = float(simd, 1.0);
    let least = size.max_component() * LEAST_SLOPE;
    let steep = Vec3::new(size.x.at_least(least), size.y.at_least(least), size.z.at_least(least));
    let inverse = Vec3::new(one / steep.x.copysign(d.x), one / steep.y.copysign(d.y), one / steep.z.copysign(d.z));
    let along_y = size.y.simd_gt(size.x);
    let along_z = size.z.simd_gt(size.x.at_least(size.y));
    let turned = Vec3::select(along_y, Vec3::new(d.z, d.x, inverse.y), Vec3::new(d.y, d.z, inverse.x));
    let turned = Vec3::select(along_z, Vec3::new(d.x, d.y, inverse.z), turned);
    let turn = along_z.select(bytes(simd, [0, 1, 2]), along_y.select(bytes(simd, [2, 0, 1]), bytes(simd, [1, 2, 0])));
    let o = origin;
    let i = inverse;
    let s = -origin * inverse;
    let scale = one / d.length_squared();
    [o.x, o.y, o.z, d.x, d.y, d.z, i.x, i.y, i.z, s.x, s.y, s.z, turned.x * turned.z, turned.y * turned.z, turn, scale]
}

/// The distance at which each ray enters a box, given by its centre and half its size, and whether that is before
/// `limit`. In this form no plane has to be chosen by the sign of the direction.
#[inline(always)]
pub fn meet_boxes<S: Simd>(
    prepared: &[Float<S>; 16],
    boxes: [[Float<S>; 3]; 2],
    limit: Float<S>,
) -> (Float<S>, Mask<S>) {
    let (enter, leave) = box_interval(prepared, boxes, limit);
    (enter, enter.simd_le(leave))
}

/// The distances between which each ray is inside a box, from 0 up to `limit`.
#[inline(always)]
fn box_interval<S: Simd>(
    prepared: &[Float<S>; 16],
    [center, half]: [[Float<S>; 3]; 2],
    limit: Float<S>,
) -> (Float<S>, Float<S>) {
    let (mut enter, mut leave) = (center, center);
    for axis in 0..3 {
        let middle = center[axis].fma(prepared[INVERSE + axis], prepared[START + axis]);
        let pace = prepared[INVERSE + axis].abs();
        enter[axis] = (-half[axis]).fma(pace, middle);
        leave[axis] = half[axis].fma(pace, middle);
    }
    let enter = enter[0].at_least(enter[1]).at_least(enter[2].at_least(0.0));
    (enter, leave[0].at_most(leave[1]).at_most(leave[2].at_most(limit)) * STRETCH)
}

/// The rays rays at `index`, as they are inside these instances.
#[inline(always)]
pub fn enter_instances<S: Simd>(
    rays: &[PreparedRay],
    index: Uint<S>,
    to_object: &[TransformRow],
    instance: Uint<S>,
) -> Ray<S> {
    let columns = gather_rows::<S, 8>(rays, index);
    let ray = Ray { origin: Vec3::from_columns(&columns, ORIGIN), direction: Vec3::from_columns(&columns, DIRECTION) };
    ray_in_instance(ray, &gather_rows(to_object, instance))
}

/// Sixteen rays with the same turned axes, prepared to meet one triangle.
pub struct Sheared<S: Simd> {
    pub axes: [usize; 3],
    origin: Vec3<S>,
    shear: [Float<S>; 2],
}

impl<S: Simd> Sheared<S> {
    /// `None` unless the rays of these lanes agree on the axes.
    #[inline(always)]
    pub fn common(prepared: &[Float<S>; 16], lanes: Mask<S>) -> Option<Self> {
        let turn = prepared[TURN].to_bits()[lanes.to_bitmask().trailing_zeros() as usize % LANES];
        if (prepared[TURN].to_bits().simd_ne(turn) & lanes).any_true() {
            return None;
        }
        let [x, y, z, _] = turn.to_ne_bytes();
        let axes = [usize::from(x) % 3, usize::from(y) % 3, usize::from(z) % 3];
        let origin = Vec3::new(prepared[ORIGIN + axes[0]], prepared[ORIGIN + axes[1]], prepared[ORIGIN + axes[2]]);
        Some(Self { axes, origin, shear: [prepared[SHEAR], prepared[SHEAR + 1]] })
    }

    /// Which rays pass through one triangle of a leaf, at any distance.
    #[inline(always)]
    pub fn crosses(&self, leaf: &Leaf<12>, lane: usize) -> Mask<S> {
        let ([x, y, z], columns): (_, &[[_; 3]]) = (self.axes, leaf.columns.as_chunks().0);
        let mut corners = [self.origin; 3];
        for corner in 0..3 {
            let turned = [columns[x][corner][lane], columns[y][corner][lane], columns[z][corner][lane]];
            corners[corner] = Vec3::splat(self.origin.simd, turned) - self.origin;
        }
        triangle::is_crossed(corners, self.shear)
    }
}

impl PreparedRay {
    #[inline(always)]
    fn turned_axis(&self, place: usize) -> usize {
        usize::from(bytemuck::cast_ref::<_, [[u8; 4]; 16]>(&self.0)[TURN][place]) & 3
    }

    #[inline(always)]
    fn ray<S: Simd>(&self, simd: S) -> Ray<S> {
        let columns = splat_row::<S, 8>(simd, self);
        Ray { origin: Vec3::from_columns(&columns, ORIGIN), direction: Vec3::from_columns(&columns, DIRECTION) }
    }

    /// The distance at which the ray enters each child, and which it enters before `limit`.
    #[inline(always)]
    pub fn meet_node<S: Simd>(&self, simd: S, node: &Node, limit: f32) -> (Float<S>, Mask<S>) {
        meet_boxes(&splat_row(simd, self), node.boxes(simd), float(simd, limit))
    }

    /// The same, for the children that it is in anywhere from `near` to `limit`.
    #[inline(always)]
    pub fn meet_node_from<S: Simd>(&self, simd: S, node: &Node, near: f32, limit: f32) -> (Float<S>, Mask<S>) {
        let (enter, leave) = box_interval(&splat_row(simd, self), node.boxes(simd), float(simd, limit));
        (enter, enter.at_least(near).simd_le(leave))
    }

    /// Which triangles the ray passes through, at any distance.
    #[inline(always)]
    pub fn crosses_triangles<S: Simd>(&self, simd: S, leaf: &Leaf<12>) -> Mask<S> {
        let (x, y, z) = (self.turned_axis(0), self.turned_axis(1), self.turned_axis(2));
        let (columns, fields): (&[[_; 3]], _) = (leaf.columns.as_chunks().0, &self.0);
        let origin = Vec3::splat(simd, [fields[ORIGIN + x], fields[ORIGIN + y], fields[ORIGIN + z]]);
        let mut corners = [origin; 3];
        for corner in 0..3 {
            corners[corner] = Vec3::from_columns(
                &load_columns(simd, &[columns[x][corner], columns[y][corner], columns[z][corner]]),
                0,
            ) - origin;
        }
        triangle::is_crossed(corners, [float(simd, fields[SHEAR]), float(simd, fields[SHEAR + 1])])
    }

    /// The distance to each triangle's plane.
    #[inline(always)]
    pub fn meet_planes<S: Simd>(&self, simd: S, leaf: &Leaf<12>) -> Float<S> {
        let [x, _, _, y, _, _, z, _, _, normal @ ..] = leaf.all(simd);
        triangle::distance(self.ray(simd), Vec3::new(x, y, z), Vec3::from_columns(&normal, 0))
    }

    /// Which spheres the ray passes through before `limit`, and the distances into and out of them.
    #[inline(always)]
    pub fn meet_spheres<S: Simd>(
        &self,
        simd: S,
        leaf: &Leaf<{ sphere::TESTED }>,
        limit: f32,
    ) -> (Mask<S>, [Float<S>; 2]) {
        Sphere::from_columns(&leaf.all(simd)).intersect(
            self.ray(simd),
            float(simd, self.0[SCALE]),
            float(simd, limit * STRETCH),
        )
    }

    /// Which quads the ray passes through, and the distances to them.
    #[inline(always)]
    pub fn meet_quads<S: Simd>(&self, simd: S, leaf: &Leaf<{ quad::TESTED }>) -> (Mask<S>, Float<S>) {
        Slabs::from_columns(&leaf.all(simd)).intersect(self.ray(simd))
    }
}
