//! Render space: the scene, moved and scaled so that single precision serves it best.

use std::collections::HashMap;
use std::sync::Arc;

use glam::{DAffine3, DMat3, DVec3};
use rayon::prelude::*;

use crate::camera::{Sighting, sighting};
use crate::scene::{Camera, Mesh, Object, Projection, Shape};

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

    fn around(center: DVec3, reach: DVec3) -> Self {
        Self { min: center - reach, max: center + reach }
    }

    /// Of the positions that triangles use, without the mesh's origin.
    pub(crate) fn of_positions(mesh: &Mesh) -> Self {
        let corners = mesh.triangles.as_flattened().par_iter().with_min_len(1 << 16);
        let points = corners.map(|&vertex| Self::point(glam::Vec3::from(mesh.positions[vertex as usize]).as_dvec3()));
        points.reduce_with(Self::union).unwrap_or(Self::point(DVec3::ZERO))
    }
}

pub fn object_bounds(objects: &[Object]) -> Vec<Bounds> {
    let mut meshes = HashMap::new();
    let bounds = |Object { shape, transform, .. }: &Object| match *shape {
        Shape::Sphere { center, radius } => {
            let rows = transform.matrix3.transpose();
            let reach = DVec3::new(rows.x_axis.length(), rows.y_axis.length(), rows.z_axis.length()) * radius;
            Bounds::around(transform.transform_point3(center), reach)
        }
        Shape::Quad { corner, u, v } => {
            let reach = (transform.transform_vector3(u).abs() + transform.transform_vector3(v).abs()) / 2.0;
            Bounds::around(transform.transform_point3(corner + (u + v) / 2.0), reach)
        }
        Shape::Box { min, max } => Bounds { min, max }.transformed(*transform),
        Shape::Mesh { ref mesh, .. } => {
            let own = meshes.entry(Arc::as_ptr(mesh)).or_insert_with(|| Bounds::of_positions(mesh));
            own.transformed(*transform * DAffine3::from_translation(mesh.origin))
        }
    };
    objects.iter().map(bounds).collect()
}

/// A point of the scene is at (point - origin) · scale.
#[derive(Clone, Copy, Debug)]
pub struct Space {
    pub origin: DVec3,
    pub scale: f64,
}

impl Space {
    /// Makes the median of the objects in view about 1 across. Rounding grows with the distance from the origin, so that
    /// is brought near the object whose detail is seen best. Powers of two keep round coordinates exact, and most
    /// scenes are not moved at all.
    pub fn fitting(objects: &[Bounds], camera: &Camera, aspect: f64) -> Self {
        let sized = objects.iter().map(|&bounds| (bounds.size().max_element(), bounds)).filter(|&(size, _)| size > 0.0);
        let mut seen: Vec<_> =
            sized.clone().filter_map(|(size, bounds)| Some((size, sighting(camera, aspect, bounds)?))).collect();
        if seen.is_empty() {
            let all_round = Camera { projection: Projection::Panorama, ..camera.clone() };
            seen.extend(sized.filter_map(|(size, bounds)| Some((size, sighting(&all_round, aspect, bounds)?))));
        }
        // The smallest length that matters on an object: a thousandth of the frame or of itself, if it is not all there.
        let detail = |&(size, Sighting { frame_height, .. }): &(f64, Sighting)| {
            size.min(frame_height).max(1e-3 * size.max(frame_height))
        };
        let Some(&(size, Sighting { nearest, .. })) = seen.iter().min_by(|a, b| detail(a).total_cmp(&detail(b))) else {
            return Self { origin: DVec3::ZERO, scale: 1.0 };
        };
        let middle = (seen.len() - 1) / 2;
        let (_, &mut (median, _), _) = seen.select_nth_unstable_by(middle, |a, b| a.0.total_cmp(&b.0));
        let [unit, step] = [median, median.min(size)].map(|length| libm::scalbn(1.0, libm::ilogb(length)));
        let is_far = nearest.abs().cmpgt(DVec3::splat(128.0 * step));
        Self { origin: DVec3::select(is_far, (nearest / step).round() * step, DVec3::ZERO), scale: 1.0 / unit }
    }

    pub fn point(self, point: DVec3) -> DVec3 {
        (point - self.origin) * self.scale
    }

    /// An object's transform, carried on into render space.
    pub fn after(self, transform: DAffine3) -> DAffine3 {
        let matrix3: DMat3 = transform.matrix3 * self.scale;
        DAffine3 { matrix3, translation: self.point(transform.translation) }
    }
}
