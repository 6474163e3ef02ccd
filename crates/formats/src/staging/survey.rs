//! The rough measures of a model, from one pass over each distinct mesh.

use std::collections::HashMap;
use std::sync::Arc;

use burnish_core::Bounds;
use burnish_core::scene::{Finish, Material, Mesh, Object, Shape};
use glam::{DAffine3, DVec3};

use crate::mesh::measures::{area_vector, cofactors, corners};

/// A *front* is the mean of faces' normals. Its length is 1 for a plane, and 0 for a closed shape.
pub struct Survey {
    pub bounds: Bounds,
    /// Each object counts the same, or a large ground would make a plane of any scene.
    pub front: DVec3,
    /// That of the faces which can be seen or glow on one side only, times their share of the area.
    pub one_sided_front: DVec3,
    /// Whether most of the area [only glints](only_glints).
    pub mostly_glints: bool,
    /// Whether most of it is a [plain mirror](is_plain_mirror).
    pub is_mostly_mirror: bool,
    /// The bounds of a room whose walls face inwards, and which the camera sees through from outside.
    pub see_through_room: Option<Bounds>,
}

impl Survey {
    pub fn of(objects: &[Object]) -> Self {
        let mut known = HashMap::new();
        let mut whole: Option<Part> = None;
        let mut culled: Option<Part> = None;
        let mut fronts = DVec3::ZERO;
        let mut one_sided = DVec3::ZERO;
        let mut glinting = 0.0;
        let mut mirroring = 0.0;
        for object in objects {
            let Shape::Mesh { mesh, .. } = &object.shape else { continue };
            let part = known.entry(Arc::as_ptr(mesh)).or_insert_with(|| Part::of(mesh)).transformed(object.transform);
            let is_all = |test: fn(&Material) -> bool| materials(object).map(test).reduce(|a, b| a && b) == Some(true);
            whole = Some(whole.map_or(part, |whole| whole.union(part)));
            fronts += part.front;
            if is_all(|material| material.culls_back) {
                culled = Some(culled.map_or(part, |culled| culled.union(part)));
            }
            if is_all(|material| material.culls_back || material.emits() && !material.two_sided) {
                one_sided += part.front * part.area;
            }
            if is_all(only_glints) {
                glinting += part.area;
            }
            if is_all(is_plain_mirror) {
                mirroring += part.area;
            }
        }
        let area = whole.map_or(1.0, |whole| whole.area);
        Self {
            bounds: whole.map_or(Bounds::point(DVec3::ZERO), |whole| whole.bounds),
            front: fronts / objects.len() as f64,
            one_sided_front: one_sided / area,
            mostly_glints: glinting > area / 2.0,
            is_mostly_mirror: mirroring > area / 2.0,
            see_through_room: culled.filter(Part::faces_inwards).map(|room| room.bounds),
        }
    }
}

/// The object's own, or else its mesh's.
pub fn materials(object: &Object) -> impl Iterator<Item = &Material> {
    let all = match (&object.material, &object.shape) {
        (None, Shape::Mesh { mesh, .. }) => &mesh.materials,
        (own, _) => own.as_slice(),
    };
    all.iter().map(Arc::as_ref)
}

/// Lights without size show only a glint on polished metal, glass and glossy black.
fn only_glints(material: &Material) -> bool {
    const POLISHED: f32 = 0.3;
    let Finish::Principled(surface) = &material.finish else { return false };
    let has_no_body = surface.metallic.is(1.0) || surface.transmission.is(1.0) || surface.color.is(0.0);
    has_no_body && surface.roughness.factor.x <= POLISHED
}

/// Its reflections are so nearly unchanged that it has no look of its own.
fn is_plain_mirror(material: &Material) -> bool {
    const SILVERY: f32 = 0.7;
    let Finish::Principled(surface) = &material.finish else { return false };
    let is_silvery = surface.color.texture.is_none() && surface.color.factor.min_element() >= SILVERY;
    only_glints(material) && surface.metallic.factor.x >= SILVERY && is_silvery
}

/// Any set of faces.
#[derive(Clone, Copy)]
struct Part {
    bounds: Bounds,
    /// Exact under a uniform scale.
    area: f64,
    front: DVec3,
    /// That of the cones from the middle of the bounds to the faces. Those that face the middle count as negative.
    volume: f64,
}

impl Part {
    fn of(mesh: &Mesh) -> Self {
        let point = |position: &[f32; 3]| Bounds::point(mesh.origin + DVec3::from(position.map(f64::from)));
        let bounds = mesh.positions.iter().map(point).reduce(Bounds::union).unwrap_or(Bounds::point(mesh.origin));
        let middle = bounds.center() - mesh.origin;
        let mut part = Self { bounds, area: 0.0, front: DVec3::ZERO, volume: 0.0 };
        for triangle in corners(mesh) {
            let face = area_vector(triangle);
            part.area += face.length();
            part.front += face;
            part.volume += face.dot(triangle[0] - middle);
        }
        Self { front: part.front / part.area, volume: part.volume / 3.0, ..part }
    }

    fn transformed(self, transform: DAffine3) -> Self {
        let faces = cofactors(transform.matrix3);
        let determinant = transform.matrix3.determinant();
        let front = faces * self.front * determinant.signum();
        let flatness = self.front.length();
        let all_ways = (faces.x_axis.length() + faces.y_axis.length() + faces.z_axis.length()) / 3.0;
        Self {
            bounds: self.bounds.transformed(transform),
            area: self.area * (front.length() + all_ways * (1.0 - flatness)),
            front: front.normalize_or_zero() * flatness,
            volume: self.volume * determinant.abs(),
        }
    }

    fn union(self, other: Self) -> Self {
        let bounds = self.bounds.union(other.bounds);
        let area = self.area + other.area;
        let volume =
            |part: Self| part.volume + part.area * part.front.dot(part.bounds.center() - bounds.center()) / 3.0;
        let front = (self.front * self.area + other.front * other.area) / area;
        Self { bounds, area, front, volume: volume(self) + volume(other) }
    }

    /// A ground alone encloses a sixth of its bounds, and a dome a half.
    fn faces_inwards(&self) -> bool {
        let enclosed = self.bounds.size().element_product();
        enclosed > 0.0 && self.volume < -enclosed / 4.0
    }
}
