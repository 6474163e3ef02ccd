//! The scene's shapes as tables of primitives, in render space.
//!
//! Primitives are numbered in the order quads, spheres, triangles. The lower number wins a tie in distance.

mod compile;
mod normals;
mod space;
mod surface;

use std::ops::Range;

use crate::aabb::Aabb;
use glam::{Affine3A, Mat4};
pub use space::{Bounds, Space, object_bounds};
pub use surface::{Paint, Surface};

use crate::shape::triangle::{self, Vertex};
use crate::shape::{quad, sphere};
use crate::simd::*;

/// In place of a primitive or a material.
pub const NOTHING: u32 = u32::MAX;
/// In place of the primitive, where a medium has scattered a ray.
pub const IN_MEDIUM: u32 = NOTHING - 1;

#[derive(Default)]
pub struct Geometry {
    quads: Vec<Row>,
    spheres: Vec<Row>,
    triangles: Vec<[u32; 3]>,
    vertices: Vec<Vertex>,
    /// Each is empty, or has one for each vertex.
    colors: Vec<[f32; 4]>,
    more_uvs: Vec<[f32; 4]>,
    tangents: Vec<[f32; 4]>,
    has_normals: bool,
    /// The material of each primitive, and then that of the sky.
    materials: Vec<u32>,
    /// The primitives that stand in the world itself.
    direct: Vec<Range<u32>>,
    /// The primitives of each shape that instances share, in its own space.
    pub shared: Vec<Range<u32>>,
    /// The first stands for the world itself.
    pub instances: Vec<Instance>,
    /// For each instance, the inverse's three columns and then the translation, four numbers each.
    pub to_object: Vec<Row>,
    /// Likewise the matrix. Its spare numbers are the error of a round trip, and the inverse's |determinant|.
    to_world: Vec<Row>,
    /// For each instance, the material that replaces its shape's own, or [`NOTHING`].
    overrides: Vec<u32>,
    /// The first primitive of each run that stands in the world itself, and the number of its object.
    owners: Vec<(u32, u32)>,
}

#[derive(Clone, Copy)]
pub struct Instance {
    /// An index into [`Geometry::shared`].
    pub shape: usize,
    owner: u32,
}

pub enum Primitive<'a> {
    Quad(&'a Row),
    Sphere(&'a Row),
    Triangle([glam::Vec3; 3]),
}

impl Geometry {
    pub fn first_sphere(&self) -> u32 {
        self.quads.len() as u32
    }

    pub fn first_triangle(&self) -> u32 {
        (self.quads.len() + self.spheres.len()) as u32
    }

    pub fn placed_directly(&self) -> impl Iterator<Item = u32> {
        self.direct.iter().cloned().flatten()
    }

    pub fn primitive(&self, id: u32) -> Primitive<'_> {
        if let Some(index) = id.checked_sub(self.first_triangle()) {
            let corners = self.triangles[index as usize];
            Primitive::Triangle(corners.map(|vertex| glam::Vec3::from_slice(&self.vertices[vertex as usize])))
        } else if let Some(index) = id.checked_sub(self.first_sphere()) {
            Primitive::Sphere(&self.spheres[index as usize])
        } else {
            Primitive::Quad(&self.quads[id as usize])
        }
    }

    /// Whether a ray can hit it.
    pub fn has_area(&self, id: u32) -> bool {
        match self.primitive(id) {
            Primitive::Quad(_) => true,
            Primitive::Sphere(row) => sphere::center_and_radius(row).1 > 0.0,
            Primitive::Triangle(corners) => triangle::normal(corners).is_some(),
        }
    }

    pub fn bounds(&self, id: u32) -> Aabb {
        match self.primitive(id) {
            Primitive::Quad(row) => quad::bounds(row),
            Primitive::Sphere(row) => sphere::bounds(row),
            Primitive::Triangle([a, b, c]) => Aabb::new(a.min(b).min(c).into(), a.max(b).max(c).into()),
        }
    }

    /// A direction from which the front is seen.
    pub fn outward(&self, id: u32) -> glam::Vec3 {
        match self.primitive(id) {
            Primitive::Quad(row) => quad::outline(row)[1],
            Primitive::Sphere(_) => glam::Vec3::Z,
            Primitive::Triangle(corners) => triangle::normal(corners).unwrap_or_default(),
        }
    }

    /// An instance's transform, and how far rounding may move its surface.
    pub fn placement(&self, instance: usize) -> (Affine3A, f32) {
        let Row(row) = &self.to_world[instance];
        (Affine3A::from_mat4(Mat4::from_cols_array(row)), row[3])
    }

    /// The material that an instance puts on its whole shape.
    pub fn material_override(&self, instance: usize) -> Option<u32> {
        Some(self.overrides[instance]).filter(|&material| material != NOTHING)
    }

    /// The number of the object or the light that was hit, from 1, or else 0.
    pub fn owner(&self, primitive: u32, instance: u32) -> u32 {
        match (primitive, instance) {
            (NOTHING, _) => 0,
            (_, 0) => self.owners[self.owners.partition_point(|&(first, _)| first <= primitive) - 1].1,
            _ => self.instances[instance as usize].owner,
        }
    }

    pub fn own_material(&self, primitive: u32) -> u32 {
        self.materials[primitive as usize]
    }

    /// The material at each hit, or the sky's for a miss.
    #[inline(always)]
    pub fn material<S: Simd>(&self, primitive: Uint<S>, instance: Uint<S>) -> Uint<S> {
        let own = gather(&self.materials, primitive);
        if !self.has_instances() {
            return own;
        }
        let replacement = gather(&self.overrides, instance);
        replacement.simd_eq(NOTHING).select(own, replacement)
    }

    #[inline(always)]
    pub fn has_instances(&self) -> bool {
        self.instances.len() > 1
    }

    pub fn bytes(&self) -> usize {
        (self.quads.len() + self.spheres.len() + 2 * self.instances.len()) * size_of::<Row>()
            + size_of_val(&self.triangles[..])
            + size_of_val(&self.vertices[..])
            + (self.colors.len() + self.more_uvs.len() + self.tangents.len()) * size_of::<[f32; 4]>()
            + size_of_val(&self.materials[..])
    }
}
