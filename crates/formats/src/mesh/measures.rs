//! The sizes and directions of faces.

use burnish_core::scene::Mesh;
use glam::{DMat3, DVec3};

/// Those of each triangle, without the mesh's origin.
pub fn corners(mesh: &Mesh) -> impl Iterator<Item = [DVec3; 3]> + Clone {
    mesh.triangles
        .iter()
        .map(|triangle| triangle.map(|vertex| glam::Vec3::from(mesh.positions[vertex as usize]).as_dvec3()))
}

/// Along the normal, and as long as the triangle is large.
pub fn area_vector([a, b, c]: [DVec3; 3]) -> DVec3 {
    (b - a).cross(c - a) / 2.0
}

/// What a transform does to an [`area_vector`].
pub fn cofactors(DMat3 { x_axis, y_axis, z_axis }: DMat3) -> DMat3 {
    DMat3::from_cols(y_axis.cross(z_axis), z_axis.cross(x_axis), x_axis.cross(y_axis))
}
