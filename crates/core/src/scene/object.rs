//! Shapes, and their places in the scene.

use std::sync::Arc;

use glam::{DAffine3, DVec3};

use super::Material;

/// A shape in its place, with its material.
#[derive(Clone, Debug, PartialEq)]
pub struct Object {
    pub shape: Shape,
    /// Must be invertible. Under a mirroring one, the front side is the mirror image's front.
    pub transform: DAffine3,
    /// Without one: a mesh's own materials, else [`Material::default`].
    pub material: Option<Arc<Material>>,
}

impl Object {
    /// With no transform.
    pub fn new(shape: Shape, material: Material) -> Self {
        Self { shape, transform: DAffine3::IDENTITY, material: Some(Arc::new(material)) }
    }
}

/// In the object's own space.
#[derive(Clone, Debug, PartialEq)]
pub enum Shape {
    Sphere {
        center: DVec3,
        radius: f64,
    },
    /// A parallelogram whose front faces along u × v.
    Quad {
        corner: DVec3,
        u: DVec3,
        v: DVec3,
    },
    Box {
        min: DVec3,
        max: DVec3,
    },
    /// Objects with the same `Arc` share its geometry. `smooth`: `None` uses the mesh's normals where it has them,
    /// `Some(true)` also makes area-weighted ones where it has not, and `Some(false)` shades flat.
    Mesh {
        mesh: Arc<Mesh>,
        smooth: Option<bool>,
    },
}

/// Indexed triangles, counter-clockwise from the front. All numbers are finite; faces without area are harmless.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Mesh {
    /// Added to every position, so that a small model with large coordinates keeps its precision.
    pub origin: DVec3,
    pub positions: Vec<[f32; 3]>,
    /// Empty, or one for each position, of any length. Zero stands for a missing normal.
    pub normals: Vec<[f32; 3]>,
    /// Empty, or one for each position. (0, 0) is the bottom left of an image.
    pub uvs: Vec<[f32; 2]>,
    /// Empty, or a linear colour for each position; see [`Texture::VertexColors`](super::Texture::VertexColors).
    pub colors: Vec<[f32; 3]>,
    /// Empty, or one for each position; see [`Texture::VertexAlpha`](super::Texture::VertexAlpha).
    pub alphas: Vec<f32>,
    /// Each like `uvs`; see [`Mapping::MoreUvs`](super::Mapping::MoreUvs).
    pub more_uvs: [Vec<[f32; 2]>; 2],
    /// Empty, or for each position the way of a normal map's red, and a sign. Green is along sign · normal × tangent.
    /// Where the sign is 0, and without tangents, both follow `uvs`.
    pub tangents: Vec<[f32; 4]>,
    pub triangles: Vec<[u32; 3]>,
    /// Empty if the file names none.
    pub materials: Vec<Arc<Material>>,
    /// An index into `materials` for each triangle, or empty if all use the first.
    pub triangle_materials: Vec<u32>,
}
