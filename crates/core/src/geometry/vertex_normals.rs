//! Vertex normals for a mesh that has none.

use std::borrow::Cow;

use glam::{DVec3, Vec3};
use rayon::prelude::*;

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
    // Adding zero turns -0 into 0.
    let place = |position: &[f32; 3]| position.map(|coordinate| (coordinate + 0.0).to_bits());
    let mut by_place: Vec<([u32; 3], u32)> = mesh.positions.iter().map(place).zip(0..).collect();
    by_place.par_sort_unstable();
    let mut leaders = vec![0; mesh.positions.len()];
    for same_place in by_place.chunk_by(|a, b| a.0 == b.0) {
        for &(_, vertex) in same_place {
            leaders[vertex as usize] = same_place[0].1 as usize;
        }
    }
    let mut sums = vec![DVec3::ZERO; mesh.positions.len()];
    for triangle in &mesh.triangles {
        let [a, b, c] = triangle.map(|vertex| Vec3::from(mesh.positions[vertex as usize]).as_dvec3());
        for &vertex in triangle {
            sums[leaders[vertex as usize]] += (b - a).cross(c - a);
        }
    }
    leaders.iter().map(|&leader| sums[leader].normalize_or_zero().as_vec3().into()).collect()
}
