//! The rough measures of objects, in the world, from one pass over each distinct mesh.

use std::collections::HashMap;
use std::sync::Arc;

use burnish_core::Bounds;
use burnish_core::scene::{Mesh, Object, Shape};
use glam::{DAffine3, DVec3};

use super::pose::cofactors;
use crate::model;

#[derive(Clone, Copy)]
pub struct Outline {
    pub bounds: Bounds,
    /// Exact under a uniform scale.
    pub area: f64,
    /// The way that its faces look. Its length is 1 for a plane, and 0 for a closed shape.
    pub front: DVec3,
}

/// One for each object.
pub fn outlines(objects: &[Object]) -> impl Iterator<Item = Outline> {
    let mut known = HashMap::new();
    meshes(objects).map(move |(mesh, transform)| {
        known.entry(Arc::as_ptr(mesh)).or_insert_with(|| Outline::of(mesh)).transformed(transform)
    })
}

/// All of a glTF file's objects are meshes.
pub fn meshes(objects: &[Object]) -> impl Iterator<Item = (&Arc<Mesh>, DAffine3)> + Clone {
    objects.iter().filter_map(|object| match &object.shape {
        Shape::Mesh { mesh, .. } => Some((mesh, object.transform)),
        _ => None,
    })
}

impl Outline {
    fn of(mesh: &Mesh) -> Self {
        let point = |position: &[f32; 3]| Bounds::point(mesh.origin + DVec3::from(position.map(f64::from)));
        let bounds = mesh.positions.iter().map(point).reduce(Bounds::union).unwrap_or(Bounds::point(mesh.origin));
        let faces = model::corners(mesh).map(model::area_vector);
        let (sum, area) = faces.fold((DVec3::ZERO, 0.0), |(sum, area), face| (sum + face, area + face.length()));
        Self { bounds, area, front: sum / area }
    }

    fn transformed(self, transform: DAffine3) -> Self {
        let faces = cofactors(transform.matrix3);
        let (front, flatness) = (faces * self.front * transform.matrix3.determinant().signum(), self.front.length());
        let all_ways = (faces.x_axis.length() + faces.y_axis.length() + faces.z_axis.length()) / 3.0;
        let area = self.area * (front.length() + all_ways * (1.0 - flatness));
        Self { bounds: self.bounds.transformed(transform), area, front: front.normalize_or_zero() * flatness }
    }
}
