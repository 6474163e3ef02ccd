//! The scene's shapes as tables of primitives, in render space.
//!
//! Primitives are numbered in the order quads, spheres, triangles. The lower number wins a tie in distance.

mod analytic;
mod compile;
mod contacts;
mod instance;
mod material_id;
mod sampling;
mod shells;
mod surface;
mod vertex_normals;
mod weld;

use std::ops::Range;

pub use contacts::Contacts;
use glam::Affine3A;
use instance::InstanceTransform;
pub use instance::{TransformRow, ray_in_instance};
pub use material_id::{FillingId, MaterialId, MaterialIds, MaterialRegistry};
use shells::Shell;
pub use shells::ShellId;
pub use surface::{SurfaceAttributes, SurfacePoint};

use crate::aabb::Aabb;
use crate::ray::{Hit, NO_PRIMITIVE};
use crate::shape::quad::{Quad, QuadRow};
use crate::shape::sphere::SphereRow;
use crate::shape::triangle::{self, Triangle, Vertex};
use crate::simd::*;

#[derive(Default)]
pub struct Geometry {
    quads: Vec<QuadRow>,
    spheres: Vec<SphereRow>,
    triangles: Vec<[u32; 3]>,
    vertices: Vec<Vertex>,
    /// Each of these three is empty, or has a row for each vertex.
    colors: Vec<[f32; 4]>,
    more_uvs: Vec<[f32; 4]>,
    tangents: Vec<[f32; 4]>,
    pub has_normals: bool,
    /// The material of each primitive, and then that of a miss.
    materials: Vec<MaterialId>,
    /// The primitives that stand in the world itself.
    direct: Vec<Range<u32>>,
    /// The primitives of each shape that instances share, in its own space.
    pub shared: Vec<Range<u32>>,
    /// The first stands for the world itself.
    pub instances: Vec<Instance>,
    /// For each instance, the ways in and out.
    pub to_object: Vec<TransformRow>,
    to_world: Vec<TransformRow>,
    /// For each instance, the material that replaces its shape's own, if any.
    material_overrides: Vec<MaterialId>,
    /// The first primitive of each run that stands in the world itself, and the number of its object.
    object_numbers: Vec<(u32, u32)>,
    /// The closed surfaces around solids.
    shells: Vec<Shell>,
    /// For each primitive, its shell or 0. It ends after the last shell, with an entry that stands for the rest.
    shell_numbers: Vec<u32>,
    pub contacts: Contacts,
}

#[derive(Clone, Copy)]
pub struct Instance {
    /// An index into [`Geometry::shared`].
    pub shape: usize,
    object_number: u32,
}

