//! Boxes around objects.

use std::collections::HashMap;
use std::sync::Arc;

use glam::{DAffine3, DVec3};
use rayon::prelude::*;

use super::{Mesh, Object, Shape};

/// A box in the scene's own units.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bounds {
    pub min: DVec3,
    pub max: DVec3,
}

impl Bounds {
    pub fn point(point: DVec3) -> Self {
        Self { min: point, max: point }
    }

    pub fn union(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    pub fn center(self) -> DVec3 {
        self.min.midpoint(self.max)
    }

    pub fn size(self) -> DVec3 {
        self.max - self.min
    }

    /// The largest absolute coordinate along each axis.
    pub fn magnitude(self) -> DVec3 {
        self.min.abs().max(self.max.abs())
    }

    /// The bounds of the transformed box.
    pub fn transformed(self, transform: DAffine3) -> Self {
        Self::around(transform.transform_point3(self.center()), transform.matrix3.abs() * self.size() / 2.0)
    }

    fn around(center: DVec3, half_size: DVec3) -> Self {
        Self { min: center - half_size, max: center + half_size }
    }

    /// Of the positions that triangles use, without the mesh's origin.
    pub(crate) fn of_positions(mesh: &Mesh) -> Self {
        let corners = mesh.triangles.as_flattened().par_iter().with_min_len(1 << 16);
        let points = corners.map(|&vertex| Self::point(glam::Vec3::from(mesh.positions[vertex as usize]).as_dvec3()));
        points.reduce_with(Self::union).unwrap_or(Self::point(DVec3::ZERO))
    }
}

/// The bounds of each object. A mesh that many share is measured once.
pub fn object_bounds(objects: &[Object]) -> Vec<Bounds> {
    let mut meshes = HashMap::new();
    let bounds = |Object { shape, transform, .. }: &Object| match *shape {
        Shape::Sphere { center, radius } => {
            let rows = transform.matrix3.transpose();
            let half_size = DVec3::new(rows.x_axis.length(), rows.y_axis.length(), rows.z_axis.length()) * radius;
            Bounds::around(transform.transform_point3(center), half_size)
        }
        Shape::Quad { corner, u, v } => {
            let half_size = (transform.transform_vector3(u).abs() + transform.transform_vector3(v).abs()) / 2.0;
            Bounds::around(transform.transform_point3(corner + (u + v) / 2.0), half_size)
        }
        Shape::Box { min, max } => Bounds { min, max }.transformed(*transform),
        Shape::Mesh { ref mesh, .. } => {
            let own = meshes.entry(Arc::as_ptr(mesh)).or_insert_with(|| Bounds::of_positions(mesh));
            own.transformed(*transform * DAffine3::from_translation(mesh.origin))
        }
    };
    objects.iter().map(bounds).collect()
}
