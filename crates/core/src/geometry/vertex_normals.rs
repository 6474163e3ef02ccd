//! Vertex normals for a mesh that has none.

use std::borrow::Cow;

use glam::{DVec3, Vec3};

use super::weld::weld;
use crate::scene::Mesh;

/// The normals that `smooth` asks for: empty, or one of any length for each position.
pub fn vertex_normals(mesh: &Mesh, smooth: Option<bool>) -> Cow<'_, [[f32; 3]]> {
    let is_missing = |normal: &[f32; 3]| *normal == [0.0; 3];
    match smooth {
        Some(false) => Cow::Borrowed(&[]),
        Some(true) if mesh.normals.is_empty() || mesh.normals.iter().any(is_missing) => {
            let mut normals = area_weighted(mesh);
            for (made, given) in normals.iter_mut().zip(&mesh.normals).filter(|(_, given)| !is_missing(given)) {
                *made = *given;
            }
            Cow::Owned(normals)
        }
        _ => Cow::Borrowed(&mesh.normals),
    }
}

/// Vertices at one position share their normal, so a seam in the texture or an STL file's loose faces do not show.
fn area_weighted(mesh: &Mesh) -> Vec<[f32; 3]> {
    let leaders = weld(&mesh.positions);
    let mut sums = vec![DVec3::ZERO; mesh.positions.len()];
    for triangle in &mesh.triangles {
        let [a, b, c] = triangle.map(|vertex| Vec3::from(mesh.positions[vertex as usize]).as_dvec3());
        for &vertex in triangle {
            sums[leaders[vertex as usize] as usize] += (b - a).cross(c - a);
        }
    }
    leaders.iter().map(|&leader| sums[leader as usize].normalize_or_zero().as_vec3().into()).collect()
}