pub enum Primitive<'a> {
    Quad(&'a QuadRow),
    Sphere(&'a SphereRow),
    Triangle([glam::Vec3; 3]),
}

/// The lanes that hold each kind of primitive.
#[derive(Clone, Copy)]
struct ShapeMasks<S: Simd> {
    quads: Mask<S>,
    spheres: Mask<S>,
    triangles: Mask<S>,
}

impl Geometry {
    pub fn first_sphere(&self) -> u32 {
        self.quads.len() as u32
    }

    pub fn first_triangle(&self) -> u32 {
        (self.quads.len() + self.spheres.len()) as u32
    }

    /// The primitives that belong to no instance.
    pub fn placed_directly(&self) -> impl Iterator<Item = u32> {
        self.direct.iter().cloned().flatten()
    }

    pub fn primitive(&self, id: u32) -> Primitive<'_> {
        if let Some(index) = id.checked_sub(self.first_triangle()) {
            let corners = self.triangles[index as usize];
            Primitive::Triangle(corners.map(|vertex| self.vertices[vertex as usize].position.into()))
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
            Primitive::Sphere(sphere) => sphere.radius > 0.0,
            Primitive::Triangle(corners) => triangle::normal(corners).is_some(),
        }
    }

    pub fn bounds(&self, id: u32) -> Aabb {
        match self.primitive(id) {
            Primitive::Quad(quad) => quad.bounds(),
            Primitive::Sphere(sphere) => sphere.bounds(),
            Primitive::Triangle([a, b, c]) => Aabb::new(a.min(b).min(c).into(), a.max(b).max(c).into()),
        }
    }

    /// A direction from which the front is seen.
    pub fn outward(&self, id: u32) -> glam::Vec3 {
        match self.primitive(id) {
            Primitive::Quad(quad) => quad.normal.into(),
            Primitive::Sphere(_) => glam::Vec3::Z,
            Primitive::Triangle(corners) => triangle::normal(corners).unwrap_or_default(),
        }
    }

    pub fn instance_to_world(&self, instance: usize) -> Affine3A {
        self.to_world[instance].to_affine()
    }

    /// The mean factor by which an instance stretches its shape.
    pub fn instance_scale(&self, instance: u32) -> f32 {
        libm::cbrt(self.instance_to_world(instance as usize).matrix3.as_dmat3().determinant().abs()) as f32
    }

    /// The material that an instance puts on its whole shape.
    pub fn material_override(&self, instance: usize) -> Option<MaterialId> {
        Some(self.material_overrides[instance]).filter(|&material| material != MaterialId::NONE)
    }

    /// The number of the object or the light that one lane has hit, from 1, or else 0.
    pub fn object_number<S: Simd>(&self, hit: &Hit<S>, lane: usize) -> u32 {
        self.object_of(hit.primitive[lane], hit.instance[lane])
    }

    pub fn object_of(&self, primitive: u32, instance: u32) -> u32 {
        match (primitive, instance) {
            (NO_PRIMITIVE, _) => 0,
            (primitive, 0) => {
                let run = self.object_numbers.partition_point(|&(first, _)| first <= primitive) - 1;
                self.object_numbers[run].1
            }
            (_, instance) => self.instances[instance as usize].object_number,
        }
    }

    /// The material of a primitive where no instance overrides it.
    pub fn own_material(&self, primitive: u32) -> MaterialId {
        self.materials[primitive as usize]
    }

    #[inline]
    pub fn material_of(&self, primitive: u32, instance: u32) -> MaterialId {
        self.material_override(instance as usize).unwrap_or(self.own_material(primitive))
    }

    /// The material at each hit, or [`MaterialId::NONE`] where that is on no surface.
    #[inline(always)]
    pub fn material<S: Simd>(&self, hit: Hit<S>) -> MaterialIds<S> {
        let own = MaterialIds::gather(&self.materials, hit.primitive);
        if !self.has_instances() {
            return own;
        }
        let replacement = MaterialIds::gather(&self.material_overrides, hit.instance);
        MaterialIds::select(replacement.bits.simd_eq(MaterialId::NONE.0), own, replacement)
    }

    #[inline(always)]
    pub fn has_instances(&self) -> bool {
        self.instances.len() > 1
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&self.quads[..])
            + size_of_val(&self.spheres[..])
            + 2 * size_of_val(&self.to_world[..])
            + size_of_val(&self.triangles[..])
            + size_of_val(&self.vertices[..])
            + (self.colors.len() + self.more_uvs.len() + self.tangents.len()) * size_of::<[f32; 4]>()
            + size_of_val(&self.materials[..])
            + size_of_val(&self.shell_numbers[..])
            + self.contacts.bytes()
    }

    #[inline(always)]
    fn shape_masks<S: Simd>(&self, primitive: Uint<S>, active: Mask<S>) -> ShapeMasks<S> {
        let quads = primitive.simd_lt(self.first_sphere());
        let triangles = primitive.simd_ge(self.first_triangle());
        ShapeMasks { quads: quads & active, spheres: !(quads | triangles) & active, triangles: triangles & active }
    }

    /// The scene decides whether there are any, and not the lanes, so that no lane's rounding depends on another.
    #[inline(always)]
    fn instance_transform<S: Simd>(&self, instance: Uint<S>) -> Option<InstanceTransform<S>> {
        if !self.has_instances() {
            return None;
        }
        let to_world = gather_rows(&self.to_world, instance);
        Some(InstanceTransform::from_columns(&to_world, &gather_rows(&self.to_object, instance)))
    }

    #[inline(always)]
    fn quad<S: Simd>(&self, primitive: Uint<S>) -> Quad<S> {
        Quad::from_columns(&gather_rows(&self.quads, primitive))
    }

    #[inline(always)]
    fn sphere_columns<S: Simd>(&self, primitive: Uint<S>) -> [Float<S>; 16] {
        gather_rows(&self.spheres, primitive - self.first_sphere())
    }

    /// The three vertices of each triangle.
    #[inline(always)]
    fn corners<S: Simd>(&self, primitive: Uint<S>) -> [Uint<S>; 3] {
        let first = (primitive - self.first_triangle()) * 3;
        let vertices = self.triangles.as_flattened();
        [gather(vertices, first), gather(vertices, first + 1), gather(vertices, first + 2)]
    }

    #[inline(always)]
    fn triangle<S: Simd>(&self, [a, b, c]: [Uint<S>; 3]) -> Triangle<S> {
        let vertices = &self.vertices[..];
        Triangle::from_columns([gather_rows(vertices, a), gather_rows(vertices, b), gather_rows(vertices, c)])
    }
}
